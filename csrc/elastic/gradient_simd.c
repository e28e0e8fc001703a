/* The soft rules on series that are paired by position, and soft-DTW's gradient (Cuturi and Blondel, 2017).
 *
 * The gradient weighs each cell's difference by the probability that a path visits the cell. A cell passes its
 * probability back to its predecessors in proportion to their terms in its sum, which are worked out again from the
 * table. They add up to 1 whatever the rounding in the table, so a small gamma does no harm. */
#include <string.h>

#include "kernels.h"

#define NEGLIGIBLE 1e-100 /* a probability; far smaller ones would be subnormal, and slow */

typedef struct {
    const mts_elastic_job *job;
    double *gradients;
    int64_t n, m, cells, count, pairs_per_task;
} plan;

typedef struct {
    diagonals buffers;
    /* What the cell of row i has passed to each predecessor. The diagonal one lies two anti-diagonals back. */
    double *up, *left, *diagonal[2];
    double *visits, *gradient; /* of one anti-diagonal; and (coordinate, time) */
} workspace;

static size_t layout(workspace *space, const plan *p, void *scratch) {
    const mts_elastic *s = p->job->settings;
    uintptr_t cursor = (uintptr_t)scratch;
    diagonals_layout(&space->buffers, s, p->n, p->m, &cursor);
    if (p->gradients) {
        size_t bytes = (p->n + DIAGONAL_PAD) * sizeof(double);
        space->up = mts_take(&cursor, bytes), space->left = mts_take(&cursor, bytes);
        space->diagonal[0] = mts_take(&cursor, bytes), space->diagonal[1] = mts_take(&cursor, bytes);
        space->visits = mts_take(&cursor, bytes);
        space->gradient = mts_take(&cursor, (p->n * s->width + DIAGONAL_PAD) * sizeof(double));
        space->buffers.kept = mts_take(&cursor, (p->n + p->m) * sizeof(kept_diagonal));
        space->buffers.table = mts_take(&cursor, (p->cells + 2 * (p->n + p->m) + DIAGONAL_PAD) * sizeof(double));
    }
    return cursor - (uintptr_t)scratch;
}

/* Terms whose ratios hold even where the values are too large for their base to be exact, or are all infinite. */
MTS_INLINE soft_terms exact_terms(vec diagonal, vec up, vec left) {
    vec least = vec_round(vec_min(vec_min(diagonal, up), vec_min(left, vec_all(DBL_MAX))));
    return soft_terms_at(vec_all(124), diagonal - least, up - least, left - least);
}

static void sweep_back(const workspace *space, int64_t n, int64_t m, int64_t d, mts_worker *worker) {
    static const double no_cells[] = {[0 ... VEC_WIDTH + 1] = INFINITY};
    const kept_diagonal *kept = space->buffers.kept;
    const double *xs = space->buffers.x, *ys = space->buffers.y + DIAGONAL_PAD;
    double *up = space->up, *left = space->left, *visits = space->visits, *gradient = space->gradient;
    double *cleared[] = {up, left, space->diagonal[0], space->diagonal[1]};
    for (int k = 0; k < 4; k++) memset(cleared[k], 0, (n + DIAGONAL_PAD) * sizeof(double));
    memset(gradient, 0, (n * d + DIAGONAL_PAD) * sizeof(double));
    memset((double *)kept[n + m - 2].values + 3, 0, VEC_WIDTH * sizeof(double)); /* past the table's end */
    left[n - 1] = 1;
    vec lane;
    MTS_EACH (l, VEC_WIDTH) lane[l] = l;
    for (int64_t k = n + m - 2, cells = 0; k >= 0; k--) {
        const int64_t first = kept[k].rows.lo, count = kept[k].rows.hi - first;
        const double *old = k < 1 ? no_cells : kept[k - 1].values + (first - kept[k - 1].rows.lo);
        const double *older = k < 2 ? no_cells : kept[k - 2].values + (first - kept[k - 2].rows.lo);
        double *diagonal = space->diagonal[k & 1];
        for (int64_t t = 0, i = first; t < count; t += VEC_WIDTH, i += VEC_WIDTH) {
            vec visit = vec_load(left + i) + vec_load(up + i + 1) + vec_load(diagonal + i + 1);
            visit = (vec)((vec_mask)visit & (visit > NEGLIGIBLE) & (lane < (double)(count - t)));
            soft_terms terms = exact_terms(vec_load(older + t), vec_load(old + t), vec_load(old + t + 1));
            vec share = visit / soft_sum(terms);
            vec_store(visits + t, visit);
            vec_store(up + i, share * terms.up);
            vec_store(left + i, share * terms.left);
            vec_store(diagonal + i, share * terms.diagonal);
        }
        up[first + count] = diagonal[first + count] = 0;
        for (int64_t c = 0; c < d; c++) {
            const double *x = xs + c * n + first, *y = ys + (c * m + m - 1 - k + first);
            double *sum = gradient + c * n + first;
            for (int64_t t = 0; t < count; t += VEC_WIDTH)
                vec_store(sum + t, vec_fma(vec_load(visits + t), vec_load(x + t) - vec_load(y + t), vec_load(sum + t)));
        }
        if ((cells += (count + VEC_WIDTH) * d) > CELLS_PER_POLL) {
            if (mts_stopping(worker)) return;
            cells = 0;
        }
    }
}

static int64_t member(const mts_series *series, int64_t pair) { return series->count == 1 ? 0 : pair; }

static mts_status task(const void *argument, int64_t index, mts_worker *worker) {
    const plan *p = argument;
    const mts_elastic_job *job = p->job;
    const mts_elastic *s = job->settings;
    workspace space;
    layout(&space, p, worker->scratch);
    for (int64_t pair = index * p->pairs_per_task; pair < mts_min((index + 1) * p->pairs_per_task, p->count); pair++) {
        points x = points_of(s, &job->a, member(&job->a, pair), 0), y = points_of(s, &job->b, member(&job->b, pair), 0);
        int64_t n = x.length, d = s->width;
        job->out[pair] = finished(s, diagonals_sweep(&space.buffers, s, x, y, worker), n, y.length);
        if (!p->gradients) continue;
        if (mts_stopping(worker)) return MTS_INTERRUPTED; /* the table may be unfinished */
        bool finite = isfinite(job->out[pair]);
        if (finite) sweep_back(&space, n, y.length, d, worker);
        double *out = p->gradients + (job->a.count == 1 ? pair * n : job->a.offsets[pair]) * d;
        for (int64_t i = 0; i < n; i++)
            for (int64_t c = 0; c < d; c++) out[i * d + c] = finite ? 2 * space.gradient[c * n + i] : NAN;
    }
    return MTS_OK;
}

mts_status MTS_SIMD(mts_soft_pairs)(const mts_run *run, const mts_elastic_job *job, double *gradients) {
    plan p = {job, gradients, mts_longest(&job->a), mts_longest(&job->b), .count = mts_max(job->a.count, job->b.count)};
    for (int64_t pair = 0; pair < p.count; pair++) {
        int64_t n = mts_length(&job->a, member(&job->a, pair)), m = mts_length(&job->b, member(&job->b, pair));
        int64_t band = 2 * (int64_t)job->settings->window.size + 1 + mts_max(n - m, m - n);
        p.cells = mts_max(p.cells, mts_min(n, m) * mts_min(mts_max(n, m), band));
    }
    p.pairs_per_task = 1 + 10000 / (p.cells * job->a.width + 200);
    workspace space;
    return mts_for(run, mts_ceil_div(p.count, p.pairs_per_task), layout(&space, &p, NULL), task, &p);
}
