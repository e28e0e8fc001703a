"""k-medoids by PAM, and by CLARA for large collections."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from mlmts_c._estimator import named_rows
from mlmts_c._kernels.clustering import pam, submatrix
from mlmts_c._utils import checks
from mlmts_c._utils.labels import by_first_appearance
from mlmts_c._utils.threads import using_threads
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.cluster.partition import (
    DistanceClusterer,
    cluster_count,
    stacked,
    warn_of_duplicates,
)
from mlmts_c.measures import Metric
from mlmts_c.pairwise.distances import ComputedDistances, Distances
from mlmts_c.pairwise.precomputed import query_distances

Solution = tuple[Ints, Floats, int]  # the medoids in increasing order, all series' distances to them, and the swaps


class KMedoids(ClassNamePrefixFeaturesOutMixin, TransformerMixin, DistanceClusterer):
    """Cluster around k of the series themselves, the medoids, which minimise the sum of distances.

    It works with any metric. PAM (Kaufman and Rousseeuw, 1990) picks the medoids greedily, and then makes the best swap
    until none lowers the sum. It uses no random numbers. Its medoids and labels are those of R's `cluster::pam`,
    counted from 0, also where distances tie.

    Parameters
    ----------
    n_clusters : the number of clusters.
    metric, metric_params : a metric as in `pdist`, and a dict of its parameters. With "precomputed", `fit` takes a
        square or condensed matrix, and `predict` takes the (new series, training series) distances.
    method : "pam" holds the whole matrix in memory. "clara" runs PAM on random samples, each of which includes the best
        medoids so far, and keeps the medoids that are best for all series. Its time and memory are linear in the number
        of series.
    sample_size : the number of series in each of CLARA's samples. By default it is 500 + 4 n_clusters.
    n_init : the number of CLARA's samples.
    random_state : the seed of CLARA's samples.
    n_jobs : the number of threads. By default, all that the process may use.

    Attributes
    ----------
    labels_ : each series' cluster. Clusters are numbered in order of their first series, and a series that is equally
        near two medoids joins the earlier.
    medoid_indices_ : the position of each cluster's medoid.
    cluster_centers_ : the medoids, as an array or, if their lengths differ, a list. It is None for precomputed
        distances.
    inertia_ : the sum of the distances (not squared) to the medoids.
    n_iter_ : the number of searches for a swap, of which the last found none.

    Examples
    --------
    >>> KMedoids(2, metric="euclidean").fit([[0, 0], [9, 9], [0, 1], [0, 2]]).medoid_indices_
    array([2, 1])
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: Metric = "dtw",
        metric_params: dict[str, Any] | None = None,
        method: str = "pam",
        sample_size: int | None = None,
        n_init: int = 5,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.metric_params = metric_params
        self.method = method
        self.sample_size = sample_size
        self.n_init = n_init
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the series X, or their precomputed distances. `y` is ignored."""
        sampled = checks.choice("method", self.method, ("pam", "clara")) == "clara"
        if self.sample_size is not None and not sampled:
            raise ValueError('sample_size applies only to method="clara"')
        X = X if self._precomputed else self._training_series(X)
        with using_threads(self.n_jobs):
            distances = self._training_distances(X, 'use method="clara", which works on samples')
            k = cluster_count(self.n_clusters, len(distances))
            medoids, to_medoids, swaps = self._clara(distances, k) if sampled else _pam(distances, k)
        nearest = to_medoids.argmin(axis=1)
        if (nearest[medoids] != np.arange(k)).any():
            warn_of_duplicates(k, "some medoids are duplicates of others")
            nearest[medoids] = np.arange(k)
        self.labels_, order = by_first_appearance(nearest)
        self.medoid_indices_ = medoids[order]
        self.inertia_ = float(to_medoids[np.arange(len(nearest)), nearest].sum())
        self.n_iter_ = swaps + 1
        self._n_features_out = k
        self.cluster_centers_ = None
        if isinstance(distances, ComputedDistances):
            self.cluster_centers_ = stacked(X[i] for i in self.medoid_indices_)
            self._medoids = distances.fitted.subset(self.medoid_indices_)
        return self

    def transform(self, X: Any) -> Floats:
        """The (series, cluster) distances to the medoids."""
        check_is_fitted(self)
        if not self._precomputed:
            X = self._new_series(X)
            with using_threads(self.n_jobs):
                return named_rows(self, self._medoids.cdist(X), X)
        return query_distances(X, len(self.labels_), self.medoid_indices_)

    def predict(self, X: Any) -> Ints:
        """The cluster of each series' nearest medoid."""
        to_medoids, order = np.asarray(self.transform(X)), np.argsort(self.medoid_indices_)
        return order[to_medoids[:, order].argmin(axis=1)]

    def score(self, X: Any, y: Any = None) -> float:
        """Minus the sum of the distances to the nearest medoids."""
        return -float(np.asarray(self.transform(X)).min(axis=1).sum())

    def _clara(self, distances: Distances, k: int) -> Solution:
        size = 500 + 4 * k if self.sample_size is None else checks.integer("sample_size", self.sample_size, k)
        samples, n = checks.integer("n_init", self.n_init, 1), len(distances)
        if size >= n:
            return _pam(distances, k)
        random = check_random_state(self.random_state)
        best: Solution = np.empty(0, dtype=np.int64), np.empty(0), 0
        least = np.inf
        for _ in range(samples):
            others = np.setdiff1d(random.permutation(n)[:size], best[0], assume_unique=True)
            sample = np.sort(np.concatenate([best[0], others])[:size])
            chosen, swaps = pam(distances.matrix(sample).ravel(), size, k)
            to_medoids = distances.between(np.arange(n), sample[chosen])
            if (cost := to_medoids.min(axis=1).sum()) < least:
                best, least = (sample[chosen], to_medoids, swaps), cost
        return best


def _pam(distances: Distances, k: int) -> Solution:
    n, values = len(distances), distances.matrix().ravel()
    medoids, swaps = pam(values, n, k)
    return medoids, submatrix(values, n, np.arange(n), medoids), swaps
