"""The features of Hyndman, Wang and Laptev."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from mlmts_c._kernels.statistics import hwl_statistics
from mlmts_c._utils import checks
from mlmts_c._utils.memory import Copies
from mlmts_c._utils.types import Floats
from mlmts_c.collection import Collection
from mlmts_c.measures.channelwise import RESOLUTION, require_channel_memory
from mlmts_c.measures.invariances import invariant_to
from mlmts_c.measures.standardized import StandardizedFeatures, undefined_as_zero

STATISTICS = (
    *("mean", "variance", "acf1", "trend", "linearity", "curvature", "season", "peak", "trough", "entropy"),
    *("lumpiness", "spikiness", "level_shift", "variance_change", "flat_spot", "crossings", "kl_score", "change_index"),
)
TREND_FIELDS = ("trend", "linearity", "curvature", "spikiness")  # of mts_trend_row
FIELDS = (*STATISTICS[:3], *TREND_FIELDS, *(name for name in STATISTICS[3:] if name not in TREND_FIELDS), "tied_spans")
SEASONAL = ("season", "peak", "trough")
POWER_OF_UNIT = {"mean": 1, "variance": 2, "level_shift": 1, "variance_change": 2}
DEFAULT_WINDOW = 10
PREDICTABLE = 1e-10  # Burg's recursion ends at an order that leaves this share of the variance


def statistics(X: Collection, window: int, period: int, **settings: Any) -> Floats:
    """The (series, channel, field) array of the FIELDS, with NaN for those that a channel lacks; see mts_hwl_job."""
    require_channel_memory(X, 112, 2400 * window if X.lengths.max() > 2 * window else 0)
    return hwl_statistics(X, window, period, **settings)


@dataclass
class HWL(StandardizedFeatures):
    """The Euclidean distance between standardised features of trend, season, predictability and change.

    D = ‖f(x) − f(y)‖, where f holds the features of all channels. Each channel gives 15 features, or 18 with a period:
    its mean, variance and first autocorrelation; the strength, linearity and curvature of its trend (Friedman's super
    smoother, or STL with a period); the entropy of its Burg spectrum; its lumpiness and spikiness; its largest shifts
    in level, variance and distribution between adjacent windows; its longest flat spot; and its median crossings. The
    manual's page "Feature sets" defines each. A feature that a constant or short channel does not have is 0. Series may
    have any lengths from 2, or from 2 `period` + 1.

    Parameters
    ----------
    period : the samples in a season, at least 2. None means that there is no season.
    window : the width of the windows and blocks, at least 2. By default it is the period, or 10 without one.
    standardize : whether to give each feature mean 0 and variance 1 over the fitted collection. False gives the
        distance of the mlmts paper, in which one or two features outweigh the rest. Two series are too few to
        standardise over, so compare a single pair through a `FittedMetric`, or pass False.

    Hyndman, Wang and Laptev (2015), "Large-scale unusual time series detection". The features are those of R's
    tsfeatures, except that the first Kullback-Leibler divergence does not count as a jump from 0, and that neither
    rounding nor the unit decides any of them.

    Examples
    --------
    >>> from mlmts_c import features
    >>> step = [0.0] * 30 + [1.0] * 30
    >>> features([step], "hwl")[0, [0, 9, 12]].tolist()  # mean, level shift, crossings
    [0.5, 1.0, 1.0]
    """

    period: int | None = None
    window: int | None = None
    standardize: bool = True
    peak_copies = Copies(features=3)
    name = "hwl"
    # A fit stored by 0.1.0 lacks this. It floors densities in the units of the data, and compares values exactly.
    unit_free_ = False

    def __post_init__(self) -> None:
        self.period = None if self.period is None else checks.integer("period", self.period, 2)
        self.window = None if self.window is None else checks.integer("window", self.window, 2)
        self.standardize = checks.flag("standardize", self.standardize)

    @property
    def invariances(self) -> frozenset[str]:
        return (
            invariant_to("offset", "channel_scale", "channel_order")
            if self.standardize
            else invariant_to("offset", "channel_order")
        )

    def min_length(self, n_channels: int) -> int:
        return 2 * self.period + 1 if self.period else 2

    def feature_names(self, channels: list[str]) -> list[str]:
        return [f"{name}_{channel}" for channel in channels for name in self._statistics()]

    def _statistics(self) -> list[str]:
        return [name for name in STATISTICS if self.period or name not in SEASONAL]

    def _fit(self, X: Collection) -> None:
        self.unit_free_ = True
        super()._fit(X)

    def _features(self, X: Collection) -> Floats:
        rows = statistics(
            X,
            self.window or self.period or DEFAULT_WINDOW,
            self.period or 1,
            predictable=PREDICTABLE,
            resolution=RESOLUTION if self.unit_free_ else 0,
            density_unit=0 if self.unit_free_ else 1,
        )
        F = rows.take([FIELDS.index(name) for name in self._statistics()], axis=2).reshape(len(X), -1)
        return undefined_as_zero(F)

    def _units(self, F: Floats) -> Floats:
        names = self._statistics()
        scale = np.sqrt(F[:, names.index("variance") :: len(names)].max(axis=0))
        units = np.power.outer(scale, [POWER_OF_UNIT.get(name, 0) for name in names])
        units[:, names.index("entropy")] = 1e6  # on a noiseless channel, Burg's recursion keeps only seven digits
        return units.ravel()
