"""How far the rounding of the series can move an elastic or a lock-step distance.

The limits keep every sum in float32 below 15,000 terms, and so its relative error below 0.0009.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from mlmts_c._utils.types import Floats
from mlmts_c.collection import Collection
from mlmts_c.measures.base import Float32Form

MOST_STEPS, MOST_CHANNELS, MOST_VALUES = 7000, 1000, 200_000
# Under these rules a distance changes no faster than the costs along a path, which is not so with LCSS's threshold.
SUMS = ("symmetric1", "symmetric2", "weighted", "amerced", "summed_frechet", "erp", "msm", "twe")
MAXIMA = ("frechet", "timed_frechet")
NORM_ORDERS = {"sqeuclidean": 2, "euclidean": 2, "manhattan": 1, "chebyshev": math.inf}
KNOWN_SETTINGS = {"rule", "cost", "root", "norm", "normalize", "alpha", "weights"}
LEAST_WEIGHT = 0.01  # with smaller ones, the bound would trust few distances


def elastic_form(X: Collection, parts: int, coordinates: int, settings: dict[str, Any]) -> Float32Form | None:
    """For the points X of a recurrence with these settings."""
    rule, cost, root = settings["rule"], settings["cost"], settings.get("root", False)
    known = rule in SUMS + MAXIMA and cost in NORM_ORDERS and settings.keys() <= KNOWN_SETTINGS
    in_data_unit = (cost == "sqeuclidean") == (root or rule == "summed_frechet")
    if not (known and in_data_unit) or parts * coordinates > MOST_CHANNELS:
        return None
    if rule == "weighted" and settings["weights"].min() < LEAST_WEIGHT:
        return None
    # A path has at most n + m costs, counted with their weights, which symmetric2's norm divides out again.
    averaged = settings.get("normalize") and settings["norm"] == "N+M"
    power = 0 if rule in MAXIMA or averaged else 0.5 if root else 1
    gains = parts * coordinates ** (1 / NORM_ORDERS[cost]) * (2.0 * X.lengths) ** power
    gains[X.lengths > min(MOST_STEPS, MOST_VALUES // coordinates)] = np.inf
    columns = np.arange(X.n_channels).reshape(parts, -1)
    origins = np.full(columns.shape, -1)
    for start in (0, coordinates) if rule == "twe" else (0,):  # TWE's points are followed by the ones before them
        origins[:, start : start + coordinates] = columns[:, :coordinates]
    return Float32Form(X, origins.ravel(), gains)


def lockstep_form(rows: Floats, p: float, groups: int = 1, gaps: bool = False) -> Float32Form | None:
    """For the sum of the p-norms of the differences in each of some equal groups of columns."""
    n, width = rows.shape
    if width > MOST_VALUES or groups > MOST_CHANNELS:
        return None
    gains = np.full(n, groups * (width / groups) ** (1 / p))
    return Float32Form(Collection.unchecked(rows, np.arange(n + 1), keeps_gaps=gaps), np.arange(width), gains)
