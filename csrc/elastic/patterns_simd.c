/* DTW under any table of moves, with open ends and the rarer costs (Giorgino, 2009).
 *
 * Row by row: a move from an earlier row is one vector loop over the row, and only the move along the row is
 * sequential. The last few rows of totals and costs are kept in rings, with a margin for moves that leave the table. */
#include <stdlib.h>

#include "kernels.h"

enum { RING = MTS_REACH + 1, MARGIN = 8, START = UINT8_MAX };

static double *take_row(uintptr_t *cursor, int64_t m) {
    return (double *)((uintptr_t)mts_take(cursor, (m + 2 * MARGIN) * sizeof(double)) + MARGIN * sizeof(double));
}

void pattern_layout(pattern *table, const mts_elastic *s, int64_t n, int64_t m, uintptr_t *cursor) {
    *table = (pattern){.y = mts_take(cursor, (m * s->coordinates + MARGIN) * sizeof(double))};
    table->row_start = mts_take(cursor, n * sizeof(int64_t));
    for (int r = 0; r < RING; r++) table->total[r] = take_row(cursor, m), table->cost[r] = take_row(cursor, m);
}

static void fill(double *row, int64_t lo, int64_t hi, double value) {
    for (int64_t j = lo; j < hi; j++) row[j] = value;
}

/* The costs of the point x against a vector of points of y, whose coordinates are m apart. */
MTS_INLINE vec costs(mts_cost kind, const double *x, const double *y, int64_t m, int64_t d) {
    vec total = vec_all(0), other = vec_all(0), zero = vec_all(0);
    for (int64_t c = 0; c < d; c++) {
        vec a = vec_all(x[c]), b = vec_load(y + c * m);
        if (kind == MTS_UNSIGNED_SQUARED) {
            total = cost_next(MTS_SQUARED, total, a - b);
            other = cost_next(MTS_SQUARED, other, a + b);
        } else if (kind == MTS_CANBERRA || kind == MTS_SIGNED_CANBERRA) {
            vec_mask counted = (a != zero) | (b != zero);
            vec scale = kind == MTS_CANBERRA ? vec_abs(a) + vec_abs(b) : vec_abs(a + b);
            total += vec_select(counted, vec_abs(a - b) / scale, zero);
            other += vec_select(counted, vec_all(1), zero);
        } else {
            total = cost_next(kind, total, a - b);
        }
    }
    if (kind == MTS_UNSIGNED_SQUARED) return vec_min(total, other);
    /* The signed form makes up for the terms 0/0 that it leaves out. */
    if (kind == MTS_SIGNED_CANBERRA) return total / (vec_max(other, vec_all(1)) / (double)d);
    return cost_last(kind, total);
}

static void cost_row(const mts_elastic *s, const double *x, const double *y, int64_t m, mts_span span, double *row) {
#define CASE(kind)                                                                                                     \
    case kind:                                                                                                         \
        for (int64_t j = span.lo; j < span.hi; j += VEC_WIDTH)                                                         \
            vec_store(row + j, costs(kind, x, y + j, m, s->coordinates));                                              \
        break;
    switch (effective_cost(s)) {
        CASE(MTS_SQUARED)
        CASE(MTS_EUCLIDEAN)
        CASE(MTS_MANHATTAN)
        CASE(MTS_CHEBYSHEV)
        CASE(MTS_UNSIGNED_SQUARED)
        CASE(MTS_CANBERRA)
        CASE(MTS_SIGNED_CANBERRA)
    case MTS_ARC: break; /* it begins as MTS_SQUARED */
    }
    if (s->cost == MTS_ARC) chords_to_arcs(s, row + span.lo, span.hi - span.lo);
}

static int ring(int64_t i) { return (int)((i + RING) % RING); }

/* Offer the cells of row i the move number `index`; the earlier move wins a tie. */
MTS_INLINE void offer(const pattern *table, const mts_move *move, int terms, int index, int64_t i, mts_span span,
                      bool traced) {
    const double *from = table->total[ring(i - move->rows)] - move->cols, *cost[MTS_REACH] = {0};
    double *row = table->total[ring(i)], weight[MTS_REACH] = {0};
    MTS_EACH (t, terms) {
        cost[t] = table->cost[ring(i - move->term_rows[t])] - move->term_cols[t];
        weight[t] = move->weights[t];
    }
    int64_t j = span.lo;
    for (; !traced && move->rows > 0 && j + VEC_WIDTH <= span.hi; j += VEC_WIDTH) {
        vec total = vec_load(from + j);
        MTS_EACH (t, terms) total += weight[t] * vec_load(cost[t] + j);
        vec_store(row + j, vec_min(total, vec_load(row + j)));
    }
    for (; j < span.hi; j++) {
        double total = from[j];
        MTS_EACH (t, terms) total += weight[t] * cost[t][j];
        if (traced && total < row[j]) table->chosen[table->row_start[i] + j] = (uint8_t)index;
        row[j] = total < row[j] ? total : row[j];
    }
}

/* With an open beginning the window is that of the table with its free row on top. */
static mts_span row_span(const mts_elastic *s, int64_t i, int64_t n, int64_t m) {
    return window_row(&s->window, i + s->open_begin, n + s->open_begin, m);
}

static bool starts_in_corner(const mts_elastic *s) {
    return !s->open_begin || s->n_moves == 1; /* the rigid pattern has no move into the first column */
}

static double last_cell(pattern *table, const mts_elastic *s, const double *row, int64_t n, int64_t m) {
    table->columns = m;
    double least = INFINITY;
    for (int64_t j = 0; s->open_end && j < m; j++) {
        double normalised = row[j] / norm_divisor(s->norm, n, j + 1);
        if (normalised < least) least = normalised, table->columns = j + 1;
    }
    return row[table->columns - 1];
}

double pattern_sweep(pattern *table, const mts_elastic *s, points x, points y, mts_worker *worker) {
    int64_t n = x.length, m = y.length, cells = 0;
    mts_span written[RING];
    for (int64_t c = 0; c < s->coordinates; c++)
        for (int64_t j = 0; j < m; j++) table->y[c * m + j] = y.values[j * y.stride + c];
    fill(table->y, m * s->coordinates, m * s->coordinates + MARGIN, 0);
    for (int r = 0; r < RING; r++) {
        fill(table->total[r], -MARGIN, m, INFINITY);
        fill(table->cost[r], -MARGIN, m, 0);
        written[r] = (mts_span){0, m};
    }
    if (s->open_begin) fill(table->total[ring(-1)], 0, m, 0);
    for (int64_t i = 0; i < n; i++) {
        mts_span span = row_span(s, i, n, m);
        double *row = table->total[ring(i)], *cost = table->cost[ring(i)];
        fill(row, written[ring(i)].lo, written[ring(i)].hi, INFINITY);
        written[ring(i)] = (mts_span){i ? span.lo : 0, mts_max(span.hi, 1)};
        /* Long moves pass through cells outside the window. */
        mts_span passed = {i ? mts_max(span.lo - MTS_REACH, 0) : 0, 1};
        for (int64_t later = i; later < mts_min(i + MTS_REACH, n); later++)
            passed.hi = mts_max(passed.hi, row_span(s, later, n, m).hi);
        if (s->matrix)
            for (int64_t j = passed.lo; j < passed.hi; j++) cost[j] = s->matrix[i * m + j];
        else
            cost_row(s, x.values + i * x.stride, table->y, m, passed, cost);
        if (i == 0 && starts_in_corner(s)) row[0] = cost[0];
        for (int index = 0; index < s->n_moves; index++) { /* a move along the row must be the last */
            const mts_move *move = &s->moves[index];
            if (table->chosen)
                offer(table, move, move->terms, index, i, span, true);
            else
                MTS_EACH (terms, MTS_REACH + 1)
                    if (move->terms == terms) offer(table, move, terms, 0, i, span, false);
        }
        if ((cells += (span.hi - span.lo + MARGIN) * (s->coordinates + s->n_moves)) > CELLS_PER_POLL) {
            if (mts_stopping(worker)) break;
            cells = 0;
        }
    }
    return last_cell(table, s, table->total[ring(n - 1)], n, m);
}

mts_status pattern_path(pattern *table, const mts_elastic *s, points x, points y, traced_path *traced,
                        mts_worker *worker) {
    int64_t cells = 1;
    for (int64_t i = 0; i < x.length; i++) {
        mts_span span = row_span(s, i, x.length, y.length);
        if (i == 0) span.lo = 0;
        table->row_start[i] = cells - span.lo;
        cells += mts_max(span.hi - span.lo, 1);
    }
    if (!(table->chosen = malloc(cells))) return MTS_NO_MEMORY;
    table->chosen[table->row_start[0]] = START;
    traced->value = pattern_sweep(table, s, x, y, worker);
    bool found = traced->value < INFINITY && !mts_stopping(worker);
    int64_t count = 0, *path = traced->times;
    for (int64_t i = x.length - 1, j = table->columns - 1; found && i >= 0;) {
        path[2 * count] = i, path[2 * count++ + 1] = j;
        uint8_t index = table->chosen[table->row_start[i] + j];
        if (index == START) break;
        const mts_move *move = &s->moves[index];
        for (int t = move->terms - 1; t >= 0; t--)
            if ((move->term_rows[t] || move->term_cols[t]) && i >= move->term_rows[t])
                path[2 * count] = i - move->term_rows[t], path[2 * count++ + 1] = j - move->term_cols[t];
        i -= move->rows, j -= move->cols;
    }
    traced->steps = count;
    free(table->chosen);
    return MTS_OK;
}
