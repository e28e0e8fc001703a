/* The running covariances of a part of a tile, advanced a few rows at a time through a strip of its columns. */
#ifndef MTS_PROFILE_SWEEP_H
#define MTS_PROFILE_SWEEP_H

#include "neighbors.h"
#include "steps.h"

#define ROWS 8    /* the most that advance together */
#define VECTORS 2 /* of columns */
#define COLUMNS (VECTORS * VEC_WIDTH)
#define MOST_UNROLLED 4 /* channels */

typedef struct {
    const mts_profile_job *job;
    int64_t top, bottom, left, right;
    int64_t start, stop;                 /* the columns of the strip */
    double *row_steps, *column_steps;    /* (window, steps_size) */
    double *row_limits;                  /* (row, size) */
    double *group_limits;                /* (size): the largest of the rows in hand */
    candidate *row_lists, *column_lists; /* (row, size, k) and (column of the strip, size, k) */
    double *covariances;                 /* (channel, diagonals) */
    int64_t diagonals;
    vec *strip;        /* for each vector of columns: its steps, and then its limit for each size */
    vec *squares;      /* (ROWS, VECTORS, channel) */
    vec *carried;      /* (channel, ROWS) */
    vec *lows, *highs; /* (channel) */
    double *direct;    /* (2, channel) */
    history *past;
} part;

/* Subsets are first ruled out for a whole group at once, so they gain from a tall one. Sums must fit the registers. */
MTS_INLINE int group_rows(bool subsets) { return subsets ? ROWS : ROWS / 2; }

/* The first column that this row is paired with. It may lie outside the part. */
MTS_INLINE int64_t first_column(const mts_profile_job *job, int64_t row) {
    return job->self_join ? row + job->rows.first - job->columns.first + job->exclusion + 1 : 0;
}

/* The last group of rows may reach past the bottom, and the last vector of columns past the right. */
MTS_INLINE double *covariance_at(const part *p, int64_t row, int64_t column) {
    return p->covariances + (column - p->left) + (p->bottom - 1 - row) + ROWS;
}

/* The last lane of `before`, and then all but the last of `v`. */
MTS_INLINE vec shifted(vec before, vec v) {
#if VEC_WIDTH == 8
    return (vec)_mm512_alignr_epi64((__m512i)v, (__m512i)before, 7);
#elif VEC_WIDTH == 4
    return _mm256_shuffle_pd(_mm256_permute2f128_pd(before, v, 0x21), v, 5);
#else
    return (vec){before[1], v[0]};
#endif
}

#if VEC_WIDTH == 8
#define bits_below(a, b) ((unsigned)_mm512_cmp_pd_mask(a, b, _CMP_LT_OQ))
#else
#define bits_below(a, b) vec_bits((a) < (b))
#endif

/* Up to 0.2% below the square root, and several times quicker. The exponent is halved to estimate the reciprocal
 * root, and a step of Newton's method never ends above that. */
MTS_INLINE vec root_from_below(vec x) {
    typedef uint64_t words __attribute__((vector_size(sizeof(vec))));
    vec reciprocal = (vec)(0x5fe6eb50c7b537a9 - ((words)vec_abs(x) >> 1)), root = x * reciprocal;
    return root * vec_max(vec_fma(root * reciprocal, vec_all(-0.5), vec_all(1.5 - 1e-9)), vec_all(0.5));
}

/* Sort the `most` smallest of the channels' squared distances to the front, with none below 0. */
MTS_INLINE void rank_channels(int64_t width, int64_t most, const vec *squares, vec *ranked) {
    for (int64_t c = 0; c < width; c++) {
        vec rest = vec_max(squares[c], vec_all(0));
        for (int64_t r = 0; r < (__builtin_constant_p(width) ? c : mts_min(c, most)); r++) {
            vec held = ranked[r];
            ranked[r] = vec_min(held, rest), rest = vec_max(held, rest);
        }
        ranked[c] = rest;
    }
}

/* The scores of the subsets of 1, 2, ... channels. */
static void score_subsets(const mts_profile_job *job, const vec *squares, vec *scores) {
    int64_t most = job->subset + job->sizes - 1;
    rank_channels(job->rows.width, most, squares, scores);
    vec sum = {0};
    for (int64_t r = 0; r < most; r++) scores[r] = sum += vec_sqrt(scores[r]);
}

/* Whether a subset of some size may be below the row's limit or a column's. */
MTS_INLINE unsigned subsets_near(const part *p, int64_t width, const vec *squares, const double *row_limits,
                                 const vec *column_limits) {
    int64_t skipped = p->job->subset - 1, most = skipped + p->job->sizes;
    vec registers[MOST_UNROLLED], *ranked = __builtin_constant_p(width) ? registers : p->lows, sum = {0};
    unsigned near = 0;
    rank_channels(width, most, squares, ranked);
#pragma GCC unroll 4
    for (int64_t c = 0; c < width; c++) {
        if (c == most) break;
        sum += root_from_below(ranked[c]);
        if (c >= skipped)
            near |= bits_below(sum, vec_max(column_limits[c - skipped], vec_all(row_limits[c - skipped])));
    }
    return near;
}

MTS_INLINE double offer(owner o, int64_t size, candidate *lists, candidate entrant, int64_t next) {
    int64_t k = o.job->k;
    enter(o, size, lists + size * k, k, entrant);
    return limit_of(lists[size * k + k - 1], next);
}

MTS_INLINE int highest_bit(unsigned bits) { return 31 - __builtin_clz(bits); }

/* Offer each other the rows from `top` on and the columns from `left` on, where the lowest possible score is below a
 * limit. `near` has a bit for each row and vector to look at, and `p->squares` the lower bounds of their channels'
 * squared distances or, without subsets, of the sum. A smooth recording improves a list step after step, so the last
 * pairs go first. */
MTS_INLINE void offer_pairs(const part *p, int64_t top, int64_t left, vec *strip, unsigned near, bool subsets) {
    const mts_profile_job *job = p->job;
    int64_t width = job->rows.width, size = steps_size(width), sizes = subsets ? job->sizes : 1, each = sizes * job->k;
    double margin = 1 + 4 * direct_error(&job->rows);
    for (int at; near; near ^= 1u << at) {
        at = highest_bit(near);
        int64_t row = top + at / VECTORS, column = left + at % VECTORS * VEC_WIDTH;
        int64_t skipped = mts_min(mts_max(first_column(job, row) - column, 0), VEC_WIDTH);
        const double *own = p->row_steps + (row - p->top) * size;
        double *row_limits = p->row_limits + (row - p->top) * sizes;
        vec *steps = strip + at % VECTORS * (size + sizes), *column_limits = steps + size;
        vec *squares = p->squares + at * width, *lows = squares, high, *highs = &high;
        if (subsets) {
            if (!subsets_near(p, width, squares, row_limits, column_limits)) continue; /* the limits may have fallen */
            score_subsets(job, squares, p->lows);
            for (int64_t c = 0; c < width; c++)
                squares[c] = (squares[c] + 2 * (steps[c * FIELDS + SLACK] + own[c * FIELDS + SLACK])) * margin;
            score_subsets(job, squares, p->highs);
            lows = p->lows + job->subset - 1, highs = p->highs + job->subset - 1;
        } else {
            high = (*lows + 2 * (steps[width * FIELDS + TOTAL_SLACK] + own[width * FIELDS + TOTAL_SLACK])) * margin;
        }
        for (int64_t s = 0; s < sizes; s++) {
            vec low = lows[s], least = keys_of(low), most = keys_of(highs[s]);
            unsigned lanes = ~0u << skipped;
            while ((lanes &= bits_below(low, vec_all(row_limits[s])))) {
                int lane = highest_bit(lanes);
                owner o = {job, true, row, p->direct};
                candidate entrant = {least[lane], most[lane], job->columns.first + column + lane};
                if (!avoids(o, entrant.position))
                    row_limits[s] =
                        offer(o, s, p->row_lists + (row - p->top) * each, entrant, job->columns.first + left);
                lanes ^= 1u << lane;
            }
            for (lanes = bits_below(low, column_limits[s]) & ~0u << skipped; lanes; lanes &= lanes - 1) {
                int lane = __builtin_ctz(lanes);
                owner o = {job, false, column + lane, p->direct};
                candidate entrant = {least[lane], most[lane], job->rows.first + row};
                if (!avoids(o, entrant.position))
                    column_limits[s][lane] =
                        offer(o, s, p->column_lists + (o.index - p->start) * each, entrant, job->rows.first + top);
            }
        }
    }
}

static __attribute__((noinline)) void offer_near(const part *p, int64_t top, int64_t left, vec *strip, unsigned near) {
    if (p->job->subset)
        offer_pairs(p, top, left, strip, near, true);
    else
        offer_pairs(p, top, left, strip, near, false);
}

MTS_INLINE unsigned any_near(int rows, vec sums[ROWS][VECTORS], const double *row_limits, const vec *column_limits,
                             int64_t stride) {
    unsigned near = 0;
    MTS_EACH (r, rows) {
        vec least = sums[r][0];
        MTS_EACH (v, VECTORS - 1) least = vec_min(least, sums[r][v + 1]);
        near |= bits_below(least, vec_all(row_limits[r]));
    }
    MTS_EACH (v, VECTORS) {
        vec least = sums[0][v];
        MTS_EACH (r, rows - 1) least = vec_min(least, sums[r + 1][v]);
        near |= bits_below(least, column_limits[v * stride]);
    }
    return near;
}

/* Add one channel's part of the lower bound of the squared distances between a row and a vector of columns. */
MTS_INLINE vec add_channel(vec sum, const double *a, const vec *b, vec covariance, bool normalize, double length) {
    if (normalize) return vec_fma(covariance, b[SCALE] * a[ROW_SCALE], sum);
    vec means = (a[FIRST] - b[FIRST]) + (a[CENTRE] - b[CENTRE]);
    return vec_fma(means * length, means, vec_fma(covariance, vec_all(-2), sum));
}

/* Advance a group of rows from `row` on. A row takes its covariances from the one above, shifted by a lane, so only the
 * first and the last touch memory. The last three arguments are constants, where that is worth a copy of the code. */
MTS_INLINE void advance(const part *p, int64_t row, int64_t width, bool normalize, bool subsets) {
    const mts_profile_job *job = p->job;
    const int rows = group_rows(subsets);
    int64_t size = steps_size(width), sizes = subsets ? job->sizes : 1, stride = size + sizes, diagonals = p->diagonals;
    int64_t skipped = mts_max(first_column(job, row) - p->start, 0) / COLUMNS, stop = p->stop;
    int64_t column = p->start + skipped * COLUMNS, total = width * FIELDS + TOTAL_BASE;
    const double *own = p->row_steps + (row - p->top) * size, *row_limits = p->row_limits + (row - p->top) * sizes;
    double length = job->rows.length * (1 - direct_error(&job->rows)), *covariances = covariance_at(p, row, column);
    vec registers[ROWS], *carried = __builtin_constant_p(width) && width == 1 ? registers : p->carried;
    vec *steps = p->strip + skipped * VECTORS * stride, *squares = p->squares;
    for (int64_t c = 0; c < width; c++)
        MTS_EACH (r, rows - 1) carried[c * rows + r] = vec_all(covariances[c * diagonals - r - 1]);
    for (int64_t s = 0; subsets && s < sizes; s++) {
        p->group_limits[s] = row_limits[s];
        for (int r = 1; r < rows; r++)
            if (row_limits[r * sizes + s] > p->group_limits[s]) p->group_limits[s] = row_limits[r * sizes + s];
    }
    for (; column < stop; column += COLUMNS, covariances += COLUMNS, steps += VECTORS * stride) {
        vec sums[ROWS][VECTORS];
        MTS_EACH (r, rows)
            MTS_EACH (v, VECTORS) sums[r][v] = steps[v * stride + total] + own[r * size + total];
        for (int64_t c = 0; c < width; c++) {
            vec covariance[VECTORS], b[VECTORS][FIELDS];
            MTS_EACH (v, VECTORS) {
                covariance[v] = vec_load(covariances + c * diagonals + v * VEC_WIDTH);
                MTS_EACH (f, FIELDS) b[v][f] = steps[v * stride + c * FIELDS + f];
            }
            MTS_EACH (r, rows) {
                double a[FIELDS];
                MTS_EACH (f, FIELDS) a[f] = own[r * size + c * FIELDS + f];
                MTS_EACH (v, VECTORS) {
                    covariance[v] += vec_fma(vec_all(a[DF]), b[v][DG], a[DG] * b[v][DF]);
                    vec sum = subsets ? b[v][BASE] + a[BASE] : sums[r][v];
                    sum = add_channel(sum, a, b[v], covariance[v], normalize, length);
                    *(subsets ? squares + (r * VECTORS + v) * width + c : sums[r] + v) = sum;
                }
                if (r == rows - 1) break;
                vec before = carried[c * rows + r];
                MTS_EACH (v, VECTORS) {
                    vec here = covariance[v];
                    covariance[v] = shifted(before, here), before = here;
                }
                carried[c * rows + r] = before;
            }
            MTS_EACH (v, VECTORS) vec_store(covariances + c * diagonals + v * VEC_WIDTH - (rows - 1), covariance[v]);
        }
        unsigned near = 0; /* a bit for each row and vector */
        if (subsets) {
            for (int v = 0; v < VECTORS; v++) {
                const vec *column_limits = steps + v * stride + size;
                vec few[MOST_UNROLLED], *least = __builtin_constant_p(width) ? few : p->highs;
                for (int64_t c = 0; c < width; c++) {
                    least[c] = squares[v * width + c];
                    MTS_EACH (r, rows - 1) least[c] = vec_min(least[c], squares[((r + 1) * VECTORS + v) * width + c]);
                }
                if (!subsets_near(p, width, least, p->group_limits, column_limits)) continue;
                for (int r = 0, at = v; r < rows; r++, at += VECTORS)
                    near |= (subsets_near(p, width, squares + at * width, row_limits + r * sizes, column_limits) != 0)
                            << at;
            }
        } else if (__builtin_expect(any_near(rows, sums, row_limits, steps + size, stride), 0)) {
            MTS_EACH (at, rows * VECTORS) {
                vec limits = vec_max(steps[at % VECTORS * stride + size], vec_all(row_limits[at / VECTORS]));
                squares[at * width] = sums[at / VECTORS][at % VECTORS];
                near |= (bits_below(sums[at / VECTORS][at % VECTORS], limits) != 0) << at;
            }
        }
        if (__builtin_expect(near, 0)) offer_near(p, row, column, steps, near);
    }
    for (int64_t c = 0; c < width; c++)
        MTS_EACH (r, rows - 1) covariances[c * diagonals - r - 1] = carried[c * rows + r][VEC_WIDTH - 1];
}

MTS_INLINE bool sweep(const part *p, mts_worker *worker, int64_t width, bool normalize, bool subsets) {
    for (int64_t row = p->top; row < p->bottom && first_column(p->job, row) < p->stop; row += group_rows(subsets)) {
        if ((row - p->top) % 256 == 0 && mts_stopping(worker)) return false;
        advance(p, row, width, normalize, subsets);
    }
    return true;
}

/* Returns false if it was interrupted. */
static bool sweep_strip(const part *p, mts_worker *worker) {
    int64_t width = p->job->rows.width;
#define SWEEP(width, normalize)                                                                                        \
    (p->job->subset ? sweep(p, worker, width, normalize, true) : sweep(p, worker, width, normalize, false))
    if (!p->job->normalize) return width == 1 ? SWEEP(1, false) : SWEEP(width, false);
    switch (width) {
    case 1: return SWEEP(1, true);
    case 2: return SWEEP(2, true);
    case 3: return SWEEP(3, true);
    case 4: return SWEEP(4, true);
    default: return SWEEP(width, true);
    }
}

#endif
