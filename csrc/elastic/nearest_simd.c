/* A block of distances of which only each row's k smallest matter.
 *
 * Each query first meets the candidates that look nearest, which gives a tight limit early. After that a candidate
 * whose lower bound (Keogh and Ratanamahatana, 2005) is over the limit never gets a lane, and a sweep is abandoned
 * once all its lanes are over it. The limit has slack for rounding, so the neighbours are those of the full block.
 *
 * Within one collection a pair is met once and serves both its series, so its limit is the larger of their two.
 *
 * Many gaps in the query leave little of the bound. The one that a candidate would have without those gaps is then a
 * guess, which sets the order of the turns. In a narrow band, it also tells in which stretches of the rows a candidate
 * is far from the query. Those are swept first, each for a true bound, until their sum is over the limit.
 *
 * A pair that may have no distance at all is never passed over, so that the search fails wherever the full block does.
 */
#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "kernels.h"

#define SLACK (1 + BY_REAL(1e-9, 2e-2))

enum { MOST_STRETCHES = 12, FEWEST_IN_STRETCH = 3 };
enum { STRETCH_UNIT = 16 }; /* of rows; lower_bound takes whole pairs of vectors */

typedef struct {
    const mts_elastic_job *job;
    const int64_t *order;
    int64_t n, m, shortest, chunks, per_chunk;
    int64_t *missing; /* with gaps, the empty points of each candidate */
    bool bounded;     /* whether the lower bound holds for this rule and cost */
} plan;

typedef struct {
    lanes group;
    real *lower, *upper, *running[2]; /* the query's envelope, (time of y, coordinate), and room to make it */
    double *bound, *best;
    int64_t *queue; /* ranks, in the order of their turns */
    /* With gaps: the stretches of the query, if they are used, and for each rank its guess in those not yet swept. */
    int stretches;
    int64_t stretch_rows;
    float (*shares)[MOST_STRETCHES]; /* of the whole guess */
    double *guess;
    mts_span *spans;
} workspace;

static size_t layout(workspace *space, const plan *p, void *scratch) {
    const mts_elastic *s = p->job->settings;
    uintptr_t cursor = (uintptr_t)scratch;
    lanes_layout(&space->group, s, p->n, p->m, &cursor);
    space->lower = mts_take(&cursor, p->m * s->width * sizeof(real));
    space->upper = mts_take(&cursor, p->m * s->width * sizeof(real));
    for (int side = 0; side < 2; side++) space->running[side] = mts_take(&cursor, p->n * s->width * sizeof(real));
    space->bound = mts_take(&cursor, p->per_chunk * sizeof(double));
    space->queue = mts_take(&cursor, 2 * p->per_chunk * sizeof(int64_t));
    space->best = mts_take(&cursor, p->job->k * sizeof(double));
    const bool gaps = takes_gaps(s->rule);
    space->shares = mts_take(&cursor, gaps * p->per_chunk * sizeof *space->shares);
    space->guess = mts_take(&cursor, gaps * p->per_chunk * sizeof(double));
    space->spans = mts_take(&cursor, gaps * p->n * sizeof(mts_span));
    space->stretches = 0;
    return cursor - (uintptr_t)scratch;
}

static points candidate(const plan *p, int64_t j) {
    points y = uncounted_points(p->job->settings, &p->job->b, j, 0);
    y.missing = p->missing ? p->missing[j] : 0;
    return y;
}

MTS_INLINE real extreme(bool largest, real a, real b) { return (a > b) == largest ? a : b; }

MTS_INLINE real reach(real missing, real value) { return value == value ? value : missing; }

/* For each time j of y, the extremes of x over times j - before .. j + after, in linear time: every such range is the
 * end of one run of `size` points and the start of the next (van Herk, 1992). */
MTS_INLINE void envelope(bool largest, real missing, const workspace *space, points x, int64_t m, int64_t before,
                         int64_t after) {
    int64_t d = x.stride, n = x.length, size = before + after + 1;
    real *from_start = space->running[0], *to_end = space->running[1], *out = largest ? space->upper : space->lower;
    for (int64_t start = 0; start < n; start += size) {
        int64_t lo = start * d, hi = mts_min(start + size, n) * d;
        for (int64_t t = lo; t < hi; t++)
            from_start[t] = t < lo + d ? reach(missing, x.values[t])
                                       : extreme(largest, from_start[t - d], reach(missing, x.values[t]));
        for (int64_t t = hi - 1; t >= lo; t--)
            to_end[t] = t >= hi - d ? reach(missing, x.values[t])
                                    : extreme(largest, to_end[t + d], reach(missing, x.values[t]));
    }
    for (int64_t j = 0; j < m; j++) {
        int64_t first = mts_min(mts_max(j - before, 0), n - 1), last = mts_min(j + after, n - 1);
        bool one_run = first / size == last / size;
        const real *head = (one_run && first % size == 0 ? from_start + last * d : to_end + first * d);
        const real *tail = one_run ? head : from_start + last * d;
        for (int64_t c = 0; c < d; c++) {
            real edge = extreme(largest, head[c], tail[c]);
            out[j * d + c] = !isinf(edge) ? edge : largest ? INFINITY : -INFINITY;
        }
    }
}

/* Every point of y is matched with some point of x within the envelope. */
MTS_INLINE double lower_bound(mts_cost cost, bool gaps, const workspace *space, const real *y, int64_t t,
                              int64_t count) {
    vec totals[2] = {vec_all(0), vec_all(0)};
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

/* From the points of y that are among `times`. */
MTS_INLINE double bound_of(bool gaps, const mts_elastic *s, const workspace *space, points y, mts_span times) {
    const int64_t first = times.lo * y.stride, end = mts_min(times.hi, y.length) * y.stride;
    return s->cost == MTS_SQUARED ? lower_bound(MTS_SQUARED, gaps, space, y.values, first, end)
                                  : lower_bound(MTS_MANHATTAN, gaps, space, y.values, first, end);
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

/* Whether the path that warps as early as the gaps let it shows that the pair has a distance. */
static bool surely_defined(const mts_elastic *s, points x, points y) {
    if (!takes_gaps(s->rule)) return true;
    if (s->window.slope > 0 && x.length != y.length) return false; /* that path may leave the parallelogram */
    const bool wide = x.length < y.length;
    int64_t spare = wide ? y.length - x.length : x.length - y.length;
    for (int64_t i = 0, j = 0; i < x.length && j < y.length; i++, j++) {
        if (!comparable(s, x.values + i * x.stride, y.values + j * y.stride)) continue;
        for (; spare && comparable(s, x.values + (i + !wide) * x.stride, y.values + (j + wide) * y.stride); spare--)
            i += !wide, j += wide;
        if (!spare) return true;
    }
    return false;
}

static void compare(const plan *p, workspace *space, points x, const int64_t *chosen, int count, double *out,
                    mts_worker *worker) {
    const mts_elastic *s = p->job->settings;
    int64_t last = p->job->k - 1;
    points y[LANES] = {0};
    double values[LANES], *best = space->best;
    for (int lane = 0; lane < count; lane++) y[lane] = candidate(p, chosen[lane]);
    double limit = limit_for(p, best[last], x.length);
    for (int lane = 0; lane < LANES; lane++) {
        double own = lane < count ? fmax(limit, column_limit(p, chosen[lane], x.length)) : 0;
        if (lane < count && takes_gaps(s->rule))
            own = surely_defined(s, x, y[lane]) ? own / gap_factor(x, y[lane]) : INFINITY;
        ((real *)&space->group.limits)[lane] = (real)own;
    }
    lanes_load(&space->group, y, count);
    if (!lanes_sweep(&space->group, x, limit < INFINITY, values, worker)) return;
    for (int lane = 0; lane < count; lane++) {
        double distance = out[chosen[lane]] = distance_of(s, values[lane], x, y[lane]);
        if (!(distance < best[last])) continue;
        int64_t slot = last;
        for (; slot > 0 && best[slot - 1] > distance; slot--) best[slot] = best[slot - 1];
        best[slot] = distance;
    }
}

/* A missing value of x may be matched with anything at no cost. Unless `strict` it is left out, for a mere guess.
 * Returns whether a third of the envelope is finite. */
static bool make_envelope(const plan *p, workspace *space, points x, bool strict) {
    const mts_elastic *s = p->job->settings;
    int64_t radius = s->window.kind == MTS_FULL ? p->n + p->m : mts_min((int64_t)s->window.size, p->n + p->m);
    int64_t before = radius + mts_max(p->m - x.length, 0), after = radius + mts_max(x.length - p->shortest, 0);
    envelope(false, strict ? -INFINITY : INFINITY, space, x, p->m, before, after);
    envelope(true, strict ? INFINITY : -INFINITY, space, x, p->m, before, after);
    int64_t finite = 0;
    for (int64_t t = 0; t < p->m * x.stride; t++) finite += space->upper[t] < INFINITY;
    return 3 * finite >= p->m * x.stride;
}

/* Put the ranks of the smallest bounds in `likely`, and return how many. */
static int most_likely(const double *bound, int64_t count, int64_t likely[LANES]) {
    int found = 0;
    for (int64_t rank = 0; rank < count; rank++) {
        if (found == LANES && bound[rank] >= bound[likely[LANES - 1]]) continue;
        int slot = found < LANES ? found++ : LANES - 1;
        for (; slot > 0 && bound[likely[slot - 1]] > bound[rank]; slot--) likely[slot] = likely[slot - 1];
        likely[slot] = rank;
    }
    return found;
}

/* Sort the queue by the powers of 2 by which the bounds fall short of the largest. Like lengths stay together. */
static void queue_by_bound(const workspace *space, int64_t count) {
    enum { CLASSES = 16 };
    int64_t *class = space->queue + count, start[CLASSES + 1] = {0}, top = 0;
    memcpy(class, space->bound, count * sizeof(double));
    for (int64_t rank = 0; rank < count; rank++) top = mts_max(top, class[rank] >>= DBL_MANT_DIG - 1);
    for (int64_t rank = 0; rank < count; rank++)
        start[1 + (class[rank] = mts_max(class[rank] - top + CLASSES - 1, 0))]++;
    for (int k = 1; k < CLASSES; k++) start[k] += start[k - 1];
    for (int64_t rank = 0; rank < count; rank++) space->queue[start[class[rank]]++] = rank;
}

/* The last stretch takes the rows that are left over. */
static mts_span stretch_of(const workspace *space, int k, points x) {
    return (mts_span){k * space->stretch_rows, k + 1 < space->stretches ? (k + 1) * space->stretch_rows : x.length};
}

/* If the band is narrow enough for a time of y to stand for the same time of x, cut x into stretches and guess. */
static void guess_by_stretch(const plan *p, workspace *space, points x, const int64_t *order, int64_t count) {
    const mts_elastic *s = p->job->settings;
    const int64_t spread = mts_max(p->m, x.length) - mts_min(p->shortest, x.length);
    if (s->window.kind == MTS_FULL || 4 * s->window.size + 2 * spread > x.length || x.length < 3 * STRETCH_UNIT) return;
    space->stretch_rows = STRETCH_UNIT * mts_ceil_div(x.length, STRETCH_UNIT * MOST_STRETCHES);
    space->stretches = (int)((x.length + space->stretch_rows / 2) / space->stretch_rows);
    double present[MOST_STRETCHES] = {0}, guesses[MOST_STRETCHES];
    for (int k = 0; k < space->stretches; k++) {
        mts_span rows = stretch_of(space, k, x);
        for (int64_t i = rows.lo; i < rows.hi; i++)
            present[k] += comparable(s, x.values + i * x.stride, x.values + i * x.stride);
        present[k] /= (double)(rows.hi - rows.lo);
    }
    for (int64_t rank = 0; rank < count; rank++) {
        points y = candidate(p, order[rank]);
        double total = 0;
        for (int k = 0; k < space->stretches; k++)
            total += guesses[k] = present[k] * bound_of(true, s, space, y, stretch_of(space, k, x));
        const bool usable = DBL_MIN < total && total < INFINITY && surely_defined(s, x, y);
        const double scale = usable ? 1 / total : 0;
        space->guess[rank] = space->bound[rank] = usable ? total : 0;
        for (int k = 0; k < space->stretches; k++) space->shares[rank][k] = usable ? (float)(guesses[k] * scale) : 0;
    }
}

/* The stretch to sweep next for this rank; or `stretches` for the whole table, if the rest are unlikely to lift its
 * bound over the limit; or -1 if it needs nothing more. */
static int next_stretch(const plan *p, const workspace *space, points x, int64_t rank, int64_t j) {
    double limit = fmax(limit_for(p, space->best[p->job->k - 1], x.length), column_limit(p, j, x.length));
    double spare = limit / gap_factor(x, candidate(p, j)) - space->bound[rank];
    if (!(spare >= 0)) return -1; /* NaN: already compared */
    float rest = 0, most = 0;
    int best = 0;
    for (int k = 0; k < space->stretches; k++) {
        float share = space->shares[rank][k];
        rest += share, best = share > most ? k : best, most = share > most ? share : most;
    }
    return rest * space->guess[rank] > spare ? best : space->stretches;
}

/* Each candidate waits in the line of its next stretch, or in the last line, until a line fills the lanes. */
static void search_by_stretch(const plan *p, workspace *space, points x, const int64_t *order, int64_t count,
                              double *out, mts_worker *worker) {
    const int whole = space->stretches;
    int64_t lines[MOST_STRETCHES + 1][LANES], swept[(MOST_STRETCHES + 1) * LANES], turn = 0;
    int waiting[MOST_STRETCHES + 1] = {0}, n_swept = 0;
    for (bool last_turns = false; !mts_stopping(worker);) {
        int k = -1;
        while ((k < 0 || waiting[k] < LANES) && (n_swept || turn < count)) {
            int64_t rank = n_swept ? swept[--n_swept] : space->queue[turn++];
            if ((k = next_stretch(p, space, x, rank, order[rank])) < 0) continue;
            k = last_turns ? whole : k;
            lines[k][waiting[k]++] = rank;
        }
        if (k < 0 || waiting[k] < LANES) { /* no line will fill, so the longest goes, and the last line last */
            k = 0;
            for (int other = 1; other < whole; other++) k = waiting[other] > waiting[k] ? other : k;
            if (!waiting[k] && !waiting[k = whole]) return;
            last_turns = waiting[k] < FEWEST_IN_STRETCH;
        }
        const int size = waiting[k];
        int64_t chosen[LANES] = {0};
        points y[LANES] = {0};
        double bounds[LANES] = {0};
        waiting[k] = 0;
        for (int lane = 0; lane < size; lane++) y[lane] = candidate(p, chosen[lane] = order[lines[k][lane]]);
        if (k == whole)
            compare(p, space, x, chosen, size, out, worker);
        else if (!last_turns)
            lanes_stretch(&space->group, x, stretch_of(space, k, x), y, size, space->spans, bounds, worker);
        for (int lane = 0; k < whole && lane < size; lane++) {
            int64_t rank = swept[n_swept++] = lines[k][lane];
            space->bound[rank] += bounds[lane], space->shares[rank][k] = 0;
        }
    }
}

/* Fill in the bounds and the queue, and return how many ranks of the likeliest candidates were put in `likely`. */
static int bound_candidates(const plan *p, workspace *space, points x, const int64_t *order, int64_t count,
                            int64_t likely[LANES]) {
    const mts_elastic *s = p->job->settings;
    const bool gaps = takes_gaps(s->rule), strict = make_envelope(p, space, x, true) || !gaps;
    if (!strict) make_envelope(p, space, x, false), guess_by_stretch(p, space, x, order, count);
    for (int64_t rank = 0; !(gaps && space->stretches) && rank < count; rank++) {
        points y = candidate(p, order[rank]);
        space->bound[rank] = !gaps                     ? bound_of(false, s, space, y, (mts_span){0, y.length})
                             : surely_defined(s, x, y) ? bound_of(true, s, space, y, (mts_span){0, y.length})
                                                       : 0;
    }
    int found = most_likely(space->bound, count, likely);
    if (!strict) queue_by_bound(space, count), memset(space->bound, 0, count * sizeof(double));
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
    for (int64_t rank = 0; rank < count; rank++)
        out[order[rank]] = DBL_MAX, space.bound[rank] = 0, space.queue[rank] = rank;
    if (p->bounded) {
        int found = bound_candidates(p, &space, x, order, count, chosen);
        for (int lane = 0; lane < found; lane++) space.bound[chosen[lane]] = NAN, chosen[lane] = order[chosen[lane]];
        compare(p, &space, x, chosen, found, out, worker);
    }
    if (takes_gaps(job->settings->rule) && space.stretches) {
        search_by_stretch(p, &space, x, order, count, out, worker);
        return MTS_OK;
    }
    for (int64_t turn = 0; turn < count && !mts_stopping(worker);) {
        double limit = limit_for(p, space.best[job->k - 1], x.length);
        int waiting = 0;
        for (; turn < count && waiting < LANES; turn++) {
            int64_t rank = space.queue[turn];
            if (space.bound[rank] <= limit || space.bound[rank] <= column_limit(p, order[rank], x.length))
                chosen[waiting++] = order[rank]; /* never for NaN: already compared */
        }
        if (waiting) compare(p, &space, x, chosen, waiting, out, worker);
    }
    return MTS_OK;
}

mts_status nearest_block(const mts_run *run, const mts_elastic_job *job, const int64_t *b_order) {
    const mts_elastic *s = job->settings;
    plan p = {job, b_order, mts_longest(&job->a), mts_longest(&job->b), .shortest = mts_length(&job->b, b_order[0])};
    bool separable = s->cost == MTS_SQUARED || s->cost == MTS_MANHATTAN || s->coordinates == 1;
    mts_rule rule = without_gaps(s->rule);
    p.bounded = (rule == MTS_SYMMETRIC1 || rule == MTS_SYMMETRIC2 || rule == MTS_AMERCED) && separable;
    /* With fewer queries than threads, the threads share each query's candidates. */
    p.per_chunk = mts_ceil_div(job->b.count, mts_ceil_div(run->threads, job->a.count));
    p.chunks = mts_ceil_div(job->b.count, p.per_chunk);
    workspace space;
    if (takes_gaps(s->rule) && !(p.missing = malloc(job->b.count * sizeof(int64_t)))) return MTS_NO_MEMORY;
    for (int64_t j = 0; p.missing && j < job->b.count; j++) p.missing[j] = points_of(s, &job->b, j, 0).missing;
    mts_status status = mts_for(run, job->a.count * p.chunks, layout(&space, &p, NULL), task, &p);
    free(p.missing);
    return status;
}
