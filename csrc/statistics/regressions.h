/* The least-squares line and parabola of one channel on another, from inner products with orthogonal polynomials. */
#ifndef MTS_STATISTICS_REGRESSIONS_H
#define MTS_STATISTICS_REGRESSIONS_H

#include "moments.h"

typedef struct {
    const sample *x;
    const double *bend;     /* u² - sum2 / n - tilt u: what 1 and u leave of u² */
    double tilt, squares;   /* squares is the sum of bend² */
    double leak;            /* the product of bend with u, which is rounding */
    bool linear, quadratic; /* which of x and x² the design keeps */
} regressor;

typedef struct {
    double correlation, intercept, slope, error, parabola[3];
} regression;

/* A column of the design 1, x, x² is dropped if those kept before it leave less than 1e-7 of its norm. With `centred`,
 * that is the norm of the power of x - mean, so that an offset does not matter. Takes one array. */
static regressor make_regressor(const sample *x, bool centred, uintptr_t *space) {
    regressor r = {.x = x};
    if (x->sum2 == 0) return r;
    double *bend = take_doubles(space, x->n), n = x->n, m = centred ? 0 : x->mean / x->unit;
    r.bend = bend, r.tilt = x->sum3 / x->sum2;
    for (int64_t t = 0; t < x->n; t++) bend[t] = x->u[t] * (x->u[t] - r.tilt) - x->sum2 / n;
    r.squares = dot(bend, bend, x->n), r.leak = dot(bend, x->u, x->n);
    r.linear = x->sum2 >= 1e-14 * (x->sum2 + n * m * m);
    if (!r.linear) r.squares += (2 * m + r.tilt) * (2 * m + r.tilt) * x->sum2;
    r.quadratic = r.squares >= 1e-14 * (x->sum4 + m * (4 * x->sum3 + m * (6 * x->sum2 + n * m * m)));
    return r;
}

/* `undefined` stands for the coefficient of a dropped column, and for the correlation with a constant. */
static regression regress(const sample *y, const regressor *r, double undefined) {
    const sample *x = r->x;
    int64_t n = x->n;
    double product = dot(x->u, y->u, n), slope = r->linear ? product / x->sum2 : 0, error = y->sum2 - slope * product;
    if (error < 1e-4 * y->sum2) { /* the difference has lost digits */
        error = 0;
        for (int64_t t = 0; t < n; t++) error += (y->u[t] - slope * x->u[t]) * (y->u[t] - slope * x->u[t]);
    }
    double m = x->mean / x->unit, ratio = y->unit / x->unit, turn = 2 * m + r->tilt, curve = 0;
    regression fit = {.intercept = y->mean - slope * m * y->unit, .error = error / n * y->unit * y->unit};
    fit.correlation = x->sum2 * y->sum2 > 0 ? clipped(product / sqrt(x->sum2 * y->sum2), -1, 1) : undefined;
    fit.slope = r->linear ? slope * ratio : undefined;
    fit.parabola[0] = fit.intercept, fit.parabola[2] = undefined;
    if (r->quadratic) {
        curve = (dot(r->bend, y->u, n) + (r->linear ? -slope * r->leak : turn * product)) / r->squares;
        fit.parabola[0] += curve * ((r->linear ? m * (m + r->tilt) : -m * m) - x->sum2 / n) * y->unit;
        fit.parabola[2] = curve * ratio / x->unit;
    }
    fit.parabola[1] = r->linear ? (slope - curve * turn) * ratio : undefined;
    return fit;
}

#endif
