/* Elimination on packed Hermitian matrices (see moments.h), one frequency in each lane. No root is taken and no two
 * entries are multiplied, so the channels may have any scales. */
#ifndef MTS_HERMITIAN_H
#define MTS_HERMITIAN_H

#include "simd.h"

/* Eliminate channel k, and return its pivot. Without `invert`, only the later channels are updated, which is enough
 * for the determinant. With it, this is the sweep operator: after all channels, `a` is minus its inverse.
 * `column` is room for 2d vectors. */
MTS_INLINE vec eliminate(vec *restrict a, int64_t d, int64_t k, bool invert, vec *restrict column) {
    vec pivot = a[k * d + k];
    int64_t first = invert ? 0 : k + 1;
    if (first == d) return pivot;
    vec inverse = 1 / pivot, *restrict re = column, *restrict im = column + d;
    for (int64_t i = first; i < d; i++) {
        re[i] = i > k ? a[i * d + k] : a[k * d + i];
        im[i] = i > k ? a[k * d + i] : -a[i * d + k];
    }
    if (invert) re[k] = im[k] = vec_all(0);
    for (int64_t i = first; i < d; i++) {
        vec x = -re[i] * inverse, y = -im[i] * inverse;
        for (int64_t j = first; j < i; j++) a[i * d + j] = vec_fma(x, re[j], vec_fma(y, im[j], a[i * d + j]));
        a[i * d + i] = vec_fma(x, re[i], vec_fma(y, im[i], a[i * d + i]));
        for (int64_t j = i + 1; j < d; j++) a[i * d + j] = vec_fma(x, im[j], vec_fma(-y, re[j], a[i * d + j]));
    }
    if (invert) {
        for (int64_t i = 0; i < k; i++) a[k * d + i] = re[i] * inverse, a[i * d + k] = -im[i] * inverse;
        for (int64_t i = k + 1; i < d; i++) a[i * d + k] = re[i] * inverse, a[k * d + i] = im[i] * inverse;
        a[k * d + k] = -inverse;
    }
    return pivot;
}

/* A product of many positive numbers, which can neither overflow nor underflow, and takes no logarithm per factor. */
typedef uint64_t vec_word __attribute__((vector_size(8 * VEC_WIDTH)));
typedef struct {
    vec mantissa;
    vec_word exponent;
} product;

MTS_INLINE product empty_product(void) { return (product){vec_all(1), (vec_word){0}}; }

MTS_INLINE void multiply(product *p, vec factor) {
    vec_word bits = (vec_word)(p->mantissa * factor);
    p->exponent += (bits >> 52) - 1023;
    p->mantissa = (vec)((bits & 0x000FFFFFFFFFFFFF) | 0x3FF0000000000000);
}

/* The product of all lanes: result[0] times 2 to the power result[1]. */
MTS_INLINE void finish_product(const product *p, double *result) {
    result[0] = 1, result[1] = 0;
    for (int lane = 0; lane < VEC_WIDTH; lane++)
        result[0] *= p->mantissa[lane], result[1] += (int64_t)p->exponent[lane];
}

#endif
