/* Vector autoregressions: least squares on an intercept and the last `lag` rows, and the recursion that forecasts. */
#ifndef MTS_AUTOREGRESS_H
#define MTS_AUTOREGRESS_H

#include "dispatch.h"

typedef struct {
    mts_series series;      /* each longer than `lag` */
    const double *origins;  /* count x width: taken off each row of a series before anything else */
    const uint8_t *skipped; /* NULL, or for each row of the collection whether it is left out as a response */
    const int64_t *stops;   /* count x fits, rising: a series is fitted to its first so many rows, once for each */
    int64_t fits, lag;
    int64_t responses; /* the first channels. The others are exogenous: they predict their own row, and have no lags */
    /* A predictor gets coefficient 0 if what the kept ones before it leave of it is within this share of its norm. */
    double tolerance;
    /* count x fits x predictors x responses. Predictors: the intercept; then response by response, the oldest row
     * first; then the exogenous channels. */
    double *coefficients;
    /* NULL, or count x fits x responses x responses: the residuals' products over their degrees of freedom, or NaN if
     * they have none. */
    double *covariances;
} mts_autoregress_job;

MTS_DECLARE(mts_status, mts_autoregress, const mts_run *run, const mts_autoregress_job *job);

#define mts_autoregress(...) MTS_CALL(mts_autoregress, __VA_ARGS__)

/* From row `first` of each path on, add to each response its terms: a coefficient times an earlier value. */
typedef struct {
    double *paths;         /* count x rows x width */
    const int64_t *models; /* for each path, its position in the next two arrays */
    const int64_t *places; /* models x responses x terms: of the value, counted from the start of the response's row */
    const double *coefficients; /* of the same shape */
    int64_t count, rows, width, first, responses, terms;
} mts_recursion_job;

mts_status mts_recursion(const mts_run *run, const mts_recursion_job *job);

/* Ridge regressions on as many rows and predictors each, whose penalties maximise the marginal likelihood. */
typedef struct {
    const double *grams, *moments, *totals; /* of each regression, the products Z'Z, Z'y and y'y */
    /* For each predictor, as in `Prior`. A group is a number below `predictors`, and a weight of 0 leaves it out. */
    const int64_t *groups;
    const double *weights, *bars;
    const uint8_t *negative;
    int64_t count, predictors, rows;
    double *coefficients; /* count x predictors */
    double *freedom;      /* count: the effective number of coefficients */
} mts_ridge_job;

MTS_DECLARE(mts_status, mts_group_ridge, const mts_run *run, const mts_ridge_job *job);

#define mts_group_ridge(...) MTS_CALL(mts_group_ridge, __VA_ARGS__)

#endif
