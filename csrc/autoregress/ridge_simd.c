/* Ridge regressions with a penalty for each group of predictors. mlmts_c/forecast/ridge.py describes the method. */
#include <math.h>
#include <string.h>

#include "autoregress.h"
#include "simd.h"

enum { ITERATIONS = 12 };

/* Of a predictor's prior variance to its sampling variance. It keeps collinear predictors solvable. */
static const double LARGEST_SIGNAL = 1e9;

typedef struct {
    double *system, *column;    /* the lower triangle of the system with its right side as a last row; one column */
    double *ratios;             /* for each predictor, its prior variance over that of the errors */
    double *roots, *determined; /* of each ratio; the share of each coefficient that the data determine */
    double *counts, *squares;   /* for each group */
    int64_t *kept;              /* the predictors whose ratio is not 0 */
} workspace;

static int64_t stride_for(int64_t rows) { return mts_ceil_div(rows, VEC_WIDTH) * VEC_WIDTH; }

static workspace lay_out(uintptr_t *cursor, int64_t predictors) {
    size_t row = (size_t)stride_for(predictors + 1) * sizeof(double);
    workspace w = {.system = mts_take(cursor, (size_t)(predictors + 1) * row)};
    double **rows[] = {&w.column, &w.ratios, &w.roots, &w.determined, &w.counts, &w.squares};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) *rows[i] = mts_take(cursor, row);
    w.kept = mts_take(cursor, row);
    return w;
}

/* The sweep operator on the first n pivots: they come to hold minus their inverse, and row n the solution. What lies
 * above the diagonal is overwritten, and never used. */
static bool sweep(double *system, int64_t n, int64_t stride, double *column, mts_worker *worker) {
    memset(column, 0, (size_t)stride * sizeof(double));
    for (int64_t p = 0; p < n; p++) {
        double *pivot_row = system + p * stride, inverse = 1 / pivot_row[p];
        for (int64_t i = 0; i < p; i++) column[i] = pivot_row[i];
        for (int64_t i = p; i <= n; i++) column[i] = system[i * stride + p];
        for (int64_t i = 0; i <= n; i++) {
            double *row = system + i * stride;
            vec factor = vec_all(-column[i] * inverse);
            for (int64_t j = 0; j <= i; j += VEC_WIDTH)
                vec_store(row + j, vec_fma(factor, vec_load(column + j), vec_load(row + j)));
        }
        for (int64_t i = 0; i < p; i++) pivot_row[i] = column[i] * inverse;
        for (int64_t i = p + 1; i <= n; i++) system[i * stride + p] = column[i] * inverse;
        pivot_row[p] = -inverse;
        if (p % 128 == 127 && mts_stopping(worker)) return false;
    }
    return true;
}

/* The coefficients for the present ratios, from (I + R G R) u = R m with R the ratios' roots, and their `determined`.
 */
static bool solve(const workspace *w, int64_t k, const double *gram, const double *moments, double *found,
                  mts_worker *worker) {
    int64_t n = 0;
    for (int64_t j = 0; j < k; j++) {
        found[j] = w->determined[j] = 0;
        if (w->ratios[j] > 0) {
            w->roots[n] = sqrt(fmin(w->ratios[j], LARGEST_SIGNAL / fmax(gram[j * k + j], 1e-12)));
            w->kept[n++] = j;
        }
    }
    int64_t stride = stride_for(n + 1);
    double *last = w->system + n * stride;
    memset(w->system, 0, (size_t)((n + 1) * stride) * sizeof(double));
    for (int64_t i = 0; i < n; i++) {
        const double *products = gram + w->kept[i] * k;
        for (int64_t j = 0; j <= i; j++) w->system[i * stride + j] = w->roots[i] * w->roots[j] * products[w->kept[j]];
        w->system[i * stride + i] += 1;
        last[i] = w->roots[i] * moments[w->kept[i]];
    }
    if (!sweep(w->system, n, stride, w->column, worker)) return false;
    for (int64_t i = 0; i < n; i++) {
        double share = 1 + w->system[i * stride + i];
        found[w->kept[i]] = w->roots[i] * last[i];
        w->determined[w->kept[i]] = share < 0 ? 0 : share > 1 ? 1 : share;
    }
    return true;
}

static double dot(const double *a, const double *b, int64_t n) {
    vec sums = vec_all(0);
    int64_t j = 0;
    for (; j + VEC_WIDTH <= n; j += VEC_WIDTH) sums = vec_fma(vec_load(a + j), vec_load(b + j), sums);
    double sum = vec_sum(sums);
    for (; j < n; j++) sum += a[j] * b[j];
    return sum;
}

static mts_status ridge_task(const void *argument, int64_t index, mts_worker *worker) {
    const mts_ridge_job *job = argument;
    int64_t k = job->predictors;
    uintptr_t cursor = (uintptr_t)worker->scratch;
    workspace w = lay_out(&cursor, k);
    const double *gram = job->grams + index * k * k, *moments = job->moments + index * k, total = job->totals[index];
    double *found = job->coefficients + index * k;
    memcpy(w.ratios, job->weights, (size_t)k * sizeof(double));
    for (int iteration = 0;; iteration++) {
        if (!solve(&w, k, gram, moments, found, worker)) return MTS_INTERRUPTED;
        double freedom = 0, residual = total;
        for (int64_t j = 0; j < k; j++) freedom += w.determined[j], w.counts[j] = w.squares[j] = 0;
        job->freedom[index] = freedom;
        if (iteration == ITERATIONS) return MTS_OK;
        for (int64_t j = 0; j < k; j++) {
            if (found[j] == 0) continue;
            residual -= found[j] * (2 * moments[j] - dot(gram + j * k, found, k));
            w.squares[job->groups[j]] += found[j] * found[j] / job->weights[j];
        }
        for (int64_t j = 0; j < k; j++) w.counts[job->groups[j]] += w.determined[j];
        double noise = fmax(residual, 1e-12 * total + 1e-100) / fmax((double)job->rows - freedom, 0.5);
        for (int64_t j = 0; j < k; j++) {
            double count = w.counts[job->groups[j]];
            bool dropped = w.ratios[j] == 0 || count < 1e-5 || (job->negative[j] && found[j] > 0);
            w.ratios[j] = dropped ? 0 : w.squares[job->groups[j]] * job->weights[j] / (count * noise * job->bars[j]);
        }
    }
}

mts_status MTS_SIMD(mts_group_ridge)(const mts_run *run, const mts_ridge_job *job) {
    uintptr_t bytes = 0;
    lay_out(&bytes, job->predictors);
    return mts_for(run, job->count, bytes, ridge_task, job);
}
