import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mlmts_c as mts
from mlmts_c.forecast.times import future_times
from tests.dated import dated


def following(times, horizon):
    X = dated({"a": (times, np.zeros(len(times)))})
    found = pd.Index(future_times(X, horizon)[0])
    return list(found.tz_localize("UTC") if X.time_zone else found)


FREQUENCIES = (
    "10ms s 15min h 5h D 2D B W-FRI 2W 4W SMS SME MS ME BMS BME 2MS WOM-3FRI LWOM-THU QS QE BQE QS-FEB YS YE 5YS"
)


@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
@pytest.mark.parametrize("frequency", FREQUENCIES.split())
def test_pandas_ranges_are_continued(rng, frequency, zone):
    for start in pd.Timestamp("1985-01-01") + pd.to_timedelta(rng.integers(0, 9000, 6), "D"):
        times = pd.date_range(start, periods=44, freq=frequency, tz=zone, unit="us")
        assert following(times[:30], 14) == list(times[30:])


@pytest.mark.parametrize("frequency", ["h", "D", "MS", "ME", "QS", "QE", "YS", "YE"])
@pytest.mark.parametrize("start", ["2021-01-01", "2023-07-01"])
def test_three_times_are_enough(frequency, start):
    times = pd.date_range(start, periods=9, freq=frequency)
    assert following(times[:3], 6) == list(times[3:])


@pytest.mark.parametrize("frequency", ["h", "30min", "D", "B"])
@pytest.mark.parametrize("start", ["2024-03-20 09:00", "2024-10-15 09:00"])
def test_across_a_change_of_the_clocks(frequency, start):
    times = pd.date_range(start, pd.Timestamp(start) + pd.Timedelta("25D"), freq=frequency, tz="Europe/Berlin")
    for known in (len(times) // 3, 2 * len(times) // 3):
        assert following(times[:known], len(times) - known) == list(times[known:])


def _minutes():
    return pd.DatetimeIndex([day + pd.Timedelta(minutes=570 + 30 * k) for day in BUSINESS[:16] for k in range(13)])


BUSINESS = pd.bdate_range("2024-01-01", periods=60)
CALENDARS = {
    "one working week": BUSINESS[:15],
    "holidays": BUSINESS.delete([0, 10, 35]),
    "a Sunday to Thursday week": pd.bdate_range("2024-01-01", periods=60, freq="C", weekmask="Sun Mon Tue Wed Thu"),
    "closed on Sundays": pd.bdate_range("2024-01-01", periods=60, freq="C", weekmask="Mon Tue Wed Thu Fri Sat"),
    "market hours": _minutes()[:-6].tz_localize("America/New_York"),
    "days with gaps": pd.date_range("2024-01-01", periods=60).delete([3, 4, 20]),
    "hours with gaps": pd.date_range("2024-01-01", periods=200, freq="h").delete([3, 4, 120]),
    "months with a gap": pd.date_range("2020-01-01", periods=40, freq="MS").delete(7),
    "the 30th": pd.DatetimeIndex([pd.Timestamp("2022-01-30") + pd.DateOffset(months=k) for k in range(24)]),
    "every 30 days": pd.date_range("2024-01-01", periods=30, freq="30D"),
    "years": pd.Index(range(1980, 2020)).delete(3),
    "nanoseconds": pd.Index(1_700_000_000 * 10**9 + 7 * np.arange(30)),
    "seconds": pd.Index(np.arange(40) / 10),
    "durations": pd.to_timedelta(np.arange(30) * 20, "ms"),
}


@pytest.mark.parametrize("name", CALENDARS)
def test_calendars_and_clocks(name):
    times = CALENDARS[name]
    assert following(times[:-10], 10) == list(times[-10:])


@pytest.mark.parametrize("zone", ["America/Los_Angeles", "Europe/Berlin", "Europe/London"])
@pytest.mark.parametrize("frequency", ["D", "B", "W-MON", "MS", "ME", "QS"])
def test_local_midnights_that_are_stored_in_utc_keep_their_calendar(frequency, zone):
    times = pd.date_range("1990-01-01", periods=160, freq=frequency, tz=zone).tz_convert("UTC")
    misses = pd.DatetimeIndex(following(times[:150], 10)) - times[150:]
    assert set(abs(misses)) <= {pd.Timedelta(0), pd.Timedelta("1h")}


def test_monthly_readings_at_any_hour_stay_monthly(rng):
    months = pd.date_range("2020-01-01", periods=36, freq="MS")
    times = months[:30] + pd.to_timedelta(rng.integers(0, 86_400, 30), "s")
    assert following(times, 6) == list(months[30:] + (times[-1] - months[29]))


def test_whole_seconds_stay_whole(rng):
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(58, 63, 100).cumsum(), "s")
    ahead = pd.DatetimeIndex(following(times, 20))
    assert (ahead == ahead.floor("s")).all()
    assert abs(ahead[-1] - times[-1] - 20 * (times[-1] - times[0]) / 99) <= pd.Timedelta("500ms")


def test_a_clock_that_jitters_goes_on_at_its_mean_step(rng):
    times = np.arange(500) * 0.02 + rng.uniform(-0.003, 0.003, 500)
    assert_allclose(np.diff(following(times, 5)), 0.02, rtol=1e-3)


def test_stamps_rounded_to_milliseconds_do_not_drift():
    times = np.arange(1281) * 1000 // 64
    assert following(times[:641], 640)[-1] == times[-1]


def test_the_table_holds_the_forecast_and_each_series_own_times(rng):
    days = pd.bdate_range("2024-01-01", periods=33, tz="Asia/Tokyo")
    X = dated({"a": (days[:30], rng.normal(size=(30, 2))), "b": (days[:20], rng.normal(size=(20, 2)))}, ["u", "v"])
    model = mts.Forecaster(horizon=3).fit(X)
    table = model.predict_frame()
    assert table.index.names == ["series", "time"] and list(table.columns) == ["u", "v"]
    assert list(table.loc["a"].index) == list(days[30:]) and list(table.loc["b"].index) == list(days[20:23])
    assert_array_equal(table, model.predict().reshape(6, 2))
    assert_array_equal(model.predict_times(X[1:, :15], horizon=2), [days[15:17].tz_convert(None)])


def test_without_times_the_table_counts_steps(rng):
    model = mts.Forecaster(horizon=2).fit(rng.normal(size=(2, 20, 1)))
    assert model.predict_frame().index.tolist() == [(0, 1), (0, 2), (1, 1), (1, 2)]
    with pytest.raises(mts.InputError, match="no times"):
        model.predict_times()


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame])
def test_a_tall_2d_array_is_refused_and_both_cures_work(rng, form):
    x = rng.normal(size=(2000, 7))
    with pytest.raises(mts.InputError, match=r"pass \[x\] for one series, or x\[:, :, None\] for many"):
        mts.Forecaster().fit(form(x))
    shapes = [mts.Forecaster().fit(given).predict().shape for given in ([form(x)], x[:, :, None], x.T)]
    assert shapes == [(1, 1, 7), (2000, 1, 1), (7, 1, 1)]
