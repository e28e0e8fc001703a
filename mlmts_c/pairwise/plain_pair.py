"""The distance of two plain arrays, for a caller that asks for many short pairs, one at a time.

Making the measure and checking its parameters take longer than such a pair, so the kernel that they lead to is kept.
Whatever is not plainly right is left to the general way, which alone reports errors.
"""

from __future__ import annotations

import math
from functools import lru_cache
from typing import Any

import numpy as np

from mlmts_c.collection.validation import LARGEST_MAGNITUDE, SMALLEST_SCALE
from mlmts_c.measures import get_measure


def plain_distance(x: Any, y: Any, metric: Any, params: dict[str, Any]) -> float:
    """A result that is not finite leaves the pair to the general way."""
    if not (type(x) is type(y) is np.ndarray and type(metric) is str and x.ndim == y.ndim and 0 < x.ndim < 3):
        return math.nan
    n_channels = x.shape[1] if x.ndim == 2 else 1
    if not 0 < n_channels <= len(x) or (x.ndim == 2 and y.shape[1] != n_channels):
        return math.nan
    try:
        kernel = _kernel(metric, n_channels, **params)
    except TypeError:  # a parameter cannot be hashed, or is unknown
        return math.nan
    if kernel is None or x.dtype.kind not in "fiub" or y.dtype.kind not in "fiub":
        return math.nan
    x, y = x.astype(float, copy=False).ravel(), y.astype(float, copy=False).ravel()
    return kernel(x, y, SMALLEST_SCALE, LARGEST_MAGNITUDE) if x.flags.aligned and y.flags.aligned else math.nan


@lru_cache(maxsize=64, typed=True)
def _kernel(metric: str, n_channels: int, /, **params: Any) -> Any:
    return get_measure(metric, **params).pair_kernel(n_channels)
