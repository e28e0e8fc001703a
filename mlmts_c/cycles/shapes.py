"""Changes of shape: the test on the graph of `links`, and the placing of what it finds."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from mlmts_c._utils.types import Floats, Ints
from mlmts_c.cycles.evidence import Change, Track
from mlmts_c.cycles.links import (
    Window,
    block_distances,
    graph_of,
    pooled,
    scan,
    spread_over,
    statistics,
    windows_between,
)

MOST_BLOCKS, FEWEST_BLOCKS = 64, 20
BLOCK, SHORTEST_BLOCK = 14, 6  # samples, unless that makes too many blocks or too few
BLOCKS_IN_SEGMENT, BLOCKS_IN_MIDDLE = 4, 6
FEWEST_WINDOWS, MOST_WINDOWS, FEWEST_GIVEN_WINDOWS = 20, 1500, 12  # end to end in an interval
# The critical value, and what is added to it: over the root of the interval's samples, since short ones give the
# statistic a longer tail; for each factor of e in the number of such intervals; for windows of one length and not all
# together; and for a run of blocks with two ends. About one stationary recording in a thousand exceeds it.
CRITICAL, FOR_FEW_SAMPLES, FOR_MANY_TESTS, FOR_ONE_LENGTH, FOR_A_MIDDLE = 5.0, 95.0, 0.9, 1.0, 2.5
OF_DRIFT, AT_OWN_LAGS = (
    0.2,
    0.33,
)  # shares of the statistic: what drift leaves at equal lags, and what a change must add
SHORTEST_PART = 700  # samples; a segment's own blocks show all that a shorter part of it would
REACH, PLACES, REFERENCES = 2, 256, 1024  # in placing a change: blocks on each side, and windows near it and beyond


@dataclass
class ShapeTest:
    """The test of one channel's shape, or of all channels' together, within one segment.

    `size` is the number of values in the segment, which tells how many such tests there are. So false changes grow
    with the number of true ones, and not with the recording's length.
    """

    track: Track
    margin: int
    size: int
    length: int | None

    def changes(self, intervals: Ints, least: float) -> list[Change]:
        """Those that score more than `least`, at most one for each interval. They are placed to within a few blocks."""
        found = (self._change(start, stop) for start, stop in intervals.tolist())
        return [change for change in found if change and change.score > least]

    def _change(self, start: int, stop: int) -> Change | None:
        part = self.track.between(start, stop)
        n = len(part.samples)
        count, windows = min(MOST_BLOCKS, max(n // BLOCK, FEWEST_BLOCKS)), self._windows(n, n / MOST_WINDOWS)
        if n < count * SHORTEST_BLOCK or not windows:
            return None
        if 2 * (fewest := max(BLOCKS_IN_SEGMENT, math.ceil(self.margin * count / n))) > count:
            return None
        edges = np.arange(count + 1) * n // count
        graphs = [graph_of(part.values, window, count) for window in windows]
        tried = [(pooled(graphs), windows[0])] * (len(graphs) > 1) + list(zip(graphs, windows, strict=True))
        first, last = np.ogrid[: count + 1, : count + 1]
        middle = (first >= fewest) & (last - first >= BLOCKS_IN_MIDDLE)
        possible = ((first == 0) | middle) & (last - first >= fewest) & (last <= count - fewest)
        critical = CRITICAL + FOR_FEW_SAMPLES / math.sqrt(n) + FOR_MANY_TESTS * math.log(max(self.size / n, 1))
        proposed = []
        for i, (graph, window) in enumerate(tried):
            own = critical + FOR_ONE_LENGTH * (i > 0) + FOR_A_MIDDLE * (first > 0)
            scores = np.where(possible, scan(graph.excess) / own, -np.inf)
            a, b = divmod(int(scores.argmax()), count + 1)
            anywhere, at_own_lags = statistics(graph, a, b)
            score = min(anywhere, (at_own_lags - OF_DRIFT * anywhere) / AT_OWN_LAGS) / own[a, 0]
            proposed.append((max(float(score), 1e-3), a, b, window))
        score, a, b, window = max(proposed)
        # Of a middle that stands apart, the end with more beyond it; the other end is found in the next search.
        ends = (a, 0, b) if a > count - b else (b, a, count)
        at, low, high = (int(edges[block]) for block in ends)
        high = int(part.samples[high]) if high < n else stop
        around = int(part.samples[low]) if low else start, high
        return Change(
            score, int(part.samples[at]), "shape", part.channel, start, stop, n // count + window.length, around
        )

    def _windows(self, n: int, shortest: float) -> list[Window]:
        return windows_between(shortest, n / (FEWEST_GIVEN_WINDOWS if self.length else FEWEST_WINDOWS), self.length)

    def placed(self, change: Change) -> Change:
        """At the sample where the windows turn from being nearer to those before it to being nearer to those after."""
        part = self.track.between(*change.around)
        n, at = len(part.samples), int(part.samples.searchsorted(change.position))
        whole = len(self.track.between(change.start, change.stop).samples)
        windows = self._windows(whole, 0)
        reach = REACH * max(whole // MOST_BLOCKS, BLOCK)
        while True:
            low, high = max(at - reach, at // 2), min(at + reach, (at + n) // 2)
            useful = [window for window in windows if window.length <= min(reach, n)] or windows[:1]
            places = spread_over([[low, high]], min(PLACES, high - low))[0]
            gains = sum(_gains(part.values, window, places) for window in useful)
            gains = np.where((places[1:] >= self.margin) & (places[1:] <= n - self.margin), gains, -1)
            at = int(places[1 + gains.argmax()]) if gains.max() > 0 else at
            if high - low <= 4 * PLACES:
                return change._replace(position=int(part.samples[at]))
            reach //= 8


def _gains(x: Floats, window: Window, places: Ints) -> Floats:
    """For a split before each place but the first, the log likelihood ratio of a fall in how near the left is."""
    low, high, longest = places[0] - window.length, places[-1] + window.length, REFERENCES * window.step
    if (size := min(low, len(x) - high, longest)) < 1:
        return np.zeros(len(places) - 1)
    sides = [max(low - 4 * size, low - longest, 0), low], [high, min(high + 4 * size, high + longest, len(x))]
    references = spread_over(sides, min(REFERENCES, -(-4 * size // window.step)))
    left, right = np.sqrt(np.maximum(block_distances(x, window, places, references), 0), dtype=float).T
    lean = (right - left) / (right + left + 1e-3)
    lean -= lean.mean()
    count, before = len(lean), np.arange(1, len(lean))
    explained = np.maximum(lean.cumsum()[:-1], 0) ** 2 * count / (before * (count - before))
    independent = min(count, (high - low) / window.length)
    return -independent * np.log1p(-0.999 * explained / (np.square(lean).sum() + 1e-12))
