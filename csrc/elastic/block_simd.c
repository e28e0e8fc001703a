/* A block of distances: which pairs share a vector, and which kernel takes them. */
#include <stdlib.h>
#include <string.h>

#include "kernels.h"

enum { TASKS_PER_THREAD = 48, MOST_ROWS = 256, CACHE_BYTES = 1 << 20 };

typedef struct {
    const mts_elastic *settings;
    const mts_series *a, *b;
    const int64_t *a_order, *b_order;
    double *out;
    int64_t a_stride, b_stride; /* of `out` */
    int64_t n, m, rows_per_task, chunks, groups;
    int64_t *starts;      /* the rank in b at which each group starts, and then their count */
    bool upper, triangle; /* a triangle is an upper block of a symmetric distance */
} plan;

typedef struct {
    lanes group;
    diagonals buffers;
} workspace;

static int by_length(const void *a, const void *b) {
    const int64_t *first = a, *second = b;
    int column = first[0] == second[0];
    return (first[column] > second[column]) - (first[column] < second[column]);
}

int64_t *order_by_length(const mts_series *series) {
    int64_t *order = malloc(2 * series->count * sizeof(int64_t));
    if (!order) return NULL;
    bool sorted = true;
    for (int64_t i = 0; i < series->count; i++) {
        order[2 * i] = mts_length(series, i), order[2 * i + 1] = i;
        sorted &= i == 0 || order[2 * i] >= order[2 * i - 2];
    }
    if (!sorted) qsort(order, series->count, 2 * sizeof(int64_t), by_length);
    for (int64_t i = 0; i < series->count; i++) order[i] = order[2 * i + 1];
    return order;
}

/* The times below are estimates for one row of a table, in cells of one lane. All lanes run over the columns that
 * are in the window of any. */
static double time_in_lanes(const mts_elastic *s, int64_t n, int64_t shortest, int64_t longest) {
    return LANES *
           (double)(window_row(&s->window, n / 2, n, longest).hi - window_row(&s->window, n / 2, n, shortest).lo);
}

/* The anti-diagonal kernel takes about two and a half times as long for a cell, and as long as for 8 cells in every
 * lane to start an anti-diagonal. A soft cell takes about as long in either. With many coordinates the costs are most
 * of the work, and tiles waste only their overhang; the widest lanes also wait for memory once their series outgrow the
 * second cache. */
static double time_alone(const mts_elastic *s, int64_t n, int64_t m) {
    double width = (double)window_width(&s->window, n, m), d = (double)s->coordinates;
    if (is_soft(s->rule)) return width + 20;
    if (!is_tiled(s)) return 2.5 * width + 16 * LANES;
    bool waiting = VEC_BYTES == 64 && width * d * sizeof(lane_values) > CACHE_BYTES;
    return (width + TILE_SPAN + 8) * (d + 2 * LANES) / (d * (waiting ? 1.5 : 1));
}

/* Whether the pairs that have a target are quicker one by one. */
static bool too_few_for_lanes(const mts_elastic *s, int64_t n, const points *y, double *const *target, int count) {
    double spare = time_in_lanes(s, n, y[0].length, y[count - 1].length);
    for (int lane = 0; lane < count && spare > 0; lane++)
        if (target[lane]) spare -= time_alone(s, n, y[lane].length);
    return spare > 0;
}

/* Cut the ranks of b into the groups that take the least time, by dynamic programming from the longest series down.
 * All lanes of a group run as far as its longest series, so a few long series are best kept apart from many short. */
static bool cut_into_groups(plan *p) {
    int64_t count = p->b->count;
    int64_t typical = (p->a->offsets[p->a->count] - p->a->offsets[0]) / p->a->count;
    struct {
        double rest;         /* the time of all groups from this rank on */
        int64_t length, end; /* of the series, and of the group that starts with it */
    } *ranks = malloc((count + 1) * sizeof *ranks);
    if (!ranks) return false;
    double rows = p->triangle ? 0 : 1; /* the total length of those that a group from this rank meets, in proportion */
    ranks[count].rest = 0;
    for (int64_t first = count - 1; first >= 0; first--) {
        int64_t m = mts_length(p->b, p->b_order[first]), later = count - 1 - first;
        int64_t n = !p->triangle ? typical : later ? (int64_t)(rows / (double)later) : m;
        int64_t full = mts_min(first + LANES, count);
        ranks[first].length = m;
        ranks[first].rest = rows * time_alone(p->settings, n, m) + ranks[first + 1].rest;
        ranks[first].end = first + 1;
        for (int64_t end = full; end > first + 1; end--) {
            int64_t longest = ranks[end - 1].length;
            double time = rows * time_in_lanes(p->settings, n, m, longest) + ranks[end].rest;
            if (time < ranks[first].rest) ranks[first].rest = time, ranks[first].end = end;
            if (longest == m) break; /* a smaller group would be no quicker */
        }
        if (p->triangle) rows += (double)m;
    }
    p->groups = p->starts[0] = 0;
    for (int64_t first = 0; first < count;) p->starts[++p->groups] = first = ranks[first].end;
    free(ranks);
    return true;
}

static size_t layout(workspace *space, const plan *p, void *scratch) {
    uintptr_t cursor = (uintptr_t)scratch;
    diagonals_layout(&space->buffers, p->settings, p->n, p->m, &cursor);
    if (p->b->count > 1 + p->upper) lanes_layout(&space->group, p->settings, p->n, p->m, &cursor);
    return cursor - (uintptr_t)scratch;
}

/* Where each lane's distance from the series of rank `row` goes, or NULL where it is not wanted. In a triangle the
 * pairs are taken by rank, with the shorter series in the lane: the wanted lanes lie together, and little is padding.
 */
static int destinations(const plan *p, int64_t row, int64_t first, int count, double *target[LANES]) {
    int64_t i = p->a_order[row];
    int wanted = 0;
    for (int lane = 0; lane < count; lane++) {
        int64_t j = p->b_order[first + lane];
        bool skipped = p->upper && (p->triangle ? first + lane >= row : j <= i), mirrored = p->upper && j < i;
        target[lane] = skipped ? NULL : p->out + (mirrored ? j : i) * p->a_stride + (mirrored ? i : j) * p->b_stride;
        wanted += !skipped;
    }
    return wanted;
}

/* The usual case needs no list of destinations: all lanes are wanted, and their series lie together in b. The distances
 * then go to `start` and on, `step` apart. Otherwise `start` is NULL. */
typedef struct {
    double *start;
    int64_t step;
} line;

static line line_of(const plan *p, int64_t row, int64_t first) {
    int64_t i = p->a_order[row], j = p->b_order[first];
    if (p->upper && (p->triangle ? first + LANES > row : j <= i)) return (line){NULL, 0};
    return p->upper && j < i ? (line){p->out + j * p->a_stride + i * p->b_stride, p->a_stride}
                             : (line){p->out + i * p->a_stride + j * p->b_stride, p->b_stride};
}

static void store_line(const mts_elastic *s, line to, bool added, double values[LANES], points x, const points *y) {
    if (takes_gaps(s->rule) || is_soft(s->rule) || s->normalize)
        for (int lane = 0; lane < LANES; lane++) values[lane] = distance_of(s, values[lane], x, y[lane]);
    else if (s->root) /* all that is left of distance_of, as a loop that vectorises */
        for (int lane = 0; lane < LANES; lane++) values[lane] = sqrt(values[lane]);
    if (to.step == 1 && !added)
        memcpy(to.start, values, LANES * sizeof(double));
    else
        for (int lane = 0; lane < LANES; lane++, to.start += to.step)
            *to.start = (added ? *to.start : 0) + values[lane];
}

/* One group of series of b, of like length, against a run of series of a. The longest go first. */
static mts_status task(const void *argument, int64_t index, mts_worker *worker) {
    const plan *p = argument;
    const mts_elastic *s = p->settings;
    int64_t group = p->groups - 1 - index / p->chunks, first = p->starts[group];
    int count = (int)(p->starts[group + 1] - first);
    int64_t row1 = p->a->count - index % p->chunks * p->rows_per_task;
    int64_t row0 = mts_max(row1 - p->rows_per_task, p->triangle ? first + 1 : 0);
    workspace space;
    layout(&space, p, worker->scratch);
    bool together = count == LANES;
    for (int lane = 1; lane < count; lane++) together &= p->b_order[first + lane] == p->b_order[first] + lane;
    for (int64_t part = 0; row0 < row1 && part < s->parts && !(part && mts_stopping(worker)); part++) {
        points y[LANES];
        bool loaded = false;
        for (int lane = 0; lane < count; lane++) y[lane] = points_of(s, p->b, p->b_order[first + lane], part);
        for (int64_t row = row0; row < row1; row++) {
            double *target[LANES], values[LANES];
            line whole = together ? line_of(p, row, first) : (line){NULL, 0};
            int wanted = whole.start ? LANES : destinations(p, row, first, count, target);
            points x = points_of(s, p->a, p->a_order[row], part);
            bool alone = wanted < 2 || (wanted < LANES && too_few_for_lanes(s, x.length, y, target, count));
            if (!alone) {
                if (!loaded) lanes_load(&space.group, y, count);
                loaded = true;
                lanes_sweep(&space.group, x, false, values, worker);
            }
            if (whole.start) store_line(s, whole, part, values, x, y);
            for (int lane = 0; !whole.start && lane < count; lane++) {
                if (!target[lane]) continue;
                double value = alone ? diagonals_sweep(&space.buffers, s, x, y[lane], worker) : values[lane];
                *target[lane] = (part ? *target[lane] : 0) + distance_of(s, value, x, y[lane]);
            }
        }
    }
    return MTS_OK;
}

static int64_t sweeps(const mts_series *a, const mts_series *b) { return a->count * mts_ceil_div(b->count, LANES); }

static mts_status fill(const mts_run *run, const mts_elastic_job *job, const int64_t *a_order, const int64_t *b_order) {
    plan p = {job->settings, &job->a, &job->b, a_order, b_order, job->out, job->b.count, 1, .upper = job->upper};
    bool symmetric = window_is_symmetric(&job->settings->window);
    p.triangle = p.upper && symmetric;
    /* Many series against a few fill the lanes better the other way round. */
    if (symmetric && sweeps(p.b, p.a) < sweeps(p.a, p.b)) {
        p.a = &job->b, p.a_order = b_order, p.a_stride = 1;
        p.b = &job->a, p.b_order = a_order, p.b_stride = job->b.count;
    }
    p.n = mts_longest(p.a), p.m = mts_longest(p.b);
    /* A task should be long enough to repay packing its group, yet leave the threads plenty to share. */
    double cells = (double)p.n * (double)window_width(&p.settings->window, p.n, p.m) * (double)p.a->width;
    p.rows_per_task = mts_min(32 + (int64_t)(1e5 / (cells + 1)), MOST_ROWS);
    if (run->threads > 1)
        p.rows_per_task = mts_max(1, mts_min(p.rows_per_task, sweeps(p.a, p.b) / (TASKS_PER_THREAD * run->threads)));
    p.chunks = mts_ceil_div(p.a->count - p.triangle, p.rows_per_task); /* the first has no pair */
    workspace space;
    p.starts = malloc((p.b->count + 1) * sizeof(int64_t));
    mts_status status = p.starts && cut_into_groups(&p)
                            ? mts_for(run, p.groups * p.chunks, layout(&space, &p, NULL), task, &p)
                            : MTS_NO_MEMORY;
    free(p.starts);
    return status;
}

/* Bounds and early abandoning repay their upkeep only on tables of some size, and with several groups to spare. */
static bool worth_pruning(const mts_elastic_job *job) {
    const mts_elastic *s = job->settings;
    if (!job->nearest || s->parts > 1 || s->window.kind > MTS_WIDENED || job->b.count < 4 * (LANES + job->k))
        return false;
    int64_t n = mts_longest(&job->a), m = mts_longest(&job->b);
    return !is_soft(s->rule) && n * window_width(&s->window, n, m) >= 600;
}

mts_status MTS_SIMD(mts_elastic_block)(const mts_run *run, const mts_elastic_job *job) {
#if !MTS_FLOAT32
    if (one_pair_at_a_time(job)) return pair_block(run, job);
#endif
    int64_t *a_order = order_by_length(&job->a), *b_order = order_by_length(&job->b);
    mts_status status = !a_order || !b_order ? MTS_NO_MEMORY
                        : worth_pruning(job) ? nearest_block(run, job, b_order)
                                             : fill(run, job, a_order, b_order);
    free(a_order);
    free(b_order);
    return status;
}
