#define MTS_FLOAT32 1 /* the distances only rank neighbours */

#include "blocks.h"
#include "simd.h"

enum { VECTORS = 4, TILE = VECTORS * VEC_WIDTH, WINDOWS_IN_TASK = 512 };

static mts_status centre_some(const void *shared, int64_t index, mts_worker *worker) {
    const mts_centring_job *job = shared;
    int64_t width = job->width, points = job->points, step = job->step;
    double *means = worker->scratch;
    for (int64_t i = index * WINDOWS_IN_TASK; i < mts_min(job->count, (index + 1) * WINDOWS_IN_TASK); i++)
        for (int64_t j = 0; j < width; j++) {
            const double *x = job->x + job->starts[i] * width + j;
            double total = 0, squares = 0;
            for (int64_t p = 0; p < points; p++) {
                double sum = 0;
                for (int64_t t = p * step; t < (p + 1) * step; t++) sum += x[t * width] - x[0];
                total += means[p] = sum * (1.0 / step);
            }
            for (int64_t p = 0; p < points; p++) {
                double value = means[p] - total / points;
                job->windows[(i * width + j) * points + p] = value, squares += value * value;
            }
            job->squares[i * width + j] = squares;
        }
    return MTS_OK;
}

mts_status MTS_SIMD(mts_centre_windows)(const mts_run *run, const mts_centring_job *job) {
    return mts_for(run, mts_ceil_div(job->count, WINDOWS_IN_TASK), job->points * sizeof(double), centre_some, job);
}

/* Each lane holds one query. */
static mts_status search_tile(const void *shared, int64_t index, mts_worker *worker) {
    const mts_block_job *job = shared;
    int64_t size = job->size, first = index * TILE, count = mts_min(TILE, job->n_queries - first);
    float *tile = worker->scratch, squares[TILE] = {0};
    for (int64_t lane = 0; lane < TILE; lane++)
        for (int64_t d = 0; d < size; d++) {
            float value = lane < count ? job->queries[(first + lane) * size + d] : 0;
            tile[d * TILE + lane] = -2 * value, squares[lane] += value * value;
        }
    const float *candidate = job->candidates;
    for (int64_t block = 0; block < job->n_blocks; block++) {
        vec least[VECTORS], sums[VECTORS];
        MTS_EACH (v, VECTORS) least[v] = vec_all(INFINITY);
        for (int64_t i = 0; i < job->per_block; i++, candidate += size) {
            vec own = vec_all(0);
            MTS_EACH (v, VECTORS) sums[v] = vec_all(0);
            for (int64_t d = 0; d < size; d++) {
                vec value = vec_all(candidate[d]);
                own = vec_fma(value, value, own);
                MTS_EACH (v, VECTORS) sums[v] = vec_fma(value, vec_load(tile + d * TILE + v * VEC_WIDTH), sums[v]);
            }
            MTS_EACH (v, VECTORS) least[v] = vec_min(least[v], sums[v] + own);
        }
        float lanes[TILE];
        MTS_EACH (v, VECTORS) vec_store(lanes + v * VEC_WIDTH, least[v]);
        for (int64_t lane = 0; lane < count; lane++)
            job->distances[(first + lane) * job->n_blocks + block] = lanes[lane] + squares[lane];
    }
    return MTS_OK;
}

mts_status MTS_SIMD(mts_nearest_in_blocks)(const mts_run *run, const mts_block_job *job) {
    return mts_for(run, mts_ceil_div(job->n_queries, TILE), job->size * TILE * sizeof(float), search_tile, job);
}
