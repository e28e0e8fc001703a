"""Channels stacked in panels, each on its own scale, over one time axis.

The panels are insets of one matplotlib axes, which holds the time axis, the title and the legend. So a stacked picture
fits wherever `ax=` points, and what is drawn on that axes, such as a vertical line, spans every channel.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from mlmts_c._utils import checks
from mlmts_c._utils.types import Floats
from mlmts_c.collection import Collection
from mlmts_c.inputs import as_collection
from mlmts_c.plot import style

MOST_PANELS = 24
GAP = 0.12  # between panels, as a share of the height of one
NAME_WIDTH = 22  # letters in a line of a panel's name
NARROWEST = 0.2  # the share of the time axis that the usual series must span


class Stack(NamedTuple):
    """A series that has been drawn: the axes, a panel for each of `channels`, and each row's place on the time axis."""

    ax: Axes
    panels: list[Axes]
    channels: list[int]
    positions: Floats


def stacked_axes(names: Sequence[object], ax: Axes | None = None, width: float = 9) -> tuple[Axes, list[Axes]]:
    """`ax`, or the axes of a new figure, and a panel for each name, from the top down. One panel is the axes itself."""
    count = len(names)
    ax = style.axes(ax, (width, max(4, 0.9 + count * (1.05 if count <= 8 else 0.7))))
    if count == 1:
        ax.set_ylabel(style.text(names[0]))
        return ax, [ax]
    ax.set_yticks([])
    ax.spines[["left", "top", "right"]].set_visible(False)
    height = 1 / (count - GAP)
    panels = [
        ax.inset_axes((0, (count - 1 - row) * height, 1, (1 - GAP) * height), sharex=ax, facecolor="none")
        for row in range(count)
    ]
    for panel, name in zip(panels, names, strict=True):
        panel.set_ylabel(style.text(name, NAME_WIDTH), rotation=0, ha="right", va="center", fontsize="small")
        panel.xaxis.set_visible(False)
        panel.spines[["top", "right", "bottom"]].set_visible(False)
        panel.tick_params(labelsize="x-small")
        panel.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
        panel.yaxis.set_major_formatter(StrMethodFormatter("{x:,.13g}"))  # an offset would lie over the next panel
    return ax, panels


def channel_panels(
    X: Collection,
    channel: Any = None,
    ax: Axes | None = None,
    *,
    names: Any = None,
    below: Sequence[str] = (),
    width: float = 9,
) -> tuple[Axes, list[Axes], list[int]]:
    """The axes, its panels, and the channels that the first of them are for. `below` names further panels.

    `channel` is a position or a name, or a list of them. By default the first 24 are shown, and a note says so.
    """
    names = channel_names_of(X, names)
    if channel is None:
        shown = list(range(min(X.n_channels, MOST_PANELS)))
    else:
        shown = [chosen_channel(X, one) for one in (channel if np.ndim(channel) else [channel])]
        checks.integer("the number of channels to draw", len(shown), 1, MOST_PANELS)
    ax, panels = stacked_axes([*(names[j] for j in shown), *below], ax, width)
    if channel is None and len(shown) < X.n_channels:
        note = f"the first {len(shown)} of {X.n_channels:,} channels"
        ax.set_title(note, loc="right", fontsize="small", color=style.GREY)
    return ax, panels, shown


def draw_stacked(
    x: Any, channel: Any = None, ax: Axes | None = None, *, names: Any = None, below: Sequence[str] = ()
) -> Stack:
    """Draw one series at its times, with a panel for each channel and an empty one for each name in `below`."""
    X = single(x)
    positions, axis = time_axis(X)
    ax, panels, shown = channel_panels(X, channel, ax, names=names, below=below)
    look: dict[str, Any] = {"linewidth": 1.1 if len(positions) < 1000 else 0.6, "marker": "o" * (len(positions) == 1)}
    for panel, j in zip(panels, shown, strict=False):
        panel.plot(positions, X.values[:, j], color=style.colours(1)[0], **look)
    finish(ax, "", axis)
    return Stack(ax, panels, shown, positions)


def single(x: Any, layout: str | None = None, missing: str = "error") -> Collection:
    """One series, which may be a collection of one, such as ``X[:1]``, so that it keeps its names and times."""
    if missing == "error" and isinstance(x, (pd.Series, pd.DataFrame)) and not x.isna().to_numpy().any():
        missing = "drop"  # nothing is dropped: rows are drawn at their times, so a holiday or a pause does no harm
    X = x if isinstance(x, Collection) else as_collection([x], layout=layout, missing=missing)
    if isinstance(x, pd.Series) and x.name is not None:
        X = X.with_names(None, [str(x.name)])
    if len(X) != 1:
        raise ValueError(f"expected one series, but the collection has {len(X)}; for the first, pass X[:1]")
    return X


def time_axis(X: Collection, dated: bool | None = None) -> tuple[Floats, style.TimeAxis]:
    """Each row's place on the x axis: its time or, without times or with `dated` False, its step."""
    if dated and X.row_times is None:
        raise ValueError("times=True, but the series have no times")
    if X.row_times is not None and dated is not False:
        axis = style.TimeAxis(X.row_times, X.time_zone)
        across = axis.positions(X.row_times)
        spans = across[X.offsets[1:] - 1] - across[X.offsets[:-1]]
        if dated or len(X) == 1 or np.median(spans) >= NARROWEST * np.ptp(across):
            return across, axis
    steps = np.arange(len(X.values)) - np.repeat(X.offsets[:-1], X.lengths)
    return steps.astype(np.float64), style.TimeAxis(steps)


def finish(ax: Axes, title: str, axis: style.TimeAxis) -> Axes:
    """Mark the time axis, fit it to what the panels hold, and add the title."""
    axis.mark(ax)
    for each in (ax, *ax.get_shared_x_axes().get_siblings(ax)):
        each.margins(x=0.01)
    return style.titled(ax, title)


def channel_names_of(X: Collection, given: Any = None) -> list[str]:
    if given is not None and len(given) != X.n_channels:
        raise ValueError(f"channel_names has {len(given)} names, but the series has {X.n_channels} channel(s)")
    return list((X.channel_names or (f"channel {j}" for j in range(X.n_channels))) if given is None else given)


def chosen_channel(X: Collection, channel: int | str) -> int:
    if isinstance(channel, str) and not X.channel_names:
        raise ValueError(f"the channels have no names, so {channel!r} is none of them; give the channel's position")
    if isinstance(channel, str) and X.channel_names:
        return X.channel_names.index(checks.choice("channel", channel, X.channel_names))
    return checks.integer("channel", channel, 0, X.n_channels - 1)
