/* The weights of locality preserving projections. The graph is never stored, because ties can make it dense: one pass
 * finds each point's radius, and a second sums over its edges. Both take the squared distances in the same way and
 * without fused operations, so a tie is a tie in each pass, in both directions and on every instruction set. */
#include "reduction.h"
#include "simd.h"

enum { VECTORS = 4, LANES = VECTORS * VEC_WIDTH, TASK_POINTS = 64 };

/* The squared distances from point i to the `lanes` points from `first` on; infinity beyond them. */
MTS_INLINE void distances(const mts_graph_job *job, int64_t i, int64_t first, int64_t lanes, vec *squares) {
    const double *axis = job->coordinates;
    MTS_EACH (v, VECTORS) squares[v] = vec_all(0);
    for (int64_t c = 0; c < job->width; c++, axis += job->count) {
        double tail[LANES];
        if (lanes < LANES)
            MTS_EACH (lane, LANES) tail[lane] = lane < lanes ? axis[first + lane] : INFINITY;
        MTS_EACH (v, VECTORS) {
            vec difference = vec_load((lanes < LANES ? tail : axis + first) + v * VEC_WIDTH) - axis[i];
            squares[v] += difference * difference;
        }
    }
}

static void replace_largest(double *heap, int64_t size, double value) {
    int64_t parent = 0;
    for (int64_t child; (child = 2 * parent + 1) < size; parent = child) {
        child += child + 1 < size && heap[child + 1] > heap[child];
        if (heap[child] <= value) break;
        heap[parent] = heap[child];
    }
    heap[parent] = value;
}

MTS_INLINE void keep_nearest(const mts_graph_job *job, int64_t i, int64_t first, int64_t lanes, double *heap) {
    vec squares[VECTORS];
    distances(job, i, first, lanes, squares);
    MTS_EACH (v, VECTORS)
        for (unsigned bits = vec_bits(squares[v] < heap[0]); bits; bits &= bits - 1) {
            int lane = __builtin_ctz(bits);
            if (first + v * VEC_WIDTH + lane != i && squares[v][lane] < heap[0])
                replace_largest(heap, job->k, squares[v][lane]);
        }
}

MTS_INLINE void add_edges(const mts_graph_job *job, int64_t i, int64_t first, int64_t lanes) {
    vec squares[VECTORS];
    double radii[LANES];
    distances(job, i, first, lanes, squares);
    if (lanes < LANES)
        MTS_EACH (lane, LANES) radii[lane] = lane < lanes ? job->radii[first + lane] : 0;
    MTS_EACH (v, VECTORS) {
        vec reach = vec_load((lanes < LANES ? radii : job->radii + first) + v * VEC_WIDTH);
        for (unsigned bits = vec_bits(squares[v] <= vec_max(reach, vec_all(job->radii[i]))); bits; bits &= bits - 1) {
            int64_t lane = __builtin_ctz(bits), j = first + v * VEC_WIDTH + lane;
            if (j == i) continue;
            double weight = exp(-squares[v][lane] / job->heat);
            job->degrees[i] += weight;
            for (int64_t c = 0; c < job->width; c++) {
                const double *axis = job->coordinates + c * job->count;
                job->laplacian[i * job->width + c] += weight * (axis[i] - axis[j]);
            }
        }
    }
}

static mts_status find_radii(const void *argument, int64_t index, mts_worker *worker) {
    const mts_graph_job *job = argument;
    int64_t whole = job->count / LANES * LANES;
    double *heap = worker->scratch;
    for (int64_t i = index * TASK_POINTS; i < mts_min((index + 1) * TASK_POINTS, job->count); i++) {
        for (int64_t k = 0; k < job->k; k++) heap[k] = INFINITY;
        for (int64_t first = 0; first < whole; first += LANES) keep_nearest(job, i, first, LANES, heap);
        keep_nearest(job, i, whole, job->count - whole, heap);
        job->radii[i] = heap[0];
    }
    return MTS_OK;
}

static mts_status sum_edges(const void *argument, int64_t index, mts_worker *worker) {
    const mts_graph_job *job = argument;
    int64_t whole = job->count / LANES * LANES;
    for (int64_t i = index * TASK_POINTS; i < mts_min((index + 1) * TASK_POINTS, job->count); i++) {
        for (int64_t first = 0; first < whole; first += LANES) add_edges(job, i, first, LANES);
        add_edges(job, i, whole, job->count - whole);
    }
    return MTS_OK;
}

mts_status MTS_SIMD(mts_graph)(const mts_run *run, const mts_graph_job *job) {
    int64_t tasks = mts_ceil_div(job->count, TASK_POINTS);
    mts_status status = mts_for(run, tasks, (size_t)job->k * sizeof(double), find_radii, job);
    return status == MTS_OK ? mts_for(run, tasks, 0, sum_edges, job) : status;
}
