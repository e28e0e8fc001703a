from libc.stdint cimport int64_t, uint8_t

import numpy as np

from .runtime cimport check, current_run, mts_run, mts_series, mts_status, series_of


cdef extern from "autoregress/autoregress.h" nogil:
    ctypedef struct mts_autoregress_job:
        mts_series series
        const double *origins
        const uint8_t *skipped
        const int64_t *stops
        int64_t fits
        int64_t lag
        int64_t responses
        double tolerance
        double *coefficients
        double *covariances
    mts_status mts_autoregress(const mts_run *run, const mts_autoregress_job *job)

    ctypedef struct mts_recursion_job:
        double *paths
        const int64_t *models
        const int64_t *places
        const double *coefficients
        int64_t count
        int64_t rows
        int64_t width
        int64_t first
        int64_t responses
        int64_t terms
    mts_status mts_recursion(const mts_run *run, const mts_recursion_job *job)

    ctypedef struct mts_ridge_job:
        const double *grams
        const double *moments
        const double *totals
        const int64_t *groups
        const double *weights
        const double *bars
        const uint8_t *negative
        int64_t count
        int64_t predictors
        int64_t rows
        double *coefficients
        double *freedom
    mts_status mts_group_ridge(const mts_run *run, const mts_ridge_job *job)


def autoregress(X, const double[:, ::1] origins, int64_t lag, double tolerance, double[:, :, ::1] out,
                const uint8_t[::1] skipped=None, stops=None, double[:, :, ::1] covariances=None):
    """out[i] = the least-squares coefficients of series i less origins[i] on an intercept and its last `lag` rows.

    Channels beyond the columns of `out` are exogenous. With (series, fit) `stops`, each series is fitted to so many of
    its first rows, and `out` and `covariances` have an entry for each fit.
    """
    cdef mts_series series = series_of(X)
    n, width, d = series.count, series.width, out.shape[2]
    stops = X.lengths[:, None] if stops is None else stops
    cdef const int64_t[:, ::1] ends = stops
    if not (ends.shape[0] == n and ends.shape[1] and 0 < lag < stops.min()):
        raise ValueError("the lag must be positive and below every length")
    if (stops.max(axis=1) > X.lengths).any() or (np.diff(stops) < 0).any():
        raise ValueError("the stops must rise within each series")
    shapes = origins.shape[0], origins.shape[1], out.shape[0], out.shape[1]
    if not 0 < d <= width or shapes != (n, width, stops.size, 1 + d * lag + width - d):
        raise ValueError("the shapes of the series, origins and out do not agree")
    cdef mts_autoregress_job job = mts_autoregress_job(
        series, &origins[0, 0], NULL, &ends[0, 0], ends.shape[1], lag, d, tolerance, &out[0, 0, 0], NULL
    )
    if skipped is not None:
        if skipped.shape[0] != len(X.values):
            raise ValueError("skipped needs one entry for each row")
        job.skipped = &skipped[0]
    if covariances is not None:
        if (covariances.shape[0], covariances.shape[1], covariances.shape[2]) != (stops.size, d, d):
            raise ValueError("covariances needs one matrix for each fit")
        job.covariances = &covariances[0, 0, 0]
    cdef mts_run run = current_run()
    with nogil:
        status = mts_autoregress(&run, &job)
    check(status)


def recursion(double[:, :, ::1] paths, int64_t first, const int64_t[::1] models, const int64_t[:, :, ::1] places,
              const double[:, :, ::1] coefficients):
    """From row `first` on, paths[i, t, c] += the sum of coefficients[models[i], c] times the values at their places.

    A place is counted in values from the start of row t, so that channel j at lag l is at j - l * width.
    """
    width, chosen, where = paths.shape[2], np.asarray(models), np.asarray(places)
    if where.shape != np.shape(coefficients) or places.shape[1] > width or len(chosen) != paths.shape[0]:
        raise ValueError("the shapes of the paths, models, places and coefficients do not agree")
    known = 0 <= chosen.min() and chosen.max() < len(where)
    if not (known and first >= 0 and -first * width <= where.min() and where.max() < width):
        raise ValueError("a model or a place is out of range")
    cdef mts_recursion_job job = mts_recursion_job(
        &paths[0, 0, 0], &models[0], &places[0, 0, 0], &coefficients[0, 0, 0],
        paths.shape[0], paths.shape[1], width, first, places.shape[1], places.shape[2],
    )
    cdef mts_run run = current_run()
    with nogil:
        status = mts_recursion(&run, &job)
    check(status)


def group_ridge(const double[:, :, ::1] grams, const double[:, ::1] moments, const double[::1] totals, int64_t rows,
                const int64_t[::1] groups, const double[::1] weights, const double[::1] bars,
                const uint8_t[::1] negative):
    """The (regression, predictor) coefficients and the effective number of them, from the products Z'Z, Z'y and y'y."""
    n, k = moments.shape[0], moments.shape[1]
    sizes = {grams.shape[1], grams.shape[2], groups.shape[0], weights.shape[0], bars.shape[0], negative.shape[0]}
    if sizes != {k} or grams.shape[0] != n or totals.shape[0] != n or not n * k:
        raise ValueError("the shapes of the products and the priors do not agree")
    if not 0 <= np.asarray(groups).min() <= np.asarray(groups).max() < k:
        raise ValueError("a group is out of range")
    cdef double[:, ::1] coefficients = np.empty((n, k))
    cdef double[::1] freedom = np.empty(n)
    cdef mts_ridge_job job = mts_ridge_job(
        &grams[0, 0, 0], &moments[0, 0], &totals[0], &groups[0], &weights[0], &bars[0], &negative[0],
        n, k, rows, &coefficients[0, 0], &freedom[0],
    )
    cdef mts_run run = current_run()
    with nogil:
        status = mts_group_ridge(&run, &job)
    check(status)
    return np.asarray(coefficients), np.asarray(freedom)
