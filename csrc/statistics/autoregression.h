/* From reflection coefficients to the autoregression that Akaike's criterion prefers. */
#ifndef MTS_STATISTICS_AUTOREGRESSION_H
#define MTS_STATISTICS_AUTOREGRESSION_H

#include "vectors.h"

enum { MOST_ORDERS = 192 }; /* above 10 log10(2^63) */

static inline int64_t highest_order(int64_t n) { return mts_min(n - 1, (int64_t)(10 * log10((double)n))); }

/* Raise the prediction-error filter 1, -φ_1, ..., -φ_{p-1} to order p, by Levinson's recursion. */
static inline void step_up(double *filter, int64_t p, double reflection) {
    filter[p] = 0;
    for (int64_t i = 0, j = p; i <= j; i++, j--) {
        double front = filter[i], back = filter[j];
        filter[i] = front - reflection * back, filter[j] = back - reflection * front;
    }
}

static inline void build_filter(const double *reflections, int64_t order, double *filter) {
    filter[0] = 1;
    for (int64_t p = 1; p <= order; p++) step_up(filter, p, reflections[p]);
}

/* The first p <= highest with the least n ln(errors[p]) + 2p. */
static inline int64_t akaike_order(const double *errors, int64_t highest, int64_t n) {
    double growth = exp(2. / n), penalty = 1, least = errors[0];
    int64_t best = 0;
    for (int64_t p = 1; p <= highest; p++)
        if (errors[p] * (penalty *= growth) < least) least = errors[best = p] * penalty;
    return best;
}

#endif
