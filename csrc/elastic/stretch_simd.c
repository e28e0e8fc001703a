/* A lower bound from a stretch of the table's rows, which a path may enter and leave at any column of the band.
 * The bounds of stretches that do not overlap add up. */
#include "kernels.h"

void lanes_stretch(lanes *group, points x, mts_span rows, const points *y, int count, mts_span *spans,
                   double bounds[LANES], mts_worker *worker) {
    const mts_elastic *whole = group->settings;
    int64_t shortest = INT64_MAX, longest = 0, height = rows.hi - rows.lo, radius = (int64_t)whole->window.size;
    for (int lane = 0; lane < count; lane++)
        shortest = mts_min(shortest, y[lane].length), longest = mts_max(longest, y[lane].length);
    const int64_t behind = radius + mts_max(x.length - shortest, 0), ahead = radius + mts_max(longest - x.length, 0);
    const int64_t first = mts_max(rows.lo - behind, 0), end = mts_min(rows.hi + ahead, longest);
    for (int64_t i = rows.lo; i < rows.hi; i++)
        spans[i - rows.lo] = (mts_span){mts_max(i - behind, 0) - first, mts_min(i + ahead + 1, end) - first};
    points cut[LANES] = {0};
    for (int lane = 0; lane < count; lane++) {
        cut[lane] = y[lane];
        cut[lane].values += first * y[lane].stride, cut[lane].length = mts_min(end, y[lane].length) - first;
    }
    mts_elastic part = *whole;
    part.window = (mts_window){MTS_LISTED, .rows = spans};
    group->settings = &part, group->open_begin = rows.lo > 0, group->tabled_for = 0;
    lanes_load(group, cut, count);
    lanes_sweep(group, (points){x.values + rows.lo * x.stride, height, x.stride, 0}, false, bounds, worker);
    group->settings = whole, group->open_begin = false, group->tabled_for = 0;
    for (int p = 0; rows.hi < x.length && p < VECTORS; p++) {
        vec least = vec_all(INFINITY);
        for (int64_t j = spans[height - 1].lo; j < spans[height - 1].hi; j++)
            least = vec_min(least, vec_abs(group->row[j + 1].part[p]));
        vec_store(bounds + p * VEC_WIDTH, least);
    }
}
