"""The k smallest distances of each row, gathered block by block."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from mlmts_c._kernels.blocks import keep_nearest
from mlmts_c.arrays import Floats, Ints, require_memory

Neighbors = tuple[Floats, Ints]


def no_neighbors(n: int, k: int) -> Neighbors:
    """The distances and positions of n rows before any candidate has been seen."""
    require_memory(16 * n * k, f"finding {k:,} neighbours of {n:,} series", "ask for fewer")
    return np.full((n, k), np.inf), np.full((n, k), np.iinfo(np.int64).max)


def nearest_of(blocks: Iterable[tuple[slice, slice, Floats]], found: Neighbors, skip_self: bool = False) -> Neighbors:
    """`found`, updated by each (rows, columns, distances). Of equals the earlier column comes first, and NaN last."""
    for rows, cols, values in blocks:
        keep_nearest(values, rows.start, cols.start, skip_self, *found)
    return found
