"""Dynamic time warping, with every step pattern, window, open end and local cost."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import astuple, dataclass
from numbers import Real
from typing import Any

import numpy as np

from mlmts_c._kernels.elastic import Recurrence
from mlmts_c._utils import checks
from mlmts_c._utils.errors import InputError
from mlmts_c._utils.types import Floats
from mlmts_c.collection import Collection, offsets_of
from mlmts_c.measures.angles import BY_PERIOD, EARTH_DIAMETER, Circles, Globe
from mlmts_c.measures.elastic import Averaging, Windowed
from mlmts_c.measures.invariances import OF_DIFFERENCES, invariant_to
from mlmts_c.measures.step_patterns import STEP_PATTERNS
from mlmts_c.measures.weights import Weighted, by_channel, for_channels, is_positional

WINDOW_TYPES = ("sakoechiba", "slantedband", "itakura")
# The kernel's cost for each name. Those of angles are distances between points put on a circle or a sphere.
COSTS = {
    "sqeuclidean": "sqeuclidean",
    "euclidean": "euclidean",
    "manhattan": "manhattan",
    "chebyshev": "chebyshev",
    "haversine": "arc",
    "circular": "sqeuclidean",
    "cosine": "sqeuclidean",
    "correlation": "sqeuclidean",
    "abs_correlation": "unsigned_sqeuclidean",
    "canberra": "canberra",
    "signed_canberra": "signed_canberra",
}
_ANGULAR_COSTS = ("cosine", "correlation", "abs_correlation")
_NORM_COSTS = ("sqeuclidean", "euclidean", "manhattan", "chebyshev")
_PERIODIC_COSTS = ("haversine", "circular")
_LANE_COSTS = (*_NORM_COSTS, "arc")
_LANE_RULES = {"symmetric1": "symmetric1", "symmetric2": "symmetric2", "symmetricP0": "symmetric2"}


@dataclass
class Warping(Windowed):
    """The paths that DTW may take, whatever its local cost."""

    window_type: str | None = None
    step_pattern: str = "symmetric1"
    normalize: bool = False
    open_begin: bool = False
    open_end: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        norm = STEP_PATTERNS[checks.choice("step_pattern", self.step_pattern, STEP_PATTERNS)].norm
        for option in ("normalize", "open_end"):
            if checks.flag(option, getattr(self, option)) and norm is None:
                raise ValueError(
                    f"{option} needs a step pattern with a normalisation, such as 'symmetric2' or 'asymmetric'; "
                    f"{self.step_pattern!r} has none"
                )
        if checks.flag("open_begin", self.open_begin) and norm != "N":
            raise ValueError("open_begin needs a step pattern normalised by the query's length, such as 'asymmetric'")
        if self.window_type is not None:
            sized = checks.choice("window_type", self.window_type, WINDOW_TYPES) != "itakura"
            if sized != (self.window is not None) or self.max_slope is not None:
                raise ValueError(
                    f"window_type {self.window_type!r} takes {'a' if sized else 'no'} window, and no max_slope"
                )

    @property
    def symmetric(self) -> bool:
        closed = not (self.open_begin or self.open_end)
        return closed and self.window_type in (None, "sakoechiba") and STEP_PATTERNS[self.step_pattern].symmetric

    def not_finite_cause(self, a: Any, b: Any) -> str:
        n, m = int(self._lengths(a)[0]), int(self._lengths(b)[0])
        kind, size, slope = self._window()
        if self._has_path(n, m, (kind, size, slope)):
            return self._cause_in_gaps(a, b) or (
                "a local cost is infinite, or the values are too large; use another cost or rescale the series"
            )
        cause = f"there is no warping path between lengths {n} and {m}"
        if not self._has_path(n, m, (None, 0, 0)):
            return f"{cause} under step pattern {self.step_pattern!r}; use 'symmetric1' or 'symmetric2', or resample"
        if self.window is None or not self._has_path(n, m, (kind, n + m, slope)):
            return f"{cause} within the Itakura parallelogram; use a window instead, or resample the series"
        least = bisect_left(range(n + m), True, key=lambda size: self._has_path(n, m, (kind, size, slope)))
        return f"{cause} within a band of {self.window:g}; the smallest band that works for them is {least}"

    def _has_path(self, n: int, m: int, window: tuple[str | None, float, float]) -> bool:
        a, b = (Collection(np.zeros((length, 1)), offsets_of([length])) for length in (n, m))
        out = np.empty((1, 1))
        Recurrence(a, b, parts=1, coordinates=1, window=window, **self._steps("sqeuclidean")).fill(out)
        return bool(np.isfinite(out[0, 0]))

    def _check_window(self) -> None:
        if self.window_type is None:
            super()._check_window()
        else:
            self.window = checks.number("window", self.window, 0)

    def _window(self) -> tuple[str | None, float, float]:
        kind, size, slope = super()._window()
        return self.window_type or kind, size, slope

    def _steps(self, cost: str) -> dict[str, Any]:
        pattern = STEP_PATTERNS[self.step_pattern]
        settings = {"cost": cost, "norm": pattern.norm, "normalize": self.normalize}
        if self.step_pattern in _LANE_RULES and cost in _LANE_COSTS and not self.open_end:
            return settings | {"rule": _LANE_RULES[self.step_pattern]}
        ends = {"open_begin": self.open_begin, "open_end": self.open_end}
        return settings | ends | {"rule": "pattern", "moves": pattern.moves}


@dataclass
class DTW(Weighted, Warping, Averaging):
    """Dynamic time warping, with one path for all channels.

    A warping path matches the times i of x with the times j of y, in order, from the first pair to the last. By default
    D = √(min over paths of Σ ‖x_i − y_j‖²). This equals the DTW of tslearn and of dtaidistance, and the square root of
    aeon's.

    With cost="euclidean" it is eq. (8) of López-Oriona and Vilar (2023), the dependent DTW of Shokoohi-Yekta et al.
    (2017). Adding step_pattern="symmetric2" gives the distance of R's dtw package and of dtw-python.

    Parameters
    ----------
    window : the radius of a Sakoe-Chiba band, in samples. The band is widened by the difference in length, as in
        tslearn, so it always holds a path. The time taken is in proportion to its width.
    max_slope : the steepest slope of an Itakura parallelogram, which is widened in the same way. If `window` is given
        too, both apply.
    window_type : in place of those two, a window of R's dtw package: "sakoechiba" or "slantedband", with `window` as
        the radius, or "itakura". If it holds no path, the error gives the smallest band that does.
    step_pattern : the steps that a path may take and their weights, named as in R's dtw package: "symmetric1",
        "symmetric2", "symmetricP0", "symmetricP05", "symmetricP1" or "symmetricP2"; "asymmetric", alone or with the
        same four endings; "typeIa" to "typeIVc"; "mori2006"; or "rigid". The first three are the fastest.
    normalize : whether to divide by the step pattern's normalisation, such as n + m for "symmetric2", before any root
        is taken. "symmetric1" has none.
    open_begin, open_end : whether the path may start, or end, at any time of the second series. The first is the query.
    weights : a number of at least 0 for each channel, or a dict by name or position in which the other channels have 1.
        A weight multiplies its channel's term in the cost, as in Σ_k w_k δ_k² or Σ_k w_k |δ_k|, so 0 leaves the channel
        out.
    cost : the cost of matching two points: "sqeuclidean" (with a root at the end), "euclidean", "manhattan",
        "chebyshev", "cosine", "correlation" (1 − r), "abs_correlation" (1 − |r|), "canberra", "signed_canberra" (which
        divides by |x + y|), "haversine" or "circular". The last two are described below.
    period : the value of a full turn, such as 360, 2π or 24. The cost "circular" requires it, as one number, as one for
        each channel with 0 for those that are not angles, or as a dict of the angles by name or position.

    Notes
    -----
    An asymmetric step pattern, an open end, "slantedband" and "itakura" make the distance depend on the order of the
    pair. The query is the first argument of `distance`, `cdist` and `neighbors`, and the earlier series in `pdist`.

    The cost "haversine" is the great-circle distance in kilometres, on a sphere of radius 6371.0088. The series must
    have two channels, latitude and longitude, in degrees. Names such as lat, lng or GPS_Longitude tell which is which;
    without names, the latitude comes first. Other names and values out of range are refused. So are values small enough
    to be radians, unless `period` is given.

    The cost "circular" is "sqeuclidean" for angles. A difference δ counts as the chord (P/π) sin(πδ/P), where P is
    `period`; this is nearly δ while δ is small. Under these two costs, barycenters are averaged on the sphere or the
    circle.

    With gaps (missing="keep"), a cost is taken over the channels that both points have, and scaled up to all channels.
    Points with no channel in common cost nothing, and the path passes them diagonally. The total is then multiplied by
    n + m over the number of time steps that have some value. This is DTW-AROW (Yurtman, Soenen, Meert and Blockeel,
    2023). It needs the step pattern "symmetric1", and a cost that is a norm, "haversine" or "circular". The scaling
    counts the channels, whatever their `weights`.
    """

    cost: str = "sqeuclidean"
    period: Any = None
    name = "dtw"
    takes_gaps = True

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.choice("cost", self.cost, COSTS)
        if self.weights is not None and self.cost not in (*_NORM_COSTS, "circular"):
            raise ValueError(f"the {self.cost} cost is no sum of the channels' differences, so it takes no weights")
        if self.period is None:
            if self.cost == "circular":
                raise InputError("the circular cost needs to know the unit of the angles", BY_PERIOD)
        elif self.cost not in _PERIODIC_COSTS:
            raise ValueError("period applies only to the costs 'circular' and 'haversine'")
        elif self.cost == "haversine" or isinstance(self.period, Real):
            self.period = checks.number("period", self.period, 1e-100, 1e100)
        else:
            self.period = by_channel("period", self.period)

    @property
    def invariances(self) -> frozenset[str]:
        if self.cost in _NORM_COSTS or (self.cost == "circular" and isinstance(self.period, float)):
            return self._with_weights(OF_DIFFERENCES)
        if self.cost in _PERIODIC_COSTS:
            return invariant_to(*["offset"] * (self.cost == "circular"))
        angular = self.cost in _ANGULAR_COSTS
        by_channel = self.per_channel or not angular
        return invariant_to("channel_order", *["series_scale"] * angular, *["channel_scale"] * by_channel)

    @property
    def degree(self) -> int | None:
        return None if self.cost in _PERIODIC_COSTS else int(self.cost in _NORM_COSTS)

    @property
    def weighs_channels(self) -> bool:
        return self.weights is not None or self.has_angles

    @property
    def has_angles(self) -> bool:
        return self.cost in _PERIODIC_COSTS

    @property
    def by_position(self) -> str | None:
        return "period" if is_positional(self.period) else super().by_position

    @property
    def has_subsequence_form(self) -> bool:
        own_rule = type(self)._rule is DTW._rule and type(self)._represent is DTW._represent
        return own_rule and not self.per_channel and astuple(self) == astuple(DTW())

    def pair_kernel(self, n_channels: int) -> Callable[[Floats, Floats, float, float], float] | None:
        if self.cost not in _NORM_COSTS or self.weights is not None:
            return None
        point = self.fit_represent(Collection(np.zeros((1, n_channels)), offsets_of([1])))
        return self._recurrence(point, point).between

    def refusal_of_gaps(self) -> str | None:
        if self.cost not in (*_NORM_COSTS, *_PERIODIC_COSTS):
            return f"the {self.cost} cost needs every value, unlike 'sqeuclidean'"
        if self.step_pattern != "symmetric1":
            return f"DTW with gaps is defined for the step pattern 'symmetric1' only, not {self.step_pattern!r}"
        return super().refusal_of_gaps()

    def barycenter_step(self, center: Floats, members: Collection) -> tuple[Floats, Floats]:
        if self._steps(COSTS[self.cost])["rule"] == "pattern":
            raise ValueError(
                "barycenter averaging needs step_pattern 'symmetric1' or 'symmetric2', closed ends and a cost other "
                "than abs_correlation and Canberra's; use medoids instead"
            )
        return super().barycenter_step(center, members)

    def on_surface(self, X: Collection, blend: Callable[[Collection], Floats]) -> Floats:
        """The rows that `blend` interpolates or averages from X, with its angles taken as points in space."""
        return self._from_averaged(blend(X.with_values(self._averaged(X))), X)

    def _rule(self, a: Collection, b: Collection) -> dict[str, Any]:
        if self.cost == "haversine":
            return self._steps("arc") | {"diameter": EARTH_DIAMETER}
        return self._steps(COSTS[self.cost]) | {"root": self.cost in ("sqeuclidean", "circular")}

    def _adopt(self, X: Collection) -> None:
        super()._adopt(X)
        if self.cost == "haversine":
            self.surface_: Globe | Circles = Globe.of(X, self.period)
        elif self.cost == "circular":
            periods = (self.period,) * X.n_channels if isinstance(self.period, float) else self.period
            self.surface_ = Circles(for_channels("period", periods, X, 0.0))

    def _term_power(self) -> float:
        return 1 if self.per_channel or self.cost in ("manhattan", "chebyshev") else 2

    def _prepared(self, X: Collection) -> Collection:
        return super()._prepared(X.with_values(self._averaged(X)) if self.has_angles else X)

    def _point_shape(self) -> tuple[int, int]:
        parts, coordinates = super()._point_shape()
        return parts, 3 if self.cost == "haversine" else 2 * coordinates if self.cost == "circular" else coordinates

    def _averaged(self, X: Collection) -> Floats:
        return self.surface_.points(X) if self.has_angles else X.values

    def _from_averaged(self, means: Floats, members: Collection) -> Floats:
        return self.surface_.values(means, members) if self.has_angles else means

    def _represent(self, X: Collection) -> Collection:
        if self.cost not in _ANGULAR_COSTS:
            return X
        points = X.values[:, :, None] if self.per_channel else X.values[:, None, :]
        if self.cost != "cosine":
            points = points - points[:, :, :1]
            points -= points.mean(axis=2, keepdims=True)
        norms = np.sqrt(2 * (points * points).sum(axis=2, keepdims=True))
        if not norms.all():
            row = int(norms.min(axis=1).argmin())
            i = int(np.searchsorted(X.offsets, row, side="right")) - 1
            cause = "is zero" if self.cost == "cosine" else "has no two different channels"
            raise ValueError(
                f"{X.label(i)} {cause} at time {row - X.offsets[i]}, where the {self.cost} cost is not defined; "
                "use another cost"
            )
        return X.with_values((points / norms).reshape(X.values.shape))


@dataclass
class IndependentDTW(DTW):
    """Dynamic time warping of each channel by itself, summed over the channels.

    D = Σ_k DTW(x[:, k], y[:, k]), where each term is `dtw` of one channel, with its own path and its own root. This is
    the independent DTW of Shokoohi-Yekta et al. (2017). With cost="euclidean" it is eq. (6) of López-Oriona and Vilar
    (2023).

    Parameters
    ----------
    window, max_slope, window_type, step_pattern, normalize, open_begin, open_end, cost, period : as in `dtw`.
    weights : the channels' weights, given as in `dtw`. Each multiplies its channel's term in the sum.
    """

    name = "dtw_independent"
    per_channel = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.cost.endswith("correlation") or self.cost == "haversine":
            raise ValueError(f"cost {self.cost!r} is taken across channels, so it needs 'dtw'; use another cost")
