"""The Minkowski family on series with gaps."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import squareform
from sklearn.metrics.pairwise import nan_euclidean_distances

import mlmts_c as mts
from tests.gapped import kept, with_gaps

NORMS = [("minkowski", 2), ("minkowski", 3), ("minkowski", 1.5), ("manhattan", 1), ("chebyshev", math.inf)]


def norm(x, y, p):
    differences = [abs(a - b) for a, b in zip(x.flat, y.flat, strict=True) if not math.isnan(a - b)]
    if p == math.inf:
        return max(differences)
    return (sum(value**p for value in differences) * x.size / len(differences)) ** (1 / p)


@pytest.mark.parametrize("shape", [(11, 7, 2), (3, 140, 2), (9, 64, 1)])
@pytest.mark.parametrize(("metric", "p"), NORMS)
def test_against_the_loop(metric, p, shape, rng, isa):
    X = with_gaps(rng.normal(size=shape), rng)
    expected = np.array([[norm(x, y, p) for y in X] for x in X])
    params = {"p": p} if metric == "minkowski" else {}
    assert_allclose(mts.cdist(kept(X), kept(X), metric, **params), expected, rtol=1e-12)
    assert_allclose(mts.pdist(kept(X), metric, **params), squareform(expected), rtol=1e-12)


def test_against_scikit_learn(rng):
    X = np.array(with_gaps(rng.normal(size=(9, 40, 3)), rng))
    whole = nan_euclidean_distances(X.reshape(9, -1))
    by_channel = sum(nan_euclidean_distances(X[:, :, k]) for k in range(3))
    assert_allclose(mts.pdist(kept(X), "minkowski"), squareform(whole, checks=False), rtol=1e-12)
    assert_allclose(mts.pdist(kept(X), "euclidean"), squareform(by_channel, checks=False), rtol=1e-12)


@pytest.mark.parametrize(("metric", "p"), [*NORMS, ("euclidean", 2)])
def test_a_pair_does_not_depend_on_the_gaps_of_others(metric, p, rng, isa, small_blocks):
    X, params = rng.normal(size=(8, 70, 2)), {"p": p} if metric == "minkowski" else {}
    mixed = kept([*X, *with_gaps(X, rng)])
    found = mts.cdist(mixed, mixed, metric, **params)
    assert_array_equal(found[:8, :8], mts.cdist(X, X, metric, **params))
    assert_array_equal(found[8:, :8], mts.cdist(mixed[8:], X, metric, **params))
    assert found[9, 12] == mts.distance(mixed[9], mixed[12], metric, missing="keep", **params)


@pytest.mark.parametrize("metric", ["euclidean", "minkowski", "manhattan", "chebyshev"])
def test_a_pair_with_nothing_in_common_is_named(metric):
    X = kept({"whole": [1, 2, 3], "early": [1, np.nan, np.nan], "late": [np.nan, 2, 3]})
    with pytest.raises(ValueError, match=r"'early'.*'late'.* no time at which both have a value .* fill the gaps"):
        mts.pdist(X, metric)
