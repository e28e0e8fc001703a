/* Dot products between two small sets of vectors, for kernels that work on one series or one pair at a time. */
#ifndef MTS_PRODUCTS_H
#define MTS_PRODUCTS_H

#include "simd.h"

/* out[i * out_stride + j] += factor * (a[i] . b[j]), where a[i] is the `length` doubles from a + i * stride. */
typedef struct {
    const double *a, *b;
    int64_t stride, length;
    double factor, *out;
    int64_t out_stride;
} mts_products;

MTS_INLINE void product_tile(int rows, int cols, const mts_products *p, int64_t i, int64_t j) {
    int64_t stride = p->stride, length = p->length, whole = length / VEC_WIDTH * VEC_WIDTH;
    const double *a = p->a + i * stride, *b = p->b + j * stride;
    vec total[2][4];
    double sum[2][4];
    MTS_EACH (r, rows)
        MTS_EACH (c, cols) total[r][c] = vec_all(0);
    for (int64_t t = 0; t < whole; t += VEC_WIDTH)
        MTS_EACH (r, rows)
            MTS_EACH (c, cols)
                total[r][c] = vec_fma(vec_load(a + r * stride + t), vec_load(b + c * stride + t), total[r][c]);
    MTS_EACH (r, rows)
        MTS_EACH (c, cols) sum[r][c] = vec_sum(total[r][c]);
    for (int64_t t = whole; t < length; t++)
        MTS_EACH (r, rows)
            MTS_EACH (c, cols) sum[r][c] += a[r * stride + t] * b[c * stride + t];
    MTS_EACH (r, rows)
        MTS_EACH (c, cols) p->out[(i + r) * p->out_stride + j + c] += p->factor * sum[r][c];
}

MTS_INLINE void product_rows(int rows, const mts_products *p, int64_t i, int64_t cols) {
    int64_t j = 0;
    for (; j + 4 <= cols; j += 4) product_tile(rows, 4, p, i, j);
    if (cols & 2) product_tile(rows, 2, p, i, j);
    if (cols & 1) product_tile(rows, 1, p, i, cols - 1);
}

/* With `lower`, entries right of the diagonal may be left out. */
static inline void add_products(const mts_products *p, int64_t rows, int64_t cols, bool lower) {
    for (int64_t i = 0; i + 2 <= rows; i += 2) product_rows(2, p, i, lower ? i + 2 : cols);
    if (rows & 1) product_rows(1, p, rows - 1, cols);
}

/* How many series to give a task so that it outweighs handing it out, when a row costs `operations`. */
static inline int64_t series_per_task(const mts_series *series, int64_t operations) {
    return 1 + (int64_t)(4e5 / (double)operations / (double)(32 + series->offsets[series->count] / series->count));
}

/* The channel means of `length` rows, less the first row: a constant channel gives exactly 0. */
static inline void means_from_first(const double *rows, int64_t length, int64_t d, double *restrict mean) {
    if (d < 2 * VEC_WIDTH) {
        for (int64_t j = 0; j < d; j++) {
            double sum[4] = {0};
            int64_t t = 0;
            for (; t + 4 <= length; t += 4)
                MTS_EACH (k, 4) sum[k] += rows[(t + k) * d + j] - rows[j];
            for (; t < length; t++) sum[0] += rows[t * d + j] - rows[j];
            mean[j] = (sum[0] + sum[1]) + (sum[2] + sum[3]);
        }
    } else {
        for (int64_t j = 0; j < d; j++) mean[j] = 0;
        for (int64_t t = 0; t < length; t++)
            for (int64_t j = 0; j < d; j++) mean[j] += rows[t * d + j] - rows[j];
    }
    for (int64_t j = 0; j < d; j++) mean[j] /= (double)length;
}

#endif
