import numpy as np
import pytest

import mlmts_c as mts
from mlmts_c import cycles


def warped_candidates(query, x):
    """(distance, stop, start) of the best stretch that ends at each time."""
    column, found = [(np.inf, 0)] * (len(query) + 1), []
    for t, sample in enumerate(x):
        before, column = [(0.0, t), *column[1:]], [(0.0, t)]
        for i, cost in enumerate(((query - sample) ** 2).sum(axis=1).tolist()):
            total, start = min(before[i], column[i], before[i + 1], key=lambda way: way[0])
            column.append((total + cost, start))
        found.append((column[-1][0] ** 0.5, t + 1, column[-1][1]))
    return found


def greedy(candidates, k):
    picked = []
    for distance, stop, start in sorted(candidates):
        if len(picked) < k and all(stop <= other[0] or other[1] <= start for other in picked):
            picked.append((start, stop, distance))
    return picked


def assert_matches(found, expected, **tolerance):
    assert found.bounds.tolist() == [[start, stop] for start, stop, _ in expected]
    np.testing.assert_allclose(found.distances, [distance for *_, distance in expected], rtol=1e-10, **tolerance)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr("mlmts_c.cycles.profiles.BLOCK", 50)
    monkeypatch.setattr("mlmts_c.cycles.profiles.BATCH_VALUES", 500)


@pytest.mark.parametrize("m", [1, 2, 7, 8, 9, 21, 60])
def test_subsequence_dtw_equals_the_definition(isa, rng, small_blocks, m):
    for n, d, whole in (1, 1, False), (5, 2, False), (230, 3, False), (230, 1, True):
        query, x = (np.round(z) if whole else z for z in (rng.normal(size=(m, d)), rng.normal(size=(n, d))))
        candidates = warped_candidates(query, x)
        for k in 1, 3, 1000:
            assert_matches(cycles.search(query, x, k=k), greedy(candidates, k))


def test_subsequence_dtw_equals_tslearn_and_the_plain_distance(rng):
    from tslearn.metrics import dtw_subsequence_path

    query, x = rng.normal(size=(40, 2)).cumsum(axis=0), rng.normal(size=(900, 2))
    path, distance = dtw_subsequence_path(query, x)
    assert_matches(cycles.search(query, x), [(path[0][1], path[-1][1] + 1, distance)])
    for (start, stop), distance in zip(*cycles.search(query, x, k=4), strict=True):
        assert distance == pytest.approx(mts.distance(query, x[start:stop], "dtw"), rel=1e-12)


@pytest.mark.parametrize(
    ("metric", "params"),
    [("pearson", {}), ("euclidean", {}), ("minkowski", {"p": 3}), ("kendall", {}), ("dtw", {"window": 2})],
)
@pytest.mark.parametrize("m", [2, 19])
def test_windows_metrics_equal_every_window_tried(rng, small_blocks, metric, params, m):
    query, x = rng.normal(size=(m, 2)), rng.normal(size=(300, 2))
    x[100:130, 0] = 0.1
    every = mts.cdist([query], [x[t : t + m] for t in range(len(x) - m + 1)], metric, **params)[0]
    found = cycles.search(query, x, metric, k=6, **params)
    np.testing.assert_allclose(found.distances, every[found.bounds[:, 0]], atol=1e-12)
    expected = greedy([(distance, t + m, t) for t, distance in enumerate(every)], 6)
    np.testing.assert_allclose(found.distances, [distance for *_, distance in expected], atol=1e-12)


@pytest.mark.parametrize("metric", ["dtw", "pearson", "manhattan"])
def test_planted_copies_are_found_whatever_the_chunks(rng, metric):
    query, x = rng.normal(size=50).cumsum(), rng.normal(size=140_000)
    starts = [65_500, 0, 139_950]
    for noise, start in zip([0.001, 0.01, 0.03], starts, strict=True):
        x[start : start + 50] = query + noise * rng.normal(size=50)
    found = cycles.search(query, x, metric, k=3)
    assert found.bounds.tolist() == [[start, start + 50] for start in starts]
    chunked = cycles.search(query, iter(np.array_split(x, 333)), metric, max_distance=found.distances[2])
    assert all(map(np.array_equal, chunked, found))
    assert cycles.search(query, x, metric, max_distance=0).bounds.shape == (0, 2)


@pytest.mark.parametrize(("scale", "offset"), [(1e-100, 0), (1e100, 0), (1, 1e8)])
def test_pearson_finds_a_faint_copy_beside_loud_noise(rng, scale, offset):
    query, x = rng.integers(-9, 9, size=30), 1e9 * rng.normal(size=2000)
    x[700:730] = query / 1024
    found = cycles.search(query, x * scale + offset, "pearson")
    assert_matches(found, [(700, 730, 0)], atol=1e-14)


def test_of_equal_matches_the_earlier_wins(small_blocks):
    assert cycles.search([1, 1, 1], np.ones(400), "manhattan", k=3).bounds.tolist() == [[0, 3], [3, 6], [6, 9]]
    assert cycles.search([2, 2], [1, 2, 3, 3, 4], "pearson").bounds.tolist() == [[2, 4]]


@pytest.mark.parametrize(("length", "step"), [(1, None), (5, None), (7, 3), (3, 70_001), (70_000, 30_000)])
def test_windows(rng, length, step):
    x = rng.normal(size=(150_000, 2))
    bounds, X = cycles.windows(iter(np.array_split(x, 17)), length, step)
    starts = np.arange(0, len(x) - length + 1, step or length)
    assert np.array_equal(bounds, np.column_stack([starts, starts + length]))
    assert np.array_equal(X.to_array(), x[starts[:, None] + np.arange(length)])


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="fewer than the query's 3"):
        cycles.search([1, 2, 3], [1, 2], "pearson")
    with pytest.raises(ValueError, match=r"query has 2 channel.*recording has 1"):
        cycles.search(np.ones((3, 2)), np.ones(9))
    with pytest.raises(ValueError, match="fitted to a collection"):
        cycles.search([1, 2, 3], np.arange(9), "2dsvd")
    with pytest.raises(ValueError, match="fewer than a window's length"):
        cycles.windows([1, 2], 3)
    with pytest.raises(MemoryError, match="larger step"):
        cycles.windows(np.broadcast_to(0.0, 10**9), 10**6, 1)
