/* Sums over the samples of one window or of a pair, and the scores and keys that they define. */
#ifndef MTS_PROFILE_DIRECT_H
#define MTS_PROFILE_DIRECT_H

#include <string.h>

#include "profile.h"
#include "simd.h"

/* Normalised windows whose squared distance is below this differ by rounding alone. */
#define SAME_SHAPE 0x1p-60
#define HALF_KEY_STEP ((int64_t)1 << 19)

/* One channel of a window. */
typedef struct {
    const double *x;
    double centre, squares, scale;
} window;

MTS_INLINE const double *samples_of(const mts_windows *w, int64_t channel, int64_t i) {
    return w->values + channel * (w->count + w->length - 1 + MTS_PROFILE_PADDING) + i;
}

MTS_INLINE window window_at(const mts_windows *w, int64_t channel, int64_t i) {
    int64_t at = channel * w->count + i;
    return (window){samples_of(w, channel, i), w->centres[at], w->squares[at], 1};
}

typedef enum { DEVIATIONS, PRODUCTS, SHAPE_DIFFERENCES, DIFFERENCES } terms;

MTS_INLINE vec add_terms(terms kind, window a, window b, int64_t t, vec sum) {
    vec x = vec_load(a.x + t), y = vec_load(b.x + t);
    if (kind != DIFFERENCES) x = x - a.x[0] - a.centre, y = y - b.x[0] - b.centre;
    if (kind == DEVIATIONS) return sum + x;
    if (kind == PRODUCTS) return vec_fma(x, y, sum);
    vec difference = kind == DIFFERENCES ? x - y : x * a.scale - y * b.scale;
    return vec_fma(difference, difference, sum);
}

/* It gives the same bits with a and b exchanged. */
MTS_INLINE double sum_of(terms kind, window a, window b, int64_t length) {
    vec even = {0}, odd = {0}, lanes;
    int64_t t = 0;
    for (; t + 2 * VEC_WIDTH <= length; t += 2 * VEC_WIDTH)
        even = add_terms(kind, a, b, t, even), odd = add_terms(kind, a, b, t + VEC_WIDTH, odd);
    if (t + VEC_WIDTH <= length) even = add_terms(kind, a, b, t, even), t += VEC_WIDTH;
    MTS_EACH (lane, VEC_WIDTH) lanes[lane] = lane;
    return vec_sum(even + vec_select(lanes < (double)(length - t), add_terms(kind, a, b, t, odd), odd));
}

static inline double squared_distance(const mts_profile_job *job, int64_t channel, int64_t row, int64_t column) {
    window a = window_at(&job->rows, channel, row), b = window_at(&job->columns, channel, column);
    if (isinf(a.squares) || isinf(b.squares)) return INFINITY;
    if (!job->normalize) return sum_of(DIFFERENCES, a, b, job->rows.length);
    if (a.squares == 0 || b.squares == 0) return (a.squares > 0) + (b.squares > 0);
    a.scale = 1 / sqrt(a.squares), b.scale = 1 / sqrt(b.squares);
    double sum = sum_of(SHAPE_DIFFERENCES, a, b, job->rows.length);
    return sum < SAME_SHAPE ? 0 : sum;
}

/* The pair's scores. With subsets, `ranked` (width) takes the channels' distances in ascending order, and `distances`
 * (width), unless it is NULL, in their own. */
static inline void score_directly(const mts_profile_job *job, int64_t row, int64_t column, double *ranked,
                                  double *distances, double *scores) {
    double sum = 0;
    if (!job->subset) {
        for (int64_t c = 0; c < job->rows.width; c++) sum += squared_distance(job, c, row, column);
        *scores = sum;
        return;
    }
    for (int64_t c = 0; c < job->rows.width; c++) {
        double distance = sqrt(squared_distance(job, c, row, column));
        if (distances) distances[c] = distance;
        int64_t at = c;
        for (; at && ranked[at - 1] > distance; at--) ranked[at] = ranked[at - 1];
        ranked[at] = distance;
    }
    for (int64_t size = 1; size < job->subset + job->sizes; size++) {
        sum += ranked[size - 1];
        if (size >= job->subset) scores[size - job->subset] = sum;
    }
}

/* The number `steps` doubles above a non-negative one. */
MTS_INLINE double stepped(double value, int64_t steps) {
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits += steps;
    memcpy(&value, &bits, sizeof bits);
    return value;
}

MTS_INLINE vec keys_of(vec scores) {
    return (vec)(((vec_mask)vec_max(scores, vec_all(0)) + HALF_KEY_STEP) & -2 * HALF_KEY_STEP);
}

MTS_INLINE double key_of(double score) { return keys_of(vec_all(score))[0]; }

#endif
