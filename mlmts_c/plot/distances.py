"""Pictures of a distance matrix."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from mlmts_c._utils.types import Floats, Ints
from mlmts_c.pairwise.precomputed import PrecomputedDistances
from mlmts_c.plot import style
from mlmts_c.plot.point_names import name_points
from mlmts_c.scaling import classical_scaling

MOST_NAMES = 200
MOST_CELLS = 1000  # along a side of the heat map
MARKERS = "os^DvP"


def scaling(D: Any, labels: Any = None, *, names: Any = None, title: str = "", ax: Axes | None = None) -> Axes:
    """The series as points in the plane, placed by classical multidimensional scaling (MDS) of their distances.

    Parameters
    ----------
    D : array
        A condensed or square distance matrix.
    labels : array-like, optional
        A class or a cluster for each series, which gives its colour.
    names : list, optional
        A name for each series. They are drawn for up to 200 series.
    title : the title.
    ax : the matplotlib axes to draw in. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
    """
    points = classical_scaling(D, goodness_of_fit=False).coordinates
    names, classes, codes = _names_and_groups(D, names, labels, len(points))
    names, palette = names if len(names) <= MOST_NAMES else [], style.group_colours(classes)
    side = np.clip(0.25 * np.sqrt(sum(len(name) + 2 for name in names)), 5, 14)  # room for the names
    ax = style.axes(ax, (1.3 * side, side))
    handles = scatter(ax, points, codes, palette, MARKERS)
    ax.set_aspect("equal", adjustable="datalim")
    if labels is not None:
        style.legend(ax, handles, classes)
    style.titled(ax, title)
    if names:
        name_points(ax, points, names, ["black" if labels is None else palette[code] for code in codes])
    return ax


def scatter(ax: Axes, points: Floats, codes: Ints, palette: Sequence[str], markers: str = "o") -> list[Any]:
    """Draw the scaled points of each group in its colour, and return the legend's handles."""
    size, handles = float(np.clip(400 / np.sqrt(len(points)), 4, 36)), []
    for code, colour in enumerate(palette):
        marker = markers[code % len(markers)]
        x, y = points[codes == code].T
        ax.scatter(x, y, s=size, color=colour, marker=marker, alpha=0.85, linewidths=0)
        handles += style.swatches([colour], marker=marker, linestyle="")
    ax.set(xlabel="Coordinate 1", ylabel="Coordinate 2")
    return handles


def heatmap(D: Any, labels: Any = None, *, names: Any = None, title: str = "", ax: Axes | None = None) -> Axes:
    """A distance matrix in colour, with the series of each label side by side.

    Beyond 1,000 series, a cell is the mean of a block.

    Parameters
    ----------
    D, labels, names
        As in `scaling`. The axes show the names or, without them, the labels.
    title : the title.
    ax : the matplotlib axes to draw in. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
    """
    given, D = D, PrecomputedDistances(D)
    n = len(D)
    names, classes, codes = _names_and_groups(given, names, labels, n)
    order = np.argsort(codes, kind="stable")
    names = names if n <= MOST_NAMES else []
    side = max(5.8, 1 + 0.1 * len(names)) + 0.06 * min(max(map(len, names), default=0), 100)
    ax = style.axes(ax, (side + 1.2, side))
    image = ax.imshow(_block_means(D, order), extent=(-0.5, n - 0.5, n - 0.5, -0.5), vmin=0, aspect="auto")
    ax.figure.colorbar(image, ax=ax, label="distance", shrink=0.85)
    sizes = np.bincount(codes)
    ends = np.cumsum(sizes) - 0.5
    if len(classes) <= MOST_NAMES:
        for draw in (ax.axhline, ax.axvline):
            for end in ends[:-1]:
                draw(end, color="white", linewidth=0.8)
    if names:
        _mark(ax, np.arange(n), [names[i] for i in order])
    elif labels is not None and len(classes) <= MOST_NAMES:
        _mark(ax, ends - sizes / 2, [style.text(name) for name in classes])
    else:
        ax.locator_params(integer=True)
        ax.set(xlabel="series" if labels is None else "series, in the order of their labels")
    return style.titled(ax, title)


def _names_and_groups(D: Any, names: Any, labels: Any, n: int) -> tuple[list[str], list[Any], Ints]:
    """The names are by default those that D carries as its `labels`, as R's dist does."""
    names = getattr(D, "labels", None) if names is None else names
    return style.names_of(names, n), *style.groups(labels, n, names)


def _block_means(D: PrecomputedDistances, order: Ints) -> Floats:
    if len(D) <= MOST_CELLS:
        return D.matrix(order)
    starts = np.arange(MOST_CELLS) * len(D) // MOST_CELLS
    rows = np.array([D.between(members, order).mean(axis=0) for members in np.split(order, starts[1:])])
    return np.add.reduceat(rows, starts, axis=1) / np.diff(starts, append=len(D))


def _mark(ax: Axes, positions: Any, texts: list[str]) -> None:
    size = "medium" if len(texts) <= 20 else "xx-small"
    ax.set_xticks(positions, texts, fontsize=size, rotation=90 if sum(map(len, texts)) > 40 else 0)
    ax.set_yticks(positions, texts, fontsize=size)
