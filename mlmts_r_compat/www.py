"""R's dis_www."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from scipy.special import expit

from mlmts_c._kernels import statistics as kernels
from mlmts_c._utils import checks
from mlmts_c._utils.types import Floats
from mlmts_c.collection import Collection
from mlmts_c.measures.www import KURTOSIS, LOWEST_PEAK, NONLINEARITY, SHORTEST, SKEWNESS, box_cox, decompose
from mlmts_r_compat.conventions import warn_defect, warn_parity
from mlmts_r_compat.distances import RFeatures, evaluate, r_distance

NATIVE = 'mlmts_c.pdist(X, "www")'
# R's constants for each block after the first Box-Pierce statistic: each lands one block too early.
SQUASHES = np.array([NONLINEARITY] * 4 + [SKEWNESS] * 2 + [KURTOSIS] * 2)


def _first(X: Collection, where: Any) -> str:
    i, j = np.argwhere(where)[0].tolist()
    return f"{X.label(i)}, {X.channel_label(j)}"


def _warn_where_r_stops(X: Collection, power: Floats, period: Floats, isolated: Floats) -> None:
    n = X.lengths[:, None]
    stops = {
        "the best Box-Cox power is -1 or 1, which is used": np.abs(power) == 1,
        "the length is no more than two periods, so there is no season": n <= 2 * period,
        "no point has five neighbours within 1, so the nearest five are used": isolated == 1,
        "the Shapiro-Wilk statistic is taken of more than 5000 values": (n > 5000) & ~np.isnan(power),
    }
    found = [
        f"in {where.sum()} channel(s), first {_first(X, where)}, {cause}"
        for cause, where in stops.items()
        if where.any()
    ]
    if found:
        warn_defect(f"R's dis_www stops on this input, but this one goes on: {'; '.join(found)}", NATIVE)


def _warn_of_rounding(X: Collection, power: Floats, exact_fit: Any) -> None:
    starts = X.offsets[:-1]
    low, high = (end.reduceat(X.values, starts).repeat(X.lengths, axis=0) for end in (np.minimum, np.maximum))
    two_valued = np.logical_and.reduceat((X.values == low) | (X.values == high), starts) & ~np.isnan(power)
    if two_valued.any():
        warn_parity(f"{_first(X, two_valued)} has only two values, so rounding chooses its Box-Cox power")
    elif exact_fit.any():
        warn_parity(f"the trend and season fit {_first(X, exact_fit)} exactly, so its remainder is rounding noise")


def _zero_sums(X: Collection) -> Any:
    """Where the values so far sum to exactly 0. R's Hurst exponent then leaves them out."""
    found = np.empty(X.values.shape, dtype=bool)
    for positions, batch in X.by_length():
        found[X.offsets[positions, None] + np.arange(batch.shape[1])] = batch.cumsum(axis=1) == 0
    return found


class _RWWW(RFeatures):
    name = "dis_www"
    uses_blas = False

    def __init__(self, h: float) -> None:
        self.h = math.floor(checks.number("h", h, 0, 2**53))

    def min_length(self, n_channels: int) -> int:
        return SHORTEST

    def n_features(self) -> int:
        return 12 * self.n_channels_

    def _features(self, X: Collection) -> Floats:
        n, (Y, power, scale) = X.lengths[:, None], box_cox(X)
        period, height, _ = kernels.spectral_peaks(Y).T.reshape(3, *scale.shape)
        with np.errstate(over="ignore", invalid="ignore"):
            period = np.where(height * scale * scale > LOWEST_PEAK, period, 1)
        periods = np.where(n > 2 * period, period, 1).astype(np.int64)
        s = decompose(X, Y, periods, self.h, kernels.spline_by_search)
        if (constant := np.isnan(s.kurtosis[0])).any():
            raise ValueError(f"{_first(X, constant)} is constant, which dis_www cannot take; drop it, or use {NATIVE}")
        spacing, isolated = kernels.spacings(X).transpose(2, 0, 1)
        _warn_where_r_stops(X, power, period, isolated)
        _warn_of_rounding(X, power, s.remainder <= 1e-16 * np.maximum(s.adjusted, s.detrended))
        hurst, (a, b) = kernels.hurst_exponents(X, _zero_sums(X)), SQUASHES.T[..., None, None]
        box_pierce = np.where((self.h > 0) & (self.h < n), n * s.squared_acf, np.nan)
        with np.errstate(all="ignore"):  # R's NaN, where the exponential overflows
            strengths = 1 - s.remainder[..., None] / np.stack([s.adjusted, s.detrended], axis=2)
            nonlinearity = n * np.log(s.linear_error / s.cubic_error)
            grown = np.exp(a * np.array([box_pierce[1], *nonlinearity, *s.skewness, *(s.kurtosis - 3), hurst]))
            squashed = (grown - 1) / (grown + b)
        strengths[periods == 1, 1] = 0
        return np.concatenate([strengths.reshape(len(X), -1), box_pierce[0], *squashed, expit(spacing)], axis=1)


@r_distance(_RWWW)
def dis_www(X: Any, h: float = 20, features: bool = False) -> Any:
    """The Euclidean distance between R's version of the structural features of Wang, Wirth and Wang (2007).

    One unscaled statistic makes up nearly all of the distance. The native metric "www" has the published features,
    which `docs/feature-sets.md` defines, with the remainder and the function F(q; a, b) that are named below. See
    `docs/differences-from-r.md` for how R, this function and `mlmts_c` differ.

    Parameters
    ----------
    X : a list of (time, channel) matrices, a dict of them, or a 3-D array. The series need 6 time steps or more, and no
        channel may be constant.
    h : the number of lags in the Box-Pierce statistic, cut to a whole number. The statistic is NaN unless h is above 0
        and below the length.
    features : if True, return the features that describe each series, instead of the distances.

    Returns
    -------
    A `Dist` or, with ``features=True``, a matrix with 12d columns for d channels. Trend and seasonality, which may be
    negative, alternate in the first 2d columns. Ten blocks follow, each with one feature of every channel:

    - the Box-Pierce statistic of the series, unscaled;
    - that of the remainder, the nonlinearity of the series, that of the remainder, and the signed skewness of the
      series, each through F(q; 0.069, 2.304);
    - the signed skewness of the remainder and the excess kurtosis of the series, through F(q; 1.510, 5.993);
    - the excess kurtosis of the remainder and the Hurst exponent, through F(q; 2.273, 11567);
    - the logistic function of the mean log distance from (x_t, x_{t+1}) to its five nearest neighbours within 1.

    F is NaN where its exponential overflows.

    >>> X = list(np.random.default_rng(0).normal(size=(3, 50, 2)))
    >>> dis_www(X, features=True).shape
    (3, 24)
    """
    return evaluate(X, _RWWW(h), features)
