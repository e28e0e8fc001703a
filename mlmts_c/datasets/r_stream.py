"""R's default random numbers (Mersenne-Twister, Inversion, Rejection), drawn from NumPy's MT19937."""

from __future__ import annotations

import numpy as np

from mlmts_c._utils import checks
from mlmts_c._utils.types import Floats, Ints

STATE_WORDS = 624
DISCARDED_ITERATES = 51
LARGEST_SEED = 2**31 - 1
LARGEST_POPULATION = 10**7  # above this, R samples by another method


class RStream:
    """R's random number generator, which gives the draws that follow ``set.seed(seed)`` in R.

    Positions are counted from 0.

    Parameters
    ----------
    seed : an integer.

    >>> RStream(1).sample(30, 3) + 1
    array([25,  4,  7])
    """

    def __init__(self, seed: int) -> None:
        x = checks.integer("seed", seed, -LARGEST_SEED, LARGEST_SEED)
        iterates = [x := (69069 * x + 1) % 2**32 for _ in range(DISCARDED_ITERATES + STATE_WORDS)]
        key = np.array(iterates[DISCARDED_ITERATES:], dtype=np.uint32)
        # Only raw words are taken from it: NumPy's own doubles join two words where R uses one.
        self._bits = np.random.MT19937(0)
        self._bits.state = {"bit_generator": "MT19937", "state": {"key": key, "pos": STATE_WORDS}}

    def uniform(self, n: int) -> Floats:
        """R's ``runif(n)``, which is never 0."""
        return np.maximum(self._bits.random_raw(checks.integer("n", n)) / 2**32, 0.5 / (2**32 - 1))

    def normal(self, n: int) -> Floats:
        """R's ``rnorm(n)``."""
        from scipy.special import ndtri

        coarse, fine = self.uniform(2 * checks.integer("n", n)).reshape(-1, 2).T
        return ndtri((np.floor(2**27 * coarse) + fine) / 2**27)

    def index(self, N: int) -> int:
        """R's ``sample.int(N, 1) - 1``."""
        return self._below(checks.integer("N", N, 1, LARGEST_POPULATION))

    def sample(self, N: int, k: int, replace: bool = False) -> Ints:
        """R's ``sample.int(N, k, replace) - 1``."""
        N = checks.integer("N", N, 1, LARGEST_POPULATION)
        if replace:
            return np.array([self._below(N) for _ in range(checks.integer("k", k))], dtype=np.int64)
        moved: dict[int, int] = {}  # the places of the pool 0..N-1 that no longer hold their own number
        chosen = []
        for size in range(N, N - checks.integer("k", k, 0, N), -1):
            j = self._below(size)
            chosen.append(moved.get(j, j))
            moved[j] = moved.get(size - 1, size - 1)
        return np.array(chosen, dtype=np.int64)

    def _below(self, N: int) -> int:
        bits = (N - 1).bit_length()
        while True:
            value = 0
            for _ in range(bits // 16 + 1):
                value = value << 16 | self._bits.random_raw() >> 16
            if (value := value % 2**bits) < N:
                return value
