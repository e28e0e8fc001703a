"""The states of a process over time."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from mlmts_c._utils.types import Ints
from mlmts_c.plot import style
from mlmts_c.plot.outlines import RowAxis, Span, draw_outline, outline_of

if TYPE_CHECKING:
    from mlmts_c.cycles.latent import States

LANE = 0.06  # of the signal's height
SHADE = 0.16  # the opacity of a state's colour behind several channels


def states(
    result: States,
    recording: Any = None,
    *,
    channel: Any = None,
    span: tuple[int, int] | None = None,
    ax: Axes | None = None,
    **read_options: Any,
) -> Axes:
    """One lane for each state of `cycles.states`, filled while the process is in it.

    The axis shows the times, if the result or the recording has them, and otherwise the samples.

    Parameters
    ----------
    result : the `States`, of cycles or of regimes
    recording, read_options : as in `cycles.split`. With the recording, its channels are drawn above the lanes.
    channel : a position or a name, or a list of them. By default the first 24 are drawn, each on its own scale.
    span : the (start, stop) of the rows to show
    ax : the matplotlib axes to draw in; by default those of a new figure

    Returns
    -------
    The axes.
    """
    shown, k = Span.of(span, int(result.bounds[-1, 1])), result.n_states
    if recording is None and read_options:
        raise TypeError(f"without a recording there is no option {', '.join(map(repr, read_options))}")
    outline = None if recording is None else outline_of(recording, channel, shown, read_options)
    rows = RowAxis(np.subtract(result.bounds, [0, 1]), result.times, result.time_zone, outline)
    names, palette, top, height = [f"state {state}" for state in range(k)], style.colours(k), 0.5, 1.0
    if outline is None:
        lanes = ax = style.axes(ax, (9, 1.2 + 0.35 * min(k, 20)))
        ax.set_yticks(-np.arange(k), names)
    elif len(outline.channels) > 1:
        ax, (*_, lanes) = draw_outline(outline, rows, ax, ["state"])
        lanes.set_yticks(-np.arange(0, k, step := -(-k // 4)), list(map(str, range(0, k, step))))
    else:
        ax, (lanes,) = draw_outline(outline, rows, ax)
        low, high = np.nan_to_num([np.fmin.reduce(outline.extremes, None), np.fmax.reduce(outline.extremes, None)])
        height = (high - low or abs(low) or 1) * min(LANE, 0.5 / k)
        top = low - height / 2
        ax.set_yticks([tick for tick in ax.get_yticks() if top <= tick <= high])
    runs = result.runs
    for state, colour in enumerate(palette):
        lefts, rights = rows.place(_bars(runs[runs[:, 2] == state, :2], *shown, shown.width))
        bars = list(zip(lefts, rights - lefts, strict=True))
        lanes.broken_barh(bars, (top - (state + 0.9) * height, 0.8 * height), color=colour, linewidth=0.4)
        if lanes is not ax:
            ax.broken_barh(bars, (0, 1), transform=ax.get_xaxis_transform(), color=colour, alpha=SHADE, linewidth=0)
    if outline is not None:
        style.legend(ax, style.swatches(palette, linewidth=6), names)
    rows.mark(ax, shown)
    return ax


def _bars(runs: Ints, start: int, stop: int, width: int) -> Ints:
    """The left and the right ends of the stretches of columns that the runs touch, so that even one cycle shows."""
    runs = np.clip(runs[(runs[:, 1] > start) & (runs[:, 0] < stop)], start, stop) - start
    if not len(runs):
        return runs.T
    lefts, rights = runs[:, 0] // width * width, -(-runs[:, 1] // width) * width
    gaps = np.flatnonzero(lefts[1:] > rights[:-1])
    lefts, rights = lefts[np.append(0, gaps + 1)], rights[np.append(gaps, -1)]
    return start + np.array([lefts, rights])
