/* Elimination on packed Hermitian matrices (see moments.h), one frequency in each lane. No root is taken and no two
 * entries are multiplied, so the channels may have any scales. */
#ifndef MTS_HERMITIAN_H
#define MTS_HERMITIAN_H

#include <string.h>

#include "simd.h"

enum { PENDING = 16, WIDE_MATRIX = 72 };

/* The vectors of room that `eliminate` needs. */
static inline int64_t elimination_room(int64_t d) { return d < WIDE_MATRIX ? 2 * d : 4 * PENDING * d; }

typedef struct {
    vec re, im;
} complex_vec;

/* A row's entries in the pivot columns whose updates are still to be made, and those over minus their pivots. */
typedef struct {
    complex_vec entry[PENDING], scaled[PENDING];
} pending_row;

/* The sum of `total` and x times the conjugate of y. */
MTS_INLINE complex_vec add_product(complex_vec total, complex_vec x, complex_vec y) {
    return (complex_vec){vec_fma(x.im, y.im, vec_fma(x.re, y.re, total.re)),
                         vec_fma(-x.re, y.im, vec_fma(x.im, y.re, total.im))};
}

/* Make `count` updates of the side x side entries from (i, j) on, of which those above the diagonal are left out. */
MTS_INLINE void update_tile(int side, vec *a, int64_t d, int64_t i, int64_t j, const pending_row *rows, int count) {
    complex_vec total[2][2] = {0};
    for (int p = 0; p < count; p++)
        MTS_EACH (r, side)
            MTS_EACH (c, side) total[r][c] = add_product(total[r][c], rows[i + r].scaled[p], rows[j + c].entry[p]);
    MTS_EACH (r, side)
        MTS_EACH (c, side) {
            if (i + r >= j + c) a[(i + r) * d + j + c] += total[r][c].re;
            if (i + r > j + c) a[(j + c) * d + i + r] += total[r][c].im;
        }
}

/* As `eliminate`, but the updates of PENDING channels are made in one pass over the matrix, which outgrows the cache.
 */
static vec eliminate_wide(vec *restrict a, int64_t d, int64_t k, bool invert, pending_row *restrict rows) {
    int count = (int)(k % PENDING);
    for (int64_t i = invert ? 0 : k; i < d; i++) {
        complex_vec entry =
            i > k ? (complex_vec){a[i * d + k], a[k * d + i]} : (complex_vec){a[k * d + i], -a[i * d + k]};
        for (int p = 0; p < count; p++) entry = add_product(entry, rows[i].scaled[p], rows[k].entry[p]);
        rows[i].entry[count] = entry;
    }
    vec pivot = rows[k].entry[count].re, inverse = 1 / pivot;
    int64_t first = invert ? 0 : k + 1;
    for (int64_t i = first; i < d; i++) {
        vec re = rows[i].entry[count].re * inverse, im = rows[i].entry[count].im * inverse;
        rows[i].scaled[count] = (complex_vec){-re, -im};
        if (invert && i < k) a[k * d + i] = re, a[i * d + k] = -im;
        if (invert && i > k) a[i * d + k] = re, a[k * d + i] = im;
    }
    if (invert) a[k * d + k] = -inverse, memset(rows + k, 0, sizeof(pending_row));
    if (++count < PENDING && k + 1 < d) return pivot;
    int64_t i = first;
    for (; i + 2 <= d; i += 2)
        for (int64_t j = first; j <= i; j += 2) update_tile(2, a, d, i, j, rows, count);
    for (int64_t j = first; i < d && j <= i; j++) update_tile(1, a, d, i, j, rows, count);
    return pivot;
}

/* Eliminate channel k, and return its pivot. Without `invert`, only the later channels are updated, which is enough
 * for the determinant. With it, this is the sweep operator: after all channels, `a` is minus its inverse.
 * Channels go in order, and share the `elimination_room` at `column`. */
MTS_INLINE vec eliminate(vec *restrict a, int64_t d, int64_t k, bool invert, vec *restrict column) {
    if (d >= WIDE_MATRIX) return eliminate_wide(a, d, k, invert, (pending_row *)column);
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
