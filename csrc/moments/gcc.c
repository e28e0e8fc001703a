/* Generalized cross-correlations (Alonso and Peña 2019).
 *
 * With a pair's channels interleaved, the matrix of order k is the leading block of that of any higher order, so the
 * pivots of one factorisation give the determinants of all orders. */
#include <math.h>

#include "batches.h"
#include "moments.h"

/* A pivot of a correlation matrix that is no more than rounding. */
#define SINGULAR 1e-13

/* The pivots of the correlation matrix of `count` channels at delays 0 .. lags - 1; 0 from the first singular one. */
static inline void factor(const double *rho, int64_t lags, int64_t d, const int64_t *channels, int count,
                          double *restrict pivots, double *restrict work, mts_worker *worker) {
    int64_t size = count * lags, i = 0;
    double *restrict row = work, *restrict lower = work + size;
    for (; i < size && !(i > 64 && mts_stopping(worker)); i++) {
        for (int64_t j = 0; j <= i; j++) {
            double entry = rho[((i / count - j / count) * d + channels[j % count]) * d + channels[i % count]];
            for (int64_t k = 0; k < j; k++) entry -= row[k] * lower[j * size + k];
            row[j] = entry;
            if (j < i) lower[i * size + j] = entry / pivots[j];
        }
        if (!((pivots[i] = row[i]) > SINGULAR)) break;
    }
    for (; i < size; i++) pivots[i] = 0;
}

static mts_status one_series(const void *argument, int64_t index, mts_worker *worker) {
    const mts_gcc_job *job = argument;
    int64_t d = job->d, lags = job->lags, pairs = d * (d - 1) / 2;
    const double *rho = job->correlations + index * lags * d * d;
    double *own = worker->scratch, *joint = own + d * lags, *work = joint + 2 * lags;
    double *out = job->out + index * (lags - job->first_order) * pairs;
    for (int64_t j = 0; j < d; j++) factor(rho, lags, d, &j, 1, own + j * lags, work, worker);
    for (int64_t i = 0; i < d; i++) {
        if (d * lags > 256 && mts_stopping(worker)) break;
        for (int64_t j = i + 1; j < d; j++, out++) {
            const double *a = own + i * lags, *b = own + j * lags;
            bool constant = a[0] == 0 || b[0] == 0;
            factor(rho, lags, d, (int64_t[]){i, j}, 2, joint, work, worker);
            double ratio = 1, log_ratio = 0; /* the ratio of determinants is their product */
            for (int64_t k = 0; k < lags; k++) {
                ratio *= a[k] * b[k] > 0 ? joint[2 * k] * joint[2 * k + 1] / (a[k] * b[k]) : 0;
                if (ratio < 1e-200 || k >= job->first_order) log_ratio += log(ratio), ratio = 1;
                if (k >= job->first_order)
                    out[(k - job->first_order) * pairs] = constant || log_ratio >= 0 ? 0 : 1 - exp(log_ratio / (k + 1));
            }
        }
    }
    return MTS_OK;
}

mts_status mts_gcc(const mts_run *run, const mts_gcc_job *job) {
    int64_t size = 2 * job->lags, doubles = job->d * job->lags + size * (size + 2);
    double operations = (double)job->d * job->d * size * size * size;
    return mts_for_batches(run, job->count, operations, doubles * sizeof(double), one_series, job);
}
