/* Sums of lagged products of a series' channels.
 *
 * In a (time, channel) array, channel i at lag h is simply h·d + i places on, so lanes run over lags and channels
 * alike and nothing is transposed. Each sum is taken in time order. */
#ifndef MTS_LAGGED_PRODUCTS_H
#define MTS_LAGGED_PRODUCTS_H

#include <string.h>

#include "simd.h"

enum { FOLD = 8, TIME_BLOCK = 128, TILE = 8, MANY_CHANNELS = 16 };

static inline size_t standardise_doubles(int64_t d) { return 3 * FOLD * d; }

/* z = x with each channel multiplied by a power of two that brings its range near 1, so that no product leaves the
 * range of doubles; units[j] undoes that. A constant channel becomes exactly 0. z may be x. */
static inline void standardise(const double *x, int64_t length, int64_t d, bool centre, double *z,
                               double *restrict units, double *restrict work) {
    /* FOLD rows are taken as one, which fills the vectors however few the channels. */
    int64_t size = length * d, width = mts_min(FOLD, length) * d;
    double *restrict origin = work, *restrict mean = work + width, *restrict scale = work + 2 * width;
    for (int64_t c = 0; c < width; c++) origin[c] = c < d ? x[c] : origin[c - d], mean[c] = scale[c] = 0;
    for (int64_t row = 0; row < size; row += width)
        for (int64_t c = 0, end = mts_min(width, size - row); c < end; c++) {
            double step = x[row + c] - origin[c];
            mean[c] += step;
            scale[c] = fabs(step) > scale[c] ? fabs(step) : scale[c];
        }
    for (int64_t j = 0; j < d; j++) {
        double sum = 0, range = 0;
        for (int64_t c = j; c < width; c += d) sum += mean[c], range = scale[c] > range ? scale[c] : range;
        uint64_t bits;
        memcpy(&bits, &range, 8);
        bits = mts_max(bits >> 52, 1) << 52;
        memcpy(units + j, &bits, 8);
        double factor = range > 0 ? 1 / units[j] : 0, level = centre ? sum / length : 0;
        for (int64_t c = j; c < width; c += d) origin[c] = centre ? origin[c] : 0, mean[c] = level, scale[c] = factor;
    }
    for (int64_t row = 0; row < size; row += width)
        for (int64_t c = 0, end = mts_min(width, size - row); c < end; c++)
            z[row + c] = (x[row + c] - origin[c] - mean[c]) * scale[c];
}

static inline int64_t sums_stride(int64_t d, int64_t lags) { return mts_ceil_div(lags * d, VEC_WIDTH) * VEC_WIDTH; }

MTS_INLINE void product_tile(bool fused, int rows, int vectors, const double *present, int64_t d, const double *lagged,
                             int64_t step, int64_t steps, double *sums, int64_t stride) {
    vec total[4][TILE];
    MTS_EACH (r, rows)
        MTS_EACH (v, vectors) total[r][v] = vec_load(sums + r * stride + v * VEC_WIDTH);
    for (int64_t t = 0; t < steps; t++, present += d, lagged += step)
        MTS_EACH (r, rows)
            MTS_EACH (v, vectors) {
                vec a = vec_all(present[r]), b = vec_load(lagged + v * VEC_WIDTH);
                total[r][v] = fused ? vec_fma(a, b, total[r][v]) : total[r][v] + a * b;
            }
    MTS_EACH (r, rows)
        MTS_EACH (v, vectors) vec_store(sums + r * stride + v * VEC_WIDTH, total[r][v]);
}

/* Channels j .. j + rows - 1 against all the lags of all channels, for the times first .. first + TIME_BLOCK - 1. */
MTS_INLINE void product_rows(int rows, const double *z, int64_t length, int64_t d, int64_t j, int64_t first,
                             double *sums, int64_t stride) {
    const int most = rows == 3 ? 3 : TILE / rows;
    for (int64_t c = j / VEC_WIDTH * VEC_WIDTH, vectors; c < stride; c += vectors * VEC_WIDTH) {
        int64_t steps = mts_min(TIME_BLOCK, length - first - (length - first > stride ? 0 : c / d));
        int64_t left = (stride - c) / VEC_WIDTH;
        const double *now = z + first * d;
        double *tile = sums + j * stride + c;
        if (left >= most)
            product_tile(false, rows, vectors = most, now + j, d, now + c, d, steps, tile, stride);
        else if (left >= 3)
            product_tile(false, rows, vectors = 3, now + j, d, now + c, d, steps, tile, stride);
        else if (left == 2)
            product_tile(false, rows, vectors = 2, now + j, d, now + c, d, steps, tile, stride);
        else
            product_tile(false, rows, vectors = 1, now + j, d, now + c, d, steps, tile, stride);
    }
}

/* All channels at once, where they are many: each panel of lagged values is made contiguous and then reused. */
MTS_INLINE void product_panel(int vectors, const double *now, int64_t d, int64_t c, int64_t steps, double *sums,
                              int64_t stride) {
    _Alignas(64) double panel[TIME_BLOCK * 3 * VEC_WIDTH];
    int64_t width = vectors * VEC_WIDTH, end = mts_min(d, c + width), j = 0;
    for (int64_t t = 0; t < steps; t++) memcpy(panel + t * width, now + t * d + c, width * sizeof(double));
    for (; j + 4 <= end; j += 4)
        product_tile(true, 4, vectors, now + j, d, panel, width, steps, sums + j * stride + c, stride);
    for (; j < end; j++) product_tile(true, 1, vectors, now + j, d, panel, width, steps, sums + j * stride + c, stride);
}

/* sums[j * sums_stride + h * d + i] = the sum over t of z[t + h][i] * z[t][j]; at h = 0, for i >= j only.
 * z has room for sums_stride more doubles after its last row. With `plain`, the sums have the bits of a plain loop on
 * every instruction set. */
static inline void lagged_products(double *z, int64_t length, int64_t d, int64_t lags, bool plain, double *sums,
                                   mts_worker *worker) {
    int64_t stride = sums_stride(d, lags);
    memset(z + length * d, 0, stride * sizeof(double));
    memset(sums, 0, d * stride * sizeof(double));
    for (int64_t first = 0; first < length; first += TIME_BLOCK) {
        if (d * stride > 4096 && mts_stopping(worker)) return;
        if (d >= MANY_CHANNELS && !plain) {
            int64_t c = 0, steps = mts_min(TIME_BLOCK, length - first);
            for (; c + 3 * VEC_WIDTH <= stride; c += 3 * VEC_WIDTH)
                product_panel(3, z + first * d, d, c, steps, sums, stride);
            if (c + VEC_WIDTH < stride)
                product_panel(2, z + first * d, d, c, steps, sums, stride);
            else if (c < stride)
                product_panel(1, z + first * d, d, c, steps, sums, stride);
            continue;
        }
        for (int64_t j = 0; j < d; j += 4) switch (d - j) {
            case 1: product_rows(1, z, length, d, j, first, sums, stride); break;
            case 2: product_rows(2, z, length, d, j, first, sums, stride); break;
            case 3: product_rows(3, z, length, d, j, first, sums, stride); break;
            default: product_rows(4, z, length, d, j, first, sums, stride);
            }
    }
}

/* 1 / the root of a sum of squares; 0 for 0, so that a constant channel has correlations of 0. */
static inline double inverse_norm(double squares) { return squares > 0 ? 1 / sqrt(squares) : 0; }
static inline double clip_correlation(double r) {
    r = r < 1 ? r : 1;
    return r > -1 ? r : -1;
}

#endif
