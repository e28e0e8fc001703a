"""What a model relies on."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from mlmts_c._utils.types import Floats
from mlmts_c.plot import style

MOST_CHANNELS = 30
QUANTITY = "fall in score"


def importance(table: Any, *, title: str = "", ax: Axes | None = None) -> Axes:
    """The importance of channels or of stretches of time, as bars, or of both, as a heat map.

    Whiskers are one standard deviation. Of more than 30 channels, the 30 most important are shown.

    Parameters
    ----------
    table : the result of `permutation_importance`.
    title : the title.
    ax : the matplotlib axes to draw in. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
    """
    columns = set(getattr(table, "columns", ()))
    if not ({"importance", "std"} <= columns and {"channel", "start_fraction"} & columns and len(table)):
        raise ValueError("expected the table that permutation_importance returns")
    if "channel" not in columns:
        return style.titled(_stretches(table, style.axes(ax)), title)
    peaks = table.groupby("channel", sort=False)["importance"].max()
    names = peaks.sort_values(ascending=False, kind="stable").index[:MOST_CHANNELS]
    ax = style.axes(ax, (8, max(2.5, 1.2 + 0.28 * len(names))))
    if "start_fraction" in columns:
        names = peaks.index[peaks.index.isin(names)]
        _heat_map(table, names, ax)
    else:
        rows = table.set_index("channel").loc[names]
        ax.barh(range(len(names)), rows["importance"], xerr=rows["std"], color=style.colours(1)[0], ecolor=style.GREY)
        ax.axvline(0, color=style.GREY, linewidth=0.8)
        ax.set_xlabel(QUANTITY)
    ax.set_yticks(range(len(names)), style.names_of(names, len(names)))
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.set_ylabel("channel" if len(names) == len(peaks) else f"the {len(names)} most important of {len(peaks):,}")
    return style.titled(ax, title)


def _stretches(table: Any, ax: Axes) -> Axes:
    left, right = _spans(table, ax)
    look: dict[str, Any] = {"color": style.colours(1)[0], "ecolor": style.GREY, "edgecolor": ax.get_facecolor()}
    ax.bar(left, table["importance"], right - left, align="edge", yerr=table["std"], linewidth=0.5, **look)
    ax.axhline(0, color=style.GREY, linewidth=0.8)
    ax.set_ylabel(QUANTITY)
    return ax


def _heat_map(table: Any, names: Any, ax: Any) -> None:
    stretches = table.drop_duplicates("start_fraction").sort_values("start_fraction")
    left, right = _spans(stretches, ax)
    grid = table.pivot(index="channel", columns="start_fraction", values="importance").loc[names].to_numpy()
    reach = np.nanmax(np.abs(grid)) or 1
    edges = np.append(left, right[-1]), np.arange(len(names) + 1) - 0.5
    ax.figure.colorbar(ax.pcolormesh(*edges, grid, cmap="RdBu_r", vmin=-reach, vmax=reach), ax=ax, label=QUANTITY)


def _spans(table: Any, ax: Axes) -> tuple[Floats, Floats]:
    """Where each stretch begins and ends on the x axis, which is marked with times, steps or fractions."""
    if "start_time" not in table:
        steps = "start" in table
        ax.set_xlabel("time step" if steps else "fraction of each series' length")
        return tuple(table[["start", "stop"] if steps else ["start_fraction", "stop_fraction"]].to_numpy().T)
    zone = getattr(table["start_time"].dtype, "tz", None)
    times = np.array([(table[end].dt.tz_convert(None) if zone else table[end]) for end in ("start_time", "end_time")])
    axis = style.TimeAxis(times, zone and str(zone))
    axis.mark(ax)
    first, last = axis.positions(times)
    steps = table["stop"].max() - table["start"].min() - 1
    usual = (last.max() - first.min()) / steps if steps else 1
    starts = dict(zip(table["start"], first, strict=True))
    return first, np.array([starts.get(stop, end + usual) for stop, end in zip(table["stop"], last, strict=True)])
