/* The mean log distance from the points (x[t], x[t + 1]) to their five nearest neighbours.
 *
 * The points are cut into strips by their first coordinate and sorted by the second within each. A vector of adjacent
 * points then searches outwards until nothing nearer can remain, which takes about the same time at any length. */
#ifndef MTS_STATISTICS_SPACING_H
#define MTS_STATISTICS_SPACING_H

#include "moments.h"
#include "sort.h"

enum { NEIGHBOURS = 5, CELLS = 100, GROUP = 4 };

typedef struct {
    double a, b; /* the coordinates, with the range of the channel as unit */
    double time; /* NaN for the last point, which is nobody's neighbour */
} plane_point;

typedef struct {
    plane_point *points;  /* filled up to a whole GROUP with ones that are nobody's neighbour */
    double *left, *right; /* the least and the largest first coordinate of each strip */
    int64_t count, per_strip;
    double cell;       /* the side of the cells by which neighbours are counted */
    double last_filed; /* the time of the first point in the highest cell */
} plane;

typedef struct {
    vec a, b, time, nearest[NEIGHBOURS]; /* squared distances, in increasing order */
} searchers;

MTS_INLINE int cell_of(const plane *p, double coordinate) { return (int)fmod(floor(coordinate / p->cell), CELLS); }

/* How often a search of the 3 x 3 cells around (a, b) finds `other`, in a grid of CELLS x CELLS onto which the plane is
 * folded. The search does not wrap around, and a row's last cell runs on through all later rows. */
static int times_found(const plane *p, double a, double b, plane_point other) {
    int row = cell_of(p, a), column = cell_of(p, b), other_row = cell_of(p, other.a),
        other_column = cell_of(p, other.b);
    int found = abs(other_row - row) <= 1 && abs(other_column - column) <= 1 && other_column < CELLS - 1;
    if (column >= CELLS - 2 && other.time != p->last_filed)
        for (int r = row > 0 ? row - 1 : 0; r <= row + 1 && r < CELLS; r++)
            found += other_row * CELLS + other_column >= r * CELLS + CELLS - 1;
    return found;
}

MTS_INLINE void keep_nearest(searchers *s, vec distance) {
    MTS_EACH (k, NEIGHBOURS) {
        vec kept = vec_min(s->nearest[k], distance);
        distance = vec_max(s->nearest[k], distance), s->nearest[k] = kept;
    }
}

MTS_INLINE void offer(const plane *p, searchers *s, const plane_point *other, bool by_cells) {
    vec da = s->a - other->a, db = s->b - other->b, far = vec_all(INFINITY);
    vec distance = vec_select(vec_abs(s->time - other->time) > 1, da * da + db * db, far), times = {0};
    if (!by_cells) {
        keep_nearest(s, distance);
        return;
    }
    for (int lane = 0; lane < VEC_WIDTH; lane++)
        if (distance[lane] < s->nearest[NEIGHBOURS - 1][lane])
            times[lane] = times_found(p, s->a[lane], s->b[lane], *other);
    for (; vec_bits(times > 0); times -= 1) keep_nearest(s, vec_select(times > 0, distance, far));
}

/* Offer the groups from point j on, up or down to `end`, until they are too far along the strip for every lane. */
MTS_INLINE void search_strip(const plane *p, searchers *s, int64_t j, int64_t end, bool up, vec across, bool by_cells) {
    for (; up ? j < end : j >= end; j += up ? GROUP : -GROUP) {
        vec along = vec_max(up ? p->points[j].b - s->b : s->b - p->points[j + GROUP - 1].b, vec_all(0));
        if (!vec_bits(along * along + across < s->nearest[NEIGHBOURS - 1])) return;
        MTS_EACH (k, GROUP) offer(p, s, p->points + j + k, by_cells);
    }
}

/* Search a strip both ways from the searchers' height, and say whether it was near enough to matter. */
MTS_INLINE bool visit_strip(const plane *p, searchers *s, int64_t strip, bool by_cells) {
    vec gap = vec_max(vec_max(p->left[strip] - s->a, s->a - p->right[strip]), vec_all(0));
    if (!vec_bits(gap * gap < s->nearest[NEIGHBOURS - 1])) return false;
    int64_t first = strip * p->per_strip, end = mts_min(first + p->per_strip, p->count), at = first;
    for (int64_t size = mts_ceil_div(end - first, GROUP); size > 1; size -= size / 2)
        at += size / 2 * GROUP & -(int64_t)(p->points[at + size / 2 * GROUP].b <= s->b[VEC_WIDTH / 2]);
    search_strip(p, s, at, first, false, gap * gap, by_cells);
    search_strip(p, s, at + GROUP, end, true, gap * gap, by_cells);
    return true;
}

/* Over the points that have `needed` neighbours within the radius; NaN if none has. */
MTS_INLINE double mean_log_distance(const plane *p, double radius, int needed, bool by_cells) {
    int64_t strips = mts_ceil_div(p->count, p->per_strip);
    vec logs = {0}, counted = {0};
    for (int64_t first = 0; first < p->count; first += VEC_WIDTH) {
        double a[VEC_WIDTH], b[VEC_WIDTH], time[VEC_WIDTH];
        for (int lane = 0; lane < VEC_WIDTH; lane++) {
            plane_point point = p->points[mts_min(first + lane, p->count - 1)];
            a[lane] = point.a, b[lane] = point.b, time[lane] = isnan(point.time) ? p->count - 1 : point.time;
        }
        searchers s = {.a = vec_load(a), .b = vec_load(b), .time = vec_load(time)};
        MTS_EACH (k, NEIGHBOURS) s.nearest[k] = vec_all(radius * radius);
        for (int64_t own = first / p->per_strip, direction = -1; direction <= 1; direction += 2)
            for (int64_t strip = own + (direction > 0); strip >= 0 && strip < strips; strip += direction)
                if (!visit_strip(p, &s, strip, by_cells)) break;
        vec sum = {0}, found = {0};
        MTS_EACH (k, NEIGHBOURS) {
            vec_mask near = (vec_mask)(s.nearest[k] < radius * radius);
            sum += vec_where(near, vec_sqrt(s.nearest[k])), found += vec_where(near, vec_all(1));
        }
        vec_mask counts = (vec_mask)(found >= (double)needed) & (vec_mask)(vec_count(first) < (double)p->count);
        if (vec_bits(counts & (vec_mask)(sum == 0))) return -INFINITY;
        logs += vec_where(counts, vec_log(sum / found)), counted += vec_where(counts, vec_all(1));
    }
    return vec_sum(logs) / vec_sum(counted);
}

/* Takes four arrays, and borrows two. */
static plane make_plane(const sample *s, const ranked *sorted, uintptr_t *space) {
    plane p = {.count = s->n - 1, .per_strip = 8 * (1 + (int64_t)sqrt(s->n / 20.))};
    int64_t strips = mts_ceil_div(p.count, p.per_strip);
    p.points = mts_take(space, (p.count + GROUP) * sizeof(plane_point));
    p.left = take_doubles(space, strips), p.right = take_doubles(space, strips);
    uintptr_t borrowed = *space;
    int64_t *strip_of = mts_take(&borrowed, s->n * sizeof(int64_t)),
            *next = mts_take(&borrowed, strips * sizeof(int64_t));
    double range = s->high - s->low;
    for (int64_t i = 0, strip = -1, room = 0; i < s->n; i++) {
        if (sorted[i].time == p.count) continue;
        double a = (sorted[i].value - s->low) / range;
        if (room-- == 0) strip++, room = p.per_strip - 1, p.left[strip] = a, next[strip] = strip * p.per_strip;
        p.right[strip] = a, strip_of[sorted[i].time] = strip;
    }
    for (int64_t i = 0; i < s->n; i++) {
        int64_t t = sorted[i].time - 1;
        if (t < 0) continue;
        double a = (s->x[t] - s->low) / range, b = (sorted[i].value - s->low) / range;
        p.points[next[strip_of[t]]++] = (plane_point){a, b, t < p.count - 1 ? (double)t : NAN};
    }
    for (int k = 0; k < GROUP; k++) p.points[p.count + k] = (plane_point){0, p.points[p.count - 1].b, NAN};
    return p;
}

/* In the units of a channel that is not constant. A neighbour is more than one step away in time and less than 1 away
 * in the plane, and counts as `times_found` says. If no point has five, the channel is `isolated`, and every point
 * takes its nearest five, once each. Borrows six arrays. */
static double mean_log_spacing(const sample *s, const ranked *sorted, bool *isolated, uintptr_t space) {
    plane p = make_plane(s, sorted, &space);
    double range = s->high - s->low;
    if (range >= CELLS - 2) { /* a smaller range never reaches the edge of the grid */
        p.cell = 1 / range;
        for (int64_t j = 0, highest = -1; j < p.count; j++) {
            plane_point point = p.points[j];
            int cell = isnan(point.time) ? -1 : cell_of(&p, point.a) * CELLS + cell_of(&p, point.b);
            if (cell > highest || (cell == highest && point.time < p.last_filed))
                highest = cell, p.last_filed = point.time;
        }
    }
    double spacing = p.cell > 0 ? mean_log_distance(&p, 1 / range, NEIGHBOURS, true)
                                : mean_log_distance(&p, 1 / range, NEIGHBOURS, false);
    if ((*isolated = isnan(spacing))) spacing = mean_log_distance(&p, INFINITY, 1, false);
    return spacing + log(range);
}

#endif
