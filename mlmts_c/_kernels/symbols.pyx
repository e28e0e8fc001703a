from libc.stdint cimport int32_t, int64_t, uint8_t

import numpy as np

from .runtime cimport check, current_run, mts_run, mts_status


cdef extern from "symbols/symbols.h" nogil:
    ctypedef struct mts_words:
        const uint8_t *symbols
        int32_t *repeats
        const int64_t *offsets
        int64_t *cuts
        int64_t count, width, alphabet
    mts_status mts_segment_means(const mts_run *run, const double *values, int64_t width, const int64_t *bounds,
                                 int64_t count, int64_t segments, double *out)
    void mts_quantize(const double *values, int64_t count, const double *breakpoints, int64_t n_breakpoints,
                      uint8_t *out)
    mts_status mts_parse_words(const mts_run *run, const mts_words *words)
    mts_status mts_compression_distances(const mts_run *run, const mts_words *a, const mts_words *b, bint upper,
                                         double *out)


def segment_means(const double[:, ::1] values, const int64_t[:, ::1] bounds, double[:, :, ::1] out):
    """Fill the (series, segment, channel) array with the means of equal stretches of values[start:stop]."""
    cdef Py_ssize_t i
    if out.shape[0] != bounds.shape[0] or out.shape[2] != values.shape[1] or bounds.shape[1] != 2:
        raise ValueError("the shapes of values, bounds and out do not agree")
    for i in range(bounds.shape[0]):
        if not 0 <= bounds[i, 0] < bounds[i, 1] <= values.shape[0]:
            raise ValueError("each pair of bounds must enclose some of the values")
    cdef mts_run run = current_run()
    with nogil:
        status = mts_segment_means(&run, &values[0, 0], values.shape[1], &bounds[0, 0], bounds.shape[0], out.shape[1],
                                   &out[0, 0, 0])
    check(status)


def quantize(const double[:, ::1] values, const double[::1] breakpoints):
    """For each value, how many of the increasing breakpoints (at most 255) are at or below it."""
    result = np.empty((values.shape[0], values.shape[1]), dtype=np.uint8)
    cdef uint8_t[:, ::1] out = result
    with nogil:
        mts_quantize(&values[0, 0], values.shape[0] * values.shape[1], &breakpoints[0], breakpoints.shape[0], &out[0, 0])
    return result


cdef mts_words words_of(parts, int64_t alphabet) except *:
    """A view of (symbols, repeats, cuts), of which the first two are collections. It is valid while they live."""
    symbols, repeats, cuts = parts
    cdef const uint8_t[:, ::1] letters = symbols.values
    cdef const int32_t[:, ::1] lengths = repeats.values
    cdef const int64_t[::1] offsets = symbols.offsets, counts = cuts
    return mts_words(&letters[0, 0], <int32_t *>&lengths[0, 0], &offsets[0], <int64_t *>&counts[0], counts.shape[0],
                     letters.shape[1], alphabet)


def parse_words(parts, int64_t alphabet):
    """Fill in the repeats and the cuts of (symbols, repeats, cuts)."""
    cdef mts_words words = words_of(parts, alphabet)
    cdef mts_run run = current_run()
    with nogil:
        status = mts_parse_words(&run, &words)
    check(status)


def compression_distances(a, b, int64_t alphabet, double[:, ::1] out, bint upper):
    """The distances between two batches of parsed words."""
    cdef mts_words first = words_of(a, alphabet), second = words_of(b, alphabet)
    if first.width != second.width or out.shape[0] != first.count or out.shape[1] != second.count:
        raise ValueError("the shapes of a, b and out do not agree")
    cdef mts_run run = current_run()
    with nogil:
        status = mts_compression_distances(&run, &first, &second, upper, &out[0, 0])
    check(status)
