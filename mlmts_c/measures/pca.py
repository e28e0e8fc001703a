"""The PCA similarity factor."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from mlmts_c._kernels.reduction import pca_distances
from mlmts_c._numerics.linalg import count_components, covariances, unsigned_eigen
from mlmts_c._utils import checks
from mlmts_c._utils.memory import Copies
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.collection import Collection
from mlmts_c.measures.base import Arrays, Measure
from mlmts_c.measures.invariances import OF_DIRECTIONS
from mlmts_c.measures.second_moments import require_directions, require_variation

BATCH_VALUES = 2**17


@dataclass
class PCASimilarity(Measure):
    """1 minus the similarity of two series' leading principal components, weighted by their variances.

    D = 1 − Σ_pq λ_p μ_q (u_p · v_q)² / Σ_p λ_p μ_p, over the first k eigenpairs (λ, u) and (μ, v) of the two channel
    covariances (Singhal and Seborg, 2005; eqs. (35) and (36) of López-Oriona and Vilar, 2023). It lies in [0, 1] and
    ignores each series' scale. It needs two channels. A wholly constant series is an error, and so is a collection of
    whitened series.

    Parameters
    ----------
    n_components : the number k of components. By default a pair takes the smallest k that reaches `var_rate` in both
        series.
    var_rate : the share of a series' variance that the components must explain.

    Examples
    --------
    >>> from mlmts_c import distance
    >>> round(distance([[0, 1], [1, 3], [3, 4], [2, 0]], [[1, 0], [0, 1], [2, 4], [5, 2]], "pca", n_components=1), 7)
    0.3544857
    """

    n_components: int | None = None
    var_rate: float = 0.95

    peak_copies = Copies(matrices=3.5)
    name = "pca"
    min_channels = 2
    invariances = OF_DIRECTIONS

    def __post_init__(self) -> None:
        if self.n_components is not None:
            self.n_components = checks.integer("n_components", self.n_components, 1)
        self.var_rate = checks.number("var_rate", self.var_rate, 0, 1)

    def min_length(self, n_channels: int) -> int:
        return 2

    def _fit(self, X: Collection) -> None:
        require_directions(X, self.name)

    def _represent(self, X: Collection) -> Arrays:
        if (self.n_components or 0) > X.n_channels:
            raise ValueError(
                f"{self.n_components} components were asked for, but the series have {X.n_channels} channel(s); "
                f"keep at most {X.n_channels}"
            )
        values, vectors = unsigned_eigen(covariances(X))
        require_variation(X, values[:, 0], self.name)
        values = np.maximum(values / values[:, :1], 0)
        counts = np.full(len(X), self.n_components) if self.n_components else count_components(values, self.var_rate)
        kept = slice(self.n_components)
        return Arrays(counts, values[:, kept], vectors[:, :, kept] * np.sqrt(values[:, None, kept]))

    def compare(self, a: Arrays, b: Arrays, out: Floats, upper: bool) -> None:
        """One round for each k that a pair can have: the rows that need k, then the columns that do."""
        (a_counts, *_), (b_counts, *_) = a, b
        for k in np.unique(np.maximum(np.append(a_counts, b_counts), max(a_counts.min(), b_counts.min()))).tolist():
            rows, left = _truncated(a, k)
            cols, right = (rows, left) if upper else _truncated(b, k)
            own = a_counts[rows] == k
            pca_distances(left[own], rows[own], right, cols, k, out, upper)
            if not own.all():
                theirs = b_counts[cols] == k
                pca_distances(left[~own], rows[~own], right[theirs], cols[theirs], k, out, upper)

    def pair_cost(self, a: Any, b: Any) -> float:
        return self.n_channels_**2


def _truncated(represented: Arrays, k: int) -> tuple[Ints, Floats]:
    """The series that need k components at most; for each, its rank-k covariance's triangle and its k eigenvalues."""
    counts, values, loadings = represented
    chosen = np.flatnonzero(counts <= k)
    d = loadings.shape[1]
    i, j = np.nonzero(np.tri(d))
    result, step = np.empty((len(chosen), len(i) + k)), max(1, BATCH_VALUES // (d * d))
    for part in (slice(start, start + step) for start in range(0, len(chosen), step)):
        leading = loadings[chosen[part], :, :k]
        matrices = (leading @ leading.transpose(0, 2, 1)).reshape(-1, d * d)
        np.multiply(matrices.take(i * d + j, axis=1), np.where(i == j, 1, np.sqrt(2)), out=result[part, :-k])
    result[:, -k:] = values[chosen, :k]
    return chosen, result
