#include <math.h>

#include "changes.h"

enum { MOST_BLOCKS = 40, FEWEST_BLOCKS = 20 }; /* on each side */
enum { ONE, TIME, STEP, VALUE, TERMS };
enum { CONSTANT, LINE, STEP_ALONE, STEP_ON_LINE, MODELS };

static const double COEFFICIENTS[] = {0, 0.2, 0.4, 0.6, 0.75, 0.9, 1};
static const int64_t TRANSITIONS[] = {2, 5}; /* blocks on each side of a gradual step */
static const double GRADUAL = 0.75;          /* the weight of its statistic, since smooth noise also swings */
static const double LEAST_VARIANCE_RATIO = 0.01;
static const double LOGARITHM_OFFSET = 0.2; /* of the mean, so that the quiet between rare events is no abyss */

int64_t mts_best_split(const double *x, int64_t n, int64_t margin) {
    double mean = 0, sum = 0, best = 0;
    int64_t split = margin;
    for (int64_t i = 0; i < n; i++) mean += x[i] - x[0];
    mean /= n;
    for (int64_t i = 1; i <= n - margin; i++) {
        sum += x[i - 1] - x[0] - mean;
        double sizes = (double)i * (double)(n - i);
        if (sum * sum > best * sizes && i >= margin) best = sum * sum / sizes, split = i;
    }
    return split;
}

static double mean_squared_change(const double *y, int64_t n) {
    double sum = 0;
    for (int64_t i = 1; i < n; i++) sum += (y[i] - y[i - 1]) * (y[i] - y[i - 1]);
    return sum / (n - 1);
}

/* Regress the other terms on one, in their matrix of products, and return the squared error that VALUE has left. */
static double eliminate(double from[TERMS][TERMS], int term, double to[TERMS][TERMS]) {
    for (int a = 0; a < TERMS; a++)
        for (int b = 0; b < TERMS; b++) to[a][b] = from[a][b] - from[a][term] * from[term][b] / from[term][term];
    return fmax(to[VALUE][VALUE], 0);
}

/* y has n blocks, `left` of them before the step. The `skipped` on either side of it are left out, as a transition. */
static double step_statistic(const double *y, int64_t left, int64_t n, int64_t skipped, const mts_step_job *job) {
    int64_t end = left - skipped, resumed = left + skipped;
    double before = mean_squared_change(y, end), after = mean_squared_change(y + resumed, n - resumed);
    double rounding = job->rounding * job->rounding, least = LEAST_VARIANCE_RATIO * fmax(before, after) + rounding;
    if (!(least > 0)) return 0;
    before += least, after += least;
    double errors[MODELS] = {INFINITY, INFINITY, INFINITY, INFINITY};
    for (size_t c = 0; c < sizeof COEFFICIENTS / sizeof *COEFFICIENTS; c++) {
        double phi = COEFFICIENTS[c], products[TERMS][TERMS] = {{0}}, floor = 0;
        for (int64_t last = 0, i = 1; i < n; last = i, i = i + 1 == end ? resumed : i + 1) {
            double row[TERMS] = {0}, decay = 1, variance = 0; /* of the forecast of block i from block `last` */
            for (int64_t j = i; j > last; j--, decay *= phi)
                row[ONE] += decay, row[TIME] += decay * (j - left), variance += decay * decay;
            row[STEP] = (i >= left) - decay * (last >= left), row[VALUE] = y[i] - decay * y[last];
            double weight = 1 / (variance * (i < left ? before : last >= left ? after : fmax(before, after)));
            for (int a = 0; a < TERMS; a++)
                for (int b = 0; b < TERMS; b++) products[a][b] += weight * row[a] * row[b];
            floor += weight * rounding;
        }
        floor += 1e-10 * products[VALUE][VALUE]; /* the rounding of the elimination */
        double centred[TERMS][TERMS], detrended[TERMS][TERMS], rest[TERMS][TERMS];
        errors[CONSTANT] = fmin(errors[CONSTANT], floor + eliminate(products, ONE, centred));
        errors[LINE] = fmin(errors[LINE], floor + eliminate(centred, TIME, detrended));
        errors[STEP_ALONE] = fmin(errors[STEP_ALONE], floor + eliminate(centred, STEP, rest));
        errors[STEP_ON_LINE] = fmin(errors[STEP_ON_LINE], floor + eliminate(detrended, STEP, rest));
    }
    double freedom = fmax(n - 2 * skipped - 5, 0);
    double on_constant = freedom * log(errors[CONSTANT] / errors[STEP_ALONE]);
    double against_line = freedom * log(errors[LINE] / errors[STEP_ALONE]) + job->allowance;
    return fmax(fmax(fmin(on_constant, against_line), freedom * log(errors[LINE] / errors[STEP_ON_LINE])), 0);
}

static mts_status find_step(const void *shared, int64_t index, mts_worker *worker) {
    const mts_step_job *job = shared;
    int64_t start = job->intervals[2 * index], n = job->intervals[2 * index + 1] - start;
    int64_t split = n ? mts_best_split(job->x + start, n, 1) : 0, shorter = mts_min(split, n - split);
    job->positions[index] = start + split;
    job->statistics[index] = 0;
    if (shorter < job->margin) return MTS_OK;
    int64_t size = mts_max(1, shorter / FEWEST_BLOCKS);
    if (size > job->period) size -= size % job->period;
    int64_t left = mts_min(split / size, MOST_BLOCKS), count = left + mts_min((n - split) / size, MOST_BLOCKS);
    const double *x = job->x + start + split - left * size;
    double y[2 * MOST_BLOCKS], origin = job->logarithm ? 0 : x[0], total = 0;
    for (int64_t block = 0; block < count; block++) {
        double sum = 0;
        for (int64_t i = 0; i < size; i++) sum += x[block * size + i] - origin;
        y[block] = sum / size, total += sum / size;
    }
    if (job->logarithm)
        for (int64_t block = 0; block < count; block++) y[block] = log(y[block] + LOGARITHM_OFFSET * total / count);
    double best = step_statistic(y, left, count, 0, job);
    for (size_t t = 0; t < sizeof TRANSITIONS / sizeof *TRANSITIONS; t++)
        if (3 * TRANSITIONS[t] <= mts_min(left, count - left))
            best = fmax(best, GRADUAL * step_statistic(y, left, count, TRANSITIONS[t], job));
    job->statistics[index] = best;
    return MTS_OK;
}

mts_status mts_find_steps(const mts_run *run, const mts_step_job *job) {
    return mts_for(run, job->count, 0, find_step, job);
}
