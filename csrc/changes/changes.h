/* The test for a step in the mean of an autocorrelated series, in many intervals at once. */
#ifndef MTS_CHANGES_H
#define MTS_CHANGES_H

#include "parallel.h"

/* The split that leaves the least squared error and `margin` samples on each side; the margin itself if x is flat. */
int64_t mts_best_split(const double *x, int64_t n, int64_t margin);

typedef struct {
    const double *x;
    const int64_t *intervals; /* count x (start, stop) */
    int64_t count;
    int64_t margin;   /* the fewest samples on either side of a step; at least 2 */
    int64_t period;   /* blocks that are longer hold whole periods; at least 1 */
    double rounding;  /* the standard deviation of an error that averaging does not lessen */
    bool logarithm;   /* x is positive, and the blocks' means are compared by their ratios */
    double allowance; /* how much less a step need gain on a straight line than on a constant */
    int64_t *positions;
    double *statistics;
} mts_step_job;

/* In each interval, the split that leaves the least squared error, and twice the log likelihood ratio of a step there.
 *
 * The samples around the split are averaged in blocks, which are taken for a first-order autoregression with a variance
 * of its own on each side. A step must beat both a constant and a straight line, or else add to a straight line. It
 * may also take a few blocks, which are then left out. The statistic is 0 if the split is within the margin of an end.
 */
mts_status mts_find_steps(const mts_run *run, const mts_step_job *job);

#endif
