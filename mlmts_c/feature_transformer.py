"""The features behind a metric, as a scikit-learn transformer."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from mlmts_c._estimator import SeriesEstimator, named_rows
from mlmts_c._utils.labels import require_series_order
from mlmts_c._utils.threads import using_threads
from mlmts_c.collection import Collection
from mlmts_c.measures.registry import Metric, get_feature_measure


class FeatureTransformer(TransformerMixin, SeriesEstimator):
    """Turn each series into the feature vector of a metric, for any scikit-learn model.

    The columns are named after the channels, or after x0, x1 and so on if the channels have no names. After
    ``set_output(transform="pandas")``, the rows carry the names of the series.

    Parameters
    ----------
    metric : the name of a metric that has features; see `metrics()`. A metric that depends on the collection is fitted
        to the training series.
    metric_params : a dict of the metric's parameters, such as ``{"max_lag": 2}``.
    n_jobs : the number of threads. By default, all available cores are used.

    Attributes
    ----------
    measure_ : the fitted metric.

    >>> transformer = FeatureTransformer("acf", {"max_lag": 2})
    >>> transformer.fit_transform([[1, 2, 3, 4], [1, -1, 1, -1]])
    array([[ 0.25, -0.3 ],
           [-0.75,  0.5 ]])
    >>> transformer.get_feature_names_out().tolist()
    ['acf_x0_lag1', 'acf_x0_lag2']
    """

    def __init__(
        self, metric: Metric = "cor", metric_params: dict[str, Any] | None = None, n_jobs: int | None = None
    ) -> None:
        self.metric = metric
        self.metric_params = metric_params
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit the metric to the series X, and return the transformer. y is ignored."""
        self._fit(X, y)
        return self

    def transform(self, X: Any) -> Any:
        """The (series, feature) matrix of the series X."""
        check_is_fitted(self, "measure_")
        return self._transform(self._new_series(X))

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit the metric to the series X, and return their (series, feature) matrix."""
        return self._transform(self._fit(X, y))

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """The names of the columns. `input_features` are the names of the channels."""
        check_is_fitted(self, "measure_")
        return np.array(self.measure_.feature_names(self._input_names(input_features)), dtype=object)

    def _fit(self, X: Any, y: Any) -> Collection:
        measure = get_feature_measure(self.metric, **(self.metric_params or {}))
        X = self._training_series(X)
        require_series_order(y, X.names)
        with using_threads(self.n_jobs):
            self.measure_ = measure.fit(X)
        return X

    def _transform(self, X: Collection) -> Any:
        with using_threads(self.n_jobs):
            return named_rows(self, self.measure_.features(X), X)
