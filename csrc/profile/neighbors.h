/* The lists of nearest windows, which all threads share. */
#ifndef MTS_PROFILE_NEIGHBORS_H
#define MTS_PROFILE_NEIGHBORS_H

#include <sched.h>
#include <stdlib.h>

#include "direct.h"

MTS_INLINE void lock(const mts_neighbors *lists, int64_t i) {
    while (__atomic_test_and_set(lists->locks + i, __ATOMIC_ACQUIRE)) sched_yield();
}

MTS_INLINE void unlock(const mts_neighbors *lists, int64_t i) { __atomic_clear(lists->locks + i, __ATOMIC_RELEASE); }

/* What the score of a candidate at position `next` or later must be below, to enter the list that ends at `last`. */
MTS_INLINE double limit_at(const mts_neighbors *lists, int64_t last, int64_t next) {
    double key = lists->keys[last];
    if (isinf(key)) return key;
    if (next < lists->positions[last]) return stepped(key, HALF_KEY_STEP, -1);
    return key > 0 ? stepped(key, -HALF_KEY_STEP, -1) : -INFINITY;
}

/* That limit for each size, `stride` apart. */
static inline void read_limits(const mts_profile_job *job, const mts_neighbors *lists, int64_t i, int64_t next,
                               double *limits, int64_t stride) {
    lock(lists, i);
    for (int64_t size = 0; size < job->sizes; size++)
        limits[size * stride] = limit_at(lists, (i * job->sizes + size + 1) * job->k - 1, next);
    unlock(lists, i);
}

MTS_INLINE bool avoids(const mts_profile_job *job, const mts_neighbors *lists, int64_t i, int64_t position) {
    for (int64_t at = i * lists->n_avoided; at < (i + 1) * lists->n_avoided; at++)
        if (lists->avoided[at] >= 0 && llabs(lists->avoided[at] - position) <= job->exclusion) return true;
    return false;
}

/* A window that may be a neighbour, and the bounds of its key. */
typedef struct {
    double least, key;
    int64_t position;
} candidate;

/* The true key of a neighbour of window i. `scratch` has room for two numbers a channel. */
static __attribute__((noinline)) double settled_key(const mts_profile_job *job, const mts_neighbors *lists, int64_t i,
                                                    int64_t size, int64_t position, double *scratch) {
    bool of_row = lists == &job->of_rows;
    score_directly(job, of_row ? i : position - job->rows.first, of_row ? position - job->columns.first : i,
                   scratch + job->rows.width, scratch);
    return key_of(scratch[size]);
}

/* Enter a candidate if it is among the nearest, and return the limit for those after it. */
MTS_INLINE double offer(const mts_profile_job *job, const mts_neighbors *lists, int64_t i, int64_t size, candidate new,
                        double *scratch) {
    int64_t first = (i * job->sizes + size) * job->k, last = first + job->k - 1, at = last + 1;
    double *least = lists->least, *keys = lists->keys;
    int64_t *positions = lists->positions;
    lock(lists, i);
    for (; at > first; at--) {
        int64_t old = at - 1;
        if (new.key >= least[old]) {
            if (new.least > keys[old]) break;
            if (new.least < new.key) new.least = new.key = settled_key(job, lists, i, size, new.position, scratch);
            if (least[old] < keys[old])
                least[old] = keys[old] = settled_key(job, lists, i, size, positions[old], scratch);
            if (new.key > keys[old] || (new.key == keys[old] && new.position > positions[old])) break;
        }
        if (at <= last) least[at] = least[old], keys[at] = keys[old], positions[at] = positions[old];
    }
    if (at <= last) least[at] = new.least, keys[at] = new.key, positions[at] = new.position;
    double limit = limit_at(lists, last, new.position + 1);
    unlock(lists, i);
    return limit;
}

#endif
