from libc.stdint cimport int64_t

from .runtime cimport check, current_run, mts_run, mts_series, mts_status, series_of

import numpy as np


cdef extern from "preprocessing/preprocessing.h" nogil:
    mts_status mts_z_normalize(const mts_run *run, const mts_series *series, double *out)
    mts_status mts_resample(const mts_run *run, const mts_series *series, int64_t length, double *out)


def z_scores(collection):
    """The collection's `values`, with each channel of each series at mean 0 and variance 1, or 0 if constant."""
    cdef mts_series series = series_of(collection)
    result = np.empty_like(collection.values)
    cdef double[:, ::1] out = result
    cdef mts_run run = current_run()
    with nogil:
        status = mts_z_normalize(&run, &series, &out[0, 0])
    check(status)
    return result


def interpolate(collection, double[:, :, ::1] out):
    """Fill the (series, time, channel) array `out` with the series, linearly interpolated to its length."""
    cdef mts_series series = series_of(collection)
    if out.shape[0] != series.count or out.shape[2] != series.width:
        raise ValueError("out must have the collection's series and channels")
    cdef mts_run run = current_run()
    with nogil:
        status = mts_resample(&run, &series, out.shape[1], &out[0, 0, 0])
    check(status)
