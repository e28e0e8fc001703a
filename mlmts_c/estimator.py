"""What all the scikit-learn estimators share: their input, their tags and their metric."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from mlmts_c.collection import Collection, as_collection
from mlmts_c.measures.base import require_channels
from mlmts_c.pairwise import FittedMetric


class SeriesEstimator(BaseEstimator):
    """An estimator whose X is a collection of series. scikit-learn's mixins go before it in the list of bases."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.input_tags.pairwise = tags.input_tags.positive_only = self._precomputed
        return tags

    @property
    def _precomputed(self) -> bool:
        return getattr(self, "metric", None) == "precomputed"

    def _training_series(self, X: Any) -> Collection:
        X = as_collection(X)
        self.n_channels_ = X.n_channels
        self.channel_names_ = X.channel_names
        return X

    def _new_series(self, X: Any) -> Collection:
        """X as a collection with the channels of the training series, in their order."""
        check_is_fitted(self)
        X = as_collection(X)
        require_channels(X, self.n_channels_, f"{type(self).__name__} was fitted on")
        return X.with_channel_order(self.channel_names_)

    def _fit_metric(self, X: Collection) -> FittedMetric:
        """The estimator's `metric` with its `metric_params`, fitted to X. It outlives changes to the caller's array."""
        return FittedMetric(X.with_values(np.array(X.values)), self.metric, **(self.metric_params or {}))
