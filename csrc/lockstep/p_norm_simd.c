/* The p-norm of a difference, as m (sum of (|a - b| / m)^p)^(1/p) with m the largest |a - b|, so that no power
 * overflows and the leading one never underflows. */
#include <float.h>
#include <string.h>

#include "tiles.h"

enum { VECTORS = 4, STRIDE = VECTORS * VEC_WIDTH, LARGEST_WHOLE_POWER = 1024, TASK_COORDINATES = 16384 };

typedef struct {
    tiling tiles;
    double p;
    int whole; /* p, if repeated squaring can raise to it; otherwise 0 */
} norm_job;

typedef uint64_t vec_unsigned __attribute__((vector_size(8 * VEC_WIDTH)));

/* x^p for x in [0, 1], to within a few units in the last place of 1. Results below e^-700 come out as e^-700. */
MTS_INLINE void raise_to_real(vec x[VECTORS], double p) {
    const double rounder = 0x1.8p52; /* adding it leaves a whole number in the low bits */
    const uint64_t root_half = 0x3fe6a09e667f3bcd, one = 0x3ff0000000000000;
    vec exponent[VECTORS], s[VECTORS], series[VECTORS];
    /* x = 2^exponent m with m in [1/sqrt 2, sqrt 2), and log m = 2 atanh s. */
    MTS_EACH (v, VECTORS) {
        vec_unsigned bits = (vec_unsigned)x[v] + (one - root_half);
        exponent[v] = (vec)(bits >> 52 | (vec_unsigned)vec_all(rounder)) - (rounder + 1023);
        vec m = (vec)((bits & 0xfffffffffffff) + root_half);
        s[v] = (m - 1) / (m + 1);
        series[v] = vec_all(2.0 / 19);
    }
    MTS_EACH (term, 9)
        MTS_EACH (v, VECTORS) series[v] = vec_fma(series[v], s[v] * s[v], vec_all(2.0 / (17 - 2 * term)));
    /* p log x = exponent log 2 + s, with |s| <= log 2 / 2, and exp s by its Taylor series. */
    double factorial = 479001600; /* 12! */
    MTS_EACH (v, VECTORS) {
        vec y = vec_max(p * vec_fma(exponent[v], vec_all(M_LN2), s[v] * series[v]), vec_all(-700));
        exponent[v] = vec_fma(y, vec_all(M_LOG2E), vec_all(rounder));
        s[v] = vec_fma(exponent[v] - rounder, vec_all(-M_LN2), y);
        series[v] = vec_all(1 / factorial);
    }
    MTS_EACH (term, 12) {
        factorial /= 12 - term;
        MTS_EACH (v, VECTORS) series[v] = vec_fma(series[v], s[v], vec_all(1 / factorial));
    }
    MTS_EACH (v, VECTORS) x[v] = (vec)((vec_unsigned)series[v] + ((vec_unsigned)exponent[v] << 52));
}

MTS_INLINE void raise_to_whole(vec x[VECTORS], int p) {
    vec base[VECTORS];
    MTS_EACH (v, VECTORS) base[v] = x[v];
    for (int bit = 30 - __builtin_clz(p); bit >= 0; bit--) {
        MTS_EACH (v, VECTORS) x[v] *= x[v];
        if (p >> bit & 1)
            MTS_EACH (v, VECTORS) x[v] *= base[v];
    }
}

/* A mask of the last `count` lanes. */
MTS_INLINE vec_mask last_lanes(int64_t count) {
    static const int64_t steps[16] = {0, 0, 0, 0, 0, 0, 0, 0, -1, -1, -1, -1, -1, -1, -1, -1};
    vec_mask mask;
    memcpy(&mask, steps + 8 - VEC_WIDTH + count, sizeof mask);
    return mask;
}

/* The coordinates from k on, with zeros past the end. */
MTS_INLINE vec load_tail(const double *row, int64_t k, int64_t width) {
    if (k + VEC_WIDTH <= width) return vec_load(row + k);
    if (k >= width) return vec_all(0);
    if (width >= VEC_WIDTH) return (vec)((vec_mask)vec_load(row + width - VEC_WIDTH) & last_lanes(width - k));
    vec values = {0};
    MTS_EACH (lane, VEC_WIDTH) values[lane] = lane < width ? row[lane] : 0;
    return values;
}

MTS_INLINE double norm(const double *a, const double *b, int64_t width, double largest, double p, int whole,
                       bool gaps) {
    if (largest == 0) return 0;
    vec total = {0}, x[VECTORS], scale = vec_all(1 / largest);
    for (int64_t k = 0; k < width; k += STRIDE) {
        if (k + STRIDE <= width)
            MTS_EACH (v, VECTORS) x[v] = vec_load(a + k + v * VEC_WIDTH) - vec_load(b + k + v * VEC_WIDTH);
        else
            MTS_EACH (v, VECTORS)
                x[v] = load_tail(a, k + v * VEC_WIDTH, width) - load_tail(b, k + v * VEC_WIDTH, width);
        if (gaps)
            MTS_EACH (v, VECTORS) x[v] = nan_to_zero(x[v]);
        if (whole && largest >= DBL_MIN) { /* below that, the reciprocal can overflow */
            MTS_EACH (v, VECTORS) x[v] = vec_abs(x[v]) * scale;
            raise_to_whole(x, whole);
        } else {
            MTS_EACH (v, VECTORS) x[v] = vec_abs(x[v]) / largest;
            raise_to_real(x, p);
        }
        total += (x[0] + x[1]) + (x[2] + x[3]);
    }
    return largest * pow(vec_sum(total), 1 / p);
}

static mts_status task(const void *argument, int64_t index, mts_worker *worker) {
    const norm_job *norms = argument;
    const mts_lockstep_job *job = norms->tiles.job;
    bool gaps = job->reduction == MTS_COMMON_LARGEST;
    tile_bounds at = tile_at(&norms->tiles, index);
    for (int64_t i = at.row0; i < at.row1; i++)
        for (int64_t j = job->upper ? mts_max(at.col0, i + 1) : at.col0; j < at.col1; j++) {
            const double *a = job->a + i * job->a_stride, *b = job->b + j * job->b_stride;
            double *out = job->out + i * job->out_stride + j;
            *out = norms->whole ? norm(a, b, job->width, *out, norms->p, norms->whole, gaps)
                                : norm(a, b, job->width, *out, norms->p, 0, gaps);
        }
    return MTS_OK;
}

mts_status MTS_SIMD(mts_p_norms)(const mts_run *run, const mts_lockstep_job *job, double p) {
    int64_t side = mts_max(1, (int64_t)sqrt((double)TASK_COORDINATES / (double)(job->width + 16)));
    norm_job norms = {{job, side, side, 1}, p, p <= LARGEST_WHOLE_POWER && p == floor(p) ? (int)p : 0};
    mts_run chosen = threads_for(run, job, norms.whole ? 4 : 16);
    return mts_for(&chosen, tile_count(&norms.tiles), 0, task, &norms);
}
