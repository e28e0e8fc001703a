from libc.stdint cimport int64_t, uint8_t

import numpy as np

from .runtime cimport check, current_run, mts_run, mts_status


cdef extern from "profile/profile.h" nogil:
    enum:
        MTS_PROFILE_PADDING
    ctypedef struct mts_windows:
        const double *values
        double *centres
        double *squares
        int64_t count, width, length, first
    ctypedef struct mts_neighbors:
        double *keys
        int64_t *positions
        uint8_t *locks
        const int64_t *avoided
        int64_t n_avoided
    ctypedef struct mts_profile_job:
        mts_windows rows, columns
        mts_neighbors of_rows, of_columns
        bint normalize, self_join
        int64_t subset, sizes, k, exclusion
    mts_status mts_describe_windows(const mts_run *run, const mts_windows *windows)
    mts_status mts_join_tiles(const mts_run *run, const mts_profile_job *job, const int64_t *tiles, int64_t count)
    mts_status mts_score_neighbors(const mts_run *run, const mts_profile_job *job, double *scores, uint8_t *chosen)
    mts_status mts_squared_distances(const mts_run *run, const mts_profile_job *job, const int64_t *rows,
                                     const int64_t *columns, int64_t count, double *out)


cdef class Windows:
    """The windows of (time, channel) values, none above 2**400. `first` is the first one's position in its recording."""

    cdef mts_windows windows
    cdef double[:, ::1] values, centres, squares

    def __init__(self, values, int64_t length, int64_t first=0):
        samples, width = values.shape
        if not 1 <= length <= samples or width < 1:
            raise ValueError("the values hold no window")
        count = samples - length + 1
        padded = np.zeros((width, samples + MTS_PROFILE_PADDING))
        padded[:, :samples] = values.T
        self.values, self.centres, self.squares = padded, np.empty((width, count)), np.empty((width, count))
        self.windows = mts_windows(
            &self.values[0, 0], &self.centres[0, 0], &self.squares[0, 0], count, width, length, first
        )
        cdef mts_run run = current_run()
        with nogil:
            status = mts_describe_windows(&run, &self.windows)
        check(status)


cdef class Neighbors:
    """For `count` windows, (window, size, k) lists of `keys` and `positions`, empty at first; see profile.h."""

    cdef mts_neighbors lists
    cdef readonly object keys, positions
    cdef uint8_t[::1] locks
    cdef const int64_t[:, ::1] avoided

    def __init__(self, int64_t count, int64_t sizes, int64_t k, const int64_t[:, ::1] avoided=None):
        if min(count, sizes, k) < 1 or (avoided is not None and avoided.shape[0] != count):
            raise ValueError("the shapes of the lists and of avoided do not agree")
        self.keys, self.positions = np.full((count, sizes, k), np.inf), np.full((count, sizes, k), -1, np.int64)
        self.locks, self.avoided = np.zeros(count, np.uint8), avoided
        cdef double[:, :, ::1] keys = self.keys
        cdef int64_t[:, :, ::1] positions = self.positions
        self.lists = mts_neighbors(&keys[0, 0, 0], &positions[0, 0, 0], &self.locks[0], NULL, 0)
        if avoided is not None:
            self.lists.avoided, self.lists.n_avoided = &avoided[0, 0], avoided.shape[1]


cdef mts_profile_job job_of(Windows rows, Windows columns, Neighbors of_rows, bint normalize, int64_t subset) except *:
    if rows.windows.width != columns.windows.width or rows.windows.length != columns.windows.length:
        raise ValueError("the shapes of the two sets of windows do not agree")
    count, sizes, k = (rows.windows.count, 1, 1) if of_rows is None else of_rows.keys.shape
    cdef mts_neighbors lists = mts_neighbors(NULL, NULL, NULL, NULL, 0) if of_rows is None else of_rows.lists
    if count != rows.windows.count or subset < 0 or sizes > (rows.windows.width - subset + 1 if subset else 1):
        raise ValueError("the shapes of the windows and of their lists do not agree")
    return mts_profile_job(rows.windows, columns.windows, lists, lists, normalize, False, subset, sizes, k, 0)


def join_tiles(Windows rows not None, Windows columns not None, Neighbors of_rows not None, Neighbors of_columns,
               bint normalize, int64_t subset, int64_t exclusion, const int64_t[:, ::1] tiles):
    """Add the pairs of the (tile, 4) rectangles to the lists. With `of_columns` it is a self-join; see profile.h."""
    cdef mts_profile_job job = job_of(rows, columns, of_rows, normalize, subset)
    if of_columns is not None:
        if of_columns.keys.shape != (job.columns.count, job.sizes, job.k):
            raise ValueError("the shapes of the windows and of their lists do not agree")
        job.of_columns, job.self_join = of_columns.lists, True
    job.exclusion = exclusion
    bounds = np.asarray(tiles).reshape(tiles.shape[0], 2, 2)
    if (bounds < 0).any() or (bounds[:, 0] > job.rows.count).any() or (bounds[:, 1] > job.columns.count).any():
        raise ValueError("a tile lies outside the windows")
    cdef mts_run run = current_run()
    with nogil:
        status = mts_join_tiles(&run, &job, &tiles[0, 0], tiles.shape[0])
    check(status)


def score_neighbors(Windows rows not None, Windows columns not None, Neighbors of_rows not None, bint normalize,
                    int64_t subset):
    """Set the keys of the listed positions, and return their scores and, with subsets, the channels chosen."""
    cdef mts_profile_job job = job_of(rows, columns, of_rows, normalize, subset)
    if of_rows.positions.max() >= job.columns.count:
        raise ValueError("a position lies outside the windows")
    result = np.empty(of_rows.keys.shape)
    flags = np.zeros((*result.shape, job.rows.width if subset else 0), np.uint8)
    cdef double[:, :, ::1] scores = result
    cdef uint8_t[:, :, :, ::1] chosen = flags
    cdef mts_run run = current_run()
    with nogil:
        status = mts_score_neighbors(&run, &job, &scores[0, 0, 0], &chosen[0, 0, 0, 0] if subset else NULL)
    check(status)
    return result, flags.view(bool) if subset else None


def squared_distances(Windows rows not None, Windows columns not None, bint normalize, const int64_t[::1] starts,
                      const int64_t[::1] positions):
    """(pair, channel): each channel's squared distance between these rows and these columns, which may be -1."""
    cdef mts_profile_job job = job_of(rows, columns, None, normalize, 0)
    if starts.shape[0] != positions.shape[0]:
        raise ValueError("the shapes of starts and positions do not agree")
    i, j = np.asarray(starts), np.asarray(positions)
    if ((i < 0) | (i >= job.rows.count) | (j >= job.columns.count)).any():
        raise ValueError("a position lies outside the windows")
    result = np.empty((starts.shape[0], job.rows.width))
    cdef double[:, ::1] out = result
    cdef mts_run run = current_run()
    with nogil:
        status = mts_squared_distances(&run, &job, &starts[0], &positions[0], starts.shape[0], &out[0, 0])
    check(status)
    return result
