"""A collection keeps the times that its table had, also for the rows that fill a gap."""

import pickle

import numpy as np
import pandas as pd
import pytest

import mlmts_c as mts
from tests.sample_data import assert_series

CLOCKS = {
    "counts": pd.Index(range(3, 30, 3)),
    "seconds": pd.Index(np.arange(9) / 4),
    "nanoseconds": pd.Index(17 * 10**17 + 7 * np.arange(9)),
    "durations": pd.timedelta_range("1s", periods=9, freq="250ms"),
    "hours": pd.date_range("2024-02-28 20:00", periods=9, freq="h"),
    "days": pd.date_range("2024-02-25", periods=9),
    "business days": pd.bdate_range("2024-02-27", periods=9),
    "closing times": pd.bdate_range("2024-02-27", periods=9) + pd.Timedelta("16h"),
    "weeks": pd.date_range("2024-02-05", periods=9, freq="W-MON"),
    "month starts": pd.date_range("2023-10-01", periods=9, freq="MS"),
    "month ends": pd.date_range("2023-10-31", periods=9, freq="ME"),
    "quarters": pd.date_range("2023-01-01", periods=9, freq="QS"),
    "years": pd.date_range("2001-01-01", periods=9, freq="YS"),
}


@pytest.mark.parametrize("clock", CLOCKS.values(), ids=CLOCKS)
@pytest.mark.parametrize("as_text", [False, True])
def test_times_are_kept_and_continue_through_a_gap(clock, as_text, saved):
    frame = pd.DataFrame({"time": clock, "x": np.arange(9) ** 2 / 2}).drop([4, 5]).iloc[::-1]
    X = (
        mts.read(saved(frame.to_csv(index=False)), missing="previous")[0]
        if as_text
        else mts.as_collection(frame, missing="previous")
    )
    np.testing.assert_array_equal(X.times[0], clock.to_numpy())
    assert_series(X, [np.array([0, 1, 2, 3, 3, 3, 6, 7, 8]) ** 2 / 2])
    assert (X.n_filled, X.n_dropped) == (2, 0)


def test_instants_keep_their_zone_and_days_are_local(saved):
    hours = pd.date_range("2024-03-31", periods=5, freq="h", tz="Europe/Oslo")
    X = mts.as_collection([pd.Series(np.arange(5.0), hours)])
    assert X.time_zone == "Europe/Oslo" and (pd.to_datetime(X.times[0], utc=True) == hours).all()
    X, _ = mts.read(saved("time,x\n2024-01-05 23:30+05:30,1\n2024-01-05 23:45+05:30,2\n"))
    assert X.time_zone == "+05:30" and X.times[0][0] == np.datetime64("2024-01-05T18:00")
    markets = [pd.Series([1.0, 2], pd.date_range("2024-01-04", periods=2, tz=zone)) for zone in ("Asia/Tokyo", "UTC")]
    assert [times.tolist() for times in mts.as_collection(markets).times] == [list(markets[1].index.date)] * 2


def test_a_stock_lives_from_its_first_day_to_its_last():
    days, nan = pd.bdate_range("2024-01-01", periods=6), np.nan
    prices = {"old": [1, 2, nan, 4, 5, 7], "late": [nan, nan, nan, 9, 8, 6], "gone": [3, 1, 2, nan, nan, nan]}
    X = mts.as_collection(pd.DataFrame(prices, days), series="columns", missing="interpolate")
    assert_series(X, [[1, 2, 3, 4, 5, 7], [9, 8, 6], [3, 1, 2]])
    assert X.times[1][0] == days[3] and (X.n_filled, X.n_dropped) == (1, 6)
    with pytest.raises(ValueError, match="align_times"):
        mts.pdist(X, "pearson")
    as_channels = mts.as_collection(pd.DataFrame(prices, days)[["old", "late"]], missing="interpolate")
    assert_series(as_channels, [[[4, 9], [5, 8], [7, 6]]])


def test_times_survive_indexing_and_pickling(long):
    X = mts.as_collection(long.assign(time=10 * long.time + long.id.str.len()))
    for part, expected in [
        (X[1:3], X.times[1:3]),
        (X[["10", "007"]], [X.times[2], X.times[0]]),
        (X[:, -4::2], [times[-4::2] for times in X.times]),
        (X[:, :, "ay"], X.times),
        (pickle.loads(pickle.dumps(X)), X.times),
        (mts.as_collection([X[i : i + 1] for i in range(4)]), X.times),
    ]:
        assert [times.tolist() for times in part.times] == [times.tolist() for times in expected]
    assert mts.as_collection(long.drop(columns="time")).times is None and mts.as_collection([[1, 2]]).times is None


@pytest.mark.parametrize("missing", ["error", "interpolate", "previous"])
@pytest.mark.parametrize(
    "times",
    [
        "93057 93058 93059 93100 93101",
        "202350 202351 202352 202401 202402",
        "1871.10 1871.11 1871.12 1872.01",
        "905 920 935 950 1005 1020",
        "2023363 2023364 2023365 2024001 2024002",
        "20232 20233 20234 20241 20242",
    ],
)
def test_the_digits_of_a_clock_or_a_calendar_are_never_filled(times, missing, saved):
    path = saved("time,x\n" + "".join(f"{time},{k % 3}.5\n" for k, time in enumerate(times.split())))
    with pytest.raises(mts.InputError, match="digits of a clock") as refusal:
        mts.read(path, missing=missing)
    X, _ = mts.read(path, **refusal.value.cures[0].options)
    assert X[0].ravel().tolist() == [k % 3 + 0.5 for k in range(len(times.split()))]


@pytest.mark.parametrize("temperatures", [[3.0, 1, 2, 1], [1.0, 2, 3, 4]])
def test_a_column_named_t_beside_an_index_of_dates_is_a_channel(temperatures):
    frame = pd.DataFrame({"T": temperatures, "RH": 50.0}, pd.date_range("2024-01-01", periods=4))
    X = mts.as_collection([frame])
    assert X.channel_names == ("T", "RH") and X[0][:, 0].tolist() == temperatures
    assert pd.DatetimeIndex(X.times[0]).tolist() == frame.index.tolist()


@pytest.mark.parametrize("years", [["14"], ["14", "15"]])
def test_monthly_dates_that_may_begin_with_their_year_are_refused(years, saved):
    path = saved(
        "date,x\n" + "".join(f"{year}-{month:02}-01,{month % 5}\n" for year in years for month in range(1, 13))
    )
    with pytest.raises(mts.InputError, match="may begin or end with its year") as refusal:
        mts.read(path)
    assert mts.read(path, **refusal.value.cures[0].options)[0].times[0][1] == np.datetime64("2014-02-01")


@pytest.mark.parametrize("seasons", [["2009/10", "2010/11", "2011/12"], ["2009-2010", "2010-2011", "2011-2012"]])
def test_seasons_are_their_first_years(seasons):
    X = mts.as_collection(pd.DataFrame({"year": seasons, "x": [0.5, 2, 1]}))
    assert X.times[0].tolist() == [2009, 2010, 2011]


def test_series_whose_years_begin_in_different_months_are_not_sorted():
    months = [*pd.date_range("2024-03", periods=12, freq="MS"), *pd.date_range("2024-01", periods=12, freq="MS")]
    frame = pd.DataFrame(
        {"id": np.repeat(["a", "b"], 12), "month": [f"{m:%B}" for m in months], "x": np.sin(range(24))}
    )
    with pytest.raises(mts.InputError, match="leaps from February to March"):
        mts.as_collection(frame, time="month")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("11:34,1\n2018/10/15,2\n", "line 3.*not a time of the same form as '11:34'"),
        ("01/13/2020,1\n2020-01-14T02:58,2\n", "line 3.*not a date of the same form as '01/13/2020'"),
        ("1,1\ndate,x\n2,3\n", "line 3 repeats the header"),
    ],
)
def test_a_row_of_another_form_is_named_as_such(rows, message, saved):
    with pytest.raises(mts.InputError, match=message):
        mts.read(saved(f"date,x\n{rows}"))
