/* Two passes: the means, then the products of the centred channels, a chunk of time at once. */
#include "covariance.h"

#include <string.h>

#include "products.h"

enum { CHUNK = 256, STRIDE = CHUNK + 8 }; /* channels a power of two apart would share their cache sets */

static int64_t per_task(const mts_series *s) { return series_per_task(s, s->width * (s->width + 8)); }

static void add_segment(const double *rows, int64_t length, int64_t d, double weight, double *out, mts_worker *worker) {
    double *channels = worker->scratch, *mean = channels + d * STRIDE;
    means_from_first(rows, length, d, mean);
    for (int64_t first = 0; first < length; first += CHUNK) {
        if (first && first % (16 * CHUNK) == 0 && mts_stopping(worker)) return;
        int64_t count = mts_min(CHUNK, length - first);
        for (int64_t j = 0; j < d; j++) {
            double origin = rows[j], shift = mean[j], *restrict channel = channels + j * STRIDE;
            for (int64_t t = 0; t < count; t++) channel[t] = rows[(first + t) * d + j] - origin - shift;
        }
        mts_products products = {channels, channels, STRIDE, count, weight / (double)mts_max(length - 1, 1), out, d};
        add_products(&products, d, d, true);
    }
}

static mts_status task(const void *argument, int64_t index, mts_worker *worker) {
    const mts_covariance_job *job = argument;
    int64_t d = job->series.width, step = per_task(&job->series);
    for (int64_t i = index * step; i < mts_min((index + 1) * step, job->series.count); i++) {
        const int64_t *bounds = job->bounds + i * (job->segments + 1);
        double *out = job->out + i * d * d;
        memset(out, 0, (size_t)(d * d) * sizeof(double));
        for (int64_t s = 0; s < job->segments; s++) {
            const double *rows = mts_start(&job->series, i) + bounds[s] * d;
            add_segment(rows, bounds[s + 1] - bounds[s], d, 1 / (double)job->segments, out, worker);
            const double *mean = (double *)worker->scratch + d * STRIDE;
            for (int64_t j = 0; job->means && j < d; j++) job->means[i * d + j] = rows[j] + mean[j];
        }
        for (int64_t j = 0; j < d; j++)
            for (int64_t k = 0; k < j; k++) out[k * d + j] = out[j * d + k];
    }
    return MTS_OK;
}

mts_status MTS_SIMD(mts_covariance)(const mts_run *run, const mts_covariance_job *job) {
    size_t bytes = (size_t)job->series.width * (STRIDE + 1) * sizeof(double);
    return mts_for(run, mts_ceil_div(job->series.count, per_task(&job->series)), bytes, task, job);
}
