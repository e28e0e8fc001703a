#include <math.h>

#include "autoregress.h"

enum { SUMS = 4 };

/* A response that dies away is cut to 0 here, before it reaches the subnormal numbers, which are slow. */
static const double VANISHED = 1e-280;

static mts_status path_task(const void *argument, int64_t index, mts_worker *worker) {
    const mts_recursion_job *job = argument;
    int64_t terms = job->terms, model = job->models[index] * job->responses;
    for (int64_t t = job->first; t < job->rows; t++) {
        double *row = job->paths + (index * job->rows + t) * job->width;
        for (int64_t c = 0; c < job->responses; c++) {
            const int64_t *places = job->places + (model + c) * terms;
            const double *coefficients = job->coefficients + (model + c) * terms;
            double sums[SUMS] = {row[c]};
            int64_t k = 0;
            for (; k + SUMS <= terms; k += SUMS)
                for (int s = 0; s < SUMS; s++) sums[s] += coefficients[k + s] * row[places[k + s]];
            for (; k < terms; k++) sums[0] += coefficients[k] * row[places[k]];
            double value = (sums[0] + sums[1]) + (sums[2] + sums[3]);
            row[c] = fabs(value) < VANISHED ? 0 : value;
        }
        if (t % 256 == 255 && mts_stopping(worker)) return MTS_INTERRUPTED;
    }
    return MTS_OK;
}

mts_status mts_recursion(const mts_run *run, const mts_recursion_job *job) {
    return mts_for(run, job->count, 0, path_task, job);
}
