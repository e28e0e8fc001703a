/* Each point's nearest centre after the centres have moved. By the triangle inequality a distance falls by at most its
 * centre's move, so most need not be computed again (Elkan, 2003). */
#include "clustering.h"
#include "simd.h"

enum { VECTORS = 4, TASK_VALUES = 1 << 14 };

/* Far more than the rounding of a distance, so a centre that is skipped is never the nearest. */
#define SLACK 1e-10

/* In halves, which is a shorter chain of additions than lane by lane. */
MTS_INLINE double sum_of_lanes(vec a) {
    double sums[VEC_WIDTH];
    vec_store(sums, a);
    for (int lanes = VEC_WIDTH / 2; lanes; lanes /= 2)
        for (int lane = 0; lane < lanes; lane++) sums[lane] += sums[lane + lanes];
    return sums[0];
}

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
        double sum = sum_of_lanes((sums[0] + sums[1]) + (sums[2] + sums[3]));
        for (; t < width; t++) sum += (a[t] - b[t]) * (a[t] - b[t]);
        total += sqrt(sum);
    }
    return total;
}

typedef struct {
    int64_t point, centre;
} pair;

static int64_t points_per_task(const mts_reassign_job *job) {
    return 1 + TASK_VALUES / (job->groups * job->width + job->k);
}

/* In separate loops, none of which branches on a distance, so that the processor overlaps the short ones. */
static mts_status task(const void *argument, int64_t index, mts_worker *worker) {
    const mts_reassign_job job = *(const mts_reassign_job *)argument;
    int64_t size = job.groups * job.width, k = job.k, listed = 0;
    int64_t first = index * points_per_task(&job), end = mts_min(first + points_per_task(&job), job.n);
    pair *doubts = worker->scratch;
    for (int64_t i = first; i < end; i++) {
        job.labels[i] = job.old_labels[i];
        job.nearest[i] = distance(job.points + i * size, job.centres + job.labels[i] * size, job.groups, job.width);
    }
    for (int64_t i = first; i < end; i++) {
        int64_t own = job.labels[i], j = 0;
        double to_own = job.nearest[i];
        for (; j + VEC_WIDTH <= k; j += VEC_WIDTH) {
            vec bound = vec_load(job.old_bounds + i * k + j) * (1 - SLACK) - vec_load(job.moves + j) * (1 + SLACK);
            vec_store(job.bounds + i * k + j, bound);
            unsigned others = (uint64_t)(own - j) < VEC_WIDTH ? ~(1u << (own - j)) : ~0u;
            for (unsigned lanes = vec_bits(bound <= to_own) & others; lanes; lanes &= lanes - 1)
                doubts[listed++] = (pair){i, j + __builtin_ctz(lanes)};
        }
        for (; j < k; j++) {
            double bound = job.old_bounds[i * k + j] * (1 - SLACK) - job.moves[j] * (1 + SLACK);
            job.bounds[i * k + j] = bound;
            doubts[listed] = (pair){i, j};
            listed += (bound <= to_own) & (j != own);
        }
        job.bounds[i * k + own] = to_own;
    }
    for (const pair *p = doubts; p < doubts + listed; p++)
        job.bounds[p->point * k + p->centre] =
            distance(job.points + p->point * size, job.centres + p->centre * size, job.groups, job.width);
    for (const pair *p = doubts; p < doubts + listed; p++) {
        double d = job.bounds[p->point * k + p->centre], least = job.nearest[p->point];
        if (d < least || (d == least && p->centre < job.labels[p->point]))
            job.nearest[p->point] = d, job.labels[p->point] = p->centre;
    }
    return MTS_OK;
}

mts_status MTS_SIMD(mts_reassign)(const mts_run *run, const mts_reassign_job *job) {
    int64_t count = points_per_task(job);
    return mts_for(run, mts_ceil_div(job->n, count), (size_t)(count * job->k) * sizeof(pair), task, job);
}
