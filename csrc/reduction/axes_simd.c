/* Eros and the PCA similarity factor, with one pair in each lane. Both are published as 1 less a similarity, which
 * cancels for series that are alike; here the differences themselves are summed, so equal series are at exactly 0. */
#include "reduction.h"
#include "simd.h"

enum { ROWS = 4, VECTORS = 2, LANES = VECTORS * VEC_WIDTH, TASK_ROWS = 128, TASK_COLS = 64 };

#define NEARLY_PARALLEL 0.995 /* up to this cosine, 2 - 2 cos loses two digits at most */
#define EACH_PAIR                                                                                                      \
    MTS_EACH (r, ROWS)                                                                                                 \
        MTS_EACH (v, VECTORS)

typedef vec tile[ROWS][VECTORS];

MTS_INLINE void sum_over(bool squares, const double **a, const vec *panel, int64_t first, int64_t last, tile sum) {
    EACH_PAIR sum[r][v] = vec_all(0);
    for (int64_t t = first; t < last; t++) EACH_PAIR {
            vec x = vec_all(a[r][t]), y = panel[t * VECTORS + v];
            sum[r][v] = squares ? vec_fma(x - y, x - y, sum[r][v]) : vec_fma(x, y, sum[r][v]);
        }
}

MTS_INLINE void eros(const mts_axes_job *job, const double **a, const vec *panel, tile result) {
    int64_t k = job->k;
    EACH_PAIR result[r][v] = vec_all(0);
    for (int64_t axis = 0; axis < k; axis++) {
        tile cosines;
        sum_over(false, a, panel, axis * k, (axis + 1) * k, cosines);
        EACH_PAIR {
            vec size = vec_abs(cosines[r][v]), square = 2 - 2 * size;
            vec_mask close = (vec_mask)(size > NEARLY_PARALLEL);
            if (k <= 3 || vec_bits(close)) { /* with few channels the branch would be a coin toss */
                vec opposite = vec_select(cosines[r][v] < 0, vec_all(1), vec_all(-1)), exact = vec_all(0);
                for (int64_t t = axis * k; t < (axis + 1) * k; t++) {
                    vec difference = vec_fma(opposite, panel[t * VECTORS + v], vec_all(a[r][t]));
                    exact = vec_fma(difference, difference, exact);
                }
                square = vec_select(close, exact, square);
            }
            result[r][v] = vec_fma(vec_all(job->weights[axis]), square, result[r][v]);
        }
    }
    EACH_PAIR result[r][v] = vec_sqrt(result[r][v]);
}

/* 1 - <A, B> / <l, m> = (|A - B|^2 - |l - m|^2) / (2 <l, m>), since |A| = |l| and |B| = |m|. */
MTS_INLINE void similarity_factor(const mts_axes_job *job, const double **a, const vec *panel, tile result) {
    int64_t split = job->width - job->k;
    tile term;
    sum_over(true, a, panel, 0, split, result);
    sum_over(true, a, panel, split, job->width, term);
    EACH_PAIR result[r][v] = vec_max(result[r][v] - term[r][v], vec_all(0));
    sum_over(false, a, panel, split, job->width, term);
    EACH_PAIR result[r][v] = vec_min(result[r][v] / (2 * term[r][v]), vec_all(1));
}

static void strip(const mts_axes_job *job, int64_t row, int64_t end, int64_t col, double *panel) {
    int64_t lanes = mts_min(LANES, job->b.count - col), width = job->width;
    const int64_t *columns = job->b.positions + col;
    while (job->upper && end > row && job->a.positions[end - 1] >= columns[lanes - 1]) end--;
    if (end == row) return;
    for (int64_t t = 0; t < width; t++)
        MTS_EACH (lane, LANES) panel[t * LANES + lane] = job->b.values[(col + mts_min(lane, lanes - 1)) * width + t];
    bool adjacent = lanes == LANES && columns[lanes - 1] == columns[0] + LANES - 1;
    for (; row < end; row += ROWS) {
        const double *a[ROWS];
        MTS_EACH (r, ROWS) a[r] = job->a.values + mts_min(row + r, end - 1) * width;
        tile result;
        if (job->weights)
            eros(job, a, (vec *)panel, result);
        else
            similarity_factor(job, a, (vec *)panel, result);
        for (int64_t r = 0; r < mts_min(ROWS, end - row); r++) {
            double *out = job->out + job->a.positions[row + r] * job->out_stride;
            if (adjacent)
                MTS_EACH (v, VECTORS) vec_store(out + columns[0] + v * VEC_WIDTH, result[r][v]);
            else
                for (int64_t lane = 0; lane < lanes; lane++) out[columns[lane]] = ((double *)result[r])[lane];
        }
    }
}

static mts_status task(const void *argument, int64_t index, mts_worker *worker) {
    const mts_axes_job *job = argument;
    int64_t across = mts_ceil_div(job->b.count, TASK_COLS);
    int64_t row = index / across * TASK_ROWS, first = index % across * TASK_COLS;
    for (int64_t col = first; col < mts_min(first + TASK_COLS, job->b.count); col += LANES)
        strip(job, row, mts_min(row + TASK_ROWS, job->a.count), col, worker->scratch);
    return MTS_OK;
}

mts_status MTS_SIMD(mts_compare_axes)(const mts_run *run, const mts_axes_job *job) {
    int64_t tasks = mts_ceil_div(job->a.count, TASK_ROWS) * mts_ceil_div(job->b.count, TASK_COLS);
    return mts_for(run, tasks, (size_t)job->width * LANES * sizeof(double), task, job);
}
