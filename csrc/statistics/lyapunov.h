/* The Lyapunov exponent, as Wang, Smith and Hyndman (2006) estimate it, made safe for repeated values. */
#ifndef MTS_STATISTICS_LYAPUNOV_H
#define MTS_STATISTICS_LYAPUNOV_H

#include "sort.h"

/* The mean rate at which each value and the nearest different one (the earliest, of equals) part in `lag` steps,
 * over the pairs that do not meet. Borrows two arrays. */
static double lyapunov_exponent(const double *x, const ranked *sorted, int64_t n, int64_t lag, uintptr_t space) {
    ranked *starts = mts_take(&space, n * sizeof(ranked));
    int64_t count = 0, pairs = 0;
    for (int64_t i = 0; i < n; i++)
        if (sorted[i].time < n - lag) starts[count++] = sorted[i];
    double logs = 0, product = 1; /* the sum of the logarithms is logs + ln(product) */
    for (int64_t first = 0, end, before = -1; first < count; before = first, first = end) {
        double value = starts[first].value;
        for (end = first + 1; end < count && starts[end].value == value; end++) continue;
        if (before < 0 && end == count) break;
        double down = before < 0 ? INFINITY : value - starts[before].value;
        double up = end == count ? INFINITY : starts[end].value - value, gap = smaller(down, up);
        int64_t other =
            down == up ? mts_min(starts[before].time, starts[end].time) : starts[down < up ? before : end].time;
        for (int64_t i = first; i < end; i++) {
            double later = fabs(x[starts[i].time + lag] - x[other + lag]), next = product * (later / gap);
            if (later == 0) continue;
            pairs++;
            if (next > 1e-100 && next < 1e100)
                product = next;
            else
                logs += log(product) + log(later) - log(gap), product = 1;
        }
    }
    return pairs ? (logs + log(product)) / pairs / lag : 0;
}

#endif
