"""Derivative DTW, weighted DTW, amerced DTW and FastDTW."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlmts_c._kernels.magnitude import largest_magnitude
from mlmts_c._utils import checks
from mlmts_c._utils.memory import Copies
from mlmts_c.collection import Collection
from mlmts_c.measures.elastic import Averaging, Elastic, Windowed
from mlmts_c.measures.invariances import invariant_to
from mlmts_c.measures.spread import typical_variance
from mlmts_c.measures.weights import Weighted

_PLAIN_DTW = {"rule": "symmetric1", "cost": "sqeuclidean", "root": True}


@dataclass
class DerivativeDTW(Weighted, Windowed):
    """DTW between the series' slopes (Keogh and Pazzani, 2001).

    D = DTW(x′, y′), where DTW is the metric `dtw` and the slope at time t is
    x′_t = ((x_t − x_{t−1}) + (x_{t+1} − x_{t−1})/2)/2. The first and last times take their neighbour's slope, as
    published. aeon drops those two times instead, and takes no root. With gaps, a slope is missing if one of its three
    values is.

    Parameters
    ----------
    window, max_slope, weights : as in `dtw`.
    """

    peak_copies = Copies(series=3)
    name = "ddtw"
    degree = 1
    takes_gaps = True

    @property
    def invariances(self) -> frozenset[str]:
        return self._with_weights(invariant_to("series_offset", "channel_order"))

    def min_length(self, n_channels: int) -> int:
        return 3

    def _term_power(self) -> float:
        return 2

    def _rule(self, a: Collection, b: Collection) -> dict[str, Any]:
        return _PLAIN_DTW

    def _represent(self, X: Collection) -> Collection:
        x, first, last = X.values, X.offsets[:-1], X.offsets[1:] - 1
        slopes = np.empty_like(x)
        slopes[1:-1] = ((x[1:-1] - x[:-2]) + (x[2:] - x[:-2]) / 2) / 2
        slopes[first], slopes[last] = slopes[first + 1], slopes[last - 1]
        return X.with_values(slopes)


@dataclass
class WeightedDTW(Weighted, Averaging):
    """DTW whose costs grow with the difference in time (Jeong, Jeong and Omitaomu, 2011).

    D = √(min over paths of Σ w(|i − j|) ‖x_i − y_j‖²), where w(k) = 1/(1 + exp(−g (k − L/2))) and L is the longer
    length. It is the square root of aeon's `wdtw_distance`. Gaps are treated as in `dtw`.

    Parameters
    ----------
    window, max_slope, weights : as in `dtw`. These weights are those of the channels.
    g : how steeply w rises with the difference in time. With 0, all matches have the same weight.
    """

    g: float = 0.05
    name = "wdtw"
    takes_gaps = True
    degree = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        self.g = checks.number("g", self.g, 0)

    def _term_power(self) -> float:
        return 2

    def _rule(self, a: Collection, b: Collection) -> dict[str, Any]:
        longest = int(max(a.lengths.max(), b.lengths.max()))
        exponents = np.arange(-longest, longest + 1) * (-self.g / 2)
        # The smallest weight times a squared difference must keep all its digits.
        scale = min(
            max(largest_magnitude(np.nan_to_num(X.values) if X.keeps_gaps else X.values) for X in (a, b)) or 1, 1
        )
        if exponents[0] > (most := max(600 + 2 * math.log(scale), 1)):
            raise ValueError(
                f"with g={self.g:g} and a series of length {longest}, wdtw's costs near the diagonal are too small "
                f"to compute with; use g below {2 * most / longest:.2g}"
            )
        return _PLAIN_DTW | {"rule": "weighted", "weights": 1 / (1 + np.exp(exponents))}


@dataclass
class AmercedDTW(Weighted, Averaging):
    """DTW with a penalty for each step that warps (Herrmann and Webb, 2023).

    D = √(min over paths of Σ ‖x_i − y_j‖² + ω k), where k counts the path's steps that are not diagonal. It runs from
    "dtw" at ω = 0 to a lock-step distance for a large ω. Given the same penalty, it is the root of aeon's
    `adtw_distance`.

    Parameters
    ----------
    window, max_slope, weights : as in `dtw`. So are gaps, for which the penalties are scaled up with the costs.
    warp_penalty : ω, in the data's unit squared. By default it is Σ s_j², where s_j is the median of the fitted series'
        standard deviations in channel j. For one z-normalised channel that is 1, as in aeon.
    """

    warp_penalty: float | None = None
    name = "adtw"
    fits_one_series = takes_gaps = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.warp_penalty is not None:
            self.warp_penalty = checks.number("warp_penalty", self.warp_penalty, 0)

    @property
    def fitted(self) -> bool:
        return self.warp_penalty is None

    @property
    def degree(self) -> int | None:
        return None if self.warp_penalty else 1

    def _fit(self, X: Collection) -> None:
        if self.fitted:
            self.warp_penalty_ = typical_variance(X)

    def _term_power(self) -> float:
        return 2

    def _rule(self, a: Collection, b: Collection) -> dict[str, Any]:
        penalty = self.warp_penalty_ if self.warp_penalty is None else self.warp_penalty
        return _PLAIN_DTW | {"rule": "amerced", "alpha": penalty}


@dataclass
class FastDTW(Weighted, Elastic):
    """An upper bound on DTW in linear time (Salvador and Chan, 2007).

    D = √(Σ ‖x_i − y_j‖²) along a path that is found at half the resolution, recursively, and then refined. That path
    may not be the best one, so D is never below `dtw`. It saves time only on long series: the manual's page "Dynamic
    time warping" gives its error, and the length from which it is faster than the exact distance.

    Parameters
    ----------
    weights : as in `dtw`.
    radius : how far the refined path may leave the coarse one, in coarse cells. A larger radius is slower and more
        exact.
    """

    radius: int = 10
    name = "fastdtw"
    degree = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        self.radius = checks.integer("radius", self.radius)

    def pair_cost(self, a: Any, b: Any) -> float:
        return 16 * super().pair_cost(a, b)  # one lane in use, at every level

    def _cells(self, n: float, m: float) -> float:
        return min(n * m, (n + m) * (4 * self.radius + 4))

    def _term_power(self) -> float:
        return 2

    def _rule(self, a: Collection, b: Collection) -> dict[str, Any]:
        return _PLAIN_DTW | {"coarse_radius": self.radius}
