import numpy as np

from libc.stdint cimport int64_t, uint8_t

from .runtime cimport check, current_run, mts_run, mts_series, mts_status, series_of


cdef extern from "float32/float32.h" nogil:
    ctypedef struct mts_row_pattern:
        const double *origin
        const uint8_t *measured
        int64_t size
    ctypedef struct mts_sensitivity:
        const float *magnitudes
        const float *gains
        int64_t count
    mts_status mts_round_series(const mts_run *run, const mts_series *series, const mts_row_pattern *pattern,
                                float *rounded, float *magnitudes)
    bint mts_mark_doubtful(const mts_run *run, const float *distances, mts_sensitivity a, mts_sensitivity b,
                           float least, bint upper, uint8_t *doubtful)


def round_series(X, origin, measured):
    """X's values less each column's origin, in float32; and each series' largest magnitude in the measured columns."""
    cdef mts_series series = series_of(X)
    if len(origin) != series.width or len(measured) != series.width:
        raise ValueError("origin and measured need an entry for each column")
    repeats = 1 if series.width >= 256 else 64
    cdef const double[::1] origins = np.tile(origin, repeats)
    cdef const uint8_t[::1] flags = np.tile(measured, repeats).view(np.uint8)
    cdef mts_row_pattern pattern = mts_row_pattern(&origins[0], &flags[0], origins.shape[0])
    cdef float[:, ::1] rounded = np.empty(X.values.shape, np.float32)
    cdef float[::1] magnitudes = np.empty(series.count, np.float32)
    cdef mts_run run = current_run()
    with nogil:
        status = mts_round_series(&run, &series, &pattern, &rounded[0, 0], &magnitudes[0])
    check(status)
    return rounded.base, magnitudes.base


cdef mts_sensitivity sensitivity_of(const float[::1] magnitudes, const float[::1] gains, int64_t count) except *:
    if magnitudes.shape[0] != count or gains.shape[0] != count:
        raise ValueError("the shapes of the distances, the magnitudes and the gains do not agree")
    return mts_sensitivity(&magnitudes[0], &gains[0], count)


def doubtful_entries(const float[:, ::1] distances, a, b, float least, bint upper):
    """A mask of the entries that float32.h does not trust, or None. a and b are each (magnitudes, gains)."""
    cdef mts_sensitivity rows = sensitivity_of(a[0], a[1], distances.shape[0])
    cdef mts_sensitivity cols = sensitivity_of(b[0], b[1], distances.shape[1])
    cdef uint8_t[:, ::1] doubtful = np.zeros((rows.count, cols.count), np.uint8)
    cdef mts_run run = current_run()
    with nogil:
        found = mts_mark_doubtful(&run, &distances[0, 0], rows, cols, least, upper, &doubtful[0, 0])
    return doubtful.base.view(bool) if found else None
