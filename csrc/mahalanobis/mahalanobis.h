#ifndef MTS_MAHALANOBIS_H
#define MTS_MAHALANOBIS_H

#include "dispatch.h"

typedef struct {
    const double *means;   /* count x d */
    const double *factors; /* count x d x d */
    int64_t count;
} mts_moments;

typedef struct {
    mts_moments a, b;
    int64_t d;
    double *out;
    bool upper;
} mts_mahalanobis_job;

/* out[i, j] = (|W_i d| + |W_j d|) / 2, for the difference d of the means and the two series' factors W. */
MTS_DECLARE(mts_status, mts_mean_distances, const mts_run *run, const mts_mahalanobis_job *job);
#define mts_mean_distances(...) MTS_CALL(mts_mean_distances, __VA_ARGS__)

#endif
