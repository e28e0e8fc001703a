/* Wavelet variances and correlations by the MODWT pyramid (Percival and Walden 2000, sections 5.5 and 8.3).
 *
 * Only coefficients that need no boundary rule are computed, so each level is shorter than the one before. */
#include <float.h>

#include "batches.h"
#include "lagged_products.h"
#include "moments.h"

enum { VECTORS = 4, STEP = VECTORS * VEC_WIDTH };

/* Coefficients this small, beside a channel's range, are what rounding leaves of a trend that the filter removes. */
#define RESIDUE (16 * DBL_EPSILON)

typedef struct {
    double *smooth, *detail, *sums, *units, *work;
} space;

typedef struct {
    const mts_modwt_job *job;
    int64_t longest;
} plan;

static space lay_out(const plan *p, uintptr_t *cursor) {
    int64_t d = p->job->series.width, size = p->longest * d + sums_stride(d, 1) + STEP;
    space s;
    s.smooth = mts_take(cursor, size * sizeof(double));
    s.detail = mts_take(cursor, size * sizeof(double));
    s.sums = mts_take(cursor, d * sums_stride(d, 1) * sizeof(double));
    s.units = mts_take(cursor, d * sizeof(double));
    s.work = mts_take(cursor, standardise_doubles(d) * sizeof(double));
    return s;
}

/* One level, in place: each output is written over the oldest value that it reads. Taps are `gap` doubles apart. */
static void filter(const mts_modwt_job *job, const space *s, int64_t size, int64_t gap) {
    for (int64_t c = 0; c < size; c += STEP) {
        vec smooth[VECTORS] = {0}, detail[VECTORS] = {0};
        for (int64_t l = 0; l < job->taps; l++) {
            const double *source = s->smooth + c + (job->taps - 1 - l) * gap;
            MTS_EACH (v, VECTORS) {
                vec value = vec_load(source + v * VEC_WIDTH);
                smooth[v] = vec_fma(vec_all(job->scaling[l]), value, smooth[v]);
                detail[v] = vec_fma(vec_all(job->wavelet[l]), value, detail[v]);
            }
        }
        MTS_EACH (v, VECTORS) {
            vec_store(s->smooth + c + v * VEC_WIDTH, smooth[v]);
            vec_store(s->detail + c + v * VEC_WIDTH, detail[v]);
        }
    }
}

static void describe(const space *s, int64_t length, int64_t d, double *out) {
    int64_t stride = sums_stride(d, 1);
    double *factors = s->work;
    for (int64_t j = 0; j < d; j++) {
        double squares = s->sums[j * stride + j];
        if (squares < RESIDUE * RESIDUE * length) squares = 0;
        factors[j] = inverse_norm(squares);
        *out++ = squares / length * s->units[j] * s->units[j];
    }
    for (int64_t j = 0; j < d; j++)
        for (int64_t i = j + 1; i < d; i++)
            *out++ = clip_correlation(s->sums[j * stride + i] * factors[i] * factors[j]);
}

static mts_status one_series(const void *argument, int64_t index, mts_worker *worker) {
    const plan *p = argument;
    const mts_modwt_job *job = p->job;
    space s = lay_out(p, &(uintptr_t){(uintptr_t)worker->scratch});
    int64_t d = job->series.width, length = mts_length(&job->series, index), width = d * (d + 1) / 2, level = 0;
    double *out = job->out + index * job->levels * width;
    standardise(mts_start(&job->series, index), length, d, job->centre, s.smooth, s.units, s.work);
    memset(s.smooth + length * d, 0, STEP * sizeof(double));
    for (int64_t spacing = 1; level < job->levels && (length -= spacing * (job->taps - 1)) > 0; level++, spacing *= 2) {
        filter(job, &s, length * d, spacing * d);
        lagged_products(s.detail, length, d, 1, false, s.sums, worker);
        describe(&s, length, d, out + level * width);
    }
    for (int64_t c = level * width; c < job->levels * width; c++) out[c] = NAN;
    return MTS_OK;
}

mts_status MTS_SIMD(mts_modwt)(const mts_run *run, const mts_modwt_job *job) {
    plan p = {job, mts_longest(&job->series)};
    uintptr_t bytes = 0;
    lay_out(&p, &bytes);
    double d = job->series.width, operations = p.longest * d * job->levels * (d + 2 * job->taps);
    return mts_for_batches(run, job->series.count, operations, bytes, one_series, &p);
}
