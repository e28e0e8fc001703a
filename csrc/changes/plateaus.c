#include "plateaus.h"

#include <math.h>

#include "changes.h"

enum { LONGEST_SPIKE = 3, NOISE_BLOCK = 32, MARGINS_TRIED = 8, CELLS_IN_MARGIN = 8 };
enum { CAREFUL_ROUNDS = 32 }; /* then all weak steps go at once, which bounds the time */

static const double SPIKE = 4;              /* times the median absolute difference */
static const double FEWEST_INDEPENDENT = 3; /* samples that a segment is worth, however smooth it is */
/* The most that the longer side's variance may be, times the other's. Else a lost step would hide the next ones. */
static const double NOISIER = 4;

/* The upper median, by counting, which needs no branches. */
static double median(const double *values, int64_t n) {
    for (int64_t i = 0; i < n; i++) {
        int64_t below = 0, not_above = 0;
        for (int64_t j = 0; j < n; j++) below += values[j] < values[i], not_above += values[j] <= values[i];
        if (below <= n / 2 && n / 2 < not_above) return values[i];
    }
    return NAN;
}

/* A block that would pass the end is moved back. */
static double median_difference(const double *x, int64_t n, int64_t start) {
    double differences[NOISE_BLOCK];
    int64_t size = mts_min(NOISE_BLOCK, n - 1);
    x += mts_min(start, n - 1 - size);
    for (int64_t i = 0; i < size; i++) differences[i] = fabs(x[i + 1] - x[i]);
    return median(differences, size);
}

void mts_replace_outliers(const double *x, int64_t n, double *y) {
    double before = 0, own = median_difference(x, n, 0);
    int64_t width = mts_min(2 * LONGEST_SPIKE + 1, n);
    for (int64_t start = 0; start < n; start += NOISE_BLOCK) {
        double after = median_difference(x, n, start + NOISE_BLOCK), limit = SPIKE * fmax(before, fmax(own, after));
        for (int64_t i = start; i < mts_min(start + NOISE_BLOCK, n); i++) {
            const double *window = x + mts_max(0, mts_min(i - LONGEST_SPIKE, n - width));
            int64_t far = 0;
            for (int64_t j = 0; j < width; j++) far += fabs(window[j] - x[i]) > limit;
            double centre = limit > 0 && 2 * far >= width ? median(window, width) : x[i];
            y[i] = fabs(x[i] - centre) > limit ? centre : x[i];
        }
        before = own, own = after;
    }
}

int64_t mts_partition(const double *x, int64_t n, int64_t margin, double penalty, double *work, int64_t *edges) {
    int64_t cell = mts_max(1, margin / CELLS_IN_MARGIN), cells = n / cell, fewest = (margin + cell - 1) / cell;
    double *sums = work, *gains = work + n + 1; /* the squares that the best partition explains, less its penalties */
    int64_t *starts = edges;                    /* of the last segment of each */
    sums[0] = gains[0] = 0, starts[0] = 0;
    for (int64_t stop = 1; stop <= cells; stop++) {
        sums[stop] = sums[stop - 1];
        for (int64_t i = (stop - 1) * cell; i < stop * cell; i++) sums[stop] += x[i];
        int64_t best = starts[stop - 1];
        double sum = sums[stop] - sums[best], most = gains[best] + sum * sum / (double)(stop - best);
        for (int64_t start = mts_max(0, stop - MARGINS_TRIED * fewest); start <= stop - fewest; start++) {
            sum = sums[stop] - sums[start];
            if (sum * sum > (most - gains[start]) * (double)(stop - start))
                most = gains[start] + sum * sum / (double)(stop - start), best = start;
        }
        starts[stop] = best, gains[stop] = stop < fewest ? -INFINITY : most - penalty * cell;
    }
    int64_t count = 0;
    for (int64_t stop = cells; stop; stop = starts[stop]) work[count++] = (double)starts[stop];
    for (int64_t i = 0; i < count; i++) edges[i] = cell * (int64_t)work[count - 1 - i];
    edges[count] = n;
    return count + 1;
}

static double mean_of(const double *x, int64_t n) {
    double sum = 0;
    for (int64_t i = 0; i < n; i++) sum += x[i] - x[0];
    return x[0] + sum / n;
}

void mts_place_edges(const double *x, int64_t *edges, int64_t count, int64_t margin) {
    for (int64_t k = 1; k + 1 < count; k++) {
        int64_t start = edges[k - 1];
        edges[k] = start + mts_best_split(x + start, edges[k + 1] - start, margin);
    }
}

typedef struct {
    double mean, variance, correlation, long_run;
} segment;

static segment described(const double *x, int64_t n) {
    double mean = mean_of(x, n), squares = 0, products = 0;
    for (int64_t i = 0; i < n; i++) squares += (x[i] - mean) * (x[i] - mean);
    for (int64_t i = 1; i < n; i++) products += (x[i] - mean) * (x[i - 1] - mean);
    return (segment){mean, squares / (n - 1), squares > 0 ? products / squares : 0, 0};
}

/* No segment counts as quieter or less correlated than is usual, since a short one may be so by chance. */
static void describe_all(const double *x, const int64_t *edges, int64_t count, double floor, segment *segments) {
    double logarithms = 0, correlation = 0;
    for (int64_t k = 0; k < count; k++) {
        int64_t n = edges[k + 1] - edges[k];
        segment own = segments[k] = described(x + edges[k], n);
        logarithms += log(own.variance + floor);
        correlation += own.correlation * n + 1 + 3 * own.correlation; /* less the bias that fitting a mean causes */
    }
    double variance = exp(logarithms / count) - floor;
    correlation = fmax(correlation / edges[count], 0);
    for (int64_t k = 0; k < count; k++) {
        double phi = fmin(fmax(segments[k].correlation, correlation), 0.999);
        double inflation = fmin((1 + phi) / (1 - phi), (edges[k + 1] - edges[k]) / FEWEST_INDEPENDENT);
        segments[k].long_run = fmax(segments[k].variance, variance) * inflation;
    }
}

/* How many more squares a step at x[0] explains than a straight line does, within `reach` samples of it. */
static double gain_on_line(const double *x, int64_t reach) {
    double step = 0, slope = 0, size = (double)reach;
    for (int64_t i = 0; i < reach; i++) step += x[i] - x[-1 - i], slope += (i + 0.5) * (x[i] - x[-1 - i]);
    return step * step / (2 * size) - 6 * slope * slope / (size * (4 * size * size - 1));
}

static double step_score(const double *x, const int64_t *edge, const segment *after, const mts_pruning *test) {
    const segment *before = after - 1;
    int64_t left = edge[0] - edge[-1], right = edge[1] - edge[0], reach = mts_min(left, right);
    double floor = test->rounding * test->rounding, height = after->mean - before->mean;
    double first = before->long_run, second = after->long_run;
    if (left > right) first = fmin(first, NOISIER * second);
    if (right > left) second = fmin(second, NOISIER * first);
    double on_constant = height * height / (first / left + second / right + 2 * floor);
    double on_line = gain_on_line(x + edge[0], reach) / ((first + second) / 2 + floor);
    double critical = test->against_constant + 2 * log(fmax(test->size / (2 * reach), 1));
    return fmin(on_constant / critical, on_line / test->against_line);
}

int64_t mts_prune_edges(const double *x, int64_t *edges, int64_t count, const mts_pruning *test, double *work,
                        double *scores) {
    segment *segments = (segment *)work;
    for (int64_t round = 0; count > 2; round++) {
        describe_all(x, edges, count - 1, test->rounding * test->rounding, segments);
        scores[0] = scores[count - 1] = INFINITY;
        for (int64_t k = 1; k + 1 < count; k++) scores[k] = step_score(x, edges + k, segments + k, test);
        int64_t kept = 1;
        for (int64_t k = 1; k + 1 < count; k++) {
            bool waits = round < CAREFUL_ROUNDS && scores[k] > fmin(scores[k - 1], scores[k + 1]);
            if (scores[k] > test->least || waits) edges[kept++] = edges[k];
        }
        edges[kept++] = edges[count - 1];
        if (kept == count) break;
        count = kept;
    }
    return count;
}
