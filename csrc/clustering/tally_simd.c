/* What silhouettes and Dunn's index need of a block of distances, with one row in each lane. */
#include "clustering.h"
#include "transpose.h"

enum { TASK_ROWS = 64, PREFETCHED = 96 /* columns ahead */ };

/* What the lanes have gathered so far. */
typedef struct {
    vec label, within, between;
} extremes;

MTS_INLINE void add_column(extremes *own, vec d, int64_t label, double *sums) {
    vec_store(sums, vec_load(sums) + d);
    vec_mask same = (vec_mask)(own->label == vec_all((double)label));
    own->within = vec_max(own->within, vec_select(same, d, vec_all(0)));
    own->between = vec_min(own->between, vec_select(same, vec_all(INFINITY), d));
}

static void tally_lanes(const mts_tally_job *job, int64_t first) {
    const int64_t *labels = job->col_labels, cols = job->cols, sums_stride = job->sums_stride;
    const double *rows[VEC_WIDTH];
    double *sums = job->sums + first;
    double own_labels[VEC_WIDTH];
    MTS_EACH (lane, VEC_WIDTH) {
        rows[lane] = job->values + (first + lane) * job->stride;
        own_labels[lane] = (double)job->row_labels[first + lane];
    }
    extremes own = {vec_load(own_labels), vec_load(job->within + first), vec_load(job->between + first)};
    int64_t j = 0;
    for (; j + VEC_WIDTH <= cols; j += VEC_WIDTH) {
        vec square[VEC_WIDTH];
        MTS_EACH (lane, VEC_WIDTH) __builtin_prefetch(rows[lane] + mts_min(j + PREFETCHED, cols - 1));
        load_transposed(rows, j, square);
        MTS_EACH (c, VEC_WIDTH) add_column(&own, square[c], labels[j + c], sums + labels[j + c] * sums_stride);
    }
    for (; j < cols; j++) {
        vec d = vec_all(0);
        MTS_EACH (lane, VEC_WIDTH) d[lane] = rows[lane][j];
        add_column(&own, d, labels[j], sums + labels[j] * sums_stride);
    }
    vec_store(job->within + first, own.within);
    vec_store(job->between + first, own.between);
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
    for (; i + VEC_WIDTH <= end; i += VEC_WIDTH) tally_lanes(&job, i);
    for (; i < end; i++) tally_row(&job, i);
    return MTS_OK;
}

mts_status MTS_SIMD(mts_tally)(const mts_run *run, const mts_tally_job *job) {
    return mts_for(run, mts_ceil_div(job->rows, TASK_ROWS), 0, task, job);
}
