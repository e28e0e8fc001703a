/* Values are scaled by the largest before they are squared, so any scale will do. */
#include <float.h>
#include <math.h>

#include "batches.h"
#include "sbd.h"

enum { WAYS = 4 };

typedef struct {
    const mts_series *series;
    int64_t groups;
    double *out;
    uint8_t *zero;
} unit_job;

/* Whether the `count` values, `step` apart, are all zero. */
static inline __attribute__((always_inline)) bool to_unit(const double *x, int64_t count, int64_t step, double *z) {
    double largest[WAYS] = {0}, squares[WAYS] = {0}, top = 0, sum = 0;
    for (int64_t t = 0; t < count; t += WAYS)
        for (int way = 0; way < WAYS; way++) {
            double size = t + way < count ? fabs(x[(t + way) * step]) : 0;
            largest[way] = size > largest[way] ? size : largest[way];
        }
    for (int way = 0; way < WAYS; way++) top = fmax(top, largest[way]);
    double scale = 1 / fmax(top, DBL_MIN);
    for (int64_t t = 0; t < count; t += WAYS)
        for (int way = 0; way < WAYS; way++) {
            double value = t + way < count ? x[(t + way) * step] * scale : 0;
            squares[way] += value * value;
        }
    for (int way = 0; way < WAYS; way++) sum += squares[way];
    double share = sum > 0 ? 1 / sqrt(sum) : 0;
    for (int64_t t = 0; t < count; t++) z[t * step] = x[t * step] * scale * share;
    return top == 0;
}

static mts_status one_series(const void *argument, int64_t i, mts_worker *worker) {
    const unit_job *job = argument;
    const double *x = mts_start(job->series, i);
    double *z = job->out + (x - job->series->values);
    int64_t length = mts_length(job->series, i), width = job->series->width;
    if (job->groups == 1)
        job->zero[i] = to_unit(x, length * width, 1, z);
    else
        for (int64_t j = 0; j < width; j++) job->zero[i * width + j] = to_unit(x + j, length, width, z + j);
    return MTS_OK;
}

mts_status mts_unit_norm(const mts_run *run, const mts_series *series, int64_t groups, double *out, uint8_t *zero) {
    double operations = 6.0 * (double)(mts_longest(series) * series->width);
    return mts_for_batches(run, series->count, operations, 0, one_series, &(unit_job){series, groups, out, zero});
}
