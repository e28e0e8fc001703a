/* The kernels behind mlmts_c/cycles/plateaus.py, which fits many changes of level at once. */
#ifndef MTS_PLATEAUS_H
#define MTS_PLATEAUS_H

#include <stdint.h>

/* Hampel's filter, for n >= 2: y is x, with the median of seven samples in place of any value that is more than about
 * four standard deviations from it. Those come from the median absolute difference in the nearby blocks of 32. */
void mts_replace_outliers(const double *x, int64_t n, double *y);

/* Optimal partitioning (Jackson et al. 2005) into segments of `margin` to n samples, by the squared error plus a
 * penalty for each. A segment of more than 8 margins is tried only if it was the best one sample before, and a margin
 * of 16 or more puts the edges on a grid, so the time is linear. `work` holds 2 (n + 1) values and `edges` n + 1.
 * Returns the number of edges, which include 0 and n. */
int64_t mts_partition(const double *x, int64_t n, int64_t margin, double penalty, double *work, int64_t *edges);

/* Moves each inner edge in turn to the split between its neighbours that leaves the least squared error. */
void mts_place_edges(const double *x, int64_t *edges, int64_t count, int64_t margin);

typedef struct {
    double rounding; /* the standard deviation of an error that averaging does not lessen; above 0 */
    double size;     /* the values in the whole recording, for Bonferroni's rule */
    double against_constant, against_line; /* the critical values of a step */
    double least;                          /* the score that a step must exceed */
} mts_pruning;

/* Backward elimination: drops the steps that score no more than `least` and than their neighbours, until none is left
 * to drop. A step's score is the lesser of its two Wald statistics over their critical values, with each segment taken
 * for a first-order autoregression. scores[i] is that of edges[i], and `work` holds 4 values for each edge. Returns
 * the number of edges that are left. */
int64_t mts_prune_edges(const double *x, int64_t *edges, int64_t count, const mts_pruning *test, double *work,
                        double *scores);

#endif
