"""R's distances on correlations, spectra and wavelets."""

from __future__ import annotations

from typing import Any

import numpy as np

from mlmts_c._kernels.moments import wavelet_moments
from mlmts_c._utils import checks
from mlmts_c._utils.types import Floats
from mlmts_c.collection import Collection
from mlmts_c.measures.correlation import GCC, Cor
from mlmts_c.measures.modwt import MODWT, MOST_LEVELS, SCALING_FILTERS, filters, usual_level
from mlmts_c.measures.spectral import Spectral
from mlmts_r_compat.conventions import warn_defect, warn_ignored
from mlmts_r_compat.distances import RFeatures, evaluate, r_distance


def _cor(lag_max: int) -> Cor:
    return Cor(checks.integer("lag_max", lag_max))


@r_distance(_cor)
def dis_cor(X: Any, lag_max: int = 1, features: bool = False) -> Any:
    """The Euclidean distance between the series' autocorrelations and cross-correlations.

    The native metric is "cor". See `docs/differences-from-r.md` for how R, this function and `mlmts_c` differ.

    Parameters
    ----------
    X : a list of (time, channel) matrices, a dict of them, or a 3-D array.
    lag_max : the largest lag.
    features : if True, return the features that describe each series, instead of the distances.

    Returns
    -------
    A `Dist` or, with ``features=True``, the (series, feature) matrix.
    """
    return evaluate(X, _cor(lag_max), features)


class _AllOrders(GCC):
    def _require_varying_channels(self, X: Collection) -> None:
        """R takes constant channels."""

    def min_length(self, n_channels: int) -> int:
        return self.max_lag + 1

    def n_features(self) -> int:
        return self.max_lag * super().n_features()

    def feature_names(self, channels: list[str]) -> list[str]:
        return [f"{name}_order{k + 1}" for k in range(self.max_lag) for name in GCC.feature_names(self, channels)]


def _gcc(lag_max: int) -> GCC:
    return _AllOrders(checks.integer("lag_max", lag_max, 1))


@r_distance(_gcc)
def dis_gcc(X: Any, lag_max: int = 1, features: bool = False) -> Any:
    """The Euclidean distance between the series' generalized cross-correlations, for each pair of channels.

    The native metric is "gcc". See `docs/differences-from-r.md` for how R, this function and `mlmts_c` differ.

    Parameters
    ----------
    X : a list of (time, channel) matrices, a dict of them, or a 3-D array. It needs two channels or more.
    lag_max : the largest lag. The correlations of every order from 1 to `lag_max` are compared.
    features : if True, return the features that describe each series, instead of the distances.

    Returns
    -------
    A `Dist` or, with ``features=True``, the (series, feature) matrix.
    """
    return evaluate(X, _gcc(lag_max), features)


def _spectral(method: str, alpha: float) -> Spectral:
    measure = Spectral(method)
    if method == "chernoff_divergence":
        measure.alpha = checks.number("alpha", alpha, 0, 1)
    elif alpha != 0.5:
        warn_ignored("alpha", 'for the "j_divergence"', 'mlmts_c.pdist(X, "spectral", method="chernoff_divergence")')
    return measure


@r_distance(_spectral)
def dis_spectral(X: Any, method: str = "j_divergence", alpha: float = 0.5, features: bool = False) -> Any:
    """A divergence between the series' spectral density matrices.

    The native metric is "spectral". See `docs/differences-from-r.md` for how R, this function and `mlmts_c` differ.

    Parameters
    ----------
    X : a list of (time, channel) matrices of one length, a dict of them, or a 3-D array.
    method : "j_divergence" or "chernoff_divergence".
    alpha : the weight in Chernoff's divergence, from 0 to 1. The J-divergence does not use it.
    features : if True, return the spectra instead of the distances.

    Returns
    -------
    A `Dist` or, with ``features=True``, the (series, feature) matrix.
    """
    return evaluate(X, _spectral(method, alpha), features)


class _RWavelets(RFeatures, MODWT):
    def _default_level(self, X: Collection) -> int:
        return max(1, usual_level(len(X[0])))

    def min_length(self, n_channels: int) -> int:
        return max(2**self.level_, len(SCALING_FILTERS[self.wavelet]))

    def _features(self, X: Collection) -> Floats:
        F, d = np.empty((len(X), self.n_features())), X.n_channels
        wavelet_moments(X, filters(self.wavelet), False, F.reshape(len(X), self.level_, -1))  # R does not centre
        if (fitting := self.levels_that_fit(X.length or int(X.lengths.min()))) < self.level_:
            warn_defect(
                f"only {fitting} of the {self.level_} levels fit {X.label(int(X.lengths.argmin()))}; R gives NaN for "
                "the others and inflates the distances",
                f'mlmts_c.pdist(X, "modwt", wavelet="{self.wavelet}")',
            )
        if d > 1 and not F[:, :d].all():  # R divides 0 by 0 for a channel of zeros
            first, second = np.triu_indices(d, 1)
            zero = ~np.logical_or.reduceat(X.values != 0, X.offsets[:-1])
            undefined = zero[:, None, first] | zero[:, None, second]
            np.copyto(F.reshape(len(X), self.level_, -1)[:, :, d:], np.nan, where=undefined)
        return F


def _modwt(wf: str, J: int | None) -> MODWT:
    level = None if J is None else checks.integer("J", J, 1, MOST_LEVELS)
    return _RWavelets(checks.choice("wf", wf, SCALING_FILTERS), level, standardize=False)


@r_distance(_modwt)
def dis_modwt(X: Any, wf: str = "d4", J: int | None = None, features: bool = False) -> Any:
    """The Euclidean distance between the series' wavelet variances and wavelet correlations.

    The native metric is "modwt". See `docs/differences-from-r.md` for how R, this function and `mlmts_c` differ.

    Parameters
    ----------
    X : a list of (time, channel) matrices, a dict of them, or a 3-D array.
    wf : the name of a wavelet filter of R's waveslim, such as "haar", "d4" or "la8".
    J : the number of levels. By default it is ⌊ln T⌋ − 1 for the length T of the first series, and at least 1.
    features : if True, return the features that describe each series, instead of the distances.

    Returns
    -------
    A `Dist` or, with ``features=True``, the (series, feature) matrix.
    """
    return evaluate(X, _modwt(wf, J), features)
