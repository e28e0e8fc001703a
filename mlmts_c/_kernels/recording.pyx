from libc.stdint cimport int64_t, uint8_t

import numpy as np

from .runtime cimport check, current_run, mts_run, mts_status


cdef extern from "recording/recording.h" nogil:
    enum:
        MTS_SEARCH_PADDING
    ctypedef struct mts_trigger:
        pass
    ctypedef struct mts_tiling_job:
        const double *x
        const double *pattern
        int64_t length, pattern_length, width
        const double *rests
        double pause_cost, largest_cost
        bint fresh
        int64_t *bounds
        int64_t *count
    ctypedef struct mts_search_job:
        const double *query
        const double *x
        int64_t size, length, width, steps, time
        double *state
        double *costs
        double *starts
    void mts_moving_mean(const double *x, int64_t length, int64_t window, double *out)
    void mts_bounded_sums(const double *scores, int64_t length, double limit, double *out)
    mts_trigger mts_new_trigger(bint peaks, double lowest_peak, int64_t min_length, int64_t max_length)
    int64_t mts_feed_trigger(mts_trigger *trigger, const double *signal, const double *swing, int64_t length,
                             bint last, int64_t *bounds)
    mts_status mts_tile_template(const mts_run *run, const mts_tiling_job *job)
    mts_status mts_subsequence_dtw(const mts_run *run, const mts_search_job *job)
    int64_t mts_pick_disjoint(const int64_t *starts, const int64_t *stops, const int64_t *order, int64_t count,
                              int64_t most, uint8_t *excluded, int64_t *picks)


SEARCH_PADDING = MTS_SEARCH_PADDING


def moving_mean(const double[::1] x, int64_t window):
    """The mean of the `window` samples around each sample; near the ends, that of the first or last whole window."""
    if window < 1 or x.shape[0] < 1:
        raise ValueError("a moving mean needs a window and samples")
    result = np.empty(x.shape[0])
    cdef double[::1] out = result
    with nogil:
        mts_moving_mean(&x[0], x.shape[0], window, &out[0])
    return result


def bounded_sums(const double[::1] scores, double limit):
    """The sum of the scores before each, kept within ±limit and starting at −limit."""
    result = np.empty(scores.shape[0])
    cdef double[::1] out = result
    with nogil:
        mts_bounded_sums(&scores[0], scores.shape[0], limit, &out[0])
    return result


cdef class Trigger:
    """Finds the cycles between the peaks, or the upward crossings of 0, of a signal that is fed in blocks."""

    cdef mts_trigger state

    def __init__(self, bint peaks, double lowest_peak, int64_t min_length, int64_t max_length):
        self.state = mts_new_trigger(peaks, lowest_peak, min_length, max_length)

    def copy(self):
        cdef Trigger other = Trigger.__new__(Trigger)
        other.state = self.state
        return other

    def feed(self, const double[::1] signal, const double[::1] swing, bint last):
        if signal.shape[0] != swing.shape[0]:
            raise ValueError("the shapes of signal and swing do not agree")
        result = np.empty((signal.shape[0] // 2 + 3, 2), dtype=np.int64)
        cdef int64_t[:, ::1] bounds = result
        with nogil:
            count = mts_feed_trigger(&self.state, &signal[0], &swing[0], signal.shape[0], last, &bounds[0, 0])
        return result[:count].copy()


def tile_template(const double[:, ::1] x, const double[:, ::1] pattern, const double[:, ::1] rests, double pause_cost,
                  double largest_cost, bint fresh):
    """The bounds of the warped copies of the (channel, time) pattern that, with pauses, best account for x."""
    if not x.shape[1] == pattern.shape[0] == rests.shape[1] or rests.shape[0] != 2:
        raise ValueError("the shapes of x, pattern and rests do not agree")
    result = np.empty((x.shape[0] + 1, 2), dtype=np.int64)
    cdef int64_t[:, ::1] bounds = result
    cdef int64_t count = 0
    cdef mts_tiling_job job = mts_tiling_job(
        &x[0, 0], &pattern[0, 0], x.shape[0], pattern.shape[1], x.shape[1], &rests[0, 0], pause_cost, largest_cost,
        fresh, &bounds[0, 0], &count,
    )
    cdef mts_run run = current_run()
    with nogil:
        status = mts_tile_template(&run, &job)
    check(status)
    return result[:count][::-1].copy()


def subsequence_dtw(const double[:, ::1] query, int64_t length, const double[:, ::1] x, int64_t time,
                    double[:, ::1] state):
    """The costs and the starts of the best matches, for as many steps as x allows; the layouts are in recording.h."""
    cdef int64_t size = query.shape[1], steps = x.shape[1] - size + 1
    if x.shape[0] != query.shape[0] or state.shape[0] != 4 or state.shape[1] != size + MTS_SEARCH_PADDING:
        raise ValueError("the shapes of query, x and state do not agree")
    result = np.empty((2, steps))
    cdef double[:, ::1] out = result
    cdef mts_search_job job = mts_search_job(
        &query[0, 0], &x[0, 0], size, length, x.shape[0], steps, time, &state[0, 0], &out[0, 0], &out[1, 0]
    )
    cdef mts_run run = current_run()
    with nogil:
        status = mts_subsequence_dtw(&run, &job)
    check(status)
    return result


def pick_disjoint(const int64_t[::1] starts, const int64_t[::1] stops, const int64_t[::1] order, int64_t most):
    """The places in `order` of the first `most` intervals that overlap no earlier pick. The intervals are in order."""
    if not starts.shape[0] == stops.shape[0] == order.shape[0]:
        raise ValueError("the shapes of starts, stops and order do not agree")
    result = np.empty(min(most, order.shape[0]), dtype=np.int64)
    cdef int64_t[::1] picks = result
    cdef uint8_t[::1] excluded = np.zeros(order.shape[0], dtype=np.uint8)
    with nogil:
        count = mts_pick_disjoint(&starts[0], &stops[0], &order[0], order.shape[0], most, &excluded[0], &picks[0])
    return result[:count]
