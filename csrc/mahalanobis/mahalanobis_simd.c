#include "mahalanobis.h"
#include "simd.h"

/* One vector of series of b against all of a. */
static mts_status task(const void *argument, int64_t index, mts_worker *worker) {
    const mts_mahalanobis_job *job = argument;
    int64_t d = job->d, first = index * VEC_WIDTH, count = mts_min(VEC_WIDTH, job->b.count - first);
    vec *mean = worker->scratch, *difference = mean + d, *factor = difference + d;
    for (int lane = 0; lane < VEC_WIDTH; lane++) {
        int64_t j = first + mts_min(lane, count - 1);
        for (int64_t c = 0; c < d; c++) mean[c][lane] = job->b.means[j * d + c];
        for (int64_t c = 0; c < d * d; c++) factor[c][lane] = job->b.factors[j * d * d + c];
    }
    for (int64_t i = 0; i < (job->upper ? first + count - 1 : job->a.count); i++) {
        const double *own = job->a.factors + i * d * d;
        vec a_squares = vec_all(0), b_squares = vec_all(0);
        for (int64_t c = 0; c < d; c++) difference[c] = job->a.means[i * d + c] - mean[c];
        for (int64_t r = 0; r < d; r++) {
            vec a_dot = vec_all(0), b_dot = vec_all(0);
            for (int64_t c = 0; c < d; c++) {
                a_dot = vec_fma(vec_all(own[r * d + c]), difference[c], a_dot);
                b_dot = vec_fma(factor[r * d + c], difference[c], b_dot);
            }
            a_squares = vec_fma(a_dot, a_dot, a_squares), b_squares = vec_fma(b_dot, b_dot, b_squares);
        }
        vec distance = (vec_sqrt(a_squares) + vec_sqrt(b_squares)) / 2;
        for (int lane = 0; lane < count; lane++) job->out[i * job->b.count + first + lane] = distance[lane];
    }
    return MTS_OK;
}

mts_status MTS_SIMD(mts_mean_distances)(const mts_run *run, const mts_mahalanobis_job *job) {
    return mts_for(run, mts_ceil_div(job->b.count, VEC_WIDTH), job->d * (job->d + 2) * sizeof(vec), task, job);
}
