#include "batches.h"
#include "ranks.h"

typedef struct {
    const double *values;
    const int64_t *order;
    int64_t length;
    int32_t *twice_ranks;
    double *untied;
} rank_job;

static mts_status task(const void *argument, int64_t c, mts_worker *worker) {
    const rank_job *job = argument;
    int64_t length = job->length;
    const double *x = job->values + c * length;
    const int64_t *order = job->order + c * length;
    int64_t untied = 0;
    for (int64_t first = 0, end = 0; first < length; first = end) {
        for (end++; end < length && x[order[end]] == x[order[first]];) end++;
        for (int64_t k = first; k < end; k++) job->twice_ranks[c * length + order[k]] = (int32_t)(first + end - 1);
        untied += first * (end - first);
    }
    job->untied[c] = (double)untied;
    return MTS_OK;
}

mts_status mts_rank(const mts_run *run, const double *values, const int64_t *order, int64_t channels, int64_t length,
                    int32_t *twice_ranks, double *untied) {
    rank_job job = {values, order, length, twice_ranks, untied};
    return mts_for_batches(run, channels, 3.0 * length, 0, task, &job);
}
