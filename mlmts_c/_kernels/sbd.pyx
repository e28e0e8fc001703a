from libc.stdint cimport int64_t

from .runtime cimport check, current_run, mts_run, mts_status

from functools import lru_cache

import numpy as np


cdef extern from "sbd/sbd.h" nogil:
    ctypedef struct mts_spectra:
        const double *values
        const int64_t *lengths
        int64_t count
    ctypedef struct mts_peaks_job:
        mts_spectra a, b
        int64_t half, channels
        const double *roots
        double *peaks
        int64_t *lags
        bint upper
    mts_status mts_correlation_peaks(const mts_run *run, const mts_peaks_job *job)


@lru_cache(maxsize=8)
def _roots(half):
    return np.exp(1j * np.pi / half * np.arange(2 * half)).view(np.float64)


def correlation_peaks(const double[:, :, ::1] a, const int64_t[::1] a_lengths,
                      const double[:, :, ::1] b, const int64_t[::1] b_lengths,
                      bint upper=False, int64_t[:, ::1] lags=None):
    """For each pair, the largest Σ a[t + lag]·b[t] over the lags at which they overlap; and those, in `lags`.

    a and b are (series, frequency, channel) real FFTs, viewed as floats, of series of norm 1 or 0 that were padded to
    a power of two that is at least 16 and at least twice their length.
    """
    cdef int64_t half = a.shape[1] - 1
    if half < 8 or half & (half - 1) or b.shape[1] != a.shape[1] or b.shape[2] != a.shape[2] or a.shape[2] % 2:
        raise ValueError("a and b must be spectra of one size, which is a power of two")
    if a_lengths.shape[0] != a.shape[0] or b_lengths.shape[0] != b.shape[0]:
        raise ValueError("each spectrum needs its series' length")
    if lags is not None and (lags.shape[0] != a.shape[0] or lags.shape[1] != b.shape[0]):
        raise ValueError("lags must have an entry for each pair")
    result = np.zeros((a.shape[0], b.shape[0]))
    cdef double[:, ::1] peaks = result
    cdef const double[::1] roots = _roots(half)
    cdef mts_peaks_job job = mts_peaks_job(
        mts_spectra(&a[0, 0, 0], &a_lengths[0], a.shape[0]), mts_spectra(&b[0, 0, 0], &b_lengths[0], b.shape[0]),
        half, a.shape[2] // 2, &roots[0], &peaks[0, 0], NULL, upper,
    )
    if lags is not None:
        job.lags = &lags[0, 0]
    cdef mts_run run = current_run()
    with nogil:
        status = mts_correlation_peaks(&run, &job)
    check(status)
    return result
