/* Polynomials at equally spaced points of the unit circle: the spectra of short filters. */
#ifndef MTS_STATISTICS_CIRCLE_H
#define MTS_STATISTICS_CIRCLE_H

#include "vectors.h"

/* The points exp(i j step) for j < count. */
typedef struct {
    double *re, *im;
    int64_t count;
} arc;

/* Each stretch is all before it, turned, so the error grows only as the logarithm of the count. Takes two arrays. */
static inline arc make_arc(double step, int64_t count, uintptr_t *space) {
    double *re = take_doubles(space, count), *im = take_doubles(space, count);
    re[0] = 1, im[0] = 0;
    for (int64_t done = 1; done < count; done *= 2) {
        double c = cos(done * step), s = sin(done * step);
        for (int64_t j = 0; j < mts_min(done, count - done); j++) {
            re[done + j] = re[j] * c - im[j] * s;
            im[done + j] = re[j] * s + im[j] * c;
        }
    }
    clear_spare(re, count), clear_spare(im, count);
    return (arc){re, im, count};
}

/* The squared modulus, or else the real part, of c[0] + c[1] z + ... + c[degree] z^degree at each point. */
MTS_INLINE void evaluate_on(arc points, const double *c, int64_t degree, bool squared_modulus, double *out) {
    for (int64_t j = 0; j < points.count; j += 2 * VEC_WIDTH) {
        vec x[2], y[2], re[2], im[2] = {0};
        MTS_EACH (v, 2) {
            x[v] = vec_load(points.re + j + v * VEC_WIDTH), y[v] = vec_load(points.im + j + v * VEC_WIDTH);
            re[v] = vec_all(c[degree]);
        }
        for (int64_t k = degree - 1; k >= 0; k--)
            MTS_EACH (v, 2) {
                vec next = vec_fma(re[v], x[v], vec_fma(im[v], -y[v], vec_all(c[k])));
                im[v] = vec_fma(re[v], y[v], im[v] * x[v]), re[v] = next;
            }
        MTS_EACH (v, 2) vec_store(out + j + v * VEC_WIDTH, squared_modulus ? re[v] * re[v] + im[v] * im[v] : re[v]);
    }
}

#endif
