"""R's distance and reduction by maximal cross-correlations."""

from __future__ import annotations

from typing import Any

import numpy as np

from mlmts_c._numerics.autocovariance import autocovariances, largest_over_lags
from mlmts_c._utils import checks
from mlmts_c._utils.types import Floats
from mlmts_c.collection import Collection
from mlmts_c.measures.mcc import MCC, representatives
from mlmts_r_compat.conventions import r_collection, warn_defect, warn_ignored
from mlmts_r_compat.distances import RFeatures, evaluate, r_distance

REDUCTION_LAG = 20


class _RMCC(RFeatures, MCC):
    min_channels = min_longest = 1

    def _finished(self, peaks: Floats) -> Floats:
        varies = peaks.diagonal(axis1=1, axis2=2) > 0
        out = super()._finished(peaks)
        if not varies.all():
            undefined = ~(varies[:, :, None] & varies[:, None]) & varies[:, None].any(axis=2, keepdims=True)
            out[undefined.reshape(out.shape)] = np.nan
        return out

    def _features(self, X: Collection) -> Floats:
        F = super()._features(X)
        if (undefined := np.isnan(F)).any():
            series = X.label(int(undefined.any(axis=1).argmax()))
            warn_defect(f"{series} has a constant channel, so R rescales its distances", 'mlmts_c.pdist(X, "mcc")')
        return F


def _theta(X: Collection) -> Floats:
    """Θ to R's last bit, on which its choice between two linked channels depends."""
    lengths = X.lengths[:, None]
    means = np.empty((len(X), X.n_channels))
    for positions, batch in X.by_length():
        means[positions] = np.cumsum(batch, axis=1, dtype=np.longdouble)[:, -1] / batch.shape[1]
    centred = X.with_values(X.values - np.repeat(means, X.lengths, axis=0))
    covariances = autocovariances(centred, REDUCTION_LAG, "products") / lengths[:, :, None, None]
    deviations = np.sqrt(covariances[:, :1].diagonal(axis1=2, axis2=3))
    deviations[deviations == 0] = 1
    return np.minimum(largest_over_lags(covariances / (deviations[..., None] * deviations[:, :, None])), 1)


def _reduce(X: Collection, delta: float) -> list[Floats]:
    def graph_of(batch: Collection) -> Floats:
        theta = _theta(batch)
        return np.where(theta > delta, theta, 0)

    def add(weights: Floats) -> Floats:
        return weights.sum(axis=1, dtype=np.longdouble).astype(np.float64)

    kept = representatives(X, REDUCTION_LAG, graph_of, add)
    return [x.take(channels, axis=1) for x, channels in zip(X, kept, strict=True)]


def _mcc(max_lag: int, delta: float) -> MCC:
    if checks.number("delta", delta) != 0.7:
        warn_ignored("delta", "unless features is True", "mlmts_c.mcc_reduce")
    return _RMCC(max_lag)


@r_distance(_mcc)
def dis_mcc(X: Any, max_lag: int = 20, delta: float = 0.7, features: bool = False) -> Any:
    """The distance between the series' matrices of maximal cross-correlations.

    The native metric is "mcc", and the native reduction is `mcc_reduce`. See `docs/differences-from-r.md` for how R,
    this function and `mlmts_c` differ.

    Parameters
    ----------
    X : a list of (time, channel) matrices, a dict of them, or a 3-D array.
    max_lag : the largest lag over which the distance takes the maximum. As in R, the reduction always uses 20.
    delta : the correlation above which the reduction links two channels. The distances do not use it.
    features : if True, return each series with one channel left from each group of linked channels.

    Returns
    -------
    A `Dist` or, with ``features=True``, a list of (time, kept channels) matrices.
    """
    if not checks.flag("features", features):
        return evaluate(X, _mcc(max_lag, delta))
    X, delta = r_collection(X), checks.number("delta", delta)
    if checks.integer("max_lag", max_lag) != REDUCTION_LAG:
        warn_defect("R reduces the series at lag 20 and ignores max_lag", f"mlmts_c.mcc_reduce(X, max_lag={max_lag})")
    return _reduce(X, delta)
