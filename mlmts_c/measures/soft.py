"""Soft-DTW and the global alignment kernel, which sum over all paths where DTW takes the best one."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlmts_c._utils import checks
from mlmts_c._utils.memory import Copies, require_memory
from mlmts_c._utils.threads import serial_blas
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.collection import Collection, offsets_of
from mlmts_c.measures.base import Arrays, all_equal
from mlmts_c.measures.elastic import Windowed
from mlmts_c.measures.invariances import OF_DIFFERENCES, invariant_to
from mlmts_c.measures.spread import pooled_radius, typical_variance
from mlmts_c.measures.weights import Weighted

SMALLEST_TEMPERATURE = 1e-305  # its inverse must be finite
# Rounding is about 1e-14 of the temperature for each step of a path, so squared differences must be well above that.
LEAST_CONTRAST = 1e-10
TABLE_BYTES_PER_CELL = 8
SEARCH_COPIES = 48  # of a barycenter, in L-BFGS


class SoftAlignment(Weighted, Windowed):
    """The divergence S(x, y) − (S(x, x) + S(y, y))/2 of a soft minimum S over all paths.

    A series is represented with its S(x, x). A window that is widened for unequal lengths holds more paths than it
    does for x against x, which would make the divergence negative. The own terms of such a pair are therefore taken
    in a band that is widened by at least as much on both sides, and with no parallelogram. Widening it by a power of 2
    leaves each series few such terms to compute.
    """

    has_path = False
    fits_one_series = True
    parameter: str  # the name of the one that sets the temperature
    unit_: float  # its default, or 0 if all the fitted points were equal
    flat_: Floats | None = None  # a fitted series, if they vary too little to show that a given parameter suits

    @property
    def fitted(self) -> bool:
        return getattr(self, self.parameter) is None

    def compare(self, a: Arrays, b: Arrays, out: Floats, upper: bool) -> None:
        (x, x_own), (y, y_own) = a, b
        self._recurrence(x, y).fill(out, upper)
        if self._window()[0] is None or (x.length is not None and x.length == y.length):
            out -= x_own[:, None] / 2 + y_own / 2
        else:
            gaps = np.abs(x.lengths[:, None] - y.lengths)
            x_halves = self._own_values(x, x_own, gaps) / 2
            out -= x_halves + (x_halves if a is b else self._own_values(y, y_own, gaps.T) / 2).T
        np.maximum(out, 0, out=out)

    def compare_nearest(self, a: Any, b: Any, out: Floats, nearest: Floats) -> None:
        self.compare(a, b, out, False)

    def pair_cost(self, a: Arrays, b: Arrays) -> float:
        x, y = a.parts[0], b.parts[0]
        return super().pair_cost(x, y) * (x.n_channels + 24) / (x.n_channels + 2)

    def not_finite_cause(self, a: Any, b: Any) -> str:
        return f"{self.parameter} is too small for values of this size; raise it, or use 'dtw'"

    def _term_power(self) -> float:
        return 2

    def _temperature(self) -> float:
        """What a squared difference is divided by in the exponent."""
        raise NotImplementedError

    def _default(self, X: Collection) -> float:
        raise NotImplementedError

    def _value(self) -> float:
        """The parameter, as given or as fitted."""
        return getattr(self, self.parameter) or self.unit_ or 1.0

    def _fit(self, X: Collection) -> None:
        if self.fitted:
            self.unit_ = self._default(X)
            return
        self.flat_ = X[0].copy() if _extent(X.values) < self._least_extent() else None
        if self.flat_ is not None and len(X) > 1:
            self._require_contrast(X.values)

    def _least_extent(self) -> float:
        return math.sqrt(LEAST_CONTRAST * self._temperature())

    def _require_contrast(self, points: Floats) -> None:
        if 0 < (extent := _extent(points)) < self._least_extent():
            raise ValueError(
                f"{self.parameter}={self._value():g} is so large for series whose values span {extent:.3g} that "
                f"metric {self.name!r} would give rounding noise; lower it, or leave it to be fitted"
            )

    def _represent(self, X: Collection) -> Arrays:
        if self.fitted and not self.unit_ and _extent(X.values):
            raise ValueError(
                f"metric {self.name!r} takes {self.parameter} from the spread of the series that it is fitted to, but "
                f"those are constant; give its parameter {self.parameter} a value"
            )
        if self.flat_ is not None and not all_equal(X, self.flat_):
            self._require_contrast(np.concatenate([self.flat_, X.values]))
        return Arrays(X, self._recurrence(X, X).pairs())

    def _own_windows(self, gaps: Ints) -> Iterator[tuple[tuple[str | None, float, float], Any]]:
        """Each window that the own terms of pairs with these differences in length need, and a mask of those pairs."""
        kind, radius, _ = own = self._window()
        if kind is None:
            yield own, np.ones(gaps.shape, dtype=bool)
            return
        gaps = np.minimum(gaps, 1) << (0 if self.window is None else np.frexp(gaps - 1)[1])
        for gap in np.unique(gaps).tolist():
            yield ((kind, radius + gap, 0) if gap else own), gaps == gap

    def _own_values(self, X: Collection, own: Floats, gaps: Ints) -> Floats:
        """S(x, x) for each series of X (rows) in its pair with each other series (columns)."""
        values, each = np.empty(gaps.shape), own.copy()
        for window, pairs in self._own_windows(gaps):  # the narrowest first
            if window != self._window():
                wanted = np.flatnonzero(pairs.any(axis=1))
                series = X[wanted]
                each[wanted] = self._recurrence(series, series, window=window).pairs()
            np.copyto(values, each[:, None], where=pairs)
        return values


@dataclass
class SoftDTW(SoftAlignment):
    """The soft-DTW divergence: a smooth DTW (Blondel, Mensch and Vert, 2021).

    Soft-DTW (Cuturi and Blondel, 2017) is S(x, y) = −γ log Σ exp(−Σ ‖x_i − y_j‖²/γ), where the outer sum is over all
    paths and the inner one along a path. It can be negative, and is not least where x = y; `soft_dtw` returns it. The
    metric is D = S(x, y) − (S(x, x) + S(y, y))/2, which is 0 for identical series and tends to the square of "dtw" as
    γ tends to 0. Given the same gamma, it equals tslearn's `soft_dtw_normalized`.

    D hardly sees a difference that is below √γ and changes sign at every step. The formula can then fall a little below
    0, chiefly with a window, and the metric gives 0. A smaller gamma tells such series apart.

    Parameters
    ----------
    window, max_slope : as in "dtw". Where lengths differ, S(x, x) and S(y, y) take no `max_slope`, and add the
        difference, rounded up to a power of 2, to `window`. Otherwise S(x, y) would count far more paths than they do,
        and D would be negative, as tslearn's can be.
    weights : as in "dtw".
    gamma : γ, in the data's unit squared; a larger one is smoother. By default it is Σ s_j², where s_j is the median of
        the fitted series' standard deviations in channel j. For one z-normalised channel that is 1, the usual value.
    """

    gamma: float | None = None
    name = "soft_dtw"
    parameter = "gamma"
    averages = ("soft",)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.gamma is not None:
            self.gamma = checks.number("gamma", self.gamma, 0, 1e300, ends="(]")

    @property
    def degree(self) -> int | None:
        return 2 if self.fitted else None

    def paired_values(self, X: Collection, Y: Collection, divergence: bool) -> Floats:
        """S, or D, between the series at each position. A collection of one series stands at every position."""
        values = self._recurrence(X, Y).pairs()
        if divergence:
            values -= self._paired_own(X, Y) / 2 + self._paired_own(Y, X) / 2
        return values

    def paired_gradients(self, X: Collection, Y: Collection, divergence: bool) -> tuple[Floats, Collection]:
        """The `paired_values`, and each one's gradient in x."""
        self.require_tables(X.lengths, Y.lengths, divergence)
        offsets = offsets_of(np.broadcast_arrays(X.lengths, Y.lengths)[0])
        copies = 3 if divergence else 1
        require_memory(8 * copies * offsets[-1] * X.n_channels, "the gradients", "take fewer series at a time")
        gradients = Collection.unchecked(np.empty((offsets[-1], X.n_channels)), offsets)
        values = self._recurrence(X, Y).pairs(gradients.values)
        if divergence:
            values -= self._paired_own(X, Y, gradients) / 2 + self._paired_own(Y, X) / 2
        return values, gradients

    def barycenter(self, start: Floats, members: Collection, max_iter: int, tol: float) -> tuple[Floats, bool]:
        """The series with a locally least sum of S from the members, by L-BFGS, and whether the search converged.

        That is when an iteration gains less than the share `tol` of all that has been gained. The least sum of D
        would not do: it zigzags, because D hardly sees that.
        """
        if self.weights is None:
            return self._barycenter(start, members, max_iter, tol)
        if not self.weights_.all():
            raise ValueError("a channel has no soft-DTW barycenter at a weight of 0; leave it out instead")
        centre, converged = self._barycenter(self._weighted(start), self._prepared(members), max_iter, tol)
        return centre / np.sqrt(self.weights_), converged

    def _barycenter(self, start: Floats, members: Collection, max_iter: int, tol: float) -> tuple[Floats, bool]:
        from scipy.optimize import minimize

        require_memory(SEARCH_COPIES * start.nbytes, "the search for a barycenter", "use shorter series")

        def objective(centre: Floats) -> tuple[float, Floats]:
            one = Collection.unchecked(centre, offsets_of([len(centre)]))
            values, gradients = self.paired_gradients(one, members, False)
            self.require_finite(values, "the barycenter and {}", members)
            return values.mean(), gradients.to_array().mean(axis=0)

        # In these units the first step, of length 1, is the one that would be exact if nothing were warped.
        first, slope = objective(start := np.ascontiguousarray(start))
        if not (size := float(np.abs(slope).max())):
            return start, True
        unit = size * float(np.linalg.norm(slope / size)) / 2
        reached = [0.0]

        def scaled(move: Floats) -> tuple[float, Floats]:
            value, gradient = objective(start + unit * move.reshape(start.shape)) if move.any() else (first, slope)
            return (value - first) / unit / unit, gradient.ravel() / unit

        def stop_if_settled(intermediate_result: Any) -> None:
            reached.append(intermediate_result.fun)
            if reached[-2] - reached[-1] <= tol * -reached[-1]:
                raise StopIteration

        options = {"maxiter": max_iter, "ftol": 0, "gtol": 0}
        with serial_blas:
            found = minimize(
                scaled, np.zeros(start.size), method="L-BFGS-B", jac=True, callback=stop_if_settled, options=options
            )
        return start + unit * found.x.reshape(start.shape), found.status != 1

    def require_finite(self, values: Floats, what: str, X: Collection) -> None:
        """`what` names a pair, given the label of its series in X."""
        if not np.isfinite(values).all():
            pair = what.format(X.label(int(np.isfinite(values).argmin())))
            raise ValueError(f"soft-DTW is not defined for {pair}: {self.not_finite_cause(None, None)}")

    def _paired_own(self, X: Collection, Y: Collection, gradients: Collection | None = None) -> Floats:
        """The term S(x, x) of each pair. Half its gradient, which is that in its first argument, leaves `gradients`."""
        values = np.empty(max(len(X), len(Y)))
        for window, pairs in self._own_windows(np.abs(X.lengths - Y.lengths)):
            series = X if len(X) == 1 or pairs.all() else X[pairs]
            own = None if gradients is None else np.empty(series.values.shape)
            values[pairs] = self._recurrence(series, series, window=window).pairs(own)
            if gradients is not None and len(X) == 1:
                gradients.values.reshape(len(values), *X.values.shape)[pairs] -= own
            elif gradients is not None:
                gradients.values[np.repeat(pairs, X.lengths)] -= own
        return values

    def require_tables(self, n: Any, m: Any, divergence: bool = False) -> None:
        """For the gradient between series of the lengths n and m. Threads that have no room are left idle."""
        n, m = np.broadcast_arrays(np.atleast_1d(n), m)
        width, gaps = 2 * self._window()[1] + 1, np.abs(n - m)
        cells = n * np.maximum(np.minimum(m, width + gaps), np.minimum(n, width + 4 * gaps) * divergence)
        i = int(cells.argmax())
        what = f"soft-DTW's gradient between series of lengths {n[i]:,} and {m[i]:,}"
        require_memory(TABLE_BYTES_PER_CELL * cells[i], what, "give a window")

    def _default(self, X: Collection) -> float:
        return typical_variance(X) or pooled_radius(X) ** 2

    def _temperature(self) -> float:
        return max(self._value(), SMALLEST_TEMPERATURE)

    def _rule(self, a: Collection, b: Collection) -> dict[str, Any]:
        unit = self._temperature() * math.log(2)
        return {"rule": "soft", "cost": "sqeuclidean", "alpha": 1 / unit, "beta": unit}


@dataclass
class GAK(SoftAlignment):
    """Minus the logarithm of the normalised global alignment kernel (Cuturi, 2011).

    The kernel k(x, y) is the sum over all paths of the product of g/(2 − g), where g = exp(−‖x_i − y_j‖²/(2σ²)), and
    D = −log(k(x, y)/√(k(x, x) k(y, y))). Unlike 1 minus the kernel, D keeps distant series apart. Given the same
    sigma, exp(−D) equals tslearn's `gak`; `gak_kernel` returns that, for a support vector machine.

    Parameters
    ----------
    window, max_slope, weights : as in the metric "soft_dtw".
    sigma : σ, in the data's unit. By default it is √T times the radius (see "lcss") of all the fitted points together,
        where T is the median length: Cuturi's rule, and near tslearn's `sigma_gak`, but with no random sample.
    """

    sigma: float | None = None
    name = "gak"
    parameter = "sigma"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.sigma is not None:
            self.sigma = checks.number("sigma", self.sigma, 0, 1e150, ends="(]")

    @property
    def invariances(self) -> frozenset[str]:
        return self._with_weights(OF_DIFFERENCES | invariant_to("scale") if self.fitted else OF_DIFFERENCES)

    def _peak_bytes(self, X: Collection) -> float:
        return Copies(series=2.5 * self.fitted).n_bytes(X)

    def _default(self, X: Collection) -> float:
        return pooled_radius(X) * math.sqrt(np.median(X.lengths))

    def _temperature(self) -> float:
        return min(max(2 * self._value() * self._value(), SMALLEST_TEMPERATURE), 1 / SMALLEST_TEMPERATURE)

    def _rule(self, a: Collection, b: Collection) -> dict[str, Any]:
        unit = math.log(2)
        return {"rule": "gak", "cost": "sqeuclidean", "alpha": 1 / (unit * self._temperature()), "beta": unit}


def _extent(points: Floats) -> float:
    """The largest difference between two values of one channel."""
    return float(np.ptp(points, axis=0).max())
