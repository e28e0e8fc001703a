"""The graph that links blocks of time by their windows' nearest neighbours, and the statistics of a split in it.

Within a regime a window's neighbours lie anywhere; across a change they stay on its own side. ClaSP (Ermshaus, Schäfer
and Leser 2023) scores that by a vote. Counting the links between blocks instead gives a matrix that adds up over
lengths of window, and whose scatter shows what chance can do, however the windows overlap.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from mlmts_c._kernels.changes import centred_windows, nearest_in_blocks
from mlmts_c._utils.types import Floats, Ints

POINTS = 16  # a longer window is averaged down to about as many
SHORTEST_WINDOW = 8
QUERIES, MOST_CANDIDATES = 8, 128  # windows of each block
NEIGHBOURS = 3  # blocks; the i-th nearest counts 1 / i
SOFTENING = 2.0  # times the usual variance of a window, which is added to its own before it is normalised
TIES = 2e-6  # noise in the distances, just above their rounding, which picks among equal windows at random
FRACTIONS = np.random.default_rng(0).random(2**16)


class Window(NamedTuple):
    points: int
    step: int

    @classmethod
    def of(cls, length: int) -> Window:
        step = -(-length // POINTS)
        return cls(round(length / step), step)

    @property
    def length(self) -> int:
        return self.points * self.step


def windows_between(shortest: float, longest: float, length: int | None) -> list[Window]:
    """Those of 8, 16, 32, ... samples, or else the one of the given length unless it is too long."""
    if length is not None:
        return [Window.of(length)] * (length <= longest)
    lengths = (SHORTEST_WINDOW << power for power in range(int(longest // SHORTEST_WINDOW).bit_length()))
    return [Window.of(length) for length in lengths if length >= shortest]


def spread_over(bounds: Any, count: int) -> Ints:
    """(stretch, count) samples: one from each equal part of each (start, stop), unevenly, lest they beat a cycle."""
    start, stop = np.asarray(bounds, float).T[:, :, None]
    fractions = np.resize(FRACTIONS[: len(start) * count], (len(start), count))
    places = np.floor((np.arange(count) + fractions * (count < stop - start)) * (stop - start) / count)
    return (start + places).astype(np.int64)


def block_distances(x: Floats, window: Window, queries: Ints, candidates: Ints) -> Any:
    """(query, block): how near the nearest of each block's candidates is. Windows are given by their middle samples.

    A window loses its mean, and its scale only in part: z-normalising would blow a quiet window's noise up to a shape.
    """
    middles = np.concatenate([queries.ravel(), candidates.ravel()])
    starts = np.clip(middles - window.length // 2, 0, len(x) - window.length)
    values, squares = centred_windows(x.reshape(len(x), -1), starts, *window)
    own = np.sort(squares[: queries.size], axis=0)
    usual = own[np.minimum((len(own) + (own == 0).sum(axis=0)) // 2, len(own) - 1), np.arange(own.shape[1])]
    values *= (1 / np.sqrt(squares + SOFTENING * usual + 1e-30))[:, :, None]
    values = values.reshape(len(values), -1)
    return nearest_in_blocks(values[: queries.size], values[queries.size :].reshape(*candidates.shape, -1))


def count_links(x: Floats, window: Window, bounds: Ints, excluded: Any) -> Floats:
    """(block, block): the weighted links from the first's windows to the second, of the pairs not `excluded`."""
    count, size = len(bounds), int(np.diff(bounds).max())
    queries = spread_over(bounds, min(QUERIES, size))
    candidates = spread_over(bounds, min(-(-size // window.step), MOST_CANDIDATES))
    distances = block_distances(x, window, queries, candidates)
    distances += _noise(*distances.shape)
    distances[excluded.repeat(queries.shape[1], axis=0)] = np.inf
    rows, links = np.arange(len(distances)), np.zeros(count**2)
    own = rows // queries.shape[1] * count
    for rank in range(1, min(NEIGHBOURS, max(count // 8, 1)) + 1):
        nearest = distances.argmin(axis=1)
        distances[rows, nearest] = np.inf
        links += np.bincount(own + nearest, minlength=count**2) / rank
    return links.reshape(count, count)


@lru_cache(4)
def _noise(rows: int, columns: int) -> Any:
    return np.resize(TIES * FRACTIONS[: rows * columns], (rows, columns)).astype(np.float32)


@lru_cache(4)
def lags_between(count: int) -> Ints:
    return np.abs(np.arange(count)[:, None] - np.arange(count))


class Graph(NamedTuple):
    """The links between blocks, by windows of one length or of several."""

    weights: Floats  # the root of the links both ways, which evens out their variance
    excess: Floats  # the weights less what the two blocks' totals explain
    allowed: Any  # the pairs of blocks whose windows do not overlap


def graph_of(x: Floats, window: Window, count: int) -> Graph:
    """Of `count` equal blocks, scaled so that the excess has a sum of squares of 1."""
    edges = np.arange(count + 1) * len(x) // count
    allowed = lags_between(count) > -(-window.length * count // len(x))
    links = count_links(x, window, np.column_stack([edges[:-1], edges[1:]]), ~allowed)
    weights, pairs = np.sqrt(links + links.T) * allowed, allowed.sum(axis=1)
    means = weights.sum(axis=1) / pairs
    excess = weights - means[:, None] * (means / means.mean()) * allowed
    means = excess.sum(axis=1) / pairs
    excess -= (means[:, None] + (means - means.mean())) * allowed
    scale = 1 / np.sqrt(np.square(excess).sum() + 1e-12)
    return Graph(weights * scale, excess * scale, allowed)


def pooled(graphs: list[Graph]) -> Graph:
    weights, excess, allowed = zip(*graphs, strict=True)
    return Graph(np.sum(weights, axis=0), np.sum(excess, axis=0), np.any(allowed, axis=0))


def scan(excess: Floats) -> Floats:
    """(start, stop): the excess within that run of blocks, in standard deviations if all pairs were independent."""
    count = len(excess)
    sums = np.zeros((count + 1, count + 1))
    sums[1:, 1:] = excess.cumsum(axis=0).cumsum(axis=1)
    own, sizes = sums.diagonal(), lags_between(count + 1)
    scale = count**2 / np.sqrt(2 * np.square(excess).sum() + 1e-12)
    return (own[:, None] + own - 2 * sums) * scale / np.maximum(sizes * (count - sizes), 1)


def statistics(graph: Graph, start: int, stop: int) -> tuple[float, float]:
    """Two t statistics for more links within the blocks from start to stop, and within the others, than between them.

    The first is of a regression of the excess on that pattern, with Bartlett's variance for errors that are alike in
    nearby blocks. The second compares only pairs at equal lags, since drift makes all links short and is no change.
    """
    weights, excess, allowed = graph
    count = len(excess)
    side = np.full(count, (start - stop) / count)
    side[start:stop] += 1
    pattern = side[:, None] * side * allowed
    size, gain = np.square(pattern).sum(), (excess * pattern).sum()
    errors = excess - gain / size * pattern
    sums = errors[2:] + errors[1:-1] + errors[:-2]
    sums = sums[:, 2:] + sums[:, 1:-1] + sums[:, :-2]
    variance = max(np.square(sums).mean() / 9, np.square(errors).mean()) / allowed.mean()
    variance = 2 * variance + 1e-12  # each pair is there twice
    across, lags = (side[:, None] * side < 0) * allowed, lags_between(count).ravel()
    across = across.ravel() - (np.bincount(lags, across.ravel()) / np.bincount(lags))[lags]
    at_own_lags = -(weights.ravel() * across).sum() / np.sqrt(variance * (np.square(across).sum() + 1e-12))
    return float(gain / np.sqrt(variance * size)), float(at_own_lags)
