#include "parallel.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#ifdef _OPENMP
#include <omp.h>
bool mts_has_openmp(void) { return true; }
#else
bool mts_has_openmp(void) { return false; }
static int omp_get_max_threads(void) { return 1; }
static int omp_get_thread_num(void) { return 0; }
#endif

#define POLL_SECONDS 0.05
#define SPIN_SECONDS 0.002

struct mts_loop {
    const mts_run *run;
    atomic_int status, busy;
    _Alignas(64) _Atomic int64_t next;
};

int mts_openmp_threads(void) { return omp_get_max_threads(); }

mts_isa mts_widest_isa(void) {
#ifdef MTS_X86_DISPATCH
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return MTS_BASELINE;
    bool avx512 =
        __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    return avx512 ? MTS_AVX512 : MTS_AVX2;
#else
    return MTS_BASELINE;
#endif
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

bool mts_stopping(mts_worker *worker) {
    struct mts_loop *loop = worker->loop;
    if (atomic_load_explicit(&loop->status, memory_order_relaxed) != MTS_OK) return true;
    if (!worker->leader || seconds() < worker->next_poll) return false;
    bool interrupted = loop->run->interrupted();
    if (interrupted) loop->status = MTS_INTERRUPTED;
    worker->next_poll = seconds() + POLL_SECONDS;
    return interrupted;
}

/* Only the leader can see Ctrl-C, so it keeps watch while the other threads finish their last tasks. */
static void keep_watch(mts_worker *leader) {
    double spin_until = seconds() + SPIN_SECONDS;
    while (leader->loop->busy > 0 && !mts_stopping(leader)) {
        if (seconds() < spin_until)
            sched_yield();
        else
            nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
    }
}

static void work(struct mts_loop *loop, bool leader, int64_t count, size_t bytes, mts_task task, const void *job) {
    mts_worker worker = {.loop = loop, .leader = leader, .next_poll = seconds() + POLL_SECONDS};
    mts_status status = bytes && posix_memalign(&worker.scratch, 64, bytes) ? MTS_NO_MEMORY : MTS_OK;
    loop->busy++;
    for (int64_t index; status == MTS_OK && (index = loop->next++) < count && !mts_stopping(&worker);)
        status = task(job, index, &worker);
    if (status != MTS_OK) atomic_compare_exchange_strong(&loop->status, &(int){MTS_OK}, status);
    loop->busy--;
    free(worker.scratch);
    if (leader) keep_watch(&worker);
}

mts_status mts_for(const mts_run *run, int64_t count, size_t scratch_bytes, mts_task task, const void *job) {
    struct mts_loop loop = {.run = run};
    int threads = (int)mts_min(run->threads, count);
    if (threads <= 1) { /* no team at all: GNU OpenMP cannot start one in a forked child */
        work(&loop, true, count, scratch_bytes, task, job);
    } else {
#ifdef _OPENMP
#pragma omp parallel num_threads(threads)
#endif
        work(&loop, omp_get_thread_num() == 0, count, scratch_bytes, task, job);
    }
    return loop.status;
}
