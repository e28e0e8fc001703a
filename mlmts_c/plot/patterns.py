"""A recording with its matrix profile, its motifs, or its discords and anomaly score."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from mlmts_c._utils import checks
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.collection import Collection
from mlmts_c.cycles.subsequences import Subsequences, runs_of
from mlmts_c.plot import style
from mlmts_c.plot.panels import MOST_PANELS, Stack, channel_panels, draw_stacked

if TYPE_CHECKING:
    from mlmts_c.cycles.discord_discovery import Discords
    from mlmts_c.cycles.motif_discovery import Motifs
    from mlmts_c.cycles.self_similarity import MatrixProfile
    from mlmts_c.cycles.whole import Recording

INK = "#404040"
MOST_NUMBERED = 20
LABEL_WIDTH = 0.025  # of the time axis
MOST_OVERLAID = 50


def matrix_profile(profile: MatrixProfile, *, channel: Any = None, title: str = "", ax: Axes | None = None) -> Axes:
    """A recording's channels, and below them its matrix profile, at the time where each window begins.

    A dip is a window that recurs, and a peak is one that does not. The profile of several neighbours, or of all subsets
    of channels, has a line for each.

    Parameters
    ----------
    profile : from `cycles.matrix_profile`
    channel : the position or name of a channel to draw, or a list of them; by default the first 24
    title : of the picture
    ax : the axes to draw on; by default those of a new figure

    Returns
    -------
    The axes.
    """
    stack = draw_stacked(_as_collection(profile.recording), channel, ax, below=["matrix profile"])
    distances = profile.distances if profile.subset == "all" else profile.distances[None]
    distances = distances[..., None] if profile.k is None else distances
    lines = np.where(np.isfinite(distances), distances, np.nan).transpose(0, 2, 1)
    names = [
        ", ".join([f"{size + 1} channel(s)"] * (len(lines) > 1) + [f"neighbour {rank + 1}"] * (lines.shape[1] > 1))
        for size, rank in np.ndindex(lines.shape[:2])
    ]
    palette = style.colours(len(names) + 1)[1:] if names[1:] else [INK]
    for line, colour in zip(lines.reshape(len(names), -1), palette, strict=True):
        stack.panels[-1].plot(stack.positions[: len(line)], line, color=colour, linewidth=0.8)
    style.legend(stack.ax, style.swatches(palette) if names[1:] else [], names)
    return style.titled(stack.ax, title)


def motifs(
    result: Motifs, motif: int | None = None, *, channel: Any = None, title: str = "", ax: Axes | None = None
) -> Axes:
    """A recording with each motif's occurrences in colour, on the channels that make it; or one motif from near by.

    Below the channels, each motif has a lane with a bar for each occurrence, darker for its closest pair.

    Parameters
    ----------
    result : from `cycles.motifs`
    motif : the number of a motif, to draw its 50 nearest occurrences over one another instead, as they were compared
    channel : the position or name of a channel to draw, or a list of them; by default up to 24, which include those
        that make the motifs
    title : of the picture
    ax : the axes to draw on; by default those of a new figure

    Returns
    -------
    The axes.
    """
    windows, palette = result._windows, style.colours(result.n_motifs)
    X, made_of = _as_collection(windows.recording), _positions(result)
    if motif is not None:
        motif = checks.integer("motif", motif, 0, result.n_motifs - 1)
        ax = _overlaid(result, motif, _shown(X, channel, [made_of[motif]]), palette[motif], ax)
        return style.titled(ax, title or f"Motif {motif}")
    stack = _backdrop(X, _shown(X, channel, made_of), ax, ["motif"])
    lanes, names = stack.panels[-1], []
    for number, colour in enumerate(palette):
        bounds = windows.bounds(result._starts[result.labels == number])
        _highlight(stack, X, bounds, made_of[number], colour)
        for part, opacity in ((bounds[2:], 0.45), (bounds[:2], 1)):
            lanes.broken_barh(_spans(stack, part), (number - 0.4, 0.8), color=colour, alpha=opacity, linewidth=0.6)
        names.append(f"motif {number}: {len(bounds):,} times")
    lanes.set_ylim(max(result.n_motifs, 1) - 0.4, -0.6)
    lanes.set_yticks(range(0, result.n_motifs, 1 + result.n_motifs // 6))
    style.legend(stack.ax, style.swatches(palette, linewidth=4), names)
    return style.titled(stack.ax, title)


def discords(
    result: Discords, *, score: bool = True, channel: Any = None, title: str = "", ax: Axes | None = None
) -> Axes:
    """A recording with its discords shaded and numbered, in red on the channels that make them, and the anomaly score.

    Times that have no score, such as gaps, are shaded grey.

    Parameters
    ----------
    result : from `cycles.discords`
    score : whether to draw the score, which under DTW takes far longer to compute than the discords
    channel : the position or name of a channel to draw, or a list of them; by default up to 24, which include those
        that make the discords
    title : of the picture
    ax : the axes to draw on; by default those of a new figure

    Returns
    -------
    The axes.
    """
    windows: Subsequences = result._neighbors.windows
    X, made_of, bounds = _as_collection(windows.recording), _positions(result), windows.bounds(result._starts)
    stack = _backdrop(X, _shown(X, channel, made_of), ax, ["anomaly score"] * checks.flag("score", score))
    handles: dict[str, Any] = {"discord": Patch(color=style.ALERT, alpha=0.3)}
    for number, channels in enumerate(made_of):
        _highlight(stack, X, bounds[[number]], channels, style.ALERT)
    _shade(stack, spans := _spans(stack, bounds), style.ALERT)
    _number(stack, np.array([left + width / 2 for left, width in spans[:MOST_NUMBERED]]))
    if len(unscored := runs_of(result._neighbors.left_out())):
        _shade(stack, _spans(stack, unscored), style.GREY)
        handles["left out"] = Patch(color=style.GREY, alpha=0.3)
    if score:
        stack.panels[-1].plot(stack.positions, result._neighbors.sample_scores, color=INK, linewidth=0.9)
        handles["usual score"] = stack.panels[-1].axhline(
            result.usual_distance, color=INK, linestyle=":", linewidth=0.9
        )
    style.legend(stack.ax, list(handles.values()), handles)
    if title:
        stack.ax.set_title(style.text(title), pad=18)  # above the numbers
    return stack.ax


def _as_collection(recording: Recording) -> Collection:
    """With the user's rows for times if it has none, since `missing=` may have dropped some."""
    clock, values = recording.clock, recording.values
    times = clock.rows if clock.times is None else clock.times
    return Collection(values, np.array([0, len(values)]), None, recording.channel_names, times, clock.zone)


def _positions(result: Motifs | Discords) -> list[list[int]]:
    names = result.channel_names
    return [[names.index(channel) if names else channel for channel in own] for own in result.channels]


def _shown(X: Collection, channel: Any, made_of: list[list[int]]) -> Any:
    if channel is not None or X.n_channels <= MOST_PANELS:
        return channel
    wanted = dict.fromkeys([*(j for own in made_of for j in own), *range(MOST_PANELS)])
    return sorted(list(wanted)[:MOST_PANELS])


def _backdrop(X: Collection, channel: Any, ax: Axes | None, below: list[str]) -> Stack:
    """The recording in grey, so that any colour stands out."""
    earlier = set(ax.lines) if ax else set()
    stack = draw_stacked(X, channel, ax, below=below)
    for line in {line for panel in stack.panels for line in panel.lines} - earlier:
        line.set_color(style.GREY)
    return stack


def _highlight(stack: Stack, X: Collection, bounds: Ints, channels: list[int], colour: str) -> None:
    rows = np.minimum(bounds[:, :1] + np.arange(bounds[0, 1] - bounds[0, 0] + 1), len(X.values) - 1)
    across = stack.positions[rows]
    across[:, -1] = np.nan  # ends each occurrence's line
    for panel, j in zip(stack.panels, stack.channels, strict=False):
        if j in channels:
            panel.plot(across.ravel(), X.values[rows.ravel(), j], color=colour, linewidth=1)


def _spans(stack: Stack, bounds: Ints) -> list[tuple[float, float]]:
    """The left end and the width of each stretch."""
    lefts: Floats = stack.positions[bounds[:, 0]]
    return list(zip(lefts, stack.positions[bounds[:, 1] - 1] - lefts, strict=True))


def _shade(stack: Stack, spans: list[tuple[float, float]], colour: str) -> None:
    for left, width in spans:
        stack.ax.axvspan(left, left + width, color=colour, alpha=0.15, linewidth=0.8)


def _number(stack: Stack, middles: Floats) -> None:
    """Write each one's number above the axes; those too near to be read apart share a label."""
    order, look = np.argsort(middles), {"ha": "center", "va": "bottom", "color": style.ALERT, "fontsize": "small"}
    apart = np.flatnonzero(np.diff(middles[order]) > LABEL_WIDTH * np.ptp(stack.positions)) + 1
    for group in filter(len, np.split(order, apart)):
        label = ",".join(map(str, group))
        stack.ax.text(middles[group].mean(), 1, label, look, transform=stack.ax.get_xaxis_transform())


def _overlaid(result: Motifs, motif: int, channel: Any, colour: str, ax: Axes | None) -> Axes:
    windows, made_of = result._windows, _positions(result)[motif]
    occurrences = windows.take(result._starts[result.labels == motif][:MOST_OVERLAID]).to_array()
    ax, panels, shown = channel_panels(_as_collection(windows.recording), channel, ax, width=7)
    for panel, j in zip(panels, shown, strict=True):
        look: dict[str, Any] = {"color": colour if j in made_of else style.GREY}
        for lines, width, opacity in ((occurrences[2:], 0.7, 0.25), (occurrences[:2], 1.4, 1)):
            if len(lines):
                panel.plot(lines[:, :, j].T, linewidth=width, alpha=opacity, **look)
    ax.set_xlabel("sample of the occurrence")
    return ax
