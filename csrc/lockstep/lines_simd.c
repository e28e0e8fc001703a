/* A few rows against any number: vectors run along the coordinates, so nothing is copied and no lane is idle. */
#include "tiles.h"

enum { LINE = 4, TASK_COORDINATES = 65536 };

/* Row i against `cols` columns from j on. Each total is the same in all its lanes. */
MTS_INLINE void line(mts_reduction reduction, int cols, const mts_lockstep_job *job, int64_t step, int64_t i,
                     int64_t j) {
    const real *a = job->a + i * job->a_stride, *b = job->b + j * job->b_stride;
    real *out = job->out + i * job->out_stride + j * step;
    int64_t striped = job->width - job->width % VEC_WIDTH;
    vec total[LINE];
    MTS_EACH (c, cols) total[c] = vec_all(job->accumulate ? out[c * step] : 0);
    for (int64_t first = 0; first < striped; first += DEPTH) {
        vec stripes[LINE] = {0};
        for (int64_t k = first; k < mts_min(first + DEPTH, striped); k += VEC_WIDTH)
            MTS_EACH (c, cols)
                stripes[c] = reduce(reduction, stripes[c], vec_load(a + k), vec_load(b + c * job->b_stride + k));
        MTS_EACH (c, cols)
            MTS_EACH (lane, VEC_WIDTH) total[c] = merge(reduction, total[c], vec_all(stripes[c][lane]));
    }
    for (int64_t k = striped; k < job->width; k++)
        MTS_EACH (c, cols) total[c] = reduce(reduction, total[c], vec_all(a[k]), vec_all(b[c * job->b_stride + k]));
    MTS_EACH (c, cols) out[c * step] = job->root ? sqrt(total[c][0]) : total[c][0];
}

MTS_INLINE void lines(mts_reduction reduction, mts_lockstep_job job, int64_t step, tile_bounds at) {
    int64_t j = at.col0;
    for (; j + LINE <= at.col1; j += LINE)
        for (int64_t i = at.row0; i < at.row1; i++) line(reduction, LINE, &job, step, i, j);
    for (; j < at.col1; j++)
        for (int64_t i = at.row0; i < (job.upper ? mts_min(at.row1, j) : at.row1); i++)
            line(reduction, 1, &job, step, i, j);
}

static mts_status task(const void *argument, int64_t index, mts_worker *worker) {
    const tiling *tiles = argument;
    WITH_REDUCTION(tiles->job->reduction, lines, *tiles->job, tiles->out_step, tile_at(tiles, index));
    return MTS_OK;
}

mts_status MTS_SIMD(mts_reduce_lines)(const mts_run *run, const mts_lockstep_job *given) {
    mts_lockstep_job job = *given;
    int64_t step = job.rows > job.cols ? transpose(&job) : 1;
    tiling tiles = {&job, mts_max(job.rows, 1), LINE * mts_ceil_div(TASK_COORDINATES, LINE * job.width), step};
    mts_run chosen = threads_for(run, &job, 1);
    return mts_for(&chosen, tile_count(&tiles), 0, task, &tiles);
}
