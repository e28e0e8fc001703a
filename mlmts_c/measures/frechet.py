"""The discrete Fréchet distance."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from mlmts_c._utils import checks
from mlmts_c.collection import Collection
from mlmts_c.measures.elastic import Windowed
from mlmts_c.measures.weights import Weighted


@dataclass
class Frechet(Weighted, Windowed):
    """The sum over channels of the discrete Fréchet distance.

    D = Σ_k min over paths of max |x[i, k] − y[j, k]|, where the maximum is over the pairs of times (i, j) on a warping
    path, and each channel has its own path. These are eqs. (3) and (4) of López-Oriona and Vilar (2023). For one
    channel it equals tslearn's `frechet`.

    Parameters
    ----------
    window, max_slope : limits on the warping, as in `dtw`.
    weights : the channels' weights, given as in `dtw`. Each multiplies its channel's differences.
    time_scale : τ, which makes differences in time count too: the cost of a pair becomes √(τ²(i − j)² + (x_i − y_j)²).
        R's default is 0.1.
    combine : "max" takes the largest cost on the path, and "sum" adds the costs.
    """

    time_scale: float = 0.0
    combine: str = "max"
    name = "frechet"
    per_channel = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self.time_scale = checks.number("time_scale", self.time_scale)
        checks.choice("combine", self.combine, ("max", "sum"))

    @property
    def degree(self) -> int | None:
        return None if self.time_scale else 1

    def _rule(self, a: Collection, b: Collection) -> dict[str, Any]:
        largest = self.combine == "max"
        if self.time_scale == 0:
            return {"rule": "frechet" if largest else "symmetric1", "cost": "manhattan"}
        rule = "timed_frechet" if largest else "summed_frechet"
        return {"rule": rule, "cost": "sqeuclidean", "alpha": self.time_scale, "root": largest}
