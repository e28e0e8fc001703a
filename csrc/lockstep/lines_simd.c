/* A few rows against any number: vectors run along the coordinates, so nothing is copied and no lane is idle.
 * A single row that is too short for that meets the others transposed in registers, with a pair in each lane. */
#include "tiles.h"
#include "transpose.h"

enum { LINE = 4, VECTORS = 2, LANES = VECTORS * VEC_WIDTH, TASK_COORDINATES = 65536 };

/* Row i against `cols` columns from j on. Each total is the same in all its lanes. */
MTS_INLINE void line(mts_reduction reduction, int cols, const mts_lockstep_job *job, int64_t step, int64_t i,
                     int64_t j) {
    const real *a = job->a + i * job->a_stride, *b = job->b + j * job->b_stride;
    real *out = job->out + i * job->out_stride + j * step;
    int64_t striped = job->width < MTS_STRIPED_WIDTH ? 0 : job->width - job->width % VEC_WIDTH;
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

/* The short row a against LANES rows from b on, by transposed `squares` or else coordinate by coordinate. */
MTS_INLINE void short_line(mts_reduction reduction, const real *a, const real *b, int64_t stride, int64_t width,
                           bool squares, vec total[VECTORS]) {
    const real *rows[VEC_WIDTH];
    MTS_EACH (lane, VEC_WIDTH) rows[lane] = b + lane * stride;
    for (int64_t k = 0; !squares && k < width; k++)
        MTS_EACH (v, VECTORS) {
            vec column = total[v];
            MTS_EACH (lane, VEC_WIDTH) column[lane] = rows[lane][v * VEC_WIDTH * stride + k];
            total[v] = reduce(reduction, total[v], vec_all(a[k]), column);
        }
    for (int64_t k = 0; squares && k < width; k += VEC_WIDTH) {
        int64_t first = mts_min(k, mts_max(width - VEC_WIDTH, 0)); /* the last square may overlap the one before */
        vec square[VECTORS][VEC_WIDTH];
        MTS_EACH (v, VECTORS) load_transposed(rows, v * VEC_WIDTH * stride + first, square[v]);
        MTS_EACH (c, VEC_WIDTH)
            if (first + c >= k && c < width)
                MTS_EACH (v, VECTORS) total[v] = reduce(reduction, total[v], vec_all(a[first + c]), square[v][c]);
    }
}

/* Returns the first of the columns that are too few to fill the lanes. */
MTS_INLINE int64_t short_lines(mts_reduction reduction, const mts_lockstep_job *job, tile_bounds at) {
    int64_t j = at.col0, width = job->width;
    for (; j + LANES <= at.col1; j += LANES) {
        real *out = job->out + j;
        /* A square that is wider than the rows runs on into the next row, so there must be one. */
        bool squares = width >= VEC_WIDTH || (2 * width > VEC_WIDTH && job->b_stride >= width && j + LANES < job->cols);
        vec total[VECTORS];
        MTS_EACH (v, VECTORS) total[v] = job->accumulate ? vec_load(out + v * VEC_WIDTH) : vec_all(0);
        short_line(reduction, job->a, job->b + j * job->b_stride, job->b_stride, width, squares, total);
        MTS_EACH (v, VECTORS) vec_store(out + v * VEC_WIDTH, job->root ? vec_sqrt(total[v]) : total[v]);
    }
    return j;
}

MTS_INLINE void lines(mts_reduction reduction, mts_lockstep_job job, int64_t step, tile_bounds at) {
    int64_t j = job.width < MTS_STRIPED_WIDTH ? short_lines(reduction, &job, at) : at.col0;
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
    int64_t together = job.width < MTS_STRIPED_WIDTH ? LANES : LINE;
    int64_t cols = together * mts_ceil_div(TASK_COORDINATES, together * mts_max(job.width, 1));
    tiling tiles = {&job, mts_max(job.rows, 1), cols, step};
    mts_run chosen = threads_for(run, &job, 1);
    return mts_for(&chosen, tile_count(&tiles), 0, task, &tiles);
}
