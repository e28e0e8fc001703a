"""`neighbors` with no queries, which prunes the triangle of pairs from both sides."""

from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import squareform

import mlmts_c as mts
from mlmts_c.measures.dtw import DTW


def assert_as_from_the_matrix(X, metric, k, **params):
    D = squareform(mts.pdist(X, metric, **params))
    np.fill_diagonal(D, np.inf)
    expected = D.argsort(axis=1, kind="stable")[:, :k]
    distances, positions = mts.neighbors(None, X, metric, k=k, **params)
    assert_array_equal(positions, expected)
    assert_array_equal(distances, np.take_along_axis(D, expected, axis=1))


def walks(rng, lengths, d):
    """Whole numbers, so that many distances tie, with duplicates and outliers far apart in the collection."""
    X = [rng.integers(-1, 2, size=(length, d)).cumsum(axis=0) + rng.integers(8) for length in lengths]
    X[-1] = X[150] = X[3]
    X[200], X[10] = X[200] + 100, X[10] + 90
    return X


@pytest.mark.parametrize("k", [1, 4])
@pytest.mark.parametrize(
    ("metric", "d", "params"),
    [
        ("dtw", 1, {}),
        ("dtw", 2, {"window": 10}),
        ("dtw", 1, {"step_pattern": "symmetric2", "normalize": True, "cost": "manhattan"}),
        ("erp", 1, {}),
        ("lcss", 1, {}),
        ("twe", 1, {}),
    ],
    ids=str,
)
def test_equals_the_full_matrix(rng, isa, metric, d, params, k):
    assert_as_from_the_matrix(walks(rng, rng.integers(30, 36, 259), d), metric, k, **params)


@pytest.mark.parametrize("k", [70, 256])
def test_more_neighbours_than_a_strip_has_rows(rng, k):
    assert_as_from_the_matrix(walks(rng, [30] * 257, 1), "dtw", k)


def test_most_pairs_are_skipped_and_none_is_met_twice(rng, monkeypatch):
    blocks, compare_mutual = [], DTW.compare_mutual

    def recorded(self, a, b, out, *limits):
        compare_mutual(self, a, b, out, *limits)
        blocks.append(out.ravel() == np.finfo(float).max)

    monkeypatch.setattr(DTW, "compare_mutual", recorded)
    mts.neighbors(None, rng.normal(size=(640, 64)).cumsum(axis=1), window=6)
    skipped = np.concatenate(blocks)
    assert len(skipped) < 640 * 639 / 2 and skipped.mean() > 0.5


def test_a_subclass_with_its_own_comparison_is_not_pruned(rng):
    @dataclass
    class Farthest(DTW):
        def compare(self, a, b, out, upper):
            super().compare(a, b, out, upper)
            out[:] = 1 / (1 + out)

    assert_as_from_the_matrix(walks(rng, [30] * 210, 1), Farthest(), 2)


def test_pruning_that_skips_nothing_is_given_up(rng, monkeypatch):
    sizes, compare_mutual = [], DTW.compare_mutual

    def recorded(self, a, b, out, *limits):
        compare_mutual(self, a, b, out, *limits)
        sizes.append(out.size)

    monkeypatch.setattr(DTW, "compare_mutual", recorded)
    assert_as_from_the_matrix(rng.normal(size=(640, 30, 4)), "dtw", 2)
    assert 0 < sum(sizes) < 0.5 * 640 * 639 / 2
