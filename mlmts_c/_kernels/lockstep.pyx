from libc.stdint cimport int64_t, uint64_t

from .named_enum cimport enum_names, names_of, value_of
from .runtime cimport MTS_OK, check, current_run, mts_run, mts_status


cdef extern from "lockstep/lockstep.h" nogil:
    ctypedef enum mts_reduction:
        pass
    enum_names mts_reduction_names()
    ctypedef struct mts_lockstep_job:
        const double *a
        const double *b
        double *out
        int64_t rows, cols, width, a_stride, b_stride, out_stride
        mts_reduction reduction
        bint upper, accumulate, root
    mts_status mts_lockstep(const mts_run *run, const mts_lockstep_job *job)
    mts_status mts_lockstep_float32(const mts_run *run, const mts_lockstep_job *job)
    mts_status mts_p_norms(const mts_run *run, const mts_lockstep_job *job, double p)
    ctypedef struct mts_presence:
        const uint64_t *a
        const uint64_t *b
        int64_t words
        const double *factors
    mts_status mts_scale_up(const mts_run *run, const mts_lockstep_job *job, const mts_presence *presence)


REDUCTIONS = names_of(mts_reduction_names())


ctypedef fused number:
    double
    float


cdef mts_lockstep_job job_of(const number[:, :] a, const number[:, :] b, number[:, :] out, reduction, bint upper,
                             bint accumulate, bint root) except *:
    cdef Py_ssize_t size = sizeof(number)
    if a.shape[1] != b.shape[1] or out.shape[0] != a.shape[0] or out.shape[1] != b.shape[0]:
        raise ValueError("the shapes of a, b and out do not agree")
    if (a.shape[1] > 1 and not a.strides[1] == b.strides[1] == size) or (out.shape[1] > 1 and out.strides[1] != size):
        raise ValueError("the rows of a, b and out must be contiguous")
    return mts_lockstep_job(
        <const double *>&a[0, 0], <const double *>&b[0, 0], <double *>&out[0, 0], a.shape[0], b.shape[0], a.shape[1],
        a.strides[0] // size, b.strides[0] // size, out.strides[0] // size,
        <mts_reduction>value_of(REDUCTIONS, reduction), upper, accumulate, root,
    )


def reduce_rows(const double[:, :] a, const double[:, :] b, double[:, :] out, reduction, *,
                bint upper=False, bint accumulate=False, bint root=False):
    """out[i, j] = the sum of (a[i] - b[j])², of |a[i] - b[j]|, of a[i]·b[j] or of max(a[i] + b[j], 0)² ("gaps"), or
    the largest |a[i] - b[j]|. With `upper`, an entry with j <= i is either left alone or set to a partial result."""
    cdef mts_lockstep_job job = job_of(a, b, out, reduction, upper, accumulate, root)
    cdef mts_run run = current_run()
    with nogil:
        status = mts_lockstep(&run, &job)
    check(status)


def reduce_rows_float32(const float[:, :] a, const float[:, :] b, float[:, :] out, reduction, *,
                        bint upper=False, bint root=False):
    """As `reduce_rows`, for "squares", "absolutes" and "largest"."""
    if reduction not in ("squares", "absolutes", "largest"):
        raise ValueError(f"the reduction {reduction!r} has no float32 kernel")
    cdef mts_lockstep_job job = job_of(a, b, out, reduction, upper, False, root)
    cdef mts_run run = current_run()
    with nogil:
        status = mts_lockstep_float32(&run, &job)
    check(status)


def p_norms(const double[:, :] a, const double[:, :] b, double[:, :] out, double p, *, bint upper=False,
            bint common=False):
    """out[i, j] = the p-norm of a[i] - b[j], for a finite p >= 1. With `common`, NaN counts as 0."""
    cdef mts_lockstep_job job = job_of(a, b, out, "common_largest" if common else "largest", upper, False, False)
    cdef mts_run run = current_run()
    with nogil:
        status = mts_lockstep(&run, &job)
        if status == MTS_OK:
            status = mts_p_norms(&run, &job, p)
    check(status)


def scale_up(const uint64_t[:, ::1] a, const uint64_t[:, ::1] b, double[:, :] out, const double[::1] factors, *,
             bint upper=False):
    """Multiply out[i, j] by factors[the number of bits that a[i] and b[j] share]."""
    if a.shape[1] != b.shape[1] or factors.shape[0] <= 64 * a.shape[1]:
        raise ValueError("a and b need the same number of bits, and each count of them a factor")
    if out.shape[0] != a.shape[0] or out.shape[1] != b.shape[0] or (out.shape[1] > 1 and out.strides[1] != 8):
        raise ValueError("out needs a contiguous row for each of a, with an entry for each of b")
    cdef mts_presence presence = mts_presence(&a[0, 0], &b[0, 0], a.shape[1], &factors[0])
    cdef mts_lockstep_job job = mts_lockstep_job(
        NULL, NULL, &out[0, 0], a.shape[0], b.shape[0], 64 * a.shape[1], 0, 0, out.strides[0] // 8,
        <mts_reduction>0, upper, False, False,
    )
    cdef mts_run run = current_run()
    with nogil:
        status = mts_scale_up(&run, &job, &presence)
    check(status)
