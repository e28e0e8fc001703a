/* Autocovariance and autocorrelation matrices, with the full-sample mean and the divisor T. */
#include "batches.h"
#include "lagged_products.h"
#include "moments.h"

enum { BAND = 32 };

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

static void write_peaks(const space *s, int64_t d, int64_t lags, double *restrict out) {
    for (int64_t j = 0; j < d; j++) {
        const double *sums = s->sums + j * sums_stride(d, lags);
        double *restrict row = out + j * d;
        for (int64_t i = 0; i < d; i++) row[i] = i >= j ? fabs(sums[i]) : 0;
        for (int64_t h = 1; h < lags; h++)
            for (int64_t i = 0; i < d; i++) row[i] = fabs(sums[h * d + i]) > row[i] ? fabs(sums[h * d + i]) : row[i];
        for (int64_t i = 0; i < j; i++) {
            double peak = row[i] > out[i * d + j] ? row[i] : out[i * d + j];
            row[i] = out[i * d + j] = clip_correlation(peak * (s->factors[i] * s->factors[j]));
        }
        row[j] = s->factors[j] > 0;
    }
}

/* The sums lie transposed, so they are read in bands of channels that stay in cache. */
MTS_INLINE void write_matrices(const space *s, int64_t d, int64_t lags, double share, bool clip, double *restrict out,
                               int64_t lag_stride) {
    int64_t stride = sums_stride(d, lags);
    for (int64_t first = 0; first < d; first += BAND)
        for (int64_t h = 0, end = mts_min(first + BAND, d); h < lags; h++)
            for (int64_t i = 0; i < d; i++)
                for (int64_t j = first; j < end; j++) {
                    double sum = h == 0 && i < j ? s->sums[i * stride + j] : s->sums[j * stride + h * d + i];
                    double value = sum * share * (s->factors[i] * s->factors[j]);
                    out[h * lag_stride + i * d + j] = clip ? clip_correlation(value) : value;
                }
}

static void matrices(const plan *p, const space *s, const double *x, int64_t length, double *out, int64_t lag_stride,
                     mts_worker *worker) {
    int64_t d = p->d, lags = p->job->lags;
    mts_moment moment = p->job->moment;
    standardise(x, length, d, moment != MTS_RAW_PRODUCTS, s->z, s->factors, s->work);
    lagged_products(s->z, length, d, lags, moment == MTS_RAW_PRODUCTS, s->sums, worker);
    if (moment == MTS_RAW_PRODUCTS || moment == MTS_COVARIANCES) {
        write_matrices(s, d, lags, moment == MTS_COVARIANCES ? 1.0 / length : 1, false, out, lag_stride);
        return;
    }
    for (int64_t j = 0; j < d; j++) s->factors[j] = inverse_norm(s->sums[j * sums_stride(d, lags) + j]);
    if (moment == MTS_PEAK_CORRELATIONS) {
        write_peaks(s, d, lags, out);
        return;
    }
    write_matrices(s, d, lags, 1, true, out, lag_stride);
    for (int64_t j = 0; j < d; j++) out[j * d + j] = s->factors[j] > 0;
}

static mts_status one_series(const void *argument, int64_t index, mts_worker *worker) {
    const plan *p = argument;
    const mts_autocovariance_job *job = p->job;
    space s = lay_out(p, &(uintptr_t){(uintptr_t)worker->scratch});
    int64_t d = job->series.width, length = mts_length(&job->series, index);
    const double *x = mts_start(&job->series, index);
    if (p->d == d) {
        int64_t kept = job->moment == MTS_PEAK_CORRELATIONS ? 1 : job->lags;
        matrices(p, &s, x, length, job->out + index * kept * d * d, d * d, worker);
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
