/* A parallel loop over items, such as series, that may each be too little work to hand to a thread. */
#ifndef MTS_BATCHES_H
#define MTS_BATCHES_H

#include "parallel.h"

#define MTS_BATCH_OPERATIONS 1e5

typedef struct {
    mts_task item;
    const void *job;
    int64_t count, size;
} mts_batches;

static inline mts_status mts_batch(const void *argument, int64_t index, mts_worker *worker) {
    const mts_batches *batches = argument;
    int64_t end = mts_min((index + 1) * batches->size, batches->count);
    mts_status status = MTS_OK;
    for (int64_t i = index * batches->size; i < end && status == MTS_OK; i++)
        status = batches->item(batches->job, i, worker);
    return status;
}

/* As mts_for, where one item takes roughly `operations` arithmetic operations. */
static inline mts_status mts_for_batches(const mts_run *run, int64_t count, double operations, size_t scratch_bytes,
                                         mts_task item, const void *job) {
    mts_batches batches = {item, job, count, 1 + (int64_t)(MTS_BATCH_OPERATIONS / (operations + 100))};
    return mts_for(run, mts_ceil_div(count, batches.size), scratch_bytes, mts_batch, &batches);
}

#endif
