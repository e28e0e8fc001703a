"""Distance matrices that the user supplies."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from scipy.spatial.distance import squareform

from mlmts_c.arrays import Floats, require_memory


def square_distances(D: Any) -> Floats:
    """A condensed or square matrix of finite, non-negative distances, in square form."""
    D = np.asarray(D, dtype=np.float64)
    n = len(D) if D.ndim == 2 else (1 + math.isqrt(1 + 8 * D.size)) // 2
    if n == 0 or D.shape not in ((n, n), (n * (n - 1) // 2,)):
        raise ValueError(
            f"expected a square or condensed distance matrix, but the shape is {D.shape}; "
            "for series, compute one with pdist(X, metric)"
        )
    if D.ndim == 1:
        require_memory(8 * n * n, f"the square matrix of {n:,} series", "take a sample of the series")
        D = squareform(D, checks=False)
    if not (D.min() >= 0 and D.max() < np.inf):
        i, j = np.argwhere(~(np.isfinite(D) & (D >= 0)))[0]
        raise ValueError(f"the distance between series {i} and {j} is {D[i, j]}; it must be finite and not negative")
    return D
