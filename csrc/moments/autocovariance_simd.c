/* Autocovariance and autocorrelation matrices, with the full-sample mean and the divisor T. */
#include "batches.h"
#include "moments.h"
#include "products.h"

typedef struct {
    double *z, *sums, *factors, *work;
} space;

typedef struct {
    const mts_autocovariance_job *job;
    int64_t longest, d; /* d: the channels that are taken together */
} plan;

static space lay_out(const plan *p, uintptr_t *cursor) {
    int64_t stride = sums_stride(p->d, p->job->lags);
    space s;
    s.z = mts_take(cursor, (p->longest * p->d + stride) * sizeof(double));
    s.sums = mts_take(cursor, p->d * stride * sizeof(double));
    s.factors = mts_take(cursor, p->d * sizeof(double));
    s.work = mts_take(cursor, standardise_doubles(p->d) * sizeof(double));
    return s;
}

static void matrices(const plan *p, const space *s, const double *x, int64_t length, double *out, int64_t lag_stride,
                     mts_worker *worker) {
    int64_t d = p->d, lags = p->job->lags, stride = sums_stride(d, lags);
    mts_moment moment = p->job->moment;
    standardise(x, length, d, moment != MTS_RAW_PRODUCTS, s->z, s->factors, s->work);
    lagged_products(s->z, length, d, lags, moment == MTS_RAW_PRODUCTS, s->sums, worker);
    if (moment == MTS_CORRELATIONS)
        for (int64_t j = 0; j < d; j++) s->factors[j] = inverse_norm(s->sums[j * stride + j]);
    double share = moment == MTS_COVARIANCES ? 1.0 / length : 1;
    for (int64_t h = 0; h < lags; h++)
        for (int64_t i = 0; i < d; i++) {
            double *row = out + h * lag_stride + i * d;
            for (int64_t j = 0; j < d; j++) {
                double sum = h == 0 && i < j ? s->sums[i * stride + j] : s->sums[j * stride + h * d + i];
                double value = sum * share * (s->factors[i] * s->factors[j]);
                row[j] = moment == MTS_CORRELATIONS ? clip_correlation(value) : value;
            }
        }
    if (moment == MTS_CORRELATIONS)
        for (int64_t j = 0; j < d; j++) out[j * d + j] = s->factors[j] > 0;
}

static mts_status one_series(const void *argument, int64_t index, mts_worker *worker) {
    const plan *p = argument;
    const mts_autocovariance_job *job = p->job;
    space s = lay_out(p, &(uintptr_t){(uintptr_t)worker->scratch});
    int64_t d = job->series.width, length = mts_length(&job->series, index);
    const double *x = mts_start(&job->series, index);
    if (p->d == d) {
        matrices(p, &s, x, length, job->out + index * job->lags * d * d, d * d, worker);
        return MTS_OK;
    }
    for (int64_t j = 0; j < d; j++) {
        for (int64_t t = 0; t < length; t++) s.z[t] = x[t * d + j];
        matrices(p, &s, s.z, length, job->out + index * job->lags * d + j, d, worker);
    }
    return MTS_OK;
}

mts_status MTS_SIMD(mts_autocovariance)(const mts_run *run, const mts_autocovariance_job *job) {
    plan p = {job, mts_longest(&job->series), job->own ? 1 : job->series.width};
    uintptr_t bytes = 0;
    lay_out(&p, &bytes);
    double operations = (double)p.longest * job->series.width * p.d * job->lags;
    return mts_for_batches(run, job->series.count, operations, bytes, one_series, &p);
}
