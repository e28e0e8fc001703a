/* The loops of clustering: PAM, sums by cluster, the assignment to moved centres, and DBSCAN. */
#ifndef MTS_CLUSTERING_H
#define MTS_CLUSTERING_H

#include "dispatch.h"

/* The distances among n objects: a square, whose rows are the queries, or SciPy's condensed upper triangle. */
typedef struct {
    const double *values;
    int64_t n;
    bool condensed;
} mts_matrix;

/* In a condensed matrix, the distance of i < j is at mts_row_start(n, i) + j. */
static inline int64_t mts_row_start(int64_t n, int64_t i) { return i * (2 * n - i - 3) / 2 - 1; }

static inline double mts_entry(const mts_matrix *d, int64_t i, int64_t j) {
    if (!d->condensed) return d->values[i * d->n + j];
    return i == j ? 0 : d->values[mts_row_start(d->n, mts_min(i, j)) + mts_max(i, j)];
}

typedef struct {
    const double *values; /* rows x cols: a block of a square matrix */
    int64_t rows, cols, stride;
    const int64_t *row_labels, *col_labels;
    double *sums; /* sums[g * sums_stride + i] grows by row i's distances to the columns with label g */
    int64_t sums_stride;
    double *within, *between; /* row i's largest distance to its own label, and its smallest to any other */
} mts_tally_job;

typedef struct {
    const double *points, *centres; /* n and k arrays of groups x width */
    int64_t n, k, groups, width;
    const double *moves;      /* how far each centre has moved */
    const double *old_bounds; /* n x k: the distances before the move, or lower bounds of them */
    const int64_t *old_labels;
    double *bounds, *nearest; /* bounds is exact at each point's nearest centre, and no smaller elsewhere */
    int64_t *labels;
} mts_reassign_job;

/* Choose k medoids, in increasing order, and count the swaps that were made. */
MTS_DECLARE(mts_status, mts_pam, const mts_run *run, const mts_matrix *d, int64_t k, int64_t *medoids, int64_t *swaps);
MTS_DECLARE(mts_status, mts_tally, const mts_run *run, const mts_tally_job *job);
MTS_DECLARE(mts_status, mts_reassign, const mts_run *run, const mts_reassign_job *job);
/* The labels and nearest distances alone, from all distances: the moves and the bounds are not used. `sums` takes, for
 * each run of MTS_RUN_POINTS points, the sum of each centre's members. */
enum { MTS_RUN_POINTS = 1024 };
MTS_DECLARE(mts_status, mts_nearest_centres, const mts_run *run, const mts_reassign_job *job, double *sums);
/* sums[g] = the sum of the rows of the n x width matrix `values` that have label g, for g < k. */
MTS_DECLARE(mts_status, mts_group_sums, const mts_run *run, const double *values, const int64_t *labels, int64_t n,
            int64_t width, int64_t k, double *sums);
/* Clusters from the neighbourhoods neighbours[starts[i] .. starts[i + 1] - 1]; -1 is noise. `stack` has room for n. */
void mts_expand(const int64_t *starts, const int32_t *neighbours, int64_t n, int64_t min_samples, int64_t *labels,
                int64_t *stack);
/* out[i, j] = d[rows[i], cols[j]]. */
mts_status mts_submatrix(const mts_run *run, const mts_matrix *d, const int64_t *rows, int64_t n_rows,
                         const int64_t *cols, int64_t n_cols, double *out);

#define mts_pam(...) MTS_CALL(mts_pam, __VA_ARGS__)
#define mts_tally(...) MTS_CALL(mts_tally, __VA_ARGS__)
#define mts_reassign(...) MTS_CALL(mts_reassign, __VA_ARGS__)
#define mts_nearest_centres(...) MTS_CALL(mts_nearest_centres, __VA_ARGS__)
#define mts_group_sums(...) MTS_CALL(mts_group_sums, __VA_ARGS__)

#endif
