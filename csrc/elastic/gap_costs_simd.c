/* The costs of points with several coordinates, some of which may be missing: the sum over those that both points have,
 * scaled up to all coordinates, and NaN where they have none. Complete points get the bits of the plain costs. */
#include "kernels.h"

MTS_INLINE void add_coordinate(mts_cost cost, vec difference, vec *total, vec *count) {
#if VEC_BYTES == 64
    __mmask8 present = _mm512_cmp_pd_mask(difference, difference, _CMP_ORD_Q);
    *count = (vec)_mm512_mask_add_epi64((__m512i)*count, present, (__m512i)*count, _mm512_set1_epi64(1));
    *total = cost == MTS_SQUARED ? (vec)_mm512_mask3_fmadd_pd(difference, difference, *total, present)
                                 : cost_next(cost, *total, _mm512_maskz_mov_pd(present, difference));
#else
    vec_mask present = difference == difference;
    *count = (vec)((vec_mask)*count - present);
    *total = cost_next(cost, *total, (vec)(present & (vec_mask)difference));
#endif
}

/* What scales a sum of `count` terms, an integer, up to d. With no term, the product is NaN. */
typedef struct {
    vec coordinates, table[2];
    bool root, tabled;
} scaling;

MTS_INLINE scaling scaling_of(const mts_elastic *s) {
    scaling by = {vec_all(s->coordinates), .root = s->cost == MTS_EUCLIDEAN, .tabled = s->coordinates < 2 * VEC_WIDTH};
    MTS_EACH (half, 2) {
        vec counts;
        MTS_EACH (lane, VEC_WIDTH) counts[lane] = half * VEC_WIDTH + lane;
        by.table[half] = by.coordinates / counts;
    }
    return by;
}

MTS_INLINE vec scaled_up(mts_cost cost, const scaling *by, vec total, vec count) {
    const vec whole = vec_all(0x1p52); /* its low bits hold an integer */
    vec terms = (vec)((vec_mask)count | (vec_mask)whole) - whole;
    if (cost == MTS_CHEBYSHEV) return vec_select(terms == 0, vec_all(NAN), total);
    bool tabled = VEC_BYTES == 64 && by->tabled; /* one instruction there, and quicker than a division */
#if VEC_BYTES == 64
    if (tabled) total *= _mm512_permutex2var_pd(by->table[0], (__m512i)count, by->table[1]);
#endif
    if (!tabled) total *= by->coordinates / terms;
    return by->root ? vec_sqrt(total) : total;
}

/* In lanes, each y meets many x. So the coordinates of its points are followed by how many it has, and by its factors
 * against a point that lacks none, all, or only coordinate 0, 1 and so on. */
enum { COUNT, LACKS_NONE, LACKS_ALL, LACKS_ONE };

MTS_INLINE vec factor_for(const mts_elastic *s, vec count) {
    return (s->cost == MTS_CHEBYSHEV ? count : vec_all((double)s->coordinates)) / count;
}

MTS_INLINE vec one_if_present(vec value) { return (vec)((value == value) & (vec_mask)vec_all(1)); }

void lanes_load_gaps(const lanes *group) {
    const int64_t d = group->settings->coordinates, pitch = group->longest * VECTORS;
    if (d == 1) {
        for (double *y = (double *)group->y, *end = y + pitch * VEC_WIDTH; y < end; y++) *y = y_or_infinity(*y);
        return;
    }
    for (vec *y = (vec *)group->y, *end = y + pitch; y < end; y++) {
        vec count = vec_all(0), *more = y + d * pitch;
        for (int64_t c = 0; c < d; c++) count += one_if_present(y[c * pitch]);
        vec factor = factor_for(group->settings, count), of_fewer = factor_for(group->settings, count - 1);
        more[COUNT * pitch] = count, more[LACKS_NONE * pitch] = factor, more[LACKS_ALL * pitch] = vec_all(NAN);
        for (int64_t c = 0; c < d; c++)
            more[(LACKS_ONE + c) * pitch] = where(nan_lanes(y[c * pitch]), factor, of_fewer);
    }
}

/* The factors of the point x against `size` vectors of y. Only one that lacks several coordinates needs divisions. */
MTS_INLINE const vec *row_factors(const lanes *group, const double *x, const vec *y, int64_t size, vec *room) {
    const int64_t d = group->settings->coordinates, pitch = group->longest * VECTORS;
    const vec *more = y + d * pitch;
    int64_t lacking = 0, *lacked = group->lacked;
    for (int64_t c = 0; c < d; c++) lacked[lacking] = c * pitch, lacking += isnan(x[c]) != 0;
    if (lacking <= 1 || lacking == d)
        return more + (lacking == 1 ? LACKS_ONE * pitch + lacked[0] : (lacking ? LACKS_ALL : LACKS_NONE) * pitch);
    const vec *counts = more + COUNT * pitch;
    for (int64_t k = 0; k < lacking; k++, counts = room) {
        const vec *own = y + lacked[k];
        for (int64_t t = 0; t < size; t++) room[t] = counts[t] - one_if_present(own[t]);
    }
    for (int64_t t = 0; t < size; t++) room[t] = factor_for(group->settings, room[t]);
    return room;
}

MTS_INLINE flags present_lanes(vec y) {
#if VEC_BYTES == 64
    return _mm512_cmp_pd_mask(y, y, _CMP_ORD_Q);
#else
    return y == y;
#endif
}

MTS_INLINE vec difference_where(flags present, double x, vec y) {
#if VEC_BYTES == 64
    return _mm512_maskz_sub_pd(present, vec_all(x), y);
#else
    return (vec)(present & (vec_mask)(x - y));
#endif
}

MTS_INLINE void strip_costs(mts_cost cost, int rows, const lanes *group, const double *x, int64_t stride,
                            const lane_values *y, int64_t columns, lane_values (*costs)[ROWS]) {
    const int64_t d = group->settings->coordinates, pitch = group->longest;
    const bool root = group->settings->cost == MTS_EUCLIDEAN;
    vec room[ROWS][CHUNK * VECTORS];
    const vec *factors[ROWS];
    MTS_EACH (r, rows) factors[r] = row_factors(group, x + r * stride, (const vec *)y, columns * VECTORS, room[r]);
    int64_t *having = group->lacked; /* bit r says that row r has the coordinate */
    for (int64_t c = 0; c < d; c++) {
        having[c] = 0;
        MTS_EACH (r, rows) having[c] |= !isnan(x[r * stride + c]) << r;
    }
    for (int64_t j = 0; j < columns; j++) {
        vec total[ROWS][VECTORS] = {0};
        for (int64_t c = 0; c < d; c++) {
            const lane_values own = y[c * pitch + j];
            flags present[VECTORS];
            MTS_EACH (p, VECTORS) present[p] = present_lanes(own.part[p]);
            const int64_t has = having[c];
            MTS_EACH (r, rows)
                if (__builtin_expect(has >> r & 1, 1))
                    MTS_EACH (p, VECTORS)
                        total[r][p] =
                            cost_next(cost, total[r][p], difference_where(present[p], x[r * stride + c], own.part[p]));
        }
        MTS_EACH (r, rows)
            MTS_EACH (p, VECTORS) {
                vec scaled = total[r][p] * factors[r][j * VECTORS + p];
                costs[j][r].part[p] = root ? vec_sqrt(scaled) : scaled;
            }
    }
}

MTS_INLINE void diagonal_costs(mts_cost cost, const mts_elastic *s, const double *x, int64_t n, const double *ys,
                               int64_t shift, int64_t m, mts_span cells, double *const out[ROWS]) {
    const scaling by = scaling_of(s);
    for (int64_t i = cells.lo; i < cells.hi; i += VEC_WIDTH) {
        const double *y = ys + (shift + i);
        vec total[ROWS] = {0}, count[ROWS] = {0};
        for (int64_t c = 0; c < s->coordinates; c++)
            MTS_EACH (ahead, ROWS)
                add_coordinate(cost, vec_load(x + c * n + i) - vec_load(y + c * m - ahead), &total[ahead],
                               &count[ahead]);
        MTS_EACH (ahead, ROWS) vec_store(out[ahead] + i, scaled_up(cost, &by, total[ahead], count[ahead]));
    }
}

#define WITH_COST(s, function, ...)                                                                                    \
    switch ((s)->cost) {                                                                                               \
    case MTS_MANHATTAN: function(MTS_MANHATTAN, __VA_ARGS__); break;                                                   \
    case MTS_CHEBYSHEV: function(MTS_CHEBYSHEV, __VA_ARGS__); break;                                                   \
    default: function(MTS_SQUARED, __VA_ARGS__);                                                                       \
    }

void lanes_gap_costs(const lanes *group, int rows, const double *x, int64_t stride, const lane_values *y,
                     int64_t columns, lane_values (*costs)[ROWS]) {
    if (rows == ROWS) {
        WITH_COST(group->settings, strip_costs, ROWS, group, x, stride, y, columns, costs)
    } else {
        WITH_COST(group->settings, strip_costs, 1, group, x, stride, y, columns, costs)
    }
}

void diagonals_gap_costs(const mts_elastic *s, const double *x, int64_t n, const double *ys, int64_t shift, int64_t m,
                         mts_span cells, double *const out[ROWS]) {
    WITH_COST(s, diagonal_costs, s, x, n, ys, shift, m, cells, out)
}
