/* The channel covariance of each series, averaged over its segments. */
#ifndef MTS_COVARIANCE_H
#define MTS_COVARIANCE_H

#include "dispatch.h"

typedef struct {
    mts_series series;
    const int64_t *bounds; /* count x (segments + 1) times, at which each series' segments start and the last ends */
    int64_t segments;
    double *out;   /* count x width x width */
    double *means; /* count x width: of the last segment; may be NULL */
} mts_covariance_job;

MTS_DECLARE(mts_status, mts_covariance, const mts_run *run, const mts_covariance_job *job);

#define mts_covariance(...) MTS_CALL(mts_covariance, __VA_ARGS__)

typedef struct {
    const double *values; /* count x order x length: each variable's observations lie together */
    const double *means;  /* count x order */
    int64_t count, order, length;
    double *out; /* count x order x order */
} mts_extended_job;

/* The covariances about the given means, with every operation in long double and every sum in order. */
mts_status mts_extended_covariance(const mts_run *run, const mts_extended_job *job);

#endif
