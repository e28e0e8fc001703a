/* The inverse real FFT of a different spectrum in each lane, unscaled and left in bit-reversed order. */
#ifndef MTS_LANE_FFT_H
#define MTS_LANE_FFT_H

#include "simd.h"

typedef struct {
    vec re, im;
} cvec;

MTS_INLINE cvec plus(cvec a, cvec b) { return (cvec){a.re + b.re, a.im + b.im}; }
MTS_INLINE cvec minus(cvec a, cvec b) { return (cvec){a.re - b.re, a.im - b.im}; }
MTS_INLINE cvec plus_i(cvec a, cvec b) { return (cvec){a.re - b.im, a.im + b.re}; }
MTS_INLINE cvec minus_i(cvec a, cvec b) { return (cvec){a.re + b.im, a.im - b.re}; }
MTS_INLINE cvec turned(cvec a, const double *root) {
    vec c = vec_all(root[0]), s = vec_all(root[1]);
    return (cvec){vec_fma(a.re, c, -(a.im * s)), vec_fma(a.im, c, a.re * s)};
}

/* Two radix-2 steps of decimation in frequency. `step` doubles of `roots` make the turn of z's first element. */
MTS_INLINE void butterfly(cvec *z, int64_t quarter, const double *roots, int64_t step) {
    cvec even = plus(z[0], z[2 * quarter]), odd = plus(z[quarter], z[3 * quarter]);
    cvec even_gap = minus(z[0], z[2 * quarter]), odd_gap = minus(z[quarter], z[3 * quarter]);
    cvec second = minus(even, odd), third = plus_i(even_gap, odd_gap), fourth = minus_i(even_gap, odd_gap);
    z[0] = plus(even, odd);
    z[quarter] = roots ? turned(second, roots + 2 * step) : second;
    z[2 * quarter] = roots ? turned(third, roots + step) : third;
    z[3 * quarter] = roots ? turned(fourth, roots + 3 * step) : fourth;
}

MTS_INLINE void radix_four(cvec *z, int64_t size, const double *roots, int64_t step) {
    butterfly(z, size / 4, NULL, 0);
    for (int64_t j = 1; j < size / 4; j++) butterfly(z + j, size / 4, roots, j * step);
}

MTS_INLINE void radix_two(cvec *z) {
    cvec gap = minus(z[0], z[1]);
    z[0] = plus(z[0], z[1]);
    z[1] = gap;
}

/* exp(2 pi i / size) is at roots + step, and size is at least 8. Depth first, so that the parts stay in cache. */
__attribute__((nonnull)) static void inverse_fft(cvec *z, int64_t size, const double *roots, int64_t step) {
    if (size == 8) {
        radix_four(z, 8, roots, step);
        MTS_EACH (part, 4) radix_two(z + 2 * part);
    } else if (size == 16) {
        radix_four(z, 16, roots, step);
        MTS_EACH (part, 4) butterfly(z + 4 * part, 1, NULL, 0);
    } else {
        radix_four(z, size, roots, step);
        for (int part = 0; part < 4; part++) inverse_fft(z + part * (size / 4), size / 4, roots, 4 * step);
    }
}

/* From frequencies 0 .. half, conjugated in the lanes where `flip` holds a sign bit, to 2 * half times the signal:
 * samples 2m and 2m + 1 are the real and imaginary parts of the element whose position is m with its bits reversed. */
__attribute__((nonnull)) static inline void inverse_real_fft(cvec *z, int64_t half, const double *roots,
                                                             vec_mask flip) {
    for (int64_t k = 0; k <= half / 2; k++) {
        cvec low = {z[k].re, (vec)((vec_mask)z[k].im ^ flip)};
        cvec high = {z[half - k].re, (vec)((vec_mask)z[half - k].im ^ flip ^ INT64_MIN)};
        cvec even = plus(low, high), odd = turned(minus(low, high), roots + 2 * k);
        z[half - k] = (cvec){even.re + odd.im, odd.re - even.im};
        z[k] = plus_i(even, odd);
    }
    inverse_fft(z, half, roots, 4);
}

static inline vec largest(const cvec *z, int64_t half) {
    const vec *values = (const vec *)z;
    vec top[4] = {values[0], values[1], values[2], values[3]};
    for (int64_t k = 4; k < 2 * half; k += 4)
        MTS_EACH (v, 4) top[v] = vec_max(top[v], values[k + v]);
    return vec_max(vec_max(top[0], top[1]), vec_max(top[2], top[3]));
}

/* The sample at a position of the result, from -half to half - 1. */
static inline int64_t lag_at(int64_t position, int64_t half) {
    int64_t lag = position % 2;
    for (int64_t bit = 2, mirror = half; bit <= half; bit *= 2, mirror /= 2)
        if (position & bit) lag += mirror;
    return lag < half ? lag : lag - 2 * half;
}

#endif
