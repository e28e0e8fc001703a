from libc.stdint cimport int64_t

import numpy as np

from .runtime cimport check, current_run, mts_run, mts_status


cdef extern from "changes/changes.h" nogil:
    ctypedef struct mts_step_job:
        const double *x
        const int64_t *intervals
        int64_t count, margin, period
        double rounding
        bint logarithm
        double allowance
        int64_t *positions
        double *statistics
    mts_status mts_find_steps(const mts_run *run, const mts_step_job *job)


def find_steps(const double[::1] x, const int64_t[:, ::1] intervals, int64_t margin, int64_t period, double rounding,
               bint logarithm, double allowance):
    """The position and the statistic of the likeliest step in each (start, stop) of x; changes.h has the test."""
    cdef int64_t i, count = intervals.shape[0]
    if intervals.shape[1] != 2 or margin < 2 or period < 1:
        raise ValueError("steps need (start, stop) intervals, a margin of 2 or more and a period")
    for i in range(count):
        if not 0 <= intervals[i, 0] <= intervals[i, 1] <= x.shape[0]:
            raise ValueError("an interval lies outside the series")
    result = np.empty(count, dtype=np.int64), np.empty(count)
    cdef int64_t[::1] positions = result[0]
    cdef double[::1] statistics = result[1]
    cdef mts_step_job job = mts_step_job(
        &x[0], &intervals[0, 0], count, margin, period, rounding, logarithm, allowance, &positions[0], &statistics[0]
    )
    cdef mts_run run = current_run()
    with nogil:
        status = mts_find_steps(&run, &job)
    check(status)
    return result
