/* The triangular factor R of [predictors, responses] is built by Householder reflections from one slab of rows at a
 * time. The design matrix is never stored, the work stays in cache, and one factor serves every response. */
#include <string.h>

#include "autoregress.h"
#include "simd.h"

enum { LANES = 8, VECS = LANES / VEC_WIDTH, SLAB_ROWS = 128, GROUP = 4 };

/* Columns are scaled to about 1, so a sum of squares below this is rounding noise on its way to underflow. */
static const double NEGLIGIBLE = 1e-200;

typedef struct {
    int64_t predictors, columns;
    double *R;      /* predictors x columns */
    double *slab;   /* columns x rows, where rows is a multiple of LANES */
    double *scales; /* for each channel, a power of two */
    double *norms;  /* of each predictor */
} factor;

static factor lay_out(const mts_autoregress_job *job, uintptr_t *cursor) {
    factor f = {.predictors = 1 + job->series.width * job->lag};
    f.columns = f.predictors + job->series.width;
    f.R = mts_take(cursor, f.predictors * f.columns * sizeof(double));
    f.slab = mts_take(cursor, f.columns * SLAB_ROWS * sizeof(double));
    f.scales = mts_take(cursor, job->series.width * sizeof(double));
    f.norms = mts_take(cursor, f.predictors * sizeof(double));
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
        for (int64_t l = 0; l <= lag; l++) {
            double *column = f->slab + rows * (l < lag ? 1 + c * lag + l : f->predictors + c);
            double shift = origin[c], scale = f->scales[c];
            for (int64_t i = 0; i < used; i++) column[i] = (x[(i + l) * d + c] - shift) * scale;
            for (int64_t i = used; i < rows; i++) column[i] = 0;
        }
}

/* Go through the predictors in order. One that adds nothing gets a zero diagonal, and its row joins those below. */
static void drop_dependent(const factor *f, int64_t observations, double tolerance, mts_worker *worker) {
    for (int64_t j = 0; j < f->predictors; j++) f->norms[j] = 0;
    for (int64_t i = 0; i < f->predictors; i++)
        for (int64_t j = i; j < f->predictors; j++) f->norms[j] += f->R[i * f->columns + j] * f->R[i * f->columns + j];
    for (int64_t j = 0, kept = 0; j < f->predictors; j++) {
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
}

static void solve(const factor *f, int64_t d, int64_t lag, double *coefficients) {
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
        double scale = j ? f->scales[(j - 1) / lag] : 1;
        for (int64_t c = 0; c < d; c++) coefficients[j * d + c] = coefficients[j * d + c] * scale / f->scales[c];
    }
}

static mts_status series_task(const void *argument, int64_t index, mts_worker *worker) {
    const mts_autoregress_job *job = argument;
    uintptr_t cursor = (uintptr_t)worker->scratch;
    factor f = lay_out(job, &cursor);
    int64_t d = job->series.width, length = mts_length(&job->series, index), observations = length - job->lag;
    const double *x = mts_start(&job->series, index), *origin = job->origins + index * d;
    const uint8_t *skipped = job->skipped ? job->skipped + job->series.offsets[index] + job->lag : NULL;

    find_scales(&f, x, origin, length, d);
    memset(f.R, 0, f.predictors * f.columns * sizeof(double));
    for (int64_t t = 0; t < length - job->lag; t += SLAB_ROWS) {
        int64_t used = mts_min(SLAB_ROWS, length - job->lag - t), rows = mts_ceil_div(used, LANES) * LANES;
        fill_slab(&f, x + t * d, origin, d, job->lag, used, rows);
        for (int64_t i = 0; skipped && i < used; i++) {
            if (!skipped[t + i]) continue;
            observations--;
            for (int64_t k = 0; k < f.columns; k++) f.slab[k * rows + i] = 0;
        }
        absorb(&f, 0, rows, worker);
        if (t / SLAB_ROWS % 8 == 7 && mts_stopping(worker)) return MTS_INTERRUPTED;
    }
    drop_dependent(&f, observations, job->tolerance, worker);
    solve(&f, d, job->lag, job->coefficients + index * f.predictors * d);
    return MTS_OK;
}

mts_status MTS_SIMD(mts_autoregress)(const mts_run *run, const mts_autoregress_job *job) {
    uintptr_t bytes = 0;
    lay_out(job, &bytes);
    return mts_for(run, job->series.count, bytes, series_task, job);
}
