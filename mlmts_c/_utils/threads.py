"""The one place that decides how many threads run.

Kernels read the count from the calling context, so `n_jobs` is set once, at the public entry point. BLAS keeps to one
thread inside a measure, because its sums depend on how it splits the work; `thread_map` runs such work side by side.
"""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import ContextDecorator
from functools import cache
from typing import Any, TypeVar

from mlmts_c._kernels import runtime
from mlmts_c._utils import checks

T = TypeVar("T")
U = TypeVar("U")
MOST_THREADS = 1024

thread_count = runtime.thread_count


class using_threads:
    """Run the kernels called inside on `n_jobs` threads: None changes nothing, -1 is all cores, -2 all but one."""

    def __init__(self, n_jobs: int | None) -> None:
        self.threads = 0 if n_jobs is None else checks.integer("n_jobs", n_jobs, -MOST_THREADS, MOST_THREADS)
        if n_jobs == 0:
            raise ValueError("n_jobs must not be 0; use None or -1 for all cores, or a positive count")
        if self.threads < 0:
            self.threads = max(1, runtime.default_threads() + 1 + self.threads)

    def __enter__(self) -> None:
        self.token = runtime.requested_threads.set(self.threads or runtime.requested_threads.get())

    def __exit__(self, *_: object) -> None:
        runtime.requested_threads.reset(self.token)


@cache
def _blas_libraries(scipy_is_loaded: bool) -> Any:
    """Looking for the libraries takes milliseconds, so it is redone only once SciPy has brought its own."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


class _SerialBlas(ContextDecorator):
    """BLAS's thread count belongs to the process, so the last user to leave restores it."""

    def __init__(self) -> None:
        self.reset()
        os.register_at_fork(after_in_child=self.reset)

    def reset(self) -> None:
        self.lock = threading.Lock()
        self.users = 0
        self.limits: dict[Any, Any] = {}

    def __enter__(self) -> None:
        with self.lock:
            libraries = _blas_libraries("scipy.linalg" in sys.modules)
            if libraries not in self.limits:
                self.limits[libraries] = libraries.limit(limits=1)
            self.users += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.users = max(0, self.users - 1)
            while self.limits and not self.users:
                self.limits.popitem()[1].restore_original_limits()


serial_blas = _SerialBlas()


def thread_map(function: Callable[[T], U], items: Iterable[T]) -> list[U]:
    """`function` of each item, side by side. For pieces of NumPy or SciPy work that take a millisecond or more."""
    items = list(items)
    threads = min(thread_count(), len(items))
    with serial_blas:
        if threads <= 1:
            return [function(item) for item in items]
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(threads, initializer=runtime.requested_threads.set, initargs=(1,)) as pool:
            return list(pool.map(function, items))


def build_info() -> dict[str, Any]:
    """Report how the compiled kernels run on this machine.

    Returns
    -------
    info : a dict with the instruction set in use ("isa"), those that could be ("available_isas"), whether the build has
        OpenMP ("openmp"), and the default number of threads ("threads").
    """
    runtime.read_quota()
    return {
        "isa": runtime.instruction_set(),
        "available_isas": runtime.INSTRUCTION_SETS,
        "openmp": runtime.OPENMP,
        "threads": thread_count(),
    }
