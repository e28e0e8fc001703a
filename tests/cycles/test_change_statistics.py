"""The scores and tests behind change points, beside their definitions."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from mlmts_c._kernels.changes import centred_windows, find_steps, nearest_in_blocks
from mlmts_c.cycles.fluss import corrected_arc_curve
from mlmts_c.cycles.links import Graph, Window, graph_of, lags_between, scan, spread_over, statistics


@pytest.mark.parametrize(("width", "points", "step"), [(1, 8, 1), (3, 16, 5)])
def test_centred_windows(rng, width, points, step):
    x, starts = 1e9 + rng.normal(size=(300, width)), rng.integers(301 - points * step, size=700)
    means = np.array([(x[i : i + points * step] - 1e9).T.reshape(width, points, step).mean(axis=2) for i in starts])
    expected = means - means.mean(axis=2, keepdims=True)
    values, squares = centred_windows(x, starts, points, step)
    np.testing.assert_allclose(values, expected, rtol=1e-6, atol=1e-12)  # they are float32
    np.testing.assert_allclose(squares, np.square(expected).sum(axis=2), rtol=1e-6)
    with pytest.raises(ValueError, match="outside"):
        centred_windows(x, np.array([301 - points * step]), points, step)


@pytest.mark.parametrize(("count", "blocks", "each", "size"), [(1, 1, 1, 1), (131, 7, 5, 19), (64, 2, 40, 8)])
def test_the_nearest_in_each_block(rng, count, blocks, each, size):
    queries, candidates = rng.random((count, size), np.float32), rng.random((blocks, each, size), np.float32)
    expected = np.column_stack([cdist(queries, block, "sqeuclidean").min(axis=1) for block in candidates])
    np.testing.assert_allclose(nearest_in_blocks(queries, candidates), expected, atol=1e-6 * size)  # of the norms
    with pytest.raises(ValueError, match="do not agree"):
        nearest_in_blocks(queries, np.zeros((1, 1, size + 1), np.float32))


def test_samples_are_spread_over_their_own_stretches():
    assert spread_over([[0, 4], [10, 14]], 4).tolist() == [[0, 1, 2, 3], [10, 11, 12, 13]]
    assert (spread_over([[0, 800], [800, 1600]], 8) // 100).ravel().tolist() == list(range(16))


def test_the_scan_sums_the_excess_within_each_run_of_blocks(rng):
    excess = graph_of(rng.normal(size=600), Window.of(16), 20).excess
    np.testing.assert_array_equal(excess[lags_between(20) <= 1], 0)
    for start, stop in (0, 7), (4, 15):
        size = stop - start
        deviation = np.sqrt(2 * np.square(excess).sum()) * size * (20 - size) / 20**2
        assert scan(excess)[start, stop] == pytest.approx(excess[start:stop, start:stop].sum() / deviation)


def test_the_arc_curve_counts_links_over_a_parabola(rng):
    neighbours = rng.integers(40, size=40)
    counts = [sum((i < split) != (j < split) for i, j in enumerate(neighbours)) for split in range(1, 40)]
    expected = [min(count / (2 * split * (40 - split) / 40), 1) for split, count in enumerate(counts, 1)]
    np.testing.assert_allclose(corrected_arc_curve(neighbours), expected, rtol=1e-12)


def test_links_that_are_all_short_are_drift_and_no_change(rng):
    allowed, side, noise = lags_between(60) > 1, np.arange(60) < 30, 0.3 * rng.normal(size=(60, 60))

    def of(links):
        weights = (links + noise + noise.T) * allowed
        return statistics(Graph(weights, weights - weights[allowed].mean() * allowed, allowed), 0, 30)

    anywhere, at_own_lags = of(lags_between(60) < 20)
    assert anywhere > 7
    assert abs(at_own_lags) < 2
    assert min(of(side[:, None] == side)) > 20


def gls_statistic(y, left, skipped, allowance):
    """By generalised least squares on the blocks that are kept, given the first."""
    kept = np.r_[: left - skipped, left + skipped : len(y)]
    variances = np.array([np.mean(np.diff(side) ** 2) for side in (y[: left - skipped], y[left + skipped :])])
    before, after = variances + 0.01 * variances.max()
    time = np.arange(len(y))
    shocks = np.where(time < left - skipped, before, np.where(time > left + skipped, after, max(before, after)))[1:]
    errors = []
    for phi in 0, 0.2, 0.4, 0.6, 0.75, 0.9, 1:
        response = np.tril(float(phi) ** np.abs(time[:, None] - time))[kept[1:], 1:]
        whiten = np.linalg.inv(np.linalg.cholesky(response * shocks @ response.T))
        z = whiten @ (y[kept[1:]] - float(phi) ** kept[1:] * y[0])
        terms = whiten @ np.c_[response.sum(axis=1), response @ time[1:], kept[1:] >= left]
        errors.append([np.linalg.lstsq(terms[:, own], z, rcond=None)[1][0] for own in ([0], [0, 1], [0, 2], [0, 1, 2])])
    constant, line, step, both = (len(kept) - 5) * np.log(np.min(errors, axis=0))
    return max(min(constant - step, line - step + allowance), line - both, 0)


@pytest.mark.parametrize("logarithm", [False, True])
@pytest.mark.parametrize("period", [1, 4])
def test_steps_beside_generalised_least_squares(rng, logarithm, period):
    x = np.abs(5 + rng.normal(size=900) + np.clip((np.arange(900) - 400) / 40, 0, 3))
    intervals = np.array([[0, 900], [300, 700], [350, 560], [0, 300], [500, 900]])
    positions, statistics = find_steps(x, intervals, 20, period, 0, logarithm, 18)
    for (start, stop), position, statistic in zip(intervals, positions, statistics, strict=True):
        errors = [x[start:at].var() * (at - start) + x[at:stop].var() * (stop - at) for at in range(start + 1, stop)]
        assert position == start + 1 + np.argmin(errors)
        if (shorter := min(position - start, stop - position)) < 20:
            assert statistic == 0
            continue
        size = shorter // 20
        size -= size % period if size > period else 0
        left, right = (min(side // size, 40) for side in (position - start, stop - position))
        y = x[position - left * size : position + right * size].reshape(-1, size).mean(axis=1)
        y = np.log(y + 0.2 * y.mean()) if logarithm else y
        expected = max(weight * gls_statistic(y, left, gap, 18) for gap, weight in ((0, 1), (2, 0.75), (5, 0.75)))
        assert statistic == pytest.approx(expected, rel=1e-5, abs=1e-5)  # the kernel adds 1e-10 of the squares
    assert statistics[0] > 0


def test_intervals_outside_the_series_are_refused():
    with pytest.raises(ValueError, match="outside"):
        find_steps(np.zeros(10), np.array([[0, 11]]), 2, 1, 0, False, 0)
