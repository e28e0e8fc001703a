"""R's distances on quantile dependence, and the weights of its quantspec package."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from mlmts_c._utils import checks
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.collection import Collection
from mlmts_c.measures.qcd import QCD
from mlmts_c.measures.qcf import QCF
from mlmts_c.measures.smoothing import Smoother, kernel_smoother
from mlmts_r_compat.conventions import warn_defect
from mlmts_r_compat.distances import evaluate, r_distance

R_KERNELS = {
    "W0": "flat",
    "W1": "epanechnikov",
    "W2": "order4",
    "W3": "order6",
    "WDaniell": "daniell",
    "WParzen": "parzen",
}
WITHOUT_EFFECT = ("method", "parallel", "l", "type_boot")


@lru_cache(maxsize=4)
def _both_signs(d: int, r: int, max_lag: int) -> Ints:
    """Where each of R's columns lies among the published features: γ_ij(−l, τ, τ') is γ_ji(l, τ', τ)."""
    lagged = np.arange(d * d * r * r * max_lag).reshape(d, d, r, r, max_lag)
    signed = np.concatenate([lagged.transpose(1, 0, 3, 2, 4)[..., ::-1], lagged], axis=4)
    return np.concatenate([signed.ravel(), lagged.size + np.arange(r * r * d * (d - 1) // 2)])


class _RQCF(QCF):
    def _n_lagged(self) -> int:
        return (self.n_channels_ * len(self.levels)) ** 2 * self.max_lag

    def n_features(self) -> int:
        return super().n_features() + self._n_lagged()

    def feature_names(self, channels: list[str]) -> list[str]:
        names = super().feature_names(channels)
        return [names[i] for i in _both_signs(len(channels), len(self.levels), self.max_lag)]

    def _features(self, X: Collection) -> Floats:
        return super()._features(X).take(_both_signs(X.n_channels, len(self.levels), self.max_lag), axis=1)

    def _represent(self, X: Collection) -> Floats:
        F = QCF(self.levels, self.max_lag).fit(X).features(X)
        F[:, : self._n_lagged()] *= math.sqrt(2)
        return F


@r_distance(_RQCF)
def dis_qcf(X: Any, levels: Any = (0.1, 0.5, 0.9), max_lag: int = 1, features: bool = False) -> Any:
    """The Euclidean distance between the series' quantile cross-covariances.

    The native metric is "qcf". See `docs/differences-from-r.md` for how R, this function and `mlmts_c` differ.

    Parameters
    ----------
    X : a list of (time, channel) matrices, a dict of them, or a 3-D array.
    levels : the quantile levels, between 0 and 1.
    max_lag : the largest lag.
    features : if True, return the features that describe each series, instead of the distances.

    Returns
    -------
    A `Dist` or, with ``features=True``, the (series, feature) matrix.
    """
    return evaluate(X, _RQCF(levels, max_lag), features)


class Weight(NamedTuple):
    """What `kernelWeight` and `specDistrWeight` return."""

    kernel: str = "flat"
    bandwidth: float = 0.1
    cumulative: bool = False


def kernelWeight(W: str = "W0", N: int = 1, bw: float | None = None, descr: str | None = None) -> Weight:
    """A smoothing kernel of R's quantspec, for the argument `weight` of `dis_qcd`.

    Parameters
    ----------
    W : the kernel's name: "W0", "W1", "W2", "W3", "WDaniell" or "WParzen".
    N : the length from which the default bandwidth is computed.
    bw : the bandwidth, at most 1. The default is 0.1·N^(−1/5).
    descr : a description, which has no effect.

    Returns
    -------
    The object to pass as `weight`.
    """
    usual = 0.1 * checks.integer("N", N, 1) ** (-1 / 5)
    bandwidth = checks.number("bw", usual if bw is None else bw, 0, 1, ends="(]")
    return Weight(R_KERNELS[checks.choice("W", W, R_KERNELS)], bandwidth)


def specDistrWeight(descr: str = "Spectral Distribution Weights") -> Weight:
    """The weight of R's quantspec that sums the periodogram up to each frequency, for `dis_qcd`.

    Parameters
    ----------
    descr : a description, which has no effect.

    Returns
    -------
    The object to pass as `weight`.
    """
    return Weight(cumulative=True)


def in_window(length: int, bandwidth: float) -> tuple[Any, Any]:
    """Which of the offsets 0 to T − 1 lie in the kernel's support, as they are and less T. This is R's test, whose
    rounding drops one end of the window at some lengths."""
    angles, stretch = 2 * np.pi * np.arange(length) / length, 1 / bandwidth
    return stretch * angles <= np.pi, stretch * (angles - 2 * np.pi) >= -np.pi


@dataclass
class _RQCD(QCD):
    second_levels: Any = None
    by_rank: bool = True
    cumulative: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        given = self.second_levels
        self.second_levels = self.levels if given is None else self._checked_levels("levels_2", given)

    def _checked_levels(self, name: str, levels: Any) -> tuple[float, ...]:
        return super()._checked_levels(name, levels) if self.by_rank else checks.numbers(name, levels)

    def _thresholds(self, channels: Floats, levels: tuple[float, ...]) -> Floats:
        return super()._thresholds(channels, levels) if self.by_rank else np.array(levels)[:, None]

    def _smoother(self, length: int, centres: Ints) -> Smoother:
        if self.cumulative:
            return Smoother(length, np.zeros_like(centres), centres, np.full(len(centres), 1 / length**2))
        below, above = (np.count_nonzero(side[1:]) for side in in_window(length, self.bandwidth))
        return kernel_smoother(length, centres, self.kernel, self.bandwidth, (int(below), int(above)))

    def _fit(self, X: Collection) -> None:
        super()._fit(X)
        reserved = len(self.levels) * (len(X[0]) // 2 + 1)
        repeats, rest = divmod(reserved, len(self.second_levels) * len(self.frequencies_))
        self.repeats_ = 1 if rest else repeats
        if self.repeats_ > 1:
            warn_defect(
                f"R repeats these features {repeats} times, which inflates the distances by the root of {repeats}",
                'mlmts_c.pdist(X, "qcd", freq=...)',
            )

    def n_features(self) -> int:
        return super().n_features() // len(self.levels) * len(self.second_levels) * self.repeats_

    def _once(self, X: Collection) -> Floats:
        return self._densities(X, self.second_levels, ("real", "imaginary"))

    def _features(self, X: Collection) -> Floats:
        return self._once(X) if self.repeats_ == 1 else np.tile(self._once(X), self.repeats_)

    def _represent(self, X: Collection) -> Any:
        return super()._represent(X) if self.second_levels == self.levels else self._once(X)

    def compare(self, a: Any, b: Any, out: Floats, upper: bool) -> None:
        super().compare(a, b, out, upper)
        out *= math.sqrt(self.repeats_)


def _qcd(
    levels: Any, freq: Any, weight: Any = None, isRankBased: bool = True, levels_2: Any = None, B: int = 0, **rest: Any
) -> QCD:
    for name in rest:
        if name not in WITHOUT_EFFECT:
            raise TypeError(
                f"dis_qcd has no argument {name!r}; for the smoothing, it takes weight, isRankBased, levels_2"
            )
    if B != 0:
        raise ValueError("B must be 0: as in R, dis_qcd cannot use bootstrap replicates")
    weight = Weight() if weight is None else weight
    if not isinstance(weight, Weight):
        raise TypeError(f"weight must come from kernelWeight() or specDistrWeight(), not {type(weight).__name__}")
    by_rank = checks.flag("isRankBased", isRankBased)
    return _RQCD(levels, freq, weight.kernel, weight.bandwidth, levels_2, by_rank, weight.cumulative)


@r_distance(_qcd)
def dis_qcd(X: Any, levels: Any = (0.1, 0.5, 0.9), freq: Any = None, features: bool = False, **dots: Any) -> Any:
    """The Euclidean distance between the series' quantile cross-spectral densities.

    The native metric is "qcd". See `docs/differences-from-r.md` for how R, this function and `mlmts_c` differ.

    Parameters
    ----------
    X : a list of (time, channel) matrices of one length, a dict of them, or a 3-D array.
    levels : the quantile levels, between 0 and 1.
    freq : the frequencies, in radians. By default they are the Fourier frequencies from 0 to π.
    features : if True, return the features that describe each series, instead of the distances.
    **dots : arguments of quantspec's smoothedPG. `weight` comes from `kernelWeight` or `specDistrWeight`. With ``isRank
        Based=False``, the levels are thresholds on the values. `levels_2` gives the levels of the second channel of eac
        h pair. `method`, `parallel`, `l` and `type_boot` have no effect.

    Returns
    -------
    A `Dist` or, with ``features=True``, the (series, feature) matrix.
    """
    return evaluate(X, _qcd(levels, freq, **dots), features)
