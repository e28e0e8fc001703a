/* A tile is cut into parts in which the running covariances stay accurate. Those of a part's diagonals are summed
 * directly at its top and left edges, and then advanced row by row, in strips of columns that fit the first cache. */
#include "neighbors.h"
#include "steps.h"

#define STRIP_VALUES 384 /* columns times channels */
#define LEAST_STRIP 64
#define MOST_UNROLLED 4 /* channels */

typedef struct {
    const mts_profile_job *job;
    const int64_t *tiles;
    int64_t height, breadth; /* the most of any tile */
} tiling;

typedef struct {
    const mts_profile_job *job;
    int64_t top, bottom, left, right;
    double *row_steps, *column_steps; /* (window, steps_size) */
    double *row_limits;               /* (row, size) */
    double *covariances;              /* (channel, diagonals) */
    int64_t diagonals;
    vec *strip;                           /* for each vector of columns: its steps, and then its limit for each size */
    vec *squares, *ranked, *lows, *highs; /* (channel) */
    double *direct;                       /* (2, channel) */
    history *past;
} part;

MTS_INLINE int64_t strip_columns(int64_t width) { return mts_max(LEAST_STRIP, STRIP_VALUES / width / 8 * 8); }

static size_t lay_out(const tiling *t, uintptr_t cursor, part *p) {
    int64_t width = t->job->rows.width, sizes = t->job->sizes, size = steps_size(width);
    p->job = t->job;
    p->diagonals = t->height + t->breadth + VEC_WIDTH;
    p->row_steps = mts_take(&cursor, t->height * size * sizeof(double));
    p->column_steps = mts_take(&cursor, t->breadth * size * sizeof(double));
    p->row_limits = mts_take(&cursor, t->height * sizes * sizeof(double));
    p->covariances = mts_take(&cursor, width * p->diagonals * sizeof(double));
    p->strip = mts_take(&cursor, strip_columns(width) * (size + sizes) * sizeof(double));
    p->squares = mts_take(&cursor, 4 * width * sizeof(vec));
    p->direct = mts_take(&cursor, 2 * width * sizeof(double));
    p->past = mts_take(&cursor, width * sizeof(history));
    return cursor;
}

/* The first column that this row is paired with. It may lie outside the part. */
MTS_INLINE int64_t first_column(const mts_profile_job *job, int64_t row) {
    return job->self_join ? row + job->rows.first - job->columns.first + job->exclusion + 1 : 0;
}

MTS_INLINE double *covariance_at(const part *p, int64_t row, int64_t column) {
    return p->covariances + (column - p->left) + (p->bottom - 1 - row);
}

/* The first row and the first column have no df or dg, so the step into them leaves these sums as they are. */
static bool begin_diagonals(const part *p, mts_worker *worker) {
    const mts_profile_job *job = p->job;
    int64_t below = p->bottom - 1 - p->top, count = below + p->right - p->left;
    for (int64_t c = 0; c < job->rows.width; c++)
        for (int64_t d = 0; d < count + VEC_WIDTH; d++) {
            if (d % 1024 == 1023 && mts_stopping(worker)) return false;
            int64_t row = p->top + mts_max(below - d, 0), column = p->left + mts_max(d - below, 0);
            double sum = 0;
            if (d < count && column >= first_column(job, row))
                sum = sum_of(PRODUCTS, window_at(&job->rows, c, row), window_at(&job->columns, c, column),
                             job->rows.length);
            p->covariances[c * p->diagonals + d] = isnan(sum) ? 0 : sum;
        }
    return true;
}

/* Lanes past the last column are like windows with a NaN. */
static void fill_strip(const part *p, int64_t start, int64_t stop) {
    const mts_profile_job *job = p->job;
    int64_t width = job->rows.width, size = steps_size(width);
    for (int64_t at = 0; at < mts_ceil_div(stop - start, VEC_WIDTH) * VEC_WIDTH; at++) {
        double *lane = (double *)(p->strip + at / VEC_WIDTH * (size + job->sizes)) + at % VEC_WIDTH;
        for (int64_t s = 0; s < job->sizes; s++) lane[(size + s) * VEC_WIDTH] = -INFINITY;
        if (start + at >= stop) {
            for (int64_t f = 0; f < size; f++) lane[f * VEC_WIDTH] = f % FIELDS == BASE ? INFINITY : 0;
            lane[(width * FIELDS + TOTAL_BASE) * VEC_WIDTH] = INFINITY;
            continue;
        }
        for (int64_t f = 0; f < size; f++) lane[f * VEC_WIDTH] = p->column_steps[(start + at - p->left) * size + f];
        if (job->self_join)
            read_limits(job, &job->of_columns, start + at, job->rows.first + p->top, lane + size * VEC_WIDTH,
                        VEC_WIDTH);
    }
}

/* The subsets' scores, from the channels' squared distances. `ranked` is working space. */
MTS_INLINE void score_subsets(int64_t width, int64_t subset, int64_t sizes, const vec *squares, vec *ranked,
                              vec *scores) {
    int64_t most = subset + sizes - 1;
    for (int64_t c = 0; c < width; c++) {
        vec rest = squares[c];
        for (int64_t r = 0; r < mts_min(c, most); r++) {
            vec held = ranked[r];
            ranked[r] = vec_min(held, rest), rest = vec_max(held, rest);
        }
        ranked[c] = rest;
    }
    vec sum = {0};
    for (int64_t r = 0; r < most; r++) {
        sum += vec_sqrt(vec_max(ranked[r], vec_all(0)));
        if (r + 1 >= subset) scores[r + 1 - subset] = sum;
    }
}

/* Offer each other the row and those of a vector of columns whose lowest possible score is below a limit. `squares`
 * has the lower bounds of the channels' squared distances or, without subsets, of their sum. */
static __attribute__((noinline)) void offer_pairs(const part *p, int64_t row, int64_t column, vec *steps) {
    const mts_profile_job *job = p->job;
    int64_t width = job->rows.width, size = steps_size(width), skipped = first_column(job, row) - column;
    const double *own = p->row_steps + (row - p->top) * size;
    double *row_limits = p->row_limits + (row - p->top) * job->sizes, margin = 1 + 4 * direct_error(&job->rows);
    vec *column_limits = steps + size, *lows = p->lows, *highs = p->highs;
    if (job->subset) {
        score_subsets(width, job->subset, job->sizes, p->squares, p->ranked, lows);
        for (int64_t c = 0; c < width; c++)
            p->squares[c] = (p->squares[c] + 2 * (steps[c * FIELDS + SLACK] + own[c * FIELDS + SLACK])) * margin;
        score_subsets(width, job->subset, job->sizes, p->squares, p->ranked, highs);
    } else {
        *lows = *p->squares;
        *highs = (*lows + 2 * (steps[width * FIELDS + TOTAL_SLACK] + own[width * FIELDS + TOTAL_SLACK])) * margin;
    }
    unsigned lanes = 0;
    for (int64_t s = 0; s < job->sizes; s++)
        lanes |= vec_bits(lows[s] < vec_max(column_limits[s], vec_all(row_limits[s])));
    if (skipped > 0) lanes &= ~0u << skipped;
    for (; lanes; lanes &= lanes - 1) {
        int lane = __builtin_ctz(lanes);
        int64_t j = column + lane, row_position = job->rows.first + row, column_position = job->columns.first + j;
        for (int64_t s = 0; s < job->sizes; s++) {
            double low = lows[s][lane], least = key_of(low), key = key_of(highs[s][lane]);
            if (low < row_limits[s] && !avoids(job, &job->of_rows, row, column_position))
                row_limits[s] = offer(job, &job->of_rows, row, s, (candidate){least, key, column_position}, p->direct);
            if (low < column_limits[s][lane] && !avoids(job, &job->of_columns, j, row_position))
                column_limits[s][lane] =
                    offer(job, &job->of_columns, j, s, (candidate){least, key, row_position}, p->direct);
        }
    }
}

/* Advance one row of a strip. The last three arguments are constants, where that is worth a copy of the code. */
MTS_INLINE void advance(const part *p, int64_t row, int64_t start, int64_t stop, int64_t width, bool normalize,
                        bool subsets) {
    const mts_profile_job *job = p->job;
    int64_t size = steps_size(width), subset = job->subset, sizes = subsets ? job->sizes : 1, diagonals = p->diagonals;
    int64_t skipped = mts_max(first_column(job, row) - start, 0) / VEC_WIDTH;
    if (start + skipped * VEC_WIDTH >= stop) return;
    bool unrolled = __builtin_constant_p(width);
    const double *own = p->row_steps + (row - p->top) * size, *row_limits = p->row_limits + (row - p->top) * sizes;
    double kept[MOST_UNROLLED * FIELDS + TOTALS], length = job->rows.length * (1 - direct_error(&job->rows));
    if (unrolled) own = memcpy(kept, own, size * sizeof(double));
    vec few[3 * MOST_UNROLLED], row_limit = vec_all(*row_limits);
    vec *squares = unrolled ? few : p->squares, *ranked = squares + width, *lows = ranked + width;
    vec *steps = p->strip + skipped * (size + sizes);
    double *covariances = covariance_at(p, row, 0);
    for (int64_t column = start + skipped * VEC_WIDTH; column < stop; column += VEC_WIDTH, steps += size + sizes) {
        vec sum = steps[width * FIELDS + TOTAL_BASE] + own[width * FIELDS + TOTAL_BASE];
        for (int64_t c = 0; c < width; c++) {
            const double *a = own + c * FIELDS;
            const vec *b = steps + c * FIELDS;
            double *at = covariances + c * diagonals + column;
            vec covariance = vec_fma(vec_all(a[DF]), b[DG], vec_fma(vec_all(a[DG]), b[DF], vec_load(at)));
            vec_store(at, covariance);
            if (subsets) sum = b[BASE] + a[BASE];
            if (normalize) {
                sum = vec_fma(covariance * b[SCALE], vec_all(-2 * a[SCALE]), sum);
            } else {
                vec means = (a[FIRST] - b[FIRST]) + (a[CENTRE] - b[CENTRE]);
                sum = vec_fma(means * length, means, vec_fma(covariance, vec_all(-2), sum));
            }
            if (subsets) squares[c] = sum;
        }
        unsigned near = 0;
        if (subsets) {
            score_subsets(width, subset, sizes, squares, ranked, lows);
            for (int64_t s = 0; s < sizes; s++)
                near |= vec_bits(lows[s] < vec_max(steps[size + s], vec_all(row_limits[s])));
        } else {
            near = vec_bits(sum < vec_max(steps[size], row_limit));
        }
        if (__builtin_expect(near, 0)) {
            if (!subsets) *p->squares = sum;
            for (int64_t c = 0; subsets && unrolled && c < width; c++) p->squares[c] = squares[c];
            offer_pairs(p, row, column, steps);
            row_limit = vec_all(*row_limits);
        }
    }
}

MTS_INLINE bool sweep(const part *p, int64_t start, int64_t stop, mts_worker *worker, int64_t width, bool normalize,
                      bool subsets) {
    for (int64_t row = p->top; row < p->bottom && first_column(p->job, row) < stop; row++) {
        if ((row - p->top) % 256 == 255 && mts_stopping(worker)) return false;
        advance(p, row, start, stop, width, normalize, subsets);
    }
    return true;
}

static bool sweep_strip(const part *p, int64_t start, int64_t stop, mts_worker *worker) {
    int64_t width = p->job->rows.width;
    bool subsets = p->job->subset;
#define SWEEP(width, normalize)                                                                                        \
    (subsets ? sweep(p, start, stop, worker, width, normalize, true)                                                   \
             : sweep(p, start, stop, worker, width, normalize, false))
    if (!p->job->normalize) return width == 1 ? SWEEP(1, false) : SWEEP(width, false);
    switch (width) {
    case 1: return SWEEP(1, true);
    case 2: return SWEEP(2, true);
    case 3: return SWEEP(3, true);
    case 4: return SWEEP(4, true);
    default: return SWEEP(width, true);
    }
}

static bool join_part(const part *p, mts_worker *worker) {
    const mts_profile_job *job = p->job;
    if (first_column(job, p->top) >= p->right) return true;
    if (mts_stopping(worker) || !begin_diagonals(p, worker)) return false;
    for (int64_t row = p->top; row < p->bottom; row++)
        read_limits(job, &job->of_rows, row, job->columns.first + p->left, p->row_limits + (row - p->top) * job->sizes,
                    1);
    for (int64_t start = p->left, stop; start < p->right; start = stop) {
        stop = mts_min(start + strip_columns(job->rows.width), p->right);
        fill_strip(p, start, stop);
        if (!sweep_strip(p, start, stop, worker)) return false;
    }
    return true;
}

static mts_status join_tile(const void *argument, int64_t index, mts_worker *worker) {
    const tiling *t = argument;
    const mts_profile_job *job = t->job;
    const int64_t *tile = t->tiles + 4 * index;
    part p;
    lay_out(t, (uintptr_t)worker->scratch, &p);
    p.ranked = p.squares + job->rows.width, p.lows = p.ranked + job->rows.width, p.highs = p.lows + job->rows.width;
    for (p.top = tile[0]; p.top < tile[1]; p.top = p.bottom) {
        p.bottom = write_steps(&job->rows, job->normalize, p.top, tile[1], p.past, p.row_steps);
        for (p.left = tile[2]; p.left < tile[3]; p.left = p.right) {
            p.right = write_steps(&job->columns, job->normalize, p.left, tile[3], p.past, p.column_steps);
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
