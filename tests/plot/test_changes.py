import numpy as np
import pandas as pd
import pytest
from matplotlib.dates import date2num
from matplotlib.figure import Figure

import mlmts_c as mts


@pytest.fixture
def table(rng):
    x = rng.normal(size=(900, 2))
    x[300:, 0] += 20
    x[600:, 1] *= 8
    return pd.DataFrame(x * [1e6, 1e-3], pd.date_range("2024-01-01", periods=900, freq="h"), ["load", r"$\bad$"])


def lines_at(ax):
    return [segment[0, 0] for lines in ax.collections for segment in lines.get_segments()]


def test_a_change_is_drawn_at_its_time_and_bold_in_its_channel(table):
    found = mts.cycles.change_points(table)
    ax = mts.plot.change_points(found, table, ax=Figure().add_subplot())
    ax.figure.draw_without_rendering()
    first, second = date2num(found.times)
    assert lines_at(ax) == [first, second]
    assert [lines_at(panel) for panel in ax.child_axes] == [[first], [second]]
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["change of level", "change of spread"]


def test_a_span_of_one_channel_with_a_gap(table):
    x = table.to_numpy(copy=True)
    x[100:150] = np.nan
    ax = mts.plot.change_points(mts.cycles.change_points(x), x, channel=0, span=(50, 500), ax=Figure().add_subplot())
    assert (set(lines_at(ax)), ax.get_xlim()) == ({300}, (50, 500))
    assert np.isnan(ax.lines[0].get_ydata()).sum() == 2 * 50


def test_of_many_channels_those_that_change_are_drawn(rng):
    x = rng.normal(size=(200, 30))
    x[100:, 28] += 20
    ax = mts.plot.change_points(mts.cycles.change_points(x), x, ax=Figure().add_subplot())
    assert (ax.child_axes[-1].get_ylabel(), ax.get_title("right")) == ("channel 28", "24 of 30 channels")


def test_states_have_their_lanes_below_the_channels(table):
    result = mts.cycles.states(table)
    ax = mts.plot.states(result, table, ax=Figure().add_subplot())
    ax.figure.draw_without_rendering()
    *channels, lanes = ax.child_axes
    assert [np.ptp(panel.lines[0].get_ydata()) for panel in channels] == np.ptp(table.to_numpy(), axis=0).tolist()
    starts = [lane.get_paths()[0].vertices[:, 0].min() for lane in lanes.collections]
    assert starts == date2num(result.times[:, 0]).tolist()
