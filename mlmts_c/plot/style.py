"""What the pictures share: their axes, their colours, and the rule that users' text stays text."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgb
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.lines import Line2D

from mlmts_c._utils.labels import encode
from mlmts_c._utils.times import as_index
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.cluster.validity import NOISE

MOST_LEGEND_ENTRIES = 20
LEGEND_WIDTH = 28  # letters in a line
DURATION_UNITS: dict[str, Any] = {"days": "D", "h": "h", "min": "m", "s": "s", "ms": "ms", "µs": "us"}
GREY = "#8c8c8c"
ALERT = "#d62728"
MORE_COLOURS = ["#1a237e", "#f0027f", "#00695c", "#7f0000", "#66c2a5", "#4a148c", "#556b2f", "#fa8072", "#e6ab02"]


def axes(ax: Axes | None, size: tuple[float, float] = (8, 4.5)) -> Axes:
    """`ax`, or the axes of a new pyplot figure of this size in inches."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    new = pyplot.figure(figsize=size, layout="constrained").add_subplot()
    new.spines[["top", "right"]].set_visible(False)
    return new


class TimeAxis:
    """Where `times`, and others of their kind, lie along the x axis. Dates are shown in their own zone."""

    def __init__(self, times: Any, zone: str | None = None) -> None:
        self.kind, self.zone, self.unit = times.dtype.kind, zone, "s"
        if self.kind == "m":
            reach = np.abs(times).max()
            self.unit = next((u for u, code in DURATION_UNITS.items() if reach >= np.timedelta64(3, code)), "s")

    def positions(self, times: Any) -> Floats:
        if self.kind == "M":
            return date2num(times)
        return times / np.timedelta64(1, DURATION_UNITS[self.unit]) if self.kind == "m" else times.astype(np.float64)

    def mark(self, ax: Any) -> None:
        if self.kind == "M":
            zone = as_index(np.empty(0, "M8[s]"), self.zone).tz
            ax.xaxis.set_major_locator(locator := AutoDateLocator(zone, minticks=4, maxticks=9))
            ax.xaxis.set_major_formatter(ConciseDateFormatter(locator, zone))
        note = self.unit if self.kind == "m" else self.zone
        ax.set_xlabel(f"time ({text(note)})" if note else "time")


def colours(n: int) -> list[str]:
    """n distinct colours: the current style's, then others. None is grey, which stands for no group."""
    cycle = matplotlib.rcParams["axes.prop_cycle"].by_key().get("color", [])
    found = list(dict.fromkeys(to_hex(colour) for colour in (*cycle, *MORE_COLOURS) if np.ptp(to_rgb(colour)) > 0.15))
    if n <= len(found):
        return found[:n]
    order = np.argsort(np.arange(n) % -(-n // 2), kind="stable")  # neighbours come from opposite halves of the map
    return [to_hex(colour) for colour in matplotlib.colormaps["turbo"](np.linspace(0.04, 0.96, n)[order])]


def group_colours(labels: Sequence[Any]) -> list[str]:
    """A colour for each of the sorted labels. Noise is grey, so that a cluster has one colour in every picture."""
    palette = iter(colours(sum(label != NOISE for label in labels)))
    return [GREY if label == NOISE else next(palette) for label in labels]


def text(value: object, width: int | None = None) -> str:
    """A user's title, name or label, in the form that matplotlib shows letter for letter, in lines of up to `width`."""
    shown = str(value) if width is None else textwrap.fill(str(value), width)
    return shown.replace("$", r"\$") if matplotlib.rcParams["text.parse_math"] else shown


def groups(labels: Any, n: int, names: Any = None) -> tuple[list[Any], Ints]:
    """The distinct labels of n series in order, and each series' position among them. No labels make one group."""
    if labels is None:
        return [None], np.zeros(n, dtype=np.int64)
    distinct, codes = encode(labels, n, names=None if names is None else [str(name) for name in names])
    return distinct.tolist(), codes


def swatches(palette: Iterable[str], **line: Any) -> list[Line2D]:
    """Legend handles of these colours."""
    return [Line2D([], [], color=colour, **line) for colour in palette]


def legend(ax: Axes, handles: Sequence[Any], labels: Iterable[object], **placement: Any) -> None:
    """A legend, by default to the right of the axes; none if it would be too long to read."""
    if not 0 < len(handles) <= MOST_LEGEND_ENTRIES:
        return
    placement = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False, **placement}
    # The labels are set afterwards, because matplotlib drops those that begin with an underscore.
    box = ax.legend(handles, [" "] * len(handles), **placement)
    for entry, label in zip(box.get_texts(), labels, strict=True):
        entry.set_text(text(label, LEGEND_WIDTH))


def titled(ax: Axes, title: object) -> Axes:
    """`ax` with this title. An empty one leaves alone what the axes have."""
    if title is not None and title != "":
        ax.set_title(text(title))
    return ax


def names_of(names: Any, n: int) -> list[str]:
    """The names of n series as text to draw; none for None."""
    if names is not None and len(names) != n:
        raise ValueError(f"names must hold one name for each of the {n} series, but it has {len(names)}")
    return [] if names is None else [text(name) for name in names]
