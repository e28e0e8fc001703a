"""The default forecaster's accuracy, the coverage of intervals, and the speed of a backtest.

MLMTS_ETTH1 names the file ETTh1.csv, and MLMTS_STATSFORECAST a Python that has statsforecast.
"""

import os
import subprocess
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from statsmodels.datasets import elec_equip, elnino, macrodata
from statsmodels.tsa.api import VAR
from statsmodels.tsa.ar_model import ar_select_order

import mlmts_c as mts
from tests.forecast.processes import autoregression, random_walks, seasonal

ETTH1, STATSFORECAST = os.environ.get("MLMTS_ETTH1"), os.environ.get("MLMTS_STATSFORECAST")


def transformer():
    return pd.read_csv(ETTH1, index_col="date", parse_dates=True)


def dated(values, start, frequency):
    table = pd.DataFrame(values).rename(columns=lambda name: f"v_{name}")
    return table.set_index(pd.date_range(start, periods=len(table), freq=frequency))


def economy():
    return dated(macrodata.load_pandas().data.iloc[:, 2:], "1959", "QS")


def pacific():
    return dated(elnino.load_pandas().data.iloc[:, 1:].to_numpy().ravel(), "1950", "MS")


def orders():
    return dated(elec_equip.load_pandas().data.to_numpy(), "1995", "MS")


# The series, its season, the horizon, the number of origins, and whether each has new models.
SERIES = {
    "ETTh1, hourly": (transformer, 24, 24, 120, False),
    "ETTh1, its last 20 days": (lambda: transformer()[-480:], 24, 24, 10, True),
    "US economy, quarterly": (economy, 4, 4, 15, True),
    "Its GDP, consumption and investment": (lambda: economy().iloc[:, :3], 4, 4, 15, True),
    "El Niño temperatures, monthly": (pacific, 12, 12, 15, True),
    "Electrical equipment, monthly": (orders, 12, 12, 8, True),
    "Generated, with a season of 12": (lambda: seasonal(np.random.default_rng(1), 1, 360)[0], 12, 12, 15, True),
}


def by_aic(x, ends, horizon, refit):
    """The forecasts and their bounds. statsmodels' VAR takes no single channel, so that gets its AutoReg."""
    found = []
    for end in ends:
        if x.shape[1] == 1:
            fitted = ar_select_order(x[:end, 0], round(12 * (end / 100) ** 0.25), "aic").model.fit()
            prediction = fitted.get_prediction(end, end + horizon - 1)
            found.append(np.vstack([prediction.predicted_mean, prediction.conf_int(0.1).T])[..., None])
            continue
        if refit or not found:
            fitted = VAR(x[:end]).fit(ic="aic")
        found.append(fitted.forecast_interval(x[end - fitted.k_ar : end], horizon, alpha=0.1))
    return np.swapaxes(found, 0, 1)


def autoets(folder, **request):
    np.savez(folder / "request.npz", **request)
    script = Path(__file__).with_name("autoets.py")
    subprocess.run([STATSFORECAST, script, "request.npz", "answer.npy"], cwd=folder, check=True)
    return np.load(folder / "answer.npy")


@pytest.mark.skipif(not (ETTH1 and STATSFORECAST), reason="needs MLMTS_ETTH1 and MLMTS_STATSFORECAST")
@pytest.mark.parametrize("name", SERIES)
def test_accuracy(report, tmp_path, name):
    load, season, horizon, origins, refit = SERIES[name]
    series = load()
    x = np.asarray(series)
    ends = len(x) - horizon * np.arange(origins, 0, -1)
    truth, scale = x[ends[:, None] + np.arange(horizon)], np.abs(np.diff(x[: ends[0]], axis=0)).mean(axis=0)

    def mase(forecasts):
        return (np.abs(forecasts - truth) / scale).mean()

    def cell(forecasts, lower, upper):
        return f"{mase(forecasts):.2f} ({((lower <= truth) & (truth <= upper)).mean():.0%})"

    ours = mts.Forecaster(horizon=horizon).backtest([series], origins=origins, refit=refit).mean()
    assert ours.naive_mase == pytest.approx(mase(x[ends - 1, None]))
    row = {"Series": name, "Rows x channels": f"{len(x):,} x {x.shape[1]}", "Steps x origins": f"{horizon} x {origins}"}
    row |= {"mlmts": f"{ours.mase:.2f} ({ours.coverage:.0%})", "Naive": f"{ours.naive_mase:.2f}"}
    row["Seasonal naive"] = f"{mase(x[ends[:, None] - season + np.arange(horizon) % season]):.2f}"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        row["VAR by AIC"] = cell(*by_aic(x, ends, horizon, refit))
    row["AutoETS"] = cell(*autoets(tmp_path, x=x, ends=ends, horizon=horizon, season=season, refit=refit))
    report("Forecast accuracy", row)


PROCESSES = {"VAR(1)": autoregression, "Random walks with drift": random_walks, "Seasonal": seasonal}
MODELS = {
    "The default": {},
    "`pooled=True`": {"pooled": True},
    "`max_lag=1`": {"max_lag": 1},
    "`Ridge()`": {"regressor": Ridge()},
    "`KNeighborsRegressor()`": {"regressor": KNeighborsRegressor()},
}


@pytest.mark.parametrize("model", MODELS)
def test_coverage(report, model):
    row = {"Model": model}
    for name, process in PROCESSES.items():
        X = process(np.random.default_rng(2), 300, 306)
        lower, upper = mts.Forecaster(horizon=6, **MODELS[model]).fit(X[:, :-6]).predict_interval()
        row[name] = f"{((lower <= X[:, -6:]) & (X[:, -6:] <= upper)).mean():.1%}"
    report("Forecast coverage", row)


@pytest.mark.parametrize(("length", "d", "lag"), [(300, 3, 2), (2500, 4, 5), (5000, 7, 24), (2500, 4, "auto")])
def test_backtest(race, rng, length, d, lag):
    x = np.hstack(autoregression(rng, 3, length))[:, :d]
    model, ends = mts.Forecaster(max_lag=lag, horizon=10), length - 10 - np.arange(100)

    def statsmodels():
        errors, inside = [], []
        for end in ends:
            fitted = VAR(x[:end]).fit(ic="aic") if lag == "auto" else VAR(x[:end]).fit(lag)
            forecast, lower, upper = fitted.forecast_interval(x[end - fitted.k_ar : end], 10, alpha=0.1)
            errors.append(np.abs(forecast - (truth := x[end : end + 10])))
            inside.append((lower <= truth) & (truth <= upper))
        return np.mean([errors, inside], axis=1).transpose(2, 1, 0).reshape(-1, 2)

    def ours():
        return model.backtest([x], origins=100, step=1)

    if lag != "auto":
        assert_allclose(ours()[["mae", "coverage"]], statsmodels(), rtol=1e-8)
    case = f"100 origins, {length:,} x {d}, " + ("the default against AIC" if lag == "auto" else f"lag {lag}")
    race("Backtests", case, ours, {"statsmodels": statsmodels})
