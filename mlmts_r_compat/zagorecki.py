"""R's dis_zagorecki."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from mlmts_c._kernels.statistics import lag_window_peaks, zagorecki_statistics, zagorecki_width
from mlmts_c._utils.types import Floats
from mlmts_c.collection import Collection
from mlmts_c.measures.zagorecki import FITS, SHORTEST, summary
from mlmts_r_compat.distances import RFeatures, evaluate, r_distance

RANK_TOLERANCE = 1e-14  # of a column's sum of squares


def _drop_as_lm_does(F: Floats, d: int, length: int) -> None:
    """Refit where R drops x or x² from the design 1, x, x². It takes their norms about 0, not about the mean.

    Below, x = spread (z + u), with u standardised, and `bend` is the variance of what 1 and u leave of u².
    """
    shrink = 1 - 1 / length
    mean, spread, skewness, kurtosis = (summary(F, name, d).copy() for name in ("mean", "std", "skewness", "kurtosis"))
    spread, skewness, kurtosis = spread * shrink**0.5, skewness / shrink**1.5, (kurtosis + 3) / shrink**2
    with np.errstate(divide="ignore", invalid="ignore"):  # a constant regressor is already dropped
        z = mean / spread
        bend, turn = kurtosis - skewness**2 - 1, 2 * z + skewness
        no_line = RANK_TOLERANCE * (1 + z * z) > 1
        left = np.where(no_line, bend + turn**2, bend)
        no_square = left < RANK_TOLERANCE * (kurtosis + z * (4 * skewness + z * (6 + z * z)))
    if not (dropped := (no_line | no_square) & (spread > 0)).any():
        return
    responses, regressors = np.nonzero(~np.eye(d, dtype=bool))
    i, pair = np.nonzero(dropped[:, regressors])
    x, y = (i, regressors[pair]), (i, responses[pair])
    columns = F.shape[1] - 2 * d + len(responses) * np.arange(-len(FITS), 0)[:, None] + pair
    intercept, slope, mse, _, _, curve = F[i, columns]
    curve = (np.nan_to_num(curve) * bend[x] + turn[x] * slope / spread[x]) / np.where(no_square, np.nan, left)[x]
    line = np.where(no_line[x], [mean[y], np.full(len(i), np.nan), spread[y] ** 2], [intercept, slope, mse])
    F[i, columns] = [*line, line[0] - np.nan_to_num(curve) * (mean[x] ** 2 + spread[x] ** 2), line[1], curve]


class _RZagorecki(RFeatures):
    name = "dis_zagorecki"
    equal_length = True
    uses_blas = False

    def min_length(self, n_channels: int) -> int:
        return SHORTEST

    def n_features(self) -> int:
        return zagorecki_width(self.n_channels_)

    def _features(self, X: Collection) -> Floats:
        # Rounding decides both the bandwidth of a cube and whether the last frequency is below π, as it does in R.
        length = int(X.lengths[0])
        bandwidth, last = math.floor(length ** (1 / 3)), math.ceil(length / 2)
        frequencies = last if 2 * math.pi * last / length < math.pi else last - 1
        F, d = zagorecki_statistics(X), X.n_channels
        F[:, -2 * d :] = lag_window_peaks(X, bandwidth, frequencies).reshape(len(X), -1)
        _drop_as_lm_does(F, d, length)
        log_energy = summary(F, "log_energy", d)
        with np.errstate(divide="ignore"):
            np.log(log_energy, out=log_energy)
        return F


@r_distance(_RZagorecki)
def dis_zagorecki(set: Any, features: bool = False) -> Any:
    """The Euclidean distance between the unscaled features of Zagorecki (2015).

    The features have different units, so the fifth moment or the energy makes up most of the distance. The native
    metric "zagorecki" standardises them. See `docs/differences-from-r.md` for how R, this function and `mlmts_c`
    differ.

    Parameters
    ----------
    set : a list of (time, channel) matrices of one length, which is at least 3.
    features : if True, return the features that describe each series, instead of the distances.

    Returns
    -------
    A `Dist` or, with ``features=True``, a matrix with 18d + 13d(d − 1)/2 columns for d channels. `docs/feature-sets.md`
    defines the columns.

    >>> dis_zagorecki([[1.0, 2.0, 6.0]], features=True)[0, :5].tolist()
    [3.0, 6.0, 1.0, 5.0, 41.0]
    """
    return evaluate(set, _RZagorecki(), features)
