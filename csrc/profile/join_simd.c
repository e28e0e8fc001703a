/* A tile is cut into parts in which the running covariances stay accurate. Those of a part's diagonals are summed
 * directly at its top and left edges, and then advanced in strips of columns that fit the first cache. */
#include "sweep.h"

#define STRIP_VALUES 512 /* columns times channels */
#define LEAST_STRIP 64

typedef struct {
    const mts_profile_job *job;
    const int64_t *tiles;
    int64_t height, breadth; /* the most of any tile */
} tiling;

MTS_INLINE int64_t strip_columns(int64_t width) {
    return mts_max(LEAST_STRIP, STRIP_VALUES / width / COLUMNS * COLUMNS);
}

static size_t lay_out(const tiling *t, uintptr_t cursor, part *p) {
    int64_t width = t->job->rows.width, sizes = t->job->sizes, size = steps_size(width), each = sizes * t->job->k;
    p->job = t->job;
    p->diagonals = t->height + t->breadth + ROWS + COLUMNS;
    p->row_steps = mts_take(&cursor, (t->height + ROWS) * size * sizeof(double));
    p->column_steps = mts_take(&cursor, (t->breadth + COLUMNS) * size * sizeof(double));
    p->row_limits = mts_take(&cursor, (t->height + ROWS) * sizes * sizeof(double));
    p->group_limits = mts_take(&cursor, sizes * sizeof(double));
    p->row_lists = mts_take(&cursor, t->height * each * sizeof(candidate));
    p->column_lists = mts_take(&cursor, mts_min(strip_columns(width), t->breadth) * each * sizeof(candidate));
    p->covariances = mts_take(&cursor, width * p->diagonals * sizeof(double));
    p->strip = mts_take(&cursor, strip_columns(width) * (size + sizes) * sizeof(double));
    p->squares = mts_take(&cursor, VECTORS * ROWS * width * sizeof(vec));
    p->carried = mts_take(&cursor, ROWS * width * sizeof(vec));
    p->lows = mts_take(&cursor, width * sizeof(vec));
    p->highs = mts_take(&cursor, width * sizeof(vec));
    p->direct = mts_take(&cursor, 2 * width * sizeof(double));
    p->past = mts_take(&cursor, width * sizeof(history));
    return cursor;
}

/* The first row and the first column have no df or dg, so the step into them leaves these sums as they are. */
static bool begin_diagonals(const part *p, mts_worker *worker) {
    const mts_profile_job *job = p->job;
    int64_t below = p->bottom - 1 - p->top, count = below + p->right - p->left;
    for (int64_t c = 0; c < job->rows.width; c++)
        for (int64_t d = -ROWS; d < count + COLUMNS; d++) {
            if (d % 256 == 0 && mts_stopping(worker)) return false;
            int64_t row = p->top + mts_max(below - d, 0), column = p->left + mts_max(d - below, 0);
            double sum = 0;
            if (d >= 0 && d < count && column >= first_column(job, row))
                sum = sum_of(PRODUCTS, window_at(&job->rows, c, row), window_at(&job->columns, c, column),
                             job->rows.length);
            covariance_at(p, row, column)[c * p->diagonals] = isnan(sum) ? 0 : sum;
        }
    return true;
}

static bool join_strip(const part *p, mts_worker *worker) {
    const mts_profile_job *job = p->job;
    int64_t size = steps_size(job->rows.width), each = job->sizes * job->k, count = p->stop - p->start;
    int64_t top = job->rows.first + p->top, bottom = job->rows.first + p->bottom;
    for (int64_t at = 0; at < mts_ceil_div(count, COLUMNS) * COLUMNS; at++) {
        double *lane = (double *)(p->strip + at / VEC_WIDTH * (size + job->sizes)) + at % VEC_WIDTH;
        for (int64_t f = 0; f < size; f++) lane[f * VEC_WIDTH] = p->column_steps[(p->start + at - p->left) * size + f];
        for (int64_t s = 0; s < job->sizes; s++) lane[(size + s) * VEC_WIDTH] = -INFINITY;
        if (job->self_join && at < count)
            copy_lists((owner){job, false, p->start + at, p->direct}, top, p->column_lists + at * each,
                       lane + size * VEC_WIDTH, VEC_WIDTH);
    }
    if (!sweep_strip(p, worker)) return false;
    for (int64_t at = 0; job->self_join && at < count; at++)
        merge_lists((owner){job, false, p->start + at, p->direct}, p->column_lists + at * each, top,
                    mts_min(bottom, job->columns.first + p->start + at));
    return true;
}

static bool join_part(part *p, mts_worker *worker) {
    const mts_profile_job *job = p->job;
    int64_t height = p->bottom - p->top, each = job->sizes * job->k, first = job->columns.first;
    if (first_column(job, p->top) >= p->right) return true;
    if (!begin_diagonals(p, worker)) return false;
    for (int64_t at = 0; at < height; at++)
        copy_lists((owner){job, true, p->top + at, p->direct}, first + p->left, p->row_lists + at * each,
                   p->row_limits + at * job->sizes, 1);
    for (int64_t at = 0; at < ROWS * job->sizes; at++) p->row_limits[height * job->sizes + at] = -INFINITY;
    for (p->start = p->left; p->start < p->right; p->start = p->stop) {
        p->stop = mts_min(p->start + strip_columns(job->rows.width), p->right);
        if (!join_strip(p, worker)) return false;
    }
    for (int64_t at = 0; at < height; at++) {
        if (at % 64 == 63 && mts_stopping(worker)) return false;
        merge_lists((owner){job, true, p->top + at, p->direct}, p->row_lists + at * each,
                    first + mts_max(p->left, first_column(job, p->top + at)), first + p->right);
    }
    return true;
}

static mts_status join_tile(const void *argument, int64_t index, mts_worker *worker) {
    const tiling *t = argument;
    const mts_profile_job *job = t->job;
    const int64_t *tile = t->tiles + 4 * index;
    int64_t width = job->rows.width, size = steps_size(width);
    part p;
    lay_out(t, (uintptr_t)worker->scratch, &p);
    for (p.top = tile[0]; p.top < tile[1]; p.top = p.bottom) {
        p.bottom = write_steps(&job->rows, job->normalize, p.top, tile[1], p.past, p.row_steps);
        write_padding(width, ROWS, p.row_steps + (p.bottom - p.top) * size);
        for (p.left = tile[2]; p.left < tile[3]; p.left = p.right) {
            p.right = write_steps(&job->columns, job->normalize, p.left, tile[3], p.past, p.column_steps);
            write_padding(width, COLUMNS, p.column_steps + (p.right - p.left) * size);
            if (!join_part(&p, worker)) return MTS_OK;
        }
    }
    return MTS_OK;
}

mts_status MTS_SIMD(mts_join_tiles)(const mts_run *run, const mts_profile_job *job, const int64_t *tiles,
                                    int64_t count) {
    tiling t = {job, tiles, 0, 0};
    for (const int64_t *tile = tiles; tile < tiles + 4 * count; tile += 4)
        t.height = mts_max(t.height, tile[1] - tile[0]), t.breadth = mts_max(t.breadth, tile[3] - tile[2]);
    return mts_for(run, count, lay_out(&t, 0, &(part){0}), join_tile, &t);
}
