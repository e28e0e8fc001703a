#ifndef MTS_MAGNITUDE_H
#define MTS_MAGNITUDE_H

#include "dispatch.h"

/* The largest absolute value, or NaN if there is one. */
MTS_DECLARE(double, mts_largest_magnitude, const double *values, int64_t count);
#define mts_largest_magnitude(run, ...) MTS_PICK(mts_largest_magnitude, (run)->isa)(__VA_ARGS__)

#endif
