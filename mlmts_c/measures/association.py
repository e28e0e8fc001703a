"""1 minus a correlation between two series, channel by channel."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from mlmts_c._kernels.lockstep import reduce_rows
from mlmts_c._kernels.preprocessing import z_scores
from mlmts_c._kernels.ranks import kendall, rank
from mlmts_c._numerics.sliding import window_correlations
from mlmts_c._utils.memory import Copies
from mlmts_c._utils.types import Floats
from mlmts_c.collection import Collection
from mlmts_c.inputs import as_series
from mlmts_c.measures.base import Arrays
from mlmts_c.measures.channelwise import for_batches
from mlmts_c.measures.invariances import ALL
from mlmts_c.measures.weights import Weighted

LONGEST_RANKED = 2**30  # twice a rank fits in 32 bits


def ranked(X: Collection) -> Arrays:
    """By (series, channel): the times in sorted order, twice the mean ranks from 0, and the number of untied pairs."""
    n, length, d = X.to_array().shape
    if length > LONGEST_RANKED:
        raise ValueError(f"series of length {length:,} are too long to rank; the limit is {LONGEST_RANKED:,}")
    result = Arrays(np.empty((n, d, length), np.int32), np.empty((n, d, length), np.int32), np.empty((n, d)))

    def fill(part: slice, channels: Floats) -> None:
        order, twice_ranks, untied = result[part]
        order[...] = times = channels.argsort()
        rank(channels, times, twice_ranks, untied)

    for_batches(fill, X)
    return result


class Association(Weighted):
    equal_length = True
    uses_blas = False
    has_float32 = True
    averages = ("mean",)

    @property
    def invariances(self) -> frozenset[str]:
        return self._with_weights(ALL)

    def _prepared(self, X: Collection) -> Collection:
        """No correlation would see a channel's scale, so the weights wait for `_shares`."""
        return X if self.weights is None else X[:, :, np.flatnonzero(self.weights_)]

    def _shares(self) -> Floats:
        """The weights above 0, with the mean 1."""
        shares = self.weights_[self.weights_ > 0] / self.weights_.max()
        return shares / shares.mean()

    def min_length(self, n_channels: int) -> int:
        return 2

    def pair_cost(self, a: Any, b: Any) -> float:
        return float(a.parts[0][0].size)


@dataclass
class Pearson(Association):
    """1 minus Pearson's correlation, averaged over channels.

    D = 1 − (1/d) Σ_k r(x[:, k], y[:, k]), from 0 to 2. For one channel it equals SciPy's "correlation". It is computed
    as the squared distance between the z-normalised series, over 2Td, so small distances keep their digits. A constant
    channel has r = 1 with another constant channel, and r = 0 with any other.

    Parameters
    ----------
    weights : the channels' weights in the average, given as in `dtw`.
    """

    peak_copies = Copies(series=1)
    name = "pearson"
    has_window_distances = True

    def _represent(self, X: Collection) -> Arrays:
        z = z_scores(X).reshape(len(X), -1, X.n_channels)
        constant = z[:, 0] == 0
        if constant.any():
            constant = ~z.any(axis=1)
        if self.weights is not None:
            z *= np.sqrt(self._shares())
        return Arrays(z.reshape(len(X), -1), constant)

    def compare(self, a: Arrays, b: Arrays, out: Floats, upper: bool) -> None:
        (za, constant_a), (zb, constant_b) = a, b
        reduce_rows(za, zb, out, "squares", upper=upper)
        if constant_a.any() or constant_b.any():
            # A constant channel lies on an axis of its own, as far from the origin as any other channel does.
            length: Any = float(za.shape[1] // constant_a.shape[1])
            length = length if self.weights is None else length * self._shares()
            apart = np.zeros_like(out)
            reduce_rows(constant_a * length, constant_b * length, apart, "absolutes", upper=upper)
            out += apart
        out *= 0.5 / za.shape[1]

    def window_distances(self, query: Floats, rows: Floats) -> Floats:
        z = z_scores(as_series(query))
        each = [window_correlations(np.ascontiguousarray(x), own) for x, own in zip(rows.T, z.T, strict=True)]
        return 1 - np.mean(each, axis=0)


@dataclass
class Spearman(Pearson):
    """1 minus Spearman's rank correlation, averaged over channels.

    D = 1 − (1/d) Σ_k ρ(x[:, k], y[:, k]), where ρ is Pearson's correlation between the ranks, and tied values share
    their mean rank. ρ equals SciPy's `spearmanr`. Constant channels are treated as in `pearson`.

    Parameters
    ----------
    weights : the channels' weights in the average, given as in `dtw`.
    """

    peak_copies = Copies(series=3.5)
    name = "spearman"

    def _represent(self, X: Collection) -> Arrays:
        _, twice_ranks, untied = ranked(X)
        each_channel = np.arange(0, twice_ranks.size + 1, twice_ranks.shape[2], dtype=np.int64)
        z = z_scores(Collection(twice_ranks.reshape(-1, 1).astype(np.float64), each_channel))
        if self.weights is not None:
            z = z.reshape(twice_ranks.shape) * np.sqrt(self._shares())[:, None]
        return Arrays(z.reshape(len(X), -1), untied == 0)


@dataclass
class Kendall(Association):
    """1 minus Kendall's rank correlation, averaged over channels.

    D = 1 − (1/d) Σ_k τ_b(x[:, k], y[:, k]). τ_b is the number of concordant pairs of times minus the number of
    discordant ones, divided by the geometric mean of the two channels' numbers of untied pairs (Kendall, 1945). It
    equals SciPy's `kendalltau`, and takes time in proportion to T log T. Constant channels are treated as in `pearson`.

    Parameters
    ----------
    weights : the channels' weights in the average, given as in `dtw`.
    """

    peak_copies = Copies(series=1.3)
    name = "kendall"

    def _represent(self, X: Collection) -> Arrays:
        return ranked(X)

    def compare(self, a: Arrays, b: Arrays, out: Floats, upper: bool) -> None:
        if self.weights is None:
            kendall(a, b, out, upper)
            return
        out[:], term = 0, np.zeros_like(out)
        for k, share in enumerate(shares := self._shares()):
            first, second = (Arrays(*map(np.ascontiguousarray, batch[:, k : k + 1])) for batch in (a, b))
            kendall(first, second, term, upper)
            out += share / len(shares) * term

    def pair_cost(self, a: Any, b: Any) -> float:
        return 30 * super().pair_cost(a, b)
