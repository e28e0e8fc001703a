/* Each point's nearest centre after the centres have moved. By the triangle inequality a distance falls by at most its
 * centre's move, so most need not be computed again (Elkan, 2003). */
#include "clustering.h"
#include "simd.h"

enum { VECTORS = 4, TASK_VALUES = 1 << 16 };

/* Far more than the rounding of a distance, so a centre that is skipped is never the nearest. */
#define SLACK 1e-10

/* The sum over groups of the Euclidean distance. */
MTS_INLINE double distance(const double *a, const double *b, int64_t groups, int64_t width) {
    double total = 0;
    for (int64_t g = 0; g < groups; g++, a += width, b += width) {
        vec sums[VECTORS];
        MTS_EACH (v, VECTORS) sums[v] = vec_all(0);
        int64_t t = 0;
        for (; t + VECTORS * VEC_WIDTH <= width; t += VECTORS * VEC_WIDTH)
            MTS_EACH (v, VECTORS) {
                vec gap = vec_load(a + t + v * VEC_WIDTH) - vec_load(b + t + v * VEC_WIDTH);
                sums[v] = vec_fma(gap, gap, sums[v]);
            }
        for (; t + VEC_WIDTH <= width; t += VEC_WIDTH) {
            vec gap = vec_load(a + t) - vec_load(b + t);
            sums[0] = vec_fma(gap, gap, sums[0]);
        }
        double sum = vec_sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
        for (; t < width; t++) sum += (a[t] - b[t]) * (a[t] - b[t]);
        total += sqrt(sum);
    }
    return total;
}

static int64_t points_per_task(const mts_reassign_job *job) {
    return 1 + TASK_VALUES / (job->groups * job->width + job->k);
}

static mts_status task(const void *argument, int64_t index, mts_worker *worker) {
    const mts_reassign_job job = *(const mts_reassign_job *)argument;
    int64_t size = job.groups * job.width, k = job.k, count = points_per_task(&job);
    for (int64_t i = index * count; i < mts_min((index + 1) * count, job.n); i++) {
        const double *point = job.points + i * size;
        int64_t own = job.old_labels[i], best = own;
        double least = distance(point, job.centres + own * size, job.groups, job.width), to_own = least;
        for (int64_t j = 0; j < k; j++) {
            double bound = job.old_bounds[i * k + j] * (1 - SLACK) - job.moves[j] * (1 + SLACK);
            if ((bound <= least) & (j != own)) {
                bound = distance(point, job.centres + j * size, job.groups, job.width);
                if (bound < least || (bound == least && j < best)) least = bound, best = j;
            }
            job.bounds[i * k + j] = bound;
        }
        job.bounds[i * k + own] = to_own;
        job.labels[i] = best;
        job.nearest[i] = least;
    }
    return MTS_OK;
}

mts_status MTS_SIMD(mts_reassign)(const mts_run *run, const mts_reassign_job *job) {
    return mts_for(run, mts_ceil_div(job->n, points_per_task(job)), 0, task, job);
}
