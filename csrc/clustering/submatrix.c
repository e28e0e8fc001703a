/* Rows and columns of a square or condensed matrix. Tiles keep the strided half of a condensed one in cache. */
#include "clustering.h"

enum { TILE = 128 };

typedef struct {
    mts_matrix d;
    const int64_t *rows, *cols;
    int64_t n_rows, n_cols;
    double *out;
} submatrix_job;

static mts_status task(const void *argument, int64_t index, mts_worker *worker) {
    const submatrix_job job = *(const submatrix_job *)argument;
    for (int64_t first = 0; first < job.n_cols; first += TILE)
        for (int64_t i = index * TILE; i < mts_min((index + 1) * TILE, job.n_rows); i++)
            for (int64_t j = first; j < mts_min(first + TILE, job.n_cols); j++)
                job.out[i * job.n_cols + j] = mts_entry(&job.d, job.rows[i], job.cols[j]);
    return MTS_OK;
}

mts_status mts_submatrix(const mts_run *run, const mts_matrix *d, const int64_t *rows, int64_t n_rows,
                         const int64_t *cols, int64_t n_cols, double *out) {
    return mts_for(run, mts_ceil_div(n_rows, TILE), 0, task, &(submatrix_job){*d, rows, cols, n_rows, n_cols, out});
}
