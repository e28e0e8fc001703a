"""A pairwise job and its blocks."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from mlmts_c._kernels.blocks import find_non_finite
from mlmts_c._utils.types import Floats
from mlmts_c.collection import label
from mlmts_c.measures import Measure

BLOCK_OPERATIONS = 4e9  # a few tenths of a second
SMALLEST_SIDE, LARGEST_SIDE = 32, 1024
SEARCH_WIDTH = 16  # in smallest sides
STRIP_HEIGHT = 64


class Block(NamedTuple):
    number: int
    rows: slice
    cols: slice
    upper: bool  # on the diagonal of a triangular job: only j > i holds a distance

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows.stop - self.rows.start, self.cols.stop - self.cols.start

    @property
    def n_pairs(self) -> int:
        rows, cols = self.shape
        return rows * (rows - 1) // 2 if self.upper else rows * cols


@dataclass
class Job:
    """The representations `a` against `b`. A triangular job has a = b and wants the pairs i < j only."""

    measure: Measure
    a: Any
    b: Any
    triangular: bool = False
    a_names: tuple[str, ...] | None = None
    b_names: tuple[str, ...] | None = None
    searching: bool = False  # for nearest neighbours, where pruning needs many candidates in a row
    dtype: Any = np.float64  # of its blocks, which is float32 only for a float32 measure

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the whole result."""
        n = len(self.a)
        return (n * (n - 1) // 2,) if self.triangular else (n, len(self.b))

    @cached_property
    def block_shape(self) -> tuple[int, int]:
        side = math.sqrt(BLOCK_OPERATIONS / max(self.measure.pair_cost(self.a, self.b), 1))
        side = min(max(int(side) // SMALLEST_SIDE, 1) * SMALLEST_SIDE, LARGEST_SIDE)
        if self.triangular and self.searching:
            height = min(side, STRIP_HEIGHT)
            return height, max(side * side // height, SEARCH_WIDTH * SMALLEST_SIDE)
        if self.triangular:
            return side, side
        width = max(side, SEARCH_WIDTH * SMALLEST_SIDE) if self.searching else side
        # A few series against many still make full-sized blocks.
        return max(1, side * side // min(width, len(self.b))), max(width, side * (side // len(self.a)))

    def blocks(self) -> Iterator[Block]:
        (height, width), n, m = self.block_shape, len(self.a), len(self.b)
        strips = [slice(i, min(i + height, n)) for i in range(0, n, height)]
        numbers = count()
        if diagonal_first := self.triangular and self.searching:
            # Every series then has a limit before any strip is pruned, and each strip tightens those of the later ones.
            yield from (Block(next(numbers), rows, rows, True) for rows in strips)
        for rows in strips:
            for j in range(rows.stop if diagonal_first else rows.start if self.triangular else 0, m, width):
                yield Block(next(numbers), rows, slice(j, min(j + width, m)), self.triangular and rows.start == j)

    def operands(self, block: Block) -> tuple[Any, Any]:
        rows, cols = block.shape
        a = self.a if rows == len(self.a) else self.a[block.rows]
        return a, a if block.upper else self.b if cols == len(self.b) else self.b[block.cols]

    def task(self, block: Block) -> Callable[[], Floats]:
        """The work of one block, which takes its own rows and columns along."""
        return partial(_compare_afresh, self.dtype, self.measure, *self.operands(block), block.upper)

    def check(self, block: Block, values: Floats) -> None:
        """Raise, naming the pair, if a distance is not a finite number."""
        if values.dtype != np.float64:
            if np.isfinite(values).all():
                return
            values = values.astype(np.float64)
        if not self.measure.allows_nan and (where := find_non_finite(values, block.upper)):
            i, j = block.rows.start + where[0], block.cols.start + where[1]
            other = "" if self.a is self.b else " of the second set"
            raise ValueError(
                f"the {self.measure.name!r} distance between {label('series', i, self.a_names)} and "
                f"{label('series', j, self.b_names)}{other} is not defined: "
                + self.measure.not_finite_cause(self.a[i : i + 1], self.b[j : j + 1])
            )


def _compare_afresh(dtype: Any, measure: Measure, a: Any, b: Any, upper: bool) -> Floats:
    return compare(measure, a, b, upper, np.empty(len(a) * len(b), dtype))


def compare(
    measure: Measure,
    a: Any,
    b: Any,
    upper: bool = False,
    buffer: Floats | None = None,
    nearest: Floats | None = None,
    column_limits: Floats | None = None,
) -> Floats:
    """A block's distances, in `buffer` if there is one. For the last two arguments, see `Measure.compare_mutual`."""
    rows, cols = len(a), len(b)
    out = np.empty((rows, cols)) if buffer is None else buffer[: rows * cols].reshape(rows, cols)
    if upper:
        out.fill(0)
    with measure.blas_scope():
        if nearest is None:
            measure.compare(a, b, out, upper)
        elif column_limits is None:
            measure.compare_nearest(a, b, out, nearest)
        else:
            measure.compare_mutual(a, b, out, nearest, column_limits)
    return out
