/* One series against several, a different pair in each lane.
 *
 * The table is swept in strips of a few rows. A strip loads each point of y and each value of the row above once for
 * all its rows, and holds enough independent chains to hide the latency of the recurrence. Shorter series are padded:
 * their lanes compute harmless extra columns, and each lane reads its own last cell. */
#include <stdlib.h>

#include "kernels.h"
#include "transpose.h"

enum { ROWS_PER_BOUND = 8 };

void lanes_layout(lanes *group, const mts_elastic *s, int64_t n, int64_t m, uintptr_t *cursor) {
    int64_t windowed = s->window.kind == MTS_FULL ? 0 : n;
    *group = (lanes){.settings = s};
    group->y = mts_take(cursor, m * (s->width + gap_planes(s)) * sizeof(lane_values));
    group->lacked = mts_take(cursor, (gap_planes(s) ? s->width : 0) * sizeof(int64_t));
    group->row = mts_take(cursor, (m + 1) * sizeof(lane_values));
    group->lag = mts_take(cursor, (has_lag(s->rule) ? n + m : 0) * sizeof(lane_values));
    group->lo = mts_take(cursor, windowed * sizeof(lane_values));
    group->hi = mts_take(cursor, windowed * sizeof(lane_values));
    group->any = mts_take(cursor, windowed * sizeof(mts_span));
    group->all = mts_take(cursor, windowed * sizeof(mts_span));
    group->row_start = mts_take(cursor, n * sizeof(int64_t));
}

/* Pack the first `count` points, which lie together in memory and fill a vector or more. */
static void load_squares(const lanes *group, const real *const source[LANES], int64_t count) {
    const int64_t width = group->settings->width, pitch = group->longest, size = count * width;
    lane_values *const y = group->y;
    for (int p = 0; p < VECTORS; p++)
        for (int64_t next = 0, j = 0, c = 0; next < size; next += VEC_WIDTH) {
            int64_t first = mts_min(next, size - VEC_WIDTH); /* the last square may overlap the one before */
            if (first < next) j = first / width, c = first % width;
            vec square[VEC_WIDTH];
            load_transposed(source + p * VEC_WIDTH, first, square);
            MTS_EACH (k, VEC_WIDTH) {
                y[c * pitch + j].part[p] = square[k];
                if (++c == width) c = 0, j++;
            }
        }
}

void lanes_load(lanes *group, const points *y, int count) {
    int64_t width = group->settings->width, shortest = INT64_MAX, stride = y[0].stride;
    const real *source[LANES];
    group->longest = 0;
    for (int lane = 0; lane < LANES; lane++) { /* spare lanes repeat the last series */
        const points *own = &y[lane < count ? lane : count - 1];
        if (group->length[lane] != own->length) group->tabled_for = 0;
        group->length[lane] = own->length;
        group->longest = mts_max(group->longest, own->length);
        shortest = mts_min(shortest, own->length);
        source[lane] = own->values;
    }
    int64_t done = stride == width && shortest * width >= VEC_WIDTH ? shortest : 0;
    if (done) load_squares(group, source, done);
    for (int64_t c = 0; c < width; c++) {
        real *restrict packed = (real *)(group->y + c * group->longest + done);
        for (int64_t j = done; j < shortest; j++, packed += LANES)
            MTS_EACH (lane, LANES) packed[lane] = source[lane][j * stride + c];
        for (int64_t j = shortest; j < group->longest; j++, packed += LANES)
            MTS_EACH (lane, LANES) packed[lane] = source[lane][mts_min(j, group->length[lane] - 1) * stride + c];
    }
    if (takes_gaps(group->settings->rule)) lanes_load_gaps(group);
}

static void make_tables(lanes *group, int64_t n) {
    const mts_elastic *s = group->settings;
    const int64_t *length = group->length, m = group->longest;
    const mts_window window = s->window;
    group->tabled_for = n;
    for (int64_t t = 0; has_lag(s->rule) && t < n + m - 1; t++)
        for (int lane = 0; lane < LANES; lane++) {
            int64_t offset = mts_max(t - (m - 1), 1 - length[lane]); /* padding must not read past the weights */
            ((real *)&group->lag[t])[lane] = lag_term(s, offset, n, length[lane]);
        }
    bool alike = true;
    for (int lane = 0; lane < LANES; lane++) alike &= length[lane] == m;
    for (int64_t i = 0; window.kind != MTS_FULL && i < n; i++) {
        mts_span own = {0, 0}, any = {m, i ? group->any[i - 1].hi : 0}, all = {0, m};
        for (int lane = 0; lane < (alike ? 1 : LANES); lane++) {
            if (lane == 0 || length[lane] != length[lane - 1]) {
                own = window_row(&window, i, n, length[lane]);
                any = (mts_span){mts_min(any.lo, own.lo), mts_max(any.hi, own.hi)};
                all = (mts_span){mts_max(all.lo, own.lo), own.hi < length[lane] ? mts_min(all.hi, own.hi) : all.hi};
            }
            ((real *)&group->lo[i])[lane] = (real)own.lo;
            ((real *)&group->hi[i])[lane] = (real)own.hi;
        }
        for (int p = 0; alike && p < VECTORS; p++)
            group->lo[i].part[p] = vec_all((real)own.lo), group->hi[i].part[p] = vec_all((real)own.hi);
        group->any[i] = any;
        group->all[i] = all;
    }
}

static mts_span any_columns(const lanes *group, int64_t i) {
    return group->settings->window.kind == MTS_FULL ? (mts_span){0, group->longest} : group->any[i];
}

/* Infinity in the lanes where the column is not in lo .. hi - 1. Without mask registers, the quickest way for values
 * that are never negative is a maximum with 0 or infinity. */
MTS_INLINE vec windowed(variant v, vec value, vec column, vec lo, vec hi) {
#if VEC_BYTES == 64
    __auto_type from_lo = BY_REAL(_mm512_cmp_pd_mask, _mm512_cmp_ps_mask)(column, lo, _CMP_GE_OQ);
    __auto_type inside = BY_REAL(_mm512_mask_cmp_pd_mask, _mm512_mask_cmp_ps_mask)(from_lo, column, hi, _CMP_LT_OQ);
    return VEC_X86(mask_mov)(vec_all(INFINITY), inside, value);
#else
    vec_mask outside = (column < lo) | (column >= hi);
    return is_soft(v.rule) ? vec_select(outside, vec_all(INFINITY), value)
                           : vec_max(value, (vec)(outside & (vec_mask)vec_all(INFINITY)));
#endif
}

/* What a strip carries from one column to the next. Where only the least predecessor is read, `left` holds the lesser
 * of the left and the diagonal one, which halves the registers. */
typedef struct {
    vec left[ROWS][VECTORS], diagonal[VECTORS];
    vec own[ROWS][VECTORS]; /* with gaps, the values themselves, while `left` has what they show sideways */
    /* With several coordinates, a cell's earlier cost is the cost of its diagonal predecessor, which spares a root in
     * all rows but the first. */
    vec earlier[ROWS][VECTORS];
} frontier;

typedef struct {
    int64_t first; /* the column of entry 0 */
    lane_values cost[CHUNK][ROWS], earlier[CHUNK][ROWS];
} chunk;

MTS_INLINE bool folded(variant v, bool traced) { return reads_only_least(v.rule) && !traced; }

/* Advance the strip that starts at row i over some columns. `masked` is for those outside the window somewhere. */
MTS_INLINE void advance(variant v, int rows, bool masked, bool traced, const lanes *group, points x, int64_t i,
                        mts_span columns, const chunk *costs, frontier *edge) {
    const int64_t width = group->settings->width, pitch = group->longest;
    const real *point = x.values + i * x.stride;
    real replaced[ROWS];
    if (takes_gaps(v.rule) && v.single) {
        MTS_EACH (r, rows) replaced[r] = x_or_infinity(point[r * x.stride]);
        point = replaced, x.stride = 1;
    }
    const lane_values *y = group->y + columns.lo, *lo = group->lo, *hi = group->hi;
    const lane_values *lag = has_lag(v.rule) ? group->lag + i + group->longest - 1 : NULL;
    lane_values *above = group->row + 1;
    lane_steps *steps = traced ? group->steps + group->row_start[i] + columns.lo : NULL;
    cell c = {.alpha = vec_all(group->settings->alpha), .beta = vec_all(group->settings->beta)};
    vec column = vec_all((real)columns.lo);
    for (int64_t j = columns.lo, k = v.single ? 0 : j - costs->first; j < columns.hi; j++, k++, y++) {
        vec diagonal[VECTORS], up[VECTORS], cost_above[VECTORS];
        lane_steps step = 0;
        /* With 16 registers, x is cheaper to load again than to keep in those that the chains need. */
        if (VEC_BYTES < 64) __asm__("" : "+r"(point));
        MTS_EACH (p, VECTORS) {
            diagonal[p] = edge->diagonal[p];
            edge->diagonal[p] = up[p] = above[j].part[p];
            if (takes_gaps(v.rule)) edge->diagonal[p] = vec_abs(up[p]), up[p] = sideways(up[p]);
        }
        MTS_EACH (r, rows)
            MTS_EACH (p, VECTORS) {
                const real *own = point + r * x.stride;
                c.diagonal = diagonal[p], c.up = up[p], c.left = edge->left[r][p];
                c.least = vec_min(folded(v, traced) ? c.left : vec_min(c.diagonal, c.left), c.up);
                c.difference = subtract_aside(vec_all(own[0]), y[0].part[p]);
                c.cost = cost_last(v.cost, v.single ? cost_first(v.cost, c.difference) : costs->cost[k][r].part[p]);
                if (!takes_gaps(v.rule)) /* whose points may be copies of their first number alone */
                    c.x_last = vec_all(own[width - 1]), c.y_last = y[(width - 1) * pitch].part[p];
                if (has_earlier_cost(v.rule) && v.single) {
                    c.earlier_cost = cost_first(v.cost, subtract_aside(vec_all(own[1]), y[pitch].part[p]));
                } else if (has_earlier_cost(v.rule)) {
                    c.earlier_cost = r ? edge->earlier[r][p] : cost_last(v.cost, costs->earlier[k][0].part[p]);
                    if (r) edge->earlier[r][p] = cost_above[p];
                    cost_above[p] = c.cost;
                }
                if (has_second(v.rule)) c.x_second = vec_all(own[1]), c.y_second = y[pitch].part[p];
                if (has_lag(v.rule)) c.lag = lag[r - j].part[p];
                vec value = cell_value(v, &c);
                if (traced) step |= (lane_steps)step_taken(v, &c, value, LANES) << p * VEC_WIDTH;
                if (masked) value = windowed(v, value, column, lo[i + r].part[p], hi[i + r].part[p]);
                diagonal[p] = c.left;
                edge->left[r][p] = folded(v, traced) ? vec_min(value, c.up) : value;
                up[p] = value;
                if (takes_gaps(v.rule)) {
                    diagonal[p] = edge->own[r][p], edge->own[r][p] = value;
                    vec side = sideways_value(v, &c);
                    if (masked) side = windowed(v, side, column, lo[i + r].part[p], hi[i + r].part[p]);
                    edge->left[r][p] = side, up[p] = r < rows - 1 ? side : marked(is_compared(v, &c), value);
                }
            }
        MTS_EACH (p, VECTORS) above[j].part[p] = up[p];
        if (traced) *steps++ = step;
        column += 1;
    }
}

typedef struct {
    mts_span columns; /* those of group->row that hold the last finished row */
    vec border;       /* that row's border cell */
} progress;

MTS_INLINE void strip(variant v, int rows, bool traced, const lanes *group, points x, int64_t i, progress *done) {
    const vec infinity = vec_all(INFINITY);
    mts_span any = {0, group->longest}, all = any;
    if (group->settings->window.kind != MTS_FULL) {
        any = (mts_span){group->any[i].lo, group->any[i + rows - 1].hi};
        all.lo = mts_min(group->all[i + rows - 1].lo, any.hi);
        MTS_EACH (r, rows) all.hi = mts_min(all.hi, group->all[i + r].hi);
        all.hi = mts_max(mts_min(all.hi, any.hi), all.lo);
        for (int64_t j = done->columns.hi; j < any.hi; j++)
            MTS_EACH (p, VECTORS) group->row[j + 1].part[p] = infinity;
    }
    frontier edge;
    MTS_EACH (r, rows) {
        done->border += border_step(v.rule, vec_all(x.values[(i + r) * x.stride + group->settings->width - 1]));
        MTS_EACH (p, VECTORS) edge.own[r][p] = edge.left[r][p] = any.lo ? infinity : done->border;
    }
    MTS_EACH (p, VECTORS) {
        edge.diagonal[p] = group->row[any.lo].part[p];
        if (takes_gaps(v.rule)) edge.diagonal[p] = vec_abs(edge.diagonal[p]);
        group->row[any.lo].part[p] = edge.left[rows - 1][p];
    }
    if (folded(v, traced))
        MTS_EACH (p, VECTORS)
            MTS_EACH (back, rows) {
                int r = rows - 1 - back;
                edge.left[r][p] = vec_min(edge.left[r][p], r ? edge.left[r - 1][p] : edge.diagonal[p]);
            }
    chunk costs;
    if (has_earlier_cost(v.rule) && !v.single && rows > 1 && any.lo < any.hi) {
        const int64_t d = group->settings->coordinates;
        const lane_values *second = group->y + d * group->longest + any.lo;
        lanes_costs(group, rows, x.values + i * x.stride + d, x.stride, second, 1, costs.earlier);
        MTS_EACH (r, rows)
            MTS_EACH (p, VECTORS) edge.earlier[r][p] = cost_last(v.cost, costs.earlier[0][r].part[p]);
    }
    for (int64_t j = any.lo, costed = v.single ? any.hi : j, end; j < any.hi; j = end) {
        if (!v.single && j == costed) {
            const mts_elastic *s = group->settings;
            const real *point = x.values + i * x.stride;
            const lane_values *y = group->y + j, *second = y + s->coordinates * group->longest;
            costs.first = j, costed = any.hi - j <= CHUNK ? any.hi : j + mts_min(CHUNK, (any.hi - j + 1) / 2);
            lanes_costs(group, rows, point, x.stride, y, costed - j, costs.cost);
            if (has_earlier_cost(v.rule))
                lanes_costs(group, 1, point + s->coordinates, x.stride, second, costed - j, costs.earlier);
        }
        end = mts_min(costed, j < all.lo ? all.lo : j < all.hi ? all.hi : any.hi);
        if (j < all.lo || j >= all.hi)
            advance(v, rows, true, traced, group, x, i, (mts_span){j, end}, &costs, &edge);
        else
            advance(v, rows, false, traced, group, x, i, (mts_span){j, end}, &costs, &edge);
    }
    done->columns = any;
}

static bool all_above(const lanes *group, mts_span columns) {
    lane_values least; /* of magnitudes, since gaps.h marks cells by their sign */
    MTS_EACH (p, VECTORS) least.part[p] = vec_abs(group->row[columns.lo].part[p]);
    for (int64_t j = columns.lo; j < columns.hi; j++)
        MTS_EACH (p, VECTORS) least.part[p] = vec_min(least.part[p], vec_abs(group->row[j + 1].part[p]));
    unsigned within = 0;
    MTS_EACH (p, VECTORS) within |= vec_bits(least.part[p] <= group->limits.part[p]);
    return !within;
}

MTS_INLINE bool sweep(variant v, bool traced, const lanes *group, points x, bool limited, double values[LANES],
                      mts_worker *worker) {
    const mts_elastic *s = group->settings;
    progress done = {any_columns(group, 0), vec_all(0)};
    lane_values first[1][ROWS];
    if (refunds_first_cost(v.rule)) lanes_costs(group, 1, x.values, x.stride, group->y, 1, first);
    MTS_EACH (p, VECTORS) {
        vec border = vec_all(0);
        group->row[0].part[p] = refunds_first_cost(v.rule) ? -cost_last(v.cost, first[0][0].part[p]) : border;
        for (int64_t j = 0; j < done.columns.hi; j++) {
            vec step = border_step(v.rule, group->y[(s->width - 1) * group->longest + j].part[p]);
            if (takes_gaps(v.rule) && group->open_begin) step = vec_all(0);
            group->row[j + 1].part[p] = border = has_border(v.rule) ? border + step : step;
        }
    }
    for (int64_t i = 0, cells = 0; i < x.length;) {
        if (!traced && !is_soft(v.rule) && i + ROWS <= x.length) { /* one row of soft cells is work enough */
            strip(v, ROWS, false, group, x, i, &done);
            i += ROWS;
        } else {
            strip(v, 1, traced, group, x, i++, &done);
        }
        if (limited && i % ROWS_PER_BOUND == 0 && all_above(group, done.columns)) return false;
        if ((cells += (done.columns.hi - done.columns.lo) * s->width * LANES) > CELLS_PER_POLL) {
            if (mts_stopping(worker)) break;
            cells = 0;
        }
    }
    for (int lane = 0; lane < LANES; lane++) {
        int64_t m = group->length[lane];
        values[lane] = done.columns.lo < m && m <= done.columns.hi ? ((real *)&group->row[m])[lane] : INFINITY;
        if (takes_gaps(v.rule)) values[lane] = fabs(values[lane]);
    }
    return true;
}

/* Each variant is a function of its own, which keeps the compiler's register allocation at its best. */
#define DEFINE(rule, cost, single)                                                                                     \
    static __attribute__((noinline)) bool sweep_##rule##cost##single(const lanes *group, points x, bool limited,       \
                                                                     double *values, mts_worker *worker) {             \
        if (!MTS_FLOAT32 && !is_soft(rule) && group->steps)                                                            \
            return sweep((variant){rule, cost, single}, true, group, x, false, values, worker);                        \
        return sweep((variant){rule, cost, single}, false, group, x, limited, values, worker);                         \
    }
EACH_VARIANT(DEFINE)

bool lanes_sweep(lanes *group, points x, bool limited, double values[LANES], mts_worker *worker) {
    if (group->tabled_for != x.length) make_tables(group, x.length);
#define CASE(rule, cost, single)                                                                                       \
    case VARIANT_CODE(rule, cost, single): return sweep_##rule##cost##single(group, x, limited, values, worker);
    switch (variant_code(group->settings)) { EACH_VARIANT(CASE) }
    __builtin_trap(); /* is_compiled has refused the rest */
}

#if !MTS_FLOAT32
mts_status lanes_trace(lanes *group, points x, double values[LANES], mts_worker *worker) {
    make_tables(group, x.length);
    int64_t cells = 0;
    for (int64_t i = 0; i < x.length; i++) {
        mts_span columns = any_columns(group, i);
        cells = mts_max(cells, columns.lo);
        group->row_start[i] = cells - columns.lo;
        cells += columns.hi - columns.lo;
    }
    if (!(group->steps = malloc(cells * sizeof(lane_steps)))) return MTS_NO_MEMORY;
    lanes_sweep(group, x, false, values, worker);
    return mts_stopping(worker) ? MTS_INTERRUPTED : MTS_OK;
}

/* The lane's value must be finite. */
int64_t lanes_path(const lanes *group, int lane, int64_t n, int64_t *path) {
    int64_t steps = 0;
    for (int64_t i = n - 1, j = group->length[lane] - 1;;) {
        path[2 * steps] = i, path[2 * steps++ + 1] = j;
        if (!i && !j) return steps;
        STEP_BACK(i, j, group->steps[group->row_start[i] + j] >> lane, LANES);
    }
}
#endif
