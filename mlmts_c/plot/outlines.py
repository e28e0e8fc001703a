"""A long recording in stacked panels, drawn by columns of samples, on an axis that places any of its rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from mlmts_c._utils import checks
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.cycles.reader import BLOCK, RecordingReader, own_channel
from mlmts_c.cycles.whole import GapReader
from mlmts_c.plot import style
from mlmts_c.plot.panels import MOST_PANELS, stacked_axes

COLUMNS = 4000  # finer than any screen; longer spans are drawn by columns of samples


class Span(NamedTuple):
    """The rows to show."""

    start: int
    stop: int

    @classmethod
    def of(cls, span: tuple[int, int] | None, n_rows: int) -> Span:
        start, stop = (0, n_rows) if span is None else span
        start = checks.integer("the start of span", start)
        return cls(start, checks.integer("the stop of span", stop, start + 1))

    @property
    def width(self) -> int:
        """The rows in a column."""
        return -(-(self.stop - self.start) // COLUMNS)


class Outline(NamedTuple):
    """Each column's first row, its (column, 2, channel) least and greatest values, and its time or None."""

    rows: Ints
    extremes: Floats
    times: Any
    zone: str | None
    channels: list[int]
    names: list[str]
    note: str  # on the channels that were left out


class RowAxis:
    """Where the rows lie along the x axis: at their times, as far as a result or an outline tells them."""

    def __init__(self, rows: Ints, times: Any, zone: str | None, outline: Outline | None) -> None:
        known = [] if times is None else [(rows.ravel(), times.ravel())]
        if outline and outline.times is not None:  # the recording's times also cover its pauses
            known, zone = [*known, (outline.rows, outline.times)], zone or outline.zone
        self.axis = None
        self.place: Callable[[Any], Floats] = np.asarray
        if known:
            rows, times = (np.concatenate(part) for part in zip(*known, strict=True))
            rows, at = np.unique(rows, return_index=True)
            self.axis = style.TimeAxis(times, zone)
            self.place = _along(rows, self.axis.positions(times[at]))

    def mark(self, ax: Axes, span: Span) -> None:
        ax.set_xlim(*self.place(np.array(span)))
        ax.set_xlabel("sample")
        if self.axis:
            self.axis.mark(ax)


def outline_of(recording: Any, channel: Any, span: Span, options: dict[str, Any], first: Sequence[int] = ()) -> Outline:
    """`channel` is one or a list. None is all or, of more than 24, the `first` ones and then those that come first."""
    if not np.ndim(channel):
        channel = own_channel(recording, channel, options)
    options["missing"] = options.get("missing") or "keep"
    with GapReader(recording, **options) as reader:
        if channel is None:
            shown = sorted(list(dict.fromkeys([*first, *range(reader.n_channels)]))[:MOST_PANELS])
        else:
            shown = [reader.channel(one) for one in (channel if np.ndim(channel) else [channel])]
            checks.integer("the number of channels to draw", len(shown), 1, MOST_PANELS)
        columns = _columns(reader, shown, span)
    names = [reader.channel_names[j] if reader.channel_names else f"channel {j}" for j in shown]
    note = f"{len(shown)} of {reader.n_channels:,} channels" * (channel is None and len(shown) < reader.n_channels)
    return Outline(*columns, reader.clock.zone, shown, names, note)


def draw_outline(
    outline: Outline, rows: RowAxis, ax: Axes | None, below: Sequence[str] = ()
) -> tuple[Axes, list[Axes]]:
    """The axes, a panel for each channel, and an empty one for each name in `below`."""
    ax, panels = stacked_axes([*outline.names, *below], ax)
    for panel, values in zip(panels, outline.extremes.transpose(2, 0, 1), strict=False):
        panel.plot(rows.place(outline.rows.repeat(2)), values.ravel(), color="#404040", linewidth=0.6)
    if outline.note:
        ax.set_title(outline.note, loc="right", fontsize="small", color=style.GREY)
    return ax, panels


def _columns(reader: RecordingReader, channels: list[int], span: Span) -> tuple[Ints, Floats, Any]:
    rows, extremes, times = [], [], []
    for first, block in reader.blocks(BLOCK):
        own = reader.clock.rows_at(np.arange(first, first + len(block)))
        low, high = own.searchsorted(span)
        absent = np.isnan(block[:, 0]) & (own == reader.clock.rows_at(np.arange(first, first + len(block)) + 1))
        if len(samples := low + np.flatnonzero(~absent[low:high])):
            x, after_gap = block[np.ix_(samples, channels)], np.diff(samples, prepend=low - 1) > span.width
            edges = np.flatnonzero(np.diff((own[samples] - span.start) // span.width, prepend=-1) | after_gap)
            found = np.stack([np.fmin.reduceat(x, edges), np.fmax.reduceat(x, edges)], axis=1)
            extremes.append(np.insert(found, np.flatnonzero(after_gap[edges]), np.nan, axis=0))  # ends the line
            starts = samples[edges].repeat(1 + after_gap[edges])
            rows.append(own[starts])
            times.append(reader.clock.times_at(first + starts))
        if high < len(block):
            break
    if not extremes:
        raise ValueError(
            f"the recording has {own[-1] + 1:,} samples, so there is nothing to show from {span.start:,} on"
        )
    return np.concatenate(rows), np.concatenate(extremes), None if times[0] is None else np.concatenate(times)


def _along(rows: Ints, positions: Floats) -> Callable[[Any], Floats]:
    """From any row to its place on the axis: between those that are known, or beyond them at their usual pace."""
    pace = float(np.median(np.diff(positions) / np.maximum(np.diff(rows), 1))) if len(rows) > 1 else 1.0
    return lambda at: np.interp(at, rows, positions) + pace * (at - np.clip(at, rows[0], rows[-1]))
