/* The sums behind one iteration of DTW barycenter averaging (Petitjean, Ketterlin and Gançarski, 2011). */
#include <stdlib.h>

#include "kernels.h"

typedef struct {
    const mts_elastic_job *job;
    const mts_series *raw;
    const int64_t *order;
    double *sums, *counts;
    int64_t n, m;
} plan;

static size_t layout(lanes *group, int64_t **path, const plan *p, void *scratch) {
    uintptr_t cursor = (uintptr_t)scratch;
    lanes_layout(group, p->job->settings, p->n, p->m, &cursor);
    *path = mts_take(&cursor, 2 * (p->n + p->m) * sizeof(int64_t));
    return cursor - (uintptr_t)scratch;
}

static void add_matches(const plan *p, int64_t slice, int64_t member, int64_t part, const int64_t *path,
                        int64_t steps) {
    int64_t parts = p->job->settings->parts, stride = p->raw->width, width = stride / parts;
    const double *values = mts_start(p->raw, member) + part * width;
    double *sums = p->sums + slice * p->n * stride + part * width, *counts = p->counts + slice * p->n * parts + part;
    for (const int64_t *step = path; step < path + 2 * steps; step += 2) {
        counts[step[0] * parts]++;
        for (int64_t c = 0; c < width; c++) sums[step[0] * stride + c] += values[step[1] * stride + c];
    }
}

static mts_status task(const void *argument, int64_t slice, mts_worker *worker) {
    const plan *p = argument;
    const mts_elastic_job *job = p->job;
    const mts_elastic *s = job->settings;
    int64_t end = mts_min((slice + 1) * MTS_MEMBERS_PER_SUM, job->b.count), *path;
    lanes group;
    layout(&group, &path, p, worker->scratch);
    for (int64_t first = slice * MTS_MEMBERS_PER_SUM; first < end; first += LANES)
        for (int64_t part = 0; part < s->parts; part++) {
            int count = (int)mts_min(LANES, end - first);
            const int64_t *members = p->order + first;
            points x = points_of(s, &job->a, 0, part), y[LANES];
            double values[LANES];
            for (int lane = 0; lane < count; lane++) y[lane] = points_of(s, &job->b, members[lane], part);
            lanes_load(&group, y, count);
            mts_status status = lanes_trace(&group, x, values, worker);
            for (int lane = 0; status == MTS_OK && lane < count; lane++) {
                job->out[members[lane]] += distance_of(s, values[lane], x, y[lane]);
                if (values[lane] < INFINITY)
                    add_matches(p, slice, members[lane], part, path, lanes_path(&group, lane, p->n, path));
            }
            free(group.steps);
            if (status != MTS_OK) return status;
        }
    return MTS_OK;
}

mts_status MTS_SIMD(mts_warp_onto)(const mts_run *run, const mts_elastic_job *job, const mts_series *raw, double *sums,
                                   double *counts) {
    int64_t *order = order_by_length(&job->b), *path;
    if (!order) return MTS_NO_MEMORY;
    plan p = {job, raw, order, sums, counts, mts_length(&job->a, 0), mts_longest(&job->b)};
    lanes group;
    size_t bytes = layout(&group, &path, &p, NULL);
    mts_status status = mts_for(run, mts_ceil_div(job->b.count, MTS_MEMBERS_PER_SUM), bytes, task, &p);
    free(order);
    return status;
}
