"""Edit distances. All take `window`, `max_slope` and `weights` as "dtw" does, and compare points by Euclidean distance.

Their thresholds and penalties are in the data's unit, so by default they are fitted to the collection. The multiples
of its spread were chosen by leave-one-out 1-NN accuracy on training sets; "Choosing a metric" gives the method.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from mlmts_c._utils import checks
from mlmts_c._utils.memory import Copies
from mlmts_c._utils.types import Floats
from mlmts_c.collection import Collection
from mlmts_c.measures.elastic import Averaging, Windowed, previous_rows
from mlmts_c.measures.invariances import OF_DIFFERENCES, invariant_to
from mlmts_c.measures.spread import typical_deviations, typical_radius
from mlmts_c.measures.weights import Weighted

# A little over half, or rounding would decide the many differences in quantised data that equal the threshold.
THRESHOLD_IN_RADII = 0.5 + 1e-9
STIFFNESS_IN_DEVIATIONS = 0.001


def _norms(rows: Floats) -> Floats:
    return np.sqrt(np.einsum("td,td->t", rows, rows))


def _cost(name: str, value: float | None, most: float = math.inf) -> float | None:
    return None if value is None else checks.number(name, value, 0, most)


@dataclass
class _Thresholded(Weighted, Windowed):
    epsilon: float | None = None
    substitution: ClassVar[float]
    norm: ClassVar[str]
    fits_one_series = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self.epsilon = _cost("epsilon", self.epsilon, 1e150)

    @property
    def fitted(self) -> bool:
        return self.epsilon is None

    @property
    def invariances(self) -> frozenset[str]:
        return self._with_weights(OF_DIFFERENCES | invariant_to("scale") if self.fitted else OF_DIFFERENCES)

    def _term_power(self) -> float:
        return 2

    def _fit(self, X: Collection) -> None:
        if self.fitted:
            self.epsilon_ = THRESHOLD_IN_RADII * typical_radius(X)

    def _represent(self, X: Collection) -> Collection:
        if self.fitted and not self.epsilon_ and typical_radius(X):
            raise ValueError(
                f"metric {self.name!r} takes its threshold from the spread of the series that it is fitted to, but "
                "those are constant; give its parameter epsilon a value"
            )
        return X

    def _rule(self, a: Collection, b: Collection) -> dict[str, Any]:
        epsilon = self.epsilon_ if self.epsilon is None else self.epsilon
        square = epsilon**2  # raised to the largest number whose root is still within epsilon
        while math.sqrt(larger := math.nextafter(square, math.inf)) <= epsilon:
            square = larger
        costs = {"alpha": square, "beta": self.substitution}
        return {"rule": "edit", "cost": "sqeuclidean", "norm": self.norm, "normalize": True} | costs


@dataclass
class LCSS(_Thresholded):
    """The share of points outside the longest common subsequence (Vlachos, Kollios and Gunopulos, 2002).

    D = (n + m − 2L)/(n + m), where L is the largest number of pairs of points that can be matched in order, each pair
    within `epsilon`. Given the same epsilon, for equal lengths it equals aeon's `lcss_distance` and 1 minus tslearn's
    `lcss`.

    Parameters
    ----------
    window, max_slope, weights : as in `dtw`.
    epsilon : the largest Euclidean distance at which two points match, in the data's unit. By default it is half the
        median radius of the fitted series. A series' radius is the upper quartile of its points' nonzero distances from
        its channel-wise median. If all are constant, they match only where they are equal.
    """

    name = "lcss"
    substitution = 2
    norm = "N+M"


@dataclass
class EDR(_Thresholded):
    """Edit distance on real sequences (Chen, Özsu and Oria, 2005), as a share of the longer length.

    D = E / max(n, m), where E is the least number of insertions, deletions and substitutions that bring every point
    within `epsilon` of its partner. Given the same epsilon, it equals aeon 1.7's `edr_distance`, except that aeon does
    not match points that are exactly epsilon apart.

    Parameters
    ----------
    window, max_slope, weights : as in `dtw`.
    epsilon : as in `lcss`.
    """

    name = "edr"
    substitution = 1
    norm = "longer"


@dataclass
class ERP(Weighted, Averaging):
    """Edit distance with real penalty (Chen and Ng, 2004).

    D = min over alignments of Σ ‖x_i − y_j‖ + Σ ‖z − g‖. The first sum is over the matched pairs, and the second over
    the points z of either series that are left unmatched. Given the same g, it equals aeon 1.7's `erp_distance`.

    Parameters
    ----------
    window, max_slope, weights : as in `dtw`.
    g : the value that an unmatched point is compared with: a number, or one for each channel. The default, 0, is the
        authors'. None takes each channel's mean over the fitted series, which suits series that lie far from 0.
    """

    g: float | tuple[float, ...] | None = 0.0
    peak_copies = Copies(series=2.5)
    name = "erp"
    fits_one_series = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.g is not None:
            values = tuple(checks.number("g", value) for value in np.ravel(self.g).tolist())
            self.g = values[0] if len(values) == 1 else values

    @property
    def fitted(self) -> bool:
        return self.g is None

    @property
    def invariances(self) -> frozenset[str]:
        if self.g is None:
            return super().invariances
        return invariant_to() if np.ptp(self.g) else self._with_weights(invariant_to("channel_order"))

    def _term_power(self) -> float:
        return 2

    @property
    def degree(self) -> int | None:
        return None if np.any(self.g) else 1

    def _fit(self, X: Collection) -> None:
        if self.fitted:
            self.g_ = np.einsum("td->d", X.values) / len(X.values)

    def _rule(self, a: Collection, b: Collection) -> dict[str, Any]:
        return {"rule": "erp", "cost": "euclidean"}

    def _represent(self, X: Collection) -> Collection:
        if isinstance(self.g, tuple) and len(self.g) != self.n_channels_:
            raise ValueError(f"g has {len(self.g)} values, but the series have {self.n_channels_} channel(s)")
        g = self.g_ if self.g is None else np.full((1, self.n_channels_), self.g)
        gaps = _norms(X.values - (g if self.g is None or self.weights is None else self._weighted(g)))
        return X.with_values(np.column_stack([X.values, gaps]))


@dataclass
class MSM(Weighted, Averaging):
    """Move-split-merge (Stefan, Athitsos and Das, 2013), summed over the channels.

    D = Σ_k MSM(x[:, k], y[:, k]), where MSM is the least total cost of the edits that turn one channel into the other.
    A move changes a value, and costs the size of the change. A split repeats a value and a merge joins two equal ones;
    each costs `c`. Given the same c, it equals aeon's `msm_distance` with independent=True.

    Parameters
    ----------
    window, max_slope : as in `dtw`.
    weights : given as in `dtw`; each multiplies its channel's values, before `c` is fitted or applied.
    c : the cost of a split or a merge, in the data's unit. By default it is the root mean square over the channels of
        s_j, the median of the fitted series' standard deviations in channel j. For z-normalised series that is 1, the
        usual value.
    """

    c: float | None = None
    peak_copies = Copies(series=6)
    name = "msm"
    per_channel = fits_one_series = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self.c = _cost("c", self.c)

    @property
    def fitted(self) -> bool:
        return self.c is None

    @property
    def degree(self) -> int | None:
        return None if self.c else 1

    def _fit(self, X: Collection) -> None:
        if self.fitted:
            self.c_ = math.hypot(*typical_deviations(X)) / math.sqrt(X.n_channels)

    def _split_cost(self) -> float:
        return self.c_ if self.c is None else self.c

    def _rule(self, a: Collection, b: Collection) -> dict[str, Any]:
        return {"rule": "msm", "cost": "manhattan", "alpha": self._split_cost()}

    def _represent(self, X: Collection) -> Collection:
        steps = X.values - previous_rows(X, 0)
        points = np.stack([X.values, np.sign(steps), self._split_cost() + np.abs(steps)], axis=2)
        return X.with_values(points.reshape(len(points), -1))


@dataclass
class TWE(Weighted, Averaging):
    """Time warp edit distance (Marteau, 2009), with stiffness `nu` and a penalty `lmbda` for each deletion.

    D is the least total cost of the matches and deletions that align the two series:

        matching x_i with y_j    ‖x_i − y_j‖ + ‖x_{i−1} − y_{j−1}‖ + 2ν|i − j|
        deleting x_i             ‖x_i − x_{i−1}‖ + ν + λ, and likewise for y_j

    Times are the sample numbers, and each series is preceded by a zero. Given the same nu and lmbda, it equals aeon's
    `twe_distance`.

    Parameters
    ----------
    window, max_slope, weights : as in `dtw`.
    nu, lmbda : ν and λ, in the data's unit. By default they are 0.001 and 1 times √(Σ s_j²), where s_j is the median of
        the fitted series' standard deviations in channel j. For one z-normalised channel those are the usual values.
    """

    nu: float | None = None
    lmbda: float | None = None
    peak_copies = Copies(series=3.5)
    name = "twe"
    fits_one_series = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self.nu, self.lmbda = _cost("nu", self.nu), _cost("lmbda", self.lmbda)

    @property
    def fitted(self) -> bool:
        return self.nu is None or self.lmbda is None

    @property
    def degree(self) -> int | None:
        return None if self.nu or self.lmbda else 1

    def _fit(self, X: Collection) -> None:
        if self.fitted:
            self.deviation_ = math.hypot(*typical_deviations(X))

    def _term_power(self) -> float:
        return 2

    def _stiffness(self) -> float:
        return STIFFNESS_IN_DEVIATIONS * self.deviation_ if self.nu is None else self.nu

    def _rule(self, a: Collection, b: Collection) -> dict[str, Any]:
        return {"rule": "twe", "cost": "euclidean", "alpha": self._stiffness()}

    def _represent(self, X: Collection) -> Collection:
        previous, penalty = previous_rows(X, 0), self.deviation_ if self.lmbda is None else self.lmbda
        deletion = _norms(X.values - previous) + (self._stiffness() + penalty)
        return X.with_values(np.column_stack([X.values, previous, deletion]))
