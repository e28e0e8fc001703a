/* The features of Hyndman, Wang and Laptev (2015), one channel a task. */
#include "divergence.h"
#include "entropy.h"
#include "runs.h"
#include "statistics.h"
#include "stl.h"
#include "super_smoother.h"
#include "windows.h"

enum { SEASONAL_SPAN = 11 };

/* Whether the values that differ from the first do so, on average, by no more than the relative tolerance, or, if
 * they are themselves that small, by no more than the absolute one. */
static bool nearly_constant(const sample *s, double tolerance) {
    double range = s->high - s->low;
    if (range == 0) return true;
    if (range > s->n * tolerance * larger(1, larger(s->high, -s->low))) return false;
    double size = 0, change = 0, count = 0;
    for (int64_t t = 0; t < s->n; t++)
        if (s->x[t] != s->x[0]) size += fabs(s->x[t]), change += fabs(s->x[t] - s->x[0]), count++;
    return change <= tolerance * (size > tolerance * count ? size : count);
}

/* Where the last bit of z can choose a span, its sums are defined: in order, in extended precision. */
static void standardise_in_order(const double *x, int64_t n, double *z) {
    long double sum = 0, squares = 0;
    for (int64_t t = 0; t < n; t++) sum += x[t];
    double mean = (double)(sum / n);
    for (int64_t t = 0; t < n; t++) squares += (x[t] - mean) * (x[t] - mean);
    double scale = sqrt((double)squares / (n - 1));
    for (int64_t t = 0; t < n; t++) z[t] = (x[t] - mean) / scale;
}

/* The share of `total`, a sum of n squares, that is not left in the remainder. */
static double strength(double remainder, double total, int64_t n) {
    return total / (n - 1) < DBL_EPSILON ? 0 : clipped(1 - remainder / total, 0, 1);
}

static void describe_components(const mts_hwl_job *job, const double *z, int64_t n, mts_hwl_row *row, uintptr_t space) {
    double *trend = take_doubles(&space, n), *season = take_doubles(&space, n), *rest = take_doubles(&space, n);
    if (job->period > 1) {
        stl(z, n, job->period, SEASONAL_SPAN, trend, season, space);
    } else {
        super_smooth(z, n, job->span_tolerance, trend, space);
        memset(season, 0, n * sizeof(double));
    }
    for (int64_t t = 0; t < n; t++) rest[t] = z[t] - trend[t] - season[t];
    sample e = describe(rest, n, &space);
    double unit2 = e.unit * e.unit, remainder = e.sum2 * unit2;
    row->trend = strength(remainder, spread_of(trend, 1, rest, n, space), n);
    row->season = row->peak = row->trough = 0;
    if (job->period > 1) {
        row->season = strength(remainder, spread_of(season, 1, rest, n, space), n);
        row->peak = first_largest(season, n) % job->period + 1;
        for (int64_t t = 0; t < n; t++) season[t] = -season[t];
        row->trough = first_largest(season, n) % job->period + 1;
    }
    row->linearity = fit_line(trend, n).slope * sqrt(time_squares(n));
    row->curvature = row->spikiness = job->undefined;
    if (n == 2) return;
    double *parabola = season;
    for (int64_t t = 0; t < n; t += VEC_WIDTH) {
        vec time = vec_count(t - (n - 1) / 2.);
        vec_store(parabola + t, time * time - time_squares(n) / n);
    }
    row->curvature = dot(trend, parabola, n) / sqrt(dot(parabola, parabola, n));
    row->spikiness = larger(0, e.sum4 - e.sum2 * e.sum2 / n) / (n - 1) / (n - 2) / (n - 2) * unit2 * unit2;
}

/* `scale` turns u into z. */
static void describe_windows(const mts_hwl_job *job, const sample *s, double scale, mts_hwl_row *row, uintptr_t space) {
    int64_t n = s->n, w = job->window, blocks = n / w;
    row->lumpiness = 0, row->level_shift = row->variance_change = job->undefined;
    if (blocks < 2) return;
    double *means = take_doubles(&space, n), *variances = take_doubles(&space, n);
    window_moments(s->u, n, w, means, variances);
    row->level_shift = largest_change(means, w, n - 2 * w + 1) * s->unit;
    row->variance_change = largest_change(variances, w, n - 2 * w + 1) * s->unit * s->unit;
    for (int64_t b = 0; b < blocks; b++) variances[b] = variances[b * w] * scale * scale;
    sample lumps = describe(variances, blocks, &space);
    row->lumpiness = variance(&lumps);
}

static mts_status task(const void *argument, int64_t index, mts_worker *worker) {
    const mts_hwl_job *job = argument;
    mts_hwl_row *row = job->out + index;
    uintptr_t space = (uintptr_t)worker->scratch;
    sample s = describe_channel(&job->series, index / job->series.width, index % job->series.width, &space);
    int64_t n = s.n;
    row->mean = s.mean, row->variance = variance(&s);
    row->acf1 = row->entropy = job->undefined;
    if (s.high > s.low)
        row->acf1 = autocorrelation(&s, 1), row->entropy = spectral_entropy(&s, job->predictable, space);

    bool constant = nearly_constant(&s, job->constant_tolerance);
    double *z = take_doubles(&space, n), scale = constant ? s.unit : sqrt((n - 1) / s.sum2);
    if (job->span_tolerance == 0 && !constant)
        standardise_in_order(s.x, n, z);
    else
        for (int64_t t = 0; t < n; t++) z[t] = s.u[t] * scale;
    describe_components(job, z, n, row, space);
    describe_windows(job, &s, scale, row, space);

    ranked *sorted = sort(s.x, n, s.low, s.high, &space);
    row->flat_spot = longest_flat_spot(&s, space);
    row->crossings = count_crossings(s.x, n, quantile(sorted, n, 0.5));
    row->kl_score = row->change_index = job->undefined;
    if (n > 2 * job->window) {
        jump largest = largest_divergence_jump(&s, sorted, job->window, job->divergence_from_zero, worker, space);
        row->kl_score = largest.size, row->change_index = largest.time;
    }
    return MTS_OK;
}

mts_status MTS_SIMD(mts_hwl)(const mts_run *run, const mts_hwl_job *job) {
    int64_t longest = mts_longest(&job->series);
    size_t bytes = scratch_bytes(14, longest) + (longest > 2 * job->window ? density_bytes(job->window) : 0);
    return mts_for(run, job->series.count * job->series.width, bytes, task, job);
}
