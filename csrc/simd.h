/* A vector of doubles as wide as the instruction set being compiled for. + - * / and comparisons work on it. */
#ifndef MTS_SIMD_H
#define MTS_SIMD_H

#include <math.h>
#include <stdint.h>

#include "dispatch.h"

#if defined(__AVX512F__)
#define VEC_WIDTH 8
#define VEC_X86(op) _mm512_##op##_pd
#elif defined(__AVX2__)
#define VEC_WIDTH 4
#define VEC_X86(op) _mm256_##op##_pd
#elif defined(__SSE2__)
#define VEC_WIDTH 2
#define VEC_X86(op) _mm_##op##_pd
#elif defined(__aarch64__)
#define VEC_WIDTH 2
#include <arm_neon.h>
#else
#error "mlmts needs an x86-64 or a 64-bit Arm processor"
#endif

#define MTS_INLINE static inline __attribute__((always_inline))
/* A loop whose count is known at compile time, unrolled so that the arrays it indexes live in registers. */
#define MTS_EACH(i, count) _Pragma("GCC unroll 16") for (int i = 0; i < (count); i++)

typedef double vec __attribute__((vector_size(8 * VEC_WIDTH)));
typedef int64_t vec_mask __attribute__((vector_size(8 * VEC_WIDTH)));
typedef double vec_unaligned __attribute__((vector_size(8 * VEC_WIDTH), may_alias, aligned(8)));

MTS_INLINE vec vec_load(const double *p) { return *(const vec_unaligned *)p; }
MTS_INLINE void vec_store(double *p, vec v) { *(vec_unaligned *)p = v; }
MTS_INLINE vec vec_abs(vec a) { return (vec)((vec_mask)a & INT64_MAX); }
/* a where the mask (the result of a comparison) is set, and b elsewhere. */
#define vec_select(mask, a, b) ((vec)(((vec_mask)(mask) & (vec_mask)(a)) | (~(vec_mask)(mask) & (vec_mask)(b))))

#ifdef VEC_X86
#include <immintrin.h>
MTS_INLINE vec vec_all(double a) { return VEC_X86(set1)(a); }
MTS_INLINE vec vec_min(vec a, vec b) { return VEC_X86(min)(a, b); }
MTS_INLINE vec vec_max(vec a, vec b) { return VEC_X86(max)(a, b); }
MTS_INLINE vec vec_sqrt(vec a) { return VEC_X86(sqrt)(a); }
#if VEC_WIDTH == 2
MTS_INLINE vec vec_fma(vec a, vec b, vec c) { return a * b + c; }
#else
MTS_INLINE vec vec_fma(vec a, vec b, vec c) { return VEC_X86(fmadd)(a, b, c); }
#endif
/* One bit for each lane of a mask. */
#if VEC_WIDTH == 8
#define vec_bits(mask) ((unsigned)_mm512_movepi64_mask((__m512i)(mask)))
#else
#define vec_bits(mask) ((unsigned)VEC_X86(movemask)((vec)(mask)))
#endif
#else
MTS_INLINE vec vec_all(double a) { return vdupq_n_f64(a); }
MTS_INLINE vec vec_min(vec a, vec b) { return vminq_f64(a, b); }
MTS_INLINE vec vec_max(vec a, vec b) { return vmaxq_f64(a, b); }
MTS_INLINE vec vec_sqrt(vec a) { return vsqrtq_f64(a); }
MTS_INLINE vec vec_fma(vec a, vec b, vec c) { return vfmaq_f64(c, a, b); }
#define vec_bits(mask) ((unsigned)(((mask)[0] & 1) | ((mask)[1] & 2)))
#endif

MTS_INLINE double vec_sum(vec a) {
    double sum = 0;
    for (int lane = 0; lane < VEC_WIDTH; lane++) sum += a[lane];
    return sum;
}

#endif
