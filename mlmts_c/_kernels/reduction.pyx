import numpy as np

from libc.stdint cimport int64_t

from .runtime cimport check, current_run, mts_run, mts_status


cdef extern from "reduction/reduction.h" nogil:
    ctypedef struct mts_placed_rows:
        const double *values
        const int64_t *positions
        int64_t count
    ctypedef struct mts_axes_job:
        mts_placed_rows a, b
        int64_t width, k
        const double *weights
        bint upper
        double *out
        int64_t out_stride
    ctypedef struct mts_graph_job:
        const double *coordinates
        int64_t count, width, k
        double heat
        double *radii
        double *degrees
        double *laplacian
    mts_status mts_compare_axes(const mts_run *run, const mts_axes_job *job)
    mts_status mts_graph(const mts_run *run, const mts_graph_job *job)


cdef compare_axes(const double[:, ::1] a, const int64_t[::1] rows, const double[:, ::1] b, const int64_t[::1] cols,
                  int64_t k, const double *weights, double[:, ::1] out, bint upper):
    if a.shape[1] != b.shape[1] or a.shape[0] != rows.shape[0] or b.shape[0] != cols.shape[0]:
        raise ValueError("the shapes of a, b and their positions do not agree")
    if rows.shape[0] == 0 or cols.shape[0] == 0:
        return
    if rows[rows.shape[0] - 1] >= out.shape[0] or cols[cols.shape[0] - 1] >= out.shape[1]:
        raise ValueError("the positions lie outside out")
    cdef mts_axes_job job = mts_axes_job(
        mts_placed_rows(&a[0, 0], &rows[0], a.shape[0]), mts_placed_rows(&b[0, 0], &cols[0], b.shape[0]),
        a.shape[1], k, weights, upper, &out[0, 0], out.shape[1],
    )
    cdef mts_run run = current_run()
    with nogil:
        status = mts_compare_axes(&run, &job)
    check(status)


def eros_distances(a, b, const double[::1] weights, out, bint upper):
    """A row of a or b is one unit vector for each weight, end to end."""
    if a.shape[1] != weights.shape[0] ** 2:
        raise ValueError("the shapes of a and weights do not agree")
    compare_axes(a, np.arange(len(a)), b, np.arange(len(b)), weights.shape[0], &weights[0], out, upper)


def pca_distances(a, rows, b, cols, int64_t k, out, bint upper):
    """Fill out[rows][:, cols], both increasing. A row of a or b is a packed covariance and then its k eigenvalues."""
    compare_axes(a, rows, b, cols, k, NULL, out, upper)


def heat_graph(points, int64_t k, double heat):
    """The degrees of the graph of k nearest neighbours with weights exp(-distance² / heat), and Laplacian @ points."""
    cdef const double[:, ::1] coordinates = np.ascontiguousarray(points.T)
    if not 0 <= k < len(points):
        raise ValueError("k must be less than the number of points")
    result = np.zeros(len(points)), np.zeros(points.shape)
    if k == 0:
        return result
    cdef double[::1] radii = np.empty(len(points)), degrees = result[0]
    cdef double[:, ::1] laplacian = result[1]
    cdef mts_graph_job job = mts_graph_job(
        &coordinates[0, 0], coordinates.shape[1], coordinates.shape[0], k, heat,
        &radii[0], &degrees[0], &laplacian[0, 0],
    )
    cdef mts_run run = current_run()
    with nogil:
        status = mts_graph(&run, &job)
    check(status)
    return result
