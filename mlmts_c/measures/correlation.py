"""Distances between the correlation structures of series."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

import numpy as np

from mlmts_c._kernels.moments import generalized_correlations
from mlmts_c._numerics.autocovariance import from_correlations
from mlmts_c._utils import checks
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.collection import Collection
from mlmts_c.measures.base import FeatureMeasure
from mlmts_c.measures.invariances import ALL


@lru_cache(maxsize=4)
def _cor_positions(d: int, max_lag: int) -> Ints:
    """Where each feature of `Cor` lies in a series' (lag, i, j) correlations."""
    place = np.arange((max_lag + 1) * d * d).reshape(-1, d, d)
    i, j = np.triu_indices(d, 1)
    cross = np.concatenate([place[:0:-1, j, i], place[:, i, j]]).T
    return np.concatenate([place[1:].diagonal(axis1=1, axis2=2).ravel(), cross.ravel()])


@dataclass
class Cor(FeatureMeasure):
    """The Euclidean distance between auto- and cross-correlations.

    Let ρ_ij(h) be the correlation between channel i at time t + h and channel j at time t. A series' features f are the
    autocorrelations ρ_jj(h) for h = 1..max_lag, and then the cross-correlations ρ_ij(h) for each pair i < j and
    h = −max_lag..max_lag. D = ‖f(x) − f(y)‖, which is eq. (13) of López-Oriona and Vilar (2023).

    The features equal statsmodels' ``acf`` and ``ccf(adjusted=False)``. A correlation with a constant channel is 0.

    Parameters
    ----------
    max_lag : the largest lag. It must be less than the length of every series, and 0 needs at least two channels.
    """

    max_lag: int = 1
    name = "cor"
    invariances = ALL
    uses_blas = False

    def __post_init__(self) -> None:
        self.max_lag = checks.integer("max_lag", self.max_lag)

    def min_length(self, n_channels: int) -> int:
        return self.max_lag + 1

    def _fit(self, X: Collection) -> None:
        if not self.n_features():
            raise ValueError(f"{X.label(0)} has one channel, so 'cor' has no features at lag 0; use a lag of 1 or more")

    def n_features(self) -> int:
        d = self.n_channels_
        return self.max_lag * d * d + d * (d - 1) // 2

    def feature_names(self, channels: list[str]) -> list[str]:
        lags = range(-self.max_lag, self.max_lag + 1)
        return [f"acf_{a}_lag{h}" for h in range(1, self.max_lag + 1) for a in channels] + [
            f"ccf_{a}_{b}_lag{h}" for a, b in combinations(channels, 2) for h in lags
        ]

    def _features(self, X: Collection) -> Floats:
        positions = _cor_positions(X.n_channels, self.max_lag)

        def fill(rho: Floats, out: Floats) -> None:
            rho.reshape(len(rho), -1).take(positions, axis=1, out=out, mode="clip")

        return from_correlations(X, self.max_lag, len(positions), fill)


@dataclass
class GCC(FeatureMeasure):
    """The Euclidean distance between generalized cross-correlations, one for each pair of channels.

    D = ‖g(x) − g(y)‖. For each pair of channels, g_ij = 1 − (det R_ij / (det R_i det R_j))^(1 / (max_lag + 1)), where
    R_ij is the correlation matrix of channels i and j at delays 0..max_lag, and R_i and R_j are its one-channel parts
    (Alonso and Peña 2019; eqs. (15) and (16) of López-Oriona and Vilar 2023). g is 0 for uncorrelated channels or a
    constant one, and 1 where R_ij is singular. It needs two channels.

    Parameters
    ----------
    max_lag : the largest delay, from 1 to the length minus 3.
    """

    max_lag: int = 1
    name = "gcc"
    min_channels = 2
    invariances = ALL
    uses_blas = False

    def __post_init__(self) -> None:
        self.max_lag = checks.integer("max_lag", self.max_lag, 1)

    def min_length(self, n_channels: int) -> int:
        return self.max_lag + 3  # below it, R_ij is singular whatever the data

    def n_features(self) -> int:
        return self.n_channels_ * (self.n_channels_ - 1) // 2

    def feature_names(self, channels: list[str]) -> list[str]:
        return [f"gcc_{a}_{b}" for a, b in combinations(channels, 2)]

    def _features(self, X: Collection) -> Floats:
        pairs = X.n_channels * (X.n_channels - 1) // 2

        def fill(rho: Floats, out: Floats) -> None:
            generalized_correlations(rho, out.reshape(len(out), -1, pairs))

        return from_correlations(X, self.max_lag, self.n_features(), fill)
