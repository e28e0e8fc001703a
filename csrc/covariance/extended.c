/* Products summed in long double, row after row, so that a result can equal another program's to the last bit. */
#include "batches.h"
#include "covariance.h"

enum { TOGETHER = 4 }; /* sums that hide one another's latency, and still fit the eight registers of the x87 */

/* Row i of one matrix's lower triangle, and its mirror image. */
static mts_status row_task(const void *argument, int64_t index, mts_worker *worker) {
    const mts_extended_job *job = argument;
    const int64_t order = job->order, length = job->length, i = index % order;
    const double *variables = job->values + (index - i) * length, *means = job->means + index - i;
    double *out = job->out + (index - i) * order;
    for (int64_t first = 0; first <= i; first += TOGETHER) {
        const double *other[TOGETHER];
        double other_mean[TOGETHER];
        long double sums[TOGETHER] = {0};
        for (int k = 0; k < TOGETHER; k++) {
            int64_t j = mts_min(first + k, i);
            other[k] = variables + j * length, other_mean[k] = means[j];
        }
        for (int64_t t = 0; t < length; t++) {
            long double own = (long double)variables[i * length + t] - means[i];
            for (int k = 0; k < TOGETHER; k++) sums[k] += own * ((long double)other[k][t] - other_mean[k]);
        }
        for (int k = 0; k < TOGETHER; k++) {
            int64_t j = mts_min(first + k, i);
            out[i * order + j] = out[j * order + i] = (double)(sums[k] / (length - 1));
        }
    }
    return MTS_OK;
}

mts_status mts_extended_covariance(const mts_run *run, const mts_extended_job *job) {
    return mts_for_batches(run, job->count * job->order, 4.0 * job->order * job->length, 0, row_task, job);
}
