/* One long pair at a time, with a lane for every VEC_WIDTH-th lag: no lane is idle, and the transform stays in cache.
 *
 * Lags r, r + VEC_WIDTH, ... of a correlation with the spectrum Z[0 .. N - 1] are a real signal of length
 * M = N / VEC_WIDTH, whose spectrum is the sum over q of Z[k + qM] exp(2 pi i r (k + qM) / N). As in sbd_simd.c, a pair
 * is taken in the order that makes the sum of the imaginary parts positive. */
#include "lane_roots.h"
#include "sbd.h"

typedef struct {
    double re, im;
} number;

typedef struct {
    const mts_peaks_job *job;
    lane_roots roots;
} plan;

/* z = a conj(b), summed over channels. Returns the sum of the imaginary parts. */
MTS_INLINE double cross_spectrum(const double *a, const double *b, int64_t half, int64_t channels, number *restrict z) {
    typedef double two __attribute__((vector_size(16), may_alias, aligned(8)));
    double lean = 0;
    for (int64_t k = 0; k <= half; k++) {
        two straight = {0}, crossed = {0};
        for (int64_t c = 0; c < channels; c++, a += 2, b += 2) {
            two x = *(const two *)a, y = *(const two *)b;
            straight += x * y, crossed += x * (two){y[1], y[0]};
        }
        z[k] = (number){straight[0] + straight[1], crossed[1] - crossed[0]};
        lean += z[k].im;
    }
    return lean;
}

/* Frequencies 0 .. M / 2 of the lanes' signals, from Z[0 .. half], whose imaginary parts are multiplied by `sign`. */
static void split(const number *z, int64_t half, double sign, const lane_roots *roots, cvec *lanes) {
    int64_t part = 2 * half / VEC_WIDTH;
    const cvec *turns = roots->across;
    for (int64_t k = 0; k <= part / 2; k++) {
        cvec sum = {vec_all(z[k].re), vec_all(sign * z[k].im)};
        MTS_EACH (later, VEC_WIDTH - 1) {
            int q = later + 1;
            bool mirrored = q >= VEC_WIDTH / 2;
            number value = z[mirrored ? 2 * half - k - q * part : k + q * part];
            vec re = vec_all(value.re), im = vec_all((mirrored ? -sign : sign) * value.im);
            sum.re = vec_fma(re, turns[q].re, vec_fma(-im, turns[q].im, sum.re));
            sum.im = vec_fma(re, turns[q].im, vec_fma(im, turns[q].re, sum.im));
        }
        lanes[k] = times(sum, lane_root(roots, k));
    }
}

static mts_status one_pair(const void *argument, int64_t index, mts_worker *worker) {
    const plan *p = argument;
    const mts_peaks_job *job = p->job;
    int64_t row = index / job->b.count, col = index % job->b.count;
    if (job->upper && col <= row) return MTS_OK;
    int64_t half = job->half, lane_half = half / VEC_WIDTH;
    int64_t a_length = job->a.lengths[row], b_length = job->b.lengths[col];
    cvec *lanes = worker->scratch;
    number *z = (number *)(lanes + lane_half + 1);
    const double *a = job->a.values + row * job->stride, *b = job->b.values + col * job->stride;
    double lean = job->channels == 1 ? cross_spectrum(a, b, half, 1, z) : cross_spectrum(a, b, half, job->channels, z);
    int sign = lean < 0 || (lean == 0 && b_length > a_length) ? -1 : 1;
    split(z, half, sign, &p->roots, lanes);
    inverse_real_fft(lanes, lane_half, p->roots.within, (vec_mask){0});

    vec tops = largest(lanes, lane_half);
    double size = 2 * (double)half, peak = tops[0];
    MTS_EACH (lane, VEC_WIDTH) peak = fmax(peak, tops[lane]);
    bool doubtful = peak < CLEARLY_POSITIVE * size;
    if (job->lags || doubtful) {
        vec floor = vec_all(doubtful ? -INFINITY : peak);
        peak = -INFINITY;
        for (int64_t position = 0; position < 2 * lane_half; position++) {
            vec value = ((const vec *)lanes)[position];
            for (unsigned found = vec_bits(value >= floor); found; found &= found - 1) {
                int lane = __builtin_ctz(found);
                int64_t lag = sign * (VEC_WIDTH * lag_at(position, lane_half) + lane);
                if (lag >= a_length || -lag >= b_length || value[lane] <= peak) continue;
                peak = value[lane];
                if (job->lags) job->lags[index] = lag;
            }
        }
    }
    job->peaks[index] = peak / size;
    return MTS_OK;
}

mts_status MTS_SIMD(mts_long_peaks)(const mts_run *run, const mts_peaks_job *job) {
    int64_t lane_half = job->half / VEC_WIDTH;
    plan p = {.job = job};
    if (!make_lane_roots(&p.roots, job->roots, job->half)) return MTS_NO_MEMORY;
    size_t bytes = (size_t)(lane_half + 1) * sizeof(cvec) + (size_t)(job->half + 1) * sizeof(number);
    mts_status status = mts_for(run, job->a.count * job->b.count, bytes, one_pair, &p);
    free(p.roots.coarse);
    return status;
}
