"""The distance between quantile cross-covariances."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from mlmts_c._kernels.quantiles import indicator_covariances
from mlmts_c._utils import checks
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.collection import Collection
from mlmts_c.measures.base import FeatureMeasure
from mlmts_c.measures.invariances import ALL

BATCH_VALUES = 2**17


def _sorted_channels(X: Collection) -> Iterator[tuple[Any, Floats]]:
    """Groups of series of like lengths: their positions, and their sorted (series, channel, time) values, then inf."""
    if X.length:
        series = X.to_array()
        count = max(1, BATCH_VALUES // series[0].size)
        for start in range(0, len(X), count):
            ordered = series[start : start + count].transpose(0, 2, 1).copy()
            ordered.sort()
            yield slice(start, start + count), ordered
        return
    classes = (2 * np.log2(X.lengths)).astype(np.int64)
    for positions in (np.flatnonzero(classes == one) for one in np.unique(classes)):
        group = X[positions]
        ordered = np.full((len(group), X.n_channels, group.lengths.max()), np.inf)
        present = np.arange(ordered.shape[2]) < group.lengths[:, None]
        for j in range(X.n_channels):
            ordered[:, j][present] = group.values[:, j]
        ordered.sort()
        yield positions, ordered


def _quantiles(ordered: Floats, lengths: Ints, levels: tuple[float, ...]) -> Floats:
    """Type 7 quantiles, (series, channel, level). NumPy's round otherwise, which can move a point across one."""
    last = lengths[:, None, None] - 1
    place = 1 + last * np.array(levels)
    rank = place.astype(np.int64)
    share = place - rank
    starts = np.arange(0, ordered.size, ordered.shape[2]).reshape(len(ordered), -1, 1)
    low, high = ordered.take(starts + (rank - 1)), ordered.take(starts + np.minimum(rank, last))
    return np.where(low == high, low, (1 - share) * low + share * high)


@dataclass
class QCF(FeatureMeasure):
    """The Euclidean distance between quantile cross-covariances.

    D = ‖γ(x) − γ(y)‖. The feature γ_ij(l, τ, τ') is the sample covariance of 1{x[t, i] ≤ q_i(τ)} and 1{x[t + l, j] ≤
    q_j(τ')}, where q is the type 7 sample quantile. This is eq. (22) of López-Oriona and Vilar (2023), which extends
    Lafuente-Rego and Vilar (2016) to several channels.

    The features run over i, j, τ, τ' and l = 1..max_lag, and then, at lag 0, over i > j, τ and τ'. They see nonlinear
    dependence, and an increasing transformation of a channel leaves them as they are.

    Parameters
    ----------
    levels : the probabilities τ of the quantiles.
    max_lag : the largest lag, at most the length minus 2. 0 needs two channels.
    """

    levels: tuple[float, ...] = (0.1, 0.5, 0.9)
    max_lag: int = 1
    name = "qcf"
    invariances = ALL
    uses_blas = False

    def __post_init__(self) -> None:
        self.levels = checks.numbers("levels", self.levels, 0, 1)
        self.max_lag = checks.integer("max_lag", self.max_lag)

    def min_length(self, n_channels: int) -> int:
        return self.max_lag + 2

    def _fit(self, X: Collection) -> None:
        if not self.n_features():
            raise ValueError(f"{X.label(0)} has one channel, so 'qcf' has no features at lag 0; use a lag of 1 or more")

    def n_features(self) -> int:
        d = self.n_channels_
        return len(self.levels) ** 2 * (self.max_lag * d * d + d * (d - 1) // 2)

    def feature_names(self, channels: list[str]) -> list[str]:
        levels = list(product(self.levels, repeat=2))
        terms = list(product(product(channels, repeat=2), levels, range(1, self.max_lag + 1)))
        terms += product([(a, b) for i, a in enumerate(channels) for b in channels[:i]], levels, [0])
        return [f"qcf_{a}_q{p:g}_{b}_q{q:g}_lag{lag}" for (a, b), (p, q), lag in terms]

    def _features(self, X: Collection) -> Floats:
        thresholds = np.empty((len(X), X.n_channels, len(self.levels)))
        for positions, ordered in _sorted_channels(X):
            thresholds[positions] = _quantiles(ordered, X.lengths[positions], self.levels)
        out = np.empty((len(X), QCF.n_features(self)))
        indicator_covariances(X, thresholds, self.max_lag, out)
        return out
