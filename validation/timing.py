"""Wall-clock timing, for the comparison with R and for tests/benchmarks."""

from __future__ import annotations

import time
from collections.abc import Callable

SECONDS_EACH = 0.6


def timed(function: Callable[[], object]) -> float:
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def best_of(run: Callable[[], float]) -> float:
    """The least of the times that `run` returns, in as many runs as fit in SECONDS_EACH."""
    times = [run()]
    while sum(times) < SECONDS_EACH:
        times.append(run())
    return min(times)


def best_time(function: Callable[[], object]) -> float:
    """The best time of `function`, after one run that pays for imports, compilation and caches."""
    function()
    return best_of(lambda: timed(function))
