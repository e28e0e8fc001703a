/* The arithmetic of the soft rules, whose cell is a sum over all paths: Z = k (Z_diagonal + Z_up + Z_left).
 *
 * Z soon leaves the range of a double, and keeping its logarithm costs a logarithm and two exponentials a cell. So a
 * cell keeps -(e + m - 1), where Z = m 2^e and 1 <= m < 2. This has the range and the precision of -log2 Z, falls as Z
 * grows, and is infinite where there is no path, but converts to and from Z by moving bits. The one exponential that
 * remains is k, which waits for no other cell. All this is for float64 only. */
#ifndef MTS_SOFT_H
#define MTS_SOFT_H

#include <float.h>

#include "simd.h"

typedef uint64_t vec_words __attribute__((vector_size(sizeof(vec))));

/* The nearest integer. */
MTS_INLINE vec vec_round(vec a) {
#if defined(__AVX512F__)
    return VEC_X86(roundscale)(a, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
#elif defined(__AVX2__)
    return VEC_X86(round)(a, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
#elif defined(VEC_X86)
    vec size = vec_abs(a), whole = vec_all(0x1p52), sign = (vec)((vec_mask)a ^ (vec_mask)size);
    vec shift = (vec)(((size < whole) & (vec_mask)whole) | (vec_mask)sign);
    return (a + shift) - shift;
#else
    return vrndnq_f64(a);
#endif
}

/* The three predecessors' Z, each times 2^(exponent - SOFT_SCALE). One that is far below the largest is raised to
 * 2^-62 of it, which is lost in their sum. */
typedef struct {
    vec exponent, diagonal, up, left;
} soft_terms;

enum { SOFT_SCALE = 640 };

/* Between 64 and 128 a double has six bits before the point. Shifted left by six, they become an exponent and the bits
 * after the point a mantissa; what is left of the old exponent makes the factor 2^-SOFT_SCALE. */
MTS_INLINE vec soft_term(vec exponent, vec value) {
    return (vec)((vec_words)(vec_max(exponent - value, vec_all(-62)) + 127) << 6);
}

MTS_INLINE soft_terms soft_terms_of(vec diagonal, vec up, vec left) {
    vec exponent = vec_round(vec_min(vec_min(vec_min(diagonal, vec_all(DBL_MAX)), left), up)); /* no inf - inf */
    return (soft_terms){exponent, soft_term(exponent, diagonal), soft_term(exponent, up), soft_term(exponent, left)};
}

/* Exchanging the series exchanges `up` and `left`, and must change no bit. */
MTS_INLINE vec soft_sum(soft_terms terms) { return (terms.up + terms.left) + terms.diagonal; }

/* 2^-f for |f| <= 1/2, within 6e-16, and exactly 1 at 0: an interpolation at Chebyshev's nodes. */
MTS_INLINE vec half_to_the(vec f) {
    static const double coefficients[] = {-1.0205905413765595e-07, 1.3215451633221434e-06,
                                          -1.5252672924850737e-05, 0.00015403530424776529,
                                          -0.0013333558200794592,  0.009618129107618665,
                                          -0.05550410866465167,    0.24022650695910075,
                                          -0.6931471805599462,     1};
    vec sum = vec_all(7.070977866508138e-09);
    MTS_EACH (k, 10) sum = vec_fma(sum, f, vec_all(coefficients[k]));
    return sum;
}

/* The cell where k is g = 2^-power or, for the global alignment kernel, g / (2 - g). */
MTS_INLINE vec soft_cell(bool global_alignment, vec power, vec diagonal, vec up, vec left) {
    power = vec_min(power, vec_all(DBL_MAX));
    vec whole = vec_round(power), factor = half_to_the(power - whole);
    if (global_alignment) { /* the low bits of 2^52 + i are i */
        vec scale = (vec)((vec_words)(0x1p52 + 1023 - vec_min(whole, vec_all(62))) << 52);
        factor /= vec_fma(-factor, scale, vec_all(2));
    }
    soft_terms terms = soft_terms_of(diagonal, up, left);
    /* The product is 2^-SOFT_SCALE times a number from 2^-4 to 2^4. Its bits, shifted right, make 12 + e + m - 1. */
    const uint64_t twelve = (uint64_t)(2 * 1026 + 1) << 51, one = (uint64_t)(1023 - SOFT_SCALE) << 49;
    vec stored = (vec)(((vec_words)(soft_sum(terms) * factor) >> 3) + (twelve - one));
    return terms.exponent + ((whole + 12) - stored);
}

/* -log2 Z of what a cell keeps. */
static inline double soft_logarithm(double value) {
    if (value >= DBL_MAX) return INFINITY;
    double whole = ceil(value);
    return whole - log2(1 + (whole - value));
}

#endif
