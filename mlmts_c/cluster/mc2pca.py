"""Clustering by common principal components."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from mlmts_c._numerics.common_pca import common_eigenpairs, reconstruction_errors
from mlmts_c._numerics.linalg import count_components, covariances, fix_signs, unsigned_eigen
from mlmts_c._utils import checks
from mlmts_c._utils.labels import by_first_appearance
from mlmts_c._utils.memory import require_memory
from mlmts_c._utils.threads import serial_blas, using_threads
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.cluster.partition import warn_of_duplicates
from mlmts_c.cluster.restarts import BestOf, RestartedClusterer, Run
from mlmts_c.collection import Collection

TIE = 1e-12  # errors that differ by less than this share of a series' sum of squares differ by rounding
COUNTED = 101  # series, spread evenly, that settle the number of components


class Mc2PCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, RestartedClusterer):
    """Cluster series by the subspace in which their channels vary (common principal components).

    It starts from a random partition, and takes the leading eigenvectors of each cluster's mean covariance. Each series
    then moves to the cluster that reconstructs it best, until none moves: eqs. (52) to (56) of López-Oriona and Vilar
    (2023). An empty cluster gets the worst reconstructed series. The series need two channels or more. Their lengths
    may differ, and do not affect the time of an iteration.

    Parameters
    ----------
    n_clusters : the number of clusters.
    n_components : the number of principal components in every cluster. It must be below the number of channels, since
        that many would reconstruct anything. The default is the median of the numbers that the series need to reach
        `var_rate`, judged on up to 101 evenly spread series.
    var_rate : the share of the variance that sets the default `n_components`.
    n_init : the number of random starts. The result with the least `inertia_` is kept.
    max_iter : the most iterations of one run. Reaching it gives a `ConvergenceWarning`.
    random_state : the seed of the random starts.
    n_jobs : the number of threads. By default, all available cores are used.

    Attributes
    ----------
    labels_ : each series' cluster. Clusters are numbered in order of their first series.
    components_ : the orthonormal principal components, as a (cluster, component, channel) array.
    n_components_ : the number of components that was used.
    inertia_ : the sum of the squared reconstruction errors.
    n_iter_ : the number of iterations of the run that was kept.
    converged_ : whether that run converged.

    >>> X = [[[1, 1], [-1, -1]], [[1, -1], [-1, 1]], [[3, 3], [0, 0], [1, 1]]]
    >>> Mc2PCA(2, random_state=0).fit_predict(X)
    array([0, 1, 0])
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        n_components: int | None = None,
        var_rate: float = 0.9,
        n_init: int = 10,
        max_iter: int = 300,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_components = n_components
        self.var_rate = var_rate
        self.n_init = n_init
        self.max_iter = max_iter
        self.random_state = random_state
        self.n_jobs = n_jobs

    def transform(self, X: Any) -> Floats:
        """The (series, cluster) reconstruction errors, as roots of sums of squares."""
        return np.sqrt(self._errors(X)[0])

    def predict(self, X: Any) -> Ints:
        """The cluster that reconstructs each series best; the first, if several do."""
        return _best(*self._errors(X)).argmax(axis=1)

    def score(self, X: Any, y: Any = None) -> float:
        """Minus the sum of the least squared reconstruction errors."""
        return -float(self._errors(X)[0].min(axis=1).sum())

    def _errors(self, X: Any) -> tuple[Floats, Floats]:
        X = self._new_series(X)
        with using_threads(self.n_jobs), serial_blas:
            matrices = covariances(X)
            return reconstruction_errors(matrices, X.lengths, self._vectors, self.n_components_), _slack(X, matrices)

    def _search(self, X: Collection, k: int, best_of: BestOf) -> Run:
        n, d, rate = len(X), X.n_channels, checks.number("var_rate", self.var_rate, 0, 1)
        if d == 1:
            raise ValueError(
                "Mc2PCA compares the directions in which the channels vary, so it needs at least two, but the series "
                "have one; use KMeans or KMedoids"
            )
        held = n + 2 * min(n, COUNTED) + 4 * k  # the covariances, and the eigenvectors of some and of the clusters
        require_memory(8 * held * d * d, f"Mc2PCA on {n:,} series of {d:,} channels", "use fewer series or channels")
        matrices = covariances(X)
        slack = _slack(X, matrices)
        if self.n_components is None:
            # The collection as a whole spans the subspaces of all clusters, so its own count would be too large.
            some = np.flatnonzero(np.trace(matrices, axis1=1, axis2=2) > 0)
            some = some[np.linspace(0, len(some) - 1, COUNTED, dtype=int)] if len(some) > COUNTED else some
            counts = count_components(unsigned_eigen(matrices[some])[0], rate) if len(some) else [1]
            p = min(int(np.median(counts)), d - 1)
        else:
            p = checks.integer("n_components", self.n_components, 1, d - 1)
        self.n_components_ = p

        def start(random: np.random.RandomState, max_iter: int) -> Run:
            labels, everyone = random.permutation(n) % k, np.arange(n)
            for iteration in range(1, max_iter + 1):
                vectors = common_eigenpairs(matrices, labels, k)[1]
                errors = reconstruction_errors(matrices, X.lengths, vectors, p)
                best = _best(errors, slack)
                moved = _refilled(np.where(best[everyone, labels], labels, errors.argmin(axis=1)), errors)
                converged, labels = np.array_equal(moved, labels), moved
                if converged or iteration == max_iter:
                    break
            return Run(float(errors[everyone, labels].sum()), iteration, converged, (labels, vectors, best))

        return best_of(start)

    def _keep(self, run: Run) -> None:
        labels, vectors, best = run.model
        self.labels_, order = by_first_appearance(labels)
        self._vectors, self._n_features_out = fix_signs(vectors[order]), len(order)
        self.components_ = self._vectors[:, :, : self.n_components_].swapaxes(1, 2).copy()
        self.inertia_ = run.cost
        predicted = best[:, order].argmax(axis=1)
        if len(np.unique(predicted)) == len(order):
            self.labels_ = predicted
        elif run.converged:
            warn_of_duplicates(len(order), "some clusters have the same components")


def _slack(X: Collection, matrices: Floats) -> Floats:
    return TIE * np.trace(matrices, axis1=1, axis2=2) * (X.lengths - 1)


def _best(errors: Floats, slack: Floats) -> Any:
    """Which clusters are best for each series."""
    return errors <= (errors.min(axis=1) + slack)[:, None]


def _refilled(labels: Ints, errors: Floats) -> Ints:
    """Each empty cluster takes the worst reconstructed series that is not alone in its own."""
    sizes = np.bincount(labels, minlength=errors.shape[1])
    for empty in np.flatnonzero(sizes == 0):
        worst = np.where(sizes[labels] > 1, errors[np.arange(len(labels)), labels], -1).argmax()
        sizes[labels[worst]] -= 1
        labels[worst], sizes[empty] = empty, 1
    return labels
