"""Regression by nearest neighbours."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.base import MultiOutputMixin

from mlmts_c._utils.types import Floats
from mlmts_c.classify.neighbors import NeighborsEstimator
from mlmts_c.measures import Metric
from mlmts_c.regress.base import SeriesRegressor


class KNeighborsRegressor(MultiOutputMixin, SeriesRegressor, NeighborsEstimator):
    """Give each series the mean target of its nearest training series.

    If two training series are equally near, the earlier one counts. No full distance matrix is built.

    Parameters
    ----------
    n_neighbors : the number of training series whose targets are averaged.
    metric : a name from `metrics()`, or a function of two series. A metric that depends on the collection is fitted
        once, to the training series. With "precomputed", `fit` takes the square or condensed distance matrix, and
        `predict` takes the (new, training) matrix.
    metric_params : a dict of the metric's parameters, such as ``{"window": 10}``.
    weights : "uniform" for the plain mean, or "distance" to weight each target by 1/distance. If there are neighbours
        at distance 0, only they count.
    n_jobs : the number of threads. By default, all available cores are used.

    Attributes
    ----------
    targets_ : the training targets, as a vector, or as a (series, target) array if there are several.
    target_names_ : the column names of y if it was a table of several targets, and otherwise None.

    >>> model = KNeighborsRegressor(2).fit([[0, 1, 2], [0, 2, 4], [9, 9, 9]], [1.0, 2.0, 0.0])
    >>> model.predict([[0, 1, 1, 3]]).tolist()
    [1.5]
    """

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        metric: Metric = "dtw",
        metric_params: dict[str, Any] | None = None,
        weights: str = "uniform",
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(n_neighbors, metric=metric, metric_params=metric_params, weights=weights, n_jobs=n_jobs)

    def predict(self, X: Any) -> Floats:
        """The targets of X. With None, those of the training series, each left out of its own mean."""
        positions, weights = self._weighted_neighbors(X)
        return np.average(self.targets_.T[..., positions], axis=-1, weights=_spread(weights, self.targets_)).T

    def _remember(self, y: Any, X: Any) -> None:
        self.targets_ = self._training_targets(y, X)


def _spread(weights: Floats | None, targets: Floats) -> Floats | None:
    """The (query, neighbour) weights, once for each target."""
    return None if weights is None else np.broadcast_to(weights, targets.shape[1:] + weights.shape)
