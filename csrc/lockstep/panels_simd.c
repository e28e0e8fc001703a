/* Many rows against many, laid out like a matrix product: one pair in each lane, against a transposed panel of b. */
#include "tiles.h"
#include "transpose.h"

enum { ROWS = 4, VECTORS = 2, LANES = VECTORS * VEC_WIDTH, NARROW_PANEL_REALS = 16384 / REAL_BYTES };
enum { TASK_ROWS = 480, TASK_COLS = 96, TASKS_PER_THREAD = 6 };

/* Some coordinates of some columns, transposed. */
typedef struct {
    const real *panels;
    int64_t first, depth, col0, col1;
    int64_t striped; /* how many of the coordinates are in stripes */
    bool resume, root;
} slab;

MTS_INLINE void add_coordinate(mts_reduction reduction, int rows, const real *a, int64_t stride, const vec *column,
                               vec total[ROWS][VECTORS]) {
    MTS_EACH (r, rows)
        MTS_EACH (v, VECTORS) total[r][v] = reduce(reduction, total[r][v], vec_all(a[r * stride]), column[v]);
}

/* `rows` rows from i on against the panel of the columns from j on. */
MTS_INLINE void tile(mts_reduction reduction, int rows, const mts_lockstep_job *job, int64_t step, const slab *s,
                     int64_t i, int64_t j) {
    const real *a = job->a + i * job->a_stride + s->first;
    const vec *panel = (const vec *)(s->panels + (j - s->col0) * s->depth);
    real *out = job->out + i * job->out_stride + j * step, partial[ROWS][LANES];
    int64_t lanes = mts_min(LANES, s->col1 - j);
    bool whole = lanes == LANES && step == 1;
    vec total[ROWS][VECTORS];
    MTS_EACH (r, rows) {
        real *row = out + r * job->out_stride;
        if (s->resume && !whole)
            for (int64_t c = 0; c < LANES; c++) partial[r][c] = row[mts_min(c, lanes - 1) * step];
        MTS_EACH (v, VECTORS)
            total[r][v] = s->resume ? vec_load((whole ? row : partial[r]) + v * VEC_WIDTH) : vec_all(0);
    }
    for (int offset = 0; s->striped && offset < VEC_WIDTH; offset++) {
        vec stripe[ROWS][VECTORS] = {0};
        for (int64_t k = offset; k < s->striped; k += VEC_WIDTH, panel += VECTORS)
            add_coordinate(reduction, rows, a + k, job->a_stride, panel, stripe);
        MTS_EACH (r, rows)
            MTS_EACH (v, VECTORS) total[r][v] = merge(reduction, total[r][v], stripe[r][v]);
    }
    for (int64_t k = s->striped; k < s->depth; k++, panel += VECTORS)
        add_coordinate(reduction, rows, a + k, job->a_stride, panel, total);
    MTS_EACH (r, rows) {
        real *row = out + r * job->out_stride;
        MTS_EACH (v, VECTORS)
            vec_store((whole ? row : partial[r]) + v * VEC_WIDTH, s->root ? vec_sqrt(total[r][v]) : total[r][v]);
        if (!whole)
            for (int64_t c = 0; c < lanes; c++) row[c * step] = partial[r][c];
    }
}

MTS_INLINE void pack_coordinate(const real *source[LANES], int64_t k, vec *panel) {
    MTS_EACH (v, VECTORS) {
        vec column = {0};
        MTS_EACH (lane, VEC_WIDTH) column[lane] = source[v * VEC_WIDTH + lane][k];
        panel[v] = column;
    }
}

/* Coordinates k .. k + VEC_WIDTH - 1, which go `apart` places from each other. */
MTS_INLINE void pack_square(const real *source[LANES], int64_t k, vec *panel, int64_t apart) {
    MTS_EACH (v, VECTORS) {
        vec square[VEC_WIDTH];
        load_transposed(source + v * VEC_WIDTH, k, square);
        MTS_EACH (c, VEC_WIDTH) panel[c * apart * VECTORS + v] = square[c];
    }
}

/* A panel holds the coordinates in the order in which they are added. */
static void pack(const mts_lockstep_job *job, const slab *s, vec *restrict panel) {
    const int64_t depth = s->depth, stripe = s->striped / VEC_WIDTH, stride = job->b_stride;
    for (int64_t j = s->col0; j < s->col1; j += LANES, panel += depth * VECTORS) {
        const real *source[LANES], *row = job->b + j * stride + s->first;
        if (j + LANES <= job->cols)
            MTS_EACH (lane, LANES) source[lane] = row + lane * stride;
        else
            MTS_EACH (lane, LANES) source[lane] = row + mts_min(lane, job->cols - 1 - j) * stride;
        int64_t k = 0;
        for (; k + VEC_WIDTH <= depth; k += VEC_WIDTH)
            pack_square(source, k, panel + (stripe ? k / VEC_WIDTH : k) * VECTORS, stripe ? stripe : 1);
        for (; k < depth; k++) pack_coordinate(source, k, panel + k * VECTORS);
    }
}

MTS_INLINE void strip(mts_reduction reduction, int rows, const mts_lockstep_job *job, int64_t step, const slab *s,
                      int64_t i) {
    int64_t skipped = job->upper ? mts_max(0, i + 1 - s->col0) / LANES * LANES : 0;
    for (int64_t j = s->col0 + skipped; j < s->col1; j += LANES) tile(reduction, rows, job, step, s, i, j);
}

MTS_INLINE void strips(mts_reduction reduction, mts_lockstep_job job, int64_t step, slab s, int64_t i, int64_t end) {
    for (; i + ROWS <= end; i += ROWS) strip(reduction, ROWS, &job, step, &s, i);
    for (; i < end; i++) strip(reduction, 1, &job, step, &s, i);
}

static mts_status task(const void *argument, int64_t index, mts_worker *worker) {
    const tiling *tiles = argument;
    const mts_lockstep_job *job = tiles->job;
    tile_bounds at = tile_at(tiles, index);
    if (at.row1 <= at.row0) return MTS_OK;
    for (int64_t first = 0; first == 0 || first < job->width; first += DEPTH) {
        if (first && first % (16 * DEPTH) == 0 && mts_stopping(worker)) break;
        slab s = {.panels = worker->scratch, .first = first, .depth = mts_min(DEPTH, job->width - first)};
        s.striped = job->width < MTS_STRIPED_WIDTH ? 0 : s.depth - s.depth % VEC_WIDTH;
        s.resume = first || job->accumulate, s.root = job->root && first + DEPTH >= job->width;
        s.col0 = at.col0, s.col1 = at.col1;
        pack(job, &s, worker->scratch);
        WITH_REDUCTION(job->reduction, strips, *job, tiles->out_step, s, at.row0, at.row1);
    }
    return MTS_OK;
}

mts_status MTS_SIMD(mts_reduce_panels)(const mts_run *run, const mts_lockstep_job *given) {
    mts_lockstep_job job = *given;
    int64_t step = job.cols < VEC_WIDTH && job.rows > job.cols ? transpose(&job) : 1;
    int64_t depth = mts_max(1, mts_min(job.width, DEPTH));
    int64_t cols = mts_min(job.cols, mts_max(TASK_COLS, NARROW_PANEL_REALS / depth));
    tiling tiles = {&job, TASK_ROWS, LANES * mts_max(1, mts_ceil_div(cols, LANES)), step};
    mts_run chosen = threads_for(run, &job, 1);
    /* Few long rows need smaller tasks to occupy the threads. Columns go first: each task transposes its own. */
    while (chosen.threads > 1 && tiles.rows > 4 * ROWS && tile_count(&tiles) < TASKS_PER_THREAD * chosen.threads) {
        if (tiles.cols > LANES)
            tiles.cols = mts_ceil_div(tiles.cols / 2, LANES) * LANES;
        else if (tile_count(&tiles) < chosen.threads)
            tiles.rows /= 2;
        else
            break;
    }
    return mts_for(&chosen, tile_count(&tiles), tiles.cols * depth * sizeof(real), task, &tiles);
}
