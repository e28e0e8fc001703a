"""A forecast, after the history that it continues."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from mlmts_c._utils import checks
from mlmts_c._utils.times import kind_of
from mlmts_c._utils.types import Floats
from mlmts_c.collection import Collection, require_channels
from mlmts_c.forecast.times import future_times
from mlmts_c.plot import style
from mlmts_c.plot.panels import channel_panels, finish, single, time_axis


def forecast(
    x: Any,
    predicted: Any,
    *,
    interval: tuple[Any, Any] | None = None,
    actual: Any = None,
    history: int | None = None,
    channel: Any = None,
    channel_names: Any = None,
    title: str = "",
    ax: Axes | None = None,
) -> Axes:
    """The end of a series and its forecast, with a panel for each channel.

    Parameters
    ----------
    x : series
        If it has times, they are continued as `Forecaster.predict_times` does, unless `predicted` or `actual` have
        their own.
    predicted : (horizon, channel) array
        The forecast. An array of one forecast, as `Forecaster.predict` returns for one series, is taken too.
    interval : (lower, upper), optional
        The bounds from `Forecaster.predict_interval`, drawn as a band.
    actual : (time, channel) array, optional
        The rows that really followed.
    history : int, optional
        How many rows of x are shown. The default is five times the horizon, and at least 50.
    channel, channel_names
        As in `series`.
    title : the title.
    ax : the matplotlib axes to draw in. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
    """
    X = single(x, "channels_last")
    ahead, truth = _later_rows(predicted, X), None if actual is None else _later_rows(actual, X)
    bounds = [] if interval is None else [_later_rows(bound, X).values for bound in interval]
    if interval is not None and [len(bound) for bound in bounds] != [len(ahead.values)] * 2:
        raise ValueError(f"interval must be (lower, upper), each with the forecast's {len(ahead.values)} row(s)")
    history = max(50, 5 * len(ahead.values)) if history is None else checks.integer("history", history, 1)
    past, (times, axis) = X.values, time_axis(X)
    future = _times_after(X, ahead, axis)
    known = future if truth is None else _times_after(X, truth, axis)
    named = X if X.channel_names else ahead
    ax, panels, shown = channel_panels(named, channel, ax, names=channel_names)
    blue, orange = style.colours(2)
    dashes: dict[str, Any] = {"linestyle": "--", "linewidth": 1.5, "marker": "o" * (len(future) <= 13), "markersize": 3}
    band: dict[str, Any] = {"color": orange, "alpha": 0.22, "linewidth": 0}
    for panel, j in zip(panels, shown, strict=True):
        panel.plot(times[-history:], past[-history:, j], color=blue, linewidth=1.1)
        panel.plot(future, np.r_[past[-1, j], ahead.values[:, j]], color=orange, zorder=3, **dashes)
        if truth is not None:
            panel.plot(known, np.r_[past[-1, j], truth.values[:, j]], color="black", linewidth=0.9)
        if bounds:
            panel.fill_between(future, *(np.r_[past[-1, j], bound[:, j]] for bound in bounds), **band)
    ax.axvline(times[-1], color=style.GREY, linewidth=0.7)
    entries: dict[str, Any] = {"history": style.swatches([blue])[0], "forecast": style.swatches([orange], **dashes)[0]}
    if bounds:
        entries["interval"] = Patch(**band)
    if truth is not None:
        entries["actual"] = style.swatches(["black"], linewidth=0.9)[0]
    style.legend(ax, list(entries.values()), entries)
    return finish(ax, title, axis)


def _later_rows(rows: Any, X: Collection) -> Collection:
    if isinstance(rows, np.ndarray) and rows.ndim == 3 and len(rows) == 1:
        rows = rows[0]
    later = single(rows, "channels_last").with_channel_order(X.channel_names)
    require_channels(later, X.n_channels, "the series x has")
    return later


def _times_after(X: Collection, rows: Collection, axis: style.TimeAxis) -> Floats:
    """The places of the last row of X's one series, and of the rows that follow it."""
    count, last = len(rows.values), time_axis(X)[0][-1]
    if X.row_times is None or len(X.values) < 2:
        return last + np.arange(count + 1)
    own = rows.row_times
    if own is None or kind_of(own, rows.time_zone) != kind_of(X.row_times, X.time_zone) or own[0] <= X.row_times[-1]:
        own = future_times(X, count)[0]
    return np.r_[last, axis.positions(own)]
