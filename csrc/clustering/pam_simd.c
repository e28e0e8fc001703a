/* Partitioning Around Medoids (Kaufman and Rousseeuw, 1990): BUILD, then the best swap until none gains.
 *
 * With candidate c added, the cost is added[c] = sum over objects of min(d, nearest). With the medoid in slot m then
 * removed, it grows by removed[m][c] = sum over m's objects of min(d, second) - min(d, nearest) (Schubert and
 * Rousseeuw, 2019). Both tables are kept from step to step, so a step reads only the rows of the objects whose two
 * nearest medoids changed.
 *
 * The tables only make a shortlist: the moves within rounding error of the best. Those are summed again, object by
 * object, and ties go to the last candidate in BUILD and to the first in SWAP, which gives the medoids of R's pam. */
#include <float.h>

#include "clustering.h"
#include "simd.h"

enum { TASK_COLS = 256, NONE = -1 };

/* An object's nearest medoid, by slot, and its distances to the nearest two. */
typedef struct {
    double nearest, second;
    int64_t slot;
} standing;

static const standing UNCOUNTED = {0, 0, NONE};

typedef struct {
    const mts_run *run;
    mts_matrix d;
    int64_t k, *medoids, *swaps;
    bool *is_medoid;
    double *to_medoid;       /* k x n */
    double *added, *removed; /* n and k x n */
    standing *counted, *now; /* as the tables have each object, and as it is */
    int64_t *changed, n_changed;
    double cost, largest_sum, additions; /* the last two bound the tables' rounding error */
} pam;

static inline double smaller(double a, double b) { return a < b ? a : b; }

/* The distances from object o to the candidates first .. first + cols - 1. */
static const double *row_of(const mts_matrix *d, int64_t o, int64_t first, int64_t cols, double *restrict buffer) {
    if (!d->condensed) return d->values + o * d->n + first;
    if (o < first) return d->values + (mts_row_start(d->n, o) + first);
    int64_t c = 0, before = mts_min(cols, o - first);
    for (int64_t at = mts_row_start(d->n, first) + o; c < before; at += d->n - first - c - 2, c++)
        buffer[c] = d->values[at];
    for (; c < cols; c++) buffer[c] = mts_entry(d, o, first + c);
    return buffer;
}

static void count_removal(double *restrict removed, const double *restrict d, int64_t cols, standing s, double sign) {
    for (int64_t c = 0; c < cols; c++) removed[c] += sign * (smaller(d[c], s.second) - smaller(d[c], s.nearest));
}

static mts_status update_columns(const void *argument, int64_t index, mts_worker *worker) {
    const pam *p = argument;
    int64_t n = p->d.n, first = index * TASK_COLS, cols = mts_min(TASK_COLS, n - first);
    double *restrict added = p->added + first;
    for (int64_t i = 0; i < p->n_changed; i++) {
        int64_t o = p->changed[i];
        if (i + 4 < p->n_changed && (!p->d.condensed || p->changed[i + 4] < first)) {
            const double *ahead = row_of(&p->d, p->changed[i + 4], first, cols, NULL);
            for (int64_t c = 0; c < cols; c += 8) __builtin_prefetch(ahead + c);
        }
        const double *restrict d = row_of(&p->d, o, first, cols, worker->scratch);
        standing was = p->counted[o], is = p->now[o];
        if (was.nearest != is.nearest)
            for (int64_t c = 0; c < cols; c++) added[c] += smaller(d[c], is.nearest) - smaller(d[c], was.nearest);
        if (was.slot != NONE) count_removal(p->removed + was.slot * n + first, d, cols, was, -1);
        if (is.slot != NONE) count_removal(p->removed + is.slot * n + first, d, cols, is, 1);
    }
    return MTS_OK;
}

static mts_status update_tables(pam *p) {
    int64_t n = p->d.n;
    double sum = 0;
    p->n_changed = 0;
    p->cost = 0;
    for (int64_t o = 0; o < n; o++) {
        standing was = p->counted[o], is = p->now[o];
        if (was.nearest != is.nearest || was.second != is.second || was.slot != is.slot) p->changed[p->n_changed++] = o;
        p->cost += is.nearest;
        sum += fabs(is.nearest) + fabs(is.second);
    }
    mts_status status = mts_for(p->run, mts_ceil_div(n, TASK_COLS), TASK_COLS * sizeof(double), update_columns, p);
    for (int64_t o = 0; o < n; o++) p->counted[o] = p->now[o];
    p->additions += 2 * (double)p->n_changed;
    if (isfinite(sum)) p->largest_sum = fmax(p->largest_sum, sum);
    return status;
}

static void clear_tables(pam *p) {
    for (int64_t o = 0; o < p->d.n; o++) {
        p->added[o] = 0;
        p->counted[o] = UNCOUNTED;
    }
    p->additions = p->largest_sum = 0;
}

static double least_of(const double *a, const double *b, int64_t n) {
    double least = INFINITY;
    for (int64_t c = 0; c < n; c++) least = smaller(least, a[c] + (b ? b[c] : 0));
    return least;
}

/* Moves whose cost in the tables is above this cannot be the best. */
static double shortlist_limit(const pam *p, double least) {
    return least + 2 * DBL_EPSILON * (p->additions + (double)p->d.n) * (p->largest_sum + fabs(least));
}

static void place(pam *p, int64_t slot, int64_t medoid) {
    p->medoids[slot] = medoid;
    p->is_medoid[medoid] = true;
    for (int64_t o = 0; o < p->d.n; o++) p->to_medoid[slot * p->d.n + o] = mts_entry(&p->d, o, medoid);
}

/* The change in cost if c becomes a medoid and the one in `slot`, if any, ceases to be. */
static double change_in_cost(const pam *p, int64_t c, int64_t slot, double ceiling) {
    double change = 0;
    for (int64_t o = 0; o < p->d.n; o++) {
        standing s = p->now[o];
        double before = smaller(s.nearest, ceiling), without = slot != NONE && s.slot == slot ? s.second : before;
        change += smaller(mts_entry(&p->d, o, c), without) - before;
    }
    return change;
}

/* What stands for the distance to the nearest medoid before there is one. R's value, as rounding settles ties. */
static double beyond_all(const mts_matrix *d) {
    double largest = 0;
    for (int64_t i = 0, size = d->condensed ? d->n * (d->n - 1) / 2 : d->n * d->n; i < size; i++)
        largest = d->values[i] > largest ? d->values[i] : largest;
    return 1.1 * largest + 1;
}

static int64_t best_addition(const pam *p, bool first, mts_worker *worker) {
    int64_t n = p->d.n, listed = 0, best = NONE, *shortlist = p->changed;
    double least = INFINITY;
    for (int64_t c = 0; c < n; c++)
        if (!p->is_medoid[c]) least = smaller(least, p->added[c]);
    double limit = shortlist_limit(p, least);
    for (int64_t c = 0; c < n; c++)
        if (!p->is_medoid[c] && !(p->added[c] > limit)) shortlist[listed++] = c;
    if (listed == 1 || p->cost == 0) return shortlist[listed - 1];
    double ceiling = first ? beyond_all(&p->d) : INFINITY;
    for (int64_t i = 0; i < listed && (i == 0 || !mts_stopping(worker)); i++) {
        double change = change_in_cost(p, shortlist[i], NONE, ceiling);
        if (i == 0 || change <= least) least = change, best = shortlist[i];
    }
    return best;
}

static void rank_medoids(pam *p) {
    int64_t n = p->d.n;
    for (int64_t o = 0; o < n; o++) p->now[o] = (standing){p->to_medoid[o], INFINITY, 0};
    for (int64_t slot = 1; slot < p->k; slot++)
        for (int64_t o = 0; o < n; o++) {
            double d = p->to_medoid[slot * n + o];
            standing *s = &p->now[o];
            if (d < s->second)
                *s = d < s->nearest ? (standing){d, s->nearest, slot} : (standing){s->nearest, d, s->slot};
        }
}

/* Make the best swap, if it gains more than rounding could. */
static bool swap(pam *p, mts_worker *worker) {
    int64_t n = p->d.n, best = NONE, best_slot = NONE;
    double least = p->cost;
    for (int64_t slot = 0; slot < p->k; slot++) least = smaller(least, least_of(p->added, p->removed + slot * n, n));
    double limit = shortlist_limit(p, least), best_change = -16 * DBL_EPSILON * fabs(p->cost);
    for (int64_t slot = 0; slot < p->k; slot++)
        for (int64_t c = 0; c < n; c++) {
            if (p->added[c] + p->removed[slot * n + c] > limit || p->is_medoid[c]) continue;
            if (mts_stopping(worker)) return false;
            double change = change_in_cost(p, c, slot, INFINITY);
            bool earlier = best != NONE && (c < best || (c == best && p->medoids[slot] < p->medoids[best_slot]));
            if (change < best_change || (change == best_change && earlier))
                best_change = change, best = c, best_slot = slot;
        }
    if (best == NONE) return false;
    p->is_medoid[p->medoids[best_slot]] = false;
    place(p, best_slot, best);
    return true;
}

static size_t lay_out(pam *p, uintptr_t cursor) {
    size_t n = (size_t)p->d.n, k = (size_t)p->k;
    p->is_medoid = mts_take(&cursor, n * sizeof(bool));
    p->to_medoid = mts_take(&cursor, k * n * sizeof(double));
    p->added = mts_take(&cursor, n * sizeof(double));
    p->removed = mts_take(&cursor, k * n * sizeof(double));
    p->counted = mts_take(&cursor, n * sizeof(standing));
    p->now = mts_take(&cursor, n * sizeof(standing));
    p->changed = mts_take(&cursor, n * sizeof(int64_t));
    return cursor;
}

static mts_status build(pam *p, mts_worker *worker) {
    int64_t n = p->d.n;
    for (int64_t o = 0; o < n; o++) {
        p->is_medoid[o] = false;
        p->now[o] = (standing){INFINITY, 0, NONE};
    }
    clear_tables(p);
    for (int64_t slot = 0; slot < p->k; slot++) {
        mts_status status = mts_stopping(worker) ? MTS_INTERRUPTED : update_tables(p);
        if (status != MTS_OK) return status;
        place(p, slot, best_addition(p, slot == 0, worker));
        for (int64_t o = 0; o < n; o++) p->now[o].nearest = smaller(p->now[o].nearest, p->to_medoid[slot * n + o]);
    }
    return MTS_OK;
}

static mts_status improve(pam *p, mts_worker *worker) {
    clear_tables(p);
    for (int64_t i = 0; i < p->k * p->d.n; i++) p->removed[i] = 0;
    for (;; ++*p->swaps) {
        rank_medoids(p);
        mts_status status = mts_stopping(worker) ? MTS_INTERRUPTED : update_tables(p);
        if (status != MTS_OK || p->cost == 0 || !swap(p, worker)) return status;
    }
}

static mts_status solve(const void *argument, int64_t index, mts_worker *worker) {
    pam p = *(const pam *)argument;
    lay_out(&p, (uintptr_t)worker->scratch);
    mts_status status = build(&p, worker);
    if (status == MTS_OK && p.k > 1) status = improve(&p, worker);
    for (int64_t o = 0, slot = 0; o < p.d.n; o++)
        if (p.is_medoid[o]) p.medoids[slot++] = o;
    return status;
}

mts_status MTS_SIMD(mts_pam)(const mts_run *run, const mts_matrix *d, int64_t k, int64_t *medoids, int64_t *swaps) {
    pam p = {.run = run, .d = *d, .k = k, .medoids = medoids, .swaps = swaps};
    *swaps = 0;
    return mts_for(run, 1, lay_out(&p, 0), solve, &p); /* one task, for its memory and its watch on Ctrl-C */
}
