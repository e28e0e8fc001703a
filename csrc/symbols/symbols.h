/* Series as short words: segment means, their symbols, and the Lempel-Ziv distance between words. */
#ifndef MTS_SYMBOLS_H
#define MTS_SYMBOLS_H

#include "parallel.h"

/* The means of `segments` equal stretches of the rows bounds[2 i] .. bounds[2 i + 1] - 1 of `values`, for each of
 * `count` series, as (series, segment, channel). A sample that two stretches share is split between them. */
mts_status mts_segment_means(const mts_run *run, const double *values, int64_t width, const int64_t *bounds,
                             int64_t count, int64_t segments, double *out);

/* For each value, how many of the increasing `breakpoints` are at or below it. */
void mts_quantize(const double *values, int64_t count, const double *breakpoints, int64_t n_breakpoints, uint8_t *out);

/* Words are laid out as a collection is. `repeats` holds, for each position, the length of the longest stretch from
 * there on that also starts earlier in the same channel, and at least 1. */
typedef struct {
    const uint8_t *symbols;
    int32_t *repeats;
    const int64_t *offsets;
    int64_t *cuts; /* for each series: the phrases of its channels on their own, less one for each channel */
    int64_t count, width, alphabet;
} mts_words;

/* Fill in `repeats` and `cuts`. */
mts_status mts_parse_words(const mts_run *run, const mts_words *words);

/* out[i, j] = max(cuts of a[i] given b[j], cuts of b[j] given a[i]) / max(cuts of a[i], cuts of b[j]). */
mts_status mts_compression_distances(const mts_run *run, const mts_words *a, const mts_words *b, bool upper,
                                     double *out);

#endif
