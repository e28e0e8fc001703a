#include "batches.h"
#include "symbols.h"

enum { GROUP = 4 };

typedef struct {
    const double *values;
    const int64_t *bounds;
    int64_t width, segments;
    double *out;
} means_job;

/* `group` adjacent channels. A segment's edge is at sample `t` plus part / segments. Values are taken relative to the
 * segment's first, so that a constant stretch keeps its value exactly. */
static inline __attribute__((always_inline)) void means(int group, const double *restrict x, int64_t length,
                                                        int64_t width, int64_t segments, double *restrict out) {
    int64_t whole = length / segments, rest = length % segments, t = 0, part = 0;
    double per_part = 1 / (double)length, per_sample = (double)segments / (double)length;
    for (int64_t s = 0; s < segments; s++) {
        const double *first = x + t * width;
        int64_t carry = part + rest >= segments, samples = whole + carry;
        part += rest - (carry ? segments : 0), t += samples;
        double sum[GROUP] = {0};
        for (int64_t k = 1; k < samples; k++)
            for (int c = 0; c < group; c++) sum[c] += first[k * width + c] - first[c];
        const double *last = part ? x + t * width : first;
        for (int c = 0; c < group; c++)
            out[s * width + c] = first[c] + (sum[c] * per_sample + (last[c] - first[c]) * ((double)part * per_part));
    }
}

static mts_status task(const void *argument, int64_t i, mts_worker *worker) {
    const means_job *job = argument;
    int64_t width = job->width, segments = job->segments;
    const double *x = job->values + job->bounds[2 * i] * width;
    double *out = job->out + i * segments * width;
    int64_t c = 0, length = job->bounds[2 * i + 1] - job->bounds[2 * i];
    for (; c + GROUP <= width; c += GROUP) means(GROUP, x + c, length, width, segments, out + c);
    if (width - c == 3) means(3, x + c, length, width, segments, out + c);
    if (width - c == 2) means(2, x + c, length, width, segments, out + c);
    if (width - c == 1) means(1, x + c, length, width, segments, out + c);
    return MTS_OK;
}

mts_status mts_segment_means(const mts_run *run, const double *values, int64_t width, const int64_t *bounds,
                             int64_t count, int64_t segments, double *out) {
    int64_t work = 1;
    for (int64_t i = 0; i < count; i++) work += (bounds[2 * i + 1] - bounds[2 * i] + segments) * width;
    means_job job = {values, bounds, width, segments, out};
    return mts_for_batches(run, count, 1.5 * work / mts_max(count, 1), 0, task, &job);
}
