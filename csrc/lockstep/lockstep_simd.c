/* Laid out like a matrix product, with one pair in each lane, but on the differences themselves. Nothing cancels, so
 * near-duplicates on a large offset keep their digits. Each pair is summed in coordinate order, so the result does
 * not depend on the blocks or the threads. */
#include "lockstep.h"
#include "simd.h"

enum { ROWS = 4, VECTORS = 2, LANES = VECTORS * VEC_WIDTH, DEPTH = 256, TASK_ROWS = 128, TASK_COLS = 64 };

MTS_INLINE vec reduce(mts_reduction reduction, vec total, vec a, vec b) {
    switch (reduction) {
    case MTS_SQUARES: return vec_fma(a - b, a - b, total);
    case MTS_ABSOLUTES: return total + vec_abs(a - b);
    case MTS_LARGEST: return vec_max(total, vec_abs(a - b));
    default: return vec_fma(a, b, total);
    }
}

/* `rows` rows of a against one packed panel of b; `totals` has TASK_COLS doubles to a row. */
MTS_INLINE void tile(mts_reduction reduction, int rows, const double *a, int64_t stride, const vec *panel,
                     int64_t depth, double *totals) {
    vec total[ROWS][VECTORS];
    MTS_EACH (r, rows)
        MTS_EACH (v, VECTORS) total[r][v] = vec_load(totals + r * TASK_COLS + v * VEC_WIDTH);
    for (int64_t k = 0; k < depth; k++)
        MTS_EACH (r, rows)
            MTS_EACH (v, VECTORS)
                total[r][v] = reduce(reduction, total[r][v], vec_all(a[r * stride + k]), panel[k * VECTORS + v]);
    MTS_EACH (r, rows)
        MTS_EACH (v, VECTORS) vec_store(totals + r * TASK_COLS + v * VEC_WIDTH, total[r][v]);
}

static void pack(const mts_lockstep_job *job, int64_t col, int64_t first, int64_t depth, double *restrict panel) {
    const double *source[LANES];
    for (int lane = 0; lane < LANES; lane++)
        source[lane] = job->b + mts_min(col + lane, job->cols - 1) * job->b_stride + first;
    for (int64_t k = 0; k < depth; k++)
        MTS_EACH (lane, LANES) panel[k * LANES + lane] = source[lane][k];
}

MTS_INLINE mts_status block(mts_reduction reduction, const mts_lockstep_job *job, int64_t index, mts_worker *worker) {
    int64_t across = mts_ceil_div(job->cols, TASK_COLS);
    int64_t row0 = index / across * TASK_ROWS, col0 = index % across * TASK_COLS;
    int64_t rows = mts_min(TASK_ROWS, job->rows - row0), cols = mts_min(TASK_COLS, job->cols - col0);
    if (job->upper) rows = mts_min(rows, col0 + cols - 1 - row0);
    if (rows <= 0) return MTS_OK;
    double *panel = worker->scratch, *totals = panel + DEPTH * LANES, *out = job->out + row0 * job->out_stride + col0;
    for (int64_t i = 0; i < rows; i++) {
        for (int64_t j = 0; j < TASK_COLS; j++) totals[i * TASK_COLS + j] = 0;
        if (job->accumulate)
            for (int64_t j = 0; j < cols; j++) totals[i * TASK_COLS + j] = out[i * job->out_stride + j];
    }
    for (int64_t first = 0; first < job->width; first += DEPTH) {
        if (first && mts_stopping(worker)) return MTS_OK;
        int64_t depth = mts_min(DEPTH, job->width - first), stride = job->a_stride;
        const double *a = job->a + row0 * stride + first;
        for (int64_t j = 0; j < cols; j += LANES) {
            int64_t i = 0, needed = job->upper ? mts_min(rows, col0 + j + LANES - row0) : rows;
            if (needed <= 0) continue;
            pack(job, col0 + j, first, depth, panel);
            for (; i + ROWS <= needed; i += ROWS)
                tile(reduction, ROWS, a + i * stride, stride, (vec *)panel, depth, totals + i * TASK_COLS + j);
            for (; i < needed; i++)
                tile(reduction, 1, a + i * stride, stride, (vec *)panel, depth, totals + i * TASK_COLS + j);
        }
    }
    for (int64_t i = 0; i < rows; i++) {
        const double *total = totals + i * TASK_COLS;
        if (job->root)
            for (int64_t j = 0; j < cols; j++) out[i * job->out_stride + j] = sqrt(total[j]);
        else
            for (int64_t j = 0; j < cols; j++) out[i * job->out_stride + j] = total[j];
    }
    return MTS_OK;
}

static mts_status task(const void *argument, int64_t index, mts_worker *worker) {
    const mts_lockstep_job *job = argument;
    switch (job->reduction) {
    case MTS_SQUARES: return block(MTS_SQUARES, job, index, worker);
    case MTS_ABSOLUTES: return block(MTS_ABSOLUTES, job, index, worker);
    case MTS_LARGEST: return block(MTS_LARGEST, job, index, worker);
    default: return block(MTS_PRODUCTS, job, index, worker);
    }
}

mts_status MTS_SIMD(mts_lockstep)(const mts_run *run, const mts_lockstep_job *job) {
    int64_t tasks = mts_ceil_div(job->rows, TASK_ROWS) * mts_ceil_div(job->cols, TASK_COLS);
    size_t doubles = DEPTH * LANES + mts_min(job->rows, TASK_ROWS) * TASK_COLS;
    return mts_for(run, tasks, doubles * sizeof(double), task, job);
}
