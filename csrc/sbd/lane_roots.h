/* The twiddle factors of a transform of N samples whose lane r holds lags or frequencies r, r + VEC_WIDTH, .... */
#ifndef MTS_LANE_ROOTS_H
#define MTS_LANE_ROOTS_H

#include <stdlib.h>
#include <string.h>

#include "lane_fft.h"

enum { FINE_ROOTS = 64 };

/* Gathering a vector from the table of all N roots misses the cache in every lane, so each is made of two factors. */
typedef struct {
    cvec across[VEC_WIDTH]; /* exp(2 pi i r q / VEC_WIDTH) in lane r of entry q */
    cvec fine[FINE_ROOTS];
    cvec *coarse;
    double *within; /* the roots of one lane's transform: every VEC_WIDTH-th */
} lane_roots;

MTS_INLINE cvec times(cvec a, cvec b) {
    return (cvec){vec_fma(a.re, b.re, -(a.im * b.im)), vec_fma(a.im, b.re, a.re * b.im)};
}

/* exp(2 pi i r k / N) in lane r, for k up to N / VEC_WIDTH. */
MTS_INLINE cvec lane_root(const lane_roots *table, int64_t k) {
    return times(table->coarse[k / FINE_ROOTS], table->fine[k % FINE_ROOTS]);
}

static cvec gathered(const double *roots, int64_t k, int64_t size) {
    vec re = vec_all(0), im = vec_all(0);
    MTS_EACH (r, VEC_WIDTH) {
        const double *root = roots + 2 * (r * k & (size - 1));
        re[r] = root[0], im[r] = root[1];
    }
    return (cvec){re, im};
}

/* From all N = 2 * half roots. Returns false if out of memory; otherwise the caller frees table->coarse. */
static bool make_lane_roots(lane_roots *table, const double *roots, int64_t half) {
    int64_t size = 2 * half, part = size / VEC_WIDTH, coarse = part / FINE_ROOTS + 1;
    void *memory;
    if (posix_memalign(&memory, 64, coarse * sizeof(cvec) + 2 * part * sizeof(double))) return false;
    table->coarse = memory, table->within = (double *)(table->coarse + coarse);
    for (int q = 0; q < VEC_WIDTH; q++) table->across[q] = gathered(roots, q * part, size);
    for (int k = 0; k < FINE_ROOTS; k++) table->fine[k] = gathered(roots, k, size);
    for (int64_t k = 0; k < coarse; k++) table->coarse[k] = gathered(roots, k * FINE_ROOTS, size);
    for (int64_t k = 0; k < part; k++) memcpy(table->within + 2 * k, roots + 2 * k * VEC_WIDTH, 2 * sizeof(double));
    return true;
}

#endif
