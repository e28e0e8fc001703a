/* One pair, with vectors along the anti-diagonals i + j = k, whose cells do not depend on each other.
 *
 * x is stored by coordinate and y likewise but backwards, so both run forwards along an anti-diagonal. Cell i of an
 * anti-diagonal is at position i + 1 of its buffer, between two cells that are border or outside the window.
 *
 * A load across two cache lines takes twice as long, and one across two recent stores must wait for them. So vectors
 * start at rows that are multiples of their width, and the neighbours in the row above are shifted in registers. */
#include <stdlib.h>
#include <string.h>

#include "kernels.h"
#include "transpose.h"

enum { PAD = DIAGONAL_PAD };

/* A buffer with room for `before` numbers ahead of it, the first of which starts a cache line. */
static real *take_after(uintptr_t *cursor, int64_t before, int64_t count) {
    return (real *)((uintptr_t)mts_take(cursor, (before + count) * sizeof(real)) + before * sizeof(real));
}

void diagonals_layout(diagonals *buffers, const mts_elastic *s, int64_t n, int64_t m, uintptr_t *cursor) {
    buffers->table = NULL;
    buffers->x = mts_take(cursor, (n * s->width + PAD) * sizeof(real));
    buffers->y = mts_take(cursor, (PAD + m * s->width + PAD) * sizeof(real));
    for (int ahead = 0; ahead < ROWS; ahead++) {
        buffers->cost[ahead] = mts_take(cursor, (s->coordinates != 1 ? n + PAD : 0) * sizeof(real));
        buffers->earlier[ahead] = mts_take(cursor, (has_earlier_cost(s->rule) ? n + PAD : 0) * sizeof(real));
    }
    buffers->panels =
        mts_take(cursor, (is_tiled(s) ? mts_ceil_div(m, LANES) * s->coordinates : 0) * sizeof(lane_values));
    buffers->ring = mts_take(cursor, (is_tiled(s) ? TILE_SPAN * (n + PAD) : 0) * sizeof(real));
    buffers->steps = NULL;
    buffers->rows = mts_take(cursor, n * sizeof(mts_span));
    for (int parity = 0; parity < 2; parity++) buffers->lag[parity] = take_after(cursor, VEC_WIDTH, (n + m) / 2 + PAD);
    for (int age = 0; age < 3; age++) buffers->diagonal[age] = take_after(cursor, VEC_WIDTH - 1, n + PAD);
}

/* Returns whether the window holds a path. The padding is cleared, since stray subnormal numbers would be slow. */
static bool prepare(const diagonals *buffers, const mts_elastic *s, points x, points y) {
    int64_t n = x.length, m = y.length, reached = 0;
    for (int64_t i = 0; i < n; i++) {
        mts_span span = buffers->rows[i] = window_row(&s->window, i, n, m);
        if (span.lo > reached || span.lo >= span.hi) return false;
        reached = span.hi;
    }
    if (is_tiled(s)) {
        cost_tiles_load(buffers, s->coordinates, y);
        memset(buffers->ring, 0, TILE_SPAN * (n + PAD) * sizeof(real));
    }
    /* Tiles have their own copy of the coordinates, but the gradient of a soft rule reads this one. */
    for (int64_t c = is_tiled(s) && !is_soft(s->rule) ? s->coordinates : 0; c < s->width; c++) {
        for (int64_t i = 0; i < n; i++) buffers->x[c * n + i] = x.values[i * x.stride + c];
        for (int64_t j = 0; j < m; j++) buffers->y[PAD + c * m + m - 1 - j] = y.values[j * y.stride + c];
    }
    if (takes_gaps(s->rule) && s->coordinates == 1) {
        for (int64_t i = 0; i < n; i++) buffers->x[i] = x_or_infinity(buffers->x[i]);
        for (int64_t j = PAD; j < PAD + m; j++) buffers->y[j] = y_or_infinity(buffers->y[j]);
    }
    for (int k = 0; k < PAD; k++) buffers->x[n * s->width + k] = buffers->y[k] = buffers->y[PAD + m * s->width + k] = 0;
    for (int age = 0; age < 3; age++)
        for (int64_t i = 1 - VEC_WIDTH; i < n + PAD; i++) buffers->diagonal[age][i] = INFINITY;
    /* Along an anti-diagonal i - j goes up in twos, so the even and the odd lags each get a table. */
    for (int64_t t = -2 * VEC_WIDTH; has_lag(s->rule) && t < n + m + 2 * VEC_WIDTH; t++)
        buffers->lag[t & 1][t >> 1] = t >= 0 && t < n + m - 1 ? lag_term(s, t - (m - 1), n, m) : 0;
    return reached == m;
}

MTS_INLINE vec costs(variant v, const real *x, int64_t n, const real *y, int64_t m, int64_t coordinates) {
    vec cost = cost_first(v.cost, vec_load(x) - vec_load(y));
    for (int64_t c = 1; !v.single && c < coordinates; c++)
        cost = cost_next(v.cost, cost, vec_load(x + c * n) - vec_load(y + c * m));
    return cost_last(v.cost, cost);
}

/* With several coordinates, loads are the limit. Working out the costs of a few anti-diagonals at once shares those of
 * x, and finds those of y in the nearest cache. Cell i of the first has its point at ys[shift + i]. */
MTS_INLINE void ahead_by(mts_cost cost, const real *x, int64_t n, const real *ys, int64_t shift, int64_t m,
                         int64_t coordinates, mts_span cells, real *const buffers[ROWS]) {
    real *out[ROWS];
    MTS_EACH (ahead, ROWS) out[ahead] = buffers[ahead];
    for (int64_t i = cells.lo; i < cells.hi; i += VEC_WIDTH) {
        const real *y = ys + (shift + i);
        vec total[ROWS];
        MTS_EACH (ahead, ROWS) total[ahead] = cost_first(cost, vec_load(x + i) - vec_load(y - ahead));
        for (int64_t c = 1; c < coordinates; c++)
            MTS_EACH (ahead, ROWS)
                total[ahead] = cost_next(cost, total[ahead], vec_load(x + c * n + i) - vec_load(y + c * m - ahead));
        MTS_EACH (ahead, ROWS) vec_store(out[ahead] + i, cost_last(cost, total[ahead]));
    }
}

static __attribute__((noinline)) void costs_ahead(mts_cost cost, const real *x, int64_t n, const real *ys,
                                                  int64_t shift, int64_t m, int64_t coordinates, mts_span cells,
                                                  real *const out[ROWS]) {
    MTS_EACH (kind, MTS_CHEBYSHEV + 1)
        if (cost == (mts_cost)kind) ahead_by(kind, x, n, ys, shift, m, coordinates, cells, out);
}

/* As costs_ahead, from the user's matrix. Cell i of the first anti-diagonal is in column k - i. */
static void given_ahead(const double *matrix, int64_t n, int64_t m, int64_t k, mts_span cells, real *const out[ROWS]) {
    for (int64_t i = cells.lo; i < cells.hi; i++) {
        int64_t j = k - i;
        if (i < n && j >= 0 && j + 4 * ROWS < m) {
            __builtin_prefetch(matrix + i * m + j + 4 * ROWS - 1);
            MTS_EACH (ahead, ROWS) out[ahead][i] = matrix[i * m + j + ahead];
        } else {
            MTS_EACH (ahead, ROWS)
                out[ahead][i] = i < n && j + ahead >= 0 && j + ahead < m ? matrix[i * m + j + ahead] : 0;
        }
    }
}

MTS_INLINE vec_mask lane_numbers(void) {
    vec_mask numbers = {0};
    MTS_EACH (lane, VEC_WIDTH) numbers[lane] = lane;
    return numbers;
}

/* The cells one row above those of `cells`, which follow those of `*before` and then take their place. */
MTS_INLINE vec row_above(vec *before, vec cells) {
    vec shifted = vec_shuffle(*before, cells, lane_numbers() + (VEC_WIDTH - 1));
    *before = cells;
    return shifted;
}

/* Put `above` before row `first` of an anti-diagonal and `below` after row `last`, whose vector is `end`. */
MTS_INLINE void enclose(real *diagonal, int64_t first, int64_t last, vec end, vec above, vec below) {
    real *head = diagonal + 1 + (first & -VEC_WIDTH), *tail = diagonal + 1 + (last & -VEC_WIDTH);
    end = vec_select(lane_numbers() > (real_bits)(last & (VEC_WIDTH - 1)), below, end);
    vec start = head == tail ? end : vec_load(head);
    vec_store(tail, end);
    vec_store(head, vec_select(lane_numbers() < (real_bits)(first & (VEC_WIDTH - 1)), above, start));
    vec_store(head - VEC_WIDTH, above), vec_store(tail + VEC_WIDTH, below);
}

MTS_INLINE double sweep(variant v, const diagonals *buffers, const mts_elastic *s, points query, int64_t m,
                        mts_worker *worker) {
    const int64_t n = query.length, d = s->coordinates, end = s->width - 1;
    const real *xs = buffers->x, *ys = buffers->y + PAD;
    const mts_span *rows = buffers->rows;
    real *older = buffers->diagonal[0], *old = buffers->diagonal[1], *current = buffers->diagonal[2];
    real top = old[0] = border_step(v.rule, vec_all(ys[end * m + m - 1]))[0];
    real side = old[1] = border_step(v.rule, vec_all(xs[end * n]))[0];
    const bool tiled = !v.single && is_tiled(s);
    vec first_cost =
        refunds_first_cost(v.rule) && !s->matrix && !tiled ? costs(v, xs, n, ys + m - 1, m, d) : vec_all(0);
    if (!MTS_FLOAT32 && !v.single && s->cost == MTS_ARC) chords_to_arcs(s, (double *)&first_cost, 1);
    older[0] = !refunds_first_cost(v.rule) ? 0 : s->matrix ? -fmin(s->matrix[0], DBL_MAX) : -first_cost[0];
    uint16_t *steps = MTS_FLOAT32 || is_soft(v.rule) ? NULL : buffers->steps;
    real *table = buffers->table;
    cell c = {.alpha = vec_all(s->alpha), .beta = vec_all(s->beta)};
    for (int64_t k = 0, first = 0, last = 0, cells = 0; k < n + m - 1; k++) {
        first += first + rows[first].hi <= k;
        last += last + 1 < n && last + 1 + rows[last + 1].lo <= k;
        const int64_t shift = m - 1 - k, from = first & -VEC_WIDTH;
        const real *lag = buffers->lag[shift & 1], *cost = buffers->cost[k % ROWS],
                   *earlier = buffers->earlier[k % ROWS];
        if (tiled) {
            if (k % TILE_ROWS == 0) cost_tiles(buffers, s, query, k, (mts_span){first, last + 1});
            cost = tiled_costs(buffers, n, k);
            if (refunds_first_cost(v.rule) && k == 0) older[0] = -cost[0];
        } else if (!v.single && k % ROWS == 0) {
            mts_span ahead = {from, (mts_min(last + ROWS, n) + VEC_WIDTH - 1) & -VEC_WIDTH};
            if (takes_gaps(v.rule))
                diagonals_gap_costs(s, xs, n, ys, shift, m, ahead, buffers->cost);
            else if (s->matrix)
                given_ahead(s->matrix, n, m, k, ahead, buffers->cost);
            else
                costs_ahead(v.cost, xs, n, ys, shift, m, d, ahead, buffers->cost);
            for (int r = 0; !MTS_FLOAT32 && s->cost == MTS_ARC && r < ROWS; r++)
                chords_to_arcs(s, (double *)buffers->cost[r] + ahead.lo, ahead.hi - ahead.lo);
            if (has_earlier_cost(v.rule))
                costs_ahead(v.cost, xs + d * n, n, ys + d * m, shift, m, d, ahead, buffers->earlier);
        }
        if (steps) buffers->start[k] = (steps - buffers->steps) * VEC_WIDTH - from;
        vec value = vec_all(INFINITY);
        vec old_before = vec_load(old + from + 1 - VEC_WIDTH), older_before = vec_load(older + from + 1 - VEC_WIDTH);
        if (takes_gaps(v.rule)) old_before = sideways(old_before);
        for (int64_t i = from; i <= last; i += VEC_WIDTH) {
            const real *x = xs + i, *y = ys + (shift + i);
            c.left = vec_load(old + i + 1);
            if (takes_gaps(v.rule)) c.left = sideways(c.left);
            c.up = row_above(&old_before, c.left), c.diagonal = row_above(&older_before, vec_load(older + i + 1));
            if (takes_gaps(v.rule)) c.diagonal = vec_abs(c.diagonal);
            c.least = vec_min(vec_min(c.diagonal, c.left), c.up);
            c.cost = v.single ? costs(v, x, n, y, m, 1) : vec_load(cost + i);
            c.difference = vec_load(x) - vec_load(y);
            c.x_last = vec_load(x + end * n), c.y_last = vec_load(y + end * m);
            if (has_earlier_cost(v.rule))
                c.earlier_cost = v.single ? costs(v, x + n, n, y + m, m, 1) : vec_load(earlier + i);
            if (has_second(v.rule)) c.x_second = vec_load(x + n), c.y_second = vec_load(y + m);
            if (has_lag(v.rule)) c.lag = vec_load(lag + (i + (shift >> 1)));
            value = cell_value(v, &c);
            if (__builtin_expect(steps != NULL, 0)) *steps++ = (uint16_t)step_taken(v, &c, value, VEC_WIDTH);
            if (takes_gaps(v.rule)) value = marked(is_compared(v, &c), value);
            vec_store(current + i + 1, value);
        }
        if (k + 1 < m) top += border_step(v.rule, vec_all(ys[end * m + shift - 1]))[0];
        if (k + 1 < n) side += border_step(v.rule, vec_all(xs[end * n + k + 1]))[0];
        enclose(current, first, last, value, vec_all(first == 0 ? top : INFINITY),
                vec_all(last == k ? side : INFINITY));
        if (is_soft(v.rule) && table) {
            buffers->kept[k] = (kept_diagonal){table, {first, last + 1}};
            memcpy(table, current + first, (last - first + 3) * sizeof(real));
            table += last - first + 3;
        }
        real *spare = older;
        older = old, old = current, current = spare;
        if ((cells += (last - first + VEC_WIDTH) * s->width) > CELLS_PER_POLL) {
            if (mts_stopping(worker)) break;
            cells = 0;
        }
    }
    return takes_gaps(v.rule) ? fabs(old[n]) : old[n];
}

#define DEFINE(rule, cost, single)                                                                                     \
    static __attribute__((noinline)) double sweep_##rule##cost##single(const diagonals *buffers, const mts_elastic *s, \
                                                                       points x, int64_t m, mts_worker *worker) {      \
        return sweep((variant){rule, cost, single}, buffers, s, x, m, worker);                                         \
    }
EACH_VARIANT(DEFINE)

double diagonals_sweep(const diagonals *buffers, const mts_elastic *s, points x, points y, mts_worker *worker) {
    if (!prepare(buffers, s, x, y)) return INFINITY;
#define CASE(rule, cost, single)                                                                                       \
    case VARIANT_CODE(rule, cost, single): return sweep_##rule##cost##single(buffers, s, x, y.length, worker);
    switch (variant_code(s)) { EACH_VARIANT(CASE) }
    __builtin_trap(); /* is_compiled has refused the rest */
}

#if !MTS_FLOAT32
static unsigned step_into(const diagonals *traced, int64_t i, int64_t j) {
    uint64_t cell = (uint64_t)(traced->start[i + j] + i);
    return traced->steps[cell / VEC_WIDTH] >> cell % VEC_WIDTH;
}

mts_status diagonals_path(const diagonals *buffers, const mts_elastic *s, points x, points y, traced_path *path,
                          mts_worker *worker) {
    int64_t n = x.length, m = y.length, cells = 0;
    for (int64_t i = 0; i < n; i++) {
        mts_span span = window_row(&s->window, i, n, m);
        cells += span.hi - span.lo;
    }
    diagonals traced = *buffers;
    traced.start = malloc((n + m) * sizeof(int64_t) + (cells / VEC_WIDTH + 2 * (n + m)) * sizeof(uint16_t));
    if (!traced.start) return MTS_NO_MEMORY;
    traced.steps = (uint16_t *)(traced.start + n + m);
    path->value = diagonals_sweep(&traced, s, x, y, worker), path->steps = 0;
    bool stopping = mts_stopping(worker);
    for (int64_t i = n - 1, j = m - 1; path->value < INFINITY && !stopping;) {
        path->times[2 * path->steps] = i, path->times[2 * path->steps++ + 1] = j;
        if (!i && !j) break;
        STEP_BACK(i, j, step_into(&traced, i, j), VEC_WIDTH);
    }
    free(traced.start);
    return stopping ? MTS_INTERRUPTED : MTS_OK;
}
#endif
