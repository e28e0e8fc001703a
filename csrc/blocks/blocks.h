/* What the pairwise driver does with a finished block of distances (rows x cols, contiguous). */
#ifndef MTS_BLOCKS_H
#define MTS_BLOCKS_H

#include "dispatch.h"

typedef struct {
    const double *values;
    int64_t rows, cols, first_row, first_col;
} mts_block;

/* The flat position of the first entry that is not finite, or -1. With `upper`, only right of the diagonal. */
MTS_DECLARE(int64_t, mts_find_non_finite, const mts_run *run, const double *values, int64_t rows, int64_t cols,
            bool upper);
#define mts_find_non_finite(...) MTS_CALL(mts_find_non_finite, __VA_ARGS__)

/* A whole result. A condensed one has the entries with row < column of a square matrix, row by row. */
typedef struct {
    void *values;
    int64_t cols, size; /* the bytes of a number */
    bool condensed;
} mts_matrix;

/* Copy a block to its place. Here its numbers have the matrix's size. */
mts_status mts_store(const mts_run *run, const mts_block *block, const mts_matrix *matrix);

/* mirrored = the transpose of the block. They may be the same square: then its upper triangle is copied to the lower
 * one, and its diagonal is cleared. */
mts_status mts_mirror(const mts_run *run, const mts_block *block, double *mirrored);

/* Offer each row's entries to that row's k nearest so far, which are in increasing order of (distance, position).
 * NaN counts as infinitely far. With `skip_self`, entries whose row and column are the same series are left out. */
mts_status mts_keep_nearest(const mts_run *run, const mts_block *block, int64_t k, bool skip_self, double *distances,
                            int64_t *positions);

#endif
