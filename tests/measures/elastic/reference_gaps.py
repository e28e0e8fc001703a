"""DTW with gaps as a plain loop over a full table, written from its definition."""

import math

import numpy as np

from .reference import COSTS, allowed


def local_cost(p, q, cost):
    """None for points with no channel in common."""
    both = ~np.isnan(p - q)
    if not both.any():
        return None
    power = {"sqeuclidean": 1, "euclidean": 0.5, "manhattan": 1, "chebyshev": 0}[cost]
    return COSTS[cost](p[both], q[both]) * (len(p) / both.sum()) ** power


def scale(x, y):
    return (len(x) + len(y)) / sum(not np.isnan(point).all() for point in [*x, *y])


def arow(x, y, cost="sqeuclidean", g=None, warp_penalty=0, **window):
    """Infinite if no path compares anything."""
    n, m = len(x), len(y)
    local = {(i, j): local_cost(x[i], y[j], cost) for i in range(n) for j in range(m) if allowed(i, j, n, m, **window)}
    table = {(-1, -1): (0.0, True)}  # the total, and whether nothing has been compared so far
    for (i, j), own in local.items():
        before = [((i - 1, j - 1), 0)]
        if own is not None:
            before += [(cell, warp_penalty) for cell in [(i - 1, j), (i, j - 1)] if local.get(cell) is not None]
        total, blank = min(
            ((table[cell][0] + fee, table[cell][1]) for cell, fee in before if cell in table), default=(math.inf, True)
        )
        weight = 1 if g is None else 1 / (1 + math.exp(-g * (abs(i - j) - max(n, m) / 2)))
        table[i, j] = (total, blank) if own is None else (total + weight * own, False)
    total, blank = table[n - 1, m - 1]
    if blank:
        return math.inf
    return math.sqrt(total * scale(x, y)) if cost == "sqeuclidean" else total * scale(x, y)
