/* Elastic distances: recurrences over the table of all pairs of times of two series.
 *
 * rules.h says what a cell computes and window.h which cells there are. Three kernels fill the table: lanes_simd.c
 * (a different pair in each vector lane), diagonals_simd.c (one pair, along its anti-diagonals) and patterns_simd.c
 * (any step pattern, from a table of moves). The first two give the same bits. */
#ifndef MTS_ELASTIC_H
#define MTS_ELASTIC_H

#include "dispatch.h"

typedef enum {
    MTS_SYMMETRIC1,
    MTS_SYMMETRIC2,
    MTS_WEIGHTED,
    MTS_FRECHET,
    MTS_TIMED_FRECHET,
    MTS_SUMMED_FRECHET,
    MTS_EDIT,
    MTS_ERP,
    MTS_MSM,
    MTS_TWE,
    MTS_PATTERN
} mts_rule;

/* The cost of matching two points. The last three are for MTS_PATTERN only. */
typedef enum {
    MTS_SQUARED,
    MTS_EUCLIDEAN,
    MTS_MANHATTAN,
    MTS_CHEBYSHEV,
    MTS_UNSIGNED_SQUARED,
    MTS_CANBERRA,
    MTS_SIGNED_CANBERRA
} mts_cost;

typedef enum { MTS_NO_NORM, MTS_NORM_N, MTS_NORM_M, MTS_NORM_SUM, MTS_NORM_LONGER } mts_norm;
typedef enum { MTS_FULL, MTS_WIDENED, MTS_SAKOE_CHIBA, MTS_SLANTED, MTS_ITAKURA, MTS_LISTED } mts_window_kind;

typedef struct {
    int64_t lo, hi; /* columns lo .. hi - 1 */
} mts_span;

typedef struct {
    mts_window_kind kind;
    double size;          /* the radius; at most 2^53 */
    double slope;         /* MTS_WIDENED: the steepest slope of a parallelogram, or 0 for none */
    const mts_span *rows; /* MTS_LISTED */
} mts_window;

enum { MTS_MOST_MOVES = 9, MTS_REACH = 3 };

/* A move from (i - rows, j - cols) to (i, j), which adds the weighted costs of some of the cells on its way. */
typedef struct {
    int rows, cols, terms;
    int term_rows[MTS_REACH], term_cols[MTS_REACH];
    double weights[MTS_REACH];
} mts_move;

typedef struct {
    mts_rule rule;
    mts_cost cost;
    mts_window window;
    /* A row of a series holds `parts` points, which are warped apart and whose distances are summed. A point has
     * `width` numbers: `coordinates` to compare, then whatever else the rule needs. */
    int64_t parts, width, coordinates;
    double alpha, beta;    /* the rule's parameters */
    const double *weights; /* MTS_WEIGHTED: indexed by 2|i - j| - max(n, m), so this points into the table */
    mts_norm norm;
    bool normalize, root, open_begin, open_end;
    int n_moves;
    mts_move moves[MTS_MOST_MOVES];
    int64_t coarse_radius; /* FastDTW's radius, or -1 for the exact distance */
} mts_elastic;

typedef struct {
    const mts_elastic *settings;
    mts_series a, b;
    double *out; /* a.count x b.count; infinity where there is no path */
    bool upper;
    /* If given, a coordinates x coordinates matrix W for each series: the cost of a pair is |W_a d|^2 + |W_b d|^2. */
    const double *a_factors, *b_factors;
    /* If given, the k smallest distances so far of each of a; a pair that cannot join them may get DBL_MAX. */
    const double *nearest;
    int64_t k;
} mts_elastic_job;

/* The members of one partial sum in mts_warp_onto. */
enum { MTS_MEMBERS_PER_SUM = 16 };

MTS_DECLARE(mts_status, mts_elastic_block, const mts_run *run, const mts_elastic_job *job);

/* The path of part `part` of the first series of a and of b, as (i, j) from its end back to its start. `path` has
 * room for n + m steps. */
MTS_DECLARE(mts_status, mts_elastic_path, const mts_run *run, const mts_elastic_job *job, int64_t part, int64_t *path,
            int64_t *steps);

/* Align each series of b with the first of a, and put their distances in `out`. `raw` has b's lengths. Each run of
 * members adds the raw rows matched with each time to its own (n, raw->width) slice of `sums`, and counts them in its
 * (n, parts) slice of `counts`. */
MTS_DECLARE(mts_status, mts_warp_onto, const mts_run *run, const mts_elastic_job *job, const mts_series *raw,
            double *sums, double *counts);

#define mts_elastic_block(...) MTS_CALL(mts_elastic_block, __VA_ARGS__)
#define mts_elastic_path(...) MTS_CALL(mts_elastic_path, __VA_ARGS__)
#define mts_warp_onto(...) MTS_CALL(mts_warp_onto, __VA_ARGS__)

#endif
