"""The best of several runs from random starts, and the base of the clusterers that fit a model to each cluster."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from contextlib import closing
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from mlmts_c._estimator import SeriesEstimator
from mlmts_c._utils import checks
from mlmts_c._utils.labels import order_of_appearance
from mlmts_c._utils.progress import Progress
from mlmts_c._utils.threads import serial_blas, using_threads
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.cluster.partition import cluster_count
from mlmts_c.collection import Collection

TIE = 1e-7


class Run(NamedTuple):
    cost: float
    n_iter: int
    converged: bool
    model: Any


Start = Callable[[np.random.RandomState, int], Run]
BestOf = Callable[[Start], Run]


def best_run(run: Callable[[], Run], n_init: int, estimator: Any) -> Run:
    """The cheapest of `n_init` runs; of equals, the earliest."""
    with closing(Progress(n_init, type(estimator).__name__, None, unit="start")) as bar:

        def counted(_: int) -> Run:
            result = run()
            bar.advance(1)
            return result

        return min(map(counted, range(n_init)), key=lambda result: result.cost)


def record_convergence(estimator: Any, run: Run) -> None:
    """Set `n_iter_` and `converged_`, and warn of a run that `max_iter` ended."""
    estimator.n_iter_, estimator.converged_ = run.n_iter, run.converged
    warn_unless_converged(type(estimator).__name__, run, stacklevel=4)


def warn_unless_converged(name: str, run: Run, stacklevel: int = 3) -> None:
    if not run.converged:
        message = f"{name} did not converge in max_iter={run.n_iter} iterations; allow more"
        warnings.warn(message, ConvergenceWarning, stacklevel=stacklevel)


class RestartedClusterer(ClusterMixin, SeriesEstimator):
    """Keeps the cheapest of `n_init` runs. A subclass overrides `_search` and `_keep`."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the series X, and return the estimator. y is ignored."""
        n_init, max_iter = checks.integer("n_init", self.n_init, 1), checks.integer("max_iter", self.max_iter, 1)
        random, X = check_random_state(self.random_state), self._training_series(X)
        with using_threads(self.n_jobs), serial_blas:
            k = cluster_count(self.n_clusters, len(X))
            best = self._search(X, k, lambda start: best_run(lambda: start(random, max_iter), n_init, self))
            self._keep(best)
        record_convergence(self, best)
        return self

    def _search(self, X: Collection, k: int, best_of: BestOf) -> Run:
        """The run to keep. `best_of` takes a function of (random state, max_iter) that makes one, and restarts it."""
        raise NotImplementedError

    def _keep(self, run: Run) -> None:
        """Set the fitted attributes."""
        raise NotImplementedError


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
