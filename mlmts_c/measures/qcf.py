"""The distance between quantile cross-covariances."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from mlmts_c import checks
from mlmts_c._kernels.quantiles import indicator_covariances
from mlmts_c.arrays import Floats
from mlmts_c.collection import Collection
from mlmts_c.measures.base import FeatureMeasure


def numbers(name: str, values: Any, low: float = -math.inf, high: float = math.inf) -> tuple[float, ...]:
    """One number or several, each in [low, high]."""
    listed = values if isinstance(values, tuple) else np.atleast_1d(np.asarray(values, dtype=object)).tolist()
    if not listed:
        raise ValueError(f"{name} must hold at least one number")
    return tuple(checks.number(f"each of {name}", value, low, high) for value in listed)


def _quantiles(batch: Floats, levels: tuple[float, ...]) -> Floats:
    """Type 7 quantiles, (series, channel, level). NumPy's round otherwise, which can move a point across one."""
    ordered = batch.transpose(0, 2, 1).copy()
    ordered.sort()
    place = 1 + (batch.shape[1] - 1) * np.array(levels)
    rank = place.astype(np.int64)
    share = place - rank
    low, high = ordered.take(rank - 1, axis=2), ordered.take(rank, axis=2, mode="clip")
    return np.where(low == high, low, (1 - share) * low + share * high)


@dataclass
class QCF(FeatureMeasure):
    """The Euclidean distance between quantile cross-covariances.

    γ_ij(l, τ, τ') is the sample covariance of 1{x[t, i] ≤ q_i(τ)} and 1{x[t + l, j] ≤ q_j(τ')}, where q is the type 7
    sample quantile: eq. (22) of López-Oriona and Vilar (2023). The features run over i, j, τ, τ' and l = 1..max_lag,
    and then, at lag 0, over i > j, τ and τ'. They see nonlinear dependence, and an increasing transformation of a
    channel leaves them as they are.

    Parameters
    ----------
    levels : the probabilities τ.
    max_lag : the largest lag, at most the length less 2. 0 needs two channels.
    """

    levels: tuple[float, ...] = (0.1, 0.5, 0.9)
    max_lag: int = 1
    name = "qcf"
    uses_blas = False

    def __post_init__(self) -> None:
        self.levels = numbers("levels", self.levels, 0, 1)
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
        for positions, batch in X.by_length():
            thresholds[positions] = _quantiles(batch, self.levels)
        out = np.empty((len(X), QCF.n_features(self)))
        indicator_covariances(X, thresholds, self.max_lag, out)
        return out
