/* Rows of memory turned into vector lanes, a square at a time. */
#ifndef MTS_TRANSPOSE_H
#define MTS_TRANSPOSE_H

#include "simd.h"

/* Lane l takes lane from[l] of a and b together. `from` must be known at compile time. */
MTS_INLINE vec vec_shuffle(vec a, vec b, vec_mask from) {
#ifdef __clang__
    vec result = a;
    MTS_EACH (l, VEC_WIDTH) result[l] = from[l] < VEC_WIDTH ? a[from[l]] : b[from[l] - VEC_WIDTH];
    return result;
#else
    return __builtin_shuffle(a, b, from);
#endif
}

/* Lane l of square[c] becomes rows[l][first + c]. Each stage exchanges the off-diagonal blocks of one size. */
MTS_INLINE void load_transposed(const real *const rows[VEC_WIDTH], int64_t first, vec square[VEC_WIDTH]) {
    MTS_EACH (l, VEC_WIDTH) square[l] = vec_load(rows[l] + first);
    MTS_EACH (stage, __builtin_ctz(VEC_WIDTH)) {
        const int size = 1 << stage;
        vec_mask low = {0};
        MTS_EACH (l, VEC_WIDTH) low[l] = l & size ? VEC_WIDTH + l - size : l;
        MTS_EACH (r, VEC_WIDTH)
            if (!(r & size)) {
                vec a = square[r], b = square[r + size];
                square[r] = vec_shuffle(a, b, low), square[r + size] = vec_shuffle(a, b, low + size);
            }
    }
}

#endif
