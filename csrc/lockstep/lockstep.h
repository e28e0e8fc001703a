/* All pairs of rows of two matrices, coordinate by coordinate. */
#ifndef MTS_LOCKSTEP_H
#define MTS_LOCKSTEP_H

#include "dispatch.h"

typedef enum { MTS_SQUARES, MTS_ABSOLUTES, MTS_LARGEST, MTS_PRODUCTS } mts_reduction;

typedef struct {
    const double *a, *b; /* rows x width and cols x width */
    double *out;         /* rows x cols */
    int64_t rows, cols, width;
    int64_t a_stride, b_stride, out_stride; /* from one row to the next, in doubles */
    mts_reduction reduction;
    bool upper;      /* only entries right of the diagonal are wanted */
    bool accumulate; /* go on from what `out` holds */
    bool root;       /* finish with a square root */
} mts_lockstep_job;

MTS_DECLARE(mts_status, mts_lockstep, const mts_run *run, const mts_lockstep_job *job);

static inline mts_status mts_lockstep(const mts_run *run, const mts_lockstep_job *job) {
    return MTS_PICK(mts_lockstep, run->isa)(run, job);
}

#endif
