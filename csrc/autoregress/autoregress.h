/* Least squares of each channel on an intercept and the last `lag` rows of its own series. */
#ifndef MTS_AUTOREGRESS_H
#define MTS_AUTOREGRESS_H

#include "dispatch.h"

typedef struct {
    mts_series series;      /* each longer than `lag` */
    const double *origins;  /* count x width: taken off each row of a series before anything else */
    const uint8_t *skipped; /* NULL, or for each row of the collection whether it is left out as a response */
    int64_t lag;
    /* A predictor gets coefficient 0 if what the kept ones before it leave of it is within this share of its norm. */
    double tolerance;
    /* count x (1 + width lag) x width. Predictors: the intercept, then channel by channel, the oldest row first. */
    double *coefficients;
} mts_autoregress_job;

MTS_DECLARE(mts_status, mts_autoregress, const mts_run *run, const mts_autoregress_job *job);

#define mts_autoregress(...) MTS_CALL(mts_autoregress, __VA_ARGS__)

#endif
