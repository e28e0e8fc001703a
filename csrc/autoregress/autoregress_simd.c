/* The triangular factor R of [predictors, responses] is built by Householder reflections from one slab of rows at a
 * time. The design matrix is never stored, the work stays in cache, and one factor serves every response.
 * A fit to a longer start of the same series only adds its further rows, which is what makes a backtest cheap. */
#include <string.h>

#include "autoregress.h"
#include "simd.h"

enum { LANES = 8, VECS = LANES / VEC_WIDTH, SLAB_ROWS = 128, GROUP = 4 };

/* Columns are scaled to about 1, so a sum of squares below this is rounding noise on its way to underflow. */
static const double NEGLIGIBLE = 1e-200;

typedef struct {
    int64_t responses, predictors, columns;
    double *R;        /* predictors x columns */
    double *slab;     /* columns x rows, where rows is a multiple of LANES */
    double *scales;   /* for each channel, a power of two */
    double *norms;    /* of each predictor */
    double *residual; /* NULL, or responses x responses: below the diagonal and on it, the residuals' products */
} factor;

static factor lay_out(const mts_autoregress_job *job, uintptr_t *cursor) {
    factor f = {.responses = job->responses};
    f.predictors = 1 + f.responses * job->lag + job->series.width - f.responses;
    f.columns = f.predictors + f.responses;
    f.R = mts_take(cursor, f.predictors * f.columns * sizeof(double));
    f.slab = mts_take(cursor, f.columns * SLAB_ROWS * sizeof(double));
    f.scales = mts_take(cursor, job->series.width * sizeof(double));
    f.norms = mts_take(cursor, f.predictors * sizeof(double));
    if (job->covariances) f.residual = mts_take(cursor, f.responses * f.responses * sizeof(double));
    return f;
}

/* Solving spoils a factor, so all fits but a series' last work on a copy. */
static factor lay_out_copy(const mts_autoregress_job *job, factor f, uintptr_t *cursor) {
    if (job->fits == 1) return f;
    f.R = mts_take(cursor, f.predictors * f.columns * sizeof(double));
    if (job->covariances) f.residual = mts_take(cursor, f.responses * f.responses * sizeof(double));
    return f;
}

/* The products of v with `count` successive columns, summed in the same order on every instruction set. */
MTS_INLINE void products(const double *v, const double *columns, int64_t rows, int count, double *out) {
    vec sums[GROUP][VECS] = {0};
    for (int64_t i = 0; i < rows; i += LANES)
        MTS_EACH (h, VECS) {
            vec x = vec_load(v + i + h * VEC_WIDTH);
            MTS_EACH (c, count) sums[c][h] += x * vec_load(columns + c * rows + i + h * VEC_WIDTH);
        }
    MTS_EACH (c, count) {
        double s[LANES];
        memcpy(s, sums[c], sizeof s);
        out[c] = ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]));
    }
}

/* Apply I − weight (head, v)(head, v)ᵀ to `count` columns, whose entries in R are `top`. */
MTS_INLINE void reflect(double head, const double *v, double weight, double *top, double *columns, int64_t rows,
                        int count) {
    double w[GROUP];
    products(v, columns, rows, count, w);
    MTS_EACH (c, count) {
        w[c] = (w[c] + head * top[c]) * weight;
        top[c] -= head * w[c];
    }
    for (int64_t i = 0; i < rows; i += VEC_WIDTH) {
        vec x = vec_load(v + i);
        MTS_EACH (c, count) vec_store(columns + c * rows + i, vec_load(columns + c * rows + i) - x * w[c]);
    }
}

/* Make R the factor of R and the slab together, from column `first` on. */
static void absorb(const factor *f, int64_t first, int64_t rows, mts_worker *worker) {
    for (int64_t j = first; j < f->predictors; j++) {
        double *v = f->slab + j * rows, *top = f->R + j * f->columns, squares;
        if (j % 128 == 127 && mts_stopping(worker)) return;
        products(v, v, rows, 1, &squares);
        if (squares < NEGLIGIBLE) continue;
        double norm = copysign(sqrt(top[j] * top[j] + squares), top[j]);
        double head = top[j] + norm, weight = 1 / (head * norm);
        top[j] = -norm;
        int64_t k = j + 1;
        for (; k + GROUP <= f->columns; k += GROUP) reflect(head, v, weight, top + k, f->slab + k * rows, rows, GROUP);
        for (; k < f->columns; k++) reflect(head, v, weight, top + k, f->slab + k * rows, rows, 1);
    }
    const double *left = f->slab + f->predictors * rows;
    for (int64_t a = 0; f->residual && a < f->responses; a++)
        for (int64_t b = 0; b <= a;) {
            double sums[GROUP];
            int count = b + GROUP <= a + 1 ? GROUP : 1;
            if (count == GROUP)
                products(left + a * rows, left + b * rows, rows, GROUP, sums);
            else
                products(left + a * rows, left + b * rows, rows, 1, sums);
            for (int c = 0; c < count; c++) f->residual[a * f->responses + b++] += sums[c];
        }
}

static void find_scales(const factor *f, const double *x, const double *origin, int64_t length, int64_t d) {
    for (int64_t c = 0; c < d; c++) f->scales[c] = 0;
    for (int64_t t = 0; t < length; t++)
        for (int64_t c = 0; c < d; c++) {
            double size = fabs(x[t * d + c] - origin[c]);
            f->scales[c] = size > f->scales[c] ? size : f->scales[c];
        }
    for (int64_t c = 0; c < d; c++) f->scales[c] = f->scales[c] > 1e-300 ? ldexp(1, -ilogb(f->scales[c])) : 1;
}

/* The `used` rows of the design whose oldest predictors start at x, padded with zeros to `rows`. */
static void fill_slab(const factor *f, const double *x, const double *origin, int64_t d, int64_t lag, int64_t used,
                      int64_t rows) {
    for (int64_t i = 0; i < rows; i++) f->slab[i] = i < used;
    for (int64_t c = 0; c < d; c++)
        for (int64_t l = c < f->responses ? 0 : lag; l <= lag; l++) {
            int64_t own_row = c < f->responses ? f->predictors + c : f->predictors - (d - c);
            double *column = f->slab + rows * (l < lag ? 1 + c * lag + l : own_row);
            double shift = origin[c], scale = f->scales[c];
            for (int64_t i = 0; i < used; i++) column[i] = (x[(i + l) * d + c] - shift) * scale;
            for (int64_t i = used; i < rows; i++) column[i] = 0;
        }
}

/* Go through the predictors in order. One that adds nothing gets a zero diagonal, and its row joins those below.
 * Returns how many are kept. */
static int64_t drop_dependent(const factor *f, int64_t observations, double tolerance, mts_worker *worker) {
    for (int64_t j = 0; j < f->predictors; j++) f->norms[j] = 0;
    for (int64_t i = 0; i < f->predictors; i++)
        for (int64_t j = i; j < f->predictors; j++) f->norms[j] += f->R[i * f->columns + j] * f->R[i * f->columns + j];
    int64_t kept = 0;
    for (int64_t j = 0; j < f->predictors; j++) {
        double *row = f->R + j * f->columns;
        if (kept < observations && fabs(row[j]) > tolerance * sqrt(f->norms[j])) {
            kept++;
            continue;
        }
        row[j] = 0;
        if (kept == observations) continue;
        memset(f->slab, 0, f->columns * LANES * sizeof(double));
        for (int64_t k = j + 1; k < f->columns; k++) f->slab[k * LANES] = row[k];
        absorb(f, j + 1, LANES, worker);
    }
    return kept;
}

static void solve(const factor *f, int64_t lag, double *coefficients) {
    int64_t d = f->responses;
    for (int64_t j = f->predictors - 1; j >= 0; j--) {
        const double *row = f->R + j * f->columns;
        double *restrict b = coefficients + j * d;
        for (int64_t c = 0; c < d; c++) b[c] = row[j] == 0 ? 0 : row[f->predictors + c];
        if (row[j] == 0) continue;
        for (int64_t k = j + 1; k < f->predictors; k++)
            for (int64_t c = 0; c < d; c++) b[c] -= row[k] * coefficients[k * d + c];
        for (int64_t c = 0; c < d; c++) b[c] /= row[j];
    }
    for (int64_t j = 0; j < f->predictors; j++) {
        double scale = j ? f->scales[j <= d * lag ? (j - 1) / lag : j - 1 - d * lag + d] : 1;
        for (int64_t c = 0; c < d; c++) coefficients[j * d + c] = coefficients[j * d + c] * scale / f->scales[c];
    }
}

static void store_covariance(const factor *f, int64_t freedom, double *out) {
    int64_t d = f->responses;
    for (int64_t a = 0; a < d; a++)
        for (int64_t b = 0; b <= a; b++)
            out[a * d + b] = out[b * d + a] =
                freedom > 0 ? f->residual[a * d + b] / (double)freedom / f->scales[a] / f->scales[b] : NAN;
}

static mts_status series_task(const void *argument, int64_t index, mts_worker *worker) {
    const mts_autoregress_job *job = argument;
    uintptr_t cursor = (uintptr_t)worker->scratch;
    factor f = lay_out(job, &cursor), copy = lay_out_copy(job, f, &cursor);
    int64_t d = job->series.width, responses = job->responses, observations = 0, t = 0;
    const double *x = mts_start(&job->series, index), *origin = job->origins + index * d;
    const uint8_t *skipped = job->skipped ? job->skipped + job->series.offsets[index] + job->lag : NULL;
    size_t factor_bytes = f.predictors * f.columns * sizeof(double);
    size_t residual_bytes = responses * responses * sizeof(double);

    find_scales(&f, x, origin, mts_length(&job->series, index), d);
    memset(f.R, 0, factor_bytes);
    if (f.residual) memset(f.residual, 0, residual_bytes);
    for (int64_t fit = index * job->fits, last = fit + job->fits - 1, slabs = 0; fit <= last; fit++) {
        for (int64_t end = job->stops[fit] - job->lag, used; t < end; t += used) {
            used = mts_min(SLAB_ROWS, end - t);
            int64_t rows = mts_ceil_div(used, LANES) * LANES;
            fill_slab(&f, x + t * d, origin, d, job->lag, used, rows);
            observations += used;
            for (int64_t i = 0; skipped && i < used; i++) {
                if (!skipped[t + i]) continue;
                observations--;
                for (int64_t k = 0; k < f.columns; k++) f.slab[k * rows + i] = 0;
            }
            absorb(&f, 0, rows, worker);
            if (++slabs % 8 == 0 && mts_stopping(worker)) return MTS_INTERRUPTED;
        }
        const factor *solved = fit < last ? &copy : &f;
        if (fit < last) memcpy(copy.R, f.R, factor_bytes);
        if (fit < last && f.residual) memcpy(copy.residual, f.residual, residual_bytes);
        int64_t kept = drop_dependent(solved, observations, job->tolerance, worker);
        solve(solved, job->lag, job->coefficients + fit * f.predictors * responses);
        if (f.residual) store_covariance(solved, observations - kept, job->covariances + fit * responses * responses);
    }
    return MTS_OK;
}

mts_status MTS_SIMD(mts_autoregress)(const mts_run *run, const mts_autoregress_job *job) {
    uintptr_t bytes = 0;
    lay_out_copy(job, lay_out(job, &bytes), &bytes);
    return mts_for(run, job->series.count, bytes, series_task, job);
}
