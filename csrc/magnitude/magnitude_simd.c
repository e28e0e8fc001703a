#include "magnitude.h"

#include <string.h>

/* Without its sign, a double orders as its bits do, with NaN above infinity; and a loop over integers vectorises. */
double MTS_SIMD(mts_largest_magnitude)(const double *values, int64_t count) {
    int64_t largest = 0, bits;
    for (int64_t k = 0; k < count; k++) {
        memcpy(&bits, values + k, sizeof bits);
        largest = mts_max(largest, bits & INT64_MAX);
    }
    double magnitude;
    memcpy(&magnitude, &largest, sizeof magnitude);
    return magnitude;
}
