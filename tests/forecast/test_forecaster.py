import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from statsmodels.tsa.api import VAR

import mlmts_c as mts
from mlmts_r_compat import RDefectWarning, mts_forecasting, set_seed
from mlmts_r_compat.caret import MODELS


def reference(x, lag, horizon):
    """Least squares on the predictors that add something to those before them, from the complete rows."""

    def predictors(rows):
        return [1.0] + [rows[i][c] for c in range(x.shape[1]) for i in range(lag)]

    design = np.array([predictors(x[t - lag : t]) for t in range(lag, len(x))])
    coefficients = np.zeros((design.shape[1], x.shape[1]))
    for c in range(x.shape[1]):
        complete = ~np.isnan(design.sum(axis=1) + x[lag:, c])
        Z, kept = design[complete], [0]
        for j in range(1, Z.shape[1]):
            residual = Z[:, j] - Z[:, kept] @ np.linalg.lstsq(Z[:, kept], Z[:, j], rcond=None)[0]
            if np.linalg.norm(residual) > 1e-7 * np.linalg.norm(Z[:, j]):
                kept.append(j)
        coefficients[kept, c] = np.linalg.lstsq(Z[:, kept], x[lag:, c][complete], rcond=None)[0]
    rows = list(x)
    for _ in range(horizon):
        rows.append(predictors(rows[-lag:]) @ coefficients)
    return np.array(rows[-horizon:])


def forecast(X, **settings):
    return mts.Forecaster(**{"max_lag": 1} | settings).fit(X).predict()


@pytest.mark.parametrize(("d", "lag"), [(1, 1), (1, 4), (2, 1), (3, 2), (7, 3)])
def test_least_squares_equals_the_reference(isa, rng, d, lag):
    X = [rng.standard_normal((length, d)).cumsum(axis=0) for length in (40, 128 + lag, 129 + lag, 1100)]
    expected = [reference(x, lag, 3) for x in X]
    assert_allclose(forecast(X, max_lag=lag, horizon=3), expected, rtol=1e-9)
    assert_allclose(mts_forecasting(X, lag, h=3), expected, rtol=1e-9)


def test_least_squares_equals_statsmodels(rng):
    x = rng.standard_normal((200, 3))
    assert_allclose(forecast([x], max_lag=2, horizon=5)[0], VAR(x).fit(2).forecast(x[-2:], 5), rtol=1e-10)


@pytest.mark.parametrize("length", [3, 4, 7, 12, 300])
def test_compat_drops_dependent_predictors_in_order(isa, rng, length):
    a, b = rng.standard_normal((2, length))
    x = np.column_stack([a, np.full(length, 3.0), 2 * a + 1, np.zeros(length), b])
    assert_allclose(mts_forecasting([x], 2, h=2)[0], reference(x, 2, 2), rtol=1e-9, atol=1e-11)


def test_compat_skips_incomplete_rows_and_takes_any_channels(isa, rng):
    X = {"gaps": rng.standard_normal((200, 3)), "narrow": rng.standard_normal((30, 1))}
    X["gaps"][[0, 10, 129, 150], [0, 1, 2, 0]] = np.nan
    result = mts_forecasting(X, max_lag=2, h=2)
    assert list(result) == list(X)
    for name, x in X.items():
        assert_allclose(result[name], reference(x, 2, 2), rtol=1e-10)
    X["narrow"][-1] = np.nan
    with pytest.raises(ValueError, match=r"series 1 \('narrow'\) has NaN in its last"):
        mts_forecasting(X)


@pytest.mark.parametrize("scale", [1e-100, 1e100, [1e-100, 1, 1e100]])
def test_scale_changes_nothing(rng, scale):
    X = rng.standard_normal((3, 60, 3))
    assert_allclose(forecast(X * scale, max_lag=2, horizon=3) / scale, forecast(X, max_lag=2, horizon=3), rtol=1e-9)


def test_a_large_offset_does_not_hide_a_channel(rng):
    X = (rng.standard_normal((2, 80, 2)).cumsum(axis=1) * 64).round() / 64
    assert_allclose(forecast(X + 2.0**36, horizon=2) - 2.0**36, forecast(X, horizon=2), atol=2.0**-15)


def test_constant_and_duplicate_channels(rng):
    x = rng.standard_normal(50)
    result = forecast([np.column_stack([x, np.full(50, 0.1), x])], max_lag=2, horizon=3)[0]
    assert_array_equal(result[:, 1], 0.1)
    assert_allclose(result[:, [0, 2]], np.tile(reference(x[:, None], 2, 3), 2), rtol=1e-10)


def test_same_bits_whatever_the_threads_and_company(rng):
    X = rng.standard_normal((9, 300, 3))
    together = forecast(X, max_lag=3, horizon=4, n_jobs=2)
    assert_array_equal(together, [forecast([x], max_lag=3, horizon=4, n_jobs=1)[0] for x in X])


def test_any_object_with_fit_and_predict(rng):
    class Mean:
        def fit(self, Z, y):
            self.mean = y.mean()
            Z[:], y[:] = 0, 0

        def predict(self, Z):
            return np.full(len(Z), self.mean)

    X = [rng.standard_normal((length, 3)) for length in range(20, 32)]
    assert_allclose(forecast(X, regressor=Mean())[:, 0], [x[1:].mean(axis=0) for x in X])
    settings = {"max_lag": 2, "horizon": 3}
    assert_allclose(forecast(X, regressor=LinearRegression(), **settings), forecast(X, **settings), rtol=1e-8)


def test_random_state_reaches_nested_regressors(rng):
    X, forest = rng.standard_normal((1, 40, 2)), make_pipeline(RandomForestRegressor(3))
    first, again, other = (forecast(X, regressor=forest, random_state=seed) for seed in (0, 0, 1))
    assert_array_equal(first, again)
    assert not np.array_equal(first, other)
    assert forest[0].random_state is None


def test_new_series_get_their_own_models_and_fit_keeps_its_own_copy(rng):
    X, Z = rng.standard_normal((2, 3, 50, 2))
    model, expected = mts.Forecaster(max_lag=1).fit(X), forecast(X, horizon=4)
    assert_array_equal(model.predict(Z), forecast(Z))
    X[:] = 0
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(horizon=4), expected)


def test_score_holds_out_the_horizon_and_selects_the_lag(rng):
    X = [np.sin(0.7 * np.arange(length) + length) + 1e-3 * rng.standard_normal(length) for length in range(60, 66)]
    errors = [np.abs(reference(x[:-3, None], 2, 3)[:, 0] - x[-3:]).mean() for x in X]
    assert mts.Forecaster(max_lag=2, horizon=3).fit(X).score(X) == pytest.approx(-np.mean(errors))
    search = GridSearchCV(make_pipeline(mts.ZNormalizer(), mts.Forecaster()), {"forecaster__max_lag": [1, 2]}, cv=2)
    assert search.fit(X).best_params_ == {"forecaster__max_lag": 2}


def test_clear_errors(rng):
    x = rng.standard_normal((8, 3))
    with pytest.raises(ValueError, match=r"series 0 has length 8.*at least 9.*Ridge"):
        forecast([x], max_lag=2)
    assert forecast([x], max_lag=2, regressor=Ridge()).shape == (1, 1, 3)
    with pytest.raises(ValueError, match=r"pass \[x\]"):
        forecast(x[:, :2])
    with pytest.raises(ValueError, match=r"series 1 is not finite at step \d+: its model is explosive"):
        forecast([[1, 0, 1, 0], [1, 10, 100, 1000]], horizon=400)
    with pytest.raises(TypeError, match="fit and predict"):
        forecast([x], regressor="rf")
    with pytest.raises(TypeError, match=r"predict\(horizon=3\)"):
        mts.Forecaster().fit([x]).predict(3)
    with pytest.raises(MemoryError, match="shorten the horizon"):
        forecast([x], horizon=10**13)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"h": 0}, "h must"), ({"max_lag": 8}, "length 8"), ({"model_caret": "nnet"}, "choose from lm, glm.*rpart")],
)
def test_compat_errors(rng, arguments, message):
    with pytest.raises(ValueError, match=message):
        mts_forecasting([rng.standard_normal((8, 2))], **arguments)


def test_compat_refuses_a_bare_matrix_and_takes_named_channels(rng):
    x = rng.standard_normal((20, 2))
    with pytest.raises(ValueError, match="not one matrix"):
        mts_forecasting(x)
    assert_allclose(mts_forecasting([pd.DataFrame(x, columns=["p", "q"])])[0], reference(x, 1, 1))


@pytest.mark.parametrize("model", sorted(set(MODELS) - {"rpart", "ranger"}))
def test_caret_models_are_repeatable_and_follow_the_scale(rng, model):
    x, results = rng.standard_normal((30, 1)), []
    for scale in (1, 2.0**300):
        set_seed(1)
        results.append(mts_forecasting([x * scale], 2, model)[0] / scale)
    assert_array_equal(*results)


def test_rpart_is_the_mean_and_says_so(rng):
    x = rng.standard_normal((30, 2))
    with pytest.warns(RDefectWarning, match="Forecaster"):
        assert_allclose(mts_forecasting([x], model_caret="rpart")[0], [x[1:].mean(axis=0)])
