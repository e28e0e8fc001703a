from libc.stdint cimport int64_t

from .runtime cimport check, current_run, mts_run, mts_status


cdef extern from "mahalanobis/mahalanobis.h" nogil:
    ctypedef struct mts_moments:
        const double *means
        const double *factors
        int64_t count
    ctypedef struct mts_mahalanobis_job:
        mts_moments a, b
        int64_t d
        double *out
        bint upper
    mts_status mts_mean_distances(const mts_run *run, const mts_mahalanobis_job *job)


def mean_distances(const double[:, ::1] a_means, const double[:, :, ::1] a_factors, const double[:, ::1] b_means,
                   const double[:, :, ::1] b_factors, double[:, ::1] out, bint upper):
    cdef mts_mahalanobis_job job = mts_mahalanobis_job(
        mts_moments(&a_means[0, 0], &a_factors[0, 0, 0], a_means.shape[0]),
        mts_moments(&b_means[0, 0], &b_factors[0, 0, 0], b_means.shape[0]),
        a_means.shape[1], &out[0, 0], upper,
    )
    cdef mts_run run = current_run()
    with nogil:
        status = mts_mean_distances(&run, &job)
    check(status)
