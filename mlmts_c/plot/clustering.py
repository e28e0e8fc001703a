"""Partitions: the clusters with their prototypes, the tree of merges, and the silhouettes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator
from scipy.cluster import hierarchy

from mlmts_c._utils.types import Floats
from mlmts_c.cluster.agglomerative import AgglomerativeClustering
from mlmts_c.cluster.prototypes import prototype
from mlmts_c.cluster.validity import NOISE, silhouette_samples
from mlmts_c.collection import Collection
from mlmts_c.inputs import as_collection, as_gapped
from mlmts_c.measures import Metric
from mlmts_c.plot import style
from mlmts_c.plot.panels import channel_panels

MOST_COLUMNS = 24
MOST_MEMBERS = 60
MOST_LEAVES = 200
COLUMN_WIDTH = 0.9  # of the distance between two clusters' columns
HEADING_WIDTH = 16  # letters


def clusters(
    X: Any,
    labels: Any,
    prototypes: Any = None,
    *,
    channel: Any = None,
    title: str = "",
    ax: Axes | None = None,
) -> Axes:
    """The members of each cluster, side by side, with its prototype in black and a panel for each channel.

    Parameters
    ----------
    X : a collection, in any form that `as_collection` takes.
    labels : array-like
        The cluster of each series, for up to 24 clusters. Up to 60 members of each are drawn.
    prototypes : collection, optional
        An estimator's `cluster_centers_`, or one series for each label in sorted order. By default they are the DTW
        averages of the members drawn. The noise label −1 has none.
    channel
        As in `series`. A channel has one scale for all the clusters.
    title : the title.
    ax : the matplotlib axes to draw in. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
    """
    X = as_gapped(X)
    names, codes = style.groups(labels, len(X), X.names)
    if len(names) > MOST_COLUMNS:
        raise ValueError(
            f"{len(names)} clusters are too many for one picture; pass the series of {MOST_COLUMNS} or fewer"
        )
    sizes = np.bincount(codes)
    members = [X[np.flatnonzero(codes == g)[:: -(-size // MOST_MEMBERS)]] for g, size in enumerate(sizes)]
    centres = _prototypes(prototypes, names, members)
    series = [x for group in members for x in group] + list(centres.values())
    columns = np.r_[np.repeat(np.arange(len(names)), [len(group) for group in members]), list(centres)].astype(int)
    is_member, last = np.arange(len(series)) < len(series) - len(centres), max(map(len, series)) - 1

    def place(column: Any, steps: Any) -> Floats:
        return column + COLUMN_WIDTH * (steps / max(last, 1) - 0.5)

    opacity = np.clip(2 / np.sqrt(np.minimum(sizes, MOST_MEMBERS)), 0, 0.8)
    look: dict[str, Any] = {
        "colors": np.where(is_member, np.array(style.group_colours(names))[columns], "#000000"),
        "alpha": np.where(is_member, opacity[columns], 1),
        "linewidths": np.where(is_member, 0.7, 1.4),
    }
    ax, panels, shown = channel_panels(X, channel, ax, width=np.clip(2 + 2 * len(names), 8, 22))
    for panel, j in zip(panels, shown, strict=True):
        lines = [np.c_[place(g, np.arange(len(x))), x[:, j]] for g, x in zip(columns, series, strict=True)]
        panel.add_collection(LineCollection(lines, **look))
        panel.autoscale_view()
    ax.set_xlim(-0.5, len(names) - 0.5)
    steps = np.array(MaxNLocator(3, steps=[1, 2, 5, 10], integer=True).tick_values(0, last))
    steps = steps[(steps >= 0) & (steps < max(0.9 * last, 1))]
    ticks = place(np.arange(len(names))[:, None], steps).ravel()
    ax.set_xticks(ticks, [f"{step:,.0f}" for step in steps] * len(names), fontsize="x-small")
    ax.set_xlabel("time step")
    headings = [f"{_name(name, HEADING_WIDTH)}\nn = {size}" for name, size in zip(names, sizes, strict=True)]
    top = ax.secondary_xaxis("top")
    top.set_ticks(range(len(names)), headings)
    top.tick_params(length=0)
    top.spines[:].set_visible(False)
    return style.titled(ax, title)


def _prototypes(given: Any, names: list[Any], members: list[Collection]) -> dict[int, Floats]:
    """The prototype of each column that has one."""
    columns = [g for g, name in enumerate(names) if name != NOISE]
    if given is None:
        return {g: prototype(members[g], tol=0.01) for g in columns}
    missing = "keep" if members[0].keeps_gaps else "error"  # a medoid has gaps too
    given = as_collection(
        given, layout="channels_last", missing=missing, trailing="gaps" if missing == "keep" else None
    )
    given = given.with_channel_order(members[0].channel_names)
    if given.n_channels != members[0].n_channels:
        raise ValueError(
            f"the prototypes have {given.n_channels} channel(s), but the series have {members[0].n_channels}; "
            "feature vectors cannot be drawn as series, so leave them out"
        )
    if len(given) in (len(columns), len(names)):
        return dict(zip(columns if len(given) == len(columns) else range(len(names)), given, strict=True))
    if all(isinstance(names[g], int) and 0 <= names[g] < len(given) for g in columns):
        return {g: given[names[g]] for g in columns}
    raise ValueError(f"there are {len(given)} prototypes for {len(columns)} clusters; give one for each")


def dendrogram(
    model: AgglomerativeClustering, *, names: Sequence[object] | None = None, title: str = "", ax: Axes | None = None
) -> Axes:
    """The tree of a fitted `AgglomerativeClustering`, in the colours of its clusters.

    The links above the cut are grey. Of more than 200 series only the top of the tree is drawn, and a leaf that stands
    for several shows their number.

    Parameters
    ----------
    model : a fitted `AgglomerativeClustering`.
    names : list, optional
        A name for each series. The default is their own names, or else their positions.
    title : the title.
    ax : the matplotlib axes to draw in. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
    """
    if not hasattr(model, "linkage_matrix_") or len(model.labels_) < 2:
        raise ValueError("dendrogram takes an AgglomerativeClustering that was fitted to 2 or more series")
    tree, n = model.linkage_matrix_, len(model.labels_)
    names = style.names_of((model.names_ or range(n)) if names is None else names, n)
    cluster = model.labels_.tolist()  # of each node, or None above the cut
    for left, right in tree[:, :2].astype(int).tolist():
        cluster.append(cluster[left] if cluster[left] == cluster[right] else None)
    palette = style.colours(model.n_clusters_)
    colours = [style.GREY if label is None else palette[label] for label in cluster]
    layout = hierarchy.dendrogram(tree, MOST_LEAVES, "lastp", no_plot=True, link_color_func=colours.__getitem__)
    leaves = layout["leaves"]
    ticks = [names[node] if node < n else f"({tree[node - n, 3]:.0f})" for node in leaves]
    ax = style.axes(ax, (max(8, 1 + 0.125 * len(leaves)), 4.2 + 0.07 * min(max(map(len, ticks)), 100)))
    links = np.stack([(np.array(layout["icoord"]) - 5) / 10, layout["dcoord"]], axis=2)
    ax.add_collection(LineCollection(list(links), colors=layout["color_list"], linewidths=1.2))
    ax.set_xticks(range(len(leaves)), ticks, rotation=90, fontsize="x-small" if len(leaves) > 30 else None)
    for tick, node in zip(ax.get_xticklabels(), leaves, strict=True):
        tick.set_color(colours[node])
    ax.set(xlim=(-1, len(leaves)), ylim=(0, 1.05 * tree[-1, 2] or 1), ylabel=f"distance ({model.linkage} linkage)")
    return style.titled(ax, title)


def silhouettes(
    X: Any, labels: Any, metric: Metric = "dtw", *, title: str | None = None, ax: Axes | None = None, **params: Any
) -> Axes:
    """Each series' silhouette, sorted within its cluster, and their mean.

    Parameters
    ----------
    X, labels, metric, params : as in `silhouette_samples`.
    title : the title. By default it gives the mean silhouette.
    ax : the matplotlib axes to draw in. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
    """
    X = X if metric == "precomputed" else as_gapped(X)
    values = silhouette_samples(X, labels, metric, **params)
    names, codes = style.groups(labels, len(values), getattr(X, "labels" if metric == "precomputed" else "names", None))
    ax = style.axes(ax, (7, np.clip(0.3 * len(names), 4.5, 12)))
    top, middles = 0.0, []
    for g, colour in enumerate(style.group_colours(names)):
        own = np.sort(values[codes == g])[::-1]
        ax.fill_betweenx(top + np.arange(len(own) + 1), np.r_[own, own[-1]], step="post", color=colour, linewidth=0)
        middles.append(top + len(own) / 2)
        top += len(own) + 0.015 * len(values)
    ax.axvline(0, color=style.GREY, linewidth=0.6)
    ax.axvline(values.mean(), color="black", linestyle="--", linewidth=1)
    ax.set_yticks(
        middles, [f"{_name(name)} (n = {size})" for name, size in zip(names, np.bincount(codes), strict=True)]
    )
    ax.set(xlim=(min(values.min(), 0) - 0.05, 1), ylim=(top, -0.015 * len(values)), xlabel="silhouette")
    return style.titled(ax, f"mean silhouette {values.mean():.3f}" if title is None else title)


def _name(label: object, width: int = 40) -> str:
    return "" if label is None else style.text(label, width)
