/* Maps from each series of a collection to a new series. */
#ifndef MTS_PREPROCESSING_H
#define MTS_PREPROCESSING_H

#include "parallel.h"

/* Each channel of each series at mean 0 and variance 1 (divisor T); a constant channel becomes 0. */
mts_status mts_z_normalize(const mts_run *run, const mts_series *series, double *out);
/* Each series at `length` evenly spaced times from its first to its last, by linear interpolation. */
mts_status mts_resample(const mts_run *run, const mts_series *series, int64_t length, double *out);

#endif
