"""Series as lines."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from mlmts_c.inputs import as_gapped
from mlmts_c.plot import style
from mlmts_c.plot.panels import channel_panels, draw_stacked, finish, time_axis


def series(x: Any, *, channel: Any = None, channel_names: Any = None, title: str = "", ax: Axes | None = None) -> Axes:
    """One series, with a panel for each channel.

    Parameters
    ----------
    x : series
        A (time, channel) array, a data frame, or a collection of one series. The last two give their names and times.
    channel : int, str or a list of them, optional
        The channels to draw, by position or by name. The default is the first 24.
    channel_names : list of str, optional
        A name for each channel of x.
    title : the title.
    ax : the matplotlib axes to draw in. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        It holds the time axis and the title. With several channels, the panels are its `child_axes`.
    """
    return style.titled(draw_stacked(x, channel, ax, names=channel_names).ax, title)


def collection(
    X: Any,
    labels: Any = None,
    *,
    channel: Any = None,
    times: bool | None = None,
    title: str = "",
    ax: Axes | None = None,
) -> Axes:
    """Every series of a collection, coloured by its label, with a panel for each channel.

    Parameters
    ----------
    X : a collection, in any form that `as_collection` takes.
    labels : array-like, optional
        A class or a cluster for each series.
    channel
        As in `series`.
    times : bool, optional
        Whether the series are drawn at their times, or each from step 0. By default their times are used, unless the
        usual series would fill less than a fifth of the axis.
    title : the title.
    ax : the matplotlib axes to draw in. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
    """
    X = as_gapped(X)
    classes, codes = style.groups(labels, len(X), X.names)
    palette, (across, axis) = style.group_colours(classes), time_axis(X, times)
    ax, panels, shown = channel_panels(X, channel, ax)
    order = np.random.default_rng(0).permutation(len(X))  # so that no class hides the others
    look = {"colors": np.array(palette)[codes[order]], "alpha": np.clip(4 / np.sqrt(len(X)), 0.08, 0.9)}
    for panel, j in zip(panels, shown, strict=True):
        lines = np.split(np.column_stack([across, X.values[:, j]]), X.offsets[1:-1])
        panel.add_collection(LineCollection([lines[i] for i in order], linewidths=0.8, **look))
        panel.autoscale_view()
    if labels is not None:
        style.legend(ax, style.swatches(palette, linewidth=2), classes)
    return finish(ax, title, axis)
