/* The arithmetic of the soft rules, whose cell is a sum over all paths: Z = k (Z_diagonal + Z_up + Z_left).
 *
 * Z soon leaves the range of a double, and keeping its logarithm costs a logarithm and two exponentials a cell. So a
 * cell keeps -(e + m - 1), where Z = m 2^e and 1 <= m < 2. This has the range and the precision of -log2 Z, falls as Z
 * grows, and is infinite where there is no path, but converts to and from Z by moving bits. The one exponential that
 * remains is k, which waits for no other cell. All this is for float64 only. */
#ifndef MTS_SOFT_H
#define MTS_SOFT_H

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

/* The three predecessors' Z, all times one power of 2. One that is far below the largest is raised to about 2^-60 of
 * it, which is lost in their sum. */
typedef struct {
    vec base, diagonal, up, left;
} soft_terms;

/* From 64 to 128 a double has six bits before the point. Shifted left by six, they become an exponent and the bits
 * after the point a mantissa. What is left of the old exponent only scales the result. */
MTS_INLINE vec soft_term(vec base, vec value) { return (vec)((vec_words)vec_max(base - value, vec_all(64)) << 6); }

/* `base` is the whole number nearest to the least of the three, plus 124. */
MTS_INLINE soft_terms soft_terms_at(vec base, vec diagonal, vec up, vec left) {
    return (soft_terms){base, soft_term(base, diagonal), soft_term(base, up), soft_term(base, left)};
}

/* Exchanging the series exchanges `up` and `left`, and must change no bit. */
MTS_INLINE vec soft_sum(soft_terms terms) { return (terms.up + terms.left) + terms.diagonal; }

/* 2^-f for |f| <= 1/2, within 1e-15: an interpolation at Chebyshev's nodes, in Estrin's order for a short chain. */
MTS_INLINE vec half_to_the(vec f) {
    /* clang-format off */
    static const double c[] = {1, -0.6931471805599462, 0.24022650695910075, -0.05550410866465167, 0.009618129107618665,
                               -0.0013333558200794592, 0.00015403530424776529, -1.5252672924850737e-05,
                               1.3215451633221434e-06, -1.0205905413765595e-07, 7.070977866508138e-09};
    /* clang-format on */
    vec pair[5], square = f * f, fourth = square * square;
    MTS_EACH (k, 5) pair[k] = vec_fma(vec_all(c[2 * k + 1]), f, vec_all(c[2 * k]));
    vec high = vec_fma(vec_fma(vec_all(c[10]), square, pair[4]), fourth, vec_fma(pair[3], square, pair[2]));
    return vec_fma(high, fourth, vec_fma(pair[1], square, pair[0]));
}

/* The cell where k is g = 2^-power or, for the global alignment kernel, g / (2 - g).
 *
 * An infinite power, or three infinite predecessors, make NaN on the way. The last shift turns any bits into a finite
 * number, so the cell is then infinite on every processor, however its maximum treats NaN. */
MTS_INLINE vec soft_cell(bool global_alignment, vec power, vec diagonal, vec up, vec left) {
    vec whole = vec_round(power), factor = half_to_the(power - whole);
    if (global_alignment) { /* the low bits of 2^52 + i are i, and become the sign and exponent of -2^-whole */
        vec scale = (vec)((vec_words)(0x1p52 + 2048 + 1023 - vec_min(whole, vec_all(62))) << 52);
        factor /= vec_fma(factor, scale, vec_all(2));
    }
    soft_terms terms = soft_terms_at(vec_round(vec_min(vec_min(diagonal, up), left)) + 124, diagonal, up, left);
    /* The product is 1/4 to 8 times the term of 124, and shifts back into 64 .. 128; 2 supplies the lost top bit. */
    vec_words product = (vec_words)(soft_sum(terms) * factor);
    return (terms.base + whole) - (vec)(product >> 6 | (vec_words)vec_all(2));
}

/* -log2 Z of what a cell keeps. */
static inline double soft_logarithm(double value) {
    if (value == INFINITY) return INFINITY;
    double whole = ceil(value);
    return whole - log2(1 + (whole - value));
}

#endif
