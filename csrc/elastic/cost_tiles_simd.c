/* The local costs of one pair with many coordinates, in tiles like those of a matrix product.
 *
 * A tile keeps all its sums in registers, and so loads far less than the other ways of working out costs, which it
 * matches bit for bit. Its cells are then dealt out to their anti-diagonals, of which a ring holds the next few. */
#include "kernels.h"
#include "transpose.h"

void cost_tiles_load(const diagonals *buffers, int64_t coordinates, points y) {
    for (int64_t j = 0; j < y.length; j += LANES)
        for (int p = 0; p < VECTORS; p++) {
            lane_values *panel = buffers->panels + j / LANES * coordinates;
            const real *rows[VEC_WIDTH];
            MTS_EACH (l, VEC_WIDTH) rows[l] = y.values + mts_min(j + p * VEC_WIDTH + l, y.length - 1) * y.stride;
            for (int64_t next = 0; next < coordinates; next += VEC_WIDTH) {
                int64_t first = mts_min(next, coordinates - VEC_WIDTH);
                vec square[VEC_WIDTH];
                load_transposed(rows, first, square);
                MTS_EACH (c, VEC_WIDTH) panel[first + c].part[p] = square[c];
            }
        }
}

MTS_INLINE void tile(mts_cost cost, const real *const x[TILE_ROWS], const lane_values *y, int64_t coordinates,
                     lane_values out[TILE_ROWS]) {
    vec total[TILE_ROWS][VECTORS] = {0};
    for (int64_t c = 0; c < coordinates; c++)
        MTS_EACH (r, TILE_ROWS)
            MTS_EACH (p, VECTORS) total[r][p] = cost_next(cost, total[r][p], vec_all(x[r][c]) - y[c].part[p]);
    MTS_EACH (r, TILE_ROWS)
        MTS_EACH (p, VECTORS) out[r].part[p] = total[r][p];
}

void cost_tiles(const diagonals *buffers, const mts_elastic *s, points x, int64_t k, mts_span cells) {
    const int64_t n = x.length, d = s->coordinates, end = mts_min(mts_min(cells.hi + TILE_SPAN, n), k + 1);
    real *ring[TILE_SPAN];
    for (int ahead = 0; ahead < TILE_SPAN; ahead++) ring[ahead] = tiled_costs(buffers, n, k + ahead);
    for (int64_t i = k % LANES + mts_max(cells.lo / LANES - 1, 0) * LANES; i < end; i += LANES) {
        int64_t j = k - i;
        if (j >= buffers->rows[mts_min(i + TILE_ROWS, n) - 1].hi || j + LANES <= buffers->rows[i].lo) continue;
        const real *rows[TILE_ROWS];
        MTS_EACH (r, TILE_ROWS) rows[r] = x.values + mts_min(i + r, n - 1) * x.stride;
        const lane_values *panel = buffers->panels + j / LANES * d;
        lane_values costs[TILE_ROWS];
        switch (s->cost) {
        case MTS_MANHATTAN: tile(MTS_MANHATTAN, rows, panel, d, costs); break;
        case MTS_CHEBYSHEV: tile(MTS_CHEBYSHEV, rows, panel, d, costs); break;
        default: tile(MTS_SQUARED, rows, panel, d, costs);
        }
        for (int r = 0; s->cost == MTS_EUCLIDEAN && r < TILE_ROWS; r++)
            MTS_EACH (p, VECTORS) costs[r].part[p] = cost_last(MTS_EUCLIDEAN, costs[r].part[p]);
        for (int r = 0; r < TILE_ROWS; r++)
            MTS_EACH (l, LANES) ring[r + l][i + r] = ((const real *)&costs[r])[l];
    }
}
