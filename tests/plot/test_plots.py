import io
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.text import Text
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import squareform

import mlmts_c as mts
from mlmts_c import plot
from mlmts_c.scaling import classical_scaling
from mlmts_r_compat import mts_plot, plot_2d_scaling
from mlmts_r_compat.plots import hues

AWKWARD = ["_hidden", r"$\broken{$", r"a\$b$ <i>"]
TITLE = "from $5 to $6"


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def drawn_text(figure):
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(svg := io.StringIO(), format="svg")
    return {element.text for element in ElementTree.fromstring(svg.getvalue()).findall(".//{*}text")}


@pytest.mark.parametrize(
    "draw",
    [
        lambda X, **to: plot.series(pd.DataFrame(X[0], columns=AWKWARD), **to),
        lambda X, **to: plot.collection(X, AWKWARD, **to),
        lambda X, **to: plot.collection([pd.DataFrame(x, columns=AWKWARD) for x in X], **to),
        lambda X, **to: plot.scaling(mts.pdist(X), AWKWARD, **to),
        lambda X, **to: plot.scaling(mts.pdist(X), names=AWKWARD, **to),
        lambda X, **to: plot.heatmap(mts.pdist(X), AWKWARD, **to),
        lambda X, **to: plot.heatmap(mts.pdist(X), names=AWKWARD, **to),
        lambda X, **to: plot.forecast(X[0], X[1], actual=X[2], channel_names=AWKWARD, **to),
        lambda X, **to: plot.depths(mts.DistanceOutlierDetector(contamination=1).fit(X), names=AWKWARD, **to),
    ],
)
def test_text_stays_text_on_the_given_axes(rng, draw):
    figure, ax = pyplot.subplots()
    assert draw(rng.standard_normal((3, 6, 3)), title=TITLE, ax=ax) is ax
    assert pyplot.get_fignums() == [figure.number]
    assert {TITLE, *AWKWARD} <= drawn_text(figure)


def test_series_and_collection_show_the_values(rng):
    X = [rng.standard_normal((length, 2)) for length in (5, 7, 9)]
    assert_array_equal([panel.lines[0].get_ydata() for panel in plot.series(X[0]).child_axes], X[0].T)
    (lines,) = plot.collection(X, ["a", "b", "a"], channel=1).collections
    drawn = sorted(
        zip(lines.get_segments(), map(tuple, lines.get_colors()), strict=True), key=lambda line: len(line[0])
    )
    for (points, _), x in zip(drawn, X, strict=True):
        assert_array_equal(points, np.column_stack([np.arange(len(x)), x[:, 1]]))
    assert drawn[0][1] == drawn[2][1] != drawn[1][1]


def test_many_channels_and_classes_and_constant_values():
    ax = plot.collection(np.ones((30, 40, 40)), np.arange(30))
    assert ax.get_title("right") == "the first 24 of 40 channels"
    assert len({tuple(colour) for colour in ax.child_axes[0].collections[0].get_colors()}) == 30


def test_alignment_links_the_path(rng):
    x, y = rng.standard_normal((20, 2)), rng.standard_normal((26, 2))
    ax = plot.alignment(x, y, channel=1, window=2)
    assert_array_equal(np.array(ax.collections[0].get_segments())[:, :, 0], mts.align(x, y, window=2).path)
    assert ax.lines[0].get_ydata().min() > ax.lines[1].get_ydata().max()


def test_forecast_starts_where_the_series_ends():
    past, ahead = plot.forecast(np.arange(100.0), [7, 8], history=10).lines[:2]
    assert_array_equal(past.get_xdata(), np.arange(90, 100))
    assert_array_equal(ahead.get_xydata(), [[99, 99], [100, 7], [101, 8]])


def test_heatmap_groups_by_label_and_averages_large_matrices(rng):
    D = rng.random(6)
    order = [1, 3, 0, 2]
    assert_array_equal(plot.heatmap(D, [2, 1, 2, 1]).images[0].get_array(), squareform(D)[order][:, order])
    D = rng.random(2000 * 1999 // 2)
    assert_allclose(plot.heatmap(D).images[0].get_array(), squareform(D).reshape(1000, 2, 1000, 2).mean(axis=(1, 3)))


def test_depths_marks_what_the_boxplot_does():
    ax = plot.depths([5, 5.1, 1, 5.2, 5.3, 9])
    assert_array_equal(ax.collections[1].get_offsets(), [[2, 1]])


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda X: plot.collection(X, [1, 2]), "each of the 3 series"),
        (lambda X: plot.collection(X, channel=2), "from 0 to 1"),
        (lambda X: plot.series(X), "shape"),
        (lambda X: plot.series(X[0], channel_names=["a"]), "2 channel"),
        (lambda X: plot.scaling(abs(X)), "square matrix"),
        (lambda X: plot.heatmap([1, 2, 3], names=["a"]), "each of the 3 series"),
        (lambda X: plot.depths(X), "fitted outlier detector"),
        (lambda X: plot.forecast(X[0], X[0][:, :1]), "same channels"),
        (lambda X: plot.forecast(X[0], X[1], interval=(X[1], X[2][:3])), "forecast's 6 row"),
        (lambda X: plot.series(X[0], channel=[]), "number of channels"),
        (lambda X: mts_plot(list(X)), "shape"),
    ],
)
def test_errors_leave_no_figure(rng, draw, message):
    with pytest.raises(ValueError, match=message):
        draw(rng.standard_normal((3, 6, 2)))
    assert not pyplot.get_fignums()


def test_mts_plot_is_laid_out_as_in_r(rng):
    figure = mts_plot(rng.standard_normal((9, 5)), TITLE)
    assert {TITLE, "UTS 1", "UTS 5"} <= drawn_text(figure)
    assert_array_equal(figure.axes[0].lines[0].get_xdata(), np.arange(1, 10))
    assert mts_plot(rng.standard_normal((9, 6))).axes[0].get_legend() is None
    assert hues(5) == ["#f8766d", "#a3a500", "#00bf7d", "#00b0f6", "#e76bf3"]


def test_plot_2d_scaling_numbers_the_sorted_labels(rng):
    D = 1 + rng.random(10)
    result = plot_2d_scaling(D, [30, 10, 20, 10, 30])
    np.testing.assert_allclose(abs(result.coordinates_2d), abs(classical_scaling(D).coordinates), atol=1e-12)
    assert_array_equal(result.plot.axes[0].collections[0].get_offsets(), result.coordinates_2d[[1, 3]])
    assert {"Cluster 1", "Cluster 3", "Coordinate 2"} <= drawn_text(result.plot)


def test_the_names_of_a_dist_reach_the_pictures():
    from mlmts_r_compat import dis_eucl

    D = dis_eucl({"a": [0, 1], "b": [2, 5], "c": [7, 1]})
    assert [text.get_text() for text in mts.plot.heatmap(D).get_yticklabels()] == ["a", "b", "c"]
    assert sorted(text.get_text() for text in mts.plot.scaling(D).texts) == ["a", "b", "c"]


def test_an_alignment_of_channels_warped_apart_shows_the_chosen_one(rng):
    x, y = rng.normal(size=(2, 12, 3))
    links = mts.plot.alignment(x, y, "msm", channel=2).collections[0].get_segments()
    assert [link[:, 0].tolist() for link in links] == mts.align(x, y, "msm").path[2].tolist()


def test_no_channel_lies_flat_beside_a_larger_one(rng):
    x = pd.DataFrame(rng.normal(size=(60, 3)) * [1e-6, 1, 1e6] + [0, 1e9, 0], columns=["a", "b", "c"])
    for ax in plot.series(x), plot.forecast(x[:50], x[50:].to_numpy()), plot.collection([x, x]):
        ax.figure.draw_without_rendering()
        assert [panel.get_ylabel() for panel in ax.child_axes] == ["a", "b", "c"]
        assert_allclose([np.ptp(panel.get_ylim()) for panel in ax.child_axes], np.ptp(x, axis=0), rtol=0.15)
        assert_allclose(ax.get_xlim(), [0, 59], atol=1)
        for panel in ax.child_axes:
            marks = [tick.get_text() for tick in panel.get_yticklabels()]
            assert len(set(marks)) == len(marks) > 1
    assert [panel.get_ylabel() for panel in plot.series(x, channel=["c", 0]).child_axes] == ["c", "a"]


def test_an_interval_is_a_band_in_each_panel(rng):
    x, ahead = rng.normal(size=(30, 2)), rng.normal(size=(1, 4, 2))
    ax = plot.forecast(x, ahead, interval=(ahead - 1, ahead + 2))
    for j, panel in enumerate(ax.child_axes):
        corners = set(map(tuple, panel.collections[0].get_paths()[0].vertices))
        assert {(30 + t, ahead[0, t, j] + shift) for t in range(4) for shift in (-1, 2)} <= corners


def test_the_names_of_a_hundred_series_do_not_cover_each_other(rng):
    points = rng.normal(size=(100, 2)) + rng.integers(3, size=(100, 1)) * 6
    names = [f"Company {i}" for i in range(100)]
    ax = plot.scaling(mts.pdist(points, "euclidean"), names=names)
    ax.figure.draw_without_rendering()
    assert {text.get_text() for text in ax.texts} == set(names)
    boxes = [Text.get_window_extent(text) for text in ax.texts]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * 100
