"""A forecast, after the history that it continues."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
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
    predicted : (horizon, channel) array or table
        The forecast of one series, as `Forecaster.predict` or `Forecaster.predict_frame` returns it. A table may lack
        channels of x, such as exogenous ones, and the bounds in it are drawn as the interval.
    interval : (lower, upper), optional
        The bounds from `Forecaster.predict_interval`, drawn as a band.
    actual : (time, channel) array or table, optional
        The rows that really followed. If both have dates, it may also hold the rows of x.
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
    X, table = single(x, "channels_last"), _rows(predicted)
    if X.channel_names and (shared := [name for name in X.channel_names if name in (table.channel_names or ())]):
        X = _named(X, shared)
    names = X.channel_names or (table.channel_names or ())[: X.n_channels]
    sides = [[f"{name}_{side}" for name in names] for side in ("lower", "upper")]
    if interval is None and names and set(table.channel_names or ()) >= {*sides[0], *sides[1]}:
        lower, upper = (_named(table, side).values for side in sides)
        interval = lower, upper
    ahead = _like(_named(table, names), X)
    if _overlaps(ahead, X):
        raise ValueError("the forecast begins before the series x ends; pass the rows before the forecast as x")
    truth = None if actual is None else _after(_like(_named(_rows(actual), names), X), X)
    bounds = [] if interval is None else [_like(_rows(bound), X).values for bound in interval]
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


def _rows(rows: Any) -> Collection:
    if isinstance(rows, np.ndarray) and rows.ndim == 3 and len(rows) == 1:
        rows = rows[0]
    elif isinstance(rows, pd.DataFrame) and rows.index.nlevels == 2:
        if len(series := rows.index.unique(0)) > 1:
            raise ValueError(f"the table holds {len(series)} series; choose one, as with table.loc[{series[0]!r}]")
        rows = rows.droplevel(0)
    return single(rows, "channels_last")


def _named(X: Collection, names: Sequence[str]) -> Collection:
    """These channels of X, or all of them if it lacks any."""
    own = X.channel_names or ()
    return X[:, :, [own.index(name) for name in names]] if names and set(names) < set(own) else X


def _like(rows: Collection, X: Collection) -> Collection:
    rows = rows.with_channel_order(X.channel_names)
    require_channels(rows, X.n_channels, "the series x has")
    return rows


def _overlaps(rows: Collection, X: Collection) -> bool:
    """Whether the rows' dates begin before those of X end. Numbers and durations may count anew from the forecast."""
    if rows.row_times is None or X.row_times is None or X.row_times.dtype.kind != "M":
        return False
    alike = kind_of(rows.row_times, rows.time_zone) == kind_of(X.row_times, X.time_zone)
    return alike and rows.row_times[0] <= X.row_times[-1]


def _after(actual: Collection, X: Collection) -> Collection:
    if not _overlaps(actual, X):
        return actual
    first = int(np.searchsorted(actual.row_times, X.row_times[-1], "right"))
    if first == len(actual.values):
        raise ValueError("actual has no row after the end of the series x; pass the rows before the forecast as x")
    return actual[:, first:]


def _times_after(X: Collection, rows: Collection, axis: style.TimeAxis) -> Floats:
    """The places of the last row of X's one series, and of the rows that follow it."""
    count, last = len(rows.values), time_axis(X)[0][-1]
    if X.row_times is None or len(X.values) < 2:
        return last + np.arange(count + 1)
    own = rows.row_times
    if own is None or kind_of(own, rows.time_zone) != kind_of(X.row_times, X.time_zone) or own[0] <= X.row_times[-1]:
        own = future_times(X, count)[0]
    return np.r_[last, axis.positions(own)]
