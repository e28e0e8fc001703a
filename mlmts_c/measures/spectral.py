"""Divergences between spectral density matrices."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from mlmts_c._kernels.moments import FREQUENCY_STEP, chernoff_divergences, j_divergences, lag_window_spectra
from mlmts_c._numerics.autocovariance import autocovariances, in_batches
from mlmts_c._utils import checks
from mlmts_c._utils.memory import Copies, allocate
from mlmts_c._utils.threads import thread_count
from mlmts_c._utils.types import Floats
from mlmts_c.collection import Collection
from mlmts_c.measures.base import Arrays, FeatureMeasure
from mlmts_c.measures.invariances import ALL

CURE = "use fewer series or channels"


def _lags(length: int) -> int:
    return max(1, math.floor(length ** (1 / 3)))  # not cbrt: like R's, this is 3 for 64 and 9 for 1000


@lru_cache(maxsize=4)
def _waves(length: int) -> Floats:
    """The cosines and sines at each lag and Fourier frequency, padded with zeros."""
    lags = _lags(length)
    count = length // 2 + 1
    waves = np.zeros((2, lags, count + -count % FREQUENCY_STEP))
    for lag in range(lags):
        angles = lag * np.arange(count) % length * (2 * np.pi / length)
        waves[:, lag, :count] = np.cos(angles), np.sin(angles)
    return waves


@dataclass
class Spectral(FeatureMeasure):
    """The J or the Chernoff divergence between spectral density matrices.

    A series' spectral density is the Bartlett estimate f(ω) = Σ_{|h|<q} (1 − |h|/q) C(h) e^(−ihω), where C(h) is its
    autocovariance matrix and q = ⌊T^(1/3)⌋. For two spectra f and g, D is one of these sums over the Fourier
    frequencies from 0 to π (Kakizawa, Shumway and Taniguchi 1998; eqs. (17) and (18) of López-Oriona and Vilar 2023):

        J        = Σ [tr(f g⁻¹) + tr(g f⁻¹) − 2d] / 2T
        Chernoff = Σ [log det(αf + (1 − α)g) + log det(αg + (1 − α)f) − log det f − log det g] / 2T

    Neither depends on the channels' units. Both refuse a series with a constant or a collinear channel. The features
    are the real and then the imaginary parts of f_ij, by frequency, j and i; the divergences are not their Euclidean
    distance.

    Parameters
    ----------
    method : "j_divergence" or "chernoff_divergence".
    alpha : Chernoff's α, between 0 and 1.
    """

    method: str = "j_divergence"
    alpha: float = 0.5
    peak_copies = Copies(features=2)
    name = "spectral"
    invariances = ALL - {"series_scale"}
    equal_length = True
    uses_blas = False

    def __post_init__(self) -> None:
        self.method = checks.choice("method", self.method, ("j_divergence", "chernoff_divergence"))
        self.alpha = checks.number("alpha", self.alpha, 0, 1, ends="()")

    def min_length(self, n_channels: int) -> int:
        return 3

    def _fit(self, X: Collection) -> None:
        self.n_times_ = len(X[0])

    def n_features(self) -> int:
        return 2 * self.n_channels_**2 * (self.n_times_ // 2 + 1)

    def feature_names(self, channels: list[str]) -> list[str]:
        return [
            f"spectrum_{part}_{a}_{b}_freq{k}"
            for part in ("re", "im")
            for k in range(self.n_times_ // 2 + 1)
            for b in channels
            for a in channels
        ]

    def _peak_bytes(self, X: Collection) -> float:
        """The waves, each thread's matrices, and what is kept of each series."""
        length = len(X[0])
        lags, threads = _lags(length), min(thread_count(), len(X))
        if self.method == "j_divergence":
            matrices = 2 * lags * len(X) + (lags + 1) * FREQUENCY_STEP * threads
        else:
            matrices = (length // 2 + 1) * len(X) + FREQUENCY_STEP * threads
        return 8 * (lags * length + (matrices + lags * threads) * X.n_channels**2)

    def _estimate(self, X: Collection, **outputs: Floats) -> None:
        waves, singular = _waves(self.n_times_), np.empty(len(X), dtype=np.int64)
        max_lag, rounding = waves.shape[1] - 1, 16 * 2.0**-52 * math.sqrt(self.n_times_)
        for rows, batch in in_batches(X, max_lag):
            wanted = {name: output[rows] for name, output in outputs.items()}
            lag_window_spectra(autocovariances(batch, max_lag), waves, rounding, singular[rows], **wanted)
        if singular.max() >= 0:
            i = int(np.argmax(singular >= 0))
            raise ValueError(
                f"the spectrum of {X.label(i)} is singular: {X.channel_label(singular[i])} is constant or a linear "
                "combination of the channels before it; remove that channel, or use another metric such as 'qcd'"
            )

    def _empty_spectra(self, X: Collection) -> Floats:
        return allocate((len(X), X.n_channels**2, _waves(self.n_times_).shape[2]), "the array of spectra", CURE)

    def _features(self, X: Collection) -> Floats:
        n, d, count = len(X), X.n_channels, self.n_times_ // 2 + 1
        spectra = self._empty_spectra(X)
        self._estimate(X, spectra=spectra)
        packed = spectra.reshape(n, d, d, -1).transpose(0, 3, 1, 2)[:, :count]
        mirrored, lower = packed.swapaxes(2, 3), np.tri(d, k=-1, dtype=bool)
        out = np.zeros((n, 2, count, d, d))
        out[:, 0] = np.where(lower, packed, mirrored)
        np.copyto(out[:, 1], packed, where=lower.T)
        np.negative(mirrored, out=out[:, 1], where=lower)
        return out.reshape(n, -1)

    def _represent(self, X: Collection) -> Any:
        if self.method == "j_divergence":
            coefficients = allocate(
                (len(X), 2, _waves(self.n_times_).shape[1] * X.n_channels**2), "the array of spectra", CURE
            )
            self._estimate(X, coefficients=coefficients)
            return coefficients
        spectra, determinants = self._empty_spectra(X), np.empty((len(X), 2))
        self._estimate(X, spectra=spectra, determinants=determinants)
        return Arrays(spectra, determinants)

    def compare(self, a: Any, b: Any, out: Floats, upper: bool) -> None:
        d, scale = self.n_channels_, 0.5 / self.n_times_
        if self.method == "j_divergence":
            j_divergences(a, b, d, scale, out, upper)
        else:
            (f, f_determinants), (g, g_determinants) = a, b
            chernoff_divergences(f, f_determinants, g, g_determinants, d, self.alpha, scale, out, upper)

    def pair_cost(self, a: Any, b: Any) -> float:
        return float(a[0].size) if self.method == "j_divergence" else self.n_times_ * self.n_channels_**3.0
