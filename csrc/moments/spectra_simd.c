/* Bartlett lag-window spectra, with what the divergences need of each series: determinants or inverses.
 *
 * A packed entry of the spectrum is a sum over the few lags of a coefficient times a cosine (real parts) or a sine
 * (imaginary parts). So the sum over frequencies of tr(f / g) is a dot product of f's coefficients with the same
 * cosine and sine sums of g's inverse. */
#include <float.h>
#include <string.h>

#include "batches.h"
#include "hermitian.h"
#include "moments.h"

typedef struct {
    double *coefficients;
    vec *matrix, *column, *inverse_sums;
} space;

static space lay_out(const mts_spectra_job *job, uintptr_t *cursor) {
    int64_t size = job->d * job->d;
    space s;
    s.coefficients = mts_take(cursor, job->lags * size * sizeof(double));
    s.matrix = mts_take(cursor, size * sizeof(vec));
    s.column = mts_take(cursor, elimination_room(job->d) * sizeof(vec));
    s.inverse_sums = mts_take(cursor, job->coefficients ? job->lags * size * sizeof(vec) : 0);
    return s;
}

static void weigh(const double *covariances, int64_t lags, int64_t d, double *coefficients) {
    for (int64_t h = 0; h < lags; h++, covariances += d * d, coefficients += d * d) {
        double weight = h ? 1 - (double)h / lags : 0.5;
        for (int64_t i = 0; i < d; i++)
            for (int64_t j = 0; j < d; j++) {
                double entry = covariances[i * d + j], mirrored = covariances[j * d + i];
                coefficients[i * d + j] = weight * (i >= j ? entry + mirrored : entry - mirrored);
            }
    }
}

MTS_INLINE void describe(const mts_spectra_job *job, int64_t d, int64_t index, mts_worker *worker) {
    space s = lay_out(job, &(uintptr_t){(uintptr_t)worker->scratch});
    int64_t size = d * d, lags = job->lags, singular = -1;
    const double *covariances = job->covariances + index * lags * size;
    weigh(covariances, lags, d, s.coefficients);
    if (job->coefficients) memset(s.inverse_sums, 0, lags * size * sizeof(vec));
    product determinant = empty_product();
    for (int64_t k = 0; k < job->padded && !(d > 16 && mts_stopping(worker)); k += VEC_WIDTH) {
        const double *cosines = job->cosines + k, *sines = job->sines + k;
        vec used = vec_load(cosines); /* 1, or 0 in the padding, where the matrix is made the identity */
        for (int64_t i = 0; i < d; i++)
            for (int64_t j = 0; j < d; j++) {
                const double *waves = i >= j ? cosines : sines;
                vec entry = i == j ? 1 - used : vec_all(0);
                for (int64_t h = 0; h < lags; h++)
                    entry = vec_fma(vec_all(s.coefficients[h * size + i * d + j]), vec_load(waves + h * job->padded),
                                    entry);
                s.matrix[i * d + j] = entry;
                if (job->spectra) vec_store(job->spectra + (index * size + i * d + j) * job->padded + k, entry);
            }
        if (!job->coefficients && !job->determinants) continue;
        for (int64_t j = 0; j < d; j++) {
            vec pivot = job->coefficients ? eliminate(s.matrix, d, j, true, s.column)
                                          : eliminate(s.matrix, d, j, false, s.column);
            vec least = used * (job->tolerance * covariances[j * d + j] + DBL_MIN);
            if (vec_bits(pivot > least) != (1u << VEC_WIDTH) - 1 && singular < 0) singular = j;
            multiply(&determinant, pivot);
        }
        if (!job->coefficients) continue;
        for (int64_t h = 0; h < lags; h++) {
            vec cosine = vec_load(cosines + h * job->padded), sine = vec_load(sines + h * job->padded);
            vec *sums = s.inverse_sums + h * size;
            for (int64_t i = 0; i < d; i++)
                for (int64_t j = 0; j < d; j++)
                    sums[i * d + j] = vec_fma(i >= j ? cosine : sine, s.matrix[i * d + j], sums[i * d + j]);
        }
    }
    job->singular[index] = singular;
    if (job->determinants) finish_product(&determinant, job->determinants + 2 * index);
    if (!job->coefficients) return;
    double *out = job->coefficients + index * 2 * lags * size;
    memcpy(out, s.coefficients, lags * size * sizeof(double));
    for (int64_t c = 0; c < lags * size; c++) /* an entry off the diagonal stands for two; the sweep left a minus */
        out[lags * size + c] = (c % size % (d + 1) ? -2 : -1) * vec_sum(s.inverse_sums[c]);
}

static mts_status one_series(const void *argument, int64_t index, mts_worker *worker) {
    const mts_spectra_job *job = argument;
    switch (job->d) {
    case 1: describe(job, 1, index, worker); break;
    case 2: describe(job, 2, index, worker); break;
    default: describe(job, job->d, index, worker);
    }
    return MTS_OK;
}

mts_status MTS_SIMD(mts_spectra)(const mts_run *run, const mts_spectra_job *job) {
    uintptr_t bytes = 0;
    lay_out(job, &bytes);
    double operations = (double)job->padded * job->d * job->d * (2 * job->lags + job->d);
    return mts_for_batches(run, job->count, operations, bytes, one_series, job);
}
