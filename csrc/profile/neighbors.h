/* The lists of nearest windows. All threads share them, so a thread works on copies and then merges what it found. */
#ifndef MTS_PROFILE_NEIGHBORS_H
#define MTS_PROFILE_NEIGHBORS_H

#include <sched.h>
#include <stdlib.h>

#include "direct.h"

/* A window that may be a neighbour. Its key is from `least` to `most`. */
typedef struct {
    double least, most;
    int64_t position;
} candidate;

/* The window that a list belongs to. `scratch` has room for two numbers a channel. */
typedef struct {
    const mts_profile_job *job;
    bool is_row;
    int64_t index;
    double *scratch;
} owner;

MTS_INLINE const mts_neighbors *lists_of(owner o) { return o.is_row ? &o.job->of_rows : &o.job->of_columns; }

static __attribute__((noinline)) double direct_key(owner o, int64_t size, int64_t position) {
    const mts_profile_job *job = o.job;
    int64_t row = o.is_row ? o.index : position - job->rows.first;
    int64_t column = o.is_row ? position - job->columns.first : o.index;
    score_directly(job, row, column, o.scratch + job->rows.width, NULL, o.scratch);
    return key_of(o.scratch[size]);
}

MTS_INLINE void settle(owner o, int64_t size, candidate *c) {
    if (c->least < c->most) c->least = c->most = direct_key(o, size, c->position);
}

/* Enter a candidate in a list of k, if it is among the nearest. */
MTS_INLINE void enter(owner o, int64_t size, candidate *list, int64_t k, candidate entrant) {
    int64_t at = k;
    for (; at > 0; at--) {
        candidate *old = list + at - 1;
        if (entrant.most >= old->least) {
            if (entrant.least > old->most) break;
            settle(o, size, &entrant), settle(o, size, old);
            if (entrant.most > old->most || (entrant.most == old->most && entrant.position > old->position)) break;
        }
        if (at < k) list[at] = *old;
    }
    if (at < k) list[at] = entrant;
}

/* What the score of a candidate at position `next` or later must be below, to displace this one. */
MTS_INLINE double limit_of(candidate last, int64_t next) {
    if (isinf(last.most)) return last.most;
    if (next < last.position) return stepped(last.most, HALF_KEY_STEP);
    return last.most > 0 ? stepped(last.most, -HALF_KEY_STEP) : -INFINITY;
}

MTS_INLINE bool avoids(owner o, int64_t position) {
    const mts_neighbors *lists = lists_of(o);
    for (int64_t at = o.index * lists->n_avoided; at < (o.index + 1) * lists->n_avoided; at++)
        if (lists->avoided[at] >= 0 && llabs(lists->avoided[at] - position) <= o.job->exclusion) return true;
    return false;
}

MTS_INLINE void lock(owner o) {
    while (__atomic_test_and_set(lists_of(o)->locks + o.index, __ATOMIC_ACQUIRE)) sched_yield();
}

MTS_INLINE void unlock(owner o) { __atomic_clear(lists_of(o)->locks + o.index, __ATOMIC_RELEASE); }

/* Copy a window's lists, and write their limits `stride` apart. */
static void copy_lists(owner o, int64_t next, candidate *copy, double *limits, int64_t stride) {
    int64_t k = o.job->k, count = o.job->sizes * k;
    const double *keys = lists_of(o)->keys + o.index * count;
    const int64_t *positions = lists_of(o)->positions + o.index * count;
    lock(o);
    for (int64_t at = 0; at < count; at++) copy[at] = (candidate){keys[at], keys[at], positions[at]};
    unlock(o);
    for (int64_t size = 0; size < o.job->sizes; size++) limits[size * stride] = limit_of(copy[size * k + k - 1], next);
}

/* Merge those of the copy whose positions are from `start` up to `stop` into the window's lists. */
static void merge_lists(owner o, candidate *copy, int64_t start, int64_t stop) {
    int64_t k = o.job->k;
    for (int64_t size = 0; size < o.job->sizes; size++) {
        candidate *found = copy + size * k;
        int64_t count = 0;
        for (int64_t at = 0; at < k; at++)
            if (found[at].position >= start && found[at].position < stop)
                settle(o, size, found + at), found[count++] = found[at];
        if (!count) continue;
        double *keys = lists_of(o)->keys + (o.index * o.job->sizes + size) * k;
        int64_t *positions = lists_of(o)->positions + (o.index * o.job->sizes + size) * k;
        lock(o);
        for (int64_t old = k - 1; count > 0;) { /* from the back, dropping what lands past the end */
            candidate last = found[count - 1];
            int64_t at = old + count;
            if (old >= 0 && (keys[old] > last.most || (keys[old] == last.most && positions[old] > last.position)))
                last = (candidate){.most = keys[old], .position = positions[old]}, old--;
            else
                count--;
            if (at < k) keys[at] = last.most, positions[at] = last.position;
        }
        unlock(o);
    }
}

#endif
