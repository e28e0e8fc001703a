/* The distances built on each series' principal components. */
#ifndef MTS_REDUCTION_H
#define MTS_REDUCTION_H

#include "dispatch.h"

/* Rows of `width` doubles, and the increasing rows or columns of the result that they belong to. */
typedef struct {
    const double *values;
    const int64_t *positions;
    int64_t count;
} mts_placed_rows;

/* With `weights`, Eros: a row is k unit vectors of length k. Without, the PCA similarity factor: a row is a rank-k
 * covariance, packed so as to keep its norm, and then its k eigenvalues. */
typedef struct {
    mts_placed_rows a, b;
    int64_t width, k;
    const double *weights;
    bool upper;
    double *out;
    int64_t out_stride;
} mts_axes_job;

/* The heat-kernel graph that joins each point to its k nearest others, ties included, and them to it. */
typedef struct {
    const double *coordinates; /* width x count */
    int64_t count, width, k;
    double heat;
    double *radii;     /* count: the squared distance to the k-th nearest */
    double *degrees;   /* count: the row sums of the weights */
    double *laplacian; /* count x width: the graph Laplacian applied to the points */
} mts_graph_job;

MTS_DECLARE(mts_status, mts_compare_axes, const mts_run *run, const mts_axes_job *job);
MTS_DECLARE(mts_status, mts_graph, const mts_run *run, const mts_graph_job *job);

#define mts_compare_axes(...) MTS_CALL(mts_compare_axes, __VA_ARGS__)

#define mts_graph(...) MTS_CALL(mts_graph, __VA_ARGS__)

#endif
