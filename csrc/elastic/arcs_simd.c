/* The great-circle cost. Python puts the points on a sphere, and the kernels find the squares of their chords. */
#include "kernels.h"

enum { FEW_TERMS = 4, MANY_TERMS = 24 }; /* of asin's series: exact to the last bit up to NEAR, and up to 1/4 */
#define NEAR 2e-4

/* asin √z for z up to 1/4. */
MTS_INLINE vec root_asin(int terms, vec z) {
    double coefficient[MANY_TERMS] = {1};
    _Pragma("GCC unroll 24") for (int k = 1; k < terms; k++) coefficient[k] =
        coefficient[k - 1] * (2 * k - 1) * (2 * k - 1) / (2 * k * (2 * k + 1));
    vec even = vec_all(0), odd = even, square = z * z;
    MTS_EACH (pair, terms / 2) {
        odd = vec_fma(odd, square, vec_all(coefficient[terms - 1 - 2 * pair]));
        even = vec_fma(even, square, vec_all(coefficient[terms - 2 - 2 * pair]));
    }
    return vec_sqrt(z) * vec_fma(odd, z, even);
}

/* The sphere's diameter is 1, so a squared chord is the haversine of the angle. NaN stays NaN. */
MTS_INLINE vec half_angle(vec haversine) {
    vec near = root_asin(FEW_TERMS, haversine);
    vec_mask far = haversine > NEAR, wide = haversine > 0.25;
    if (!vec_bits(far)) return near;
    vec rest = (1 - vec_sqrt(haversine)) / 2; /* asin h = π/2 - 2 asin √((1 - h)/2); rounding may take h above 1 */
    vec angle = root_asin(MANY_TERMS, vec_select(wide, vec_abs(rest), haversine));
    return vec_select(far, vec_select(wide, M_PI_2 - 2 * angle, angle), near);
}

void chords_to_arcs(const mts_elastic *s, double *costs, int64_t count) {
    for (int64_t k = 0; k < count; k += VEC_WIDTH) vec_store(costs + k, s->diameter * half_angle(vec_load(costs + k)));
}
