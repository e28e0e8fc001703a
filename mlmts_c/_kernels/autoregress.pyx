from libc.stdint cimport int64_t, uint8_t

from .runtime cimport check, current_run, mts_run, mts_series, mts_status, series_of


cdef extern from "autoregress/autoregress.h" nogil:
    ctypedef struct mts_autoregress_job:
        mts_series series
        const double *origins
        const uint8_t *skipped
        int64_t lag
        double tolerance
        double *coefficients
    mts_status mts_autoregress(const mts_run *run, const mts_autoregress_job *job)


def autoregress(X, const double[:, ::1] origins, int64_t lag, double tolerance, double[:, :, ::1] out,
                const uint8_t[::1] skipped=None):
    """out[i] = the least-squares coefficients of series i less origins[i] on an intercept and its last `lag` rows."""
    cdef mts_series series = series_of(X)
    n, d = series.count, series.width
    if not 0 < lag < X.lengths.min():
        raise ValueError("the lag must be positive and below every length")
    if (origins.shape[0], origins.shape[1], out.shape[0], out.shape[1], out.shape[2]) != (n, d, n, 1 + d * lag, d):
        raise ValueError("the shapes of the series, origins and out do not agree")
    cdef mts_autoregress_job job = mts_autoregress_job(series, &origins[0, 0], NULL, lag, tolerance, &out[0, 0, 0])
    if skipped is not None:
        if skipped.shape[0] != len(X.values):
            raise ValueError("skipped needs one entry for each row")
        job.skipped = &skipped[0]
    cdef mts_run run = current_run()
    with nogil:
        status = mts_autoregress(&run, &job)
    check(status)
