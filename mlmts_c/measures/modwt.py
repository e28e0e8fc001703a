"""The distance between wavelet variances and correlations."""

from __future__ import annotations

import json
import math
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from pathlib import Path
from typing import Self

import numpy as np

from mlmts_c._kernels.moments import wavelet_moments
from mlmts_c._utils import checks
from mlmts_c._utils.types import Floats
from mlmts_c.collection import Collection
from mlmts_c.measures.second_moments import ChannelUnits

# The scaling filters, as tabulated in Brandon Whitcher's R package waveslim (BSD 3-Clause).
SCALING_FILTERS: dict[str, list[float]] = json.loads(Path(__file__).with_name("wavelet_filters.json").read_text())
MOST_LEVELS = 62


@cache
def filters(wavelet: str) -> Floats:
    g = np.array(SCALING_FILTERS[wavelet])
    h = np.array([-1, 3, -3, 1]) / 8 if wavelet == "w4" else (-1) ** np.arange(len(g)) * g[::-1]
    return np.array([g, h]) / math.sqrt(2)


def usual_level(length: int) -> int:
    return math.floor(math.log(length)) - 1


@dataclass
class MODWT(ChannelUnits):
    """The Euclidean distance between wavelet variances and wavelet correlations.

    Let W be the coefficients of the maximal overlap discrete wavelet transform (MODWT) at one level, without those that
    need a boundary rule, and let ν_ij be the mean of W_i W_j for channels i and j. A series' features f are, for each
    level, the variances ν_jj and then the correlations ν_ij / √(ν_ii ν_jj). D = ‖f(x) − f(y)‖ (D'Urso and Maharaj 2012;
    eqs. (19) and (20) of López-Oriona and Vilar 2023). W equals PyWavelets' `swt(norm=True)` away from the ends. A
    constant channel gives zeros.

    Parameters
    ----------
    wavelet : haar, d4, d6, d8, d16, la8, la16, la20, bl14, bl20, fk4, fk6, fk8, fk14, fk22, mb4, mb8, mb16, mb24, bs3.1
        or w4: the names and coefficients of R's waveslim.
    level : the number of levels. A filter of L taps needs a length above (2^level − 1)(L − 1). By default it is ⌊ln
        T⌋ − 1 for the shortest fitted series, at least 1, and no more than fits.
    standardize : whether distances first divide each channel by the median of its standard deviations in the fitted
        series. False gives the paper's distance, in which the variances outweigh the correlations if the values are
        large, and vanish if they are small. `features` are in the data's units either way.
    """

    wavelet: str = "d4"
    level: int | None = None
    standardize: bool = True
    name = "modwt"
    uses_blas = False

    def __post_init__(self) -> None:
        self.wavelet = checks.choice("wavelet", self.wavelet, SCALING_FILTERS)
        if self.level is not None:
            self.level = checks.integer("level", self.level, 1, MOST_LEVELS)
        self.standardize = checks.flag("standardize", self.standardize)
        self.level_ = self.level or 1

    @property
    def fitted(self) -> bool:
        return self.standardize or self.level is None

    def fit(self, X: Collection) -> Self:
        self.level_ = self.level or self._default_level(X)
        return super().fit(X)

    def _default_level(self, X: Collection) -> int:
        shortest = X.length or int(X.lengths.min())
        return max(1, min(usual_level(shortest), self.levels_that_fit(shortest)))

    def levels_that_fit(self, length: int) -> int:
        return ((length - 1) // (len(SCALING_FILTERS[self.wavelet]) - 1) + 1).bit_length() - 1

    def min_length(self, n_channels: int) -> int:
        return (2**self.level_ - 1) * (len(SCALING_FILTERS[self.wavelet]) - 1) + 1

    def n_features(self) -> int:
        return self.level_ * self.n_channels_ * (self.n_channels_ + 1) // 2

    def feature_names(self, channels: list[str]) -> list[str]:
        names = [f"wvar_{a}" for a in channels] + [f"wcor_{a}_{b}" for a, b in combinations(channels, 2)]
        return [f"{name}_level{level}" for level in range(1, self.level_ + 1) for name in names]

    def _units(self, deviations: Floats) -> Floats:
        return np.tile(np.append(deviations**2, np.ones(math.comb(len(deviations), 2))), self.level_)

    def _features(self, X: Collection) -> Floats:
        out = np.empty((len(X), self.n_features()))
        # Centred, because some tabulated filters sum to 1e-7, not 0, and would let an offset through.
        wavelet_moments(X, filters(self.wavelet), True, out.reshape(len(X), self.level_, -1))
        return out
