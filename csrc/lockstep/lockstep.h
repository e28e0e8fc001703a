/* All pairs of rows of two matrices, coordinate by coordinate. */
#ifndef MTS_LOCKSTEP_H
#define MTS_LOCKSTEP_H

#include "dispatch.h"
#include "named_enum.h"
#include "real.h"

/* The "common" ones pass over a coordinate where either row has NaN. They are for float64 only. */
#define MTS_REDUCTIONS(X)                                                                                              \
    X(MTS_SQUARES, "squares")                                                                                          \
    X(MTS_ABSOLUTES, "absolutes")                                                                                      \
    X(MTS_LARGEST, "largest")                                                                                          \
    X(MTS_COMMON_SQUARES, "common_squares")                                                                            \
    X(MTS_COMMON_ABSOLUTES, "common_absolutes")                                                                        \
    X(MTS_COMMON_LARGEST, "common_largest")                                                                            \
    X(MTS_PRODUCTS, "products")                                                                                        \
    X(MTS_GAPS, "gaps")
MTS_NAMED_ENUM(mts_reduction, MTS_REDUCTIONS)

typedef struct {
    const real *a, *b; /* rows x width and cols x width */
    real *out;         /* rows x cols */
    int64_t rows, cols, width;
    int64_t a_stride, b_stride, out_stride; /* from one row to the next, in numbers */
    mts_reduction reduction;
    bool upper;      /* only entries right of the diagonal are wanted */
    bool accumulate; /* go on from what `out` holds */
    bool root;       /* finish with a square root */
} mts_lockstep_job;

MTS_DECLARE(mts_status, mts_reduce_panels, const mts_run *run, const mts_lockstep_job *job);
MTS_DECLARE(mts_status, mts_reduce_lines, const mts_run *run, const mts_lockstep_job *job);
/* The same where a, b and out point to floats. */
MTS_DECLARE(mts_status, mts_reduce_panels_float32, const mts_run *run, const mts_lockstep_job *job);
MTS_DECLARE(mts_status, mts_reduce_lines_float32, const mts_run *run, const mts_lockstep_job *job);

enum { MTS_STRIPED_WIDTH = 32 };

static inline bool is_thin(const mts_lockstep_job *job) {
    if (job->width >= MTS_STRIPED_WIDTH) return mts_min(job->rows, job->cols) < 6;
    return (job->rows == 1 && job->cols > 1) || (job->cols == 1 && job->rows > 1 && job->out_stride == 1);
}

/* Sums are taken of the differences themselves. Nothing cancels, so near-duplicates on a large offset keep their
 * digits. Both kernels add in the order that tiles.h lays down, so blocks and threads never change a bit. */
static inline mts_status mts_lockstep(const mts_run *run, const mts_lockstep_job *job) {
    return is_thin(job) ? MTS_CALL(mts_reduce_lines, run, job) : MTS_CALL(mts_reduce_panels, run, job);
}

static inline mts_status mts_lockstep_float32(const mts_run *run, const mts_lockstep_job *job) {
    return is_thin(job) ? MTS_CALL(mts_reduce_lines_float32, run, job) : MTS_CALL(mts_reduce_panels_float32, run, job);
}

/* Turn the largest absolute differences, which `out` holds, into p-norms of the differences. */
MTS_DECLARE(mts_status, mts_p_norms, const mts_run *run, const mts_lockstep_job *job, double p);

typedef struct {
    const uint64_t *a, *b; /* `words` for each row, with a bit for each coordinate that is not NaN */
    int64_t words;
    const double *factors; /* for each number of coordinates in common, from 0 to the width */
} mts_presence;

/* Multiply each entry of `out` by its factor. */
MTS_DECLARE(mts_status, mts_scale_up, const mts_run *run, const mts_lockstep_job *job, const mts_presence *presence);

#define mts_scale_up(...) MTS_CALL(mts_scale_up, __VA_ARGS__)
#define mts_p_norms(...) MTS_CALL(mts_p_norms, __VA_ARGS__)

#endif
