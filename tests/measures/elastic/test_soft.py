"""Soft-DTW, its gradient and the global alignment kernel."""

import math
from functools import partial
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import gammaln, logsumexp
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

import mlmts_c as mts
from mlmts_c._utils import memory
from mlmts_c._utils.errors import TooLargeError
from mlmts_c.preprocessing import z_normalize

from . import reference
from .test_kernels import WINDOWS, on_each_isa, ragged  # noqa: F401

# A cell adds an error of 1e-14 of gamma, and a divergence is a difference of sums over some dozens of cells.
close = partial(assert_allclose, rtol=1e-12, atol=1e-12)
SOFT = [("soft_dtw", {"gamma": 0.7}), ("gak", {"sigma": 1.3})]


@pytest.mark.parametrize("window", WINDOWS, ids=str)
@pytest.mark.parametrize("d", [1, 3])
@pytest.mark.parametrize(("metric", "params"), [*SOFT, ("soft_dtw", {"gamma": 1e-3})], ids=str)
def test_lanes_and_diagonals_equal_the_reference(metric, params, d, window, rng, on_each_isa):  # noqa: F811
    A, B = ragged(rng, 2, d, 3, 10), ragged(rng, 9, d, 3, 10)
    expected = [[getattr(reference, metric)(x, y, **params, **window) for y in B] for x in A]
    for _ in on_each_isa():
        lanes = mts.cdist(A, B, metric, **params, **window)
        close(lanes, expected)
        assert_array_equal([[mts.distance(x, y, metric, **params, **window) for y in B] for x in A], lanes)
        assert_array_equal(mts.cdist(B, A, metric, **params, **window).T, lanes)
        assert not mts.cdist(B, B, metric, **params, **window).diagonal().any()
        assert_array_equal(mts.pdist(A + B, metric, **params, **window)[1:10], lanes[0])


@pytest.mark.parametrize("window", [0, 1, None])
def test_every_small_table(window, rng, on_each_isa):  # noqa: F811
    pairs = [(rng.normal(size=(n, 1)), rng.normal(size=(m, 1))) for n in range(1, 6) for m in (1, 2, 3, 9, 10)]
    X, Y = zip(*pairs, strict=True)
    expected = [reference.soft_gradient(x, y, 0.5, window=window) for x, y in pairs]
    for _ in on_each_isa():
        values, gradients = mts.soft_dtw_gradient(X, Y, 0.5, batch=True, window=window)
        close(values, [reference.soft_value(x, y, 0.5, window=window) for x, y in pairs])
        close(np.concatenate(gradients), np.concatenate(expected))


def test_equal_to_the_values_of_tslearn_0_11():
    x, y = np.sin(np.arange(75.0) ** 2).reshape(25, 3), np.cos(np.arange(51.0) ** 2).reshape(17, 3)
    close(mts.soft_dtw(x, y, 2), 12.34547560942321)
    close(mts.soft_dtw(x, y, 2, window=2), 12.39825506663369)
    close(mts.distance(x, y, "soft_dtw", gamma=2), 35.70056164358645)
    close(mts.distance(x[:17], y, "soft_dtw", gamma=2, window=2), 36.797379711444336)
    close(mts.gak_kernel([x], [y], sigma=4), 0.10034640384134204)
    close(mts.soft_dtw_gradient(x, y, 2)[1][12], [1.8434543004276416, -1.0051416206923, -2.0124101268577506])


def test_the_metric_raises_a_negative_divergence_to_zero():
    x, y = np.zeros(20), 0.1 * np.hanning(20) * (-1) ** np.arange(20)
    assert mts.soft_dtw(x, y, divergence=True, window=2) < 0 == mts.distance(x, y, "soft_dtw", gamma=1, window=2)


@pytest.mark.parametrize("divergence", [False, True])
@pytest.mark.parametrize("window", WINDOWS, ids=str)
@pytest.mark.parametrize(("n", "m", "d"), [(21, 21, 1), (19, 26, 3), (23, 12, 2)])
def test_the_gradient_equals_finite_differences(n, m, d, window, divergence, rng, isa):
    x, y, step = rng.normal(size=(n, d)), rng.normal(size=(m, d)), 1e-5
    options = {"gamma": 0.8, "divergence": divergence, **window}
    moves = step * np.eye(n * d).reshape(-1, n, d)
    ahead, behind = (mts.soft_dtw(x + sign * moves, [y], batch=True, **options) for sign in (1, -1))
    value, gradient = mts.soft_dtw_gradient(x, y, **options)
    assert_allclose(gradient.ravel(), (ahead - behind) / (2 * step), rtol=0, atol=1e-7)  # the differences' own error
    assert value == mts.soft_dtw(x, y, **options)
    if divergence:
        assert value == mts.distance(x, y, "soft_dtw", gamma=0.8, **window)


@pytest.mark.parametrize("options", [{}, {"divergence": True}, {"divergence": True, "window": 1}], ids=str)
@pytest.mark.parametrize("counts", [(7, 7), (1, 7), (7, 1)])
def test_a_batch_equals_its_pairs_on_any_threads(counts, options, rng):
    X, Y = (ragged(rng, count, 2, 60, 64) for count in counts)
    expected = [mts.soft_dtw_gradient(X[i % len(X)], Y[i % len(Y)], **options) for i in range(7)]
    for n_jobs in (1, 3):
        values, gradients = mts.soft_dtw_gradient(X, Y, batch=True, n_jobs=n_jobs, **options)
        assert_array_equal(values, [value for value, _ in expected])
        assert_array_equal(values, mts.soft_dtw(X, Y, batch=True, n_jobs=n_jobs, **options))
        assert_array_equal(np.concatenate(gradients), np.concatenate([gradient for _, gradient in expected]))


def test_series_with_the_same_names_are_paired_by_name(rng):
    p, q = rng.normal(size=(2, 9))
    values, gradients = mts.soft_dtw_gradient({"p": p, "q": q}, {"q": q, "p": p}, divergence=True, batch=True)
    assert values.tolist() == [0, 0]
    assert_array_equal(gradients, np.zeros((2, 9)), strict=True)


def test_the_gradient_has_the_axes_of_x(rng):
    X, Y = rng.normal(size=(2, 4, 9, 2))
    expected = mts.soft_dtw_gradient(X, Y, batch=True)[1]
    turned = partial(mts.soft_dtw_gradient, layout="channels_first")
    assert_array_equal(turned(X.swapaxes(1, 2), Y.swapaxes(1, 2), batch=True)[1], expected.swapaxes(1, 2))
    assert_array_equal(turned(X[0].T, Y[0].T)[1], expected[0].T)
    for x in (X[:, :, 0], X[:, :, :1], X[:, :, 0].tolist()):
        assert mts.soft_dtw_gradient(x, x, batch=True)[1].shape == np.shape(x)
        assert mts.soft_dtw_gradient(x[0], x[1])[1].shape == np.shape(x[0])


@pytest.mark.parametrize("gamma", [1e-12, 1e-14, 1e-15, 1e-16, 1e-17, 1e-30, 1e-250])
def test_a_small_gamma_gives_dtw_and_its_gradient(gamma, rng, isa):
    X = rng.normal(size=(9, 40, 2))
    assert_allclose(mts.pdist(X, "soft_dtw", gamma=gamma), mts.pdist(X) ** 2, rtol=1e-12)
    assert_allclose(mts.pdist(X, "gak", sigma=math.sqrt(gamma / 2)) * gamma, mts.pdist(X) ** 2, rtol=1e-11)
    (i, j), expected = mts.align(X[0], X[1]).path.T, np.zeros((40, 2))
    np.add.at(expected, i, 2 * (X[0, i] - X[1, j]))
    close(mts.soft_dtw_gradient(X[0], X[1], gamma)[1], expected)


def test_a_cost_that_overflows_only_rules_out_its_cell(isa):
    x, y = np.array([0, 1e150, 1e150, 0, 0.0]), np.array([0, 0, 1e150, 0, 1.0])
    assert_allclose(mts.cdist([x] * 2, [y] * 17, "soft_dtw", gamma=1e-20), 1, rtol=1e-12)
    value, gradient = mts.soft_dtw_gradient(x / 1e140, y / 1e140, 1e-300)
    assert value == pytest.approx(1e-280, rel=1e-12, abs=0) and np.isfinite(gradient).all()


def test_a_length_of_10000_neither_overflows_nor_underflows():
    """Between constant series a path's cost follows from its length, and the paths of each length can be counted."""
    n, gamma = 10_000, 0.5
    diagonal = np.arange(n)
    steps = 2 * (n - 1) - diagonal
    counts = gammaln(steps + 1) - gammaln(diagonal + 1) - 2 * gammaln(n - diagonal)
    for level in (0.01, 3):  # sums of about 1e+7600 and 1e-78000
        expected = -gamma * logsumexp(counts - (steps + 1) * level**2 / gamma)
        assert mts.soft_dtw(np.zeros(n), np.full(n, level), gamma) == pytest.approx(expected, rel=1e-12)


def test_a_long_gradient_sums_to_the_slope_along_a_shift(rng):
    x, y = rng.normal(size=(2, 10_000)).cumsum(axis=1)
    ahead, behind = mts.soft_dtw([x + 1e-4, x - 1e-4], [y], 0.01, batch=True, window=30)
    assert mts.soft_dtw_gradient(x, y, 0.01, window=30)[1].sum() == pytest.approx((ahead - behind) / 2e-4, rel=1e-6)


@pytest.mark.parametrize("window", WINDOWS[1:], ids=str)
@pytest.mark.parametrize("metric", ["soft_dtw", "gak"])
def test_a_widened_window_does_not_bring_series_to_zero(metric, window, rng):
    X = [rng.normal(0, 0.01, n) + np.linspace(0, 1, n) for n in range(30, 40)]
    assert mts.pdist(X, metric, **window).min() > 0


def test_the_defaults_are_those_stated(series):
    X = [x[: 60 - i % 3] for i, x in enumerate(series)]
    variance = np.square(np.median([x.std(axis=0) for x in X], axis=0)).sum()
    points = np.concatenate(X)
    radius = np.sort(np.linalg.norm(points - np.median(points, axis=0), axis=1))[-1 - len(points) // 4]
    stated = {"soft_dtw": {"gamma": variance}, "adtw": {"warp_penalty": variance}, "gak": {"sigma": radius * 59**0.5}}
    for metric, params in stated.items():
        close(mts.cdist(3 * series[:2], X, metric), mts.cdist(3 * series[:2], X, metric, **params))
    Z = z_normalize(series[:, :, :1])
    close(mts.pdist(Z, "soft_dtw"), [mts.soft_dtw(x, y, divergence=True) for x, y in combinations(Z, 2)])


@pytest.mark.parametrize(("metric", "name"), [("soft_dtw", "gamma"), ("gak", "sigma")])
def test_a_parameter_that_does_not_suit_the_data_is_refused(metric, name, series):
    with pytest.raises(ValueError, match=f"{name}=1 is so large .* rounding noise"):
        mts.pdist(series * 1e-9, metric, **{name: 1})
    for flat in series[:1] * 1e-9, np.zeros_like(series):  # neither shows it by itself
        with pytest.raises(ValueError, match=f"{name}=1 is so large .* rounding noise"):
            mts.cdist(series * 1e-9, flat, metric, **{name: 1})
        assert (mts.cdist(series, flat, metric, **{name: 1}) > 0.1).all()
    with pytest.raises(ValueError, match=f"{name} is too small"):
        mts.pdist(series * 1e100, metric, **{name: 1e-140})
    with pytest.raises(ValueError, match=f"those are constant; .*{name}"):
        mts.cdist(series, np.ones_like(series), metric)
    with pytest.raises(ValueError, match=name):
        mts.pdist(series, metric, **{name: 0})
    with pytest.raises(ValueError, match="does not align"):
        mts.align(series[0], series[1], metric)


@pytest.mark.parametrize("function", [mts.soft_dtw, mts.soft_dtw_gradient])
def test_bad_pairs_are_named(function, series):
    with pytest.raises(ValueError, match="x holds 3 series and y 2"):
        function(series[:3], series[:2], batch=True)
    with pytest.raises(ValueError, match=r"2 channel.*have 3"):
        function(series, series[:, :, :2], batch=True)
    with pytest.raises((TypeError, ValueError), match="gamma"):
        function(series[0], series[1], None)
    series[2] *= 1e100
    with pytest.raises(ValueError, match=r"series 2: gamma is too small"):
        function(series, series[:1], 1e-200, batch=True, divergence=True)


def test_a_table_that_cannot_fit_is_refused(monkeypatch, rng):
    monkeypatch.setattr(memory, "memory_limit", lambda: 2**27)
    X = rng.normal(size=(3, 5000))
    model = mts.KMeans(2, metric="soft_dtw")
    for job in (lambda: mts.soft_dtw_gradient(X[0], X[1]), lambda: model.fit(X)):
        with pytest.raises(TooLargeError, match=r"lengths 5,000 and 5,000 needs 200,000,000 bytes.*window"):
            job()
    assert np.isfinite(mts.soft_dtw_gradient(X[0], X[1], window=20)[1]).all()


@pytest.mark.parametrize("function", [mts.soft_dtw, mts.soft_dtw_gradient])
def test_ctrl_c_stops_one_long_pair(function, ctrl_c, rng):
    x, y = rng.normal(size=(2, 4000, 400))
    with ctrl_c():
        function(x, y, divergence=True)


def test_the_kernel_is_positive_definite_and_fitted_to_the_second_set(rng):
    X = ragged(rng, 40, 2, 8, 12)
    kernel = mts.gak_kernel(X)
    assert_array_equal(kernel, np.exp(-mts.cdist(X, X, "gak")))
    assert_array_equal(mts.gak_kernel(X[:3], X), kernel[:3])
    assert (kernel.diagonal() == 1).all() and np.linalg.eigvalsh(kernel).min() > 0


def test_the_kernel_works_in_a_support_vector_machine(rng, tmp_path):
    y = np.arange(40) % 2
    X = [1e-6 * (np.sin(np.linspace(0, 3 + 3 * kind, rng.integers(28, 32))) + rng.normal(0, 0.1)) for kind in y]
    model = SVC(kernel=mts.gak_kernel).fit(X[:20], y[:20])
    assert model.score(X[20:], y[20:]) == 1
    mts.save(model, tmp_path / "svm.mlmts")
    assert_array_equal(mts.load(tmp_path / "svm.mlmts").decision_function(X), model.decision_function(X))
    kernels = [partial(mts.gak_kernel, sigma=sigma) for sigma in (1e-9, 4e-6)]
    assert GridSearchCV(SVC(), {"kernel": kernels}, cv=2).fit(X, y).best_index_ == 1
