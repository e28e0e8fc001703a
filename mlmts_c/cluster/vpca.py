"""Fuzzy c-means on variable-based principal components."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from mlmts_c._numerics.fuzzy import centre_weights, memberships, squared_distances
from mlmts_c._utils import checks
from mlmts_c._utils.threads import using_threads
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.cluster.restarts import BestOf, RestartedClusterer, Run, hard_labels, likeliest
from mlmts_c.cluster.seeding import kmeans_plus_plus
from mlmts_c.collection import Collection
from mlmts_c.measures.swmd import SWMD
from mlmts_c.pairwise.advice import advise

FUZZIFIERS = tuple(1 + 0.5**power for power in range(1, 13))


class VPCAFuzzyCMeans(RestartedClusterer):
    """Cluster series of equal length by fuzzy c-means, under the spatial weighted matrix distance "swmd".

    It minimises Σ u^m D² over the memberships u and the centres in turn: eqs. (57) to (59) of López-Oriona and Vilar
    (2023). The first centres are series, which are spread as in k-means++.

    Parameters
    ----------
    n_clusters : the number of clusters.
    m : the fuzziness, above 1. Near 1 the clusters are crisp. If it is too large the centres merge, and this happens
        sooner with more principal components. The default is the first of 1.5, 1.25, 1.125 and so on at which clusters
        form, meaning that the members of each have a mean membership at least halfway from 1/n_clusters to 1.
    var_rate : the share of the variance that the principal components keep, as in "swmd".
    n_init : the number of random starts. The result with the least `inertia_` is kept.
    tol : a run has converged when no membership changes by more than this.
    max_iter : the most iterations of one run. Reaching it gives a `ConvergenceWarning`.
    random_state : the seed of the random starts.
    n_jobs : the number of threads. By default, all available cores are used.

    Attributes
    ----------
    memberships_ : the (series, cluster) memberships. Each row sums to 1.
    labels_ : each series' cluster of largest membership. Clusters are numbered in order of their first series.
    cluster_centers_ : the centres, as a (cluster, component, channel) array in the reduced space of "swmd".
    m_ : the fuzziness that was used.
    inertia_ : the value of Σ u^m D².
    n_iter_ : the number of iterations of the run that was kept.
    converged_ : whether that run converged.

    >>> VPCAFuzzyCMeans(2, random_state=0).fit_predict([[0, 0], [9, 9], [0, 1], [8, 9]])
    array([0, 1, 0, 1])
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        m: float | None = None,
        var_rate: float = 0.9,
        n_init: int = 5,
        max_iter: int = 1000,
        tol: float = 1e-5,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.m = m
        self.var_rate = var_rate
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def m_(self) -> float:
        return self._m

    def predict_proba(self, X: Any) -> Floats:
        """The (series, cluster) memberships."""
        return memberships(self._squares(X), self._m).T

    def predict(self, X: Any) -> Ints:
        """The cluster of each series' largest membership."""
        return likeliest(self.predict_proba(X).T)

    def score(self, X: Any, y: Any = None) -> float:
        """Minus Σ u^m D²."""
        squares = self._squares(X)
        return -float((memberships(squares, self._m) ** self._m * squares).sum())

    def _squares(self, X: Any) -> Floats:
        X = self._new_series(X)
        with using_threads(self.n_jobs):
            return squared_distances(self._centres, self._measure.represent(X))

    def _search(self, X: Collection, k: int, best_of: BestOf) -> Run:
        fuzzifiers = FUZZIFIERS if self.m is None else (checks.number("m", self.m, 1, ends="()"),)
        tol, self._measure = checks.number("tol", self.tol, 0), SWMD(self.var_rate).fit(X)
        advise(self._measure, X)
        scores = self._measure.project(self._measure.deviations(X))
        points = self._measure.weigh(scores)

        def distances_to(seeds: Ints) -> Floats:
            return np.sqrt(squared_distances(points[seeds], points))

        def start(m: float, random: np.random.RandomState, max_iter: int) -> Run:
            _, distances = kmeans_plus_plus(len(X), k, distances_to, random)
            current = memberships(distances**2, m)
            for iteration in range(1, max_iter + 1):
                weights = centre_weights(current, m)
                centres = weights @ points
                squares = squared_distances(centres, points)
                previous, current = current, memberships(squares, m)
                converged = bool(np.abs(current - previous).max() <= tol)
                if converged or iteration == max_iter:
                    break
            model = current, centres, np.tensordot(weights, scores, 1)
            return Run(float((current**m * squares).sum()), iteration, converged, model)

        for self._m in fuzzifiers:
            best = best_of(partial(start, self._m))
            if _clusters_form(best.model[0]) or not best.cost:
                break
        return best

    def _keep(self, run: Run) -> None:
        shares, centres, scores = run.model
        self.labels_, order = hard_labels(shares, type(self).__name__)
        self.memberships_, self._centres = shares[order].T.copy(), centres[order]
        self.cluster_centers_ = (scores[order] + self._measure.project(self._measure.mean_[None])).swapaxes(1, 2).copy()
        self.inertia_ = run.cost


def _clusters_form(shares: Floats) -> bool:
    """From (cluster, series) memberships. Two centres that have merged leave their members at most a half each."""
    k, labels = len(shares), likeliest(shares)
    counts, sums = np.bincount(labels, minlength=k), np.bincount(labels, shares.max(axis=0), k)
    return bool(counts.all() and (sums >= counts * (1 + 1 / k) / 2).all())
