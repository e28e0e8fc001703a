"""The structure-based features of Wang, Wirth and Wang."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtri

from mlmts_c._kernels import statistics as kernels
from mlmts_c._utils import checks
from mlmts_c._utils.memory import Copies, allocate
from mlmts_c._utils.threads import thread_count
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.collection import Collection, offsets_of
from mlmts_c.measures.base import FeatureMeasure
from mlmts_c.measures.channelwise import RESOLUTION, require_channel_memory
from mlmts_c.measures.invariances import invariant_to

SHAPES = ("serial_correlation", "nonlinearity", "skewness", "kurtosis")
FEATURES = (
    *("trend", "seasonality", "periodicity"),
    *(f"{prefix}{name}" for name in SHAPES for prefix in ("", "remainder_")),
    *("self_similarity", "chaos"),
)
SHORTEST = 6
WIDEST_VECTOR = 8
NEGLIGIBLE = 1e-20
LOWEST_PEAK = 10  # Hyndman's threshold for a period
BATCH_VALUES = 2**20
# The authors' constants (a, b) for `squash`.
SERIAL_CORRELATION, NONLINEARITY, SKEWNESS, KURTOSIS = (7.53, 0.103), (0.069, 2.304), (1.510, 5.993), (2.273, 11567.0)
# Royston's (1992) corrections to the largest weight and to the next, as polynomials in 1/√n.
ROYSTON = np.array(
    [[0.221157, -0.147981, -2.07119, 4.434685, -2.706056], [0.042981, -0.293762, -1.752461, 5.682633, -3.582633]]
)


class Decomposition(NamedTuple):
    """The fields of mts_decomposition_row as (series, channel) arrays.

    Those from `squared_acf` to `kurtosis` have a first axis of two: the channel, and its remainder.
    """

    remainder: Floats
    adjusted: Floats
    detrended: Floats
    squared_acf: Floats
    linear_error: Floats
    cubic_error: Floats
    skewness: Floats
    kurtosis: Floats


def shapiro_weights(n: int) -> Floats:
    """Royston's weights of the sorted sample in the Shapiro-Wilk statistic, for n ≥ 6."""
    scores = -ndtri((np.arange(1, n // 2 + 1) - 3 / 8) / (n + 1 / 4))  # the upper half, from the top
    total = 2 * np.square(scores).sum()
    top = scores[:2] / np.sqrt(total) + ROYSTON @ n ** (-0.5 * np.arange(1, 6))
    scores *= np.sqrt((1 - 2 * top @ top) / (total - 2 * scores[:2] @ scores[:2]))
    scores[:2] = top
    return np.concatenate([-scores, np.zeros(n % 2), scores[::-1]])


def box_cox(X: Collection) -> tuple[Collection, Floats, Floats]:
    """Each channel's transform as a series of its own, and the (series, channel) fields of mts_box_cox_row."""
    require_channel_memory(X, 128 + 40 * WIDEST_VECTOR)  # for the spline that follows
    lengths, which = np.unique(X.lengths, return_inverse=True)
    weights = np.concatenate([shapiro_weights(n) for n in lengths.tolist()])
    values = allocate((X.values.size, 1), "the Box-Cox transforms", "take fewer series at a time")
    power, scale = kernels.box_cox(X, weights, offsets_of(lengths)[which], values).transpose(2, 0, 1)
    return Collection.unchecked(values, offsets_of(X.lengths.repeat(X.n_channels))), power, scale


def decompose(
    X: Collection, Y: Collection, periods: Ints, lags: int, spline: Callable[[Collection, Ints, int, Floats], None]
) -> Decomposition:
    """Split Y, the transform of X, by STL where the (series, channel) period exceeds 1, and elsewhere by `spline`."""
    own = kernels.shapes(X, lags).transpose(2, 0, 1)
    wanted = np.where(np.isnan(own[-1]), 0, periods).ravel()  # a constant channel has no kurtosis, and no remainder
    rows = np.zeros((len(Y), len(Decomposition._fields)))
    for kernel, needed in ((kernels.periodic_stl, wanted > 1), (spline, wanted == 1)):
        if needed.any():
            kernel(Y, wanted, lags, rows)
    fields = rows.T.reshape(-1, *periods.shape)
    return Decomposition(*fields[:3], *np.stack([own, fields[3:]], axis=1))


def squash(q: Floats | float, a: float, b: float) -> Floats:
    """(e^aq − 1)/(e^aq + b), which maps [0, ∞) onto [0, 1), in a form that cannot overflow there."""
    return -np.expm1(-a * q) / (1 + b * np.exp(-a * q))


def _strength(remainder: Floats, total: Floats) -> Floats:
    return np.where(total > NEGLIGIBLE, np.maximum(1 - remainder / np.maximum(total, NEGLIGIBLE), 0), 0)


@dataclass
class WWW(FeatureMeasure):
    """The Euclidean distance between 13 structural features of each channel, all in [0, 1].

    D = ‖f(x) − f(y)‖, where f holds the features of all channels. A channel is Box-Cox transformed if it is nowhere
    negative, and split into trend, season and remainder: by STL if its autoregressive spectrum shows a period, and
    otherwise by a cross-validated smoothing spline. The features are trend, seasonality and periodicity; the serial
    correlation, nonlinearity, skewness and kurtosis of the channel and of the remainder; the Hurst exponent; and the
    Lyapunov exponent. The manual's page "Feature sets" defines each. None depends on a channel's unit. Series may have
    any lengths from 6.

    Parameters
    ----------
    h : the number of lags in the serial correlation; a shorter series uses all that it has.

    Wang, Smith and Hyndman (2006), "Characteristic-based clustering for time series data"; Wang, Wirth and Wang (2007),
    "Structure-based statistical features and multivariate time series clustering".

    Examples
    --------
    >>> from mlmts_c import features
    >>> wave = 5 * np.sin(2 * np.pi * np.arange(240) / 12) + np.random.default_rng(0).normal(size=240)
    >>> features([wave], "www")[0, 1:3].round(1).tolist()  # seasonality and periodicity
    [0.9, 0.1]
    """

    h: int = 20
    peak_copies = Copies(features=3)
    name = "www"
    invariances = invariant_to("channel_scale", "series_scale", "channel_order")
    uses_blas = False
    # A fit stored by 0.1.0 lacks this. It judges a peak in the units of the data, and compares values exactly.
    unit_free_ = False

    def __post_init__(self) -> None:
        self.h = checks.integer("h", self.h, 1)

    def min_length(self, n_channels: int) -> int:
        return SHORTEST

    def feature_names(self, channels: list[str]) -> list[str]:
        return [f"{name}_{channel}" for channel in channels for name in FEATURES]

    def _fit(self, X: Collection) -> None:
        self.unit_free_ = True

    def _features(self, X: Collection) -> Floats:
        step = max(thread_count(), BATCH_VALUES * len(X) // X.values.size)
        return np.concatenate([self._batch_features(X[i : i + step]) for i in range(0, len(X), step)])

    def _batch_features(self, X: Collection) -> Floats:
        Y, n = box_cox(X)[0], X.lengths[:, None]
        period, height, prominence = kernels.spectral_peaks(X).transpose(2, 0, 1)
        counts = (prominence if self.unit_free_ else height) > LOWEST_PEAK
        periods = np.where(counts & (n > 2 * period), period, 1).astype(np.int64)
        s = decompose(X, Y, periods, self.h, kernels.spline_on_grid)
        floor = NEGLIGIBLE * n
        nonlinearity = n * np.log(np.maximum(s.linear_error, floor) / np.maximum(s.cubic_error, floor))
        shapes = np.array(
            [
                squash(s.squared_acf / np.minimum(self.h, n - 1), *SERIAL_CORRELATION) / squash(1, *SERIAL_CORRELATION),
                squash(np.maximum(nonlinearity, 0), *NONLINEARITY),
                squash(np.abs(s.skewness), *SKEWNESS),
                squash(s.kurtosis, *KURTOSIS),
            ]
        )
        shapes[:, 0, np.isnan(s.kurtosis[0])] = 0  # a constant channel
        shapes[:, 1, s.remainder <= NEGLIGIBLE] = 0
        columns = [
            _strength(s.remainder, s.adjusted),
            _strength(s.remainder, s.detrended),
            np.tanh((periods - 1) / 100),
            *shapes.reshape(-1, *periods.shape),
            np.fmax(kernels.hurst_exponents(X), 0.5),  # a constant channel has none
            expit(kernels.lyapunov_exponents(X, periods, RESOLUTION if self.unit_free_ else 0)),
        ]
        return np.stack(columns, axis=2).reshape(len(X), -1)
