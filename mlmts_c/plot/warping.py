"""The alignment of two series."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from mlmts_c._utils.times import kind_of
from mlmts_c._utils.types import Floats
from mlmts_c.collection import Collection
from mlmts_c.inputs import as_gapped_pair
from mlmts_c.measures import Metric
from mlmts_c.pairwise import align
from mlmts_c.plot import style
from mlmts_c.plot.panels import channel_names_of, chosen_channel, finish, single, time_axis

MOST_LINKS = 150


def alignment(
    x: Any,
    y: Any,
    metric: Metric = "dtw",
    *,
    channel: int | str = 0,
    title: str | None = None,
    ax: Axes | None = None,
    **params: Any,
) -> Axes:
    """One channel of x above that of y, with links between the times that `align` matches.

    If both have times, those of y run below the picture and, where they are far from y's, those of x above it.

    Parameters
    ----------
    x, y : the two series.
    metric, **params
        An elastic metric and its parameters, as in `align`. Up to 150 of its links are drawn.
    channel : int or str
        The channel to draw. All of them take part in the alignment.
    title : the title. By default it gives the distance.
    ax : the matplotlib axes to draw in. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
    """
    reading = params.pop("layout", None), params.pop("missing", "error")
    first, second = single(x, *reading), single(y, *reading)
    second = second.with_channel_order(first.channel_names)
    pair = as_gapped_pair(first, second, "channels_last", reading[1])
    j = chosen_channel(pair, channel)
    distance, found = align(pair[:1], pair[1:], metric, layout="channels_last", **params)
    path = found[j] if isinstance(found, list) else found
    values = pair.values[:, j] - np.nanmin(pair.values[:, j])
    upper, lower = np.split(values / (np.nanmax(values) or 1), pair.offsets[1:2])
    upper = upper + (np.nanmax(lower) - np.nanmin(upper) + 0.3)
    path = path[np.linspace(0, len(path) - 1, min(len(path), MOST_LINKS)).round().astype(int)]
    heights = np.column_stack([upper[path[:, 0]], lower[path[:, 1]]])
    ax = style.axes(ax)
    above, below, axis = _two_time_axes(ax, first, second)
    ends = np.column_stack([above[path[:, 0]], below[path[:, 1]]])
    ax.add_collection(LineCollection(list(np.stack([ends, heights], axis=2)), colors=style.GREY, linewidths=0.5))
    for times, values, colour in zip((above, below), (upper, lower), style.colours(2), strict=True):
        ax.plot(times, values, color=colour, linewidth=1.6)
    ax.set_yticks([np.nanmean(upper), np.nanmean(lower)], ["x", "y"])
    ax.set_ylabel(style.text(channel_names_of(pair)[j]))
    name = metric if isinstance(metric, str) else getattr(metric, "name", "")
    return finish(ax, f"{name} distance {distance:.4g}" if title is None else title, axis)


def _two_time_axes(ax: Axes, first: Collection, second: Collection) -> tuple[Floats, Floats, style.TimeAxis]:
    """The places of both series' rows. If they do not overlap, the first lies over the second, on its own axis."""
    kinds = [None if X.row_times is None else kind_of(X.row_times, X.time_zone) for X in (first, second)]
    if kinds[0] != kinds[1] or kinds[0] is None:
        return time_axis(first, False)[0], *time_axis(second, False)
    below, axis = time_axis(second)
    above = axis.positions(first.row_times)
    if above[0] > below[-1] or above[-1] < below[0]:
        shift = above[0] - below[0]
        top = ax.secondary_xaxis("top", functions=(lambda t: t + shift, lambda t: t - shift))
        axis.mark(top)
        top.set_xlabel("")
        above = above - shift
    return above, below, axis
