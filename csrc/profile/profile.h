/* The matrix profile: for each window of a recording, its k nearest windows.
 *
 * A pair's score is defined by sums over its own samples (direct.h), and windows are ranked by that score rounded to
 * 33 bits, which is its key, and then by position. So the result does not depend on the order in which pairs are met.
 *
 * Running covariances along the diagonals (Zimmerman et al. 2019, "Matrix Profile XIV") only bound the scores. The
 * bounds allow for all rounding since the last direct sum, and a new sum is begun where they would grow wide, as when a
 * spike leaves the window. A pair is summed directly only if the bounds leave its rank among the nearest open. */
#ifndef MTS_PROFILE_H
#define MTS_PROFILE_H

#include "dispatch.h"

enum { MTS_PROFILE_PADDING = 8 };

/* The windows of a stretch of a recording. No value may exceed 2^400, so that sums of squares cannot overflow. */
typedef struct {
    const double *values; /* (channel, count + length - 1 + MTS_PROFILE_PADDING) */
    double *centres;      /* (channel, count): a window's mean less its first value, which keeps all its digits */
    double *squares;      /* (channel, count): the sum of squared deviations; infinite if the window has a NaN */
    int64_t count, width, length;
    int64_t first; /* the position of window 0 in the whole recording */
} mts_windows;

/* The nearest windows found so far, as (window, size, k) arrays. An empty place has an infinite key and position -1. */
typedef struct {
    double *keys;
    int64_t *positions;
    uint8_t *locks;         /* (window), all 0 */
    const int64_t *avoided; /* (window, n_avoided): no neighbour lies within `exclusion` of one of these; -1 is none */
    int64_t n_avoided;
} mts_neighbors;

/* With `subset` 0 the score is the sum of the channels' squared distances, and `sizes` is 1. Otherwise there are
 * `sizes` scores: the sums of the subset, subset + 1, ... smallest of the channels' distances. A normalised window has
 * a norm of 1, or of 0 if it is flat. */
typedef struct {
    mts_windows rows, columns;
    mts_neighbors of_rows, of_columns; /* of_columns is used only in a self-join */
    bool normalize, self_join;
    int64_t subset, sizes, k;
    int64_t exclusion; /* a self-join takes the pairs whose column is more than this after their row */
} mts_profile_job;

/* Fill in `centres` and `squares`. */
MTS_DECLARE(mts_status, mts_describe_windows, const mts_run *run, const mts_windows *windows);

/* Add to the neighbours the pairs of `count` tiles, each given as first row, row after the last, and the same for
 * columns. No pair may be given twice. */
MTS_DECLARE(mts_status, mts_join_tiles, const mts_run *run, const mts_profile_job *job, const int64_t *tiles,
            int64_t count);

/* For each of the rows' neighbours: its key, its score, and, unless `chosen` is NULL, a flag for each channel in it. */
MTS_DECLARE(mts_status, mts_score_neighbors, const mts_run *run, const mts_profile_job *job, double *scores,
            uint8_t *chosen);

/* (count, channel): each channel's squared distance between a row and a column; infinite for a column of -1. */
MTS_DECLARE(mts_status, mts_squared_distances, const mts_run *run, const mts_profile_job *job, const int64_t *rows,
            const int64_t *columns, int64_t count, double *out);

#define mts_squared_distances(...) MTS_CALL(mts_squared_distances, __VA_ARGS__)
#define mts_describe_windows(...) MTS_CALL(mts_describe_windows, __VA_ARGS__)
#define mts_join_tiles(...) MTS_CALL(mts_join_tiles, __VA_ARGS__)
#define mts_score_neighbors(...) MTS_CALL(mts_score_neighbors, __VA_ARGS__)

#endif
