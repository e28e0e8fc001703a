/* One-pass dynamic programming, as for connected words (Vintsyuk 1971): a path runs through the pattern and wraps round
 * to its start, directly or by way of a pause. Each sample moves it on by 0, 1 or 2, but never by 0 twice running
 * (Itakura 1975). So every sample is paid for once, and a column depends on the previous one alone. */
#include "recording.h"
#include "simd.h"

enum { NO_START = -1, ENDS = 8 }; /* a cycle cut off by an end of x counts if under 1 / ENDS of it is missing */

/* The least cost of reaching each place in the pattern, and when that path's present cycle began. */
typedef struct {
    double *cost, *start;
} column;

typedef struct {
    column previous, current, moved; /* `moved` is for paths whose last step moved on */
    double *pattern;
    int64_t *cycle_start, *pause_start; /* of what ends just before each time; no pause if a cycle is cheaper */
    int64_t size;
} workspace;

static size_t lay_out(workspace *w, void *scratch, const mts_tiling_job *job) {
    uintptr_t cursor = (uintptr_t)scratch;
    w->size = mts_ceil_div(job->pattern_length, VEC_WIDTH) * VEC_WIDTH;
    double **arrays[] = {&w->previous.cost, &w->previous.start, &w->current.cost,
                         &w->current.start, &w->moved.cost,     &w->moved.start};
    for (int i = 0; i < 6; i++) {
        mts_take(&cursor, 2 * sizeof(double)); /* places -1 and -2 */
        *arrays[i] = mts_take(&cursor, w->size * sizeof(double));
    }
    w->pattern = mts_take(&cursor, job->width * w->size * sizeof(double));
    w->cycle_start = mts_take(&cursor, (job->length + 1) * sizeof(int64_t));
    w->pause_start = mts_take(&cursor, (job->length + 1) * sizeof(int64_t));
    return cursor - (uintptr_t)scratch;
}

MTS_INLINE void advance(workspace w, const double *sample, int64_t width, double largest_cost) {
    for (int64_t j = 0; j < w.size; j += VEC_WIDTH) {
        vec local = {0};
        for (int64_t c = 0; c < width; c++) {
            vec gap = vec_load(w.pattern + c * w.size + j) - sample[c];
            local += gap * gap;
        }
        local = vec_min(local, vec_all(largest_cost));
        vec one = vec_load(w.previous.cost + j - 1), two = vec_load(w.previous.cost + j - 2);
        vec move = vec_min(one, two), stay = vec_load(w.moved.cost + j);
        vec start = vec_select(two < one, vec_load(w.previous.start + j - 2), vec_load(w.previous.start + j - 1));
        vec_store(w.current.cost + j, local + vec_min(move, stay));
        vec_store(w.current.start + j, vec_select(stay < move, vec_load(w.moved.start + j), start));
        vec_store(w.moved.cost + j, local + move);
        vec_store(w.moved.start + j, start);
    }
}

static double resting_cost(const mts_tiling_job *job, const double *sample) {
    double least = job->largest_cost;
    for (int level = 0; level < 2; level++) {
        double cost = 0;
        for (int64_t c = 0; c < job->width; c++) {
            double gap = sample[c] - job->rests[level * job->width + c];
            cost += gap * gap;
        }
        least = cost < least ? cost : least;
    }
    return least;
}

static void trace_back(const mts_tiling_job *job, const workspace *w, double pause, int64_t pause_start) {
    int64_t m = job->pattern_length, best = 0, count = 0, stop = job->length, start = pause_start;
    for (int64_t j = 1; j < m; j++)
        if (w->previous.cost[j] < w->previous.cost[best]) best = j;
    bool cycle = false, paused = pause <= w->previous.cost[best];
    if (!paused) start = (int64_t)w->previous.start[best], cycle = best >= m - 1 - m / ENDS;
    while (start != NO_START) {
        if (cycle) job->bounds[2 * count] = start, job->bounds[2 * count++ + 1] = stop;
        if (start == 0) break;
        stop = start;
        paused = !paused && w->pause_start[stop] != NO_START;
        start = paused ? w->pause_start[stop] : w->cycle_start[stop], cycle = !paused;
    }
    *job->count = count;
}

static mts_status task(const void *argument, int64_t index, mts_worker *worker) {
    const mts_tiling_job *job = argument;
    int64_t m = job->pattern_length, width = job->width, pause_start = 0;
    workspace w;
    lay_out(&w, worker->scratch, job);
    for (int64_t j = 0; j < w.size; j++) {
        for (int64_t c = 0; c < width; c++) w.pattern[c * w.size + j] = j < m ? job->pattern[c * m + j] : 0;
        w.previous.cost[j] = job->fresh && j > m / ENDS && j < m - 1 ? 0 : INFINITY;
        w.moved.cost[j] = INFINITY, w.previous.start[j] = w.moved.start[j] = NO_START;
    }
    w.previous.cost[-2] = w.current.cost[-2] = INFINITY, w.previous.start[-2] = w.current.start[-2] = NO_START;
    double pause = job->fresh ? 0 : INFINITY;
    for (int64_t t = 0; t < job->length; t++) {
        if (t % 1024 == 1023 && mts_stopping(worker)) return MTS_OK;
        double ended = t ? w.previous.cost[m - 1] : 0;
        w.cycle_start[t] = (int64_t)w.previous.start[m - 1], w.pause_start[t] = pause < ended ? pause_start : NO_START;
        w.previous.cost[-1] = pause < ended ? pause : ended, w.previous.start[-1] = (double)t;
        if (ended + job->pause_cost < pause) pause = ended + job->pause_cost, pause_start = t;
        pause += resting_cost(job, job->x + t * width);
        if (width == 1)
            advance(w, job->x + t, 1, job->largest_cost);
        else
            advance(w, job->x + t * width, width, job->largest_cost);
        column spare = w.previous;
        w.previous = w.current, w.current = spare;
    }
    trace_back(job, &w, pause, pause_start);
    return MTS_OK;
}

mts_status MTS_SIMD(mts_tile_template)(const mts_run *run, const mts_tiling_job *job) {
    return mts_for(run, 1, lay_out(&(workspace){0}, NULL, job), task, job);
}
