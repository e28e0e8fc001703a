"""Each metric, on its defaults and in any unit, finds the structure that it is made for."""

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.spatial.distance import squareform

import mlmts_c as mts

KINDS = np.arange(24) % 3


def waves(kind, t):
    bump, step = np.exp(-12 * t**2), np.tanh(8 * t)
    return np.column_stack([(bump, step), (-bump, np.sin(7 * t)), (step, -bump)][kind])


def shapes(kind, rng):
    return waves(kind, np.linspace(-1, 1, 48)) + rng.normal(0, 0.2, (48, 2))


def bumps(kind, centres):
    """Two bumps, whose signs tell the kind."""
    signs = [(1, 1), (1, -1), (-1, 1)][kind]
    x = sum(sign * np.exp(-0.5 * ((np.arange(90) - at) / 2.5) ** 2) for sign, at in zip(signs, centres, strict=True))
    return np.column_stack([x, -x / 2])


def warped_shapes(kind, rng):
    first = rng.uniform(10, 45)
    return bumps(kind, (first, first + rng.uniform(14, 34))) + rng.normal(0, 0.01, (90, 2))


def shifted_shapes(kind, rng):
    return bumps(kind, rng.uniform(10, 60) + np.array([0, 15])) + rng.normal(0, 0.05, (90, 2))


def shapes_with_spikes(kind, rng):
    x = waves(kind, np.linspace(-1, 1, rng.integers(40, 56)) + rng.uniform(-0.1, 0.1))
    x[rng.choice(len(x), 3)] = rng.normal(0, 1000, (3, 2))
    return x


def dynamics(kind, rng):
    """Autoregressions that have the same variance."""
    phi = (-0.7, 0, 0.7)[kind]
    return lfilter([np.sqrt(1 - phi**2)], [1, -phi], rng.normal(size=(400, 2)), axis=0)


def nonlinear_dependence(kind, rng):
    """Uncorrelated channels, of which the second follows the first one's size, or its smallness, or neither."""
    x = rng.normal(size=(401, 2))
    return np.column_stack([x[1:, 0], (kind - 1) * 4 * (np.abs(x[:-1, 0]) - np.sqrt(2 / np.pi)) + x[1:, 1]])


def lagged_links(kind, rng):
    """One of the three pairs of channels is linked, at a lag of 1."""
    x = rng.normal(size=(201, 3))
    x[1:, kind] += 1.5 * x[:-1, kind - 1]
    return x


def directions(kind, rng):
    cos, sin = np.cos(angle := 0.1 + 0.7 * kind), np.sin(angle)
    return rng.normal(size=(200, 2)) * [3, 1] @ np.array([[cos, sin], [-sin, cos]])


def levels(kind, rng):
    """The means differ across the direction in which the series vary most."""
    return (rng.normal(size=(100, 2)) * [30, 1] + [rng.normal(0, 10), 2 * kind]) @ np.array([[1, 1], [-1, 1]])


def seasons(kind, rng):
    """A trend, a season or neither."""
    t = np.arange(120)[:, None]
    return [t / 15, 3 * np.sin(2 * np.pi * (t / 12 + rng.uniform())), 0][kind] + rng.normal(size=(120, 2))


def repeated_patterns(kind, rng):
    pattern = np.random.default_rng(kind).normal(size=(17, 2))
    return np.roll(np.tile(pattern, (12, 1)), rng.integers(17), axis=0) + rng.normal(0, 0.05, (204, 2))


MADE_FOR = {
    shapes: "euclidean minkowski manhattan chebyshev pearson spearman kendall dft dwt sax pca_scores 2dsvd swmd gak",
    warped_shapes: "dtw dtw_independent ddtw wdtw adtw soft_dtw fastdtw mahalanobis_dtw frechet erp msm twe",
    shifted_shapes: "sbd",
    shapes_with_spikes: "lcss edr",
    dynamics: "cor acf spectral modwt var var_test qcf qcd",
    nonlinear_dependence: "qcf qcd",
    lagged_links: "cor gcc mcc spectral var var_test",
    directions: "eros pca ppca lpp",
    levels: "mahalanobis",
    seasons: "www hwl zagorecki",
    repeated_patterns: "compression",
}
CASES = [(metric, problem) for problem, metrics in MADE_FOR.items() for metric in metrics.split()]


def accuracy(X, metric):
    """Of the nearest other series. A tie with a series of another kind counts as a miss."""
    D = squareform(mts.pdist(X, metric, n_jobs=1))
    np.fill_diagonal(D, np.inf)
    same = KINDS[:, None] == KINDS
    return np.mean(np.where(same, D, np.inf).min(axis=1) < np.where(same, np.inf, D).min(axis=1))


def test_every_metric_has_a_problem():
    assert {metric for metric, _ in CASES} == set(mts.metrics())


@pytest.mark.parametrize(("metric", "problem"), CASES)
def test_the_nearest_series_is_of_the_same_kind(metric, problem, rng):
    X = [problem(kind, rng) for kind in KINDS]
    for scale in (1e-9, 1e-3, 1, 1e3, 1e9):
        assert accuracy([x * scale for x in X], metric) >= 0.9, scale
    if "offset" in mts.metrics()[metric].invariances:
        assert accuracy([x + 1e6 for x in X], metric) >= 0.9
    if "channel_scale" in mts.metrics()[metric].invariances:
        assert accuracy([x * np.geomspace(1e-9, 1e9, x.shape[1]) for x in X], metric) >= 0.9


@pytest.mark.parametrize("problem", [warped_shapes, shifted_shapes, dynamics, nonlinear_dependence, directions])
def test_the_problems_are_beyond_a_metric_that_is_not_made_for_them(problem, rng):
    assert accuracy([problem(kind, rng) for kind in KINDS], "euclidean") < 0.8
