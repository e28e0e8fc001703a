/* Values are scaled by the largest before they are squared, so any scale will do. */
#include <float.h>
#include <math.h>

#include "batches.h"
#include "sbd.h"

enum { WAYS = 4, GROUP = 2 };

typedef struct {
    const mts_series *series;
    int64_t groups;
    double *out;
    uint8_t *zero;
} unit_job;

static inline double larger(double a, double b) { return a > b ? a : b; }
static inline double square(double a) { return a * a; }

/* Each of `group` adjacent columns, of `count` rows that are `step` apart, and whether it is all zero. */
static inline __attribute__((always_inline)) void to_unit(int group, const double *x, int64_t count, int64_t step,
                                                          double *z, uint8_t *zero) {
    double largest[WAYS][GROUP] = {0}, squares[WAYS][GROUP] = {0}, scale[GROUP], share[GROUP];
#define EACH_VALUE(statement)                                                                                          \
    for (int64_t t = 0; t + WAYS <= count; t += WAYS)                                                                  \
        for (int way = 0; way < WAYS; way++)                                                                           \
            for (int j = 0; j < group; j++) statement;                                                                 \
    for (int64_t t = count - count % WAYS, way = 0; t + way < count; way++)                                            \
        for (int j = 0; j < group; j++) statement;
    EACH_VALUE(largest[way][j] = larger(largest[way][j], fabs(x[(t + way) * step + j])))
    for (int j = 0; j < group; j++) {
        double top = 0;
        for (int way = 0; way < WAYS; way++) top = larger(top, largest[way][j]);
        scale[j] = 1 / larger(top, DBL_MIN), zero[j] = top == 0;
    }
    EACH_VALUE(squares[way][j] += square(x[(t + way) * step + j] * scale[j]))
    for (int j = 0; j < group; j++) {
        double sum = 0;
        for (int way = 0; way < WAYS; way++) sum += squares[way][j];
        share[j] = sum > 0 ? 1 / sqrt(sum) : 0;
    }
    for (int64_t t = 0; t < count; t++)
        for (int j = 0; j < group; j++) z[t * step + j] = x[t * step + j] * scale[j] * share[j];
}

static mts_status one_series(const void *argument, int64_t i, mts_worker *worker) {
    const unit_job *job = argument;
    const double *x = mts_start(job->series, i);
    double *z = job->out + (x - job->series->values);
    int64_t length = mts_length(job->series, i), width = job->series->width;
    uint8_t *zero = job->zero + i * job->groups;
    int64_t j = 0;
    if (job->groups == 1) to_unit(1, x, length * width, 1, z, zero + j++);
    for (; j + GROUP <= job->groups; j += GROUP) to_unit(GROUP, x + j, length, width, z + j, zero + j);
    if (j < job->groups) to_unit(1, x + j, length, width, z + j, zero + j);
    return MTS_OK;
}

mts_status mts_unit_norm(const mts_run *run, const mts_series *series, int64_t groups, double *out, uint8_t *zero) {
    double operations = 6.0 * (double)(mts_longest(series) * series->width);
    return mts_for_batches(run, series->count, operations, 0, one_series, &(unit_job){series, groups, out, zero});
}
