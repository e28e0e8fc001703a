from libc.stdint cimport int64_t

from .runtime cimport check, current_run, mts_run, mts_series, mts_status, series_of


cdef extern from "covariance/covariance.h" nogil:
    ctypedef struct mts_covariance_job:
        mts_series series
        const int64_t *bounds
        int64_t segments
        double *out
        double *means
    mts_status mts_covariance(const mts_run *run, const mts_covariance_job *job)
    ctypedef struct mts_extended_job:
        const double *values
        const double *means
        int64_t count, order, length
        double *out
    mts_status mts_extended_covariance(const mts_run *run, const mts_extended_job *job)


def mean_covariances(X, const int64_t[:, ::1] bounds, double[:, :, ::1] out, double[:, ::1] means=None):
    """out[i] = the mean of the covariances of X[i][bounds[i, s]:bounds[i, s + 1]], none of which may be empty.

    `means` takes the channel means of each series' last segment.
    """
    cdef mts_series series = series_of(X)
    if not bounds.shape[0] == out.shape[0] == series.count or not out.shape[1] == out.shape[2] == series.width:
        raise ValueError("the shapes of X, bounds and out do not agree")
    cdef mts_covariance_job job = mts_covariance_job(series, &bounds[0, 0], bounds.shape[1] - 1, &out[0, 0, 0], NULL)
    if means is not None:
        if means.shape[0] != series.count or means.shape[1] != series.width:
            raise ValueError("means needs an entry for each series and channel")
        job.means = &means[0, 0]
    cdef mts_run run = current_run()
    with nogil:
        status = mts_covariance(&run, &job)
    check(status)


def extended_covariances(const double[:, :, ::1] values, const double[:, ::1] means, double[:, :, ::1] out):
    """out[i] = the covariance of the (variable, observation) matrix values[i] about means[i], in long double."""
    cdef int64_t count = values.shape[0], order = values.shape[1]
    if not (means.shape[0] == out.shape[0] == count and means.shape[1] == out.shape[1] == out.shape[2] == order):
        raise ValueError("the shapes of values, means and out do not agree")
    cdef mts_extended_job job = mts_extended_job(
        &values[0, 0, 0], &means[0, 0], count, order, values.shape[2], &out[0, 0, 0]
    )
    cdef mts_run run = current_run()
    with nogil:
        status = mts_extended_covariance(&run, &job)
    check(status)
