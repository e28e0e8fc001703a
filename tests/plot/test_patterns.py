import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.dates import date2num
from matplotlib.figure import Figure

from mlmts_c import cycles, plot
from mlmts_c.plot import style


@pytest.fixture
def frame(rng):
    x = np.sin(np.arange(600)[:, None] * 2 * np.pi / 30 + [0, 1]) + 0.05 * rng.normal(size=(600, 2))
    x[400:410, 1] += 2
    x[100:104] = np.nan
    return pd.DataFrame(x * [1, 1e4], pd.date_range("2024-01-01", periods=600, freq="h"), ["cost $^$", "flow"])


@pytest.fixture
def ax():
    return Figure().add_subplot()


def drawn(panel, colour):
    """The points of the lines in this colour."""
    points = np.concatenate([np.empty((0, 2)), *(x.get_xydata() for x in panel.lines if x.get_color() == colour)])
    return points[~np.isnan(points).any(axis=1)]


def points_of(frame, column, bounds):
    rows = np.concatenate([np.arange(*own) for own in bounds])
    return np.c_[date2num(frame.index[rows]), frame[column].iloc[rows]]


def test_a_discord_is_red_on_its_own_channel_above_the_score(frame, ax):
    result = cycles.discords(frame, k=1)
    cost, flow, score = plot.discords(result, title="a $^$ title", ax=ax).child_axes
    assert not len(drawn(cost, style.ALERT))
    np.testing.assert_array_equal(drawn(flow, style.ALERT), points_of(frame, "flow", result.bounds))
    np.testing.assert_array_equal(score.lines[0].get_ydata(), result.scores)
    assert "left out" in [text.get_text() for text in ax.get_legend().get_texts()]
    ax.figure.savefig(io.BytesIO(), dpi=20)


def test_each_motif_has_its_colour(frame, ax):
    result = cycles.motifs(frame, k=2, max_occurrences=3)
    flow = plot.motifs(result, channel="flow", ax=ax).child_axes[0]
    for motif, colour in enumerate(style.colours(2)):
        expected = points_of(frame, "flow", result.bounds[result.labels == motif])
        np.testing.assert_array_equal(drawn(flow, colour), expected)


def test_one_motif_is_overlaid(frame, ax):
    result = cycles.motifs(frame, k=1, max_occurrences=3, normalize=None)
    lines = plot.motifs(result, 0, ax=ax).child_axes[1].lines
    np.testing.assert_array_equal([line.get_ydata() for line in lines], result.occurrences(0)[[2, 0, 1], :, 1])


def test_the_channel_of_a_discord_is_among_the_24_shown(rng, ax):
    x = np.sin(np.arange(300)[:, None] * 2 * np.pi / 20 + rng.normal(size=30)) + 0.05 * rng.normal(size=(300, 30))
    x[150, 28] = 9
    panels = plot.discords(cycles.discords(x, 20, k=1), score=False, ax=ax).child_axes
    assert len(panels) == 24 and panels[-1].get_ylabel() == "channel 28"


@pytest.mark.parametrize(("options", "count"), [({}, 1), ({"k": 2}, 2), ({"subset": "all", "k": 3}, 6)])
def test_the_profile_has_a_line_for_each_neighbour_and_subset(options, count, frame, ax):
    profile = cycles.matrix_profile(frame, 30, **options)
    lines = plot.matrix_profile(profile, ax=ax).child_axes[-1].lines
    last = profile.distances[-1] if "subset" in options else profile.distances
    assert len(lines) == count
    np.testing.assert_array_equal(np.nan_to_num(lines[-1].get_ydata(), nan=np.inf), last.reshape(571, -1)[:, -1])
