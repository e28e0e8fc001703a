"""The scores and tests behind change points, beside their definitions."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from mlmts_c._kernels.changes import find_steps
from mlmts_c.cycles.clasp import corrected_arc_curve, crossing_statistics, score_profile


@pytest.mark.parametrize("k", [1, 3])
def test_the_score_is_the_roc_auc_of_the_neighbours_vote(rng, k):
    neighbours, own = rng.integers(40, size=(40, k)), np.arange(40)
    expected = [roc_auc_score(own >= split, (neighbours >= split).mean(axis=1) > 0.5) for split in range(1, 40)]
    np.testing.assert_allclose(score_profile(neighbours), expected, rtol=1e-12)


def test_the_arc_curve_counts_links_over_a_parabola(rng):
    neighbours = rng.integers(40, size=40)
    counts = [sum((i < split) != (j < split) for i, j in enumerate(neighbours)) for split in range(1, 40)]
    expected = [min(count / (2 * split * (40 - split) / 40), 1) for split, count in enumerate(counts, 1)]
    np.testing.assert_allclose(corrected_arc_curve(neighbours), expected, rtol=1e-12)


def test_links_that_are_all_short_are_drift_and_no_change(rng):
    own = np.arange(2000)
    anywhere, at_own_lags = crossing_statistics(np.where(own < 30, own + 30, own - 30)[:, None], 1000, 40)
    assert anywhere > 50
    assert at_own_lags < 0.1
    on_own_side = own // 1000 * 1000 + rng.integers(1000, size=2000)
    assert min(crossing_statistics(on_own_side[:, None], 1000, 40)) > 50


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
        errors.append([np.linalg.lstsq(terms[:, own], z)[1][0] for own in ([0], [0, 1], [0, 2], [0, 1, 2])])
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
