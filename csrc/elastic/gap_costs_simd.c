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

MTS_INLINE void strip_costs(mts_cost cost, int rows, const lanes *group, const double *x, int64_t stride,
                            const lane_values *y, int64_t columns, lane_values (*costs)[ROWS]) {
    enum { AT_ONCE = VEC_BYTES == 64 ? VECTORS : 1 }; /* as many as the registers hold */
    const scaling by = scaling_of(group->settings);
    const int64_t d = group->settings->coordinates, pitch = group->longest;
    for (int64_t j = 0; j < columns; j++)
        for (int first = 0; first < VECTORS; first += AT_ONCE) {
            vec total[ROWS][AT_ONCE] = {0}, count[ROWS][AT_ONCE] = {0};
            for (int64_t c = 0; c < d; c++)
                MTS_EACH (r, rows)
                    MTS_EACH (p, AT_ONCE)
                        add_coordinate(cost, x[r * stride + c] - y[c * pitch + j].part[first + p], &total[r][p],
                                       &count[r][p]);
            MTS_EACH (r, rows)
                MTS_EACH (p, AT_ONCE) costs[j][r].part[first + p] = scaled_up(cost, &by, total[r][p], count[r][p]);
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
