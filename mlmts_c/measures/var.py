"""The distance between fitted vector autoregressions."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mlmts_c._numerics.autoregression import criterion_name, select_orders, shortest_length
from mlmts_c._utils import checks
from mlmts_c._utils.memory import Copies
from mlmts_c._utils.types import Floats
from mlmts_c.collection import Collection
from mlmts_c.measures.base import Measure
from mlmts_c.measures.second_moments import ChannelUnits


@dataclass
class Autoregressive(Measure):
    """The parameters of a measure that gives each series a VAR of its own order."""

    max_p: int = 1
    criterion: str = "aic"

    def __post_init__(self) -> None:
        self.max_p = checks.integer("max_p", self.max_p, 1)
        self.criterion = criterion_name(self.criterion)

    def min_length(self, n_channels: int) -> int:
        return shortest_length(1, n_channels)


@dataclass
class VAR(Autoregressive, ChannelUnits):
    """The Euclidean distance between the coefficients and residual covariances of fitted vector autoregressions.

    Each series gets a least-squares VAR with intercepts, of the order p that minimises log det Σ + κ·c/T, where
    κ = d + pd², c is 2 for AIC and log T for BIC, and Σ is the residual covariance with divisor T − p.

    The features are f = (vec Π₁, …, vec Π_max_p, vec Σ), where the coefficient matrices Π are zero for the lags beyond
    p, and D = ‖f(x) − f(y)‖. These are eqs. (26) and (27) of López-Oriona and Vilar (2023), after Piccolo (1990). The
    intercepts are not compared. Π and Σ equal statsmodels' `coefs` and `sigma_u_mle`.

    Parameters
    ----------
    max_p : the highest order. An order that a series is too short for, below (d + 1)(p + 1) rows, or at which its lags
        are collinear, is not a candidate for that series. A constant channel allows no order, and is an error.
    criterion : "aic" or "bic".
    standardize : whether distances first divide each channel by the median of its standard deviations in the fitted
        series. False gives the paper's distance, in which Σ outweighs the coefficients if the values are large, and
        vanishes if they are small. `features` are in the data's units either way.

    Examples
    --------
    >>> from mlmts_c import features
    >>> features([[8, 4, 2, 1, 0.5]], "var").round(12)
    array([[0.5, 0. ]])
    """

    standardize: bool = True
    peak_copies = Copies(matrices=9)
    name = "var"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.standardize = checks.flag("standardize", self.standardize)

    def n_features(self) -> int:
        return (self.max_p + 1) * self.n_channels_**2

    def feature_names(self, channels: list[str]) -> list[str]:
        lags = [f"lag{lag}" for lag in range(1, self.max_p + 1)]
        coefficients = [f"{lag}_{source}_to_{target}" for lag in lags for source in channels for target in channels]
        return coefficients + [f"residual_cov_{first}_{second}" for first in channels for second in channels]

    def _units(self, deviations: Floats) -> Floats:
        ratios = deviations / deviations[:, None]  # a target's unit over a source's
        return np.concatenate([*[ratios] * self.max_p, np.outer(deviations, deviations)], axis=None)

    def _features(self, X: Collection) -> Floats:
        d = X.n_channels
        orders, fits = select_orders(X, self.max_p, self.criterion)
        result = np.zeros((len(X), (self.max_p + 1) * d, d))
        for fit in fits:
            chosen = orders == fit.order
            selected = fit.take(chosen)
            result[chosen, : fit.order * d] = selected.coefficients()[:, 1:]
            result[chosen, -d:] = selected.residual_covariances()
        return result.reshape(len(X), -1)
