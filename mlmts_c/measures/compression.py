"""A normalised compression distance."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from mlmts_c._kernels.preprocessing import z_scores
from mlmts_c._kernels.symbols import compression_distances, parse_words, quantize
from mlmts_c._utils import checks
from mlmts_c._utils.memory import Copies
from mlmts_c._utils.types import Floats
from mlmts_c.collection import Collection
from mlmts_c.measures.base import Arrays, Measure
from mlmts_c.measures.invariances import ALL
from mlmts_c.measures.sax import breakpoints

LONGEST_WORD = 2**30  # an automaton's states are numbered in 32 bits


@dataclass
class Compression(Measure):
    """How little knowing one series helps to compress the other.

    Each sample of each z-normalised channel becomes a SAX symbol. A word is compressed as Lempel and Ziv (1976) do:
    each phrase is the longest stretch that has occurred before, or else one symbol. C(x) is the number of cuts between
    phrases, summed over channels, and C(x | y) is that number when phrases may also be copied from y's channel.
    D = max(C(x | y), C(y | x)) / max(C(x), C(y)), the normalised information distance of Li et al. (2004) with this
    compressor. It runs from 0, for equal words, to 1.

    Unlike a distance on zlib's sizes it is exactly symmetric, exactly 0 for equal series, the same on every platform,
    and sees repeats at any range. It compares the patterns that occur, wherever they do, so it suits long series.

    Parameters
    ----------
    alphabet_size : the number of symbols, from 2 to 64.
    """

    alphabet_size: int = 8
    peak_copies = Copies(series=1.5)
    name = "compression"
    invariances = ALL
    uses_blas = False

    def __post_init__(self) -> None:
        self.alphabet_size = checks.integer("alphabet_size", self.alphabet_size, 2, 64)

    def min_length(self, n_channels: int) -> int:
        return 2

    def _represent(self, X: Collection) -> Arrays:
        if X.lengths.max() >= LONGEST_WORD:
            raise ValueError(f"{X.label(int(X.lengths.argmax()))} is too long to compress; the limit is 2^30 samples")
        symbols: Any = quantize(z_scores(X), breakpoints(self.alphabet_size))
        repeats: Any = np.empty(symbols.shape, np.int32)
        words = Arrays(
            Collection.unchecked(symbols, X.offsets),
            Collection.unchecked(repeats, X.offsets),
            np.empty(len(X), np.int64),
        )
        parse_words(words, self.alphabet_size)
        return words

    def compare(self, a: Arrays, b: Arrays, out: Floats, upper: bool) -> None:
        compression_distances(a, b, self.alphabet_size, out, upper)

    def pair_cost(self, a: Arrays, b: Arrays) -> float:
        return 100 * (a.parts[0].values.size / len(a) + b.parts[0].values.size / len(b))
