/* A channel, centred and brought to a scale near 1, with its moments and lagged products. */
#ifndef MTS_STATISTICS_MOMENTS_H
#define MTS_STATISTICS_MOMENTS_H

#include "vectors.h"

/* x = mean + unit u. The unit is a power of two near the range, so no power of u overflows or vanishes. */
typedef struct {
    int64_t n;
    const double *x, *u; /* the spare doubles of u are 0 */
    double low, high, mean, unit;
    double sum2, sum3, sum4, sum5; /* of the powers of u; all are exactly 0 for a constant channel */
} sample;

/* Takes one array. */
static inline sample describe(const double *x, int64_t n, uintptr_t *space) {
    double *u = take_doubles(space, n), origin = x[0];
    memcpy(u, x, n * sizeof(double));
    vec_store(u + n, vec_all(origin));
    vec low = vec_all(origin), high = low, sum = {0};
    for (int64_t t = 0; t < n; t += VEC_WIDTH) {
        vec v = vec_load(u + t);
        low = vec_min(low, v), high = vec_max(high, v), sum += v - origin;
    }
    double shift = vec_sum(sum) / n;
    sample s = {.n = n, .x = x, .u = u, .low = -vec_largest(-low), .high = vec_largest(high), .mean = origin + shift};
    s.unit = s.high > s.low ? ldexp(1, ilogb(larger(s.high - s.low, DBL_MIN))) : 1;
    vec sums[4] = {0}, time = vec_count(0), scale = vec_all(1 / s.unit);
    for (int64_t t = 0; t < n; t += VEC_WIDTH, time += VEC_WIDTH) {
        vec v = vec_where(time < (double)n, (vec_load(u + t) - origin - shift) * scale), power = v;
        vec_store(u + t, v);
        MTS_EACH (k, 4) sums[k] += power *= v;
    }
    clear_spare(u, n);
    s.sum2 = vec_sum(sums[0]), s.sum3 = vec_sum(sums[1]), s.sum4 = vec_sum(sums[2]), s.sum5 = vec_sum(sums[3]);
    return s;
}

/* Takes two arrays. */
static inline sample describe_channel(const mts_series *series, int64_t i, int64_t channel, uintptr_t *space) {
    int64_t n = mts_length(series, i), width = series->width;
    const double *source = mts_start(series, i) + channel;
    double *x = take_doubles(space, n);
    for (int64_t t = 0; t < n; t++) x[t] = source[t * width];
    clear_spare(x, n);
    return describe(x, n, space);
}

static inline double deviation(const sample *s) { return sqrt(s->sum2 / (s->n - 1)) * s->unit; }
static inline double variance(const sample *s) { return s->sum2 / (s->n - 1) * s->unit * s->unit; }
/* With moments of divisor n. */
static inline double skewness(const sample *s) { return s->sum3 / s->sum2 * sqrt(s->n / s->sum2); }
static inline double kurtosis(const sample *s) { return s->sum4 / s->sum2 * (s->n / s->sum2); }

/* The sum of the squared deviations of a[t] + sign b[t] from their mean. */
static inline double spread_of(const double *a, double sign, const double *b, int64_t n, uintptr_t space) {
    double *sum = take_doubles(&space, n);
    for (int64_t t = 0; t < n; t++) sum[t] = a[t] + sign * b[t];
    sample s = describe(sum, n, &space);
    return s.sum2 * s.unit * s.unit;
}

static inline double autocorrelation(const sample *s, int64_t lag) {
    return dot(s->u, s->u + lag, s->n - lag) / s->sum2;
}

/* out[h] = the sum of u[t] u[t + h], for h < count <= n. Both are working arrays; the spare doubles of u are 0. */
static inline void lagged_products(const double *u, int64_t n, int64_t count, double *out, mts_worker *worker) {
    enum { LAGS = 8 };
    for (int64_t first = 0; first < count; first += LAGS) {
        if (first % 256 == 256 - LAGS && mts_stopping(worker)) n = 0;
        vec sums[LAGS] = {0};
        for (int64_t t = 0; t < n - first; t += VEC_WIDTH)
            MTS_EACH (h, LAGS) sums[h] = vec_fma(vec_load(u + t), vec_load(u + t + first + h), sums[h]);
        MTS_EACH (h, LAGS) out[first + h] = vec_sum(sums[h]);
    }
}

#endif
