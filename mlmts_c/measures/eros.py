"""Eros, the extended Frobenius norm."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

import numpy as np
from numpy.typing import NDArray

from mlmts_c._kernels.reduction import eros_distances
from mlmts_c._numerics.linalg import covariances, unsigned_eigen
from mlmts_c._utils import checks
from mlmts_c._utils.memory import Copies
from mlmts_c._utils.types import Floats
from mlmts_c.collection import Collection
from mlmts_c.measures.base import Measure, all_equal
from mlmts_c.measures.invariances import ALL, OF_DIRECTIONS
from mlmts_c.measures.second_moments import (
    SAME_VARIANCE,
    SMALLEST_VARIANCE,
    require_directions,
    require_variation,
)

AGGREGATES: dict[str, Callable[..., Floats]] = {
    "mean": np.add.reduce,  # the weights are scaled to a sum of 1 afterwards
    "sum": np.add.reduce,
    "min": np.minimum.reduce,
    "max": np.maximum.reduce,
    "median": np.median,
    "sd": np.std,
}
TIED = 1e-12  # eigenvalues that differ by less than this share of the largest have no directions of their own
TIE_BREAK = 1e-8  # the weight of the collection's covariance, beside a series' own, in choosing such directions


@dataclass
class Eros(Measure):
    """The angles between two series' principal directions, weighted by the collection's eigenvalues.

    D = √(2 − 2 Σ_k w_k |u_k · v_k|), where u_k and v_k are the k-th eigenvectors of the two channel covariances (Yang
    and Shahabi, 2004; eqs. (32) to (34) of López-Oriona and Vilar, 2023). The weights w sum to 1 and come from the k-th
    eigenvalues of all the series that the metric is fitted to. Where a series has a repeated eigenvalue, as it does if
    it has more channels than rows, the collection's mean covariance chooses its directions there.

    It needs two channels, and a wholly constant series is an error. So is a collection that has no directions to tell
    apart: whitened series, or two z-normalised channels whose correlation has the same sign in every series.

    Parameters
    ----------
    method : how the eigenvalues become a weight: "mean", "sum", "min", "max", "median" or "sd".
    normalization : first divide each series' eigenvalues by their sum.
    cor : use correlations in place of covariances. Two channels then show only their correlation's sign: 0 or √2.

    Examples
    --------
    >>> from mlmts_c import distance
    >>> round(distance([[0, 1], [1, 3], [3, 4], [2, 0]], [[1, 0], [0, 1], [2, 4], [5, 2]], "eros"), 7)
    0.6269944
    """

    method: str = "mean"
    normalization: bool = False
    cor: bool = False

    peak_copies = Copies(matrices=3)
    name = "eros"
    min_channels = 2
    fitted = True
    tie_break_ = cast("Floats | None", None)  # a model that was stored without it leaves ties to rounding

    def __post_init__(self) -> None:
        self.method = checks.choice("method", self.method, AGGREGATES)
        self.normalization = checks.flag("normalization", self.normalization)
        self.cor = checks.flag("cor", self.cor)

    @property
    def invariances(self) -> frozenset[str]:
        return ALL if self.cor else OF_DIRECTIONS if self.normalization else OF_DIRECTIONS - {"series_scale"}

    def min_length(self, n_channels: int) -> int:
        return 2

    def fit_represent(self, X: Collection) -> Floats:
        self._adopt(X)
        with self.blas_scope():
            return self._fit_directions(X)

    def compare(self, a: Floats, b: Floats, out: Floats, upper: bool) -> None:
        eros_distances(a, b, self.weights_, out, upper)

    def decompose(self, X: Collection) -> tuple[Floats, Floats]:
        """Each series' eigenvalues, and its eigenvectors end to end."""
        return self._decompose(X, self._matrices(X))

    def _matrices(self, X: Collection) -> Floats:
        matrices = _correlations(X, covariances(X)) if self.cor else covariances(X)
        require_variation(X, np.diagonal(matrices, axis1=1, axis2=2).max(axis=1), self.name)
        return matrices

    def _decompose(self, X: Collection, matrices: Floats) -> tuple[Floats, Floats]:
        values, vectors = unsigned_eigen(matrices)
        if self.tie_break_ is not None and (tied := _ties(values).any(axis=1)).any():
            vectors[tied] = unsigned_eigen(matrices[tied] / values[tied, :1, None] + self.tie_break_)[1]
        values = np.maximum(values, 0)
        if self.normalization:
            values /= values.sum(axis=1, keepdims=True)
        return values, np.ascontiguousarray(vectors.transpose(0, 2, 1)).reshape(len(X), -1)

    def weights(self, values: Floats) -> Floats:
        """From the eigenvalues (series, ..., d) of one or several collections."""
        if self.method == "sd":
            values = (values - values[0]) / values[..., :1].max(axis=0)
        weights = AGGREGATES[self.method](values, axis=0)
        total = weights.sum(axis=-1, keepdims=True)
        if not total.all():
            raise ValueError("all series have the same eigenvalues, so method='sd' gives no weights; use 'mean'")
        return weights / total

    def _fit(self, X: Collection) -> None:
        self._fit_directions(X)

    def _fit_directions(self, X: Collection) -> Floats:
        matrices = self._matrices(X)
        self._fit_ties(X, matrices)
        values, directions = self._decompose(X, matrices)
        self.weights_ = self.weights(values)
        return directions

    def _fit_ties(self, X: Collection, matrices: Floats) -> None:
        require_directions(X, self.name)
        shapes = matrices / np.trace(matrices, axis1=1, axis2=2)[:, None, None]
        self.tie_break_ = TIE_BREAK * shapes.mean(axis=0)
        diagonal_axes = X.n_channels == 2 and np.abs(shapes[:, 0, 0] - 0.5).max() <= SAME_VARIANCE
        if diagonal_axes and not np.ptp(np.sign(shapes[:, 0, 1])) and not all_equal(X, X[0]):
            raise ValueError(
                "two standardised channels give all these series the same principal directions, so metric 'eros' "
                "cannot tell them apart; use a metric such as 'cor'"
            )

    def _represent(self, X: Collection) -> Floats:
        return self.decompose(X)[1]


def _ties(values: Floats) -> NDArray[np.bool_]:
    return values[:, :-1] - values[:, 1:] <= TIED * values[:, :1]


def _correlations(X: Collection, matrices: Floats) -> Floats:
    variances = np.diagonal(matrices, axis1=1, axis2=2)
    if variances.min() < SMALLEST_VARIANCE:
        i, j = divmod(int(variances.argmin()), X.n_channels)
        raise ValueError(
            f"{X.channel_label(j)} of {X.label(i)} is constant, so it has no correlations; leave it out, or use "
            "cor=False"
        )
    deviations = np.sqrt(variances)
    result = matrices / (deviations[:, :, None] * deviations[:, None])
    result.reshape(len(X), -1)[:, :: X.n_channels + 1] = 1  # exactly, or rounding would turn weakly tied axes
    return result
