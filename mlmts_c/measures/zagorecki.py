"""The features of Zagorecki."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations, permutations

import numpy as np
from scipy.fft import rfft

from mlmts_c._kernels.statistics import zagorecki_statistics, zagorecki_width
from mlmts_c._utils import checks
from mlmts_c._utils.memory import Copies
from mlmts_c._utils.threads import thread_map
from mlmts_c._utils.types import Floats
from mlmts_c.collection import Collection
from mlmts_c.measures.invariances import invariant_to
from mlmts_c.measures.standardized import StandardizedFeatures, undefined_as_zero

# In the order of the kernel's blocks, each with the power of the channel's unit that it carries.
SUMMARIES = {"mean": 1, "max": 1, "min": 1, "range": 1, "energy": 2, "log_energy": 0, "std": 1}
SUMMARIES |= {"skewness": 0, "kurtosis": 0, "moment5": 5, "largest_rise": 1}
LAGS = (1, 2, 5, 20, 50)
# The powers of the units of the response and of the regressor.
FITS = {"intercept": (1, 0), "slope": (1, -1), "mse": (2, 0)}
FITS |= {"parabola0": (1, 0), "parabola1": (1, -1), "parabola2": (1, -2)}
SHORTEST = 3
LEAST_SPREAD = 1e-58  # below this, fifth moments lose digits
VALUES_PER_TRANSFORM = 2**16


def summary(F: Floats, name: str, n_channels: int) -> Floats:
    """The columns of one of the SUMMARIES, as a view."""
    first = list(SUMMARIES).index(name) * n_channels
    return F[:, first : first + n_channels]


def periodogram_peaks(batch: Floats, out: Floats) -> None:
    """Fill the (series, 2 channel) `out` with each channel's largest periodogram ordinate and its index."""
    channels = np.subtract(batch.transpose(0, 2, 1), batch[:, 0, :, None], order="C")
    size = np.abs(rfft(channels)[..., 1:])
    top = size.max(axis=2)
    out[:, 0::2] = top / batch.shape[1] * top
    out[:, 1::2] = 1 + (size >= (1 - 1e-12) * top[..., None]).argmax(axis=2)  # rounding does not break a tie


@dataclass
class Zagorecki(StandardizedFeatures):
    """The Euclidean distance between standardised summaries of each channel and of each pair of channels.

    D = ‖f(x) − f(y)‖, where f holds all the features. Each channel gives 18 features: moments, extremes, energy, five
    autocorrelations and the peak of its periodogram. Each pair gives 13: the correlation, and the least-squares line
    and parabola of either channel on the other. The manual's page "Feature sets" defines each. A feature that a
    constant or short channel does not have is 0. Series have one length, at least 3. The fifth moment overflows for
    values beyond about 1e60, and cannot be standardised for a channel that varies by less than 1e-58; either is an
    error.

    Parameters
    ----------
    standardize : whether to give each feature mean 0 and variance 1 over the fitted collection. False gives the
        distance of the mlmts paper, in which the fifth moment or the energy outweighs the rest. Two series are too few
        to standardise over, so compare a single pair through a `FittedMetric`, or pass False.

    Zagorecki (2015), "A versatile approach to classification of multivariate time series data", as López-Oriona and
    Vilar (2023) describe it. The fits equal `numpy.polyfit`, and the autocorrelations statsmodels' `acf`.

    Examples
    --------
    >>> from mlmts_c import features
    >>> wave = np.sin(2 * np.pi * 5 * np.arange(100) / 100)
    >>> features([wave], "zagorecki")[0, -2:].round(9).tolist()  # the peak's height and its cycles
    [25.0, 5.0]
    """

    standardize: bool = True
    peak_copies = Copies(features=3)
    name = "zagorecki"
    equal_length = True
    least_log_energy_ = None  # a fit stored by 0.1.0 has none
    too_small_ = False

    def __post_init__(self) -> None:
        self.standardize = checks.flag("standardize", self.standardize)

    @property
    def invariances(self) -> frozenset[str]:
        return invariant_to("channel_scale", "channel_order") if self.standardize else invariant_to("channel_order")

    def min_length(self, n_channels: int) -> int:
        return SHORTEST

    def n_features(self) -> int:
        return zagorecki_width(self.n_channels_)

    def feature_names(self, channels: list[str]) -> list[str]:
        return [
            *(f"{name}_{channel}" for name in SUMMARIES for channel in channels),
            *(f"acf{lag}_{channel}" for channel in channels for lag in LAGS),
            *(f"correlation_{a}_{b}" for a, b in combinations(channels, 2)),
            *(f"{name}_{a}_on_{b}" for name in FITS for a, b in permutations(channels, 2)),
            *(f"{name}_{channel}" for channel in channels for name in ("peak_height", "peak_index")),
        ]

    def _features(self, X: Collection) -> Floats:
        F, d, array = zagorecki_statistics(X), X.n_channels, X.to_array()
        log_energy = summary(F, "log_energy", d)
        np.log(np.maximum(log_energy, np.finfo(float).tiny), out=log_energy)
        step = max(1, VALUES_PER_TRANSFORM // array[0].size)
        if len(X) <= step:
            periodogram_peaks(array, F[:, -2 * d :])
        else:
            starts = range(0, len(X), step)
            thread_map(lambda i: periodogram_peaks(array[i : i + step], F[i : i + step, -2 * d :]), starts)
        return undefined_as_zero(F)

    def _fit_columns(self, F: Floats) -> None:
        spread = summary(F, "std", self.n_channels_).max(axis=0)
        self.too_small_ = bool(((spread > 0) & (spread < LEAST_SPREAD)).any())
        logs = summary(F, "log_energy", self.n_channels_)
        least = logs.min(axis=0, initial=np.inf, where=summary(F, "energy", self.n_channels_) > 0)
        self.least_log_energy_ = np.where(np.isfinite(least), least, 0)
        super()._fit_columns(self._comparable(F.copy()) if (logs < least).any() or np.isinf(least).any() else F)

    def _represent(self, X: Collection) -> Floats:
        if self.too_small_:
            raise ValueError(
                f"a channel varies by less than {LEAST_SPREAD} in every series, so its fifth moment under "
                f"{self.name!r} underflows; rescale the series"
            )
        return super()._represent(X)

    def _comparable(self, F: Floats) -> Floats:
        """A channel of zeros takes the least fitted log energy. A fixed one would lie farther off in larger units."""
        if self.least_log_energy_ is not None:
            zero = summary(F, "energy", self.n_channels_) == 0
            np.copyto(summary(F, "log_energy", self.n_channels_), self.least_log_energy_, where=zero)
        return F

    def _units(self, F: Floats) -> Floats:
        d = self.n_channels_
        scale = summary(F, "std", d).max(axis=0)
        scale = np.where(scale > 0, scale, np.abs(summary(F, "mean", d)).max(axis=0))  # constant in every series
        scale[scale == 0] = 1
        logs = np.log(scale)
        response, regressor = np.nonzero(~np.eye(d, dtype=bool))
        blocks = [
            np.outer(list(SUMMARIES.values()), logs),
            np.zeros(len(LAGS) * d + len(response) // 2),
            *(up * logs[response] + down * logs[regressor] for up, down in FITS.values()),
            np.outer(logs, [2, 0]),
        ]
        return np.exp(np.concatenate(blocks, axis=None))
