from cython cimport floating
from libc.stdint cimport int64_t

from .runtime cimport check, current_run, mts_run, mts_status


cdef extern from "blocks/blocks.h" nogil:
    ctypedef struct mts_block:
        const double *values
        int64_t rows, cols, first_row, first_col
    int64_t mts_find_non_finite(const mts_run *run, const double *values, int64_t rows, int64_t cols, bint upper)
    ctypedef struct mts_matrix:
        void *values
        int64_t cols, size
        bint condensed
    mts_status mts_store(const mts_run *run, const mts_block *block, const mts_matrix *matrix)
    mts_status mts_mirror(const mts_run *run, const mts_block *block, double *mirrored)
    mts_status mts_keep_nearest(const mts_run *run, const mts_block *block, int64_t k, bint skip_self,
                                double *distances, int64_t *positions)


def find_non_finite(const double[:, ::1] values, bint upper=False):
    """The row and column of the first entry that is NaN or infinite, or None."""
    cdef mts_run run = current_run()
    with nogil:
        position = mts_find_non_finite(&run, &values[0, 0], values.shape[0], values.shape[1], upper)
    return None if position < 0 else divmod(position, values.shape[1])


def store(const floating[:, ::1] values, int64_t first_row, int64_t first_col, int64_t cols, bint condensed,
          floating[::1] flat):
    """Copy a block into a flat matrix of `cols` columns, or into the condensed form of a square one."""
    cdef const double *start = <const double *>&values[0, 0]
    cdef mts_block block = mts_block(start, values.shape[0], values.shape[1], first_row, first_col)
    cdef mts_matrix matrix = mts_matrix(&flat[0], cols, sizeof(floating), condensed)
    cdef mts_run run = current_run()
    with nogil:
        status = mts_store(&run, &block, &matrix)
    check(status)


def mirror(const double[:, ::1] values, double[:, ::1] mirrored):
    """Transpose `values` into `mirrored`; or, if they are one array, complete it from its upper triangle."""
    cdef mts_block block = mts_block(&values[0, 0], values.shape[0], values.shape[1], 0, 0)
    cdef mts_run run = current_run()
    with nogil:
        status = mts_mirror(&run, &block, &mirrored[0, 0])
    check(status)


def keep_nearest(const double[:, ::1] values, int64_t first_row, int64_t first_col, bint skip_self,
                 double[:, ::1] distances, int64_t[:, ::1] positions):
    cdef mts_block block = mts_block(&values[0, 0], values.shape[0], values.shape[1], first_row, first_col)
    cdef mts_run run = current_run()
    with nogil:
        status = mts_keep_nearest(&run, &block, distances.shape[1], skip_self, &distances[0, 0], &positions[0, 0])
    check(status)
