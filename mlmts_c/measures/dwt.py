"""The distance between wavelet approximations."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import pywt

from mlmts_c._utils import checks
from mlmts_c._utils.types import Floats
from mlmts_c.collection import Collection
from mlmts_c.measures.base import FeatureMeasure
from mlmts_c.measures.channelwise import transform_channels
from mlmts_c.measures.invariances import OF_DIFFERENCES

FEWEST_COEFFICIENTS = 16


@cache
def _orthogonal_wavelets() -> tuple[str, ...]:
    return tuple(name for family in ("haar", "db", "sym", "coif") for name in pywt.wavelist(family))


@dataclass
class DWT(FeatureMeasure):
    """The Euclidean distance between each channel's wavelet approximation coefficients.

    D = ‖f(x) − f(y)‖, where the features f of each channel are `pywt.wavedec(channel, wavelet, mode="zero",
    level=level)[0]` (Chan and Fu 1999). That transform is orthogonal at any length, so D shrinks as the level grows,
    from the Euclidean norm of the whole difference ("minkowski") at level 0.

    Parameters
    ----------
    wavelet : PyWavelets' name of an orthogonal wavelet: "haar", "db4", "sym8", "coif2" and so on.
    level : how many times the resolution is halved, at most ⌈log₂ T⌉. By default, as often as leaves 16 or more of the
        T samples.
    """

    wavelet: str = "haar"
    level: int | None = None
    name = "dwt"
    invariances = OF_DIFFERENCES
    degree = 1
    averages = ("mean", "features")
    equal_length = True
    uses_blas = False

    def __post_init__(self) -> None:
        checks.choice("wavelet", self.wavelet, _orthogonal_wavelets())
        if self.level is not None:
            self.level = checks.integer("level", self.level, 0, 40)

    def min_length(self, n_channels: int) -> int:
        return 2 ** (self.level - 1) + 1 if self.level else 1

    def _fit(self, X: Collection) -> None:
        self.size_ = X.to_array().shape[1]
        self.level_ = max(0, (self.size_ // FEWEST_COEFFICIENTS).bit_length() - 1) if self.level is None else self.level
        for _ in range(self.level_):
            self.size_ = pywt.dwt_coeff_len(self.size_, pywt.Wavelet(self.wavelet), "zero")

    def _features(self, X: Collection) -> Floats:
        wavelet = pywt.Wavelet(self.wavelet)

        def approximation(channels: Floats) -> Floats:
            for _ in range(self.level_):
                channels = pywt.dwt(channels, wavelet, "zero")[0]
            return channels

        return transform_channels(approximation, X, self.size_)

    def n_features(self) -> int:
        return self.n_channels_ * self.size_

    def feature_names(self, channels: list[str]) -> list[str]:
        return [f"dwt_a{self.level_}_{i}_{channel}" for channel in channels for i in range(self.size_)]
