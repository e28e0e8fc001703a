"""New history, pooled models and exogenous channels."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression, Ridge
from statsmodels.tsa.api import VAR

import mlmts_c as mts
from tests.forecast.processes import autoregression, seasonal

KINDS = [{}, {"max_lag": 2}, {"regressor": Ridge()}, {"regressor": Ridge(), "max_lag": 2}]
KINDS += [kind | {"pooled": True} for kind in KINDS]


@pytest.mark.parametrize("regressor", [None, LinearRegression()])
def test_forecast_applies_the_learnt_coefficients(rng, regressor):
    x, z = autoregression(rng, 2, 100)
    found = mts.Forecaster(regressor, max_lag=2).fit([x]).forecast([z[:2], z], horizon=4)
    assert_allclose(found, [VAR(x).fit(2).forecast(rows, 4) for rows in (z[:2], z[-2:])], rtol=1e-9)


def test_series_find_their_models_by_name(rng):
    X = dict(zip("abc", seasonal(rng, 3, 100), strict=True))
    model = mts.Forecaster(horizon=2).fit(X)
    assert_array_equal(model.forecast({"c": X["c"], "a": X["a"]}), model.predict()[[2, 0]])
    assert_array_equal(model.forecast(dict(zip("bca", X.values(), strict=True)))[:1], model.forecast({"b": X["a"]}))
    with pytest.raises(ValueError, match="learnt no series named 'd'"):
        model.forecast({"d": X["a"]})
    with pytest.raises(ValueError, match="learnt 3 series, but 2 are"):
        model.forecast([X["a"], X["b"]])
    with pytest.raises(ValueError, match=r"'a'.* has length 5, but its model needs at least 12"):
        model.forecast({"a": X["a"][:5]})


def test_a_short_history_is_safe(rng):
    X = seasonal(rng, 10, 624, 24)
    past, recent, truth = X[:, :500], X[:, 520:600], X[:, 600:]
    naive = np.abs(recent[:, -24:] - truth).mean()
    model = mts.Forecaster(horizon=24).fit(past)
    short, whole = (np.abs(model.forecast(rows) - truth).mean() for rows in (recent, X[:, :600]))
    assert model.max_lag_ > 80 and short < min(naive, 1.08 * whole)
    refitted = model.predict(recent)
    assert np.abs(refitted - truth).mean() < 1.1 * naive
    model.set_params(max_lag=25).fit(past)
    assert_array_equal(model.predict(recent), refitted)
    assert_array_equal(model.predict([recent[0], X[1, :400]])[1], model.fit(X[1:2, :400]).predict()[0])
    with pytest.warns(mts.InputWarning, match='55 rows for 51 coefficients.*max_lag="auto"'):
        assert np.abs(model.fit(recent).predict() - truth).mean() > 2 * naive


@pytest.mark.parametrize("regressor", [None, LinearRegression()])
def test_pooled_least_squares_stacks_the_series_rows(rng, regressor):
    X = [x[:length] for x, length in zip(autoregression(rng, 5, 12), (2, 3, 12, 7, 9), strict=True)]
    rows = np.array([[1, *x[t - 2], *x[t - 1], *x[t]] for x in X for t in range(2, len(x))])
    coefficients = np.linalg.lstsq(rows[:, :7], rows[:, 7:], rcond=None)[0]
    model = mts.Forecaster(regressor, max_lag=2, pooled=True).fit(X)
    assert_allclose(model.predict()[:, 0], [[1, *x[-2], *x[-1]] @ coefficients for x in X], rtol=1e-9)
    assert_allclose(model.predict(X[2:4]), model.predict()[2:4])


def test_exogenous_channels_equal_statsmodels(isa, rng):
    x, known = autoregression(rng, 1, 300)[0], rng.standard_normal((305, 2)) * [1e3, 1]
    x += known[:300] @ rng.standard_normal((2, 3)) / 1e3
    table = np.column_stack([known[:300, 0], x, known[:300, 1]])
    model = mts.Forecaster(max_lag=2, horizon=5, exogenous=[0, -1]).fit([table])
    expected = VAR(x, exog=known[:300]).fit(2).forecast_interval(x[-2:], 5, alpha=0.1, exog_future=known[300:])
    found = model.predict(future=known[300:]), *model.predict_interval(future=[known[300:]])
    assert_allclose(np.concatenate(found), expected, rtol=1e-8)


@pytest.mark.parametrize("settings", KINDS, ids=str)
def test_a_known_future_is_used_and_survives_saving(rng, settings, tmp_path):
    price = rng.standard_normal((4, 204, 1))
    X = np.concatenate([3 * price + 0.3 * autoregression(rng, 4, 204)[..., :1], price], axis=2)
    model = mts.Forecaster(horizon=4, exogenous=1, **settings).fit(X[:, :200])
    assert np.abs(model.predict(future=price[:, 200:]) - X[:, 200:, :1]).mean() < 0.8  # 2.4 without it
    mts.save(model, tmp_path / "m.mlmts")
    assert_array_equal(*(m.predict_interval(future=price[:, 200:]) for m in (model, mts.load(tmp_path / "m.mlmts"))))


def test_a_future_is_matched_by_names_and_times(rng):
    days = pd.bdate_range("2024-01-01", periods=65)
    shops = {name: pd.DataFrame(rng.standard_normal((65, 3)), days, ["price", "sales", "rain"]) for name in "ab"}
    model = mts.Forecaster(max_lag=1, horizon=3, exogenous=["price", "rain"]).fit({k: x[:60] for k, x in shops.items()})
    expected = model.predict(future=np.array([x.to_numpy()[60:63, [0, 2]] for x in shops.values()]))
    table = model.predict_frame(future={name: shops[name][["rain", "price"]] for name in "ba"})
    assert list(table) == ["sales"] and table.loc["b"].index.tolist() == days[60:63].tolist()
    assert_array_equal(table.sales, expected.ravel())
    assert_array_equal(model.predict(future=shops["a"][60:].assign(sales=np.nan))[0], expected[0])
    for future, message in [
        (None, r"next 3 row\(s\) of the exogenous channels \(price, rain\); pass future="),
        (shops["a"][:62], r"2 row\(s\) after the end of series 0"),
        (shops["a"].shift(200, "D"), "goes from 2024-03-22 to 2024-07-19"),
        (shops["a"][["price"]], "lacks the channel 'rain'"),
        ({"a": shops["a"]}, "no series named 'b'"),
        (np.zeros((2, 5, 2)), "may begin with the past or with the future"),
        (np.zeros((2, 3, 3)), r"3 channel\(s\), but 2 are exogenous"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.predict(future=future)
    with pytest.raises(ValueError, match="leaves none"):
        mts.Forecaster(exogenous=[0, 1, 2]).fit(shops)
    with pytest.raises(ValueError, match="no exogenous channels"):
        mts.Forecaster().fit(shops).predict(future=shops)


def test_a_future_without_names_is_refused_if_its_order_is_in_doubt(rng):
    shop = pd.DataFrame(rng.standard_normal((63, 3)), columns=["price", "sales", "rain"])
    turned, straight = (
        mts.Forecaster(max_lag=1, horizon=3, exogenous=names).fit([shop[:60]])
        for names in (["rain", "price"], ["price", "rain"])
    )
    plan = shop[["price", "rain"]][60:]
    assert_allclose(turned.predict(future=plan), straight.predict(future=plan.to_numpy()), rtol=1e-10)
    with pytest.raises(ValueError, match="may be in the order of"):
        turned.predict(future=plan.to_numpy())


@pytest.mark.parametrize("index", [pd.RangeIndex(63), pd.date_range("2024-01-01", periods=63)], ids=["rows", "dates"])
def test_a_future_as_users_hold_it(rng, index):
    shop = pd.DataFrame(rng.standard_normal((63, 2)), index, ["sales", "price"])
    model, plan = mts.Forecaster(max_lag=1, horizon=3, exogenous="price").fit({"a": shop[:60]}), shop[60:]
    expected, empty = model.predict(future=plan.price.to_numpy()), plan.assign(sales=np.nan)
    for future in plan.price, plan.price.rename(None), plan[["price"]], empty, [empty], {"a": empty}:
        assert_array_equal(model.predict(future=future), expected)
    with pytest.raises(ValueError, match="lacks the channel 'price'"):
        model.predict(future=plan.sales)


@pytest.mark.parametrize("pooled", [False, True])
def test_a_model_is_not_applied_at_another_time_step(rng, pooled):
    daily = pd.DataFrame({"sales": rng.standard_normal(200)}, pd.bdate_range("2024-01-01", periods=200))
    model = mts.Forecaster(season=None, pooled=pooled).fit([daily])
    for end in range(20, 25):
        assert model.forecast([daily[:end]]).shape == (1, 1, 1)
    with pytest.raises(ValueError, match=r"is 7 days .* steps of 1 day"):
        model.forecast([daily.resample("W").mean()])


def test_a_short_series_gets_an_interval_from_a_pooled_regressor(rng):
    X = [*rng.standard_normal((30, 60, 1)), rng.standard_normal((8, 1))]
    lower, upper = mts.Forecaster(Ridge(), horizon=6, pooled=True).fit(X).predict_interval()
    assert 2 < (upper - lower)[-1].mean() < 5  # 3.3 for the true model


def test_a_future_with_a_holiday_sets_the_dates(rng):
    days = pd.bdate_range("2024-01-01", periods=65).delete([20, 62])
    X = mts.as_collection(pd.DataFrame(rng.standard_normal((63, 2)), days, ["sales", "price"]), missing="drop")
    model = mts.Forecaster(horizon=3, exogenous="price").fit(X[:, :60])
    assert model.predict_frame(future=X).loc[0].index.tolist() == days[60:].tolist()
    assert_array_equal(model.predict_times(future=X)[0], days[60:])


def test_a_pooled_model_is_not_scored_on_rows_that_it_has_seen(rng):
    X = autoregression(rng, 4, 40)
    model = mts.Forecaster(max_lag=1, horizon=3, pooled=True)
    expected = -np.abs(model.fit(X[:2, :-3]).predict() - X[:2, -3:]).mean()
    assert model.fit(X).score(X[:2]) == pytest.approx(expected, rel=1e-12)
