#include "blocks.h"

#include <math.h>
#include <string.h>

enum { TASK_ROWS = 32, TILE = 8, VALUES_PER_TASK = 1 << 16 };

typedef struct {
    const mts_block *block;
    const mts_matrix *matrix;
    int64_t rows_per_task;
} store_job;

static mts_status store_task(const void *argument, int64_t index, mts_worker *worker) {
    const store_job *job = argument;
    const mts_block *block = job->block;
    const int64_t n = job->matrix->cols, size = job->matrix->size, first = index * job->rows_per_task;
    for (int64_t r = first; r < mts_min(block->rows, first + job->rows_per_task); r++) {
        int64_t i = block->first_row + r, skipped = 0, position = i * n + block->first_col;
        if (job->matrix->condensed) {
            skipped = mts_max(0, i + 1 - block->first_col);
            position = i * (2 * n - i - 1) / 2 + (block->first_col + skipped - i - 1);
        }
        if (skipped >= block->cols) break;
        memcpy((char *)job->matrix->values + position * size,
               (const char *)block->values + (r * block->cols + skipped) * size, (block->cols - skipped) * size);
    }
    return MTS_OK;
}

/* On threads, since the system clears each page of a new matrix when it is first written to, which takes longer than
 * the copy, and for short series as long as their distances. */
mts_status mts_store(const mts_run *run, const mts_block *block, const mts_matrix *matrix) {
    store_job job = {block, matrix, mts_ceil_div(VALUES_PER_TASK, block->cols)};
    return mts_for(run, mts_ceil_div(block->rows, job.rows_per_task), 0, store_task, &job);
}

typedef struct {
    const mts_block *block;
    double *mirrored;
} mirror_job;

/* A few rows of the result at a time: as many as share a cache line of the block. */
static mts_status mirror_task(const void *argument, int64_t index, mts_worker *worker) {
    const mirror_job *job = argument;
    const double *values = job->block->values;
    int64_t rows = job->block->rows, cols = job->block->cols, first = index * TILE, end = mts_min(first + TILE, cols);
    bool in_place = values == job->mirrored;
    for (int64_t i = 0; i < (in_place ? end : rows); i++)
        for (int64_t j = in_place ? mts_max(first, i) : first; j < end; j++)
            job->mirrored[j * rows + i] = in_place && i == j ? 0 : values[i * cols + j];
    return MTS_OK;
}

mts_status mts_mirror(const mts_run *run, const mts_block *block, double *mirrored) {
    return mts_for(run, mts_ceil_div(block->cols, TILE), 0, mirror_task, &(mirror_job){block, mirrored});
}

typedef struct {
    const mts_block *block;
    int64_t k;
    bool skip_self;
    double *distances;
    int64_t *positions;
} nearest_job;

static bool nearer(double distance, int64_t position, double other, int64_t other_position) {
    return distance < other || (distance == other && position < other_position);
}

static mts_status nearest_task(const void *argument, int64_t index, mts_worker *worker) {
    const nearest_job *job = argument;
    const mts_block *block = job->block;
    for (int64_t r = index * TASK_ROWS; r < mts_min(block->rows, (index + 1) * TASK_ROWS); r++) {
        int64_t i = block->first_row + r, last = job->k - 1, *positions = job->positions + i * job->k;
        double *distances = job->distances + i * job->k;
        const double *row = block->values + r * block->cols;
        for (int64_t c = 0; c < block->cols; c++) {
            if (row[c] > distances[last]) continue;
            int64_t j = block->first_col + c, slot = last;
            double distance = isnan(row[c]) ? INFINITY : row[c];
            if ((job->skip_self && i == j) || !nearer(distance, j, distances[last], positions[last])) continue;
            for (; slot > 0 && nearer(distance, j, distances[slot - 1], positions[slot - 1]); slot--) {
                distances[slot] = distances[slot - 1];
                positions[slot] = positions[slot - 1];
            }
            distances[slot] = distance;
            positions[slot] = j;
        }
    }
    return MTS_OK;
}

mts_status mts_keep_nearest(const mts_run *run, const mts_block *block, int64_t k, bool skip_self, double *distances,
                            int64_t *positions) {
    nearest_job job = {block, k, skip_self, distances, positions};
    return mts_for(run, mts_ceil_div(block->rows, TASK_ROWS), 0, nearest_task, &job);
}
