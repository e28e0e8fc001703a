"""Changes of level that are fitted all at once: the kernels beside their definitions, and what users get."""

from itertools import pairwise

import numpy as np
import pytest
from scipy.signal import lfilter
from statsmodels.datasets import nile

from mlmts_c._kernels.changes import partition, prune_edges, without_outliers
from mlmts_c.cycles import change_points, states


def staircase(rng, count, shortest, longest):
    """Levels that are 4 to 10 apart, and where they change."""
    lengths = rng.integers(shortest, longest, count)
    return np.repeat((rng.choice([-1, 1], count) * rng.uniform(4, 10, count)).cumsum(), lengths), lengths.cumsum()[:-1]


def autoregression(rng, n, phi):
    return lfilter([1], [1, -phi], rng.normal(size=n + 200))[200:]


@pytest.mark.parametrize("n", [2, 6, 33, 64, 150])
def test_hampels_filter(rng, n):
    x = rng.standard_cauchy(n)
    differences, expected = np.abs(np.diff(x)), x.copy()

    def median(values, start, size):
        part = values[max(min(start, len(values) - size), 0) :][:size]
        return np.sort(part)[len(part) // 2]

    for i in range(n):
        usual = max(median(differences, 32 * (i // 32 + k), 32) for k in (-1, 0, 1))
        if abs(x[i] - (centre := median(x, i - 3, 7))) > 4 * usual:
            expected[i] = centre
    np.testing.assert_array_equal(without_outliers(x), expected)
    assert n < 33 or (expected != x).any()


@pytest.mark.parametrize("margin", [2, 5, 8])
def test_the_partition_is_optimal(rng, margin):
    x = rng.normal(size=8 * margin).cumsum()
    best = {0: (0, [0])}
    for stop in range(margin, len(x) + 1):
        earlier = [(start, *best[start]) for start in best if start <= stop - margin]
        best[stop] = min((cost + x[a:stop].var() * (stop - a) + 2, [*edges, stop]) for a, cost, edges in earlier)
    assert partition(x, margin, 2).tolist() == best[len(x)][1]


@pytest.mark.parametrize("margin", [8, 41])
def test_long_segments_and_wide_margins(margin):
    assert partition(np.repeat([0.0, 3, 1], [1000, 45, 703]), margin, 1).tolist() == [0, 1000, 1045, 1748]


def test_the_scores_are_wald_statistics_of_the_steps_that_are_kept(rng):
    x = np.repeat([0, 20, 8, 30], [40, 25, 60, 35]) + autoregression(rng, 160, 0.4)
    edges, scores = prune_edges(x, np.array([0, 20, 40, 66, 90, 125, 160]), 8, 1e-9, 500, 16, 4)
    assert edges.tolist() == [0, 40, 65, 125, 160]
    parts, n = [x[a:b] - x[a:b].mean() for a, b in pairwise(edges)], np.diff(edges)
    variances, phi = np.array([(part.var(ddof=1), part[1:] @ part[:-1] / (part @ part)) for part in parts]).T
    phi = np.maximum(phi, (phi * n + 1 + 3 * phi).sum() / 160)
    long_run = np.maximum(variances, np.exp(np.log(variances).mean())) * np.minimum((1 + phi) / (1 - phi), n / 3)
    for i, at in enumerate(edges[1:-1]):
        sizes, own = n[i : i + 2], long_run[i : i + 2]
        own = np.minimum(own, 4 * own[sizes.argmin()])
        on_constant = (x[at : edges[i + 2]].mean() - x[edges[i] : at].mean()) ** 2 / (own / sizes).sum()
        t = np.arange(-sizes.min(), sizes.min())
        line, step = (np.polyfit(term, x[at + t], 1, full=True)[1][0] for term in (t, 1.0 * (t >= 0)))
        expected = min(on_constant / (16 + 2 * np.log(500 / len(t))), (line - step) / own.mean() / 4)
        assert scores[i] == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("edges", [[0], [0, 30], [1, 20], [0, 3, 20], [0, 40, 20]])
def test_edges_that_do_not_fit_the_series_are_refused(edges):
    with pytest.raises(ValueError, match="edges must"):
        prune_edges(np.zeros(20), np.array(edges), 8, 1, 20, 16, 4)


@pytest.mark.parametrize("spike", [0, -12])
def test_steps_close_together_and_among_spikes(rng, spike):
    x, true = staircase(rng, 40, 10, 40)
    found = change_points(x + rng.normal(size=len(x)) + spike * (rng.random(len(x)) < 0.02))
    assert found.positions == pytest.approx(true, abs=2)
    assert set(found.kinds) == {"level"}


@pytest.mark.parametrize(("n", "at"), [(20, 10), (50, 12), (100, 85), (200, 100)])
def test_one_step_in_a_short_series(rng, n, at):
    x = rng.normal(size=n) + 6 * (np.arange(n) >= at)
    assert change_points(x).positions.tolist() == change_points(x, 1).positions.tolist() == [at]


def test_the_nile_falls_in_1899():
    table = nile.load_pandas().data
    assert table["year"][change_points(table["volume"]).positions].tolist() == [1899]


def test_a_setting_without_noise_and_its_regimes():
    x = np.repeat([0.0, 1, 0, 2, 1], [10, 15, 9, 30, 12])
    assert change_points(x).positions.tolist() == [10, 25, 34, 64]
    assert states(x, by="regimes").labels.tolist() == [0, 1, 0, 2, 1]
    assert np.diff(change_points(x, min_length=14).bounds).min() >= 14


def test_a_step_in_several_channels_is_placed_by_the_clearest(rng):
    heights = np.array([[0, 0], [9, 0.6], [8.4, 9], [0, 9.6], [0.6, 0]])
    found = change_points(heights.repeat([500, 700, 400, 600, 800], axis=0) + rng.normal(size=(3000, 2)))
    assert found.positions.tolist() == [500, 1200, 1600, 2200]
    assert found.channels.tolist() == [0, 1, 0, 1]


def test_the_edges_of_a_cycle_are_no_steps_between_those_of_another_channel(rng):
    x, true = staircase(rng, 6, 100, 400)
    x = np.c_[x, 6 * (np.arange(len(x)) % 60 < 30)] + rng.normal(size=(len(x), 2))
    assert change_points(x).positions == pytest.approx(true, abs=1)


def test_drift_between_clear_steps_is_seldom_a_step(rng):
    extra = 0
    for _ in range(20):
        x, true = staircase(rng, 8, 50, 200)
        found = change_points(2 * x + rng.normal(size=len(x)) + 0.2 * rng.normal(size=len(x)).cumsum()).positions
        assert set(true) <= set(found)
        extra += len(found) - len(true)
    assert extra <= 8  # in 160 segments


@pytest.mark.parametrize("phi", [0, 0.9, 1, None], ids=["noise", "AR(1)", "random walk", "rare events"])
def test_false_changes_in_short_series_are_rare(rng, phi):
    series = (rng.poisson(0.05, n) if phi is None else autoregression(rng, n, phi) for n in range(50, 300))
    assert sum(len(change_points(x)) > 0 for x in series) <= 5  # of 250
