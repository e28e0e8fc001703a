/* The real FFT of one channel at a time, with a lane for every VEC_WIDTH-th frequency.
 *
 * The even and odd samples are the real and imaginary parts of a signal z of length H = P VEC_WIDTH. Its frequencies
 * r, r + VEC_WIDTH, ... are the spectrum of the sum over q of z[t + qP] exp(2 pi i r (t + qP) / H), in which the
 * padding takes no work. The sign is that of the inverse transform, whose code this shares, so the results are
 * conjugated. */
#include "batches.h"
#include "lane_roots.h"
#include "sbd.h"

typedef struct {
    const mts_series *series;
    int64_t groups, half;
    double *out;
    lane_roots roots;
} plan;

static void split(const plan *p, const double *x, int64_t length, cvec *lanes) {
    int64_t part = p->half / VEC_WIDTH, width = p->series->width;
    for (int64_t t = 0; t < part; t++) {
        cvec sum = {vec_all(0), vec_all(0)};
        const cvec *turn = p->roots.across;
        for (int64_t even = 2 * t; even < length; even += 2 * part, turn++) {
            vec re = vec_all(x[even * width]), im = vec_all(even + 1 < length ? x[(even + 1) * width] : 0);
            sum = plus(sum, times((cvec){re, im}, *turn));
        }
        lanes[t] = times(sum, lane_root(&p->roots, 2 * t));
    }
}

/* Lane 0 of `first`, and then the other lanes of `rest` backwards. */
MTS_INLINE vec opposite(vec first, vec rest) {
    vec backwards = rest, place = rest;
    MTS_EACH (r, VEC_WIDTH) backwards[r] = rest[(VEC_WIDTH - r) % VEC_WIDTH], place[r] = r;
    return vec_select(place == 0, first, backwards);
}

/* The spectrum of the samples, from frequencies k and H - k of z. Vector j of those is at j with its bits reversed,
 * and so vector P - 1 - j is at the complement of that. */
MTS_INLINE void untangle(const plan *p, const cvec *lanes, double *out, int64_t step) {
    int64_t part = p->half / VEC_WIDTH;
    cvec later = lanes[0];
    for (int64_t j = 0, at = 0; j < part; j++, out += VEC_WIDTH * step) {
        cvec low = lanes[at], mirror = lanes[part - 1 - at];
        cvec high = {opposite(later.re, mirror.re), -opposite(later.im, mirror.im)};
        cvec odd = times(minus(low, high), turned(p->roots.fine[1], p->roots.within + 2 * j));
        cvec twice = minus_i(plus(low, high), odd);
        vec re = twice.re * 0.5, im = twice.im * -0.5;
        MTS_EACH (r, VEC_WIDTH) out[r * step] = re[r], out[r * step + 1] = im[r];
        later = mirror;
        at ^= part - (part >> (__builtin_ctzll(j + 1) + 1));
    }
    out[0] = lanes[0].re[0] - lanes[0].im[0], out[1] = 0;
}

static mts_status one_group(const void *argument, int64_t index, mts_worker *worker) {
    const plan *p = argument;
    int64_t i = index / p->groups, channels = p->series->width / p->groups;
    const double *x = mts_start(p->series, i) + index % p->groups * channels;
    double *out = p->out + index * (p->half + 1) * 2 * channels;
    for (int64_t c = 0; c < channels; c++) {
        split(p, x + c, mts_length(p->series, i), worker->scratch);
        inverse_fft(worker->scratch, p->half / VEC_WIDTH, p->roots.within, 4);
        if (channels == 1)
            untangle(p, worker->scratch, out, 2);
        else
            untangle(p, worker->scratch, out + 2 * c, 2 * channels);
    }
    return MTS_OK;
}

mts_status MTS_SIMD(mts_real_spectra)(const mts_run *run, const mts_series *series, int64_t groups, int64_t half,
                                      const double *roots, double *out) {
    plan p = {.series = series, .groups = groups, .half = half, .out = out};
    if (!make_lane_roots(&p.roots, roots, half)) return MTS_NO_MEMORY;
    double operations = 20.0 * (double)(half * series->width / groups);
    mts_status status =
        mts_for_batches(run, series->count * groups, operations, 2 * half * sizeof(double), one_group, &p);
    free(p.roots.coarse);
    return status;
}
