/* Householder QR of a lagged design that is never built: each chunk of rows is folded into the triangle while it is
 * in cache. Channels are centred and scaled first and the triangle is corrected afterwards, so neither offsets nor
 * scales cost digits. */
#include <string.h>

#include "products.h"
#include "var.h"

enum { CHUNK = 128, STRIDE = CHUNK + 8, PADDING = 8 };

#define NEGLIGIBLE 1e-280 /* a squared norm, of channels scaled to about 1, that cannot be divided by */

static int64_t n_columns(const mts_triangle_job *job) { return 1 + job->series.width * (job->order + 1); }
static int64_t per_task(const mts_triangle_job *job) {
    return series_per_task(&job->series, 2 * n_columns(job) * (n_columns(job) + 4));
}

static void fold(double *columns, int64_t count, int64_t m, double *triangle, double *dots) {
    for (int64_t j = 0; j < m; j++) {
        double *pivot = columns + j * STRIDE, *row = triangle + j * m + j;
        for (int64_t k = 0; k < m - j; k++) dots[k] = 0;
        product_rows(1, &(mts_products){pivot, pivot, STRIDE, count, 1, dots, 0}, 0, m - j);
        if (dots[0] < NEGLIGIBLE) continue;
        double norm = -copysign(sqrt(row[0] * row[0] + dots[0]), row[0]), head = row[0] - norm;
        double reciprocal = 1 / (norm * head);
        row[0] = norm;
        for (int64_t k = 1; k < m - j; k++) {
            double weight = (head * row[k] + dots[k]) * reciprocal, *column = pivot + k * STRIDE;
            row[k] += weight * head;
            for (int64_t t = 0; t < count; t += PADDING)
                MTS_EACH (v, PADDING / VEC_WIDTH) {
                    int64_t at = t + v * VEC_WIDTH;
                    vec_store(column + at, vec_fma(vec_all(weight), vec_load(pivot + at), vec_load(column + at)));
                }
        }
    }
}

/* A power of two that brings the channel's deviations from its first value to about 1. */
static double channel_scale(const double *channel, int64_t length, int64_t d) {
    double largest = 1e-300;
    for (int64_t t = 0; t < length; t++) {
        double size = fabs(channel[t * d] - channel[0]);
        if (size > largest) largest = size;
    }
    return ldexp(1, -ilogb(largest));
}

static void factorise(const mts_triangle_job *job, int64_t i, mts_worker *worker) {
    int64_t d = job->series.width, p = job->order, m = n_columns(job);
    int64_t length = mts_length(&job->series, i) - job->skip[i];
    double *triangle = job->out + i * m * m;
    memset(triangle, 0, (size_t)(m * m) * sizeof(double));
    if (length <= p) return;

    const double *x = mts_start(&job->series, i) + job->skip[i] * d;
    double *columns = worker->scratch, *dots = columns + m * STRIDE, *mean = dots + m, *scale = mean + d;
    double *channel = scale + d;
    means_from_first(x, length, d, mean);
    for (int64_t j = 0; j < d; j++) scale[j] = channel_scale(x + j, length, d);

    for (int64_t first = 0; first < length - p; first += CHUNK) {
        if (first && (m > 64 || first % (64 * CHUNK) == 0) && mts_stopping(worker)) return;
        int64_t count = mts_min(CHUNK, length - p - first), padded = mts_ceil_div(count, PADDING) * PADDING;
        for (int64_t c = 0; c < m; c++) memset(columns + c * STRIDE + padded - PADDING, 0, PADDING * sizeof(double));
        for (int64_t t = 0; t < count; t++) columns[t] = 1;
        for (int64_t j = 0; j < d; j++) {
            double origin = x[j], shift = mean[j], factor = scale[j];
            for (int64_t t = 0; t < count + p; t++) channel[t] = (x[(first + t) * d + j] - origin - shift) * factor;
            for (int64_t lag = 0; lag <= p; lag++) {
                double *column = columns + (1 + (lag ? lag - 1 : p) * d + j) * STRIDE;
                memcpy(column, channel + p - lag, (size_t)count * sizeof(double));
            }
        }
        fold(columns, padded, m, triangle, dots);
    }

    dots[0] = 1;
    for (int64_t c = 1; c < m; c++) dots[c] = 1 / scale[(c - 1) % d];
    for (int64_t r = 0; r < m; r++) {
        double sign = triangle[r * m + r] < 0 ? -1 : 1;
        for (int64_t c = r; c < m; c++) triangle[r * m + c] *= sign * dots[c];
    }
    for (int64_t c = 1; c < m; c++) triangle[c] += (x[(c - 1) % d] + mean[(c - 1) % d]) * triangle[0];
}

static mts_status task(const void *argument, int64_t index, mts_worker *worker) {
    const mts_triangle_job *job = argument;
    int64_t step = per_task(job);
    for (int64_t i = index * step; i < mts_min((index + 1) * step, job->series.count); i++) factorise(job, i, worker);
    return MTS_OK;
}

mts_status MTS_SIMD(mts_triangles)(const mts_run *run, const mts_triangle_job *job) {
    int64_t doubles = n_columns(job) * (STRIDE + 1) + 2 * job->series.width + CHUNK + job->order;
    return mts_for(run, mts_ceil_div(job->series.count, per_task(job)), (size_t)doubles * sizeof(double), task, job);
}
