/* The local costs of a strip with several coordinates, worked out ahead of the recurrence.
 *
 * A pass holds three or four coordinates of each row in registers and streams the columns by, so it has one load for
 * every four subtractions, and no chain to wait for. */
#include "kernels.h"

enum { MOST_AT_ONCE = VEC_BYTES == 64 ? 4 : 3 };

typedef struct {
    const real *x;
    const lane_values *y;
    int64_t stride, pitch, columns;
    lane_values (*costs)[ROWS];
} strip;

MTS_INLINE void pass(mts_cost cost, int rows, int count, bool first, strip s, int64_t start) {
    vec x[ROWS][MOST_AT_ONCE];
    MTS_EACH (r, rows)
        MTS_EACH (c, count) x[r][c] = vec_all(s.x[r * s.stride + start + c]);
    const lane_values *y = s.y + start * s.pitch;
    for (int64_t j = 0; j < s.columns; j++, y++)
        MTS_EACH (p, VECTORS) {
            vec total[ROWS];
            MTS_EACH (c, count)
                MTS_EACH (r, rows) {
                    vec difference = x[r][c] - y[c * s.pitch].part[p];
                    total[r] = first && c == 0 ? cost_first(cost, difference)
                                               : cost_next(cost, c ? total[r] : s.costs[j][r].part[p], difference);
                }
            MTS_EACH (r, rows) s.costs[j][r].part[p] = total[r];
        }
}

/* One coordinate alone is the least efficient pass, so the last two passes share what is left. */
MTS_INLINE int next_pass(mts_cost cost, int rows, bool first, strip s, int64_t start, int64_t left) {
    int count = (int)(left <= MOST_AT_ONCE ? left : mts_min((left + 1) / 2, MOST_AT_ONCE));
    MTS_EACH (k, MOST_AT_ONCE)
        if (count == k + 1) pass(cost, rows, k + 1, first, s, start);
    return count;
}

MTS_INLINE void passes(mts_cost cost, int rows, strip s, int64_t coordinates) {
    for (int64_t c = next_pass(cost, rows, true, s, 0, coordinates); c < coordinates;)
        c += next_pass(cost, rows, false, s, c, coordinates - c);
}

void lanes_costs(const lanes *group, int rows, const real *x, int64_t stride, const lane_values *y, int64_t columns,
                 lane_values (*costs)[ROWS]) {
    strip s = {x, y, stride, group->longest, columns, costs};
    int64_t d = group->settings->coordinates;
#define CASE(cost)                                                                                                     \
    case cost: rows == ROWS ? passes(cost, ROWS, s, d) : passes(cost, 1, s, d); break;
    if (takes_gaps(group->settings->rule))
        lanes_gap_costs(group, rows, x, stride, y, columns, costs);
    else
        switch (effective_cost(group->settings)) {
            CASE(MTS_MANHATTAN)
            CASE(MTS_CHEBYSHEV)
        default: CASE(MTS_SQUARED) /* the Euclidean cost too, until cost_last */
        }
    for (int64_t j = 0; !MTS_FLOAT32 && group->settings->cost == MTS_ARC && j < columns; j++)
        chords_to_arcs(group->settings, (double *)costs[j], rows * LANES);
}
