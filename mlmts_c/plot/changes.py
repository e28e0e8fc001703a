"""A recording with its change points."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from mlmts_c.plot import style
from mlmts_c.plot.outlines import RowAxis, Span, draw_outline, outline_of

if TYPE_CHECKING:
    from mlmts_c.cycles.changes import ChangePoints

KINDS = "shape", "level", "spread"


def change_points(
    result: ChangePoints,
    recording: Any,
    *,
    channel: Any = None,
    span: tuple[int, int] | None = None,
    ax: Axes | None = None,
    **read_options: Any,
) -> Axes:
    """The channels of a recording, each on its own scale, with a line at each point of `cycles.change_points`.

    The line's colour tells the kind of change, and it is bold in the channel that shows the change best. The axis shows
    the times, if the recording has them, and otherwise the samples.

    Parameters
    ----------
    result : the `ChangePoints`
    recording, read_options : as in `cycles.change_points`
    channel : a position or a name, or a list of them. By default all are drawn or, of more than 24, first those that
        show a change.
    span : the (start, stop) of the rows to show
    ax : the matplotlib axes to draw in; by default those of a new figure

    Returns
    -------
    The axes.
    """
    shown = Span.of(span, int(result.bounds[-1, 1]))
    outline = outline_of(recording, channel, shown, read_options, [j for j in result.channels.tolist() if j >= 0])
    rows = RowAxis(result.positions, result.times, result.time_zone, outline)
    ax, panels = draw_outline(outline, rows, ax)
    places, handles, names = rows.place(result.positions), [], []
    visible = (result.positions >= shown.start) & (result.positions < shown.stop)
    for kind, colour in zip(KINDS, style.colours(len(KINDS)), strict=True):
        if (own := visible & (result.kinds == kind)).any():
            ax.vlines(places[own], 0, 1, colour, transform=ax.get_xaxis_transform(), linewidth=1, linestyle="dashed")
            for panel, j in zip(panels, outline.channels, strict=True):
                bold = places[own & np.isin(result.channels, [j, -1])]
                panel.vlines(bold, 0, 1, colour, transform=panel.get_xaxis_transform(), linewidth=2.2)
            handles.append(Line2D([], [], color=colour, linewidth=2.2))
            names.append(f"change of {kind}")
    style.legend(ax, handles, names)
    rows.mark(ax, shown)
    return style.titled(ax, "" if len(result) else "No change point")
