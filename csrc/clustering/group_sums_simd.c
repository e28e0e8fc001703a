/* Sums of rows by label. A task owns a range of columns, so each sum is in row order on any number of threads. */
#include "clustering.h"
#include "rows.h"

enum { TASK_COLS = 512 };

typedef struct {
    const double *values;
    const int64_t *labels;
    int64_t n, width, k;
    double *sums;
} sums_job;

static mts_status task(const void *argument, int64_t index, mts_worker *worker) {
    const sums_job job = *(const sums_job *)argument;
    int64_t first = index * TASK_COLS, cols = mts_min(TASK_COLS, job.width - first);
    for (int64_t g = 0; g < job.k; g++)
        for (int64_t j = 0; j < cols; j++) job.sums[g * job.width + first + j] = 0;
    for (int64_t i = 0; i < job.n; i++)
        add_row(job.values + i * job.width + first, cols, job.sums + job.labels[i] * job.width + first);
    return MTS_OK;
}

mts_status MTS_SIMD(mts_group_sums)(const mts_run *run, const double *values, const int64_t *labels, int64_t n,
                                    int64_t width, int64_t k, double *sums) {
    return mts_for(run, mts_ceil_div(width, TASK_COLS), 0, task, &(sums_job){values, labels, n, width, k, sums});
}
