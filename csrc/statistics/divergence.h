/* The largest jump in the Kullback-Leibler divergence between the kernel densities of adjacent windows.
 *
 * Exactly, each time step costs 100 exponentials and 100 logarithms. But only the largest jump is wanted. So a first
 * pass reads both functions off the bits of a double, with a known bound on its error, and the exact pass visits only
 * the times that the bound cannot rule out. The result is that of an exact pass over all times. */
#ifndef MTS_STATISTICS_DIVERGENCE_H
#define MTS_STATISTICS_DIVERGENCE_H

#include "moments.h"
#include "sort.h"

enum { GRID = 100, GRID_VECTORS = (GRID + VEC_WIDTH - 1) / VEC_WIDTH };
#define ROOT_2PI 2.50662827463100050242

typedef vec grid_row[GRID_VECTORS];

/* The kernel of time t at grid point j is exp(max(top - ((j - positions[t]) step)² / 2, bottom)). */
typedef struct {
    const double *positions;
    double step, top, bottom;
    int64_t window;
    grid_row *kernels, *densities, *logs; /* `window` + 1 rows each */
    mts_worker *worker;
} density_scan;

typedef struct {
    double size;
    int64_t time; /* the first after the change */
} jump;

/* 2^(x - 4096 - 1023), too large by up to 6.15%, and its inverse. */
MTS_INLINE vec rough_exp2(vec x) { return (vec)((vec_word)x << 12); }
MTS_INLINE vec rough_log2(vec x) { return (vec)((vec_word)x >> 12 | (vec_word)vec_all(4096)); }
#define ROUGH_BIAS 1.0307

/* out[i], for first <= i <= last, is the divergence of the window that starts at i from the next one.
 *
 * A window's sum is the end of one block of kernels plus the start of the next. A running sum would lose the tails. */
MTS_INLINE void scan(const density_scan *d, bool exact, int64_t first, int64_t last, double *out) {
    int64_t w = d->window;
    double base = exact ? 1 : 1 / LN2, bias = exact ? 0 : 4096 + 1023;
    double factor = d->step / (ROOT_2PI * w) * exp(-d->top) * (exact ? 1 : LN2 / ROUGH_BIAS);
    vec top = vec_all(d->top * base + bias), bottom = vec_all(d->bottom * base + bias);
    vec curve = vec_all(-0.5 * d->step * d->step * base);
    grid_row grid, start = {0};
    for (int j = 0; j < GRID_VECTORS; j++)
        grid[j] = vec_select(vec_count(j * VEC_WIDTH) < (double)GRID, vec_count(j * VEC_WIDTH), vec_all(INFINITY));
    memset(d->kernels, 0, (w + 1) * sizeof(grid_row));
    for (int64_t t = first, slot = 0; t < last + 2 * w; t++) {
        vec *kernel = d->kernels[slot], *end = d->kernels[slot + 1], *density = d->densities[slot],
            *log = d->logs[slot];
        vec position = vec_all(d->positions[t]), sum = {0};
        int64_t window = t - w + 1;
        bool compared = window >= first + w, needed = compared || (window >= first && window <= last);
        for (int j = 0; j < GRID_VECTORS; j++) {
            vec gap = grid[j] - position, power = vec_max(vec_fma(gap * curve, gap, top), bottom);
            vec value = kernel[j] = exact ? vec_exp(power) : rough_exp2(power), now = (start[j] += value) + end[j];
            if (exact && !needed) continue;
            vec log_now = exact ? vec_log(now) : rough_log2(now);
            if (compared) sum += density[j] * ((exact ? log[j] : rough_log2(density[j])) - log_now);
            density[j] = now;
            if (exact) log[j] = log_now;
        }
        if (compared) out[window - w] = vec_sum(sum) * factor;
        if (++slot < w) continue;
        for (slot = w - 1; slot > 1; slot--)
            for (int j = 0; j < GRID_VECTORS; j++) d->kernels[slot - 1][j] += d->kernels[slot][j];
        slot = 0;
        memset(start, 0, sizeof(start));
        if ((t - first) % 65536 >= 65536 - w && mts_stopping(d->worker)) return;
    }
}

/* Silverman's rule of thumb, for a channel that is not constant. */
static double bandwidth(const sample *s, const ranked *sorted) {
    double quartiles = (quantile(sorted, s->n, 0.75) - quantile(sorted, s->n, 0.25)) / 1.34;
    return 0.9 * (quartiles > 0 ? smaller(deviation(s), quartiles) : deviation(s)) * pow((double)s->n, -0.2);
}

/* How far a rough jump can be from the exact one. Each density is within 3% and each difference of logarithms within
 * 0.12, and the negative terms of a divergence come to at most 1/e of the mass that a density has on the grid. */
MTS_INLINE double rough_error(const double *rough, int64_t i, double mass) {
    return 0.032 * (fabs(rough[i]) + fabs(rough[i - 1])) + 0.31 * mass;
}

static inline size_t divergence_bytes(int64_t window) { return 3 * (window + 2) * sizeof(grid_row); }

/* For n > 2 window. With `from_zero`, the divergence counts as 0 until there are two windows to compare, so that its
 * first value is a jump too. Of jumps that differ only by rounding, the first wins. Borrows three arrays. */
static jump largest_divergence_jump(const sample *s, const ranked *sorted, int64_t window, bool from_zero,
                                    mts_worker *worker, uintptr_t space) {
    jump best = {from_zero ? 0 : -INFINITY, 2};
    if (s->high == s->low) return (jump){0, from_zero ? best.time : 0};
    int64_t count = s->n - 2 * window + 1, begin = from_zero ? 0 : 1;
    double range = s->high - s->low, h = larger(bandwidth(s, sorted), larger(1e-150 * range, DBL_TRUE_MIN));
    double *positions = take_doubles(&space, s->n);
    for (int64_t t = 0; t < s->n; t++) positions[t] = (s->x[t] - s->low) / range * (GRID - 1);
    /* Densities are floored at exp(-722) / √(2π). They are scaled up here so that no number is subnormal. */
    density_scan d = {.positions = positions, .step = range / h / (GRID - 1), .window = window, .worker = worker};
    d.top = clipped(122 - log(h), 0, 300), d.bottom = larger(d.top - 722 + log(h), -700);
    d.kernels = mts_take(&space, divergence_bytes(window));
    d.densities = d.kernels + window + 1, d.logs = d.densities + window + 1;

    double *rough = take_doubles(&space, count) + 1, *exact = take_doubles(&space, count) + 1;
    double mass = 1 + d.step / ROOT_2PI, assured = best.size;
    rough[-1] = exact[-1] = 0;
    scan(&d, false, 0, count - 1, rough);
    for (int64_t i = begin; i < count; i++)
        assured = larger(assured, rough[i] - rough[i - 1] - rough_error(rough, i, mass));
    for (int64_t i = begin, first = -1, last = 0; i <= count; i++) {
        if (first >= 0 && (i == count || i - last > 2 * window)) {
            scan(&d, true, mts_max(first - 1, 0), last, exact);
            for (int64_t k = first; k <= last; k++)
                if (exact[k] - exact[k - 1] > best.size + 1e-12 * (fabs(exact[k]) + fabs(exact[k - 1])))
                    best = (jump){exact[k] - exact[k - 1], k + window};
            first = -1;
        }
        if (i < count && rough[i] - rough[i - 1] + rough_error(rough, i, mass) >= assured)
            first = first < 0 ? i : first, last = i;
    }
    return best;
}

#endif
