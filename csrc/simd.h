/* A vector of reals (real.h) as wide as the instruction set being compiled for. + - * / and comparisons work on it. */
#ifndef MTS_SIMD_H
#define MTS_SIMD_H

#include <math.h>
#include <stdint.h>

#include "dispatch.h"
#include "real.h"

#if defined(__AVX512F__)
#define VEC_BYTES 64
#define VEC_X86(op) BY_REAL(_mm512_##op##_pd, _mm512_##op##_ps)
#elif defined(__AVX2__)
#define VEC_BYTES 32
#define VEC_X86(op) BY_REAL(_mm256_##op##_pd, _mm256_##op##_ps)
#elif defined(__SSE2__)
#define VEC_BYTES 16
#define VEC_X86(op) BY_REAL(_mm_##op##_pd, _mm_##op##_ps)
#elif defined(__aarch64__)
#define VEC_BYTES 16
#define VEC_ARM(op) BY_REAL(op##_f64, op##_f32)
#include <arm_neon.h>
#else
#error "mlmts needs an x86-64 or a 64-bit Arm processor"
#endif

#define VEC_WIDTH (VEC_BYTES / REAL_BYTES)

#define MTS_INLINE static inline __attribute__((always_inline))
/* A loop whose count is known at compile time, unrolled so that the arrays it indexes live in registers. */
#define MTS_EACH(i, count) _Pragma("GCC unroll 16") for (int i = 0; i < (count); i++)

typedef real vec __attribute__((vector_size(VEC_BYTES)));
typedef real_bits vec_mask __attribute__((vector_size(VEC_BYTES)));
typedef real vec_unaligned __attribute__((vector_size(VEC_BYTES), may_alias, aligned(REAL_BYTES)));

MTS_INLINE vec vec_load(const real *p) { return *(const vec_unaligned *)p; }
MTS_INLINE void vec_store(real *p, vec v) { *(vec_unaligned *)p = v; }
MTS_INLINE vec vec_abs(vec a) { return (vec)((vec_mask)a & BY_REAL(INT64_MAX, INT32_MAX)); }
/* a where the mask (the result of a comparison) is set, and b elsewhere. */
#define vec_select(mask, a, b) ((vec)(((vec_mask)(mask) & (vec_mask)(a)) | (~(vec_mask)(mask) & (vec_mask)(b))))

#ifdef VEC_X86
#include <immintrin.h>
MTS_INLINE vec vec_all(real a) { return VEC_X86(set1)(a); }
MTS_INLINE vec vec_min(vec a, vec b) { return VEC_X86(min)(a, b); }
MTS_INLINE vec vec_max(vec a, vec b) { return VEC_X86(max)(a, b); }
MTS_INLINE vec vec_sqrt(vec a) { return VEC_X86(sqrt)(a); }
#if VEC_BYTES == 16
MTS_INLINE vec vec_fma(vec a, vec b, vec c) { return a * b + c; }
#else
MTS_INLINE vec vec_fma(vec a, vec b, vec c) { return VEC_X86(fmadd)(a, b, c); }
#endif
/* One bit for each lane of a mask. */
#if VEC_BYTES == 64
#define vec_bits(mask) ((unsigned)BY_REAL(_mm512_movepi64_mask, _mm512_movepi32_mask)((__m512i)(mask)))
#else
#define vec_bits(mask) ((unsigned)VEC_X86(movemask)((vec)(mask)))
#endif
#else
MTS_INLINE vec vec_all(real a) { return VEC_ARM(vdupq_n)(a); }
MTS_INLINE vec vec_min(vec a, vec b) { return VEC_ARM(vminq)(a, b); }
MTS_INLINE vec vec_max(vec a, vec b) { return VEC_ARM(vmaxq)(a, b); }
MTS_INLINE vec vec_sqrt(vec a) { return VEC_ARM(vsqrtq)(a); }
MTS_INLINE vec vec_fma(vec a, vec b, vec c) { return VEC_ARM(vfmaq)(c, a, b); }
MTS_INLINE unsigned mask_bits(vec_mask mask) {
    unsigned bits = 0;
    MTS_EACH (lane, VEC_WIDTH) bits |= mask[lane] & 1 << lane;
    return bits;
}
#define vec_bits(mask) mask_bits((vec_mask)(mask))
#endif

/* vec_bits(a == b), straight from the mask register where there is one. */
#if VEC_BYTES == 64
#define vec_equal_bits(a, b) ((unsigned)BY_REAL(_mm512_cmp_pd_mask, _mm512_cmp_ps_mask)(a, b, _CMP_EQ_OQ))
#else
#define vec_equal_bits(a, b) vec_bits((a) == (b))
#endif

MTS_INLINE double vec_sum(vec a) {
    double sum = 0;
    for (int lane = 0; lane < VEC_WIDTH; lane++) sum += a[lane];
    return sum;
}

#endif
