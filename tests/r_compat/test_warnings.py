"""The layer warns where R's number misleads, and where its own may not be R's; and only there."""

import warnings

import numpy as np
import pytest
from matplotlib import pyplot

import mlmts_r_compat as r
from mlmts_r_compat.eigen_signs import r_covariances, r_eigen, rounding_decides, usual_signs
from validation.inputs import noise, series

X, PLANE = series(8, 30, 4), series(8, 30, 2)


def categories(call):
    r.set_seed(1)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", r.RDefectWarning)
        call()
    pyplot.close("all")
    ours = [warning for warning in caught if issubclass(warning.category, r.RDefectWarning)]
    assert all(warning.filename == __file__ for warning in ours)
    return {warning.category for warning in ours}


@pytest.mark.parametrize(
    "call",
    [
        lambda: r.dis_swmd(X),
        lambda: r.vpca_clustering(X, 2, 1.5),
        lambda: r.dis_2dsvd(X, features=True),
        lambda: r.dis_ppca(X, features=True),
        lambda: r.dis_lpp(series(14, 30, 4)),
        lambda: r.dis_lpp(PLANE[:3]),
        lambda: r.dis_eros([X[0], X[1][:2]]),
        lambda: r.dis_pca([X[0], np.vstack([np.eye(4), -np.eye(4)])], 2),
        lambda: r.mc2pca_clustering(PLANE, 2, var_rate=1),
        lambda: r.dis_hwl([np.arange(60.0)]),
        lambda: r.dis_hwl([np.tile(noise(1, 31, 1)[0], (4, 1))]),
        lambda: r.dis_www([x > x.mean(axis=0) for x in PLANE]),
        lambda: r.dis_www([np.arange(60.0) / 60 - 0.3]),
        lambda: r.plot_2d_scaling(np.ones(10)),
        lambda: r.f4_classifier(PLANE, PLANE[:1], [1, 2] * 4, cv_folds=2),
        *(lambda m=m: r.mts_forecasting(PLANE[:1], model_caret=m) for m in ("ranger", "svmRadial", "gamSpline")),
        lambda: (r.mts_forecasting(PLANE), r.sample(5)),
        lambda: r.sample(300, 5, replace=True, prob=np.ones(300)),
    ],
)
def test_a_result_that_may_not_be_that_of_r_warns(call):
    assert r.RParityWarning in categories(call)


@pytest.mark.parametrize(
    "call",
    [
        lambda: r.dis_ppca(X, var_rate=0.5),
        lambda: r.dis_mcc(X, delta=0.5),
        lambda: r.dis_mcc(X, max_lag=3, features=True),
        lambda: r.dis_spectral(X, alpha=0.2),
        lambda: r.dis_dtw_2(X, window_size=3),
        lambda: r.dis_mahalanobis_dtw(X),
        lambda: r.dis_lpp(PLANE),
        lambda: r.dis_qcd(X, freq=0.5),
    ],
)
def test_an_ignored_argument_or_a_misleading_number_warns(call):
    assert categories(call) == {r.RDefectWarning}


@pytest.mark.parametrize(
    "call",
    [
        lambda: r.dis_2dsvd(X),
        lambda: r.dis_eros([x[:2] for x in X], cor=False),
        lambda: r.dis_pca(X),
        lambda: r.dis_hwl([x * [1, 1, 1, 0] for x in X]),
        lambda: r.dis_ppca(X),
        lambda: r.dis_ppca(PLANE, var_rate=0.5, features=True),
        lambda: r.dis_mcc(X, delta=0.5, features=True),
        lambda: r.dis_swmd(noise(9, 2, 3)),
        lambda: (r.mts_forecasting(PLANE), r.set_seed(2), r.sample(5)),
        lambda: (r.set_seed(None), r.mts_forecasting(PLANE), r.sample(5)),
    ],
)
def test_a_sure_result_does_not_warn(call):
    assert categories(call) == set()


def test_signs_that_the_trials_vouch_for_survive_a_change_of_the_data():
    random, vouched, flipped = np.random.default_rng(1), 0, 0
    for rows in random.normal(size=(40, 5, 40)).cumsum(axis=2):
        matrices = r_covariances(rows * (1 + random.uniform(-1e-15, 1e-15, (6, *rows.shape))))
        if not rounding_decides(matrices[0], 1, rank=5):
            leading = r_eigen(matrices)[1][:, :, 0]
            vouched, flipped = vouched + 1, flipped + (leading @ leading[0] < 0).any()
    assert vouched >= 5
    assert flipped == 0


@pytest.mark.parametrize("shape", [(1, 2, 1), (3, 7, 4), (2, 31, 9), (1, 5, 150)])
def test_rs_covariances_are_sums_of_long_doubles_in_order(shape):
    batch = 100 + np.random.default_rng(2).normal(size=shape)
    for rows, matrix in zip(batch.astype(np.longdouble), r_covariances(batch), strict=True):
        mean = sum(rows) / len(rows)
        deviations = rows - (mean + sum(rows - mean) / len(rows)).astype(float)
        expected = sum(np.outer(row, row) for row in deviations) / (len(rows) - 1)
        assert np.array_equal(matrix, expected.astype(float))


def test_the_usual_signs_do_not_depend_on_those_given():
    matrix = r_covariances(X[0][None])[0]
    vectors = r_eigen(matrix[None])[1][0]
    assert np.array_equal(usual_signs(vectors, matrix), usual_signs(-vectors, matrix))
