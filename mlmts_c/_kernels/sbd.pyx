from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int64_t, uint8_t

from .runtime cimport check, current_run, mts_run, mts_series, mts_status, series_of

from functools import lru_cache

import numpy as np


cdef extern from "sbd/sbd.h" nogil:
    enum:
        MTS_LEAST_HALF
    ctypedef struct mts_spectra:
        const double *values
        const int64_t *lengths
        int64_t count
    ctypedef struct mts_peaks_job:
        mts_spectra a, b
        int64_t half, channels, stride
        const double *roots
        double *peaks
        int64_t *lags
        bint upper
    mts_status mts_correlation_peaks(const mts_run *run, const mts_peaks_job *job)
    mts_status mts_real_spectra(const mts_run *run, const mts_series *series, int64_t groups, int64_t half,
                                const double *roots, double *out)
    int64_t mts_longest(const mts_series *series)
    mts_status mts_unit_norm(const mts_run *run, const mts_series *series, int64_t groups, double *out, uint8_t *zero)


def unit_norm(collection, bint independent, double[:, ::1] out):
    """Fill `out`, which may be the collection's values, with each series, or each of its channels, at norm 1.

    Returns which of those are all zero, as a (series, group) array.
    """
    cdef mts_series series = series_of(collection)
    if out.shape[0] != series.offsets[series.count] or out.shape[1] != series.width:
        raise ValueError("out must have the shape of the collection's values")
    result = np.empty((series.count, series.width if independent else 1), dtype=bool)
    cdef uint8_t[:, ::1] zero = result
    cdef mts_run run = current_run()
    with nogil:
        status = mts_unit_norm(&run, &series, zero.shape[1], &out[0, 0], &zero[0, 0])
    check(status)
    return result


@lru_cache(maxsize=8)
def _roots(half):
    return np.exp(1j * np.pi / half * np.arange(2 * half)).view(np.float64)


LEAST_SIZE = 2 * MTS_LEAST_HALF


def real_spectra(collection, double[:, :, :, ::1] out):
    """Fill `out` with the (series, group, frequency, channel) real FFTs, viewed as floats, of the series padded to a
    power of two that is at least LEAST_SIZE."""
    cdef mts_series series = series_of(collection)
    cdef int64_t half = out.shape[2] - 1
    if half < MTS_LEAST_HALF or half & (half - 1) or mts_longest(&series) > 2 * half:
        raise ValueError("the size must be a power of two that holds the longest series")
    if out.shape[0] != series.count or out.shape[1] * out.shape[3] != 2 * series.width or out.shape[3] % 2:
        raise ValueError("out must have the collection's series and channels")
    cdef const double[::1] roots = _roots(half)
    cdef mts_run run = current_run()
    with nogil:
        status = mts_real_spectra(&run, &series, out.shape[1], half, &roots[0], &out[0, 0, 0, 0])
    check(status)


cdef double ROUNDING = 1e-14  # a distance below this is the FFT's error on equal shapes


def shape_distances(const double[:, :, :, ::1] a, const int64_t[::1] a_lengths, const uint8_t[:, ::1] a_zero,
                    const double[:, :, :, ::1] b, const int64_t[::1] b_lengths, const uint8_t[:, ::1] b_zero,
                    bint upper=False, int64_t[:, :, ::1] lags=None):
    """For each pair, the mean over groups of one less the largest Σ a[t + lag]·b[t] at the lags where they overlap, or
    of 0 where both are zero. `lags` takes those lags, by (group, a, b).

    a and b are (series, group, frequency, channel) real FFTs, viewed as floats, of series of norm 1 or 0 that were
    padded to a power of two that is at least 16 and at least twice their length.
    """
    cdef int64_t rows = a.shape[0], cols = b.shape[0], groups = a.shape[1], half = a.shape[2] - 1, g, i, j
    if half < 8 or half & (half - 1) or b.shape[2] != a.shape[2] or b.shape[3] != a.shape[3] or a.shape[3] % 2:
        raise ValueError("a and b must be spectra of one size, which is a power of two")
    if not (a_lengths.shape[0] == a_zero.shape[0] == rows and b_lengths.shape[0] == b_zero.shape[0] == cols):
        raise ValueError("each spectrum needs its series' length and its marks")
    if not b.shape[1] == a_zero.shape[1] == b_zero.shape[1] == groups:
        raise ValueError("a and b must have the same groups")
    if lags is not None and (lags.shape[0] != groups or lags.shape[1] != rows or lags.shape[2] != cols):
        raise ValueError("lags must have an entry for each group and pair")
    result = np.zeros((rows, cols))
    cdef double[:, ::1] out = result, peaks = np.empty((rows, cols))
    cdef const double[::1] roots = _roots(half)
    cdef double distance
    cdef mts_peaks_job job = mts_peaks_job(
        mts_spectra(NULL, &a_lengths[0], rows), mts_spectra(NULL, &b_lengths[0], cols),
        half, a.shape[3] // 2, groups * (half + 1) * a.shape[3], &roots[0], &peaks[0, 0], NULL, upper,
    )
    cdef mts_run run = current_run()
    for g in range(groups):
        job.a.values, job.b.values = &a[0, g, 0, 0], &b[0, g, 0, 0]
        if lags is not None:
            job.lags = &lags[g, 0, 0]
        with nogil:
            status = mts_correlation_peaks(&run, &job)
        check(status)
        PyErr_CheckSignals()
        for i in range(rows):
            for j in range(i + 1 if upper else 0, cols):
                distance = 1 - peaks[i, j]
                if distance >= ROUNDING and not (a_zero[i, g] & b_zero[j, g]):
                    out[i, j] += distance
    return result if groups == 1 else np.divide(result, groups, out=result)
