import numpy as np
import pytest
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

import mlmts_c as mts


@pytest.fixture
def ax():
    return Figure().add_subplot()


def ticks(labels):
    return [label.get_text() for label in labels]


def test_clusters_draws_members_and_then_prototypes(shapes, ax):
    X = shapes(9, ragged=True)[0]
    model = mts.KMedoids(3).fit(X)
    assert mts.plot.clusters(X, model.labels_, model.cluster_centers_, channel=1, ax=ax) is ax
    lines = ax.collections[0].get_segments()
    assert len(lines) == 12
    for column, centre in enumerate(model.cluster_centers_):
        assert_array_equal(lines[9 + column][:, 1], centre[:, 1])
        assert np.abs(lines[9 + column][:, 0] - column).max() < 0.5


def test_noise_has_no_prototype_and_large_clusters_are_thinned(shapes, ax):
    mts.plot.clusters(shapes(125)[0], [-1] * 5 + [0] * 120, ax=ax)
    bands = [panel.collections[0] for panel in ax.child_axes[:2]]
    assert [len(band.get_segments()) for band in bands] == [5 + 60 + 1] * 2
    assert ticks(ax.child_axes[2].get_xticklabels()) == ["-1\nn = 5", "0\nn = 120"]


def test_prototypes_must_fit(shapes, ax):
    X, kinds = shapes(6)
    with pytest.raises(ValueError, match="2 prototypes for 3 clusters"):
        mts.plot.clusters(X, kinds, X[:2], ax=ax)
    with pytest.raises(ValueError, match="feature vectors"):
        mts.plot.clusters(X, kinds, np.ones((3, 5)), ax=ax)


def test_dendrogram_has_the_heights_names_and_colours(ax):
    model = mts.AgglomerativeClustering(2).fit({"$a^$": [0], "b": [1], "c": [10], "d": [12]})
    links = mts.plot.dendrogram(model, ax=ax).collections[0]
    assert_allclose([link[:, 1].max() for link in links.get_segments()], [1, 2, 10.5])
    assert len({to_hex(colour) for colour in links.get_colors()}) == 3
    assert ticks(ax.get_xticklabels()) == [r"\$a^\$", "b", "c", "d"]
    ax.figure.draw_without_rendering()


def test_a_deep_tree_is_drawn_from_its_top(ax):
    model = mts.AgglomerativeClustering(metric="euclidean", linkage="single").fit(np.arange(1500.0)[:, None] ** 2)
    labels = ticks(mts.plot.dendrogram(model, ax=ax).get_xticklabels())
    assert len(labels) == 200 and "(1301)" in labels


def test_silhouettes_shows_each_cluster_and_the_mean(shapes, ax):
    X, kinds = shapes(12)
    labels, values = np.array(["$x^$", "y", "z"])[kinds], mts.silhouette_samples(X, kinds, window=3)
    mts.plot.silhouettes(X, labels, window=3, ax=ax).figure.draw_without_rendering()
    reach = [area.get_paths()[0].vertices[:, 0].max() for area in ax.collections]
    assert_allclose(reach, [values[kinds == j].max() for j in range(3)])
    assert ax.get_title() == f"mean silhouette {values.mean():.3f}"


def test_clusters_shows_each_channel_in_its_own_units_and_marks_the_steps(shapes, ax):
    X, kinds = shapes(9)
    X = np.asarray(X) * [1e-3, 1e6] + [0, 1e9]
    mts.plot.clusters(X, kinds, ax=ax).figure.draw_without_rendering()
    for j, panel in enumerate(ax.child_axes[:2]):
        assert_allclose(panel.get_ylim(), [X[..., j].min(), X[..., j].max()], atol=0.1 * np.ptp(X[..., j]))
    first = ax.child_axes[0].collections[0].get_segments()[0]
    step = int(ticks(ax.get_xticklabels())[1])
    assert step > 0 and ax.get_xticks()[1] == pytest.approx(first[step, 0])


@pytest.mark.parametrize("n_clusters", [2, 8, 10, 18, 30])
def test_no_cluster_is_grey_like_the_links_above_the_cut(rng, ax, n_clusters):
    X = {f"series {i}": rng.normal(size=5) for i in range(100)}
    mts.plot.dendrogram(mts.AgglomerativeClustering(n_clusters, metric="euclidean").fit(X), ax=ax)
    assert set(ticks(ax.get_xticklabels())) == set(X)
    colours = {to_rgb(label.get_color()) for label in ax.get_xticklabels()}
    assert len(colours) == n_clusters and min(map(np.ptp, colours)) > 0.15
