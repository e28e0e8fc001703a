"""What the clusterers that fit a model to each cluster share: their seeding, restarts and convergence."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from mlmts_c import checks
from mlmts_c.arrays import Floats, Ints
from mlmts_c.cluster.partition import cluster_count
from mlmts_c.collection import Collection
from mlmts_c.estimator import SeriesEstimator
from mlmts_c.labels import order_of_appearance
from mlmts_c.threads import serial_blas, using_threads

TIE = 1e-7


class Run(NamedTuple):
    cost: float
    n_iter: int
    converged: bool
    model: Any


Start = Callable[[np.random.RandomState, int], Run]


class RestartedClusterer(ClusterMixin, SeriesEstimator):
    """Keeps the cheapest of `n_init` runs. A subclass overrides `_prepare` and `_keep`."""

    def fit(self, X: Any, y: Any = None) -> Self:
        n_init, max_iter = checks.integer("n_init", self.n_init, 1), checks.integer("max_iter", self.max_iter, 1)
        random, X = check_random_state(self.random_state), self._training_series(X)
        with using_threads(self.n_jobs), serial_blas:
            start = self._prepare(X, cluster_count(self.n_clusters, len(X)))
            best = min((start(random, max_iter) for _ in range(n_init)), key=lambda run: run.cost)
            self.n_iter_, self.converged_ = best.n_iter, best.converged
            self._keep(best)
        if not best.converged:
            message = f"{type(self).__name__} did not converge in max_iter={max_iter} iterations; allow more"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def _prepare(self, X: Collection, k: int) -> Start:
        """Do what all runs share, and return the function of (random state, max_iter) that makes one."""
        raise NotImplementedError

    def _keep(self, run: Run) -> None:
        """Set the fitted attributes."""
        raise NotImplementedError


def spread_seeds(n: int, k: int, costs_under: Callable[[Ints], Floats], random: np.random.RandomState) -> Ints:
    """k series, chosen as in greedy k-means++. `costs_under(seeds)` is the (seed, series) cost of joining each seed."""
    seeds = [random.randint(n)]
    costs = costs_under(np.array(seeds))[0]
    while len(seeds) < k:
        costs[seeds] = 0
        weights = costs if costs.any() else np.isin(np.arange(n), seeds, invert=True)
        running = np.cumsum(weights)
        candidates = np.searchsorted(running / running[-1], random.random_sample(2 + int(np.log(k))), side="right")
        outcomes = np.minimum(costs_under(candidates), costs)
        best = int(outcomes.sum(axis=1).argmin())
        seeds.append(int(candidates[best]))
        costs = outcomes[best]
    return np.array(seeds)


def likeliest(shares: Floats) -> Ints:
    """From (cluster, series) shares, each series' first cluster that has the largest, give or take rounding."""
    return (shares >= shares.max(axis=0) - TIE).argmax(axis=0)


def hard_labels(scores: Floats, estimator: str) -> tuple[Ints, Ints]:
    """Labels from (cluster, series) scores, numbered in order of their first series, and each label's old cluster."""
    k, best = len(scores), likeliest(scores)
    if empty := k - np.count_nonzero(np.bincount(best)):
        warnings.warn(
            f"{empty} of the n_clusters={k} clusters are no series' likeliest, because {estimator} cannot tell that "
            "many groups apart (there may be duplicates); ask for fewer clusters",
            ConvergenceWarning,
            stacklevel=4,
        )
    order = order_of_appearance(best, k)
    return likeliest(scores[order]), order
