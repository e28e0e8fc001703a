#include "symbols.h"

/* A binary search with no branch on the data, which in noise would be mispredicted half the time. */
void mts_quantize(const double *values, int64_t count, const double *breakpoints, int64_t n_breakpoints, uint8_t *out) {
    for (int64_t i = 0; i < count; i++) {
        int64_t below = 0;
        for (int64_t left = n_breakpoints + 1, half; (half = left / 2) > 0; left -= half)
            below += half & -(int64_t)(breakpoints[below + half - 1] <= values[i]);
        out[i] = (uint8_t)below;
    }
}
