/* Means and variances in sliding windows, and how much they change. */
#ifndef MTS_STATISTICS_WINDOWS_H
#define MTS_STATISTICS_WINDOWS_H

#include "vectors.h"

/* Of x[t .. t + w - 1], for t <= n - w. The windows that start in one block of w share its last value, and their sums
 * run outwards from it. So time does not depend on w, and no value is ever subtracted from a sum. */
static void window_moments(const double *x, int64_t n, int64_t w, double *restrict means, double *restrict variances) {
    double per_value = 1. / w, per_freedom = 1. / (w - 1);
    for (int64_t shared = w - 1; shared < n; shared += w) {
        double origin = x[shared], sum = 0, squares = 0;
        for (int64_t t = shared; t > shared - w; t--) {
            double d = x[t] - origin;
            means[t] = sum += d, variances[t] = squares += d * d;
        }
        sum = squares = 0;
        for (int64_t t = shared - w + 1; t <= mts_min(shared, n - w); t++) {
            double d = x[t + w - 1] - origin, total = means[t] + (sum += d), shift = total * per_value;
            variances[t] = (variances[t] + (squares += d * d) - total * shift) * per_freedom;
            means[t] = origin + shift;
        }
    }
}

/* The largest |x[t + lag] - x[t]| for t < count. */
static double largest_change(const double *x, int64_t lag, int64_t count) {
    vec most = {0};
    for (int64_t t = 0; t < count; t += VEC_WIDTH)
        most = vec_max(most, vec_where(vec_count(t) < (double)count, vec_abs(vec_load(x + t + lag) - vec_load(x + t))));
    return vec_largest(most);
}

#endif
