"""Alignments, barycenters and FastDTW."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mlmts_c as mts
from mlmts_c.measures import get_measure

from . import reference


def path_cost(x, y, path):
    return np.sqrt(((x[path[:, 0]] - y[path[:, 1]]) ** 2).sum())


def assert_is_a_path(path, n, m):
    assert path[0].tolist() == [0, 0]
    assert path[-1].tolist() == [n - 1, m - 1]
    assert set(map(tuple, np.diff(path, axis=0).tolist())) <= {(0, 1), (1, 0), (1, 1)}


@pytest.mark.parametrize("window", [{}, {"window": 0}, {"window": 2}, {"max_slope": 1.7}], ids=str)
@pytest.mark.parametrize(("n", "m"), [(5, 10), (10, 5), (1, 1), (1, 6), (33, 33)])
def test_the_path_has_the_distance_both_ways(n, m, window, rng, isa):
    x, y = rng.normal(size=(n, 2)), rng.normal(size=(m, 2))
    distance, path = mts.align(x, y, layout="channels_last", **window)
    assert_is_a_path(path, n, m)
    assert all(reference.allowed(i, j, n, m, **window) for i, j in path.tolist())
    assert (
        distance
        == mts.distance(y, x, layout="channels_last", **window)
        == pytest.approx(path_cost(x, y, path), rel=1e-13)
    )


@pytest.mark.parametrize("metric", ["ddtw", "wdtw", "adtw", "fastdtw", "lcss", "edr", "erp", "twe", "mahalanobis_dtw"])
def test_every_elastic_metric_aligns(metric, rng):
    x, y = rng.normal(size=(40, 2)), rng.normal(size=(31, 2))
    distance, path = mts.align(x, y, metric)
    assert_is_a_path(path, 40, 31)
    assert distance == mts.distance(x, y, metric)
    assert_array_equal(mts.align(x, x, metric).path, np.column_stack([range(40)] * 2))


def test_channels_warped_apart_have_a_path_each(rng):
    x, y = rng.normal(size=(20, 3)), rng.normal(size=(14, 3))
    distance, paths = mts.align(x, y, "frechet")
    assert distance == pytest.approx(sum(abs(x[p[:, 0], k] - y[p[:, 1], k]).max() for k, p in enumerate(paths)))


def test_a_long_move_lists_the_cells_it_passes(rng, isa):
    x, y = rng.normal(size=(20, 2)), rng.normal(size=(26, 2))
    distance, path = mts.align(x, y, step_pattern="typeIb", window=3)
    assert_is_a_path(path, 20, 26)
    assert distance == pytest.approx(path_cost(x, y, path), rel=1e-13)


def test_open_ends_find_the_subsequence(rng):
    y = rng.normal(size=50)
    distance, path = mts.align(y[12:30], y, step_pattern="asymmetric", open_begin=True, open_end=True)
    assert distance == 0
    assert_array_equal(path, np.column_stack([range(18), range(12, 30)]))


def test_a_lock_step_metric_does_not_align():
    with pytest.raises(ValueError, match="does not align"):
        mts.align([1, 2], [2, 3], "euclidean")


@pytest.mark.parametrize(
    ("metric", "params"),
    [("dtw", {}), ("dtw", {"window": 2}), ("dtw_independent", {}), ("twe", {"nu": 0.001, "lmbda": 1})],
)
def test_a_barycenter_step_averages_the_matched_points(metric, params, rng, isa):
    members = [rng.normal(size=(rng.integers(6, 14), 2)) for _ in range(37)]
    center = rng.normal(size=(9, 2))
    sums, counts = np.zeros((9, 2)), np.zeros((9, 2))
    for member in members:
        paths = mts.align(center, member, metric, **params).path
        for k, path in enumerate(paths if isinstance(paths, list) else [paths] * 2):
            np.add.at(sums[:, k], path[:, 0], member[path[:, 1], k])
            np.add.at(counts[:, k], path[:, 0], 1)
    moved, distances = get_measure(metric, **params).barycenter_step(center, mts.as_collection(members))
    assert_allclose(moved, sums / counts, rtol=1e-12, atol=1e-15)
    assert_array_equal(distances, mts.cdist([center], members, metric, **params)[0])


def reference_fastdtw(x, y, radius):
    """The cost and the path, by the recursion of Salvador and Chan on sets of cells."""
    cells = {(i, j) for i in range(len(x)) for j in range(len(y))}
    if min(len(x), len(y)) > radius + 2:
        halves = [np.array([z[t : t + 2].mean(axis=0) for t in range(0, len(z), 2)]) for z in (x, y)]
        near = range(-radius, radius + 1)
        coarse = {(i + a, j + b) for i, j in reference_fastdtw(*halves, radius)[1] for a in near for b in near}
        cells = {(i, j) for i, j in cells if (i // 2, j // 2) in coarse}
    best = {(-1, -1): (0, [])}
    for i, j in sorted(cells):
        total, path = min(best.get(cell, (np.inf, [])) for cell in [(i - 1, j - 1), (i - 1, j), (i, j - 1)])
        best[i, j] = total + ((x[i] - y[j]) ** 2).sum(), [*path, (i, j)]
    return best[len(x) - 1, len(y) - 1]


@pytest.mark.parametrize("radius", [0, 1, 3])
@pytest.mark.parametrize(("n", "m"), [(64, 64), (71, 45), (30, 97)])
def test_fastdtw(n, m, radius, rng, isa):
    x, y = rng.normal(size=(n, 2)), rng.normal(size=(m, 2))
    total, expected_path = reference_fastdtw(x, y, radius)
    distance, path = mts.align(x, y, "fastdtw", radius=radius)
    assert distance == pytest.approx(np.sqrt(total), rel=1e-13)
    assert_array_equal(path, expected_path)
    assert distance >= mts.distance(x, y) == mts.distance(x, y, "fastdtw", radius=100)
