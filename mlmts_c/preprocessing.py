"""Z-normalisation and resampling, as functions and as scikit-learn transformers."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin

from mlmts_c import checks
from mlmts_c._kernels.preprocessing import interpolate, z_scores
from mlmts_c.arrays import allocate
from mlmts_c.collection import Collection, as_collection
from mlmts_c.estimator import SeriesEstimator


def z_normalize(X: Any) -> Collection:
    """Each channel of each series at mean 0 and variance 1 (divisor T). A constant channel becomes 0.

    >>> z_normalize([[1, 3], [5, 5, 5]]).values.ravel()
    array([-1.,  1.,  0.,  0.,  0.])
    """
    X = as_collection(X)
    return X.with_values(z_scores(X))


def resample(X: Any, length: int | None = None) -> Collection:
    """Each series at `length` evenly spaced times from its first to its last, by linear interpolation.

    The default is the longest series' length. Shortening does not smooth first.

    >>> resample([[0, 4], [0, 1, 4]]).to_array()[:, :, 0]
    array([[0., 2., 4.],
           [0., 1., 4.]])
    """
    X = as_collection(X)
    length = _length(X, length)
    out = allocate((len(X), length, X.n_channels), f"resampling to length {length:,}", "choose a smaller length")
    interpolate(X, out)
    offsets = np.arange(len(X) + 1, dtype=np.int64) * length
    return Collection(out.reshape(-1, X.n_channels), offsets, X.names, X.channel_names)


def _length(X: Collection, length: int | None) -> int:
    return int(X.lengths.max()) if length is None else checks.integer("length", length, 1)


def _like(given: Any, result: Collection) -> Any:
    """An array for an array, with as many axes; otherwise the collection, which keeps names and unequal lengths."""
    if not isinstance(given, np.ndarray) or given.ndim == 1 or result.length is None:
        return result
    return result.to_array()[:, :, 0] if given.ndim == 2 else result.to_array()


class SeriesTransformer(TransformerMixin, SeriesEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    def set_output(self, *, transform: str | None = None) -> Self:
        """Series stay series, whatever a pipeline asks of its steps that give tables."""
        return self


class ZNormalizer(SeriesTransformer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Bring each channel of each series to mean 0 and variance 1, so that distances compare shapes alone.

    A constant channel becomes 0. `transform` gives an array for an array, and otherwise a Collection.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        self._training_series(X)
        return self

    def transform(self, X: Any) -> Any:
        return _like(X, z_normalize(self._new_series(X)))


class Resampler(SeriesTransformer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Bring all series to one length by linear interpolation, for the metrics that need equal lengths.

    `transform` gives an array for an array, and otherwise a Collection.

    Parameters
    ----------
    length : by default, that of the longest training series, which is kept in `length_`.
    """

    def __init__(self, length: int | None = None) -> None:
        self.length = length

    def fit(self, X: Any, y: Any = None) -> Self:
        self.length_ = _length(self._training_series(X), self.length)
        return self

    def transform(self, X: Any) -> Any:
        return _like(X, resample(self._new_series(X), self.length_))
