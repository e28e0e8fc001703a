/* What the running covariances need of each window, and where they must begin anew. */
#ifndef MTS_PROFILE_STEPS_H
#define MTS_PROFILE_STEPS_H

#include <float.h>

#include "direct.h"

/* The most slack that a window may have, as a share of its squares. With more, too many pairs are summed. */
#define MOST_SLACK 0x1p-30

/* The covariance of windows i and j exceeds that of i - 1 and j - 1 by df[i] dg[j] + df[j] dg[i]. Their squared
 * distance is at least base[i] + base[j] - 2 covariance scale[i] scale[j], and at most 2 (slack[i] + slack[j]) more.
 * If they are not normalised there is no scale, and the squared difference of their means, times the length, is added.
 */
enum { DF, DG, BASE, SLACK, SCALE, ROW_SCALE /* -2 scale */, FIELDS, FIRST = SCALE, CENTRE };

/* A window's steps are FIELDS numbers for each channel, followed by these sums over the channels. */
enum { TOTAL_BASE, TOTAL_SLACK, TOTALS };

MTS_INLINE int64_t steps_size(int64_t width) { return width * FIELDS + TOTALS; }

/* A bound on the relative error of a direct sum, and of combining the channels. */
MTS_INLINE double direct_error(const mts_windows *w) { return DBL_EPSILON * (w->length / 2 + 4 * w->width + 32); }

/* A step's rounding error is a few epsilons of the product of the two windows' norms. Summed along a diagonal, that is
 * at most half the sum of their squares, so each window can carry its own part of the bound. */
typedef struct {
    double sum, largest; /* of a channel's squares, since the covariances began */
} history;

/* Write the steps of the windows from `start` on, and return where they end: at `stop`, or at the first window that is
 * too small beside those before it, or follows a gap. */
static int64_t write_steps(const mts_windows *w, bool normalize, int64_t start, int64_t stop, history *past,
                           double *steps) {
    memset(past, 0, w->width * sizeof *past);
    for (int64_t i = start; i < stop; i++, steps += steps_size(w->width)) {
        double *totals = steps + w->width * FIELDS;
        memset(steps, 0, steps_size(w->width) * sizeof *steps);
        for (int64_t c = 0; c < w->width; c++) {
            window a = window_at(w, c, i);
            double *step = steps + c * FIELDS;
            bool follows = i > start && !isinf(past[c].sum);
            past[c].sum += a.squares;
            if (a.squares > past[c].largest) past[c].largest = a.squares;
            if (isinf(a.squares)) {
                totals[TOTAL_BASE] = step[BASE] = INFINITY;
                continue;
            }
            if (follows) {
                double entering = a.x[w->length - 1], leaving = a.x[-1];
                step[DF] = (entering - leaving) / 2;
                step[DG] = (entering - a.x[0] - a.centre) - window_at(w, c, i - 1).centre;
            }
            if (normalize && a.squares == 0) continue;
            double slack = 4 * DBL_EPSILON * past[c].sum + direct_error(w) * past[c].largest;
            if (i > start && slack > (MOST_SLACK + direct_error(w)) * a.squares) return i;
            if (normalize)
                step[SCALE] = 1 / sqrt(a.squares), step[ROW_SCALE] = -2 * step[SCALE], slack /= a.squares;
            else
                step[FIRST] = a.x[0], step[CENTRE] = a.centre;
            totals[TOTAL_BASE] += step[BASE] = (normalize ? 1 : a.squares) - slack;
            totals[TOTAL_SLACK] += step[SLACK] = slack;
        }
    }
    return stop;
}

/* The steps of `count` windows that are infinitely far from all others. */
static void write_padding(int64_t width, int64_t count, double *steps) {
    memset(steps, 0, count * steps_size(width) * sizeof *steps);
    for (; count > 0; count--, steps += steps_size(width)) {
        for (int64_t c = 0; c < width; c++) steps[c * FIELDS + BASE] = INFINITY;
        steps[width * FIELDS + TOTAL_BASE] = INFINITY;
    }
}

#endif
