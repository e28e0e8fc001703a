#include <math.h>
#include <string.h>

#include "blocks.h"

int64_t MTS_SIMD(mts_find_non_finite)(const mts_run *run, const double *values, int64_t rows, int64_t cols,
                                      bool upper) {
    for (int64_t i = 0; i < rows; i++) {
        const double *row = values + i * cols;
        int64_t first = upper ? i + 1 : 0;
        uint64_t carries = 0; /* one more than the largest exponent carries into the sign bit; this loop vectorises */
        for (int64_t j = first; j < cols; j++) {
            uint64_t bits;
            memcpy(&bits, row + j, sizeof bits);
            carries |= (bits & 0x7ff0000000000000) + 0x0010000000000000;
        }
        if (carries >> 63)
            for (int64_t j = first;; j++)
                if (!isfinite(row[j])) return i * cols + j;
    }
    return -1;
}
