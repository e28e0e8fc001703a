/* The statistics behind the feature sets "hwl", "www" and "zagorecki".
 *
 * Each algorithm is one header in this folder. The three *_simd.c files call them for each channel in turn, so the
 * algorithms are compiled for every instruction set. Working memory is a cursor into the thread's scratch area, passed
 * by value: what a function takes is given back when it returns. */
#ifndef MTS_STATISTICS_H
#define MTS_STATISTICS_H

#include "dispatch.h"

typedef struct {
    double mean, variance, acf1, trend, linearity, curvature, season, peak, trough, entropy, lumpiness, spikiness,
        level_shift, variance_change, flat_spot, crossings, kl_score, change_index;
} mts_hwl_row;

typedef struct {
    mts_series series;
    mts_hwl_row *out;          /* series x channels */
    int64_t window, period;    /* a period of 1 is no season */
    double constant_tolerance; /* a channel that varies by no more than this is not standardised */
    double span_tolerance;     /* see super_smoother.h */
    double predictable;        /* see entropy.h */
    bool divergence_from_zero; /* see divergence.h */
    double undefined;          /* stands for a statistic that a channel does not have */
} mts_hwl_job;

/* What is measured both on a channel and on the remainder of its decomposition. NaN if that is constant. */
typedef struct {
    double squared_acf;               /* the sum of the squared autocorrelations */
    double linear_error, cubic_error; /* see nonlinearity.h */
    double skewness, kurtosis;
} mts_www_shape;

typedef struct {
    double lambda, period; /* lambda is NaN without a transform; the period is the one found, used or not */
    double remainder, adjusted, detrended; /* the variances of e, y - S and y - T, as shares of that of y */
    mts_www_shape raw, rest;
    double hurst, chaos; /* chaos is the Lyapunov exponent or the mean log spacing */
    double isolated;     /* 1 if the spacing had to do without its radius */
} mts_www_row;

typedef struct {
    mts_series series;
    mts_www_row *out;      /* series x channels */
    const double *weights; /* Shapiro-Wilk weights; those for series i begin at weight_starts[i] */
    const int64_t *weight_starts;
    int64_t lags;
    bool period_after_transform; /* find the period in the Box-Cox transform, not in the channel itself */
    bool penalty_by_brent;       /* search for the spline's penalty by Brent's method, not on a grid */
    bool skip_zero_sums;         /* see hurst.h */
    bool chaos_by_spacing;       /* the spacing of neighbours, not the Lyapunov exponent */
} mts_www_job;

typedef struct {
    mts_series series;
    double *out;                    /* series x (18 d + 13 d (d - 1) / 2) */
    int64_t bandwidth, frequencies; /* of the lag-window spectrum; with no frequencies its peak is left unwritten */
    bool centred_rank_test;         /* see regressions.h */
    double undefined;               /* stands for a statistic that a series does not have */
} mts_zagorecki_job;

MTS_DECLARE(mts_status, mts_hwl, const mts_run *run, const mts_hwl_job *job);
MTS_DECLARE(mts_status, mts_www, const mts_run *run, const mts_www_job *job);
MTS_DECLARE(mts_status, mts_zagorecki, const mts_run *run, const mts_zagorecki_job *job);

#define mts_hwl(...) MTS_CALL(mts_hwl, __VA_ARGS__)
#define mts_www(...) MTS_CALL(mts_www, __VA_ARGS__)
#define mts_zagorecki(...) MTS_CALL(mts_zagorecki, __VA_ARGS__)
static inline int64_t mts_zagorecki_width(int64_t d) { return 18 * d + 13 * (d * (d - 1) / 2); }

#endif
