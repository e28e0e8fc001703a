"""The autocorrelation distance."""

from __future__ import annotations

from dataclasses import dataclass

from mlmts_c._numerics.autocovariance import autocovariances
from mlmts_c._utils import checks
from mlmts_c._utils.types import Floats
from mlmts_c.collection import Collection
from mlmts_c.measures.base import FeatureMeasure
from mlmts_c.measures.invariances import ALL


@dataclass
class ACF(FeatureMeasure):
    """The Euclidean distance between each channel's autocorrelations.

    D² = Σ_h Σ_j (ρ_j(h) − ρ'_j(h))² for h = 1..max_lag, where ρ_j and ρ'_j are the autocorrelations of channel j in the
    two series (Galeano and Peña, 2000). All lags have the same weight. ρ equals statsmodels' ``acf``; it is 0 for a
    constant channel and at lags that a series is too short for. Unlike `cor`, this ignores how the channels depend on
    one another.

    Parameters
    ----------
    max_lag : the largest lag, at least 1.
    """

    max_lag: int = 10
    name = "acf"
    min_longest = 3
    invariances = ALL
    uses_blas = False

    def __post_init__(self) -> None:
        self.max_lag = checks.integer("max_lag", self.max_lag, 1)

    def n_features(self) -> int:
        return self.max_lag * self.n_channels_

    def feature_names(self, channels: list[str]) -> list[str]:
        return [f"acf_{channel}_lag{h}" for h in range(1, self.max_lag + 1) for channel in channels]

    def _features(self, X: Collection) -> Floats:
        return autocovariances(X, self.max_lag, "correlations", own=True)[:, 1:].reshape(len(X), -1)
