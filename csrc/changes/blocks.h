/* The windows of a recording, and the nearest of them in each block of time. */
#ifndef MTS_CHANGES_BLOCKS_H
#define MTS_CHANGES_BLOCKS_H

#include "dispatch.h"

typedef struct {
    const double *x; /* (time, channel); no value may exceed 1e15, so that squares fit in a float */
    const int64_t *starts;
    int64_t count, width;
    int64_t points, step; /* a window is the means of `points` runs of `step` samples */
    float *windows;       /* (count, channel, point): less the window's own mean */
    float *squares;       /* (count, channel): their sum of squares */
} mts_centring_job;

typedef struct {
    const float *queries;    /* (n_queries, size) */
    const float *candidates; /* (n_blocks, per_block, size) */
    int64_t n_queries, n_blocks, per_block, size;
    float *distances; /* (n_queries, n_blocks) */
} mts_block_job;

MTS_DECLARE(mts_status, mts_centre_windows, const mts_run *run, const mts_centring_job *job);

/* Each query's squared distance from the nearest candidate of each block. It is computed from dot products, so its
 * error is about 1e-7 of the squared norms. */
MTS_DECLARE(mts_status, mts_nearest_in_blocks, const mts_run *run, const mts_block_job *job);

#define mts_centre_windows(...) MTS_CALL(mts_centre_windows, __VA_ARGS__)
#define mts_nearest_in_blocks(...) MTS_CALL(mts_nearest_in_blocks, __VA_ARGS__)

#endif
