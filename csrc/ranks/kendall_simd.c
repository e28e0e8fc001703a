/* Kendall's tau-b in T log T. The times are visited in x's order, and a tree counts how many earlier values of y lie
 * below and above each. A node holds running totals over its 16 children, so an insertion is one vector addition for
 * each level and a count is one load, with no branch. */
#include <string.h>

#include "batches.h"
#include "ranks.h"
#include "simd.h"

enum { BITS = 4, FAN = 1 << BITS, MOST_LEVELS = 8, POLLED_LENGTH = 16384, COUNTS = 2 * VEC_WIDTH };

typedef int32_t counts __attribute__((vector_size(4 * COUNTS), may_alias, aligned(4)));

typedef struct {
    const mts_kendall_job *job;
    int64_t levels, starts[MOST_LEVELS + 1]; /* where each level of the tree begins, leaves first */
} tree_job;

MTS_INLINE int64_t count_below(int levels, const int64_t *starts, const int32_t *tree, uint32_t rank) {
    int32_t count = 0;
    for (int level = 0; level < levels; level++) count += tree[starts[level] + (rank >> BITS * level)];
    return count;
}

MTS_INLINE void insert(int levels, const int64_t *starts, int32_t *tree, uint32_t rank) {
    static const int32_t steps[2 * FAN] = {[FAN] = 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    for (int level = 0; level < levels; level++, rank >>= BITS) {
        counts *node = (counts *)(tree + starts[level] + (rank & -FAN));
        const counts *later_children = (const counts *)(steps + FAN - 1 - rank % FAN);
        MTS_EACH (v, FAN / COUNTS) node[v] += later_children[v];
    }
}

/* Concordant less discordant pairs of times. */
MTS_INLINE int64_t score(int levels, const int64_t *starts, int32_t *restrict tree, int64_t length, bool ties,
                         const int32_t *order, const int32_t *x, const int32_t *y) {
    memset(tree, 0, starts[levels] * sizeof *tree);
    int64_t total = 0;
    if (!ties) {
        for (int64_t k = 0; k < length; k++) {
            total += count_below(levels, starts, tree, y[order[k]] >> 1);
            insert(levels, starts, tree, y[order[k]] >> 1);
        }
        return 2 * total - length * (length - 1) / 2;
    }
    for (int64_t first = 0, end; first < length; first = end) {
        end = x[order[first]] - first + 1; /* times tied in x enter the tree together */
        for (int64_t k = first; k < end; k++) {
            uint32_t rank = y[order[k]] >> 1;
            total += count_below(levels, starts, tree, rank) - (first - count_below(levels, starts, tree, rank + 1));
        }
        for (int64_t k = first; k < end; k++) insert(levels, starts, tree, y[order[k]] >> 1);
    }
    return total;
}

static double tau(const tree_job *t, int32_t *tree, int64_t x_channel, int64_t y_channel) {
    const mts_kendall_job *job = t->job;
    int64_t length = job->length, total;
    double x_untied = job->a.untied[x_channel], y_untied = job->b.untied[y_channel];
    if (x_untied == 0 || y_untied == 0) return x_untied == y_untied;
    bool ties = fmin(x_untied, y_untied) < (double)(length * (length - 1) / 2);
    const int32_t *order = job->a.order + x_channel * length, *x = job->a.twice_ranks + x_channel * length;
    const int32_t *y = job->b.twice_ranks + y_channel * length;
    switch (t->levels) {
    case 2: total = score(2, t->starts, tree, length, ties, order, x, y); break;
    case 3: total = score(3, t->starts, tree, length, ties, order, x, y); break;
    default: total = score((int)t->levels, t->starts, tree, length, ties, order, x, y);
    }
    return (double)total / sqrt(x_untied * y_untied);
}

static mts_status task(const void *argument, int64_t pair, mts_worker *worker) {
    const tree_job *t = argument;
    const mts_kendall_job *job = t->job;
    int64_t d = job->channels;
    int64_t i = pair / job->b.count, j = pair % job->b.count;
    if (job->upper && j <= i) return MTS_OK;
    double sum = 0;
    for (int64_t c = 0; c < d; c++) {
        if (job->length > POLLED_LENGTH && mts_stopping(worker)) return MTS_OK;
        sum += 1 - tau(t, worker->scratch, i * d + c, j * d + c);
    }
    job->out[pair] = sum / (double)d;
    return MTS_OK;
}

mts_status MTS_SIMD(mts_kendall)(const mts_run *run, const mts_kendall_job *job) {
    tree_job t = {.job = job};
    for (int64_t last = job->length; last > 0; last >>= BITS, t.levels++)
        t.starts[t.levels + 1] = t.starts[t.levels] + (last / FAN + 1) * FAN;
    size_t bytes = t.starts[t.levels] * sizeof(int32_t);
    return mts_for_batches(run, job->a.count * job->b.count, 6.0 * job->channels * job->length, bytes, task, &t);
}
