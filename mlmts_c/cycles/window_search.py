"""Exact nearest neighbours among a recording's windows under DTW, to which no matrix profile's running sums apply.

The windows are dealt into blocks like cards, so that each block is an even sample of the whole recording. The first
few blocks thus give every window a close neighbour, and the elastic kernels' lower bounds and early abandoning reject
most of the rest. Only one block of normalised windows exists at a time, so memory is linear in the recording.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from itertools import cycle

import numpy as np

from mlmts_c._utils.progress import Progress
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.cycles.subsequences import Subsequences
from mlmts_c.measures import get_measure

BLOCK_VALUES = 2**16  # of a block's windows, which then stay in the second cache
SMALLEST_BLOCK, LARGEST_BLOCK = 256, 2048
BATCH_VALUES = 2**18
SETTLED_AT_ONCE = 16
NOWHERE = -(2**62)  # a position that overlaps no window


class WindowSearch:
    """Searches among the usable windows. Of equally near neighbours the earlier wins, and a lacking one is at infinity.

    Attributes
    ----------
    starts : of the usable windows
    """

    def __init__(self, windows: Subsequences, progress: bool | None = False) -> None:
        self.windows, self.length, self.progress = windows, windows.length, progress
        self.starts = np.flatnonzero(windows.usable())
        self.width = self.length * windows.values.shape[1]
        radius = windows.radius
        self.measure = get_measure("minkowski", p=2) if radius is None else get_measure("dtw", window=radius)
        if len(self.starts):
            self.measure.fit(windows.take(self.starts[:1]))

    def neighbors(self, rows: Ints, rank: int = 1, shown: bool = False) -> tuple[Floats, Ints]:
        """The distance and the start of the rank-th neighbour of each window in `rows`.

        A neighbour overlaps neither the window nor any of its nearer neighbours.
        """
        avoided = rows[:, None]
        with closing(self._bar(rank * len(rows) * len(self.starts), shown)) as bar:
            for _ in range(rank):
                best, where = np.full(len(rows), np.inf), np.full(len(rows), NOWHERE)
                for block in self._blocks():
                    for part, D in self._distances(rows, block, best, avoided):
                        found, at = D.min(axis=1), block[D.argmin(axis=1)]
                        wins = (found < best[part]) | ((found == best[part]) & (at < where[part]))
                        best[part], where[part] = np.minimum(found, best[part]), np.where(wins, at, where[part])
                        bar.advance(D.size)
                avoided = np.column_stack([avoided, where])
        return best, np.maximum(where, -1)

    def closest_pair(self) -> tuple[float, int, int] | None:
        """The distance and the starts of the two nearest windows that do not overlap."""
        best, limits = (np.inf, 0, 0), np.full(len(self.starts), np.inf)
        waiting = np.ones(len(self.starts), dtype=bool)
        with closing(self._bar(len(self.starts) ** 2 // 2, True)) as bar:
            for block in self._blocks():
                rows = self.starts[waiting]
                for part, D in self._distances(rows, block, limits, rows[:, None]):
                    if (least := D.min()) <= best[0] and least < np.inf:
                        i, j = np.nonzero(least == D)
                        firsts, seconds = np.sort([rows[part][i], block[j]], axis=0)
                        first = firsts.min()
                        best = min(best, (float(least), int(first), int(seconds[firsts == first].min())))
                        limits[:] = least
                    bar.advance(D.size)
                waiting[self.starts.searchsorted(block)] = False  # the distance is symmetric
        return best if best[0] < np.inf else None

    def farthest(self, rank: int = 1) -> Iterator[tuple[float, int, int]]:
        """(distance, start, neighbour) of the windows farthest from their rank-th neighbour, none overlapping another.

        Each window keeps an upper bound of that distance, and is compared further only while the bound exceeds the
        largest exact distance, as in HOT SAX (Keogh, Lin and Fu 2005). Most drop out after a block or two.
        """
        starts, blocks = self.starts, self._blocks(SMALLEST_BLOCK)
        upper, neighbors = np.full(len(starts), np.inf), np.full(len(starts), -1)
        exact, free, dealt = np.zeros(len(starts), dtype=bool), np.ones(len(starts), dtype=bool), cycle(blocks)

        def leader() -> int | None:
            known = np.flatnonzero(free & exact)
            return int(known[upper[known].argmax()]) if len(known) else None

        def rivals() -> Ints:
            others, top = np.flatnonzero(free & ~exact), leader()
            if top is None:
                return others
            return others[(upper[others] > upper[top]) | ((upper[others] == upper[top]) & (others < top))]

        with closing(self._bar(0, True)) as bar:
            while free.any():
                while len(left := rivals()):
                    # Tightening many bounds and settling a few exactly get equal shares of the work.
                    floor = -np.inf if (top := leader()) is None else upper[top]
                    budget = SETTLED_AT_ONCE * len(starts) * (len(left) > SETTLED_AT_ONCE)
                    while budget > 0 and len(left):
                        block = next(dealt)
                        upper[left] = self._tightened(starts[left], block, upper[left], rank)
                        budget -= max(len(left), 4 * SETTLED_AT_ONCE) * len(block)
                        bar.advance(len(left) * len(block))
                        left = left[upper[left] >= floor]
                    left = rivals()
                    chosen = left[np.argsort(-upper[left], kind="stable")[:SETTLED_AT_ONCE]]
                    upper[chosen], neighbors[chosen] = self.neighbors(starts[chosen], rank)
                    exact[chosen], free[chosen] = True, neighbors[chosen] >= 0
                if (top := leader()) is not None:
                    yield float(upper[top]), int(starts[top]), int(neighbors[top])
                    free &= np.abs(starts - starts[top]) >= self.length

    def distances_from(self, start: int, others: Ints) -> Floats:
        """The distances of other windows from this one."""
        query, out = self._represented(np.array([start])), np.empty((1, len(others)))
        for part in self._batches(len(others), self.width):
            self.measure.compare(query, self._represented(others[part]), out[:, part], False)
        return out[0]

    def channel_squares(self, start: int, other: int) -> Floats:
        """Each channel's part of the squared distance between two windows."""
        a, b = (self.windows.take(np.array([at])) for at in (start, other))
        if not self.measure.has_path:
            return np.square(a.values - b.values).sum(axis=0)
        i, j = np.transpose(self.measure.path(self.measure.represent(a), self.measure.represent(b)))
        return np.square(a.values[i] - b.values[j]).sum(axis=0)

    def _tightened(self, rows: Ints, block: Ints, upper: Floats, rank: int) -> Floats:
        """No window overlaps two that are two lengths apart, so `rank` of those bound the rank-th neighbour."""
        upper = upper.copy()
        for part, D in self._distances(rows, block, upper, rows[:, None], rank):
            for _ in range(rank - 1):
                D[np.abs(block - block[D.argmin(axis=1), None]) < 2 * self.length - 1] = np.inf
            upper[part] = np.minimum(upper[part], D.min(axis=1))
        return upper

    def _distances(
        self, rows: Ints, block: Ints, limits: Floats, avoided: Ints, rank: int = 1
    ) -> Iterator[tuple[slice, Floats]]:
        """Batches of the rows' distances from a block, with infinity for windows that overlap the row's `avoided`.

        The smallest of a row is exact unless it exceeds the row's limit, which is read when its batch begins.
        """
        candidates = self._represented(block)
        # The kernel knows no exclusion, so it is asked for one more neighbour than can be excluded.
        overlapping = int((block.searchsorted(block + 2 * self.length - 1) - np.arange(len(block))).max())
        wanted = overlapping * (avoided.shape[1] + 2 * (rank - 1)) + 1
        for part in self._batches(len(rows), max(len(block), self.width)):
            D = np.empty((len(rows[part]), len(block)))
            nearest = np.repeat(limits[part, None], wanted, axis=1)
            self.measure.compare_nearest(self._represented(rows[part]), candidates, D, nearest)
            for centres in avoided[part].T:
                firsts, stops = block.searchsorted(centres - self.length + 1), block.searchsorted(centres + self.length)
                columns = firsts[:, None] + np.arange(overlapping)
                inside = columns < stops[:, None]
                D[inside.nonzero()[0], columns[inside]] = np.inf
            yield part, D

    def _blocks(self, size: int | None = None) -> list[Ints]:
        """Every so-many-th window, in an order in which each block falls between the earlier ones."""
        count = -(-len(self.starts) // (size or np.clip(BLOCK_VALUES // self.width, SMALLEST_BLOCK, LARGEST_BLOCK)))
        golden = np.argsort(np.argsort(np.arange(count) * (np.sqrt(5) - 1) / 2 % 1))
        return [self.starts[first::count] for first in golden]

    def _represented(self, starts: Ints) -> object:
        return self.measure.represent(self.windows.take(starts))

    def _bar(self, pairs: int, shown: bool) -> Progress:
        return Progress(pairs, "windows", self.progress if shown else False)

    @staticmethod
    def _batches(count: int, width: int) -> Iterator[slice]:
        size = max(16, BATCH_VALUES // width)
        return (slice(first, min(first + size, count)) for first in range(0, count, size))
