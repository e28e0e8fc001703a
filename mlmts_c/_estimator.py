"""What all the scikit-learn estimators share: their input, their tags, their metric and their output."""

from __future__ import annotations

import inspect
from typing import Any, Self

from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from mlmts_c._utils.errors import InputError
from mlmts_c.collection import Collection, require_channels
from mlmts_c.inputs import as_collection, as_gapped, as_matching
from mlmts_c.measures import get_measure
from mlmts_c.pairwise import FittedMetric
from mlmts_c.pairwise.advice import advise

METRIC_PARAMETER = "metric_params__"


class SeriesEstimator(BaseEstimator):
    """An estimator whose X is a collection of series. scikit-learn's mixins go before it in the list of bases."""

    _takes_gaps = False  # those that missing="keep" has kept; its metric, if it has one, may still refuse them

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.input_tags.pairwise = tags.input_tags.positive_only = self._precomputed
        return tags

    def set_params(self, **params: Any) -> Self:
        """As in scikit-learn; a name such as ``metric_params__window`` sets one entry of `metric_params`."""
        nested = [name for name in params if name.startswith(METRIC_PARAMETER)]
        if nested and hasattr(self, "metric_params"):
            entries = {name.removeprefix(METRIC_PARAMETER): params.pop(name) for name in nested}
            params["metric_params"] = {**(params.get("metric_params", self.metric_params) or {}), **entries}
        return super().set_params(**params)

    @property
    def _precomputed(self) -> bool:
        return getattr(self, "metric", None) == "precomputed"

    def _training_series(self, X: Any) -> Collection:
        given, X = X, as_gapped(X) if self._takes_gaps else as_collection(X)
        if hasattr(given, "shape") and X.names and len(X) < given.shape[0] and _in_model_selection():
            raise InputError(
                "scikit-learn's cross-validation splits the rows of a table, but these rows are time steps, not series",
                "pass it mlmts_c.as_collection(table), with one label for each series",
            )
        self.n_channels_ = X.n_channels
        self.channel_names_ = X.channel_names
        return X

    def _new_series(self, X: Any) -> Collection:
        """X as a collection with the channels of the training series, in their order."""
        check_is_fitted(self)
        X = as_matching(X, self.n_channels_, self.channel_names_, self._takes_gaps)
        require_channels(X, self.n_channels_, f"{type(self).__name__} was fitted on")
        return X

    def _named_predictions(self, X: Any) -> tuple[Any, Any]:
        """What `predict` says of X, and the names of those series, if they have any."""
        check_is_fitted(self)
        if X is not None and not self._precomputed:
            X = as_matching(X, self.n_channels_, self.channel_names_, self._takes_gaps)
        return self.predict(X), getattr(getattr(self, "metric_", None) if X is None else X, "names", None)

    def _input_names(self, input_features: Any) -> list[str]:
        """The channels' names in `get_feature_names_out`."""
        channels = self.channel_names_ or [f"x{j}" for j in range(self.n_channels_)]
        if input_features is not None:
            if len(input_features) != self.n_channels_:
                raise ValueError(
                    f"input_features should have length equal to the number of channels, {self.n_channels_}, "
                    f"not {len(input_features)}"
                )
            channels = [str(name) for name in input_features]
        return list(channels)

    def _fit_metric(self, X: Collection) -> FittedMetric:
        """The estimator's `metric` with its `metric_params`, fitted to X. It outlives changes to the caller's array."""
        measure = get_measure(self.metric, **(self.metric_params or {}))
        fitted = FittedMetric.borrowing(X.with_values(X.values.copy()), measure)
        advise(measure, X)
        return fitted


def _in_model_selection() -> bool:
    """Whether scikit-learn's model selection is the caller. Nothing in the rows that it hands over shows the cut."""
    frame = inspect.currentframe()
    while frame and not frame.f_globals.get("__name__", "").startswith("sklearn.model_selection"):
        frame = frame.f_back
    return frame is not None


def named_rows(transformer: Any, values: Any, X: Collection) -> Any:
    """`values`, with the series' names as their index if the transformer is set to give pandas.

    Otherwise scikit-learn would reuse the input's index, which in a long table counts times and not series.
    """
    output = getattr(transformer, "_sklearn_output_config", {}).get("transform") or get_config()["transform_output"]
    if output != "pandas":
        return values
    import pandas as pd

    return values if X.names is None and len(X) > 1 else pd.DataFrame(values, X.names and list(X.names), copy=False)


def doubtful_rows(given: Any, X: Collection) -> tuple[str, ...]:
    """The cause and the cures if X was a bare 2-D array that may as well be one (time, channel) series; else empty."""
    bare = getattr(given, "ndim", None) == 2 and X.n_channels == 1 and X.names is None and X.row_times is None
    if not bare or len(X) < max(2, given.shape[1]) or len(X) != given.shape[0]:
        return ()
    rows, columns = given.shape
    return (
        f"an array of shape {given.shape} may be one series of {rows:,} steps and {columns:,} channel(s), or {rows:,} "
        f"one-channel series of length {columns:,}",
        "pass [x] for one series",
        "x[:, :, None] for many",
    )
