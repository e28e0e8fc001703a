/* Loess at equally spaced times, as STL uses it: tricube weights, degree 0 or 1, no robustness weights. */
#ifndef MTS_STATISTICS_LOESS_H
#define MTS_STATISTICS_LOESS_H

#include "vectors.h"

MTS_INLINE vec tricube(vec offset, double reach) {
    vec distance = vec_abs(offset), ratio = distance * (1 / reach), rest = 1 - ratio * ratio * ratio;
    return vec_select(distance <= 0.001 * reach, vec_all(1), vec_where(distance <= 0.999 * reach, rest * rest * rest));
}

/* The fit to the working array y at the position `at`, from -1 to n, with an odd span. */
static double local_fit(const double *y, int64_t n, int64_t at, int64_t span, int degree) {
    int64_t count = mts_min(span, n), first = mts_max(0, mts_min(at - span / 2, n - count)), last = first + count - 1;
    double reach = mts_max(at - first, last - at) + (span - count) / 2;
    vec weights = {0}, offsets = {0}, squares = {0}, values = {0}, products = {0}, offset = vec_count(first - at);
    for (int64_t t = first; t <= last; t += VEC_WIDTH, offset += VEC_WIDTH) {
        vec_mask inside = (vec_mask)(offset <= (double)(last - at));
        vec weight = vec_where(inside, tricube(offset, reach)), value = weight * vec_where(inside, vec_load(y + t));
        weights += weight, offsets += weight * offset, squares += weight * offset * offset;
        values += value, products += value * offset;
    }
    double scale = 1 / vec_sum(weights), level = vec_sum(values) * scale;
    if (degree == 0) return level;
    double centre = vec_sum(offsets) * scale, spread = vec_sum(squares) * scale - centre * centre;
    if (!(spread > 1e-6 * (n - 1) * (n - 1))) return level;
    return level - centre * (vec_sum(products) * scale - centre * level) / spread;
}

/* Fits at every tenth of the span and at the end, joined by straight lines; n >= 2. Borrows one array. */
static void loess(const double *y, int64_t n, int64_t span, int degree, double *restrict out, uintptr_t space) {
    int64_t jump = mts_min(mts_ceil_div(span, 10), n - 1), half = span / 2;
    /* Away from the ends all fits are one weighted mean, whatever the degree. */
    double *weights = take_doubles(&space, mts_min(span, n)), scale = 0;
    if (span <= n) {
        vec sum = {0};
        for (int64_t j = 0; j < span; j += VEC_WIDTH) {
            vec weight = tricube(vec_count(j - half), half);
            vec_store(weights + j, weight);
            sum += weight;
        }
        scale = 1 / vec_sum(sum);
    }
    for (int64_t at = 0, before = 0;; before = at, at = mts_min(at + jump, n - 1)) {
        bool central = at >= half && at + half < n;
        out[at] = central ? dot(weights, y + at - half, span) * scale : local_fit(y, n, at, span, degree);
        if (at - before > 1) {
            double slope = (out[at] - out[before]) / (at - before);
            for (int64_t t = before + 1; t < at; t++) out[t] = out[before] + slope * (t - before);
        }
        if (at == n - 1) return;
    }
}

#endif
