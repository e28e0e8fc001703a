from libc.stdint cimport int32_t, int64_t

import numpy as np

from .runtime cimport check, current_run, mts_run, mts_status


cdef extern from "ranks/ranks.h" nogil:
    ctypedef struct mts_ranked:
        const int32_t *order
        const int32_t *twice_ranks
        const double *untied
        int64_t count
    ctypedef struct mts_kendall_job:
        mts_ranked a, b
        int64_t channels, length
        bint upper
        double *out
    mts_status mts_rank(const mts_run *run, const double *values, const int64_t *order, int64_t channels,
                        int64_t length, int32_t *twice_ranks, double *untied)
    mts_status mts_kendall(const mts_run *run, const mts_kendall_job *job)


def rank(const double[:, :, ::1] values, const int64_t[:, :, ::1] order, int32_t[:, :, ::1] twice_ranks,
         double[:, ::1] untied):
    """Fill in twice the mean ranks of a (series, channel, time) array, and each channel's number of untied pairs."""
    cdef mts_run run = current_run()
    with nogil:
        status = mts_rank(&run, &values[0, 0, 0], &order[0, 0, 0], values.shape[0] * values.shape[1], values.shape[2],
                          &twice_ranks[0, 0, 0], &untied[0, 0])
    check(status)


cdef mts_ranked ranked(const int32_t[:, :, ::1] order, const int32_t[:, :, ::1] twice_ranks,
                       const double[:, ::1] untied) noexcept:
    return mts_ranked(&order[0, 0, 0], &twice_ranks[0, 0, 0], &untied[0, 0], order.shape[0])


def kendall(a, b, double[:, ::1] out, bint upper):
    """out[i, j] = 1 less the mean over channels of tau-b. Each of a and b is (order, twice_ranks, untied)."""
    a, b = [np.ascontiguousarray(part) for part in a], [np.ascontiguousarray(part) for part in b]
    if a[0].shape[1:] != b[0].shape[1:] or out.shape[0] != len(a[0]) or out.shape[1] != len(b[0]):
        raise ValueError("the shapes of a, b and out do not agree")
    cdef mts_kendall_job job = mts_kendall_job(
        ranked(a[0], a[1], a[2]), ranked(b[0], b[1], b[2]), a[0].shape[1], a[0].shape[2], upper, &out[0, 0]
    )
    cdef mts_run run = current_run()
    with nogil:
        status = mts_kendall(&run, &job)
    check(status)
