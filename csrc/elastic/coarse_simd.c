/* FastDTW's window (Salvador and Chan, 2007): the neighbourhood of the best path between the two series at half
 * their resolution, which is itself found in the same way. */
#include "kernels.h"

enum { MOST_LEVELS = 64 };

void coarse_layout(coarse *levels, const mts_elastic *s, int64_t n, int64_t m, uintptr_t *cursor) {
    levels->rows = mts_take(cursor, n * sizeof(mts_span));
    levels->settings = *s;
    levels->settings.window = (mts_window){.kind = MTS_LISTED, .rows = levels->rows};
    levels->x = mts_take(cursor, (n + MOST_LEVELS) * s->width * sizeof(double));
    levels->y = mts_take(cursor, (m + MOST_LEVELS) * s->width * sizeof(double));
    levels->path = mts_take(cursor, 2 * (n + m) * sizeof(int64_t));
    diagonals_layout(&levels->buffers, &levels->settings, (n + 1) / 2, (m + 1) / 2, cursor);
}

/* The means of successive pairs of points; an odd last point stands alone. */
static points halved(points series, int64_t width, double *storage) {
    points half = {storage, (series.length + 1) / 2, width, 0};
    for (int64_t t = 0; t < half.length; t++) {
        const double *first = series.values + 2 * t * series.stride;
        const double *second = 2 * t + 1 < series.length ? first + series.stride : first;
        for (int64_t c = 0; c < width; c++) storage[t * width + c] = (first[c] + second[c]) / 2;
    }
    return half;
}

/* The cells within `radius` of a coarse path, at twice the resolution. The path runs backwards. */
static void project(const int64_t *path, int64_t steps, int64_t radius, int64_t n, int64_t m, mts_span *rows) {
    for (int64_t i = 0, first = steps - 1, last = steps - 1; i < n; i++) {
        while (path[2 * first] < i / 2 - radius) first--;
        while (last > 0 && path[2 * (last - 1)] <= i / 2 + radius) last--;
        rows[i].lo = 2 * mts_max(path[2 * first + 1] - radius, 0);
        rows[i].hi = mts_min(2 * (path[2 * last + 1] + radius + 1), m);
    }
}

static mts_status refine(coarse *levels, points x, points y, double *x_storage, double *y_storage, mts_worker *worker) {
    int64_t radius = levels->settings.coarse_radius, width = levels->settings.width;
    for (int64_t i = 0; i < x.length; i++) levels->rows[i] = (mts_span){0, y.length};
    if (mts_min(x.length, y.length) <= radius + 2) return MTS_OK;
    points half_x = halved(x, width, x_storage), half_y = halved(y, width, y_storage);
    mts_status status =
        refine(levels, half_x, half_y, x_storage + half_x.length * width, y_storage + half_y.length * width, worker);
    if (status != MTS_OK) return status;
    traced_path path = {.times = levels->path};
    status = diagonals_path(&levels->buffers, &levels->settings, half_x, half_y, &path, worker);
    if (path.steps) project(path.times, path.steps, radius, x.length, y.length, levels->rows);
    return status;
}

mts_status coarse_window(coarse *levels, points x, points y, mts_worker *worker) {
    return refine(levels, x, y, levels->x, levels->y, worker);
}
