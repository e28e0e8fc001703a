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

cdef extern from "changes/plateaus.h" nogil:
    ctypedef struct mts_pruning:
        double rounding, size, against_constant, against_line, least
    void mts_replace_outliers(const double *x, int64_t n, double *y)
    int64_t mts_partition(const double *x, int64_t n, int64_t margin, double penalty, double *work, int64_t *edges)
    void mts_place_edges(const double *x, int64_t *edges, int64_t count, int64_t margin)
    int64_t mts_prune_edges(const double *x, int64_t *edges, int64_t count, const mts_pruning *test, double *work,
                            double *scores)

cdef extern from "changes/blocks.h" nogil:
    ctypedef struct mts_centring_job:
        const double *x
        const int64_t *starts
        int64_t count, width, points, step
        float *windows
        float *squares
    ctypedef struct mts_block_job:
        const float *queries
        const float *candidates
        int64_t n_queries, n_blocks, per_block, size
        float *distances
    mts_status mts_centre_windows(const mts_run *run, const mts_centring_job *job)
    mts_status mts_nearest_in_blocks(const mts_run *run, const mts_block_job *job)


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


def without_outliers(const double[::1] x):
    """x after Hampel's filter, as plateaus.h describes it."""
    if x.shape[0] < 2:
        raise ValueError("outliers need two samples or more")
    result = np.empty(x.shape[0])
    cdef double[::1] y = result
    with nogil:
        mts_replace_outliers(&x[0], x.shape[0], &y[0])
    return result


def partition(const double[::1] x, int64_t margin, double penalty):
    """The edges, with 0 and len(x), of the segments that have the least squared error plus a penalty for each."""
    cdef int64_t count, n = x.shape[0]
    if not 2 <= margin <= n:
        raise ValueError("the margin must be from 2 to the length of the series")
    cdef double[::1] work = np.empty(2 * (n + 1))
    result = np.empty(n + 1, np.int64)
    cdef int64_t[::1] edges = result
    with nogil:
        count = mts_partition(&x[0], n, margin, penalty, &work[0], &edges[0])
    return result[:count].copy()


def prune_edges(const double[::1] x, const int64_t[::1] candidates, int64_t margin, double rounding, double size,
                double against_constant, double against_line):
    """The edges whose steps score more than 1, each placed between its neighbours, and the scores of the inner ones."""
    cdef int64_t i, count = candidates.shape[0]
    if count < 2 or margin < 2 or candidates[0] != 0 or candidates[count - 1] != x.shape[0]:
        raise ValueError("the edges must run from 0 to the length of the series, with a margin of 2 or more")
    for i in range(1, count):
        if candidates[i] < candidates[i - 1] + margin:
            raise ValueError("the edges must be a margin apart")
    kept, result = np.array(candidates), np.empty(count)
    cdef int64_t[::1] edges = kept
    cdef double[::1] scores = result, work = np.empty(4 * count)
    cdef mts_pruning test = mts_pruning(rounding, size, against_constant, against_line, 0.5)  # until they are placed
    with nogil:
        count = mts_prune_edges(&x[0], &edges[0], count, &test, &work[0], &scores[0])
        mts_place_edges(&x[0], &edges[0], count, margin)
        test.least = 1
        count = mts_prune_edges(&x[0], &edges[0], count, &test, &work[0], &scores[0])
    return kept[:count], result[1 : count - 1]


def centred_windows(const double[:, ::1] x, const int64_t[::1] starts, int64_t points, int64_t step):
    """(window, channel, point) means of `step` samples, less their own mean; and their sums of squares."""
    cdef int64_t i, count = starts.shape[0], width = x.shape[1]
    if min(count, width, points, step) < 1:
        raise ValueError("there must be a window, a channel, a point and a step")
    for i in range(count):
        if not 0 <= starts[i] <= x.shape[0] - points * step:
            raise ValueError("a window lies outside the series")
    result = np.empty((count, width, points), np.float32), np.empty((count, width), np.float32)
    cdef float[:, :, ::1] windows = result[0]
    cdef float[:, ::1] squares = result[1]
    cdef mts_centring_job job = mts_centring_job(
        &x[0, 0], &starts[0], count, width, points, step, &windows[0, 0, 0], &squares[0, 0]
    )
    cdef mts_run run = current_run()
    with nogil:
        status = mts_centre_windows(&run, &job)
    check(status)
    return result


def nearest_in_blocks(const float[:, ::1] queries, const float[:, :, ::1] candidates):
    """(query, block): the squared distance from the nearest of the (block, candidate, value) candidates."""
    cdef int64_t count = queries.shape[0], size = queries.shape[1], n_blocks = candidates.shape[0]
    if candidates.shape[2] != size or min(count, size, n_blocks, candidates.shape[1]) < 1:
        raise ValueError("the shapes of the queries and of the candidates do not agree")
    result = np.empty((count, n_blocks), np.float32)
    cdef float[:, ::1] distances = result
    cdef mts_block_job job = mts_block_job(
        &queries[0, 0], &candidates[0, 0, 0], count, n_blocks, candidates.shape[1], size, &distances[0, 0]
    )
    cdef mts_run run = current_run()
    with nogil:
        status = mts_nearest_in_blocks(&run, &job)
    check(status)
    return result
