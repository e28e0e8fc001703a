from libc.stdint cimport int64_t

from .runtime cimport current_run, mts_run


cdef extern from "magnitude/magnitude.h" nogil:
    double mts_largest_magnitude(const mts_run *run, const double *values, int64_t count)


def largest_magnitude(const double[:, ::1] values):
    cdef mts_run run = current_run()
    with nogil:
        largest = mts_largest_magnitude(&run, &values[0, 0], values.shape[0] * values.shape[1])
    return largest
