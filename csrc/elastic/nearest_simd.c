/* A block of distances of which only each row's k smallest matter.
 *
 * Each query first meets the candidates that look nearest, which gives a tight limit early. After that a candidate
 * whose lower bound (Keogh and Ratanamahatana, 2005) is over the limit never gets a lane, and a sweep is abandoned
 * once all its lanes are over it. The limit has slack for rounding, so the neighbours are those of the full block.
 *
 * Within one collection a pair is met once and serves both its series, so its limit is the larger of their two. */
#include <float.h>
#include <string.h>

#include "kernels.h"

#define SLACK (1 + BY_REAL(1e-9, 2e-2))

typedef struct {
    const mts_elastic_job *job;
    const int64_t *order;
    int64_t n, m, shortest, chunks, per_chunk;
    bool bounded; /* whether the lower bound holds for this rule and cost */
} plan;

typedef struct {
    lanes group;
    real *lower, *upper, *running[2]; /* the query's envelope, (time of y, coordinate), and room to make it */
    double *bound, *best;
} workspace;

static size_t layout(workspace *space, const plan *p, void *scratch) {
    const mts_elastic *s = p->job->settings;
    uintptr_t cursor = (uintptr_t)scratch;
    lanes_layout(&space->group, s, p->n, p->m, &cursor);
    space->lower = mts_take(&cursor, p->m * s->width * sizeof(real));
    space->upper = mts_take(&cursor, p->m * s->width * sizeof(real));
    for (int side = 0; side < 2; side++) space->running[side] = mts_take(&cursor, p->n * s->width * sizeof(real));
    space->bound = mts_take(&cursor, p->per_chunk * sizeof(double));
    space->best = mts_take(&cursor, p->job->k * sizeof(double));
    return cursor - (uintptr_t)scratch;
}

MTS_INLINE real extreme(bool largest, real a, real b) { return (a > b) == largest ? a : b; }

/* A missing value may be matched with anything at no cost. */
MTS_INLINE real reach(bool largest, real value) { return value == value ? value : largest ? INFINITY : -INFINITY; }

/* For each time j of y, the extremes of x over times j - before .. j + after, in linear time: every such range is the
 * end of one run of `size` points and the start of the next (van Herk, 1992). */
MTS_INLINE void envelope(bool largest, const workspace *space, points x, int64_t m, int64_t before, int64_t after) {
    int64_t d = x.stride, n = x.length, size = before + after + 1;
    real *from_start = space->running[0], *to_end = space->running[1], *out = largest ? space->upper : space->lower;
    for (int64_t start = 0; start < n; start += size) {
        int64_t lo = start * d, hi = mts_min(start + size, n) * d;
        for (int64_t t = lo; t < hi; t++)
            from_start[t] = t < lo + d ? reach(largest, x.values[t])
                                       : extreme(largest, from_start[t - d], reach(largest, x.values[t]));
        for (int64_t t = hi - 1; t >= lo; t--)
            to_end[t] = t >= hi - d ? reach(largest, x.values[t])
                                    : extreme(largest, to_end[t + d], reach(largest, x.values[t]));
    }
    for (int64_t j = 0; j < m; j++) {
        int64_t first = mts_min(mts_max(j - before, 0), n - 1), last = mts_min(j + after, n - 1);
        bool one_run = first / size == last / size;
        const real *head = (one_run && first % size == 0 ? from_start + last * d : to_end + first * d);
        const real *tail = one_run ? head : from_start + last * d;
        for (int64_t c = 0; c < d; c++) out[j * d + c] = extreme(largest, head[c], tail[c]);
    }
}

/* Every point of y is matched with some point of x within the envelope. */
MTS_INLINE double lower_bound(mts_cost cost, bool gaps, const workspace *space, const real *y, int64_t count) {
    vec totals[2] = {vec_all(0), vec_all(0)};
    int64_t t = 0;
    for (; t + 2 * VEC_WIDTH <= count; t += 2 * VEC_WIDTH)
        MTS_EACH (half, 2) {
            int64_t at = t + half * VEC_WIDTH;
            vec value = vec_load(y + at);
            vec_mask present = gaps ? value == value : ~(vec_mask){0};
            value = vec_select(present, value, vec_all(0));
            vec inside = vec_max(vec_min(value, vec_load(space->upper + at)), vec_load(space->lower + at));
            totals[half] = cost_next(cost, totals[half], vec_select(present, value - inside, vec_all(0)));
        }
    return vec_sum(totals[0] + totals[1]);
}

MTS_INLINE double bound_of(bool gaps, const mts_elastic *s, const workspace *space, points y) {
    return s->cost == MTS_SQUARED ? lower_bound(MTS_SQUARED, gaps, space, y.values, y.length * y.stride)
                                  : lower_bound(MTS_MANHATTAN, gaps, space, y.values, y.length * y.stride);
}

/* The value of a last cell above which the distance is surely above `distance`. */
static double limit_for(const plan *p, double distance, int64_t n) {
    const mts_elastic *s = p->job->settings;
    double value = s->root ? distance * distance : distance;
    return SLACK * (s->normalize ? value * norm_divisor(s->norm, n, p->m) : value) + REAL_MIN;
}

static double column_limit(const plan *p, int64_t j, int64_t n) {
    return p->job->column_limits ? limit_for(p, p->job->column_limits[j], n) : 0;
}

static void compare(const plan *p, workspace *space, points x, const int64_t *chosen, int count, double *out,
                    mts_worker *worker) {
    const mts_elastic *s = p->job->settings;
    int64_t last = p->job->k - 1;
    points y[LANES] = {0};
    double values[LANES], *best = space->best;
    for (int lane = 0; lane < count; lane++) y[lane] = points_of(s, &p->job->b, chosen[lane], 0);
    for (int lane = 0; lane < LANES; lane++)
        ((real *)&space->group.limits)[lane] = lane < count ? (real)column_limit(p, chosen[lane], x.length) : 0;
    lanes_load(&space->group, y, count);
    if (!lanes_sweep(&space->group, x, limit_for(p, best[last], x.length), values, worker)) return;
    for (int lane = 0; lane < count; lane++) {
        double distance = out[chosen[lane]] = distance_of(s, values[lane], x, y[lane]);
        if (!(distance < best[last])) continue;
        int64_t slot = last;
        for (; slot > 0 && best[slot - 1] > distance; slot--) best[slot] = best[slot - 1];
        best[slot] = distance;
    }
}

/* Fill in the bounds, and return how many ranks of the smallest were put in `likely`. */
static int bound_candidates(const plan *p, workspace *space, points x, const int64_t *order, int64_t count,
                            int64_t likely[LANES]) {
    const mts_elastic *s = p->job->settings;
    int64_t radius = s->window.kind == MTS_FULL ? p->n + p->m : mts_min((int64_t)s->window.size, p->n + p->m);
    int64_t before = radius + mts_max(p->m - x.length, 0), after = radius + mts_max(x.length - p->shortest, 0);
    envelope(false, space, x, p->m, before, after);
    envelope(true, space, x, p->m, before, after);
    int found = 0;
    for (int64_t rank = 0; rank < count; rank++) {
        points y = uncounted_points(s, &p->job->b, order[rank], 0);
        double bound = space->bound[rank] =
            takes_gaps(s->rule) ? bound_of(true, s, space, y) : bound_of(false, s, space, y);
        if (found == LANES && bound >= space->bound[likely[LANES - 1]]) continue;
        int slot = found < LANES ? found++ : LANES - 1;
        for (; slot > 0 && space->bound[likely[slot - 1]] > bound; slot--) likely[slot] = likely[slot - 1];
        likely[slot] = rank;
    }
    return found;
}

static mts_status task(const void *argument, int64_t index, mts_worker *worker) {
    const plan *p = argument;
    const mts_elastic_job *job = p->job;
    int64_t i = index / p->chunks, first = index % p->chunks * p->per_chunk, chosen[LANES] = {0};
    int64_t count = mts_min(p->per_chunk, job->b.count - first);
    const int64_t *order = p->order + first;
    double *out = job->out + i * job->b.count;
    points x = points_of(job->settings, &job->a, i, 0);
    workspace space;
    layout(&space, p, worker->scratch);
    memcpy(space.best, job->nearest + i * job->k, job->k * sizeof(double));
    for (int64_t rank = 0; rank < count; rank++) out[order[rank]] = DBL_MAX, space.bound[rank] = 0;
    if (p->bounded) {
        int found = bound_candidates(p, &space, x, order, count, chosen);
        for (int lane = 0; lane < found; lane++) space.bound[chosen[lane]] = NAN, chosen[lane] = order[chosen[lane]];
        compare(p, &space, x, chosen, found, out, worker);
    }
    for (int64_t rank = 0; rank < count && !mts_stopping(worker);) {
        double limit = limit_for(p, space.best[job->k - 1], x.length);
        int waiting = 0;
        for (; rank < count && waiting < LANES; rank++)
            if (space.bound[rank] <= limit || space.bound[rank] <= column_limit(p, order[rank], x.length))
                chosen[waiting++] = order[rank]; /* never for NaN: already compared */
        if (waiting) compare(p, &space, x, chosen, waiting, out, worker);
    }
    return MTS_OK;
}

mts_status nearest_block(const mts_run *run, const mts_elastic_job *job, const int64_t *b_order) {
    const mts_elastic *s = job->settings;
    plan p = {job, b_order, mts_longest(&job->a), mts_longest(&job->b), .shortest = mts_length(&job->b, b_order[0])};
    bool separable = s->cost == MTS_SQUARED || s->cost == MTS_MANHATTAN || s->coordinates == 1;
    p.bounded =
        (s->rule == MTS_SYMMETRIC1 || s->rule == MTS_SYMMETRIC2 || s->rule == MTS_AMERCED || s->rule == MTS_AROW) &&
        separable;
    /* With fewer queries than threads, the threads share each query's candidates. */
    p.per_chunk = mts_ceil_div(job->b.count, mts_ceil_div(run->threads, job->a.count));
    p.chunks = mts_ceil_div(job->b.count, p.per_chunk);
    workspace space;
    return mts_for(run, job->a.count * p.chunks, layout(&space, &p, NULL), task, &p);
}
