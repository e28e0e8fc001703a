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

MTS_INLINE vec factor_for(mts_cost cost, int64_t coordinates, vec count) {
    return (cost == MTS_CHEBYSHEV ? count : vec_all((double)coordinates)) / count;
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
        vec factor = factor_for(group->settings->cost, d, count),
            of_fewer = factor_for(group->settings->cost, d, count - 1);
        more[COUNT * pitch] = count, more[LACKS_NONE * pitch] = factor, more[LACKS_ALL * pitch] = vec_all(NAN);
        for (int64_t c = 0; c < d; c++)
            more[(LACKS_ONE + c) * pitch] = where(present_lanes(y[c * pitch]), of_fewer, factor);
    }
}

MTS_INLINE vec difference_where(flags present, double x, vec y) {
#if VEC_BYTES == 64
    return _mm512_maskz_sub_pd(present, vec_all(x), y);
#else
    return (vec)(present & (vec_mask)(x - y));
#endif
}

MTS_INLINE vec less_one_where(flags present, vec count) {
#if VEC_BYTES == 64
    return _mm512_mask_sub_pd(count, present, count, vec_all(1));
#else
    return count - (vec)(present & (vec_mask)vec_all(1));
#endif
}

/* The most columns whose sums are in registers together. Whether a row has a coordinate is asked once for them all. */
enum { TILE = VEC_BYTES == 64 ? 2 : 1 };

typedef struct {
    const double *x;
    const lane_values *y;
    int64_t stride, pitch, coordinates;
    const int64_t *having;            /* for each coordinate, bit r says that row r has it */
    const lane_values *factors[ROWS]; /* NULL for a row that lacks several coordinates, whose terms are counted */
} strip;

typedef struct {
    vec total[ROWS][TILE * VECTORS], count[ROWS][TILE * VECTORS];
} tile;

MTS_INLINE void add_terms(mts_cost cost, int rows, int size, bool first, const strip *s, int64_t c, const vec *y,
                          tile *sums) {
    flags present[TILE * VECTORS];
    MTS_EACH (p, size) present[p] = present_lanes(y[p]);
    const int64_t has = s->having[c];
    MTS_EACH (r, rows)
        if (__builtin_expect(has >> r & 1, 1))
            MTS_EACH (p, size) {
                vec difference = difference_where(present[p], s->x[r * s->stride + c], y[p]);
                sums->total[r][p] =
                    first ? cost_first(cost, difference) : cost_next(cost, sums->total[r][p], difference);
            }
        else
            MTS_EACH (p, size) {
                if (first) sums->total[r][p] = vec_all(0);
                sums->count[r][p] = less_one_where(present[p], sums->count[r][p]);
            }
}

/* Unless `counted`, no count is read, and the compiler drops them. */
MTS_INLINE void tile_costs(mts_cost cost, int rows, int columns, bool counted, const strip *s, int64_t j,
                           lane_values (*costs)[ROWS]) {
    const int size = columns * VECTORS;
    const vec *counts = (const vec *)(s->y + (s->coordinates + COUNT) * s->pitch + j);
    tile sums;
    MTS_EACH (r, rows)
        MTS_EACH (p, size) sums.count[r][p] = counts[p];
    add_terms(cost, rows, size, true, s, 0, (const vec *)(s->y + j), &sums);
    int64_t c = 1;
    do add_terms(cost, rows, size, false, s, c, (const vec *)(s->y + c * s->pitch + j), &sums);
    while (++c < s->coordinates);
    MTS_EACH (r, rows)
        MTS_EACH (p, size) {
            vec factor = counted && !s->factors[r] ? factor_for(cost, s->coordinates, sums.count[r][p])
                                                   : ((const vec *)(s->factors[r] + j))[p];
            costs[j + p / VECTORS][r].part[p % VECTORS] = sums.total[r][p] * factor;
        }
}

/* Fill in `having` and the factors, and return whether some row has none. */
MTS_INLINE bool find_gaps(int rows, strip *s, int64_t *having) {
    const int64_t d = s->coordinates;
    int64_t lacking[ROWS] = {0}, lacked[ROWS] = {0};
    for (int64_t c = 0; c < d; c++) {
        int64_t has = 0;
        MTS_EACH (r, rows) {
            int64_t lacks = isnan(s->x[r * s->stride + c]) != 0;
            has |= (1 - lacks) << r, lacking[r] += lacks, lacked[r] += -lacks & c;
        }
        having[c] = has;
    }
    bool counted = false;
    MTS_EACH (r, rows) {
        int64_t plane = lacking[r] == 1 ? LACKS_ONE + lacked[r] : lacking[r] ? LACKS_ALL : LACKS_NONE;
        bool several = (lacking[r] > 1) & (lacking[r] < d);
        s->factors[r] = several ? NULL : s->y + (d + plane) * s->pitch, counted |= several;
    }
    s->having = having;
    return counted;
}

MTS_INLINE void strip_costs(mts_cost cost, int rows, strip s, int64_t *having, int64_t columns,
                            lane_values (*costs)[ROWS]) {
    int64_t j = 0;
    const bool counted = find_gaps(rows, &s, having);
    bool blank = true;
    MTS_EACH (r, rows) blank &= s.factors[r] == s.y + (s.coordinates + LACKS_ALL) * s.pitch;
    for (; blank && j < columns; j++)
        MTS_EACH (r, rows)
            MTS_EACH (p, VECTORS) costs[j][r].part[p] = vec_all(NAN);
    if (!counted && rows == ROWS)
        for (; j + TILE <= columns; j += TILE) tile_costs(cost, rows, TILE, false, &s, j, costs);
    for (; j < columns; j++) tile_costs(cost, rows, 1, true, &s, j, costs);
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
    const mts_elastic *settings = group->settings;
    strip s = {x, y, stride, group->longest, .coordinates = settings->coordinates};
    if (rows == ROWS && s.coordinates == 3 && settings->cost != MTS_MANHATTAN && settings->cost != MTS_CHEBYSHEV) {
        int64_t having[3]; /* points in space are common enough to have their loops unrolled */
        strip_costs(MTS_SQUARED, ROWS, s, having, columns, costs);
    } else if (rows == ROWS) {
        WITH_COST(settings, strip_costs, ROWS, s, group->lacked, columns, costs)
    } else {
        WITH_COST(settings, strip_costs, 1, s, group->lacked, columns, costs)
    }
    for (int64_t j = 0; settings->cost == MTS_EUCLIDEAN && j < columns; j++)
        for (int r = 0; r < rows; r++)
            MTS_EACH (p, VECTORS) costs[j][r].part[p] = vec_sqrt(costs[j][r].part[p]);
}

void diagonals_gap_costs(const mts_elastic *s, const double *x, int64_t n, const double *ys, int64_t shift, int64_t m,
                         mts_span cells, double *const out[ROWS]) {
    WITH_COST(s, diagonal_costs, s, x, n, ys, shift, m, cells, out)
}
