"""The pairs of windows of a matrix profile, cut into tiles for threads or into blocks for an executor.

csrc/profile/profile.h explains why neither the cuts nor their order can change the result.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from mlmts_c._kernels.profile import Neighbors, Windows, join_tiles, score_neighbors, squared_distances
from mlmts_c._utils.memory import require_memory
from mlmts_c._utils.progress import Progress
from mlmts_c._utils.threads import thread_count
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.pairwise.job import Block

TOP_EXPONENT = 400  # the largest value is scaled to this power of 2, where squares neither overflow nor underflow
LEAST_SIDE, SIDE, SIDE_IN_LENGTHS, SIDE_VALUES = 256, 8192, 16, 2**18
BLOCK_VALUES = 2**30  # pairs times channels: a few tenths of a second
TILES_PER_THREAD = 8


class Rules(NamedTuple):
    """What the neighbours of a window are. `subset` and `sizes` are as in profile.h."""

    length: int
    normalize: bool
    exclusion: int
    k: int = 1
    subset: int = 0
    sizes: int = 1


class Nearest(NamedTuple):
    distances: Floats  # (window, size, k)
    positions: Ints
    subsets: Any  # (window, size, k, channel), or None


@dataclass
class Join:
    """The windows of `a` against those of `b` or, if that is None, against each other. Both are (time, channel).

    `avoided` is (window of a, any number) positions, or -1, whose exclusion zones hold no neighbour of that window.
    """

    a: Floats
    b: Floats | None
    rules: Rules
    avoided: Ints | None = None

    def __post_init__(self) -> None:
        series = [self.a] if self.b is None else [self.a, self.b]
        self.width, self.shape = self.a.shape[1], tuple(len(x) - self.rules.length + 1 for x in (self.a, series[-1]))
        entry_bytes = 6 * 8 + (2 * self.width if self.rules.subset else 0)
        require_memory(
            4 * sum(x.nbytes for x in series) + self.shape[0] * self.rules.sizes * self.rules.k * entry_bytes,
            "the matrix profile",
            "ask for fewer neighbours or subsets, or take a part of the recording",
        )
        peaks = np.max([np.fmax.reduce(np.abs(x), axis=0, initial=0) for x in series], axis=0)
        self.exponent = TOP_EXPONENT - np.frexp(peaks if self.rules.normalize else peaks.max())[1]
        self.a, self.b = np.ldexp(self.a, self.exponent), None if self.b is None else np.ldexp(self.b, self.exponent)

    def nearest(self, known: Ints | None = None, progress: bool | None = None, executor: Any = None) -> Nearest:
        """`known` is the positions that were found when the recording had fewer windows."""
        rules, done = self.rules, 0 if known is None else len(known)
        rows, columns = self._windows()
        lists = Neighbors(self.shape[0], rules.sizes, rules.k, self.avoided)
        if known is not None:
            lists.positions[:done] = known
            score_neighbors(rows, columns, lists, rules.normalize, rules.subset)
        n, own = self.shape[0], self.b is None
        total = math.comb(n, 2) - math.comb(done, 2) if own else (n - done) * self.shape[1]
        with closing(Progress(total, "matrix profile", progress)) as bar:
            if executor is None:
                side = _tile_side(rules.length, self.width, total)
                tiles = _tiles(self.shape, side, own, done)
                batch = thread_count() * max(TILES_PER_THREAD, BLOCK_VALUES // (self.width * side**2))
                while some := list(islice(tiles, batch)):
                    _join(rows, columns, lists, lists if own else None, rules, some)
                    bar.advance(sum(tile.n_pairs for tile in some))
            else:
                self._join_on(executor, lists, done, bar)
        scores, subsets = score_neighbors(rows, columns, lists, rules.normalize, rules.subset)
        sizes = np.arange(rules.subset, rules.subset + rules.sizes)[:, None]
        distances = self._unscaled(scores / sizes if rules.subset else np.sqrt(scores))
        # Tied neighbours stand in order of position, which may differ from that of their last digits.
        return Nearest(np.maximum.accumulate(distances, axis=2), lists.positions, subsets)

    def channel_distances(self, starts: Ints, positions: Ints) -> Floats:
        """(pair, channel): each channel's own distance between these windows of `a` and of `b`."""
        return self._unscaled(np.sqrt(squared_distances(*self._windows(), self.rules.normalize, starts, positions)))

    def _windows(self) -> tuple[Windows, Windows]:
        rows = Windows(self.a, self.rules.length)
        return rows, rows if self.b is None else Windows(self.b, self.rules.length)

    def _unscaled(self, distances: Floats) -> Floats:
        rules = self.rules
        return distances * math.sqrt(rules.length) if rules.normalize else np.ldexp(distances, -self.exponent)

    def _join_on(self, executor: Any, lists: Neighbors, done: int, bar: Progress) -> None:
        from mlmts_c.pairwise.remote import compute_on

        with closing(compute_on(executor, self, _tiles(self.shape, self.block_side, self.b is None, done))) as results:
            for block, (keys, positions) in results:
                windows = np.r_[block.rows, block.cols][: len(keys)]
                keys = np.concatenate([lists.keys[windows], keys], axis=2)
                positions = np.concatenate([lists.positions[windows], positions.astype(np.int64)], axis=2)
                order = np.lexsort([positions, keys])[:, :, : self.rules.k]
                lists.keys[windows] = np.take_along_axis(keys, order, axis=2)
                lists.positions[windows] = np.take_along_axis(positions, order, axis=2)
                bar.advance(block.n_pairs)

    @cached_property
    def block_side(self) -> int:
        return max(math.isqrt(BLOCK_VALUES // self.width), 4 * self.rules.length)

    @property
    def block_shape(self) -> tuple[int, int]:
        """The numbers that the result of a block holds, as rows and columns."""
        return 4 * self.block_side, self.rules.sizes * self.rules.k

    def task(self, block: Block) -> Callable[[], Floats]:
        """The work of one block, which takes only its own samples along."""

        def stretch(values: Floats, windows: slice) -> _Stretch:
            avoided = self.avoided[windows] if self.avoided is not None and values is self.a else None
            return _Stretch(values[windows.start : windows.stop + self.rules.length - 1], windows.start, avoided)

        columns = stretch(self.a if self.b is None else self.b, block.cols)
        return partial(_join_block, stretch(self.a, block.rows), columns, self.rules, self.b is None)


class _Stretch(NamedTuple):
    values: Floats
    first: int
    avoided: Ints | None


def _join_block(a: _Stretch, b: _Stretch, rules: Rules, own: bool) -> Floats:
    """The keys and the positions of the rows' lists, followed in a self-join off the diagonal by the columns'."""
    shape = tuple(len(x.values) - rules.length + 1 for x in (a, b))
    diagonal = own and a.first == b.first
    rows, columns = (Windows(x.values, rules.length, x.first) for x in (a, b))
    lists = [Neighbors(shape[0], rules.sizes, rules.k, a.avoided)]
    if own and not diagonal:
        lists.append(Neighbors(shape[1], rules.sizes, rules.k, b.avoided))
    tiles = _tiles(shape, _tile_side(rules.length, a.values.shape[1], math.prod(shape)), diagonal)
    _join(rows, columns, lists[0], lists[-1] if own else None, rules, list(tiles))
    return np.concatenate([np.stack([part.keys, part.positions]) for part in lists], axis=1)


def _join(
    rows: Windows, columns: Windows, of_rows: Neighbors, of_columns: Neighbors | None, rules: Rules, tiles: list[Block]
) -> None:
    bounds = np.array([(t.rows.start, t.rows.stop, t.cols.start, t.cols.stop) for t in tiles], np.int64)
    join_tiles(rows, columns, of_rows, of_columns, rules.normalize, rules.subset, rules.exclusion, bounds)


def _tile_side(length: int, width: int, pairs: int) -> int:
    """Long beside a window, since each diagonal begins with a direct sum; but short enough to give all threads work.

    One thread gains from several tiles too, since each is pruned by all that the earlier ones found.
    """
    side = max(min(SIDE, SIDE_VALUES // width, math.isqrt(pairs // TILES_PER_THREAD)), SIDE_IN_LENGTHS * length)
    shared = math.isqrt(pairs // (TILES_PER_THREAD * thread_count())) if thread_count() > 1 else side
    return max(min(side, shared), LEAST_SIDE)


def _tiles(shape: tuple[int, ...], side: int, own: bool, done: int = 0) -> Iterator[Block]:
    """All pairs but those of the first `done` windows: with the other recording, or in a self-join with each other.

    A self-join begins with its diagonal, where near neighbours are likeliest, so that fewer pairs are offered later.
    """

    def cut(start: int, stop: int) -> list[slice]:
        return [slice(first, min(first + side, stop)) for first in range(start, stop, side)]

    new = cut(done, shape[0])
    if own:
        old = ((rows, cols) for rows in cut(0, done) for cols in new)
        later = ((rows, cols) for at, rows in enumerate(new) for cols in new[at + 1 :])
        pairs: Iterator[tuple[slice, slice]] = chain(zip(new, new, strict=True), old, later)
    else:
        pairs = ((rows, cols) for cols in cut(0, shape[1]) for rows in new)
    return (Block(number, rows, cols, own and rows == cols) for number, (rows, cols) in enumerate(pairs))
