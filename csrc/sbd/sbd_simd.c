/* One pair in each lane: the cross-spectrum summed over channels, one inverse FFT, and its largest value.
 *
 * Swapping a pair conjugates its cross-spectrum exactly. Each pair is transformed in the order that makes the sum of
 * the imaginary parts positive, so the peak has the same bits either way round. */
#include "lane_fft.h"
#include "sbd.h"

enum { ROWS = 2, TASK_ROWS = 128 };

static void pack(const mts_peaks_job *job, int64_t col, cvec *panel) {
    int64_t size = (job->half + 1) * job->channels;
    const double *source[VEC_WIDTH];
    for (int lane = 0; lane < VEC_WIDTH; lane++)
        source[lane] = job->b.values + job->stride * mts_min(col + lane, job->b.count - 1);
    for (int64_t k = 0; k < 2 * size; k++) {
        vec lanes = vec_all(0);
        MTS_EACH (lane, VEC_WIDTH) lanes[lane] = source[lane][k];
        ((vec *)panel)[k] = lanes;
    }
}

/* The cross-spectra of `rows` consecutive series with the panel's, and the sums of their imaginary parts. */
MTS_INLINE void cross_spectra(int rows, int64_t channels, int64_t half, const double *a, int64_t stride, const cvec *b,
                              cvec *z, vec *lean) {
    vec sum[ROWS];
    MTS_EACH (r, rows) sum[r] = vec_all(0);
    for (int64_t k = 0; k <= half; k++) {
        vec rr[ROWS], ii[ROWS], ir[ROWS], ri[ROWS];
        MTS_EACH (r, rows) rr[r] = ii[r] = ir[r] = ri[r] = vec_all(0);
        for (int64_t c = 0; c < channels; c++, a += 2, b++)
            MTS_EACH (r, rows) {
                vec re = vec_all(a[r * stride]), im = vec_all(a[r * stride + 1]);
                rr[r] = vec_fma(re, b->re, rr[r]);
                ii[r] = vec_fma(im, b->im, ii[r]);
                ir[r] = vec_fma(im, b->re, ir[r]);
                ri[r] = vec_fma(re, b->im, ri[r]);
            }
        MTS_EACH (r, rows) {
            z[r * (half + 1) + k] = (cvec){rr[r] + ii[r], ir[r] - ri[r]};
            sum[r] += ir[r] - ri[r];
        }
    }
    MTS_EACH (r, rows) lean[r] = sum[r];
}

/* The largest values, of those from `floor` up, at lags where the series overlap, and those lags. */
static vec locate(const cvec *z, int64_t half, vec floor, vec_mask flip, int64_t a_length, vec_mask b_lengths,
                  int64_t *lags) {
    vec peak = vec_all(-INFINITY);
    for (int64_t position = 0; position < 2 * half; position++) {
        vec value = ((const vec *)z)[position];
        for (unsigned lanes = vec_bits(value >= floor); lanes; lanes &= lanes - 1) {
            int lane = __builtin_ctz(lanes);
            int64_t lag = flip[lane] ? -lag_at(position, half) : lag_at(position, half);
            if (lag < a_length && -lag < b_lengths[lane] && value[lane] > peak[lane])
                peak[lane] = value[lane], lags[lane] = lag;
        }
    }
    return peak;
}

static void finish_row(const mts_peaks_job *job, int64_t row, int64_t col, cvec *z, vec lean, vec_mask b_lengths) {
    int64_t a_length = job->a.lengths[row], lags[VEC_WIDTH] = {0};
    vec_mask flip = ((vec_mask)(lean < 0) | ((vec_mask)(lean == 0) & (vec_mask)(b_lengths > a_length))) & INT64_MIN;
    inverse_real_fft(z, job->half, job->roots, flip);
    double size = 2 * (double)job->half;
    vec peak = largest(z, job->half);
    vec_mask doubtful = (vec_mask)(peak < CLEARLY_POSITIVE * size);
    if (job->lags || vec_bits(doubtful))
        peak = locate(z, job->half, vec_select(doubtful, vec_all(-INFINITY), peak), flip, a_length, b_lengths, lags);
    peak /= size;
    for (int64_t lane = 0, at = row * job->b.count + col; lane < mts_min(VEC_WIDTH, job->b.count - col); lane++) {
        job->peaks[at + lane] = peak[lane];
        if (job->lags) job->lags[at + lane] = lags[lane];
    }
}

static mts_status task(const void *argument, int64_t index, mts_worker *worker) {
    const mts_peaks_job *job = argument;
    int64_t across = mts_ceil_div(job->b.count, VEC_WIDTH), half = job->half, channels = job->channels;
    int64_t first = index / across * TASK_ROWS, col = index % across * VEC_WIDTH;
    int64_t end = mts_min(first + TASK_ROWS, job->upper ? mts_min(job->a.count, col + VEC_WIDTH - 1) : job->a.count);
    if (first >= end) return MTS_OK;
    cvec *panel = worker->scratch, *z = panel + (half + 1) * channels;
    pack(job, col, panel);
    vec_mask lengths = {0};
    MTS_EACH (lane, VEC_WIDTH) lengths[lane] = job->b.lengths[mts_min(col + lane, job->b.count - 1)];
    for (int64_t row = first; row < end && !(half * channels > 4096 && mts_stopping(worker)); row += ROWS) {
        const double *a = job->a.values + job->stride * row;
        vec lean[ROWS];
        int rows = end - row < ROWS ? 1 : ROWS;
        if (rows == 1)
            cross_spectra(1, channels, half, a, job->stride, panel, z, lean);
        else if (channels == 1)
            cross_spectra(ROWS, 1, half, a, job->stride, panel, z, lean);
        else
            cross_spectra(ROWS, channels, half, a, job->stride, panel, z, lean);
        for (int r = 0; r < rows; r++) finish_row(job, row + r, col, z + r * (half + 1), lean[r], lengths);
    }
    return MTS_OK;
}

mts_status MTS_SIMD(mts_correlation_peaks)(const mts_run *run, const mts_peaks_job *job) {
    int64_t tasks = mts_ceil_div(job->a.count, TASK_ROWS) * mts_ceil_div(job->b.count, VEC_WIDTH);
    return mts_for(run, tasks, (size_t)((job->half + 1) * (job->channels + ROWS)) * sizeof(cvec), task, job);
}
