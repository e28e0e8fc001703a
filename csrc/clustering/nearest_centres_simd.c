/* Each short point's nearest centre, by all its distances, with one point in each lane. Where a distance takes only a
 * few operations, that is quicker than keeping the bounds that would spare it. */
#include "clustering.h"
#include "rows.h"
#include "transpose.h"

enum { VECTORS = 4, LANES = VECTORS * VEC_WIDTH };

typedef struct {
    mts_reassign_job job;
    double *sums;
} plan;

/* The distances from the points in `panel` to one centre; for one group, their squares. */
MTS_INLINE void distances(const vec *panel, const double *centre, int64_t groups, int64_t width, vec *totals) {
    MTS_EACH (v, VECTORS) totals[v] = vec_all(0);
    for (int64_t g = 0; g < groups; g++) {
        vec sums[VECTORS] = {0};
        for (int64_t t = 0; t < width; t++, panel += VECTORS, centre++)
            MTS_EACH (v, VECTORS) {
                vec gap = panel[v] - vec_all(*centre);
                sums[v] = vec_fma(gap, gap, sums[v]);
            }
        MTS_EACH (v, VECTORS) totals[v] = groups == 1 ? sums[v] : totals[v] + vec_sqrt(sums[v]);
    }
}

MTS_INLINE void assign(const mts_reassign_job *job, int64_t groups, int64_t first, vec *panel) {
    int64_t size = groups * job->width;
    MTS_EACH (v, VECTORS) {
        const double *points[VEC_WIDTH];
        MTS_EACH (lane, VEC_WIDTH)
            points[lane] = job->points + mts_min(first + v * VEC_WIDTH + lane, job->n - 1) * size;
        int64_t t = 0;
        for (; t + VEC_WIDTH <= size; t += VEC_WIDTH) {
            vec square[VEC_WIDTH];
            load_transposed(points, t, square);
            MTS_EACH (c, VEC_WIDTH) panel[(t + c) * VECTORS + v] = square[c];
        }
        for (; t < size; t++) {
            vec column = {0};
            MTS_EACH (lane, VEC_WIDTH) column[lane] = points[lane][t];
            panel[t * VECTORS + v] = column;
        }
    }
    vec least[VECTORS], labels[VECTORS] = {0}, totals[VECTORS];
    MTS_EACH (v, VECTORS) least[v] = vec_all(INFINITY);
    for (int64_t j = 0; j < job->k; j++) {
        distances(panel, job->centres + j * size, groups, job->width, totals);
        MTS_EACH (v, VECTORS) {
            labels[v] = vec_select(totals[v] < least[v], vec_all((double)j), labels[v]);
            least[v] = vec_min(totals[v], least[v]);
        }
    }
    double nearest[LANES], chosen[LANES];
    MTS_EACH (v, VECTORS) {
        vec_store(nearest + v * VEC_WIDTH, groups == 1 ? vec_sqrt(least[v]) : least[v]);
        vec_store(chosen + v * VEC_WIDTH, labels[v]);
    }
    for (int64_t lane = 0, count = mts_min(LANES, job->n - first); lane < count; lane++)
        job->nearest[first + lane] = nearest[lane], job->labels[first + lane] = (int64_t)chosen[lane];
}

static mts_status task(const void *argument, int64_t index, mts_worker *worker) {
    const mts_reassign_job job = ((const plan *)argument)->job;
    int64_t size = job.groups * job.width, start = index * MTS_RUN_POINTS, end = mts_min(start + MTS_RUN_POINTS, job.n);
    double *sums = ((const plan *)argument)->sums + index * job.k * size;
    for (int64_t c = 0; c < job.k * size; c++) sums[c] = 0;
    for (int64_t first = start; first < end; first += LANES) {
        if (job.groups == 1)
            assign(&job, 1, first, worker->scratch);
        else
            assign(&job, job.groups, first, worker->scratch);
        for (int64_t i = first; i < mts_min(first + LANES, end); i++)
            add_row(job.points + i * size, size, sums + job.labels[i] * size);
    }
    return MTS_OK;
}

mts_status MTS_SIMD(mts_nearest_centres)(const mts_run *run, const mts_reassign_job *job, double *sums) {
    size_t bytes = (size_t)(job->groups * job->width * VECTORS) * sizeof(vec);
    return mts_for(run, mts_ceil_div(job->n, MTS_RUN_POINTS), bytes, task, &(plan){*job, sums});
}
