"""Locality preserving projections of each series' eigenpairs."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mlmts_c._kernels.reduction import heat_graph
from mlmts_c._numerics.linalg import covariance_batches, covariances, fix_signs, unsigned_eigen
from mlmts_c._utils import checks
from mlmts_c._utils.memory import Copies
from mlmts_c._utils.types import Floats
from mlmts_c.collection import Collection
from mlmts_c.measures.base import FeatureMeasure
from mlmts_c.measures.invariances import OF_DIRECTIONS
from mlmts_c.measures.projection import as_rows, coordinates
from mlmts_c.measures.second_moments import require_directions, require_variation

RANK_TOLERANCE = 1e-7


@dataclass
class LPP(FeatureMeasure):
    """The Euclidean distance between locality preserving projections of the series' leading eigenpairs.

    A series is described by a vector φ of length 2d from the eigenpairs (λ, v) of its channel covariance, where each
    eigenvector has its largest entry positive. Each series of the collection is joined to its nearest others, ties
    included, with the weight S_ij = exp(−‖φ_i − φ_j‖²/t). With Δ the diagonal matrix of row sums, the directions a
    solve Φᵀ(Δ − S)Φa = γΦᵀΔΦa, scaled to aᵀΦᵀΔΦa = 1, within the numerical rank of Φ. The features f are φ·a in order
    of increasing γ, and D = ‖f(x) − f(y)‖ (Weng and Shen, 2008; eqs. (40) to (42) of López-Oriona and Vilar, 2023).

    It needs two channels, and a wholly constant series is an error. To keep all directions it needs more than 2d
    different series, for with fewer the distances say nothing of the φ. Fitting takes time in proportion to the square
    of the number of series.

    Parameters
    ----------
    approach : 1 for φ = (v₁, λ/‖λ‖); 2 for φ = (λ₁v₁, λ₂v₂)/Σλ.
    n_neighbors : how many of the nearest other series each is joined to, or all of them if there are fewer.
    t : the width of the heat kernel.
    n_components : the directions to keep, or as many as there are. With all of them, the default, D is merely a
        Mahalanobis distance between the φ; the first few are what preserves locality, and often separate better.
    """

    approach: int = 1
    n_neighbors: int = 2
    t: float = 1.0
    n_components: int | None = None

    peak_copies = Copies(thread_matrices=6)
    name = "lpp"
    min_channels = 2
    invariances = OF_DIRECTIONS
    fitted = True

    def __post_init__(self) -> None:
        self.approach = checks.integer("approach", self.approach, 1, 2)
        self.n_neighbors = checks.integer("n_neighbors", self.n_neighbors, 1)
        self.t = checks.number("t", self.t, 0, ends="()")
        if self.n_components is not None:
            self.n_components = checks.integer("n_components", self.n_components, 1)

    def min_length(self, n_channels: int) -> int:
        return 2

    def feature_names(self, channels: list[str]) -> list[str]:
        return [f"lpp{a}" for a in range(len(self.axes_))]

    def fit_represent(self, X: Collection) -> Floats:
        self._adopt(X)
        with self.blas_scope():
            points = self.describe(X)
            self._fit_points(X, points)
        return coordinates(points, self.axes_)

    def describe(self, X: Collection) -> Floats:
        """The vectors φ."""
        values, vectors = self._eigenpairs(X)
        require_variation(X, values[:, 0], self.name)
        values = values / values[:, :1]
        if self.approach == 1:
            return np.hstack([vectors[:, :, 0], values / np.linalg.norm(values, axis=1, keepdims=True)])
        points = np.zeros((len(X), 2, X.n_channels))
        shares = values[:, :2, None] / values.sum(axis=1)[:, None, None]
        points[:, : X.n_channels] = vectors[:, :, :2].transpose(0, 2, 1) * shares
        return points.reshape(len(X), -1)

    def _eigenpairs(self, X: Collection) -> tuple[Floats, Floats]:
        values, leading = np.empty((len(X), X.n_channels)), np.empty((len(X), X.n_channels, min(2, X.n_channels)))
        for rows, batch in covariance_batches(X):
            values[rows], vectors = unsigned_eigen(covariances(batch))
            leading[rows] = vectors[:, :, :2]
            del vectors  # before the next batch's are made
        return values, fix_signs(leading)

    def _peak_bytes(self, X: Collection) -> float:
        width = 2 * X.n_channels  # of φ
        return super()._peak_bytes(X) + 8 * width * (6 * len(X) + 4 * min(len(X), width))

    def _directions(self, points: Floats) -> Floats:
        degrees, laplacian = heat_graph(points, min(self.n_neighbors, len(points) - 1), self.t)
        if len(points) == 1:
            degrees[0] = 1
        if degrees.max() < 1e-250:
            raise ValueError(f"with t={self.t:g} the weights between all series are 0; use a larger t, such as 1")
        _, singular, rows = np.linalg.svd(np.sqrt(degrees)[:, None] * points, full_matrices=False)
        kept = singular > RANK_TOLERANCE * singular[0]
        whitening = rows[kept].T / singular[kept]
        _, rotation = np.linalg.eigh((points @ whitening).T @ (laplacian @ whitening))
        return as_rows(fix_signs(whitening @ rotation[:, : self.n_components]))

    def _fit(self, X: Collection) -> None:
        self._fit_points(X, self.describe(X))

    def _fit_points(self, X: Collection, points: Floats) -> None:
        """Whitening linearly independent points puts them on orthogonal axes, however near or far they were."""
        require_directions(X, self.name)
        self.axes_ = self._directions(points)
        kept, distinct = len(self.axes_), len(np.unique(points.round(12), axis=0))
        if 1 < distinct <= kept:
            fewer = f", give its parameter n_components a value from 2 to {distinct - 1}" * (distinct > 2)
            raise ValueError(
                f"metric 'lpp' has {kept} directions for {distinct} different series, so its distances would say "
                f"nothing of them; fit it to more than {points.shape[1]} series{fewer}, or use metric 'eros'"
            )
        scores = points @ self.axes_.T
        if distinct > 1 and np.ptp(scores, axis=0).max() <= RANK_TOLERANCE * np.abs(scores).max():
            raise ValueError(f"all series are alike in the first {kept} direction(s) of metric 'lpp'; keep more")

    def _features(self, X: Collection) -> Floats:
        return coordinates(self.describe(X), self.axes_)
