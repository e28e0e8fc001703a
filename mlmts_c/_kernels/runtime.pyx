"""The settings that every kernel runs under: threads, instruction set and Ctrl-C."""

import contextvars
import os

from cpython.exc cimport PyErr_CheckSignals


cdef extern from "parallel.h" nogil:
    bint mts_has_openmp()
    int mts_openmp_threads()
    mts_isa mts_widest_isa()


OPENMP = mts_has_openmp()
INSTRUCTION_SETS = ("baseline", "avx2", "avx512")[: <int>mts_widest_isa() + 1]

requested_threads = contextvars.ContextVar("requested_threads", default=0)
interruption = contextvars.ContextVar("interruption")

cdef mts_isa isa
cdef bint forked = False
cdef int quota


def _cpu_quota():
    """The cores that a container grants, which OpenMP does not see."""
    if "OMP_NUM_THREADS" in os.environ:
        return 0
    try:
        with open("/sys/fs/cgroup/cpu.max") as file:
            allowed, period = map(int, file.read().split())
    except (OSError, ValueError):
        return 0
    return (allowed + period - 1) // period


def _after_fork():
    global forked
    forked = True


def select_instruction_set(name):
    global isa
    if name not in INSTRUCTION_SETS:
        raise ValueError(f"MLMTS_ISA is {name!r}, but this processor runs only {', '.join(INSTRUCTION_SETS)}")
    isa = <mts_isa><int>INSTRUCTION_SETS.index(name)


def instruction_set():
    return INSTRUCTION_SETS[<int>isa]


cpdef int default_threads():
    cdef int threads = mts_openmp_threads()
    return quota if 0 < quota < threads else threads


cpdef int thread_count() except -1:
    # GNU OpenMP hangs when a forked child starts a team.
    if forked or not mts_has_openmp():
        return 1
    return requested_threads.get() or default_threads()


cdef int interrupted() noexcept with gil:
    try:
        PyErr_CheckSignals()
    except BaseException as error:
        interruption.set(error)
        return 1
    return 0


cdef mts_run current_run() except *:
    cdef mts_run run
    run.threads = thread_count()
    run.isa = isa
    run.interrupted = <int (*)() noexcept nogil>interrupted
    return run


cdef int check(mts_status status) except -1:
    if status == MTS_NO_MEMORY:
        raise MemoryError("not enough memory for a kernel's working space; use shorter series or a smaller n_jobs")
    if status == MTS_INTERRUPTED:
        error = interruption.get()
        interruption.set(None)
        raise error
    return 0


cdef mts_series series_of(collection) except *:
    """A view of a Collection, valid while the collection lives."""
    cdef const double[:, ::1] values = collection.values
    cdef const int64_t[::1] offsets = collection.offsets
    return mts_series(&values[0, 0], &offsets[0], offsets.shape[0] - 1, values.shape[1])


select_instruction_set(os.environ.get("MLMTS_ISA", "").lower() or INSTRUCTION_SETS[len(INSTRUCTION_SETS) - 1])
quota = _cpu_quota()
os.register_at_fork(after_in_child=_after_fork)
