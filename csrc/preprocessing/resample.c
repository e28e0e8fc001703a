/* Positions are kept as a whole number and a remainder, so a new time that falls on a sample copies it exactly. */
#include "batches.h"
#include "preprocessing.h"

typedef struct {
    const mts_series *series;
    int64_t length;
    double *out;
} resample_job;

static void resample(const double *restrict x, int64_t from, int64_t to, int64_t width, double *restrict y) {
    int64_t parts = mts_max(to - 1, 1), whole_step = (from - 1) / parts, part_step = (from - 1) % parts;
    for (int64_t t = 0, whole = 0, part = 0; t < to; t++) {
        const double *left = x + whole * width, *right = part ? left + width : left;
        double share = (double)part / (double)parts;
        for (int64_t j = 0; j < width; j++) y[t * width + j] = left[j] + share * (right[j] - left[j]);
        whole += whole_step, part += part_step;
        if (part >= parts) part -= parts, whole++;
    }
}

static mts_status task(const void *argument, int64_t i, mts_worker *worker) {
    const resample_job *job = argument;
    const mts_series *s = job->series;
    resample(mts_start(s, i), mts_length(s, i), job->length, s->width, job->out + i * job->length * s->width);
    return MTS_OK;
}

mts_status mts_resample(const mts_run *run, const mts_series *series, int64_t length, double *out) {
    resample_job job = {series, length, out};
    return mts_for_batches(run, series->count, 6.0 * length * series->width, 0, task, &job);
}
