"""Symbolic aggregate approximation, and its lower bound of the Euclidean distance."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from statistics import NormalDist

import numpy as np

from mlmts_c._kernels.lockstep import reduce_rows
from mlmts_c._kernels.preprocessing import z_scores
from mlmts_c._kernels.symbols import quantize
from mlmts_c._utils import checks
from mlmts_c._utils.memory import Copies
from mlmts_c._utils.types import Floats
from mlmts_c.collection import Collection
from mlmts_c.measures.base import FeatureMeasure
from mlmts_c.measures.invariances import ALL, invariant_to
from mlmts_c.measures.paa import paa

LARGEST_ALPHABET = 256


@cache
def breakpoints(alphabet_size: int) -> Floats:
    """The points that cut the standard normal distribution into equally likely symbols."""
    return np.array([NormalDist().inv_cdf(i / alphabet_size) for i in range(1, alphabet_size)])


@dataclass
class SAX(FeatureMeasure):
    """The lower-bounding distance between SAX words.

    Each channel is z-normalised and cut into w segments (`paa`), and each segment's mean becomes one of the symbols 0,
    1, ..., which are equally likely under a standard normal. Those are the features. D = √(T/w) (Σ_k Σ_s g²)^(1/2),
    where g is the gap between the two symbols' intervals (MINDIST; Lin, Keogh, Wei and Lonardi 2007). It never exceeds
    the Euclidean norm of the difference between the z-normalised series, and it is 0 where all symbols are equal or
    adjacent. Where w divides T it equals tslearn's `distance_sax` on z-normalised series.

    Parameters
    ----------
    n_segments : the number w of segments. A shorter series has one segment for each sample.
    alphabet_size : the number of symbols, from 2 to 256. Distances need 3 or more, since two symbols are always
        adjacent.
    normalize : False takes the series as they are, for data already on the scale of a standard normal.
    """

    n_segments: int = 16
    alphabet_size: int = 8
    normalize: bool = True
    peak_copies = Copies(series=2.5)
    name = "sax"
    equal_length = True
    uses_blas = False

    def __post_init__(self) -> None:
        self.n_segments = checks.integer("n_segments", self.n_segments, 1)
        self.alphabet_size = checks.integer("alphabet_size", self.alphabet_size, 2, LARGEST_ALPHABET)
        self.normalize = checks.flag("normalize", self.normalize)

    @property
    def invariances(self) -> frozenset[str]:
        return ALL if self.normalize else invariant_to("channel_order")

    def _fit(self, X: Collection) -> None:
        length = X.to_array().shape[1]
        self.segments_ = min(self.n_segments, length)
        self.scale_ = np.sqrt(length / self.segments_)

    def _symbols(self, X: Collection) -> np.ndarray:
        means = paa(X.with_values(z_scores(X)) if self.normalize else X, self.segments_)
        symbols = quantize(means.reshape(len(X), -1), breakpoints(self.alphabet_size))
        return symbols.reshape(means.shape).transpose(0, 2, 1).reshape(len(X), -1)

    def _features(self, X: Collection) -> Floats:
        return self._symbols(X).astype(np.float64)

    def feature_names(self, channels: list[str]) -> list[str]:
        return [f"sax_{segment}_{channel}" for channel in channels for segment in range(self.segments_)]

    def _represent(self, X: Collection) -> Floats:
        """For each symbol the lower end of its interval, then for each the upper end, negated."""
        if self.alphabet_size == 2 or (self.segments_ == 1 and self.normalize):
            cause = "an alphabet of 2" if self.alphabet_size == 2 else "one segment of each z-normalised series"
            raise ValueError(f"with {cause}, every 'sax' distance is 0; use more symbols or more segments")
        edges = np.concatenate([[-np.inf], self.scale_ * breakpoints(self.alphabet_size), [np.inf]])
        symbols = self._symbols(X)
        return np.stack([edges[:-1].take(symbols), (-edges[1:]).take(symbols)], axis=1)

    def compare(self, a: Floats, b: Floats, out: Floats, upper: bool) -> None:
        b_above_a = np.zeros_like(out)
        reduce_rows(a[:, 0], b[:, 1], out, "gaps", upper=upper)
        reduce_rows(a[:, 1], b[:, 0], b_above_a, "gaps", upper=upper)
        out += b_above_a
        np.sqrt(out, out=out)
