/* What the elastic kernels of one instruction set offer each other. */
#ifndef MTS_ELASTIC_KERNELS_H
#define MTS_ELASTIC_KERNELS_H

#include "rules.h"
#include "window.h"

#define lanes_layout MTS_SIMD(lanes_layout)
#define lanes_load MTS_SIMD(lanes_load)
#define lanes_costs MTS_SIMD(lanes_costs)
#define lanes_load_gaps MTS_SIMD(lanes_load_gaps)
#define lanes_gap_costs MTS_SIMD(lanes_gap_costs)
#define diagonals_gap_costs MTS_SIMD(diagonals_gap_costs)
#define chords_to_arcs MTS_SIMD(chords_to_arcs)
#define lanes_sweep MTS_SIMD(lanes_sweep)
#define lanes_stretch MTS_SIMD(lanes_stretch)
#define lanes_trace MTS_SIMD(lanes_trace)
#define lanes_path MTS_SIMD(lanes_path)
#define diagonals_layout MTS_SIMD(diagonals_layout)
#define diagonals_sweep MTS_SIMD(diagonals_sweep)
#define diagonals_path MTS_SIMD(diagonals_path)
#define cost_tiles_load MTS_SIMD(cost_tiles_load)
#define cost_tiles MTS_SIMD(cost_tiles)
#define pattern_layout MTS_SIMD(pattern_layout)
#define pattern_sweep MTS_SIMD(pattern_sweep)
#define pattern_path MTS_SIMD(pattern_path)
#define coarse_layout MTS_SIMD(coarse_layout)
#define coarse_window MTS_SIMD(coarse_window)
#define pair_block MTS_SIMD(pair_block)
#define nearest_block MTS_SIMD(nearest_block)
#define order_by_length MTS_SIMD(order_by_length)

/* One part of one series: point t starts at values[t * stride]. */
typedef struct {
    const real *values;
    int64_t length, stride;
    int64_t missing; /* the points with no coordinate at all, if the rule takes gaps */
} points;

/* Whether two points have some coordinate in common. */
static inline bool comparable(const mts_elastic *s, const real *x, const real *y) {
    for (int64_t c = 0; c < s->coordinates; c++)
        if (!isunordered(x[c], y[c])) return true;
    return false;
}

static inline points uncounted_points(const mts_elastic *s, const mts_series *series, int64_t i, int64_t part) {
    const real *start = (const real *)series->values + series->offsets[i] * series->width;
    return (points){start + part * s->width, mts_length(series, i), series->width, 0};
}

static inline points points_of(const mts_elastic *s, const mts_series *series, int64_t i, int64_t part) {
    points x = uncounted_points(s, series, i, part);
    for (int64_t t = 0; takes_gaps(s->rule) && t < x.length; t++)
        x.missing += !comparable(s, x.values + t * x.stride, x.values + t * x.stride);
    return x;
}

static inline double gap_factor(points x, points y) {
    return (double)(x.length + y.length) / (double)(x.length + y.length - x.missing - y.missing);
}

/* From the value of the last cell to the distance. With gaps, the value is scaled up by the share of the points that
 * are there. A path of blank cells alone, which can only be the diagonal, has compared nothing and counts as none. */
static inline double distance_of(const mts_elastic *s, double value, points x, points y) {
    int64_t n = x.length, m = y.length;
    if (takes_gaps(s->rule)) {
        int64_t t = 0;
        while (value == 0 && n == m && t < n && !comparable(s, x.values + t * x.stride, y.values + t * y.stride)) t++;
        if (t == n || x.missing == n || y.missing == m) return INFINITY;
        value *= gap_factor(x, y);
    }
    return finished(s, value, n, m);
}

/* Turn squared chords into the costs of MTS_ARC, in whole vectors. */
void chords_to_arcs(const mts_elastic *s, double *costs, int64_t count);

typedef struct {
    int64_t *times, steps; /* (i, j) for each step, with room for n + m */
    double value;          /* of the last cell */
} traced_path;

/* Long sweeps ask whether to stop about this often. */
enum { CELLS_PER_POLL = 1 << 21 };

/* Each *_layout places a kernel's buffers, for series of up to n and m points, with mts_take. Each *_sweep returns
 * the value of the last cell, not yet `finished`, or anything at all if the worker is stopping. */

/* ---- One series x against several y, one in each lane. ---- */

enum { VECTORS = 2, LANES = VECTORS * VEC_WIDTH, ROWS = 4 };
enum { CHUNK = 36 }; /* the most columns whose costs are worked out together */

#if VEC_WIDTH < 8
typedef uint16_t lane_steps;
#elif VEC_WIDTH < 16
typedef uint32_t lane_steps;
#else
typedef uint64_t lane_steps;
#endif

typedef struct {
    vec part[VECTORS];
} lane_values;

typedef struct {
    const mts_elastic *settings;
    int64_t length[LANES], longest;
    int64_t tabled_for; /* the length of x that lo, hi, any, all and lag were made for, or 0 */
    lane_values *y;     /* number c of point j is y[c * longest + j] */
    int64_t *lacked;    /* room for lanes_gap_costs */
    lane_values *row;   /* the last finished row, after its border cell */
    lane_values *lo, *hi, *lag;
    lane_values limits;  /* for lanes_sweep */
    bool open_begin;     /* with gaps, whether a path may enter the first row at any column */
    mts_span *any, *all; /* the columns of each row that are in some lane's window, and in every lane's */
    lane_steps *steps;   /* lanes_trace: bit l says lane l came diagonally, bit LANES + l that it came from above */
    int64_t *row_start;  /* cell (i, j) is steps[row_start[i] + j] */
} lanes;

void lanes_layout(lanes *group, const mts_elastic *s, int64_t n, int64_t m, uintptr_t *cursor);
void lanes_load(lanes *group, const points *y, int count);
/* costs[j][r], before cost_last, of point r of x against y's point j, for 1 or ROWS points of x and `columns` of y. */
void lanes_costs(const lanes *group, int rows, const real *x, int64_t stride, const lane_values *y, int64_t columns,
                 lane_values (*costs)[ROWS]);
/* With gaps in several coordinates, lanes_load_gaps gives each point of y this many further numbers. */
static inline int64_t gap_planes(const mts_elastic *s) {
    return takes_gaps(s->rule) && s->coordinates > 1 ? s->coordinates + 3 : 0;
}
void lanes_load_gaps(const lanes *group);
/* As lanes_costs with gaps, and after cost_last. */
void lanes_gap_costs(const lanes *group, int rows, const real *x, int64_t stride, const lane_values *y, int64_t columns,
                     lane_values (*costs)[ROWS]);
/* If `limited`, returns false, with no values, as soon as all lanes are sure to end above their `limits`. */
bool lanes_sweep(lanes *group, points x, bool limited, double values[LANES], mts_worker *worker);
/* With gaps and a band, the least that these rows of x add to any path, for rules that have no lag. `spans` is room for
 * one span a row. It loads the group itself. */
void lanes_stretch(lanes *group, points x, mts_span rows, const points *y, int count, mts_span *spans,
                   double bounds[LANES], mts_worker *worker);
/* As lanes_sweep, and allocates group->steps, which the caller frees. Paths are for float64 only. */
mts_status lanes_trace(lanes *group, points x, double values[LANES], mts_worker *worker);
int64_t lanes_path(const lanes *group, int lane, int64_t n, int64_t *path);

/* ---- One pair, along its anti-diagonals. ---- */

enum { DIAGONAL_PAD = 2 * VEC_WIDTH + ROWS + 2 };

typedef struct {
    const real *values; /* those of rows lo - 1 .. hi, of which the first and the last are infinite */
    mts_span rows;
} kept_diagonal;

typedef struct {
    real *x, *y, *lag[2], *diagonal[3];
    real *cost[ROWS], *earlier[ROWS]; /* of the next few anti-diagonals */
    lane_values
        *panels; /* where is_tiled: coordinate c of the LANES points from j on is panels[j / LANES * coordinates + c] */
    real *ring;
    mts_span *rows;
    /* diagonals_path: an entry for each vector of cells. Bit l says that its cell l came diagonally, and bit
     * VEC_WIDTH + l that it came from above. Row i of anti-diagonal k is cell number start[k] + i of them all. */
    uint16_t *steps;
    int64_t *start;
    kept_diagonal *kept; /* if the caller sets these two, a soft rule keeps each anti-diagonal in the table */
    real *table;
} diagonals;

void diagonals_layout(diagonals *buffers, const mts_elastic *s, int64_t n, int64_t m, uintptr_t *cursor);
/* As costs_ahead in diagonals_simd.c, with gaps. */
void diagonals_gap_costs(const mts_elastic *s, const real *x, int64_t n, const real *ys, int64_t shift, int64_t m,
                         mts_span cells, real *const out[ROWS]);
double diagonals_sweep(const diagonals *buffers, const mts_elastic *s, points x, points y, mts_worker *worker);
/* As diagonals_sweep, with the path from its end back to its start. It has no steps unless the value is finite. */
mts_status diagonals_path(const diagonals *buffers, const mts_elastic *s, points x, points y, traced_path *path,
                          mts_worker *worker);

/* A tile of costs has TILE_ROWS rows and LANES columns, and so lies on fewer than TILE_SPAN anti-diagonals. */
enum { TILE_ROWS = VEC_BYTES == 64 ? 8 : 4, TILE_SPAN = TILE_ROWS + LANES, TILED_COORDINATES = 16 };

static inline bool is_tiled(const mts_elastic *s) {
    return s->coordinates >= TILED_COORDINATES && s->cost <= MTS_CHEBYSHEV && !has_earlier_cost(s->rule) &&
           !takes_gaps(s->rule);
}

/* The costs of anti-diagonal k, by row. */
static inline real *tiled_costs(const diagonals *buffers, int64_t n, int64_t k) {
    return buffers->ring + (uint64_t)k % TILE_SPAN * (n + DIAGONAL_PAD);
}

void cost_tiles_load(const diagonals *buffers, int64_t coordinates, points y);
/* Work out the tiles that start on anti-diagonal k, a multiple of TILE_ROWS, whose rows in the window are `cells`. */
void cost_tiles(const diagonals *buffers, const mts_elastic *s, points x, int64_t k, mts_span cells);

/* ---- One pair under a table of moves. ---- */

typedef struct {
    double *y, *total[MTS_REACH + 1], *cost[MTS_REACH + 1];
    int64_t *row_start;
    uint8_t *chosen; /* if not NULL, the move into cell (i, j) goes to chosen[row_start[i] + j] */
    int64_t columns; /* those that the best path spans: fewer than m with an open end */
} pattern;

void pattern_layout(pattern *table, const mts_elastic *s, int64_t n, int64_t m, uintptr_t *cursor);
double pattern_sweep(pattern *table, const mts_elastic *s, points x, points y, mts_worker *worker);
mts_status pattern_path(pattern *table, const mts_elastic *s, points x, points y, traced_path *path,
                        mts_worker *worker);

/* ---- FastDTW's window. ---- */

typedef struct {
    mts_elastic settings; /* with the window found */
    diagonals buffers;
    double *x, *y;
    mts_span *rows;
    int64_t *path;
} coarse;

void coarse_layout(coarse *levels, const mts_elastic *s, int64_t n, int64_t m, uintptr_t *cursor);
mts_status coarse_window(coarse *levels, points x, points y, mts_worker *worker);

/* ---- Ways to fill a block. ---- */

mts_status pair_block(const mts_run *run, const mts_elastic_job *job);
mts_status nearest_block(const mts_run *run, const mts_elastic_job *job, const int64_t *b_order);

/* The positions of the series from the shortest to the longest, to be freed by the caller; NULL if out of memory. */
int64_t *order_by_length(const mts_series *series);

#endif
