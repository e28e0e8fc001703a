import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

import mlmts_c as mts
from mlmts_c.forecast.fitting import Method
from tests.forecast.processes import autoregression, seasonal
from tests.forecast.test_applying import KINDS


def reference(model, X, horizon, held_out, refit, season):
    """The table by series, from a loop that hands the estimator nothing but the rows before each origin."""
    errors, inside, widths, naive, repeated = [], [], [], [], []
    for held in held_out:
        past, truth = [x[:-held] for x in X], np.array([x[-held:][:horizon] for x in X])
        if refit or held == held_out[0]:
            fitted = clone(model).fit(past)
        lower, upper = fitted.predict_interval(past, coverage=0.8, refit=False)
        errors.append(np.abs(fitted.forecast(past) - truth))
        inside.append((lower <= truth) & (truth <= upper))
        widths.append(upper - lower)
        naive.append(np.abs([x[-1:] for x in past] - truth))
        repeated.append(np.abs([x[-season:][np.arange(horizon) % season] for x in past] - truth))
    scale = np.array([np.abs(np.diff(x[: -held_out[0]], axis=0)).mean(axis=0, keepdims=True) for x in X])
    mae, naive, repeated = (np.mean(values, axis=0) for values in (errors, naive, repeated))
    columns = [mae, np.mean(np.square(errors), axis=0) ** 0.5, mae / scale, np.mean(inside, 0), np.mean(widths, 0)]
    columns += [naive, naive / scale, repeated, repeated / scale]
    return np.column_stack([column.swapaxes(1, 2).ravel() for column in columns])


@pytest.mark.parametrize("refit", [True, False])
@pytest.mark.parametrize("settings", KINDS, ids=str)
def test_it_equals_a_loop_that_cannot_see_the_future(rng, settings, refit):
    X = [seasonal(rng, 1, length, 4)[0] for length in (100, 170)]
    for x in X:  # the end has another season and size, which would show in any choice that had seen it
        x[-9:] += 50 * (np.arange(9)[:, None] % 3)
    model = mts.Forecaster(horizon=5, **settings)
    table = model.backtest(X, origins=3, step=3, coverage=0.8, refit=refit, by_series=True)
    assert table.attrs == {"origins": 3, "seasons": [4, 4]} and not hasattr(model, "n_channels_")
    assert_allclose(table, reference(model, X, 5, [11, 8, 5], refit, 4), rtol=1e-7)


def test_least_squares_from_many_origins(isa, rng):
    X = autoregression(rng, 2, 500)
    X[:, :300, 2] = X[:, :300, 0]  # a channel that stops being dependent
    model = mts.Forecaster(max_lag=3, horizon=2, season=5)
    table = model.backtest(X, origins=4, step=137, coverage=0.8, by_series=True)
    assert_allclose(table, reference(model, X, 2, [413, 276, 139, 2], True, 5), rtol=1e-8)


def test_a_pooled_model_sees_no_later_row_of_another_series(rng):
    days = pd.date_range("2024-01-01", periods=90)
    X = {name: pd.DataFrame(x, days, list("uvw")) for name, x in zip("ab", autoregression(rng, 2, 90), strict=True)}
    X["a"] = X["a"][:50]
    model = mts.Forecaster(max_lag=1, pooled=True)
    before = model.backtest(X, origins=3, by_series=True)
    X["b"].iloc[49:] *= 100
    after = model.backtest(X, origins=3, by_series=True)
    assert_allclose(after.loc["a"], before.loc["a"], rtol=1e-12)
    assert (after.loc["b"].width > 10 * before.loc["b"].width).all()


def test_series_that_end_at_many_times_share_a_few_earlier_pooled_models(rng, monkeypatch):
    days = pd.date_range("2024-01-01", periods=200)
    X = {f"s{i}": pd.DataFrame({"u": rng.standard_normal(200)}, days)[i : i + 60] for i in range(100)}
    model, fit, fits = mts.Forecaster(max_lag=1, pooled=True), Method.fit, []
    monkeypatch.setattr(Method, "fit", lambda *arguments: fits.append(None) or fit(*arguments))
    before = model.backtest(X, origins=1, by_series=True)
    assert len(fits) == 30
    for i in range(40, 44):  # some of these have a model of their own origin, and some an earlier one
        spoilt = {name: x.where(np.c_[x.index < days[i + 59]], 100 * x) for name, x in X.items()}
        after = model.backtest(spoilt | {f"s{i}": X[f"s{i}"]}, origins=1, by_series=True)
        assert_allclose(after.loc[f"s{i}"], before.loc[f"s{i}"], rtol=1e-12)


def test_the_table(rng):
    X = {
        name: pd.DataFrame(x, columns=["z", "a", "known"]).assign(flat=2.0)
        for name, x in zip("qp", autoregression(rng, 2, 60), strict=True)
    }
    model = mts.Forecaster(max_lag=1, horizon=4, exogenous="known").fit(X)
    table, apart = model.backtest(), model.backtest(by_series=True)
    assert table.index.tolist() == [(name, step) for name in ("z", "a", "flat") for step in (1, 2, 3, 4)]
    assert table.attrs["origins"] == 5 and not table.loc["flat"].drop(columns="coverage").any(axis=None)
    assert_allclose(table.mase, (apart.loc["q"].mase + apart.loc["p"].mase) / 2)
    assert_allclose(table.rmse**2, (apart.loc["q"].rmse ** 2 + apart.loc["p"].rmse ** 2) / 2)
    assert "coverage" not in model.backtest(coverage=None)
    with pytest.raises(ValueError, match=r"'q'.* has length 60, but a backtest of 4 step\(s\) from 20 origin"):
        model.backtest(origins=20)
    with pytest.raises(ValueError, match="length 60, of which 56 are held out, but max_lag=1"):
        model.backtest(origins=14)
