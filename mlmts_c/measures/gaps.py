"""Lock-step distances between rows with missing values, and the words for a pair that has none in common."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from mlmts_c._kernels.lockstep import p_norms, reduce_rows, scale_up
from mlmts_c._utils.types import Floats
from mlmts_c.measures.base import Arrays

FILL = "fill the gaps, or leave out one of the two"


def with_presence(rows: Floats) -> Arrays:
    """The rows, along the last axis, and 64-bit words with a bit for each value that is there."""
    bits = np.zeros((*rows.shape[:-1], -(-rows.shape[-1] // 64) * 8), np.uint8)
    packed = np.packbits(rows == rows, axis=-1)
    bits[..., : packed.shape[-1]] = packed
    return Arrays(rows, bits.view(np.uint64))


def alike(a: Any, b: Any) -> tuple[Any, Any]:
    """Two representations, of which one or both are `with_presence`, so that both are."""
    return (a if isinstance(a, Arrays) else with_presence(a)), (b if isinstance(b, Arrays) else with_presence(b))


def values_of(batch: Any) -> Floats:
    return batch.parts[0] if isinstance(batch, Arrays) else batch


def common_norms(a: Arrays, b: Arrays, out: Floats, p: float, upper: bool) -> None:
    """The p-norms of the differences that two rows have, scaled up to all coordinates; NaN if they have none."""
    (x, x_bits), (y, y_bits) = a, b
    if p == 2:
        reduce_rows(x, y, out, "common_squares", upper=upper, root=True)
    elif p in (1, math.inf):
        reduce_rows(x, y, out, "common_absolutes" if p == 1 else "common_largest", upper=upper)
    else:
        p_norms(x, y, out, p, upper=upper, common=True)
    factors = np.r_[np.nan, (x.shape[1] / np.arange(1, 64 * x_bits.shape[1] + 1)) ** (1 / p)]
    scale_up(np.ascontiguousarray(x_bits), np.ascontiguousarray(y_bits), out, factors, upper=upper)


def nothing_in_common(x: Floats, y: Floats, per_channel: bool) -> str | None:
    """The cause and the cure, if two (time, channel) series of one length never have a value at the same time."""
    shared = ~np.isnan(x - y).all(axis=0)
    if not shared.any():
        return f"there is no time at which both have a value in the same channel; {FILL}"
    if per_channel and not shared.all():
        return (
            "in one of the channels there is no time at which both have a value; use a metric that takes the channels "
            f"together, such as 'dtw' or 'minkowski', or {FILL}"
        )
    return None
