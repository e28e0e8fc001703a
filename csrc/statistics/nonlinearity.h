/* The regressions of the test for neglected nonlinearity of Teräsvirta, Lin and Granger (1993), at lag 1. */
#ifndef MTS_STATISTICS_NONLINEARITY_H
#define MTS_STATISTICS_NONLINEARITY_H

#include "moments.h"

/* The residual sums of squares of the standardised z[t] on a line, and on a cubic, in z[t - 1]. By modified
 * Gram-Schmidt; a power is dropped if the lower ones leave less than 1e-7 of its norm. Borrows five arrays. */
static void lagged_fit_errors(const sample *s, double *linear, double *cubic, uintptr_t space) {
    int64_t m = s->n - 1;
    double *columns[5], own[4], *response;
    for (int k = 0; k < 5; k++) columns[k] = take_doubles(&space, m);
    for (int64_t t = 0; t < m; t += VEC_WIDTH) {
        vec power = vec_all(1);
        MTS_EACH (k, 4) vec_store(columns[k] + t, power), power *= vec_load(s->u + t);
    }
    response = memcpy(columns[4], s->u + 1, m * sizeof(double));
    for (int k = 0; k < 4; k++) own[k] = dot(columns[k], columns[k], m);
    for (int k = 0; k < 4; k++) {
        const double *basis = columns[k];
        double squares = dot(basis, basis, m);
        for (int j = k + 1; j < 5 && squares > 1e-14 * own[k]; j++) {
            double *restrict column = columns[j], share = dot(basis, column, m) / squares;
            for (int64_t t = 0; t < m; t++) column[t] -= share * basis[t];
        }
        if (k % 2) *(k == 1 ? linear : cubic) = dot(response, response, m) * m / s->sum2;
    }
}

#endif
