"""Maximal cross-correlations: a distance, and a way to drop redundant channels."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlmts_c._numerics.autocovariance import in_batches, peak_correlations
from mlmts_c._utils import checks
from mlmts_c._utils.threads import using_threads
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.collection import Collection
from mlmts_c.inputs import as_collection
from mlmts_c.measures.base import FeatureMeasure
from mlmts_c.measures.invariances import ALL


@dataclass
class MCC(FeatureMeasure):
    """The Frobenius distance between matrices of maximal cross-correlations.

    For channels i and j, Θ_ij is the largest absolute cross-correlation |ρ_ij(h)| over the lags h = −max_lag..max_lag,
    and D = ‖Θ(x) − Θ(y)‖ (Egri et al., 2017; eq. (51) of López-Oriona and Vilar, 2023). The features are all d² entries
    of Θ. Its diagonal is 1, and a constant channel's other entries are 0. It needs two channels.

    Parameters
    ----------
    max_lag : the largest lag; a shorter series uses all that it has.
    """

    max_lag: int = 20
    name = "mcc"
    min_channels, min_longest = 2, 3
    invariances = ALL
    uses_blas = False

    def __post_init__(self) -> None:
        self.max_lag = checks.integer("max_lag", self.max_lag)

    def n_features(self) -> int:
        return self.n_channels_**2

    def feature_names(self, channels: list[str]) -> list[str]:
        return [f"mcc_{a}_{b}" for a in channels for b in channels]

    def lag_for(self, X: Collection) -> int:
        return min(self.max_lag, (X.length or int(X.lengths.max())) - 1)

    def _features(self, X: Collection) -> Floats:
        return self._finished(peak_correlations(X, self.lag_for(X)))

    def _finished(self, peaks: Floats) -> Floats:
        F = peaks.reshape(len(peaks), -1)
        F[:, :: peaks.shape[1] + 1] = 1
        return F


class _Links(MCC):
    """Θ for choosing channels, where one channel is no obstacle."""

    min_channels = min_longest = 1


def representatives(X: Collection, max_lag: int, graph_of: Callable[[Collection], Floats], add: Any) -> list[Ints]:
    """For each series, the best-connected channel of each component of its graph, in order of their lowest channels.

    `graph_of` gives a batch's symmetric (series, d, d) weights, and `add` their (series, d) sums.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    d, kept = X.n_channels, []
    for _, batch in in_batches(X, max_lag):
        weights, nodes = graph_of(batch), len(batch) * d
        rows, cols = np.nonzero(weights.reshape(nodes, d))
        graph = coo_array((np.ones(len(rows)), (rows, rows // d * d + cols)), shape=(nodes, nodes))
        component = connected_components(graph, directed=False)[1]
        lowest = np.unique(component, return_index=True)[1][component]
        order = np.lexsort((-add(weights).ravel(), lowest))
        best = order[np.diff(lowest[order], prepend=-1) > 0]
        bounds, channels = np.searchsorted(best // d, np.arange(len(batch) + 1)).tolist(), best % d
        kept += [channels[bounds[i] : bounds[i + 1]] for i in range(len(batch))]
    return kept


def mcc_reduce(
    X: Any, max_lag: int = 20, delta: float = 0.7, *, return_channels: bool = False, n_jobs: int | None = None
) -> Any:
    """Drop the redundant channels of each series, by keeping one from each group of strongly correlated channels.

    Two channels are linked if their maximal cross-correlation (the metric "mcc") exceeds `delta`. Each connected group
    keeps the channel whose links add up to the most, or the first such channel. The groups come in the order of their
    first channels.

    Parameters
    ----------
    X : a collection of series, in any form that `as_collection` takes.
    max_lag : the largest lag over which the maximum is taken.
    delta : the correlation above which two channels are linked.
    return_channels : if True, also return which channels were kept.
    n_jobs : the number of threads. By default, all available cores are used.

    Returns
    -------
    A list of (time, kept channels) arrays, which may differ in width. With `return_channels`, it is a pair of that list
    and a list of each series' kept channels.

    >>> x = [[0, 1, 0], [1, 3, 0], [2, 5, 1], [3, 7, -1]]
    >>> mcc_reduce([x], max_lag=0, return_channels=True)[1]
    [array([0, 2])]
    """
    X, delta = as_collection(X), checks.number("delta", delta, 0, 1)
    measure = _Links(max_lag).fit(X)

    def graph_of(batch: Collection) -> Floats:
        theta = measure.features(batch).reshape(-1, X.n_channels, X.n_channels)
        return np.where(theta > delta, theta, 0)

    with using_threads(n_jobs):  # sorted sums, so that equal sets of links tie exactly
        kept = representatives(X, measure.lag_for(X), graph_of, lambda weights: np.sort(weights).sum(axis=2))
    reduced = [x.take(channels, axis=1) for x, channels in zip(X, kept, strict=True)]
    return (reduced, kept) if checks.flag("return_channels", return_channels) else reduced
