"""The refusal of arrays that cannot fit in memory."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from mlmts_c._kernels import runtime
from mlmts_c._utils.errors import Cure, TooLargeError
from mlmts_c._utils.types import Floats, PackedSeries

UNCHECKED_BYTES = 2**26  # asking the system takes a fraction of a millisecond


class Copies(NamedTuple):
    """The peak memory of a computation, as numbers of arrays of each size. tests/test_memory.py measures it."""

    series: float = 0  # all the values of the collection
    matrices: float = 0  # a (channel, channel) matrix for each series
    thread_matrices: float = 0  # the same for each thread, where the series go in batches
    features: float = 1  # the feature matrix, if there is one

    def n_bytes(self, X: PackedSeries) -> float:
        """Without the features, whose number is known only after the fit."""
        matrices = self.matrices * len(X) + self.thread_matrices * min(runtime.thread_count(), len(X))
        return 8 * (self.series * X.values.size + matrices * X.n_channels**2)


def memory_limit() -> int:
    """The bytes that are left to this process of what the machine has, or a container or a batch job grants."""
    from proclimits import get_memory_budget
    from psutil import Process, virtual_memory

    budget, held = get_memory_budget(), Process().memory_info()
    mapped_files = getattr(held, "shared", 0)  # which the system can drop
    return int(max(0, (budget.limit if budget else virtual_memory().total) - held.rss + mapped_files))


def require_memory(n_bytes: float, what: str, *cures: Cure | str) -> None:
    """Refuse at once what the system would only fail on later, page by page. `n_bytes` is the step's whole peak."""
    if n_bytes > UNCHECKED_BYTES and n_bytes > (limit := memory_limit()):
        raise TooLargeError(
            f"{what} needs {int(n_bytes):,} bytes ({n_bytes / 1e9:,.1f} GB), "
            f"but this machine has {limit / 1e9:,.1f} GB left",
            *cures,
        )


def threads_that_fit(bytes_each: int, threads: int) -> int:
    """How many of a kernel's threads get working space. More than one take at most half of what is left."""
    threads = max(1, min(threads, memory_limit() // (2 * bytes_each)))
    require_memory(threads * bytes_each, "a kernel's working space", "use shorter series or fewer channels")
    return threads


def allocate(shape: tuple[int, ...], what: str, *cures: Cure | str, dtype: Any = np.float64) -> Floats:
    """An uninitialised array, or a MemoryError that gives its size and the `cures`."""
    require_memory(np.dtype(dtype).itemsize * math.prod(shape), what, *cures)
    return np.empty(shape, dtype)


runtime.guard_scratch(threads_that_fit, UNCHECKED_BYTES)
