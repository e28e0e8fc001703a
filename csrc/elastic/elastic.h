/* Elastic distances: recurrences over the table of all pairs of times of two series.
 *
 * rules.h says what a cell computes and window.h which cells there are. Three kernels fill the table: lanes_simd.c
 * (a different pair in each vector lane), diagonals_simd.c (one pair, along its anti-diagonals) and patterns_simd.c
 * (any step pattern, from a table of moves). The first two give the same bits. */
#ifndef MTS_ELASTIC_H
#define MTS_ELASTIC_H

#include "dispatch.h"
#include "named_enum.h"

#define MTS_RULES(X)                                                                                                   \
    X(MTS_SYMMETRIC1, "symmetric1")                                                                                    \
    X(MTS_SYMMETRIC2, "symmetric2")                                                                                    \
    X(MTS_WEIGHTED, "weighted")                                                                                        \
    X(MTS_AROW, "arow")                                                                                                \
    X(MTS_WEIGHTED_AROW, "weighted_arow")                                                                              \
    X(MTS_FRECHET, "frechet")                                                                                          \
    X(MTS_TIMED_FRECHET, "timed_frechet")                                                                              \
    X(MTS_SUMMED_FRECHET, "summed_frechet")                                                                            \
    X(MTS_EDIT, "edit")                                                                                                \
    X(MTS_ERP, "erp")                                                                                                  \
    X(MTS_MSM, "msm")                                                                                                  \
    X(MTS_TWE, "twe")                                                                                                  \
    X(MTS_AMERCED, "amerced")                                                                                          \
    X(MTS_AMERCED_AROW, "amerced_arow")                                                                                \
    X(MTS_SOFT, "soft")                                                                                                \
    X(MTS_GAK, "gak")                                                                                                  \
    X(MTS_PATTERN, "pattern")
MTS_NAMED_ENUM(mts_rule, MTS_RULES)

/* The cost of matching two points. The last three are for MTS_PATTERN only. */
#define MTS_COSTS(X)                                                                                                   \
    X(MTS_SQUARED, "sqeuclidean")                                                                                      \
    X(MTS_EUCLIDEAN, "euclidean")                                                                                      \
    X(MTS_MANHATTAN, "manhattan")                                                                                      \
    X(MTS_CHEBYSHEV, "chebyshev")                                                                                      \
    X(MTS_ARC, "arc")                                                                                                  \
    X(MTS_UNSIGNED_SQUARED, "unsigned_sqeuclidean")                                                                    \
    X(MTS_CANBERRA, "canberra")                                                                                        \
    X(MTS_SIGNED_CANBERRA, "signed_canberra")
MTS_NAMED_ENUM(mts_cost, MTS_COSTS)

#define MTS_NORMS(X)                                                                                                   \
    X(MTS_NO_NORM, "none")                                                                                             \
    X(MTS_NORM_N, "N")                                                                                                 \
    X(MTS_NORM_M, "M")                                                                                                 \
    X(MTS_NORM_SUM, "N+M")                                                                                             \
    X(MTS_NORM_LONGER, "longer")
MTS_NAMED_ENUM(mts_norm, MTS_NORMS)

#define MTS_WINDOWS(X)                                                                                                 \
    X(MTS_FULL, "full")                                                                                                \
    X(MTS_WIDENED, "widened")                                                                                          \
    X(MTS_SAKOE_CHIBA, "sakoechiba")                                                                                   \
    X(MTS_SLANTED, "slantedband")                                                                                      \
    X(MTS_ITAKURA, "itakura")                                                                                          \
    X(MTS_LISTED, NULL)
MTS_NAMED_ENUM(mts_window_kind, MTS_WINDOWS)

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
    double diameter;       /* MTS_ARC: of the sphere, on a copy of which, with the diameter 1, the points lie */
    /* If given, the n x m local costs of the one pair, for a path. Its points then have no coordinates, and the cost is
     * MTS_MANHATTAN, which takes no root. */
    const double *matrix;
    mts_norm norm;
    bool normalize, root, open_begin, open_end;
    int n_moves;
    mts_move moves[MTS_MOST_MOVES];
    int64_t coarse_radius; /* FastDTW's radius, or -1 for the exact distance */
} mts_elastic;

typedef struct {
    const mts_elastic *settings; /* which must pass is_compiled (variants.h) */
    mts_series a, b;
    double *out; /* a.count x b.count; infinity where there is no path */
    bool upper;
    /* If given, a coordinates x coordinates matrix W for each series: the cost of a pair is |W_a d|^2 + |W_b d|^2. */
    const double *a_factors, *b_factors;
    /* If given, the k smallest distances so far of each of a; a pair that cannot join them may get DBL_MAX. */
    const double *nearest;
    int64_t k;
    /* If given as well, a distance for each of b: a pair that is no farther is wanted, whatever its row has. */
    const double *column_limits;
} mts_elastic_job;

/* The members of one partial sum in mts_warp_onto. */
enum { MTS_MEMBERS_PER_SUM = 16 };

MTS_DECLARE(mts_status, mts_elastic_block, const mts_run *run, const mts_elastic_job *job);
/* The same where the values of a and b are floats, for a job that is not `one_pair_at_a_time`. */
MTS_DECLARE(mts_status, mts_elastic_block_float32, const mts_run *run, const mts_elastic_job *job);

static inline bool one_pair_at_a_time(const mts_elastic_job *job) {
    return job->settings->rule == MTS_PATTERN || job->settings->coarse_radius >= 0 || job->a_factors;
}

/* The path of part `part` of the first series of a and of b, as (i, j) from its end back to its start. `path` has
 * room for n + m steps. The part's distance is added to out[0]. */
MTS_DECLARE(mts_status, mts_elastic_path, const mts_run *run, const mts_elastic_job *job, int64_t part, int64_t *path,
            int64_t *steps);

/* Align each series of b with the first of a, and put their distances in `out`. `raw` has b's lengths. Each run of
 * members adds the raw rows matched with each time to its own (n, raw->width) slice of `sums`, and counts them in its
 * (n, parts) slice of `counts`. */
MTS_DECLARE(mts_status, mts_warp_onto, const mts_run *run, const mts_elastic_job *job, const mts_series *raw,
            double *sums, double *counts);

/* Under a soft rule and a full or widened window, put the value of series i of a against series i of b in out[i]. A
 * collection of one series stands at every position. If there are `gradients`, they get soft-DTW's with respect to
 * each pair's first series, one after another. */
MTS_DECLARE(mts_status, mts_soft_pairs, const mts_run *run, const mts_elastic_job *job, double *gradients);

#define mts_soft_pairs(...) MTS_CALL(mts_soft_pairs, __VA_ARGS__)
#define mts_elastic_block(...) MTS_CALL(mts_elastic_block, __VA_ARGS__)
#define mts_elastic_block_float32(...) MTS_CALL(mts_elastic_block_float32, __VA_ARGS__)
#define mts_elastic_path(...) MTS_CALL(mts_elastic_path, __VA_ARGS__)
#define mts_warp_onto(...) MTS_CALL(mts_warp_onto, __VA_ARGS__)

#endif
