from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.pipeline import make_pipeline

import mlmts_c as mts
from tests.cli.test_commands import is_picture


@pytest.fixture
def shops(rng, tmp_path, monkeypatch):
    """Two shops' 90 days in past.csv, and their next 4 in plan.csv, where only the prices are known."""
    monkeypatch.chdir(tmp_path)
    days, price = pd.date_range("2024-01-01", periods=94), rng.uniform(1, 2, (2, 94))
    sales = 1e4 * (5 + (days.day_of_week > 4) - price + 0.05 * rng.standard_normal((2, 94)))
    columns = {"sales": sales.ravel(), "price": price.ravel(), "rating": rng.standard_normal(188)}
    table = pd.DataFrame({"id": np.repeat(["north", "south"], 94), "date": np.tile(days, 2)} | columns)
    past, plan = table[table.date < days[90]], table[table.date >= days[90]]
    past.to_csv("past.csv", index=False), plan.assign(sales=None, rating=None).to_csv("plan.csv", index=False)
    return past, plan


def test_intervals_dates_and_a_known_future(shops, run):
    past, plan = shops
    out = run("forecast past.csv --horizon 4 --exogenous price --future plan.csv --coverage 0.8 -o f.csv --plot f.png")
    expected = mts.Forecaster(horizon=4, exogenous="price").fit(past).predict_frame(future=plan, coverage=0.8)
    found = pd.read_csv("f.csv", parse_dates=["time"])
    assert "seasons: 7" in out and is_picture("f.png")
    assert list(found) == ["series", "step", "time", *expected] and found.time.tolist() == plan.date.tolist()
    assert_allclose(found[list(expected)], expected)
    assert np.abs(found.sales - plan.sales.to_numpy()).mean() < 1000


def test_the_score_weighs_channels_alike(shops, run):
    past, _ = shops
    out = run("forecast past.csv --horizon 2 --exogenous price --origins 3 --step 1 --scores s.csv")
    expected = mts.Forecaster(horizon=2, exogenous="price").backtest(past, origins=3, step=1)
    assert_allclose(pd.read_csv("s.csv", index_col=["channel", "step"]), expected)
    past.assign(rating=past.rating * 1e9).to_csv("units.csv", index=False)
    other = run("forecast units.csv --horizon 2 --exogenous price --origins 3 --step 1")
    assert f"scaled error: {expected.mase.mean():.4g}" in other.splitlines()[-1] and other.splitlines()[-1] in out


@pytest.mark.parametrize("options", ["--season 7", "--pooled --season none", "--method ridge --lags 2 --scale"])
def test_a_saved_forecaster_is_applied_without_refitting(shops, run, options):
    past, plan = shops
    run(f"forecast past.csv --horizon 3 --exogenous price {options} --save m.mlmts")
    recent = past[past.id == "south"][-20:]
    recent.to_csv("recent.csv", index=False)
    run("predict m.mlmts recent.csv --future plan.csv --horizon 2 --coverage 0.9 -o f.npy --plot f.png")
    model, request = mts.load("m.mlmts"), {"future": plan, "horizon": 2}
    expected = model.forecast(recent, **request), *model.predict_interval(recent, refit=False, **request)
    assert_allclose(np.load("f.npy"), np.concatenate(expected, axis=2))


def test_a_saved_pipeline_forecasts_in_the_inputs_units(shops, run):
    X = mts.as_collection(shops[0])
    mts.save(make_pipeline(mts.ChannelScaler(), mts.Forecaster(max_lag=2)).fit(X), "m.mlmts")
    run("predict m.mlmts past.csv -o f.npy")
    assert_allclose(np.load("f.npy"), mts.Forecaster(max_lag=2).fit(X).predict())


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("--exogenous price", 1, "pass --future"),
        ("--exogenous prize", 1, "--exogenous names no channel: 'prize' (did you mean 'price'?)"),
        ("--exogenous price --future plan.csv --horizon 5", 1, "4 row(s) after the end of series 0"),
        ("--exogenous price --future plan.csv -o plan.csv", 2, "would overwrite the input"),
        ("--future plan.csv", 2, "--exogenous"),
        ("--scores past.csv", 2, "would overwrite the input"),
        ("--scores f.csv -o f.csv", 2, "choose two files"),
        ("--coverage 90", 1, "--coverage must be a finite number in (0, 1)"),
        ("--lags many", 1, '--lags must be a whole number of at least 1, or "auto"'),
        ("--lags 40", 1, "pass --lags auto"),
        ("--origins 90 -o f.csv", 1, "pass --origins"),
    ],
)
def test_refusals(shops, run, options, status, message):
    assert message in run(f"forecast past.csv {options}", status)
    assert not Path("f.csv").exists()


def test_large_values_are_shown_in_full_and_one_series_takes_the_name_of_its_file(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"year": range(2000, 2020), "jobs": 143_000 + 7 * np.arange(20)}).to_csv("jobs.csv", index=False)
    assert "143140" in run("forecast jobs.csv --lags 1 --plot f.svg").split()
    assert "jobs.csv" in Path("f.svg").read_text()
