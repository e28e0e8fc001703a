/* The seasonal-trend decomposition by loess of Cleveland, Cleveland, McRae and Terpenning (1990). */
#ifndef MTS_STATISTICS_STL_H
#define MTS_STATISTICS_STL_H

#include "loess.h"

/* In place: x[t] becomes the mean of x[t .. t + width - 1], for t <= n - width. */
static void moving_average(double *x, int64_t n, int64_t width) {
    double sum = 0, share = 1. / width;
    for (int64_t t = 0; t < width; t++) sum += x[t];
    for (int64_t t = 0; t < n - width; t++) {
        double change = x[t + width] - x[t];
        x[t] = sum * share, sum += change;
    }
    x[n - width] = sum * share;
}

/* Smooth each cycle subseries of y - trend, and extend it by one cycle each way: `cycles` has n + 2 period values. */
static void smooth_cycles(const double *y, const double *trend, int64_t n, int64_t period, int64_t span, double *cycles,
                          uintptr_t space) {
    double *subseries = take_doubles(&space, n / period + 1), *smooth = take_doubles(&space, n / period + 3);
    for (int64_t phase = 0; phase < period; phase++) {
        int64_t count = 0;
        for (int64_t t = phase; t < n; t += period) subseries[count++] = y[t] - trend[t];
        loess(subseries, count, span, 0, smooth + 1, space);
        smooth[0] = local_fit(subseries, count, -1, span, 0);
        smooth[count + 1] = local_fit(subseries, count, count, span, 0);
        for (int64_t k = 0; k < count + 2; k++) cycles[phase + k * period] = smooth[k];
    }
}

/* Two inner passes and no outer one, with a seasonal smoother of degree 0 and odd span, and the authors' default spans
 * for the rest; n > 2 period. Borrows seven arrays. */
static void stl(const double *y, int64_t n, int64_t period, int64_t seasonal_span, double *trend, double *season,
                uintptr_t space) {
    int64_t trend_span = (int64_t)ceil(1.5 * period / (1 - 1.5 / seasonal_span)) | 1, extended = n + 2 * period;
    double *cycles = take_doubles(&space, extended), *work = take_doubles(&space, extended);
    memset(trend, 0, n * sizeof(double));
    for (int pass = 0; pass < 2; pass++) {
        smooth_cycles(y, trend, n, period, seasonal_span, cycles, space);
        memcpy(work, cycles, extended * sizeof(double));
        moving_average(work, extended, period);
        moving_average(work, n + period + 1, period);
        moving_average(work, n + 2, 3);
        loess(work, n, period | 1, 1, season, space);
        for (int64_t t = 0; t < n; t++) season[t] = cycles[period + t] - season[t], work[t] = y[t] - season[t];
        loess(work, n, trend_span, 1, trend, space);
    }
}

#endif
