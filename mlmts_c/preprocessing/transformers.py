"""The scikit-learn transformers from series to series."""

from __future__ import annotations

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin

from mlmts_c._estimator import SeriesEstimator, doubtful_rows
from mlmts_c._utils.errors import InputWarning
from mlmts_c.collection import Collection
from mlmts_c.preprocessing.functions import ChannelScales, resample, resampled_length, z_normalize


def _like(given: Any, result: Collection) -> Any:
    """An array for an array, with as many axes; otherwise the collection, which keeps names, lengths and axes."""
    if not isinstance(given, np.ndarray) or given.ndim == 1 or (result.length or 0) < result.n_channels:
        return result
    return result.to_array()[:, :, 0] if given.ndim == 2 else result.to_array()


class SeriesTransformer(TransformerMixin, SeriesEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    def set_output(self, *, transform: str | None = None) -> Self:
        """Series stay series, whatever a pipeline asks of its steps that give tables."""
        return self


class ZNormalizer(SeriesTransformer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Bring each channel of each series to mean 0 and variance 1, so that distances compare shapes alone.

    It erases each series' level and amplitude; for channels in different units, use `ChannelScaler`. A constant
    channel becomes 0. `transform` gives an array for an array, and otherwise a Collection.
    """

    _takes_gaps = True

    def fit(self, X: Any, y: Any = None) -> Self:
        """Note the channels of X. There is nothing else to learn, and `y` is ignored."""
        self._training_series(X)
        return self

    def transform(self, X: Any) -> Any:
        """The z-normalised series of X."""
        return _like(X, z_normalize(self._new_series(X)))


class ChannelScaler(SeriesTransformer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Standardise each channel by its mean and standard deviation in the training set, so that units do not matter.

    All series get the same shift and scale, so they keep their differences in level and amplitude. `transform` gives an
    array for an array, and otherwise a Collection.

    Attributes
    ----------
    mean_, scale_ : each channel's mean and standard deviation (divisor N) over all N rows of the training series. A
        channel that is constant there has scale 1, and is only shifted.

    Examples
    --------
    >>> ChannelScaler().fit_transform([[[1, 100], [1, 300]], [[3, 100], [3, 300]]]).to_array().tolist()
    [[[-1.0, -1.0], [-1.0, 1.0]], [[1.0, -1.0], [1.0, 1.0]]]
    """

    _takes_gaps = True

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn each channel's mean and standard deviation from the series X. `y` is ignored."""
        series = self._training_series(X)
        if doubt := doubtful_rows(X, series):
            warnings.warn(InputWarning(*doubt), stacklevel=2)
        self.mean_, self.scale_ = ChannelScales.of(series)
        return self

    def transform(self, X: Any) -> Any:
        """The series of X, shifted and scaled as the training series were."""
        series = self._new_series(X)
        return _like(X, ChannelScales(self.mean_, self.scale_).apply(series))

    def inverse_transform(self, X: Any) -> Any:
        """Scaled series, such as forecasts or cluster centres, in the units of the training series."""
        series = self._new_series(X)
        restored = series.with_values(ChannelScales(self.mean_, self.scale_).undo(series.values))
        return restored.to_array() if isinstance(X, np.ndarray) and X.shape == restored.shape else _like(X, restored)


class Resampler(SeriesTransformer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Bring all series to one length by linear interpolation, for the metrics that need equal lengths.

    `transform` gives an array for an array, and otherwise a Collection, whose times are interpolated too. Shortening a
    series does not smooth it first.

    Parameters
    ----------
    length : the new length. By default it is that of the longest training series.
    ignore_times : whether to leave the times out, and stretch even series of unequal length that overlap in time. By
        default these are refused, since one position would stand for a different time in each; use `align_times` to
        pair them by time. Times that are numbers or durations, and all start near 0 or below it, count as each series'
        own clock.

    Attributes
    ----------
    length_ : the length that `transform` gives.
    """

    ignore_times = True  # for a pickle of 0.1.0, which lacks the argument

    def __init__(self, length: int | None = None, *, ignore_times: bool = False) -> None:
        self.length = length
        self.ignore_times = ignore_times

    def fit(self, X: Any, y: Any = None) -> Self:
        """Take the length from the series X, unless it was given. `y` is ignored."""
        self.length_ = resampled_length(self._training_series(X), self.length)
        return self

    def transform(self, X: Any) -> Any:
        """The series of X at the length `length_`."""
        return _like(X, resample(self._new_series(X), self.length_, ignore_times=self.ignore_times))
