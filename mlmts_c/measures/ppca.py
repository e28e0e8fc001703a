"""Piecewise principal component analysis."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlmts_c._numerics.linalg import centred, count_components, covariances, eigen
from mlmts_c._utils import checks
from mlmts_c._utils.threads import serial_blas, using_threads
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.collection import Collection
from mlmts_c.inputs import as_collection
from mlmts_c.measures.invariances import invariant_to
from mlmts_c.measures.second_moments import SquaredUnits


@dataclass
class PPCA(SquaredUnits):
    """The Frobenius distance between the mean covariances of the series' segments.

    Each series is cut into w segments: row t, counted from 1, belongs to segment ⌈tw/T⌉. Σ is the plain mean of the w
    segments' covariances, each about its own mean, and D = ‖Σ(x) − Σ(y)‖ (Wan, Li, Zhang and Wu, 2022; eq. (43) of
    López-Oriona and Vilar, 2023). The features are the d² entries of Σ; `ppca_reduce` gives the series projected on its
    eigenvectors.

    Parameters
    ----------
    w : the number of segments, each of which needs two rows.

    Examples
    --------
    >>> from mlmts_c import distance
    >>> round(distance([[0, 1], [1, 3], [3, 4], [2, 0]], [[1, 0], [0, 1], [2, 4], [5, 2]], "ppca"), 6)
    6.259992
    """

    w: float = 2

    name = "ppca"
    invariances = invariant_to("series_offset", "channel_order")
    degree = 2
    uses_blas = False

    def __post_init__(self) -> None:
        self.w = checks.integer("w", self.w, 1)

    def min_length(self, n_channels: int) -> int:
        return math.ceil(2 * self.w)

    def n_features(self) -> int:
        return self.n_channels_**2

    def feature_names(self, channels: list[str]) -> list[str]:
        return [f"cov_{first}_{second}" for first in channels for second in channels]

    def reduce(self, X: Collection, var_rate: float) -> list[Floats]:
        """Each series on as many eigenvectors of its Σ as reach `var_rate`."""
        reduced: dict[int, Floats] = {}
        with serial_blas:
            values, vectors = eigen(self.fit(X).features(X).reshape(len(X), X.n_channels, -1))
            counts = count_components(np.maximum(values, 0), var_rate)
            for positions, batch in X.by_length():
                for count in np.unique(counts[positions]).tolist():
                    alike = counts[positions] == count
                    chosen = positions[alike]
                    scores = batch[alike] @ vectors[chosen, :, :count]
                    reduced.update(zip(chosen.tolist(), scores, strict=True))
        return [reduced[i] for i in range(len(X))]

    def _mean_covariances(self, X: Collection) -> Floats:
        bounds: Ints = X.lengths[:, None] * np.arange(int(self.w) + 1) // int(self.w)
        return covariances(X, bounds)

    def _features(self, X: Collection) -> Floats:
        return self._mean_covariances(X).reshape(len(X), -1)


def ppca_reduce(X: Any, w: int = 2, var_rate: float = 0.9, *, n_jobs: int | None = None) -> list[Floats]:
    """Reduce each series to its leading principal components, by piecewise PCA.

    A series is centred, and projected on the eigenvectors of the mean covariance of its segments, as in the metric
    "ppca". The largest entry of each eigenvector is positive.

    Parameters
    ----------
    X : a collection of series, in any form that `as_collection` takes.
    w : the number of segments.
    var_rate : the share of the variance that each series keeps.
    n_jobs : the number of threads. By default, all available cores are used.

    Returns
    -------
    A list of (time, component) arrays, which may differ in width.

    >>> ppca_reduce([[[0, 1], [1, 3], [3, 4], [2, 0]]], w=1, var_rate=0.5)[0].round(4).T
    array([[-1.5418,  0.6935,  2.4474, -1.5991]])
    """
    X = as_collection(X)
    values = np.empty_like(X.values)
    for positions, batch in X.by_length():
        values[X.offsets[positions, None] + np.arange(batch.shape[1])] = centred(batch)
    with using_threads(n_jobs):
        return PPCA(w).reduce(X.with_values(values), checks.number("var_rate", var_rate, 0, 1))
