/* Deviations are taken from the first value and scaled by the largest, so no offset or scale costs digits. */
#include <float.h>
#include <math.h>

#include "batches.h"
#include "preprocessing.h"

enum { GROUP = 4 };

typedef struct {
    const mts_series *series;
    double *out;
} normalize_job;

/* `group` adjacent channels of a series with `width` channels. */
static inline __attribute__((always_inline)) void normalize(int group, const double *restrict x, int64_t length,
                                                            int64_t width, double *restrict z) {
    double mean[GROUP] = {0}, scale[GROUP] = {0}, squares[GROUP] = {0};
    for (int64_t t = 0; t < length; t++)
        for (int j = 0; j < group; j++) {
            double step = x[t * width + j] - x[j];
            mean[j] += step;
            scale[j] = scale[j] > fabs(step) ? scale[j] : fabs(step);
        }
    for (int j = 0; j < group; j++) mean[j] /= (double)length, scale[j] = 1 / fmax(scale[j], DBL_MIN);
    for (int64_t t = 0; t < length; t++)
        for (int j = 0; j < group; j++) {
            double deviation = z[t * width + j] = (x[t * width + j] - x[j] - mean[j]) * scale[j];
            squares[j] += deviation * deviation;
        }
    for (int j = 0; j < group; j++) scale[j] = squares[j] > 0 ? sqrt((double)length / squares[j]) : 0;
    for (int64_t t = 0; t < length; t++)
        for (int j = 0; j < group; j++) z[t * width + j] *= scale[j];
}

static mts_status task(const void *argument, int64_t i, mts_worker *worker) {
    const normalize_job *job = argument;
    const mts_series *s = job->series;
    const double *x = mts_start(s, i);
    double *z = job->out + (x - s->values);
    int64_t j = 0, length = mts_length(s, i), width = s->width;
    for (; j + GROUP <= width; j += GROUP) normalize(GROUP, x + j, length, width, z + j);
    for (; j + 2 <= width; j += 2) normalize(2, x + j, length, width, z + j);
    if (j < width) normalize(1, x + j, length, width, z + j);
    return MTS_OK;
}

mts_status mts_z_normalize(const mts_run *run, const mts_series *series, double *out) {
    double operations = 6.0 * series->offsets[series->count] * series->width / series->count;
    return mts_for_batches(run, series->count, operations, 0, task, &(normalize_job){series, out});
}
