import numpy as np
import pandas as pd
import pytest
from matplotlib import dates, pyplot
from numpy.testing import assert_allclose

from mlmts_c import Forecaster, cycles, plot
from tests.dated import dated

DAYS = pd.bdate_range("2024-01-01", periods=60)
PLACES = dates.date2num(DAYS)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


@pytest.fixture
def X(rng):
    return dated({"a": (DAYS[:40], rng.normal(size=(40, 2))), "b": (DAYS[30:], rng.normal(size=(30, 2)))}, ["u", "v"])


def ticks(ax):
    ax.figure.canvas.draw()
    return [tick.get_text() for tick in ax.get_xticklabels()]


def starts(ax):
    return sorted(line[0, 0] for line in (ax.child_axes or [ax])[0].collections[0].get_segments())


def test_a_series_is_drawn_at_its_dates(X):
    ax = plot.series(X[:1])
    assert_allclose(ax.child_axes[0].lines[0].get_xdata(), PLACES[:40])
    assert "Feb" in ticks(ax)
    with pytest.raises(ValueError, match=r"X\[:1\]"):
        plot.series(X)


def test_zones_and_durations():
    ax = plot.series(dated({"a": (pd.date_range("2024-01-01 09:00", periods=6, freq="h", tz="Asia/Tokyo"), range(6))}))
    assert ticks(ax)[0] == "09:00" and ax.get_xlabel() == "time (Asia/Tokyo)"
    ax = plot.series(dated({"a": (pd.to_timedelta([0, 90, 600], "s"), range(3))}))
    assert ax.lines[0].get_xdata().tolist() == [0, 1.5, 10] and ax.get_xlabel() == "time (min)"


def test_a_collection_is_dated_unless_its_series_lie_far_apart(X):
    assert starts(plot.collection(X, channel="v")) == PLACES[[0, 30]].tolist()
    assert starts(plot.collection(X, times=False)) == [0, 0]
    trials = dated({"a": (DAYS[:3], range(3)), "b": (DAYS[-3:], range(3))})
    assert starts(plot.collection(trials)) == [0, 0]
    assert starts(plot.collection(trials, times=True)) == PLACES[[0, -3]].tolist()


def test_a_forecast_continues_the_calendar(X):
    past, ahead = plot.forecast(X[:1], np.zeros((6, 2))).child_axes[0].lines
    assert_allclose(past.get_xdata(), PLACES[:40])
    assert_allclose(ahead.get_xdata(), PLACES[39:46])


def test_a_forecast_is_drawn_from_its_table(rng):
    shop = pd.DataFrame(rng.normal(size=(60, 3)), DAYS, ["price", "sales", "visits"])
    model = Forecaster(max_lag=1, horizon=6, exogenous="price").fit([shop[:50]])
    table = model.predict_frame(future=shop, coverage=0.8)
    panels = plot.forecast(shop[:50], table, actual=shop).child_axes
    assert [panel.get_ylabel() for panel in panels] == ["sales", "visits"]
    _, ahead, actual = panels[1].lines
    assert_allclose(ahead.get_xydata()[1:], np.c_[PLACES[50:56], table.visits])
    assert_allclose(actual.get_xydata(), np.c_[PLACES, shop.visits][49:])
    band = panels[1].collections[0].get_paths()[0].vertices[:, 1]
    assert {*table.visits_lower, *table.visits_upper} <= set(band)
    with pytest.raises(ValueError, match="begins before the series x ends"):
        plot.forecast(shop, table)
    with pytest.raises(ValueError, match="no row after"):
        plot.forecast(shop[:50], table, actual=shop[:50])
    with pytest.raises(ValueError, match="holds 2 series"):
        plot.forecast(shop, Forecaster(max_lag=1).fit([shop, shop]).predict_frame())


def test_a_frame_with_a_holiday_is_drawn_at_its_dates(rng):
    prices = pd.DataFrame({"close": rng.normal(size=59)}, DAYS.delete(22))
    assert_allclose(plot.series(prices).lines[0].get_xdata(), np.delete(PLACES, 22))


def test_an_alignment_keeps_both_series_dates(X):
    ax = plot.alignment(X[:1], X[1:], channel="v")
    assert [line.get_xdata()[0] for line in ax.lines] == PLACES[[0, 30]].tolist() and ax.get_ylabel() == "v"
    ax = plot.alignment(X[:1, :10], X[1:])
    ax.figure.canvas.draw()
    assert [line.get_xdata()[0] for line in ax.lines] == PLACES[[30, 30]].tolist()
    assert_allclose(np.subtract(ax.get_xlim(), ax.child_axes[0].get_xlim()), PLACES[30] - PLACES[0])


def test_no_line_crosses_a_gap_in_the_times_of_states():
    times = pd.date_range("2024-03-01", periods=900, freq="min")
    wave = pd.Series(np.sin(np.arange(900) * np.pi / 20), times).drop(times[410:510])
    x, y = plot.states(cycles.states(wave, 1, missing="keep"), wave).lines[0].get_data()
    assert np.nanmax(np.diff(np.where(np.isnan(y), np.nan, x))) * 24 * 60 == pytest.approx(1)
    assert np.isin(np.rint((x - x[0]) * 24 * 60), np.r_[:410, 510:900]).all()
