#include "recording.h"

enum { RUNS = 4 };

/* `runs` runs of `count` means side by side. Each run sums afresh, so a huge value spoils no sum far from it. */
static inline __attribute__((always_inline)) void slide(int runs, const double *x, int64_t window, int64_t count,
                                                        double *restrict out) {
    double sum[RUNS] = {0}, share = 1 / (double)window;
    for (int64_t k = 1; k < window; k++)
        for (int r = 0; r < runs; r++) sum[r] += x[r * count + k] - x[r * count];
    for (int r = 0; r < runs; r++) out[r * count] = x[r * count] + sum[r] * share;
    for (int64_t k = 1; k < count; k++)
        for (int r = 0; r < runs; r++) {
            sum[r] += x[r * count + k - 1 + window] - x[r * count + k - 1];
            out[r * count + k] = x[r * count] + sum[r] * share;
        }
}

void mts_moving_mean(const double *x, int64_t length, int64_t window, double *out) {
    window = mts_min(window, length);
    int64_t whole = length - window + 1, lead = (window - 1) / 2, run = window > 1 ? 4 * window + 1 : 1, t = 0;
    for (; t + RUNS * run <= whole; t += RUNS * run) slide(RUNS, x + t, window, run, out + lead + t);
    for (; t < whole; t += run) slide(1, x + t, window, mts_min(run, whole - t), out + lead + t);
    for (t = 0; t < lead; t++) out[t] = out[lead];
    for (t = lead + whole; t < length; t++) out[t] = out[lead + whole - 1];
}
