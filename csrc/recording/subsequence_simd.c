/* Subsequence DTW (Mueller 2007, ch. 4.4), where each cell also carries the time at which its path began (Sakurai,
 * Faloutsos and Yamamuro 2007). The cells of an anti-diagonal do not depend on each other, so they fill the lanes.
 * Of equally good paths, one that moves on in the query is taken, and of those the diagonal one. */
#include "recording.h"
#include "simd.h"

/* `entry` is the cheaper way into a cell from the query's previous sample. Both arrays are updated in place. */
MTS_INLINE void step(mts_search_job job, int64_t width, int64_t s) {
    int64_t stride = job.size + MTS_SEARCH_PADDING, span = job.steps + job.size - 1, end = job.size - job.length;
    double *cost = job.state, *start = cost + stride, *entry = start + stride, *entry_start = entry + stride;
    entry[job.size] = 0, entry_start[job.size] = (double)(job.time + s);
    for (int64_t r = end - end % VEC_WIDTH; r < job.size; r += VEC_WIDTH) {
        vec local = {0};
        for (int64_t c = 0; c < width; c++) {
            vec gap = vec_load(job.query + c * job.size + r) - vec_load(job.x + c * span + s + r);
            local += gap * gap;
        }
        vec stay = vec_load(cost + r), stay_start = vec_load(start + r), enter = vec_load(entry + r + 1);
        vec here = local + vec_min(stay, enter);
        vec here_start = vec_select(stay < enter, stay_start, vec_load(entry_start + r + 1));
        vec_store(cost + r, here), vec_store(start + r, here_start);
        vec_store(entry + r, vec_min(here, stay));
        vec_store(entry_start + r, vec_select(here < stay, here_start, stay_start));
    }
    job.costs[s] = cost[end], job.starts[s] = start[end];
}

static mts_status task(const void *argument, int64_t index, mts_worker *worker) {
    const mts_search_job job = *(const mts_search_job *)argument;
    for (int64_t s = 0; s < job.steps; s++) {
        if (s % 256 == 255 && mts_stopping(worker)) break;
        if (job.width == 1)
            step(job, 1, s);
        else
            step(job, job.width, s);
    }
    return MTS_OK;
}

mts_status MTS_SIMD(mts_subsequence_dtw)(const mts_run *run, const mts_search_job *job) {
    return mts_for(run, 1, 0, task, job);
}
