"""R's dis_hwl."""

from __future__ import annotations

from typing import Any

import numpy as np

from mlmts_c._kernels.statistics import updated_trends
from mlmts_c._utils.types import Floats
from mlmts_c.collection import Collection
from mlmts_c.measures.hwl import DEFAULT_WINDOW, FIELDS, STATISTICS, TREND_FIELDS, statistics
from mlmts_r_compat.conventions import warn_parity
from mlmts_r_compat.distances import RFeatures, evaluate, r_distance
from mlmts_r_compat.values import NamedColumns

FIRST_NAMES = ("Mean", "Variance", "ACF_1", "Trend", "Linearity", "Curvature", "Season", "Peak", "Trough", "Entropy")
R_NAMES = (*FIRST_NAMES, "Lumpiness", "Spikiness", "Lshift", "Vchange", "Fspots", "Cpoints", "KLscore", "Change.idx")
CONSTANT = 2**-26  # a channel that varies by no more than this is not standardised
NUDGE = 1e-10  # of a channel's standard deviation: above rounding, and far below any real noise


def _nearly_constant(x: Floats) -> Any:
    """Whether the values of each row that differ from its first do so, on average, by no more than the tolerance:
    relatively or, if they are themselves that small, absolutely."""
    differs = x != x[:, :1]
    size, count = np.abs(x).sum(axis=1, where=differs), differs.sum(axis=1)
    return np.abs(x - x[:, :1]).sum(axis=1) <= CONSTANT * np.where(size > CONSTANT * count, size, count)


def _standardized(x: Floats) -> Floats:
    """The rows to R's last bit: its sums are in order, in extended precision."""
    n = x.shape[1]
    deviations = x - (x.cumsum(axis=1, dtype=np.longdouble)[:, -1:] / n).astype(np.float64)
    squares = np.square(deviations).cumsum(axis=1, dtype=np.longdouble)[:, -1:].astype(np.float64)
    return deviations / np.sqrt(squares / (n - 1))


def _redo_trends(X: Collection, rows: Floats) -> None:
    """Mend the channels that R does not standardise, and those on which its rounding chooses the smoother's span."""
    mean, variance, acf1, tied = (rows[..., FIELDS.index(name)] for name in ("mean", "variance", "acf1", "tied_spans"))
    small = variance <= X.lengths[:, None] * (4 * CONSTANT * np.maximum(1, np.abs(mean))) ** 2  # a loose bound
    doubtful = (small | (tied == 1)) & ~np.isnan(acf1)
    if not len(chosen := np.flatnonzero(doubtful.any(axis=1))):
        return
    columns = [FIELDS.index(name) for name in TREND_FIELDS]
    for positions, batch in X[chosen].by_length():
        among, j = np.nonzero(doubtful[chosen[positions]])
        i, x = chosen[positions[among]], batch[among, :, j]
        # R does not even centre a constant channel. That matters where it chooses a span, and leaves some digits.
        uncentred = (tied[i, j] == 1) & (np.abs(mean[i, j]) < 1e11 * np.sqrt(variance[i, j]))
        z, constant = x - np.where(uncentred, 0, mean[i, j])[:, None], _nearly_constant(x)
        z[~constant] = _standardized(x[~constant])
        Z = Collection.unchecked(z.reshape(-1, 1), np.arange(len(z) + 1) * z.shape[1])
        rows[i[:, None], j[:, None], columns] = updated_trends(Z)[:, 0]
        rows[i, j, FIELDS.index("lumpiness")] *= np.where(constant, variance[i, j], 1) ** 2


def _count_from_zero(score: Floats, index: Floats, first_divergences: Floats) -> None:
    """R's divergence is 0 until there are two windows, so it has jumps of 0 and a jump to the first divergence."""
    opening = np.maximum(first_divergences, 0)
    earlier = score <= opening * (1 + 1e-12)  # rounding does not break a tie
    score[earlier], index[earlier] = opening[earlier], np.where(opening > 0, DEFAULT_WINDOW, 2)[earlier]


def _statistics(X: Collection, first_divergences: Floats) -> Floats:
    options: dict[str, Any] = {"predictable": 0, "resolution": 0, "density_unit": 1}
    return statistics(X, DEFAULT_WINDOW, 1, first_divergences=first_divergences, **options)


def _warn_of_rounding(X: Collection, rows: Floats) -> None:
    """A nudge each way breaks a tie between two places of the largest change, and moves an entropy that is noise."""
    columns = [FIELDS.index("entropy"), FIELDS.index("change_index")]
    spread = np.sqrt(rows[..., FIELDS.index("variance")]).repeat(X.lengths, axis=0)
    nudge = NUDGE * spread * np.random.default_rng(0).uniform(-1, 1, X.values.shape)
    for sign in 1, -1:
        again = _statistics(X.with_values(X.values + sign * nudge), np.empty(rows.shape[:2]))
        if len(moved := np.argwhere(np.abs(again[..., columns] - rows[..., columns]) > 1e-6)):
            i, j, k = moved[0].tolist()
            warn_parity(f"rounding decides the {('Entropy', 'Change.idx')[k]} of {X.label(i)}, {X.channel_label(j)}")
            return


class _RHWL(RFeatures):
    name = "dis_hwl"
    uses_blas = False

    def min_length(self, n_channels: int) -> int:
        return 2

    def n_features(self) -> int:
        return len(STATISTICS) * self.n_channels_

    def _features(self, X: Collection) -> Floats:
        first = np.empty((len(X), X.n_channels))
        rows = _statistics(X, first)
        _warn_of_rounding(X, rows)
        named = dict(zip(FIELDS, rows.transpose(2, 0, 1), strict=True))
        _redo_trends(X, rows)
        _count_from_zero(named["kl_score"], named["change_index"], first)
        named["change_index"] += 8
        for name in ("level_shift", "variance_change"):  # too short for two windows: R has 0 from length 9, NA below
            named[name][(X.lengths >= 9) & (X.lengths < 2 * DEFAULT_WINDOW)] = 0
        return rows.take([FIELDS.index(name) for name in STATISTICS], axis=2).reshape(len(X), -1)


@r_distance(_RHWL)
def dis_hwl(X: Any, features: bool = False) -> Any:
    """The Euclidean distance between the unscaled features of Hyndman, Wang and Laptev (2015).

    The features have different units, so Change.idx or Variance makes up most of the distance. The native metric "hwl"
    standardises them, and `docs/feature-sets.md` defines them. See `docs/differences-from-r.md` for how R, this
    function and `mlmts_c` differ.

    Parameters
    ----------
    X : a list of (time, channel) matrices, a dict of them, or a 3-D array. The series need 2 time steps or more.
    features : if True, return the features that describe each series, instead of the distances.

    Returns
    -------
    A `Dist` or, with ``features=True``, a matrix with 18 columns for each channel in turn. Its `colnames` are Mean,
    Variance, ACF_1, Trend, Linearity, Curvature, Season, Peak, Trough, Entropy, Lumpiness, Spikiness, Lshift, Vchange,
    Fspots, Cpoints, KLscore and Change.idx.

    >>> dis_hwl([np.arange(30.0), np.arange(40.0)], features=True)[:, :2].round(2).tolist()
    [[14.5, 77.5], [19.5, 136.67]]
    """
    result = evaluate(X, _RHWL(), features)
    return NamedColumns(result, R_NAMES * (result.shape[1] // len(R_NAMES))) if features else result
