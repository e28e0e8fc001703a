/* Vector autoregressions: the least-squares factorisation, and Maharaj's test of two series. */
#ifndef MTS_VAR_H
#define MTS_VAR_H

#include "dispatch.h"

/* For each series, the triangle R of the QR factorisation of the rows (1, x[t-1], ..., x[t-order], x[t]). */
typedef struct {
    mts_series series;
    const int64_t *skip; /* rows left out at the start of each series */
    int64_t order;
    double *out; /* count x m x m, with m = 1 + width * (order + 1); the diagonal is not negative */
} mts_triangle_job;

/* Equal-length series at one order. Their centred lags and values, m = channels * (order + 1) columns, are QR. */
typedef struct {
    const double *values;    /* count x length x channels */
    const int64_t *orders;   /* the order that each series asks for */
    const double *bases;     /* count x m x (length - order): the columns of Q */
    const double *triangles; /* count x m x m: R, or NaN where it is singular */
    const double *inverses;  /* of R */
    int64_t count;
} mts_var_fits;

/* The statistic of each pair whose larger order is `order`; NaN where it is not defined. */
typedef struct {
    mts_var_fits a, b;
    int64_t length, channels, order;
    bool upper;
    double *out; /* a.count x b.count */
} mts_maharaj_job;

MTS_DECLARE(mts_status, mts_triangles, const mts_run *run, const mts_triangle_job *job);
MTS_DECLARE(mts_status, mts_maharaj, const mts_run *run, const mts_maharaj_job *job);

#define mts_triangles(...) MTS_CALL(mts_triangles, __VA_ARGS__)

#define mts_maharaj(...) MTS_CALL(mts_maharaj, __VA_ARGS__)

#endif
