/* Quantile cross-covariances. The indicator series are packed into words, so a sum of products is a count of bits,
 * and each covariance's numerator is an exact integer. */
#include "batches.h"
#include "quantiles.h"
#include "simd.h"

typedef struct {
    uint64_t *bits, *late; /* each indicator series: whole, and from the lag on */
    int64_t *early_counts, *late_counts;
} space;

typedef struct {
    const mts_qcf_job *job;
    int64_t longest;
} plan;

static space lay_out(const plan *p, uintptr_t *cursor) {
    int64_t count = p->job->series.width * p->job->levels, words = mts_ceil_div(p->longest, 64);
    space s;
    s.bits = mts_take(cursor, count * words * sizeof(uint64_t));
    s.late = mts_take(cursor, count * words * sizeof(uint64_t));
    s.early_counts = mts_take(cursor, count * sizeof(int64_t));
    s.late_counts = mts_take(cursor, count * sizeof(int64_t));
    return s;
}

static void pack(const double *x, int64_t length, int64_t d, const double *thresholds, int64_t levels, uint64_t *bits) {
    int64_t words = mts_ceil_div(length, 64);
    for (int64_t w = 0; w < words; w++)
        for (int64_t j = 0; j < d; j++) {
            double run[64];
            int64_t count = mts_min(64, length - 64 * w), t = 0;
            for (; t < count; t++) run[t] = x[(64 * w + t) * d + j];
            for (; t % VEC_WIDTH; t++) run[t] = INFINITY;
            for (int64_t a = j * levels; a < (j + 1) * levels; a++) {
                uint64_t word = 0;
                for (t = 0; t < count; t += VEC_WIDTH)
                    word |= (uint64_t)vec_bits(vec_load(run + t) <= vec_all(thresholds[a])) << t;
                bits[a * words + w] = word;
            }
        }
}

static inline int64_t common_bits(const uint64_t *a, const uint64_t *b, int64_t words) {
    int64_t count = 0;
    for (int64_t w = 0; w < words; w++) count += __builtin_popcountll(a[w] & b[w]);
    return count;
}

/* From one lag to the next, the early segment loses its last time and the late one its first. */
static void advance(const space *s, int64_t count, int64_t words, int64_t dropped) {
    for (int64_t a = 0; a < count; a++) {
        uint64_t *late = s->late + a * words;
        s->early_counts[a] -= s->bits[a * words + dropped / 64] >> dropped % 64 & 1;
        s->late_counts[a] -= late[0] & 1;
        for (int64_t w = 0; w < words; w++) late[w] = late[w] >> 1 | (w + 1 < words ? late[w + 1] << 63 : 0);
    }
}

static mts_status one_series(const void *argument, int64_t index, mts_worker *worker) {
    const plan *p = argument;
    const mts_qcf_job *job = p->job;
    space s = lay_out(p, &(uintptr_t){(uintptr_t)worker->scratch});
    int64_t d = job->series.width, r = job->levels, count = d * r, lagged = count * count * job->max_lag;
    int64_t length = mts_length(&job->series, index), words = mts_ceil_div(length, 64);
    double *row = job->out + index * (lagged + r * r * d * (d - 1) / 2);
    pack(mts_start(&job->series, index), length, d, job->thresholds + index * count, r, s.bits);
    for (int64_t w = 0; w < count * words; w++) s.late[w] = s.bits[w];
    for (int64_t a = 0; a < count; a++)
        s.early_counts[a] = s.late_counts[a] = common_bits(s.bits + a * words, s.bits + a * words, words);
    for (int64_t lag = 0; lag <= job->max_lag; lag++) {
        int64_t n = length - lag, step = lag ? job->max_lag : 1;
        double *out = row + (lag ? lag - 1 : lagged), scale = 1 / ((double)n * (n - 1));
        if (lag) advance(&s, count, words, n);
        for (int64_t j1 = 0; j1 < d; j1++) {
            if (count * words > 4096 && mts_stopping(worker)) return MTS_OK;
            for (int64_t j2 = 0; j2 < (lag ? d : j1); j2++)
                for (int64_t a = j1 * r; a < (j1 + 1) * r; a++)
                    for (int64_t b = j2 * r; b < (j2 + 1) * r; b++, out += step) {
                        int64_t both = common_bits(s.bits + a * words, s.late + b * words, words);
                        *out = (n * both - s.early_counts[a] * s.late_counts[b]) * scale;
                    }
        }
    }
    return MTS_OK;
}

mts_status MTS_SIMD(mts_qcf)(const mts_run *run, const mts_qcf_job *job) {
    plan p = {job, mts_longest(&job->series)};
    uintptr_t bytes = 0;
    lay_out(&p, &bytes);
    double count = job->series.width * job->levels;
    double operations = count * (p.longest + count * (job->max_lag + 1) * (4 + p.longest / 16));
    return mts_for_batches(run, job->series.count, operations, bytes, one_series, &p);
}
