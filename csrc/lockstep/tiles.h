/* What the lock-step kernels share: the step of each reduction, the order of a sum, and the tasks of a block.
 *
 * Coordinates are taken DEPTH at a time. The whole vectors among them make VEC_WIDTH stripes (k, k + VEC_WIDTH, ...);
 * each stripe is reduced from zero and merged into the total in turn. The coordinates left over then follow one by one,
 * as do all those of a row shorter than MTS_STRIPED_WIDTH. */
#ifndef MTS_LOCKSTEP_TILES_H
#define MTS_LOCKSTEP_TILES_H

#include "lockstep.h"
#include "simd.h"

enum { DEPTH = 256 };

MTS_INLINE vec nan_to_zero(vec a) { return (vec)((a == a) & (vec_mask)a); }

MTS_INLINE vec reduce(mts_reduction reduction, vec total, vec a, vec b) {
    switch (reduction) {
    case MTS_SQUARES: return vec_fma(a - b, a - b, total);
    case MTS_ABSOLUTES: return total + vec_abs(a - b);
    case MTS_LARGEST: return vec_max(total, vec_abs(a - b));
#if VEC_BYTES == 64 && !MTS_FLOAT32
    case MTS_COMMON_SQUARES: return _mm512_mask3_fmadd_pd(a - b, a - b, total, _mm512_cmp_pd_mask(a, b, _CMP_ORD_Q));
#else
    case MTS_COMMON_SQUARES: return vec_fma(nan_to_zero(a - b), nan_to_zero(a - b), total);
#endif
    case MTS_COMMON_ABSOLUTES: return total + vec_abs(nan_to_zero(a - b));
    case MTS_COMMON_LARGEST: return vec_max(total, vec_abs(nan_to_zero(a - b)));
    case MTS_PRODUCTS: return vec_fma(a, b, total);
    case MTS_GAPS: {
        vec gap = vec_max(a + b, vec_all(0));
        return vec_fma(gap, gap, total);
    }
    }
    __builtin_trap();
}

MTS_INLINE vec merge(mts_reduction reduction, vec total, vec stripe) {
    if (reduction == MTS_LARGEST || reduction == MTS_COMMON_LARGEST) return vec_max(total, stripe);
    return total + stripe;
}

/* Call `function` with the reduction as a constant, so that each gets its own inner loop. */
#define WITH_REDUCTION(reduction, function, ...)                                                                       \
    switch (reduction) {                                                                                               \
    case MTS_SQUARES: function(MTS_SQUARES, __VA_ARGS__); break;                                                       \
    case MTS_ABSOLUTES: function(MTS_ABSOLUTES, __VA_ARGS__); break;                                                   \
    case MTS_LARGEST: function(MTS_LARGEST, __VA_ARGS__); break;                                                       \
    case MTS_COMMON_SQUARES: BY_REAL(function(MTS_COMMON_SQUARES, __VA_ARGS__), __builtin_trap()); break;              \
    case MTS_COMMON_ABSOLUTES: BY_REAL(function(MTS_COMMON_ABSOLUTES, __VA_ARGS__), __builtin_trap()); break;          \
    case MTS_COMMON_LARGEST: BY_REAL(function(MTS_COMMON_LARGEST, __VA_ARGS__), __builtin_trap()); break;              \
    case MTS_PRODUCTS: BY_REAL(function(MTS_PRODUCTS, __VA_ARGS__), __builtin_trap()); break;                          \
    case MTS_GAPS: BY_REAL(function(MTS_GAPS, __VA_ARGS__), __builtin_trap());                                         \
    }

typedef struct {
    const mts_lockstep_job *job;
    int64_t rows, cols; /* of one task */
    int64_t out_step;   /* from one column of `out` to the next */
} tiling;

typedef struct {
    int64_t row0, row1, col0, col1;
} tile_bounds;

static inline int64_t tile_count(const tiling *t) {
    return mts_ceil_div(t->job->rows, t->rows) * mts_ceil_div(t->job->cols, t->cols);
}

static inline tile_bounds tile_at(const tiling *t, int64_t index) {
    int64_t across = mts_ceil_div(t->job->cols, t->cols);
    int64_t row0 = index / across * t->rows, col0 = index % across * t->cols;
    int64_t row1 = mts_min(row0 + t->rows, t->job->rows), col1 = mts_min(col0 + t->cols, t->job->cols);
    return (tile_bounds){row0, t->job->upper ? mts_min(row1, col1 - 1) : row1, col0, col1};
}

/* Every reduction is symmetric, so a and b can trade places. Returns the new step between the columns of `out`. */
static inline int64_t transpose(mts_lockstep_job *job) {
    mts_lockstep_job given = *job;
    job->a = given.b, job->rows = given.cols, job->a_stride = given.b_stride;
    job->b = given.a, job->cols = given.rows, job->b_stride = given.a_stride;
    job->out_stride = 1, job->upper = false;
    return given.out_stride;
}

/* The same run, on one thread if the job takes less time than waking another. A step is one coordinate of a pair. */
static inline mts_run threads_for(const mts_run *run, const mts_lockstep_job *job, double steps_per_coordinate) {
    mts_run chosen = *run;
    double steps = (double)(job->rows + 4) * (double)(job->cols + 4) * (double)(job->width + 8);
    if (steps * steps_per_coordinate < 1e6) chosen.threads = 1;
    return chosen;
}

#endif
