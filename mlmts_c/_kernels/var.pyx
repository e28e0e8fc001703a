from libc.stdint cimport int64_t

from .runtime cimport check, current_run, mts_run, mts_series, mts_status, series_of


cdef extern from "var/var.h" nogil:
    ctypedef struct mts_triangle_job:
        mts_series series
        const int64_t *skip
        int64_t order
        double *out
    ctypedef struct mts_var_fits:
        const double *values
        const int64_t *orders
        const double *bases
        const double *triangles
        const double *inverses
        int64_t count
    ctypedef struct mts_maharaj_job:
        mts_var_fits a, b
        int64_t length, channels, order
        bint upper
        double *out
    mts_status mts_triangles(const mts_run *run, const mts_triangle_job *job)
    mts_status mts_maharaj(const mts_run *run, const mts_maharaj_job *job)


def lagged_triangles(X, int64_t order, const int64_t[::1] skip, double[:, :, ::1] out):
    """out[i] = R of the rows (1, x[t - 1], ..., x[t - order], x[t]) of x = X[i][skip[i]:]."""
    cdef mts_series series = series_of(X)
    cdef int64_t m = 1 + series.width * (order + 1)
    if not skip.shape[0] == out.shape[0] == series.count or not out.shape[1] == out.shape[2] == m:
        raise ValueError("the shapes of X, skip and out do not agree")
    cdef mts_triangle_job job = mts_triangle_job(series, &skip[0], order, &out[0, 0, 0])
    cdef mts_run run = current_run()
    with nogil:
        status = mts_triangles(&run, &job)
    check(status)


cdef mts_var_fits fits_of(parts) except *:
    cdef const double[:, :, ::1] values, bases, triangles, inverses
    cdef const int64_t[::1] orders
    values, orders, bases, triangles, inverses = parts
    return mts_var_fits(
        &values[0, 0, 0], &orders[0], &bases[0, 0, 0], &triangles[0, 0, 0], &inverses[0, 0, 0], values.shape[0]
    )


def maharaj_statistics(tuple a, tuple b, int64_t order, double[:, ::1] out, bint upper):
    """Fill the entries whose larger order is `order`. a and b are (values, orders, bases, triangles, inverses)."""
    if a[0].shape[1:] != b[0].shape[1:] or out.shape[0] != len(a[0]) or out.shape[1] != len(b[0]):
        raise ValueError("the shapes of a, b and out do not agree")
    cdef mts_maharaj_job job = mts_maharaj_job(
        fits_of(a), fits_of(b), a[0].shape[1], a[0].shape[2], order, upper, &out[0, 0]
    )
    cdef mts_run run = current_run()
    with nogil:
        status = mts_maharaj(&run, &job)
    check(status)
