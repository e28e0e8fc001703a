/* The statistics behind the features of Wang, Wirth and Wang (2007).
 *
 * A task takes a few channels. Those without a season wait in the lanes of one spline fitter, so that their searches
 * for a penalty run side by side. No lane affects another, so the grouping does not change a bit of the result. */
#include "box_cox.h"
#include "hurst.h"
#include "lyapunov.h"
#include "nonlinearity.h"
#include "period.h"
#include "spacing.h"
#include "spline.h"
#include "statistics.h"
#include "stl.h"

typedef struct {
    const mts_www_job *job;
    int64_t per_task, longest;
    arc frequencies;
} plan;

typedef struct {
    const plan *plan;
    mts_worker *worker;
    splines splines;
    brent searches[VEC_WIDTH];
    mts_www_row *waiting[VEC_WIDTH]; /* NULL for an idle lane */
} batch;

static mts_www_shape describe_shape(const batch *b, const sample *s, uintptr_t space) {
    mts_www_shape shape = {.skewness = skewness(s), .kurtosis = kurtosis(s)};
    lagged_fit_errors(s, &shape.linear_error, &shape.cubic_error, space);
    int64_t lags = mts_min(b->plan->job->lags, s->n - 1);
    double *products = take_doubles(&space, lags + 1);
    lagged_products(s->u, s->n, lags + 1, products, b->worker);
    shape.squared_acf = dot(products + 1, products + 1, lags) / (s->sum2 * s->sum2);
    return shape;
}

/* y is centred; without a season, `season` is NULL. */
static void describe_remainder(const batch *b, const double *y, const double *season, const double *rest, int64_t n,
                               mts_www_row *row, uintptr_t space) {
    sample e = describe(rest, n, &space);
    double total = dot(y, y, n);
    row->remainder = e.sum2 * e.unit * e.unit / total;
    row->adjusted = season ? spread_of(y, -1, season, n, space) / total : 1;
    row->detrended = season ? spread_of(rest, 1, season, n, space) / total : row->remainder;
    row->rest = describe_shape(b, &e, space);
}

/* STL with a season that is the same in every cycle. */
static void decompose_seasonal(const batch *b, const double *y, int64_t n, int64_t period, mts_www_row *row,
                               uintptr_t space) {
    double *rest = take_doubles(&space, n), *season = take_doubles(&space, n);
    stl(y, n, period, 10 * n + 1, rest, season, space);
    for (int64_t phase = 0; phase < period; phase++) {
        double sum = 0, cycles = 0;
        for (int64_t t = phase; t < n; t += period) sum += season[t], cycles++;
        for (int64_t t = phase; t < n; t += period) season[t] = sum / cycles;
    }
    for (int64_t t = 0; t < n; t++) rest[t] = y[t] - rest[t] - season[t];
    describe_remainder(b, y, season, rest, n, row, space);
}

/* The spline at the first penalty 4^k, from 4^-6 up to n⁴, with the least score. Each lane tries another. */
static void decompose_on_grid(batch *b, const double *y, int64_t n, mts_www_row *row, uintptr_t space) {
    double *copy = take_doubles(&space, n), *rest = take_doubles(&space, n), least = INFINITY;
    double penalty = 0x1p-12, limit = (double)n * n * n * n;
    for (int64_t t = 0; t < n; t++) b->splines.y[t] = vec_all(y[t]);
    b->splines.lengths = vec_all(n);
    while (penalty <= limit) {
        vec penalties;
        for (int lane = 0; lane < VEC_WIDTH; lane++, penalty *= 4) penalties[lane] = penalty;
        vec scores = cross_validate(&b->splines, penalties);
        int best = -1;
        for (int lane = 0; lane < VEC_WIDTH && penalties[lane] <= limit; lane++)
            if (scores[lane] < least) least = scores[best = lane];
        if (best >= 0) read_lane(&b->splines, best, copy, rest);
        if (n > 10000 && mts_stopping(b->worker)) return;
    }
    describe_remainder(b, y, NULL, rest, n, row, space);
}

/* One step of each lane's search over the logarithm of the penalty. A search that ends keeps its last fit. */
static void advance_searches(batch *b, uintptr_t space) {
    double *y = take_doubles(&space, b->plan->longest), *rest = take_doubles(&space, b->plan->longest);
    vec trials;
    for (int lane = 0; lane < VEC_WIDTH; lane++) trials[lane] = b->searches[lane].trial;
    vec scores = cross_validate(&b->splines, vec_exp(2.772589 * (6 * trials - 2)) / 9);
    for (int lane = 0; lane < VEC_WIDTH; lane++) {
        if (!b->waiting[lane] || brent_advance(b->searches + lane, scores[lane])) continue;
        read_lane(&b->splines, lane, y, rest);
        describe_remainder(b, y, NULL, rest, (int64_t)b->splines.lengths[lane], b->waiting[lane], space);
        b->waiting[lane] = NULL, b->splines.lengths[lane] = 0;
    }
}

/* Finish the channel, or leave it waiting in the idle `lane`. */
static void start_channel(batch *b, int64_t index, int lane, uintptr_t space) {
    const mts_www_job *job = b->plan->job;
    mts_www_row *row = job->out + index;
    int64_t series = index / job->series.width;
    sample x = describe_channel(&job->series, series, index % job->series.width, &space), y = x;
    int64_t n = x.n;
    *row = (mts_www_row){.lambda = NAN, .period = 1, .raw = describe_shape(b, &x, space), .hurst = 0.5};
    row->rest = row->raw;
    if (x.high == x.low) return;
    row->hurst = hurst_exponent(&x, job->skip_zero_sums, b->worker, space);

    ranked *sorted = sort(x.x, n, x.low, x.high, &space);
    double scale = 1;
    if (x.low >= 0) {
        double *transformed = take_doubles(&space, n);
        row->lambda = box_cox(&x, sorted, job->weights + job->weight_starts[series], transformed, &scale, space);
        y = describe(transformed, n, &space);
    }
    bool after = job->period_after_transform, isolated = false;
    int64_t period = find_period(after ? &y : &x, after ? scale : 1, b->plan->frequencies, b->worker, space);
    row->period = period;
    if (n <= 2 * period) period = 1;
    row->chaos = job->chaos_by_spacing ? mean_log_spacing(&x, sorted, &isolated, space)
                                       : lyapunov_exponent(x.x, sorted, n, period, space);
    row->isolated = isolated;

    if (period > 1) {
        decompose_seasonal(b, y.u, n, period, row, space);
    } else if (!job->penalty_by_brent) {
        decompose_on_grid(b, y.u, n, row, space);
    } else {
        load_lane(&b->splines, lane, y.u, n);
        b->waiting[lane] = row;
        b->searches[lane] = (brent){
            .low = 1e-10, .high = 3, .trial = 0.75, .golden = 0.382, .relative = sqrt(0x1p-53), .absolute = 0.001 / 3};
    }
}

static mts_status task(const void *argument, int64_t index, mts_worker *worker) {
    const plan *p = argument;
    int64_t next = index * p->per_task, end = mts_min(next + p->per_task, p->job->series.count * p->job->series.width);
    uintptr_t space = (uintptr_t)worker->scratch;
    int64_t longest = 0;
    for (int64_t i = next; i < end; i++)
        longest = mts_max(longest, mts_length(&p->job->series, i / p->job->series.width));
    batch b = {.plan = p, .worker = worker, .splines = make_splines(longest, &space)};
    while (!mts_stopping(worker)) {
        bool busy = false;
        for (int lane = 0; lane < VEC_WIDTH; lane++) {
            while (!b.waiting[lane] && next < end && !mts_stopping(worker)) start_channel(&b, next++, lane, space);
            busy |= b.waiting[lane] != NULL;
        }
        if (!busy) break;
        advance_searches(&b, space);
    }
    return MTS_OK;
}

mts_status MTS_SIMD(mts_www)(const mts_run *run, const mts_www_job *job) {
    _Alignas(64) double table[2 * (FREQUENCIES + 2 * SPARE)];
    uintptr_t space = (uintptr_t)table;
    int64_t channels = job->series.count * job->series.width;
    plan p = {
        .job = job, .per_task = 1, .longest = mts_longest(&job->series), .frequencies = period_frequencies(&space)};
    if (job->penalty_by_brent) /* equal tasks of up to 64 channels, the same number for each thread */
        p.per_task = mts_ceil_div(channels, run->threads * mts_ceil_div(channels, 64 * run->threads));
    return mts_for(run, mts_ceil_div(channels, p.per_task), scratch_bytes(5 * VEC_WIDTH + 16, p.longest), task, &p);
}
