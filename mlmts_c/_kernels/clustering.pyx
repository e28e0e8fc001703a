from libc.stdint cimport int32_t, int64_t

from .runtime cimport check, current_run, mts_run, mts_status

import numpy as np


cdef extern from "clustering/clustering.h" nogil:
    ctypedef struct mts_matrix:
        const double *values
        int64_t n
        bint condensed
    ctypedef struct mts_tally_job:
        const double *values
        int64_t rows, cols, stride
        const int64_t *row_labels
        const int64_t *col_labels
        double *sums
        int64_t sums_stride
        double *within
        double *between
    ctypedef struct mts_reassign_job:
        const double *points
        const double *centres
        int64_t n, k, groups, width
        const double *moves
        const double *old_bounds
        const int64_t *old_labels
        double *bounds
        double *nearest
        int64_t *labels
    mts_status mts_reassign(const mts_run *run, const mts_reassign_job *job)
    enum: MTS_RUN_POINTS
    mts_status mts_nearest_centres(const mts_run *run, const mts_reassign_job *job, double *sums)
    mts_status mts_pam(const mts_run *run, const mts_matrix *d, int64_t k, int64_t *medoids, int64_t *swaps)
    mts_status mts_tally(const mts_run *run, const mts_tally_job *job)
    mts_status mts_group_sums(const mts_run *run, const double *values, const int64_t *labels, int64_t n,
                              int64_t width, int64_t k, double *sums)
    void mts_expand(const int64_t *starts, const int32_t *neighbours, int64_t n, int64_t min_samples, int64_t *labels,
                    int64_t *stack)
    mts_status mts_submatrix(const mts_run *run, const mts_matrix *d, const int64_t *rows, int64_t n_rows,
                             const int64_t *cols, int64_t n_cols, double *out)


cdef mts_matrix matrix_of(const double[::1] values, int64_t n) except *:
    if n < 1 or values.shape[0] not in (n * n, n * (n - 1) // 2):
        raise ValueError("the distances are neither a flattened square nor a condensed matrix of n objects")
    return mts_matrix(&values[0], n, values.shape[0] != n * n)


cdef int require_below(const int64_t[::1] positions, int64_t limit) except -1:
    cdef Py_ssize_t i
    for i in range(positions.shape[0]):
        if not 0 <= positions[i] < limit:
            raise IndexError(f"{positions[i]} is not in range({limit})")
    return 0


def pam(const double[::1] values, int64_t n, int64_t k):
    """The k medoids, in increasing order, and the number of swaps. `values` is a flattened square or condensed."""
    cdef mts_matrix d = matrix_of(values, n)
    if not 1 <= k <= n:
        raise ValueError("k must be from 1 to n")
    result = np.empty(k, dtype=np.int64)
    cdef int64_t[::1] medoids = result
    cdef int64_t swaps = 0
    cdef mts_run run = current_run()
    with nogil:
        status = mts_pam(&run, &d, k, &medoids[0], &swaps)
    check(status)
    return result, swaps


def submatrix(const double[::1] values, int64_t n, const int64_t[::1] rows, const int64_t[::1] cols):
    """The distances from the objects `rows` to the objects `cols`. `values` is a flattened square or condensed."""
    cdef mts_matrix d = matrix_of(values, n)
    require_below(rows, n)
    require_below(cols, n)
    result = np.empty((rows.shape[0], cols.shape[0]))
    cdef double[:, ::1] out = result
    cdef mts_run run = current_run()
    with nogil:
        status = mts_submatrix(&run, &d, &rows[0], rows.shape[0], &cols[0], cols.shape[0], &out[0, 0])
    check(status)
    return result


def tally(const double[:, ::1] values, int64_t first_row, int64_t first_col, const int64_t[::1] labels,
          double[:, ::1] sums, double[::1] within, double[::1] between):
    """Take in a block of a square matrix: add to sums[label, row], and update each row's extreme distances."""
    cdef int64_t n = labels.shape[0], rows = values.shape[0], cols = values.shape[1]
    if not (0 <= first_row <= n - rows and 0 <= first_col <= n - cols):
        raise ValueError("the block lies outside the matrix")
    if not sums.shape[1] == within.shape[0] == between.shape[0] == n:
        raise ValueError("sums, within and between need an entry for each label")
    require_below(labels[first_col:first_col + cols], sums.shape[0])
    cdef mts_tally_job job = mts_tally_job(
        &values[0, 0], rows, cols, cols, &labels[first_row], &labels[first_col],
        &sums[0, first_row], n, &within[first_row], &between[first_row],
    )
    cdef mts_run run = current_run()
    with nogil:
        status = mts_tally(&run, &job)
    check(status)


def reassign(const double[:, :, ::1] points, const double[:, :, ::1] centres, const double[::1] moves,
             const double[:, ::1] old_bounds, const int64_t[::1] old_labels):
    """After the centres moved: lower bounds of the (point, centre) distances, each point's nearest centre, and its
    distance. Points and centres are (group, coordinate) arrays under the sum over groups of the Euclidean distance."""
    cdef int64_t n = points.shape[0], k = centres.shape[0]
    if centres.shape[1] != points.shape[1] or centres.shape[2] != points.shape[2]:
        raise ValueError("points and centres must have one shape")
    if not (old_bounds.shape[0] == old_labels.shape[0] == n and old_bounds.shape[1] == moves.shape[0] == k):
        raise ValueError("the moves, bounds and labels must be those of these points and centres")
    require_below(old_labels, k)
    result = np.empty((n, k)), np.empty(n, dtype=np.int64), np.empty(n)
    cdef double[:, ::1] bounds = result[0]
    cdef int64_t[::1] labels = result[1]
    cdef double[::1] nearest = result[2]
    cdef mts_reassign_job job = mts_reassign_job(
        &points[0, 0, 0], &centres[0, 0, 0], n, k, points.shape[1], points.shape[2], &moves[0],
        &old_bounds[0, 0], &old_labels[0], &bounds[0, 0], &nearest[0], &labels[0],
    )
    cdef mts_run run = current_run()
    with nogil:
        status = mts_reassign(&run, &job)
    check(status)
    return result


def nearest_centres(const double[:, :, ::1] points, const double[:, :, ::1] centres):
    """Each point's nearest centre and its distance, as in `reassign` but from all the distances, and the sum of each
    centre's members."""
    if centres.shape[1] != points.shape[1] or centres.shape[2] != points.shape[2]:
        raise ValueError("points and centres must have one shape")
    result = np.empty(points.shape[0], dtype=np.int64), np.empty(points.shape[0])
    cdef int64_t[::1] labels = result[0]
    cdef double[::1] nearest = result[1]
    runs = (points.shape[0] + MTS_RUN_POINTS - 1) // MTS_RUN_POINTS
    by_run = np.empty((runs, centres.shape[0], centres.shape[1], centres.shape[2]))
    cdef double[:, :, :, ::1] sums = by_run
    cdef mts_reassign_job job = mts_reassign_job(
        &points[0, 0, 0], &centres[0, 0, 0], points.shape[0], centres.shape[0], points.shape[1], points.shape[2],
        NULL, NULL, NULL, NULL, &nearest[0], &labels[0],
    )
    cdef mts_run run = current_run()
    with nogil:
        status = mts_nearest_centres(&run, &job, &sums[0, 0, 0, 0])
    check(status)
    return *result, by_run.sum(axis=0)


def row_minima(const double[:, :] values):
    """The position of each row's first least value, and that value. NumPy's argmin is slow on short rows."""
    if values.shape[1] == 0:
        raise ValueError("an empty row has no least value")
    result = np.empty(values.shape[0], dtype=np.int64), np.empty(values.shape[0])
    cdef int64_t[::1] positions = result[0]
    cdef double[::1] minima = result[1]
    cdef int64_t i, j, position
    cdef double least
    with nogil:
        for i in range(values.shape[0]):
            position, least = 0, values[i, 0]
            for j in range(1, values.shape[1]):
                position += (j - position) * (values[i, j] < least)
                least = min(values[i, j], least)
            positions[i], minima[i] = position, least
    return result


def pairs_within(const double[:, ::1] values, double radius, int32_t first_row, int32_t first_col):
    """The rows and the columns, in the whole matrix, of a block's values up to `radius`."""
    columns, counts = np.empty(values.shape[0] * values.shape[1], dtype=np.int32), np.empty(len(values), dtype=np.intp)
    cdef int32_t[::1] found = columns
    cdef Py_ssize_t[::1] in_row = counts
    cdef Py_ssize_t i, j, count = 0, before
    with nogil:
        for i in range(values.shape[0]):
            before = count
            for j in range(values.shape[1]):
                found[count] = first_col + j
                count += values[i, j] <= radius
            in_row[i] = count - before
    return np.arange(first_row, first_row + len(values), dtype=np.int32).repeat(counts), columns[:count].copy()


def expand_cores(const int64_t[::1] starts, const int32_t[::1] neighbours, int64_t min_samples):
    """DBSCAN's labels, from the row starts and the columns of a square CSR matrix of neighbourhoods."""
    cdef int64_t n = starts.shape[0] - 1
    require_below(starts, neighbours.shape[0] + 1)
    if neighbours.shape[0] and np.asarray(neighbours).view(np.uint32).max() >= n:
        raise IndexError(f"a neighbour is not in range({n})")
    result = np.empty(n, dtype=np.int64)
    cdef int64_t[::1] labels = result, stack = np.empty(n, dtype=np.int64)
    with nogil:
        mts_expand(&starts[0], &neighbours[0], n, min_samples, &labels[0], &stack[0])
    return result


def group_sums(const double[:, ::1] values, const int64_t[::1] labels, int64_t k):
    """For each label below k, the sum of the rows that have it."""
    if labels.shape[0] != values.shape[0]:
        raise ValueError("each row needs one label")
    require_below(labels, k)
    result = np.empty((k, values.shape[1]))
    cdef double[:, ::1] sums = result
    cdef mts_run run = current_run()
    with nogil:
        status = mts_group_sums(&run, &values[0, 0], &labels[0], values.shape[0], values.shape[1], k, &sums[0, 0])
    check(status)
    return result
