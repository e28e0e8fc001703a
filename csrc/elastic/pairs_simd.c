/* Distances and paths that are worked out one pair at a time: step patterns, FastDTW, and costs that depend on the
 * pair. */
#include <string.h>

#include "kernels.h"

typedef struct {
    pattern table;
    diagonals buffers;
    coarse levels;
    double *stacked, *x, *y;
} workspace;

typedef struct {
    const mts_elastic_job *job;
    int64_t n, m, pairs_per_task;
    int64_t part, *path, *steps; /* for a path */
} plan;

static size_t layout(workspace *space, const plan *p, void *scratch) {
    const mts_elastic *s = p->job->settings;
    uintptr_t cursor = (uintptr_t)scratch;
    if (s->rule == MTS_PATTERN)
        pattern_layout(&space->table, s, p->n, p->m, &cursor);
    else
        diagonals_layout(&space->buffers, s, p->n, p->m, &cursor);
    if (s->coarse_radius >= 0) coarse_layout(&space->levels, s, p->n, p->m, &cursor);
    if (p->job->a_factors) {
        space->stacked = mts_take(&cursor, 2 * s->width * s->width * sizeof(double));
        space->x = mts_take(&cursor, p->n * s->width * sizeof(double));
        space->y = mts_take(&cursor, p->m * s->width * sizeof(double));
    }
    return cursor - (uintptr_t)scratch;
}

/* Householder's QR of a 2d x d matrix held by columns. Leaves R, for which |R v| is the norm of the matrix times v. */
static void triangularise(double *matrix, int64_t d) {
    for (int64_t k = 0, height = 2 * d; k < d; k++) {
        double *v = matrix + k * height, squares = 0;
        for (int64_t r = k; r < height; r++) squares += v[r] * v[r];
        if (squares == 0) continue;
        double pivot = -copysign(sqrt(squares), v[k]), half_square = squares - pivot * v[k];
        v[k] -= pivot;
        for (double *column = v + height; column < matrix + d * height; column += height) {
            double dot = 0;
            for (int64_t r = k; r < height; r++) dot += v[r] * column[r];
            dot /= half_square;
            for (int64_t r = k; r < height; r++) column[r] -= dot * v[r];
        }
        v[k] = pivot;
    }
}

/* R (point - origin) for each point. Taking the origin from the data keeps a large offset from costing digits. */
static points transformed(points series, const double *origin, const double *factor, int64_t d, double *storage) {
    for (int64_t t = 0; t < series.length; t++) {
        double *restrict point = storage + t * d;
        for (int64_t c = 0; c < d; c++) {
            double value = series.values[t * series.stride + c] - origin[c];
            point[c] = 0;
            for (int64_t r = 0; r <= c; r++) point[r] += factor[c * 2 * d + r] * value;
        }
    }
    return (points){storage, series.length, d, 0};
}

typedef struct {
    const mts_elastic *settings;
    points x, y;
    bool exchanged;
} pair;

static bool comes_after(points x, points y) {
    return x.length != y.length ? x.length > y.length : memcmp(x.values, y.values, x.length * x.stride * 8) > 0;
}

static mts_status prepare(workspace *space, const mts_elastic_job *job, int64_t i, int64_t j, int64_t part, pair *p,
                          mts_worker *worker) {
    const mts_elastic *s = job->settings;
    *p = (pair){s, points_of(s, &job->a, i, part), points_of(s, &job->b, j, part), false};
    if (job->a_factors) {
        /* Rounding follows the order of the two, so that order is fixed by their values. */
        bool reversed = comes_after(p->x, p->y);
        int64_t d = s->width;
        const double *origin = reversed ? p->y.values : p->x.values;
        for (int64_t c = 0; c < d; c++)
            for (int64_t r = 0; r < d; r++) {
                space->stacked[c * 2 * d + reversed * d + r] = job->a_factors[(i * d + r) * d + c];
                space->stacked[c * 2 * d + !reversed * d + r] = job->b_factors[(j * d + r) * d + c];
            }
        triangularise(space->stacked, d);
        p->y = transformed(p->y, origin, space->stacked, d, space->y);
        p->x = transformed(p->x, origin, space->stacked, d, space->x);
    }
    if (s->coarse_radius < 0) return MTS_OK;
    /* Ties between coarse paths would make FastDTW depend on the order of the two, so that order is fixed. */
    *p = comes_after(p->x, p->y) ? (pair){s, p->y, p->x, true} : *p;
    p->settings = &space->levels.settings;
    return coarse_window(&space->levels, p->x, p->y, worker);
}

static double distance_from(const workspace *space, const pair *p, double value) {
    const mts_elastic *s = p->settings;
    return s->rule == MTS_PATTERN ? finished(s, value, p->x.length, space->table.columns)
                                  : distance_of(s, value, p->x, p->y);
}

static mts_status distance_task(const void *argument, int64_t index, mts_worker *worker) {
    const plan *work = argument;
    const mts_elastic_job *job = work->job;
    workspace space;
    layout(&space, work, worker->scratch);
    int64_t end = mts_min((index + 1) * work->pairs_per_task, job->a.count * job->b.count);
    for (int64_t entry = index * work->pairs_per_task; entry < end; entry++) {
        int64_t i = entry / job->b.count, j = entry % job->b.count;
        if (job->upper && j <= i) continue;
        job->out[entry] = 0;
        for (int64_t part = 0; part < job->settings->parts && !(part && mts_stopping(worker)); part++) {
            pair p;
            mts_status status = prepare(&space, job, i, j, part, &p, worker);
            if (status != MTS_OK) return status;
            const mts_elastic *s = p.settings;
            double value = s->rule == MTS_PATTERN ? pattern_sweep(&space.table, s, p.x, p.y, worker)
                                                  : diagonals_sweep(&space.buffers, s, p.x, p.y, worker);
            job->out[entry] += distance_from(&space, &p, value);
        }
    }
    return MTS_OK;
}

static plan plan_for(const mts_elastic_job *job) {
    plan work = {.job = job, .n = mts_longest(&job->a), .m = mts_longest(&job->b)};
    if (job->settings->coarse_radius >= 0) work.n = work.m = mts_max(work.n, work.m);
    work.pairs_per_task = 1 + (int64_t)(5e4 / ((double)work.n * (double)work.m * (double)job->a.width + 200));
    return work;
}

mts_status pair_block(const mts_run *run, const mts_elastic_job *job) {
    plan work = plan_for(job);
    workspace space;
    int64_t tasks = mts_ceil_div(job->a.count * job->b.count, work.pairs_per_task);
    return mts_for(run, tasks, layout(&space, &work, NULL), distance_task, &work);
}

static mts_status path_task(const void *argument, int64_t index, mts_worker *worker) {
    const plan *work = argument;
    workspace space;
    pair p;
    layout(&space, work, worker->scratch);
    mts_status status = prepare(&space, work->job, 0, 0, work->part, &p, worker);
    if (status != MTS_OK) return status;
    const mts_elastic *s = p.settings;
    traced_path path = {.times = work->path, .value = INFINITY};
    status = s->rule == MTS_PATTERN ? pattern_path(&space.table, s, p.x, p.y, &path, worker)
                                    : diagonals_path(&space.buffers, s, p.x, p.y, &path, worker);
    if (status != MTS_OK) return status;
    *work->steps = path.steps;
    *work->job->out += distance_from(&space, &p, path.value);
    for (int64_t *step = work->path; p.exchanged && step < work->path + 2 * *work->steps; step += 2) {
        int64_t first = step[0];
        step[0] = step[1], step[1] = first;
    }
    return status;
}

mts_status MTS_SIMD(mts_elastic_path)(const mts_run *run, const mts_elastic_job *job, int64_t part, int64_t *path,
                                      int64_t *steps) {
    plan work = plan_for(job);
    workspace space;
    work.part = part, work.path = path, work.steps = steps, *steps = 0;
    return mts_for(run, 1, layout(&space, &work, NULL), path_task, &work);
}
