/* What goes before and after a float32 kernel: rounding the series, and finding the distances that this may spoil. */
#ifndef MTS_FLOAT32_H
#define MTS_FLOAT32_H

#include "dispatch.h"

/* Some rows of a series, laid end to end so that a loop over them vectorises however few the columns are. */
typedef struct {
    const double *origin;    /* what to subtract from each value */
    const uint8_t *measured; /* whether it counts towards the magnitude */
    int64_t size;
} mts_row_pattern;

/* rounded = the values less their origins. Each series' magnitude is its largest measured |rounded|, or NaN. */
MTS_DECLARE(mts_status, mts_round_series, const mts_run *run, const mts_series *series, const mts_row_pattern *pattern,
            float *rounded, float *magnitudes);

/* The distance between series x and y is trusted if it is finite and at least
 * (magnitudes[x] + magnitudes[y]) max(gains[x], gains[y]) + least. */
typedef struct {
    const float *magnitudes, *gains;
    int64_t count;
} mts_sensitivity;

/* Returns whether some entry of the a.count x b.count block is not trusted, and sets `doubtful` for those, which must
 * have been cleared. With `upper`, only right of the diagonal. */
MTS_DECLARE(bool, mts_mark_doubtful, const float *distances, mts_sensitivity a, mts_sensitivity b, float least,
            bool upper, uint8_t *doubtful);

#define mts_round_series(...) MTS_CALL(mts_round_series, __VA_ARGS__)
#define mts_mark_doubtful(run, ...) MTS_PICK(mts_mark_doubtful, (run)->isa)(__VA_ARGS__)

#endif
