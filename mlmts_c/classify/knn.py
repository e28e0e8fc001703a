"""Classification by nearest neighbours."""

from __future__ import annotations

from typing import Any

import numpy as np

from mlmts_c._utils.types import Floats, Ints
from mlmts_c.classify.base import SeriesClassifier
from mlmts_c.classify.neighbors import NeighborsEstimator
from mlmts_c.classify.votes import tally, winners


class KNeighborsClassifier(SeriesClassifier, NeighborsEstimator):
    """Give each series the most frequent label among its nearest training series.

    If two training series are equally near, the earlier one counts. A tied vote goes to the label with the nearest
    member. No full distance matrix is built.

    Parameters
    ----------
    n_neighbors : the number of training series that vote.
    metric : a name from `metrics()`, or a function of two series. A metric that depends on the collection is fitted
        once, to the training series. With "precomputed", `fit` takes the square or condensed distance matrix, and
        `predict` takes the (new, training) matrix.
    metric_params : a dict of the metric's parameters, such as ``{"window": 10}``.
    weights : "uniform" for equal votes, or "distance" to weight each vote by 1/distance. Neighbours at distance 0 then
        take the whole vote.
    n_jobs : the number of threads. By default, all available cores are used.

    Attributes
    ----------
    classes_ : the labels, in the order of the columns of `predict_proba`.

    >>> model = KNeighborsClassifier().fit([[0, 1, 2], [2, 1, 0]], ["up", "down"])
    >>> model.predict([[0, 0, 1, 3]]).tolist()
    ['up']
    """

    def predict(self, X: Any) -> Any:
        """The labels of X. With None, those of the training series, each left out of its own vote."""
        codes = winners(*self._vote(X))
        return self.classes_[codes]

    def predict_proba(self, X: Any) -> Floats:
        """Each class's share of the vote. A tie's winner is ahead by the last bit, so that argmax finds it."""
        codes, votes = self._vote(X)
        shares, chosen = votes / votes.sum(axis=1, keepdims=True), winners(codes, votes)
        tied = np.flatnonzero(shares.argmax(axis=1) != chosen)
        shares[tied, chosen[tied]] = np.nextafter(shares[tied, chosen[tied]], 1)
        return shares

    def _remember(self, y: Any, X: Any) -> None:
        self.codes_ = self._training_labels(y, X)

    def _vote(self, X: Any) -> tuple[Ints, Floats]:
        positions, weights = self._weighted_neighbors(X)
        codes = self.codes_[positions]
        return codes, tally(codes, len(self.classes_), weights)
