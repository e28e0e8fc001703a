#include "float32.h"

#include <float.h>
#include <string.h>

#include "batches.h"

typedef struct {
    const mts_series *series;
    const mts_row_pattern *pattern;
    float *rounded, *magnitudes;
} rounding;

/* Without its sign, a float orders as its bits do, with NaN above infinity. */
static mts_status round_one(const void *argument, int64_t i, mts_worker *worker) {
    const rounding *job = argument;
    const mts_row_pattern pattern = *job->pattern;
    const double *values = mts_start(job->series, i);
    float *restrict rounded = job->rounded + (values - job->series->values);
    int64_t count = mts_length(job->series, i) * job->series->width;
    int32_t largest = 0, bits;
    for (int64_t first = 0; first < count; first += pattern.size)
        for (int64_t k = 0, end = mts_min(pattern.size, count - first); k < end; k++) {
            float value = rounded[first + k] = (float)(values[first + k] - pattern.origin[k]);
            memcpy(&bits, &value, sizeof bits);
            bits &= INT32_MAX & -(int32_t)pattern.measured[k];
            largest = bits > largest ? bits : largest;
        }
    memcpy(job->magnitudes + i, &largest, sizeof largest);
    return MTS_OK;
}

mts_status MTS_SIMD(mts_round_series)(const mts_run *run, const mts_series *series, const mts_row_pattern *pattern,
                                      float *rounded, float *magnitudes) {
    double each = (double)series->offsets[series->count] * (double)series->width / (double)series->count;
    return mts_for_batches(run, series->count, each, 0, round_one, &(rounding){series, pattern, rounded, magnitudes});
}

static inline int trusted(float distance, float magnitude, float gain, mts_sensitivity b, int64_t j, float least) {
    float bound = (magnitude + b.magnitudes[j]) * (gain > b.gains[j] ? gain : b.gains[j]) + least;
    return (distance >= bound) & (distance <= FLT_MAX);
}

bool MTS_SIMD(mts_mark_doubtful)(const float *distances, mts_sensitivity a, mts_sensitivity b, float least, bool upper,
                                 uint8_t *restrict doubtful) {
    bool found = false;
    for (int64_t i = 0; i < a.count; i++) {
        const float *row = distances + i * b.count, magnitude = a.magnitudes[i], gain = a.gains[i];
        int64_t first = upper ? i + 1 : 0;
        int all = 1;
        for (int64_t j = first; j < b.count; j++) all &= trusted(row[j], magnitude, gain, b, j, least);
        if (all) continue;
        found = true;
        for (int64_t j = first; j < b.count; j++)
            doubtful[i * b.count + j] = !trusted(row[j], magnitude, gain, b, j, least);
    }
    return found;
}
