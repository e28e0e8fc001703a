"""The distance between quantile cross-spectral densities."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import fft

from mlmts_c._kernels.lockstep import reduce_rows
from mlmts_c._utils import checks
from mlmts_c._utils.memory import allocate, require_memory
from mlmts_c._utils.threads import thread_count, thread_map
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.collection import Collection
from mlmts_c.measures.base import FeatureMeasure
from mlmts_c.measures.invariances import ALL
from mlmts_c.measures.smoothing import KERNELS, Smoother, kernel_smoother

BATCH_VALUES = 2**18  # indicator values that are transformed at a time
TILE = 8  # indicator series on each side of a piece of a wide spectral matrix
WIDE = 2**16  # with more values than this, a series is kept as its transforms, and smoothed piece by piece
STRIP_FREQUENCIES, STRIP_SERIES = 2**12, 32  # of all the pieces in one task, and of one piece
SMOOTHING_BYTES = 256  # the kernel's working space for each time
CURE = "use fewer series, channels or levels"


def rank_thresholds(channels: Floats, levels: tuple[float, ...]) -> Floats:
    """(series, level, channel) values such that x ≤ value exactly where x's average rank over T is within the level."""
    length, ordered = channels.shape[2], np.sort(channels)
    doubled_ranks = np.searchsorted(np.arange(1, 2 * length + 1) / 2 / length, levels, side="right")
    thresholds = np.full((len(channels), len(levels), channels.shape[1]), -np.inf)
    for level, doubled in enumerate(doubled_ranks.tolist()):
        if rank := doubled // 2:
            value = thresholds[:, level]
            value[:] = ordered[:, :, rank - 1]
            if rank < length and (tied := ordered[:, :, rank] == value).any():  # ties are in or out together
                rows, at = ordered[tied], value[tied, None]
                outside = (rows < at).sum(axis=1) + 1 + (rows <= at).sum(axis=1) > doubled
                value[tied] = np.where(outside, np.nextafter(at[:, 0], -np.inf), at[:, 0])
    return thresholds


@dataclass
class QCD(FeatureMeasure):
    """The Euclidean distance between quantile cross-spectral densities.

    Each channel j and level τ gives the indicator series 1{rank(x[t, j]) / T ≤ τ}, with average ranks for ties. G_ab(k)
    is the cross-periodogram of two of them, averaged under a kernel around the Fourier frequency 2πk/T and without
    frequency 0. D = ‖G(x) − G(y)‖ (López-Oriona and Vilar, 2021). It is eq. (24) of their 2023 paper.

    The features are the real and then the imaginary parts of G, by b, a and k, where a and b run over levels and,
    within a level, channels. They see nonlinear dependence at all lags, and an increasing transformation of a channel
    leaves them as they are.

    Parameters
    ----------
    levels : the probabilities τ of the quantiles.
    freq : frequencies in radians, each moved to the nearest Fourier frequency in [0, π]; by default, all of those.
    kernel : "flat", "epanechnikov", "order4", "order6", "daniell" or "parzen", which are W0, W1, W2, W3, WDaniell and
        WParzen in R's quantspec.
    bandwidth : b in (0, 1]; the kernel spans the ordinates up to bT/2 on either side.
    """

    levels: tuple[float, ...] = (0.1, 0.5, 0.9)
    freq: tuple[float, ...] | None = None
    kernel: str = "flat"
    bandwidth: float = 0.1
    name = "qcd"
    invariances = ALL
    averages = ("features",)
    equal_length = True
    uses_blas = False

    def __post_init__(self) -> None:
        self.levels = self._checked_levels("levels", self.levels)
        self.freq = None if self.freq is None else checks.numbers("freq", self.freq)
        self.kernel = checks.choice("kernel", self.kernel, KERNELS)
        self.bandwidth = checks.number("bandwidth", self.bandwidth, 0, 1, ends="(]")

    def _checked_levels(self, name: str, levels: Any) -> tuple[float, ...]:
        return checks.numbers(name, levels, 0, 1)

    def min_length(self, n_channels: int) -> int:
        return 3

    def _fit(self, X: Collection) -> None:
        length = len(X[0])
        self.frequencies_ = np.arange(length // 2 + 1)
        if self.freq is not None:
            nearest = np.round(length * np.mod(self.freq, 2 * np.pi) / (2 * np.pi)).astype(np.int64)
            self.frequencies_ = np.unique(np.minimum(nearest, length - nearest))
        self.smoother_ = self._smoother(length, self.frequencies_)

    def _smoother(self, length: int, centres: Ints) -> Smoother:
        reach = math.floor(self.bandwidth * length / 2 * (1 + 1e-12))
        return kernel_smoother(length, centres, self.kernel, self.bandwidth, (reach, reach))

    def n_features(self) -> int:
        return 2 * (self.n_channels_ * len(self.levels)) ** 2 * len(self.frequencies_)

    def feature_names(self, channels: list[str]) -> list[str]:
        names = [f"{channel}_q{level:g}" for level in self.levels for channel in channels]
        frequencies = self.frequencies_.tolist()
        return [
            f"qcd_{part}_{a}_{b}_freq{k}" for part in ("re", "im") for b in names for a in names for k in frequencies
        ]

    def _thresholds(self, channels: Floats, levels: tuple[float, ...]) -> Floats:
        return rank_thresholds(channels, levels)

    def _transforms(self, batch: Floats, levels: tuple[float, ...]) -> Any:
        """The (series, indicator series, frequency) real FFTs of a (series, time, channel) array."""
        channels = np.ascontiguousarray(batch.transpose(0, 2, 1))
        indicators = channels[:, None] <= self._thresholds(channels, levels)[..., None]
        return fft.rfft(indicators.reshape(len(batch), -1, batch.shape[1]).astype(np.float64))

    def _peak_bytes(self, X: Collection) -> float:
        """What the threads take to transform and smooth a series each, which matters for very long ones."""
        return min(thread_count(), len(X)) * len(X[0]) * (24 * X.n_channels * len(self.levels) + SMOOTHING_BYTES)

    def _fill(self, X: Collection, out: Any, fill: Callable[[Floats, Any], object]) -> Any:
        """Call `fill` on each small batch of series and its rows of `out`, side by side."""
        series = X.to_array()
        size = max(1, BATCH_VALUES // (series[0].size * len(self.levels)))
        if size >= len(X):
            fill(series, out)
        else:
            thread_map(lambda i: fill(series[i : i + size], out[i : i + size]), range(0, len(X), size))
        return out

    def _densities(self, X: Collection, second_levels: tuple[float, ...], parts: tuple[str, ...]) -> Floats:
        def fill(batch: Floats, out: Floats) -> None:
            left = self._transforms(batch, self.levels)
            right = left if second_levels == self.levels else self._transforms(batch, second_levels)
            for i, part in enumerate(parts):
                self.smoother_.apply(left, right, part, out[:, i])

        d = X.n_channels
        shape = len(X), len(parts), d * len(second_levels), d * len(self.levels), len(self.frequencies_)
        require_memory(8 * math.prod(shape) + self._peak_bytes(X), "the array of quantile spectra", CURE)
        return self._fill(X, np.empty(shape), fill).reshape(len(X), -1)

    def _features(self, X: Collection) -> Floats:
        return self._densities(X, self.levels, ("real", "imaginary"))

    def _represent(self, X: Collection) -> Any:
        """G is Hermitian, so Re G + Im G has the features' distances in half their room."""
        count = X.n_channels * len(self.levels)
        if count <= TILE or count**2 * len(self.frequencies_) <= WIDE:
            return self._densities(X, self.levels, ("both",))
        shape = len(X), count, 2 * (self.smoother_.length // 2 + 1)
        transforms = allocate(shape, "the array of quantile transforms", CURE).view(np.complex128)
        return self._fill(X, transforms, lambda batch, out: np.copyto(out, self._transforms(batch, self.levels)))

    def pair_cost(self, a: Any, b: Any) -> float:
        return float(a.shape[1] if a.ndim == 2 else a.shape[1] ** 2 * len(self.frequencies_))

    def compare(self, a: Any, b: Any, out: Floats, upper: bool) -> None:
        if a.ndim == 2:
            super().compare(a, b, out, upper)
            return
        if len(a) > len(b):
            self.compare(b, a, out.T, False)
            return
        tiles = [slice(start, start + TILE) for start in range(0, a.shape[1], TILE)]

        def piece(transforms: Any, left: slice, right: slice) -> Floats:
            x, y = transforms[:, left], transforms[:, right]
            densities = np.empty((len(x), y.shape[1], x.shape[1], len(self.frequencies_)))
            self.smoother_.apply(x, y, "both", densities)
            return densities.reshape(len(x), -1)

        def strip(lefts: list[slice], right: slice) -> Floats:
            squares, width = np.zeros(out.shape), len(b) if upper else STRIP_SERIES
            for left in lefts:
                rows = piece(a, left, right)
                for cols in (slice(start, start + width) for start in range(0, len(b), width)):
                    others = rows if upper else piece(b[cols], left, right)
                    reduce_rows(rows, others, squares[:, cols], "squares", upper=upper, accumulate=True)
            return squares

        count = max(1, STRIP_FREQUENCIES // len(self.frequencies_))  # short tasks, which Ctrl-C has to wait for
        groups = (tiles[start : start + count] for start in range(0, len(tiles), count))
        np.sqrt(sum(sum(thread_map(partial(strip, lefts), tiles)) for lefts in groups), out=out)
