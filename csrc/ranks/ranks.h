/* Ranks, and Kendall's correlation. A channel is `length` consecutive entries, and a series `channels` of them. */
#ifndef MTS_RANKS_H
#define MTS_RANKS_H

#include "dispatch.h"

/* Given the times that sort each channel: twice each value's rank (from 0, ties sharing their mean rank), and the
 * number of each channel's pairs of times that are not tied. */
mts_status mts_rank(const mts_run *run, const double *values, const int64_t *order, int64_t channels, int64_t length,
                    int32_t *twice_ranks, double *untied);

typedef struct {
    const int32_t *order, *twice_ranks;
    const double *untied;
    int64_t count;
} mts_ranked;

typedef struct {
    mts_ranked a, b;
    int64_t channels, length;
    bool upper;
    double *out; /* a.count x b.count: 1 less the mean over channels of tau-b */
} mts_kendall_job;

MTS_DECLARE(mts_status, mts_kendall, const mts_run *run, const mts_kendall_job *job);

#define mts_kendall(...) MTS_CALL(mts_kendall, __VA_ARGS__)

#endif
