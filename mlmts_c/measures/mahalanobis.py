"""Distances in the metric of the series' own covariances."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from mlmts_c._kernels.elastic import Recurrence
from mlmts_c._kernels.mahalanobis import mean_distances
from mlmts_c._numerics.linalg import covariance_batches, covariances, eigen
from mlmts_c._utils import checks
from mlmts_c._utils.memory import Copies
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.collection import Collection
from mlmts_c.measures.base import Arrays, Measure, all_equal
from mlmts_c.measures.dtw import Warping
from mlmts_c.measures.invariances import OF_DIFFERENCES, invariant_to

RANK_CUTOFF = float(np.finfo(np.float64).eps) ** (2 / 3)
ROUNDING = 1e-14  # of a channel's level; a smaller variation or difference is none
# A mean within this many standard errors of 0 has been subtracted, even if the values were then rounded for a file.
CENTRED = 1e-3


def factors(covariance: Floats, inverse: bool = True) -> Floats:
    """W with WᵀW = C⁺, or C itself. The pseudo-inverse drops eigenvalues up to RANK_CUTOFF times the largest."""
    values, vectors = eigen(covariance)
    if inverse:
        values = np.divide(1, values, out=np.zeros_like(values), where=values > RANK_CUTOFF * values[..., :1])
    return np.ascontiguousarray(np.sqrt(np.maximum(values, 0))[..., None] * np.swapaxes(vectors, -1, -2))


def unit_free_factors(covariance: Floats, levels: Floats | float = 0) -> Floats:
    """W with WᵀW = S⁺R⁺S⁺, for the standard deviations S and the correlations R: C's inverse, if it has one."""
    deviations = np.sqrt(np.abs(np.diagonal(covariance, axis1=-2, axis2=-1)))
    weights = np.divide(1, deviations, out=np.zeros_like(deviations), where=deviations > ROUNDING * np.abs(levels))
    result = factors(covariance * weights[..., :, None] * weights[..., None, :])
    result *= weights[..., None, :]
    return result


def _moments(X: Collection) -> tuple[Floats, Floats]:
    means = np.empty((len(X), X.n_channels))
    return means, covariances(X, means=means)


def _first_rows(X: Collection) -> Floats:
    return X.values[X.offsets[:-1]]


def _share_their_mean(X: Collection, first: Floats) -> bool:
    """Whether, as far as rounding lets one tell, all series of X have the mean of the series `first`."""
    level = first.mean(axis=0)
    means, matrices = _moments(X)
    deviations = np.sqrt(np.diagonal(matrices, axis1=1, axis2=2))
    centred = np.maximum(np.abs(means), np.abs(level)) <= CENTRED * deviations / np.sqrt(X.lengths)[:, None]
    return bool((centred | (np.abs(means - level) <= ROUNDING * (np.abs(level) + deviations))).all())


class _OwnCovariances(Measure):
    """A measure whose unit of length is the variation of the two series that it compares."""

    unit_free_ = False  # a model that was stored without it judges the rank on covariances

    def _factors(self, covariance: Floats, levels: Floats | float = 0) -> Floats:
        return unit_free_factors(covariance, levels) if self.unit_free_ else factors(covariance)

    def _mark_constant_pairs(self, a: Arrays, b: Arrays, levels: Callable[[Any], Floats], out: Floats) -> None:
        """Two constant series have no unit, so their distance is not defined unless they are equal."""
        if self.unit_free_:
            rows, cols = (np.flatnonzero(~side.parts[1].any(axis=(1, 2))) for side in (a, b))
            if len(rows) and len(cols):
                differ = (levels(a.parts[0])[rows, None] != levels(b.parts[0])[cols]).any(axis=2)
                out[np.ix_(rows, cols)] = np.where(differ, np.nan, 0)

    def not_finite_cause(self, a: Any, b: Any) -> str:
        if len(a.parts) == 1 or a.parts[1].any() or b.parts[1].any():
            return super().not_finite_cause(a, b)
        return "both are constant, so no variance can measure their difference; leave one out, or use metric 'dtw'"


@dataclass
class Mahalanobis(_OwnCovariances):
    """The Mahalanobis distance between the series' means, averaged over their two covariances.

    D = (√(δ C_x⁻¹ δᵀ) + √(δ C_y⁻¹ δᵀ))/2, where δ is the difference between the two series' means and C_x and C_y are
    their channel covariances (Singhal and Seborg, 2005; eqs. (10) and (11) of López-Oriona and Vilar, 2023).

    Where a covariance is singular, its term leaves out the constant channels and takes the pseudo-inverse of the
    others' correlations, so the channels' units never matter. Two different constant series are an error, and so is a
    collection whose series all have the same mean, as z-normalised ones do.
    """

    peak_copies = Copies(matrices=1, thread_matrices=7)
    name = "mahalanobis"
    invariances = invariant_to("offset", "channel_scale", "channel_order")
    first_ = cast("Floats | None", None)  # one of the fitted series, if they all have the same mean

    def min_length(self, n_channels: int) -> int:
        return 2

    def compare(self, a: Arrays, b: Arrays, out: Floats, upper: bool) -> None:
        (a_means, a_factors), (b_means, b_factors) = a, b
        mean_distances(a_means, a_factors, b_means, b_factors, out, upper)
        self._mark_constant_pairs(a, b, np.asarray, out)

    def pair_cost(self, a: Any, b: Any) -> float:
        return 2.0 * self.n_channels_**2

    def _fit(self, X: Collection) -> None:
        self.unit_free_ = True
        alike = _share_their_mean(X[-1:], X[0]) and _share_their_mean(X, X[0])
        self.first_ = X[0].copy() if alike else None

    def _represent(self, X: Collection) -> Arrays:
        if self.first_ is not None and _share_their_mean(X, self.first_) and not all_equal(X, self.first_):
            raise ValueError(
                "metric 'mahalanobis' compares the series' means, but all have the same mean, as after "
                "z-normalisation; use the series as they were recorded, or a metric such as 'mahalanobis_dtw' or 'pca'"
            )
        means, result = _moments(X)
        for rows, _ in covariance_batches(X):
            result[rows] = self._factors(result[rows], means[rows])
        return Arrays(means, result)


@dataclass
class MahalanobisDTW(_OwnCovariances, Warping):
    """DTW with a squared Mahalanobis distance as its local cost.

    D = min over paths of Σ δ Q δᵀ, with δ = x_i − y_j and Q = (C_x⁻¹ + C_y⁻¹)/2, where C_x and C_y are the two series'
    channel covariances. No root is taken. This is eq. (12) of López-Oriona and Vilar (2023), after Mei, Liu, Wang and
    Gao, who learn Q instead. Singular covariances and constant series are treated as in `mahalanobis`.

    Parameters
    ----------
    window, max_slope, window_type, step_pattern, normalize, open_begin, open_end : as in `dtw`.
    M : a covariance matrix to use for all series, so that Q = M⁻¹.
    inverse : False uses the covariances themselves in place of their inverses, as R does.
    """

    M: Any = None
    inverse: bool = True
    peak_copies = Copies(matrices=1, thread_matrices=7)
    name = "mahalanobis_dtw"
    uses_blas = True

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.flag("inverse", self.inverse)
        if self.M is not None:
            M = np.array(self.M, ndmin=2)
            square = M.dtype.kind in "fiu" and M.shape == (len(M), len(M)) and np.isfinite(M).all()
            self.M = M = M.astype(np.float64) if square else M
            slack = 1e-10 * np.abs(M).max() if square else 0
            if not square or np.abs(M - M.T).max() > slack or np.linalg.eigvalsh(M)[0] < -slack:
                raise ValueError("M must be a covariance matrix: square, finite, symmetric and positive semi-definite")

    @property
    def invariances(self) -> frozenset[str]:
        if self.M is not None:
            return invariant_to("offset")
        return OF_DIFFERENCES | invariant_to("channel_scale") if self.inverse else OF_DIFFERENCES

    @property
    def degree(self) -> int | None:
        return 2 if self.M is not None else 0 if self.inverse else 4

    def min_length(self, n_channels: int) -> int:
        return 2 if self.M is None else 1

    def pair_cost(self, a: Any, b: Any) -> float:
        return 4 * super().pair_cost(a.parts[0], b.parts[0]) + self.n_channels_**3

    def compare(self, a: Any, b: Any, out: Floats, upper: bool) -> None:
        super().compare(a, b, out, upper)
        if self.M is None:
            self._mark_constant_pairs(a, b, _first_rows, out)

    def compare_nearest(self, a: Any, b: Any, out: Floats, nearest: Floats) -> None:
        super().compare_nearest(a, b, out, nearest)
        if self.M is None:
            self._mark_constant_pairs(a, b, _first_rows, out)

    def _factors(self, covariance: Floats, levels: Floats | float = 0) -> Floats:
        return super()._factors(covariance, levels) if self.inverse else factors(covariance, inverse=False)

    def _represent(self, X: Collection) -> Arrays:
        if self.M is None:
            result = covariances(X)
            for rows, batch in covariance_batches(X):
                result[rows] = self._factors(result[rows] * (2 if self.inverse else 0.5), _first_rows(batch))
            return Arrays(X, result)
        return Arrays(X.with_values(np.einsum("td,kd->tk", X.values - self.origin_, self.factor_)))

    def _fit(self, X: Collection) -> None:
        self.unit_free_ = self.inverse
        if self.M is not None:
            if len(self.M) != X.n_channels:
                raise ValueError(f"M is {len(self.M)} x {len(self.M)}, but the series have {X.n_channels} channel(s)")
            self.origin_, self.factor_ = X.values[0].copy(), self._factors(self.M)

    def _lengths(self, batch: Arrays) -> Ints:
        return batch.parts[0].lengths

    def _recurrence(self, a: Any, b: Any, **more: Any) -> Recurrence:
        own = {"a_factors": a.parts[1], "b_factors": b.parts[1]} if self.M is None else {}
        return super()._recurrence(a.parts[0], b.parts[0], **own)

    def _rule(self, a: Collection, b: Collection) -> dict[str, Any]:
        return self._steps("sqeuclidean")
