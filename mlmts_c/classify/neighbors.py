"""The search for nearest training series, which classification and regression share."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from mlmts_c._estimator import SeriesEstimator
from mlmts_c._utils import checks
from mlmts_c._utils.threads import using_threads
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.measures import Metric
from mlmts_c.pairwise.nearest import nearest_in
from mlmts_c.pairwise.precomputed import PrecomputedDistances, query_distances


class NeighborsEstimator(SeriesEstimator):
    """An estimator that answers with what the nearest training series say. A subclass stores that in `_remember`."""

    _takes_gaps = True

    def __init__(
        self,
        n_neighbors: int = 1,
        *,
        metric: Metric = "dtw",
        metric_params: dict[str, Any] | None = None,
        weights: str = "uniform",
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.metric_params = metric_params
        self.weights = weights
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Store the training series X and their labels or targets y, and return the estimator."""
        checks.choice("weights", self.weights, ("uniform", "distance"))
        X = PrecomputedDistances(X, self.metric_params) if self._precomputed else self._training_series(X)
        self._remember(y, X)
        self._count(self.n_neighbors, len(X))
        if self._precomputed:
            self.distances_ = X.square()
        else:
            with using_threads(self.n_jobs):
                self.metric_ = self._fit_metric(X)
        return self

    def kneighbors(self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True) -> Any:
        """Find the nearest training series of each series in X.

        Parameters
        ----------
        X : the new series. With None, each training series gets its nearest other training series.
        n_neighbors : how many to find. The default is the estimator's own number.
        return_distance : if False, return only the positions.

        Returns
        -------
        The distances and the positions, as two (series, neighbour) arrays with the nearest first.
        """
        check_is_fitted(self)
        own, n = X is None, len(self.distances_ if self._precomputed else self.metric_)
        k = self._count(self.n_neighbors if n_neighbors is None else n_neighbors, n - own)
        with using_threads(self.n_jobs):
            if self._precomputed:
                found = nearest_in(self.distances_ if own else query_distances(X, n), k, skip_self=own)
            else:
                found = self.metric_.neighbors(None if own else self._new_series(X), k)
        return found if return_distance else found[1]

    def _remember(self, y: Any, X: Any) -> None:
        raise NotImplementedError

    def _weighted_neighbors(self, X: Any) -> tuple[Ints, Floats | None]:
        """The (query, neighbour) positions, and their weights unless all are equal. The nearest has the weight 1."""
        distances, positions = self.kneighbors(X)
        if self.weights != "distance":
            return positions, None
        distances = distances.astype(np.float64, copy=False)
        nearest = distances[:, :1]
        return positions, np.divide(nearest, distances, out=np.ones_like(distances), where=distances > nearest)

    def _count(self, n_neighbors: object, available: int) -> int:
        k = checks.integer("n_neighbors", n_neighbors, 1)
        if k > available:
            raise ValueError(f"n_neighbors={k}, but only {available} training series can vote (n_samples={available})")
        return k
