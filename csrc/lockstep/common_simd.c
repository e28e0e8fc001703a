/* Scaling up the distance of two rows with missing values by how many coordinates they have in common. */
#include "tiles.h"

typedef struct {
    tiling tiles;
    const mts_presence *presence;
} scaling;

static mts_status task(const void *argument, int64_t index, mts_worker *worker) {
    const scaling *work = argument;
    const mts_lockstep_job *job = work->tiles.job;
    const mts_presence p = *work->presence;
    tile_bounds at = tile_at(&work->tiles, index);
    for (int64_t i = at.row0; i < at.row1; i++) {
        const uint64_t *a = p.a + i * p.words;
        double *out = job->out + i * job->out_stride;
        int64_t j = job->upper ? mts_max(at.col0, i + 1) : at.col0;
        for (; j + 4 <= at.col1; j += 4) {
            int64_t common[4] = {0};
            for (int64_t k = 0; k < p.words; k++)
                MTS_EACH (c, 4) common[c] += __builtin_popcountll(a[k] & p.b[(j + c) * p.words + k]);
            MTS_EACH (c, 4) out[j + c] *= p.factors[common[c]];
        }
        for (; j < at.col1; j++) {
            int64_t common = 0;
            for (int64_t k = 0; k < p.words; k++) common += __builtin_popcountll(a[k] & p.b[j * p.words + k]);
            out[j] *= p.factors[common];
        }
    }
    return MTS_OK;
}

mts_status MTS_SIMD(mts_scale_up)(const mts_run *run, const mts_lockstep_job *job, const mts_presence *presence) {
    scaling work = {{job, 64, 256, 1}, presence};
    mts_run chosen = threads_for(run, job, 0.25);
    return mts_for(&chosen, tile_count(&work.tiles), 0, task, &work);
}
