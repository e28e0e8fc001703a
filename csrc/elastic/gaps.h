/* Missing values, which are NaN, in the elastic kernels.
 *
 * A cell is blank if its two points have no coordinate in common; its cost is then NaN or infinite. As in DTW-AROW
 * (Yurtman, Soenen, Meert and Blockeel, 2023), a blank cell adds nothing, and a path enters and leaves it diagonally.
 * So a cell shows the next one on its diagonal its value, and the cells below and beside it infinity if it is blank. In
 * memory the two are one number, marked by its sign bit if the cell is blank. No value is ever NaN, and none reaches a
 * minimum, where x86 and Arm would treat it differently. */
#ifndef MTS_GAPS_H
#define MTS_GAPS_H

#include "simd.h"

/* The outcome of a comparison in each lane, in the form that the processor selects by. */
#if VEC_BYTES == 64 && !MTS_FLOAT32
typedef __mmask8 flags;
MTS_INLINE flags present_lanes(vec a) { return _mm512_cmp_pd_mask(a, a, _CMP_ORD_Q); }
MTS_INLINE flags finite_lanes(vec a) { return _mm512_cmp_pd_mask(a, vec_all(INFINITY), _CMP_LT_OQ); }
MTS_INLINE vec where(flags set, vec a, vec b) { return _mm512_mask_blend_pd(set, b, a); }
#else
typedef vec_mask flags;
MTS_INLINE flags present_lanes(vec a) { return a == a; }
MTS_INLINE flags finite_lanes(vec a) { return a < INFINITY; }
MTS_INLINE vec where(flags set, vec a, vec b) {
#if VEC_BYTES == 32
    __asm__("" : "+x"(set)); /* or GCC compares its sign once more */
    return VEC_X86(blendv)(b, a, (vec)set);
#else
    return vec_select(set, a, b);
#endif
}
#endif

/* With a single coordinate, the kernels replace a missing x and a missing y, so that x - y is infinite. */
MTS_INLINE real x_or_infinity(real x) { return x == x ? x : INFINITY; }
MTS_INLINE real y_or_infinity(real y) { return y == y ? y : -INFINITY; }

MTS_INLINE vec marked(flags compared, vec value) { return where(compared, value, -value); }

/* What a marked value shows below and beside it. On its diagonal it shows its magnitude. */
MTS_INLINE vec sideways(vec value) {
#if VEC_BYTES == 64 && !MTS_FLOAT32 /* as unsigned integers, numbers with the sign bit lie above infinity */
    return (vec)_mm512_min_epu64((__m512i)value, (__m512i)vec_all(INFINITY));
#elif VEC_BYTES == 32
    return VEC_X86(blendv)(value, vec_all(INFINITY), value);
#else
    return vec_select((vec_mask)value < 0, vec_all(INFINITY), value);
#endif
}

#endif
