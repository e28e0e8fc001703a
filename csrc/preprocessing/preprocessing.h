/* Maps from each series of a collection to a new series. */
#ifndef MTS_PREPROCESSING_H
#define MTS_PREPROCESSING_H

#include "parallel.h"

/* Each channel of each series at mean 0 and variance 1 (divisor T); a constant channel becomes 0. */
mts_status mts_z_normalize(const mts_run *run, const mts_series *series, double *out);
/* Each series at `length` evenly spaced times from its first to its last, by linear interpolation. */
mts_status mts_resample(const mts_run *run, const mts_series *series, int64_t length, double *out);

/* How many series make a task of some thousands of values. */
static inline int64_t mts_series_per_task(int64_t count, int64_t values) { return 1 + 16384 * count / (values + 1); }

#endif
