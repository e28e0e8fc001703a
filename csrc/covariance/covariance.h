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

#endif
