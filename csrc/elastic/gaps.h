/* Missing values, which are NaN, in the elastic kernels.
 *
 * A cell is blank if its two points have no coordinate in common; its cost is then NaN. As in DTW-AROW (Yurtman,
 * Soenen, Meert and Blockeel, 2023), a blank cell adds nothing, and a path enters and leaves it diagonally. The table
 * holds a blank cell's value with the sign bit set, which is how the next cells know. So no value is ever NaN, and none
 * reaches a minimum, where x86 and Arm would treat it differently. */
#ifndef MTS_GAPS_H
#define MTS_GAPS_H

#include "simd.h"

/* The lesser of two values, passing over that of a blank cell. `least` is not blank. */
MTS_INLINE vec least_unless_blank(vec least, vec other) {
#if VEC_BYTES == 64 && !MTS_FLOAT32 /* as unsigned integers, numbers with the sign bit lie above infinity */
    return (vec)_mm512_min_epu64((__m512i)least, (__m512i)other);
#elif VEC_BYTES == 32
    return VEC_X86(blendv)(vec_min(least, other), least, other);
#else
    return vec_select((vec_mask)other < 0, least, vec_min(least, other));
#endif
}

/* `value` where the cell is not blank, and otherwise the diagonal predecessor's, marked. */
MTS_INLINE vec unless_blank(vec cost, vec value, vec diagonal) {
#if VEC_BYTES == 64 && !MTS_FLOAT32
    return _mm512_mask_or_pd(value, _mm512_cmp_pd_mask(cost, cost, _CMP_UNORD_Q), diagonal, vec_all(-0.0));
#elif VEC_BYTES == 32
    return VEC_X86(blendv)(value, VEC_X86(or)(diagonal, vec_all(-0.0)), VEC_X86(cmp)(cost, cost, _CMP_UNORD_Q));
#else
    return vec_select(cost == cost, value, -vec_abs(diagonal));
#endif
}

#endif
