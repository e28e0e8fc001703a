"""The segments of a recording, grouped into the states that they come back to.

Two segments are as far apart as the aspect in which they differ most: a channel's level, its spread, or a shape. Only
the aspects that change at some change point count, so channels of noise or drift do not, and neither do units.
"""

from __future__ import annotations

from itertools import count as counting
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import squareform

from mlmts_c._utils.errors import Cure
from mlmts_c._utils.labels import by_first_appearance
from mlmts_c._utils.memory import require_memory
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.cycles.evidence import ALL_CHANNELS, Change, Track, joint
from mlmts_c.cycles.links import count_links, lags_between, windows_between
from mlmts_c.cycles.segmentation import Segmenter, period_of, usual_period
from mlmts_c.cycles.steps import FAINTEST, deviations, without_spikes
from mlmts_c.measures.paa import paa

PIECES = 8  # of a segment, whose means show how well its own is known
STANDARD_ERRORS = 3  # a difference in level or spread counts beyond these
LEAST_SPREAD_ERROR = 0.03  # of the logarithm
EXCERPT, FEWEST_WINDOWS = 64, 6  # windows end to end, of each segment
CHANCE = 0.3  # over the root of their number: how far chance lowers the overlap of two segments' links
LINKS_ALIKE = 6  # the links of windows that overlap, which count as one
KEPT, ADDED = 12, 8  # segments whose shapes are compared at once
SAME_STATE = 0.5  # of the lower quartile of the distances across a change point


class Grouping(NamedTuple):
    bounds: Ints  # in samples
    labels: Ints
    distances: Floats  # from the state's most central segment
    prototypes: Floats


def find_regimes(segmenter: Segmenter, changes: list[Change], n_states: int | None, n_segments: int) -> Grouping:
    """By average linkage. Without `n_states` it stops before it joins what differs nearly as much as neighbours do."""
    values, count = segmenter.values, len(changes) + 1
    edges = np.array([0, *(change.position for change in changes), len(values)])
    bounds = np.column_stack([edges[:-1], edges[1:]])
    require_memory(40 * count**2, f"grouping {count:,} segments", Cure("for fewer", min_length=...))
    distances, labels = np.zeros((count, count)), np.zeros(count, np.int64)
    if changes:
        tracks = {track.channel: track for track in segmenter.tracks}
        for kind, channel in sorted(segmenter.aspects(changes)):
            track = joint(segmenter.tracks) if channel == ALL_CHANNELS else tracks[channel]
            parts = [track.between(start, stop) for start, stop in bounds]
            apart = _shape_distances(parts, segmenter.length) if kind == "shape" else _step_distances(parts, kind)
            np.maximum(distances, apart, out=distances)
        tree = linkage(squareform(distances, checks=False), "average")
        if n_states is None:
            n_states = 1 + int((tree[:, 2] > SAME_STATE * np.quantile(np.diagonal(distances, 1), 0.25)).sum())
        labels = _cut(tree, n_states)
    lengths, members = np.diff(edges), [np.flatnonzero(labels == state) for state in range(labels.max() + 1)]
    centres = np.array([own[(distances[np.ix_(own, own)] @ lengths[own]).argmin()] for own in members])
    prototypes = np.array([_prototype(segmenter, edges[i], edges[i + 1], n_segments) for i in centres])
    return Grouping(bounds, labels, distances[np.arange(count), centres[labels]], prototypes)


def _cut(tree: Floats, n_groups: int) -> Ints:
    return by_first_appearance(cut_tree(tree, n_groups)[:, 0])[0].astype(np.int64)


def _step_distances(parts: list[Track], kind: str) -> Floats:
    """log(1 + d), where d is the difference beyond chance, in the usual standard deviation of a segment's pieces."""
    means, variances = np.full((2, len(parts)), np.nan)
    for i, part in enumerate(parts):
        if len(part.values) >= PIECES:
            ends = len(part.values) // 16  # which may belong to the neighbours
            x = without_spikes(part.values[ends : len(part.values) - ends], period := period_of(part))
            x = x if kind == "level" else deviations(x, period, part.resolution)
            pieces = paa([x], PIECES).ravel()
            means[i] = pieces.mean() if kind == "level" else np.log(pieces.mean())
            variances[i] = pieces.var(ddof=1) / (1 if kind == "level" else pieces.mean() ** 2)
    least = parts[0].resolution / np.sqrt(12) + FAINTEST if kind == "level" else LEAST_SPREAD_ERROR
    usual = np.nanmedian(variances) + least**2
    errors = np.maximum(variances, usual) / PIECES
    beyond = (means[:, None] - means) ** 2 - STANDARD_ERRORS**2 * (errors[:, None] + errors)
    return np.log1p(np.sqrt(np.fmax(beyond, 0) / usual))  # a segment without values is like any other


def _shape_distances(parts: list[Track], length: int | None) -> Floats:
    """Many segments are taken a few at a time, and the longest of those that are most alike stands for them all."""
    kept: list[int] = []
    standing_for = np.arange(len(parts))
    for first in counting(0, ADDED):
        kept += range(first, min(first + ADDED, len(parts)))
        if len(kept) <= KEPT and first + ADDED < len(parts):
            continue
        distances = _separation([parts[i].values for i in kept], length)
        if first + ADDED >= len(parts):
            break
        groups = _cut(linkage(squareform(distances, checks=False), "average"), KEPT)
        longest = [max(np.compress(groups == g, kept), key=lambda i: len(parts[i].values)) for g in range(KEPT)]
        for i, group in zip(kept, groups, strict=True):
            standing_for[standing_for == i] = longest[group]
        kept = sorted(longest)
    places = np.searchsorted(kept, standing_for)
    return distances[np.ix_(places, places)]


def _separation(segments: list[Floats], length: int | None) -> Floats:
    """Twice the Bhattacharyya distance between the shares of each segment's neighbours that lie in each segment."""
    count, distances = len(segments), np.zeros((len(segments),) * 2)
    for window in windows_between(0, np.median([len(x) for x in segments]) / FEWEST_WINDOWS, length):
        size, gap = EXCERPT * window.length, window.length
        excerpts = [x[max(0, len(x) - size) // 2 :][:size] for x in segments]
        ends = np.cumsum([0, *map(len, excerpts)])
        cuts = [np.linspace(a, b, 1 + min(PIECES, (b - a) // gap), dtype=np.int64) for a, b in pairwise(ends)]
        bounds = np.concatenate([np.column_stack([own[:-1], own[1:]]) for own in cuts])
        owners = np.eye(count).repeat([len(own) - 1 for own in cuts], axis=0)
        overlapping = lags_between(len(bounds)) <= 1
        links = owners.T @ count_links(np.concatenate(excerpts), window, bounds, overlapping) @ owners / LINKS_ALIKE
        links += links.T
        totals = np.maximum(links.sum(axis=1, keepdims=True), 1e-9)
        roots = np.sqrt(links / totals)
        overlap = (roots[:, None] * roots).sum(axis=2) + CHANCE / np.sqrt(np.minimum(totals, totals.T))
        np.maximum(distances, -2 * np.log(overlap), out=distances)
    np.fill_diagonal(distances, 0)
    return distances


def _prototype(segmenter: Segmenter, start: int, stop: int, n_segments: int) -> Floats:
    """From the middle of a segment, one cycle or else `n_segments` samples. NaN for a channel that has no value."""
    parts = [track.between(start, stop) for track in segmenter.tracks]
    size = usual_period(period_of(part) for part in parts if len(part.values)) or n_segments
    prototype = np.full((n_segments, segmenter.values.shape[1]), np.nan)
    for j, x in enumerate(segmenter.values[start:stop].T):
        if len(x := x[~np.isnan(x)]):
            prototype[:, j] = paa([x[max(0, len(x) - size) // 2 :][:size]], n_segments).ravel()
    return prototype
