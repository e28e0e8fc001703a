/* Cross-periodograms summed over windows of frequencies: each window is a difference of two running sums, whatever
 * its width. The lanes hold different left-hand series. */
#include "batches.h"
#include "quantiles.h"
#include "simd.h"

enum { RIGHTS = 16 }; /* right-hand series in one task */

typedef struct {
    vec *left, *running; /* left: (real, imaginary) at each frequency of the span */
    double *right;
} space;

static int64_t span_of(const mts_qcd_job *job) { return job->last[job->windows - 1] - job->first[0] + 1; }

static space lay_out(const mts_qcd_job *job, uintptr_t *cursor) {
    int64_t span = span_of(job);
    space s;
    s.left = mts_take(cursor, 2 * span * sizeof(vec));
    s.running = mts_take(cursor, (span + 1) * sizeof(vec));
    s.right = mts_take(cursor, mts_min(RIGHTS, job->right.count) * 2 * span * sizeof(double));
    return s;
}

/* One transform over the whole span, by its symmetry; real and imaginary parts go `step` doubles apart. */
MTS_INLINE void unfold(const mts_qcd_job *job, const mts_transforms *from, int64_t series, int64_t which, mts_part turn,
                       double *restrict out, int64_t step) {
    int64_t length = job->length, half = length / 2, end = job->last[job->windows - 1];
    const double *z = from->values + series * from->stride + which * 2 * (half + 1);
    for (int64_t s = job->first[0]; s <= end; s++, out += 2 * step) {
        double x, y;
        if (s > 0 && s <= half) {
            x = z[2 * s], y = z[2 * s + 1];
        } else {
            int64_t mirror = s <= 0 ? -s : length - s;
            x = mirror ? z[2 * mirror] : 0, y = mirror ? -z[2 * mirror + 1] : 0;
        }
        /* The wanted part of (u + iv)(x - iy) is u out[0] + v out[step]. */
        out[0] = turn == MTS_REAL ? x : turn == MTS_IMAGINARY ? -y : x - y;
        out[step] = turn == MTS_REAL ? y : turn == MTS_IMAGINARY ? x : x + y;
    }
}

MTS_INLINE void store_windows(const mts_qcd_job *job, const vec *running, int lanes, double *restrict out) {
    int64_t windows = job->windows, start = job->first[0];
    for (int64_t k = 0; k < windows; k++) {
        vec sum = (running[job->last[k] + 1 - start] - running[job->first[k] - start]) * job->scales[k];
        MTS_EACH (lane, VEC_WIDTH)
            if (lane < lanes) out[lane * windows + k] = sum[lane];
    }
}

static mts_status one_strip(const void *argument, int64_t index, mts_worker *worker) {
    const mts_qcd_job *job = argument;
    space s = lay_out(job, &(uintptr_t){(uintptr_t)worker->scratch});
    int64_t strips = mts_ceil_div(job->right.count, RIGHTS), series = index / strips, b0 = index % strips * RIGHTS;
    int64_t rights = mts_min(RIGHTS, job->right.count - b0), lefts = job->left.count, span = span_of(job);
    for (int64_t b = 0; b < rights; b++) unfold(job, &job->right, series, b0 + b, job->part, s.right + b * 2 * span, 1);
    for (int64_t a = 0; a < lefts && !(a && mts_stopping(worker)); a += VEC_WIDTH) {
        int lanes = mts_min(VEC_WIDTH, lefts - a);
        if (a == 0 && lanes < VEC_WIDTH)
            for (int64_t i = 0; i < 2 * span; i++) s.left[i] = vec_all(0);
        for (int lane = 0; lane < lanes; lane++)
            unfold(job, &job->left, series, a + lane, MTS_REAL, (double *)s.left + lane, VEC_WIDTH);
        for (int64_t b = 0; b < rights; b++) {
            const double *right = s.right + b * 2 * span;
            vec sum = s.running[0] = vec_all(0);
            for (int64_t i = 0; i < span; i++)
                s.running[i + 1] = sum += s.left[2 * i] * right[2 * i] + s.left[2 * i + 1] * right[2 * i + 1];
            double *out = job->out + series * job->out_stride + ((b0 + b) * lefts + a) * job->windows;
            if (lanes == VEC_WIDTH)
                store_windows(job, s.running, VEC_WIDTH, out);
            else
                store_windows(job, s.running, lanes, out);
        }
    }
    return MTS_OK;
}

mts_status MTS_SIMD(mts_qcd)(const mts_run *run, const mts_qcd_job *job) {
    uintptr_t bytes = 0;
    lay_out(job, &bytes);
    double operations = 4.0 * span_of(job) * job->left.count * mts_min(RIGHTS, job->right.count);
    return mts_for_batches(run, job->series * mts_ceil_div(job->right.count, RIGHTS), operations, bytes, one_strip,
                           job);
}
