/* What silhouettes and Dunn's index need of a block of distances, with one row in each lane. */
#include "clustering.h"
#include "simd.h"

enum { VECTORS = 2, LANES = VECTORS * VEC_WIDTH, TASK_ROWS = 64 };

static void tally_lanes(const mts_tally_job *job, int64_t first) {
    const double *rows = job->values + first * job->stride;
    int64_t stride = job->stride, sums_stride = job->sums_stride;
    double labels[LANES];
    for (int lane = 0; lane < LANES; lane++) labels[lane] = (double)job->row_labels[first + lane];
    vec own[VECTORS], within[VECTORS], between[VECTORS];
    MTS_EACH (v, VECTORS) {
        int64_t row = first + v * VEC_WIDTH;
        own[v] = vec_load(labels + v * VEC_WIDTH);
        within[v] = vec_load(job->within + row);
        between[v] = vec_load(job->between + row);
    }
    for (int64_t j = 0; j < job->cols; j++) {
        int64_t label = job->col_labels[j];
        double *sums = job->sums + label * sums_stride + first;
        MTS_EACH (v, VECTORS) {
            vec d = vec_all(0);
            MTS_EACH (lane, VEC_WIDTH) d[lane] = rows[(v * VEC_WIDTH + lane) * stride + j];
            vec_store(sums + v * VEC_WIDTH, vec_load(sums + v * VEC_WIDTH) + d);
            vec_mask same = (vec_mask)(own[v] == vec_all((double)label));
            within[v] = vec_max(within[v], vec_select(same, d, vec_all(0)));
            between[v] = vec_min(between[v], vec_select(same, vec_all(INFINITY), d));
        }
    }
    MTS_EACH (v, VECTORS) {
        vec_store(job->within + first + v * VEC_WIDTH, within[v]);
        vec_store(job->between + first + v * VEC_WIDTH, between[v]);
    }
}

static void tally_row(const mts_tally_job *job, int64_t i) {
    for (int64_t j = 0; j < job->cols; j++) {
        double d = job->values[i * job->stride + j];
        bool same = job->col_labels[j] == job->row_labels[i];
        job->sums[job->col_labels[j] * job->sums_stride + i] += d;
        if (same && d > job->within[i]) job->within[i] = d;
        if (!same && d < job->between[i]) job->between[i] = d;
    }
}

static mts_status task(const void *argument, int64_t index, mts_worker *worker) {
    const mts_tally_job job = *(const mts_tally_job *)argument;
    int64_t i = index * TASK_ROWS, end = mts_min(i + TASK_ROWS, job.rows);
    for (; i + LANES <= end; i += LANES) tally_lanes(&job, i);
    for (; i < end; i++) tally_row(&job, i);
    return MTS_OK;
}

mts_status MTS_SIMD(mts_tally)(const mts_run *run, const mts_tally_job *job) {
    return mts_for(run, mts_ceil_div(job->rows, TASK_ROWS), 0, task, job);
}
