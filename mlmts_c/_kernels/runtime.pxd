from libc.stdint cimport int64_t


cdef extern from "parallel.h" nogil:
    ctypedef enum mts_status:
        MTS_OK, MTS_NO_MEMORY, MTS_INTERRUPTED
    ctypedef enum mts_isa:
        MTS_BASELINE, MTS_AVX2, MTS_AVX512
    ctypedef struct mts_run:
        int threads
        mts_isa isa
        int (*interrupted)() noexcept nogil
    ctypedef struct mts_series:
        const double *values
        const int64_t *offsets
        int64_t count, width


cdef mts_run current_run() except *
cdef int check(mts_status status) except -1
cdef mts_series series_of(collection) except *
