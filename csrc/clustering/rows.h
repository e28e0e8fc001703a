/* Adding a row to a sum, with no set-up for the compiler's general loop: the rows may be very short. */
#ifndef MTS_CLUSTERING_ROWS_H
#define MTS_CLUSTERING_ROWS_H

#include "simd.h"

MTS_INLINE void add_row(const double *restrict row, int64_t size, double *restrict sum) {
    int64_t j = 0;
    for (; j + VEC_WIDTH <= size; j += VEC_WIDTH) vec_store(sum + j, vec_load(sum + j) + vec_load(row + j));
    for (; j < size; j++) sum[j] += row[j];
}

#endif
