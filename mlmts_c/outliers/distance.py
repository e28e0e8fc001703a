"""Outliers by their distance from the other series."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from mlmts_c._utils import checks
from mlmts_c._utils.types import Floats
from mlmts_c.collection import Collection
from mlmts_c.measures import Metric
from mlmts_c.outliers.base import OutlierDetector
from mlmts_c.pairwise.distances import ComputedDistances
from mlmts_c.pairwise.nearest import nearest_in
from mlmts_c.pairwise.precomputed import PrecomputedDistances, query_distances


class DistanceOutlierDetector(OutlierDetector):
    """Find series that are far from the others under any metric.

    A series' score is minus its mean distance to the others. No full distance matrix is built.

    Parameters
    ----------
    metric : a name from `metrics()`, or a function of two series. With "precomputed", `fit` takes a square or condensed
        distance matrix, and the other methods take the (new, training) matrix.
    metric_params : a dict of the metric's parameters, such as ``{"window": 10}``.
    n_neighbors : the number of nearest series to average over, which suits data with several normal groups. The default
        averages over all other series, and so ranks them as the row sums of López-Oriona and Vilar (2023) do.
    contamination : the share of the series to flag, rounded up. The default, "auto", flags the scores that are more
        than 1.5 interquartile ranges below the lower quartile, which may be none.
    n_jobs : the number of threads. By default, all available cores are used.

    Attributes
    ----------
    scores_ : the score of each training series. A lower score is more outlying.
    outliers_ : the positions of the flagged training series, the most outlying first. If `contamination` cuts through
        equal scores, this takes the earlier series, while `predict` flags none of them.
    offset_ : the score below which a series is an outlier.
    names_ : the names of the training series, or None.

    >>> DistanceOutlierDetector().fit([[0, 1], [0, 1, 1], [9, 9], [0, 2], [1, 1]]).outliers_
    array([2])
    """

    _takes_gaps = True

    def __init__(
        self,
        metric: Metric = "dtw",
        *,
        metric_params: dict[str, Any] | None = None,
        n_neighbors: int | None = None,
        contamination: float | str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self.metric = metric
        self.metric_params = metric_params
        self.n_neighbors = n_neighbors
        self.contamination = contamination
        self.n_jobs = n_jobs

    def _training_series(self, X: Any) -> Any:
        if self._precomputed:
            return PrecomputedDistances(X, self.metric_params).square()
        return super()._training_series(X)

    def _new_series(self, X: Any) -> Any:
        check_is_fitted(self)
        return query_distances(X, len(self.scores_)) if self._precomputed else super()._new_series(X)

    def _given_scores(self, D: Any, own: bool) -> Floats:
        if self.n_neighbors is not None:
            return -nearest_in(D, int(self.n_neighbors), skip_self=own)[0].mean(axis=1)
        return -D.sum(axis=1) / (D.shape[1] - own)

    def _fit_scores(self, X: Collection) -> Floats:
        if self.n_neighbors is not None:
            checks.integer("n_neighbors", self.n_neighbors, 1, len(X) - 1)
        if self._precomputed:
            return self._given_scores(X, own=True)
        self.metric_ = self._fit_metric(X)
        return self._score_new(None)

    def _score_new(self, X: Collection | None) -> Floats:
        if self._precomputed:
            return self._given_scores(X, own=False)
        if self.n_neighbors is not None:
            return -self.metric_.neighbors(X, self.n_neighbors)[0].mean(axis=1, dtype=np.float64)
        n = len(self.metric_)
        sums = np.zeros(n if X is None else len(X))
        for rows, _, distances in ComputedDistances(self.metric_).blocks() if X is None else self.metric_.blocks(X):
            sums[rows] += distances.sum(axis=1)
        return -sums / (n - (X is None))
