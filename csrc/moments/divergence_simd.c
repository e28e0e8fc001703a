/* The J and Chernoff divergences between spectra (Kakizawa, Shumway and Taniguchi 1998). Both are exactly symmetric,
 * and exactly 0 between equal spectra. */
#include "batches.h"
#include "hermitian.h"
#include "moments.h"

enum { TASK_COLS = 64, TOGETHER = 4 };

/* tr(f / g) + tr(g / f) - 2d = tr((f - g)(1/g - 1/f)), which loses no digits when f is near g. */
MTS_INLINE void j_divergences(int count, const double *f, const double *g, int64_t size, double *out) {
    vec total[TOGETHER] = {0};
    int64_t c = 0;
    for (; c + VEC_WIDTH <= size; c += VEC_WIDTH)
        MTS_EACH (i, count) {
            const double *other = g + i * 2 * size + c;
            total[i] =
                vec_fma(vec_load(f + c) - vec_load(other), vec_load(other + size) - vec_load(f + size + c), total[i]);
        }
    MTS_EACH (i, count) {
        const double *other = g + i * 2 * size;
        double sum = vec_sum(total[i]);
        for (int64_t rest = c; rest < size; rest++)
            sum += (f[rest] - other[rest]) * (other[size + rest] - f[size + rest]);
        out[i] = sum;
    }
}

/* The product over frequencies of det(alpha f + (1 - alpha) g). */
MTS_INLINE void mixture(const double *f, const double *g, double alpha, int64_t d, int64_t padded, vec *scratch,
                        double *result) {
    vec small[3 * 3 + 2 * 3], *matrix = d <= 3 ? small : scratch;
    product determinant = empty_product();
    for (int64_t k = 0; k < padded; k += VEC_WIDTH) {
#pragma GCC unroll 9
        for (int64_t c = 0; c < d * d; c++) {
            vec x = vec_load(f + c * padded + k), y = vec_load(g + c * padded + k);
            matrix[c] = alpha == 0.5 ? 0.5 * (x + y) : vec_fma(vec_all(alpha), x - y, y);
        }
#pragma GCC unroll 3
        for (int64_t j = 0; j < d; j++) multiply(&determinant, eliminate(matrix, d, j, false, matrix + d * d));
    }
    finish_product(&determinant, result);
}

MTS_INLINE double chernoff(const mts_divergence_job *job, int64_t d, int64_t row, int64_t col, vec *scratch) {
    const double *f = job->a + row * d * d * job->depth, *g = job->b + col * d * d * job->depth;
    const double *det_f = job->a_determinants + 2 * row, *det_g = job->b_determinants + 2 * col;
    /* The divergence is the same at 1 - alpha, and the mixture loses nothing with the smaller weight. */
    double alpha = job->alpha <= 0.5 ? job->alpha : 1 - job->alpha, first[2], second[2];
    if (alpha == 0.5) {
        mixture(f, g, 0.5, d, job->depth, scratch, first);
        second[0] = first[0], second[1] = first[1];
    } else {
        mixture(f, g, alpha, d, job->depth, scratch, first);
        mixture(g, f, alpha, d, job->depth, scratch, second);
    }
    return log(first[0] * second[0] / (det_f[0] * det_g[0])) + M_LN2 * (first[1] + second[1] - det_f[1] - det_g[1]);
}

/* Consecutive tasks share their columns, which so stay in the cache. */
static mts_status one_strip(const void *argument, int64_t index, mts_worker *worker) {
    const mts_divergence_job *job = argument;
    int64_t row = index % job->rows, start = index / job->rows * TASK_COLS, end = mts_min(start + TASK_COLS, job->cols);
    if (job->upper) start = mts_max(start, row + 1);
    int64_t d = job->d, size = d * d * job->depth, col = start;
    double *out = job->out + row * job->cols;
    if (job->a_determinants) {
        for (; col < end && !(size > 4096 && mts_stopping(worker)); col++)
            out[col] = d == 1   ? chernoff(job, 1, row, col, NULL)
                       : d == 2 ? chernoff(job, 2, row, col, NULL)
                       : d == 3 ? chernoff(job, 3, row, col, NULL)
                                : chernoff(job, d, row, col, worker->scratch);
    } else {
        const double *f = job->a + row * 2 * size;
        for (; col + TOGETHER <= end; col += TOGETHER)
            j_divergences(TOGETHER, f, job->b + col * 2 * size, size, out + col);
        for (; col < end; col++) j_divergences(1, f, job->b + col * 2 * size, size, out + col);
    }
    for (int64_t j = start; j < col; j++) out[j] = out[j] < 0 && out[j] > -INFINITY ? 0 : out[j] * job->scale;
    return MTS_OK;
}

mts_status MTS_SIMD(mts_divergence)(const mts_run *run, const mts_divergence_job *job) {
    int64_t d = job->d, strips = job->rows * mts_ceil_div(job->cols, TASK_COLS);
    double operations = (double)mts_min(job->cols, TASK_COLS) * job->depth * d * d * (job->a_determinants ? d : 1);
    return mts_for_batches(run, strips, operations, (d * d + elimination_room(d)) * sizeof(vec), one_strip, job);
}
