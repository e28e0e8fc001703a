import numpy as np

from libc.math cimport NAN, fabs
from libc.stdint cimport int64_t

from .named_enum cimport enum_names, names_of, value_of
from .runtime cimport check, current_run, mts_run, mts_series, mts_status, series_of


cdef extern from "elastic/elastic.h" nogil:
    enum:
        MTS_MOST_MOVES, MTS_REACH, MTS_MEMBERS_PER_SUM
    enum_names mts_rule_names()
    enum_names mts_cost_names()
    enum_names mts_norm_names()
    enum_names mts_window_kind_names()
    ctypedef struct mts_window:
        int kind
        double size, slope
    ctypedef struct mts_move:
        int rows, cols, terms
        int term_rows[MTS_REACH]
        int term_cols[MTS_REACH]
        double weights[MTS_REACH]
    ctypedef struct mts_elastic:
        int rule, cost, norm, n_moves
        mts_window window
        int64_t parts, width, coordinates, coarse_radius
        double alpha, beta, diameter
        const double *weights
        const double *matrix
        bint normalize, root, open_begin, open_end
        mts_move moves[MTS_MOST_MOVES]
    ctypedef struct mts_elastic_job:
        const mts_elastic *settings
        mts_series a, b
        double *out
        bint upper
        const double *a_factors
        const double *b_factors
        const double *nearest
        int64_t k
        const double *column_limits
    mts_status mts_elastic_block(const mts_run *run, const mts_elastic_job *job)
    mts_status mts_elastic_block_float32(const mts_run *run, const mts_elastic_job *job)
    mts_status mts_elastic_path(const mts_run *run, const mts_elastic_job *job, int64_t part, int64_t *path,
                                int64_t *steps)
    mts_status mts_warp_onto(const mts_run *run, const mts_elastic_job *job, const mts_series *raw, double *sums,
                             double *counts)
    mts_status mts_soft_pairs(const mts_run *run, const mts_elastic_job *job, double *gradients)


cdef extern from "elastic/variants.h":
    bint is_compiled(const mts_elastic *settings)


RULES, COSTS = names_of(mts_rule_names()), names_of(mts_cost_names())
NORMS, WINDOWS = names_of(mts_norm_names()), names_of(mts_window_kind_names())


cdef double magnitude(const double[::1] values) noexcept:
    """The largest absolute value, or NaN if there is one."""
    cdef double largest = 0
    cdef Py_ssize_t k
    for k in range(values.shape[0]):
        if values[k] != values[k]:
            return NAN
        largest = max(largest, fabs(values[k]))
    return largest


cdef class Recurrence:
    """One elastic recurrence on the series of two collections; see elastic.h for the settings."""

    cdef mts_elastic settings
    cdef mts_elastic_job job
    cdef object held

    def __init__(self, a, b, *, rule, cost, int64_t parts, int64_t coordinates, window, double alpha=0,
                 double beta=0, double diameter=1,
                 const double[::1] weights=None, norm=None, bint normalize=False, bint root=False,
                 bint open_begin=False, bint open_end=False, moves=(), int64_t coarse_radius=-1,
                 const double[:, :, ::1] a_factors=None, const double[:, :, ::1] b_factors=None,
                 const double[:, ::1] matrix=None):
        cdef mts_elastic *s = &self.settings
        self.held = a, b, weights, a_factors, b_factors, matrix
        self.job.settings, self.job.a = s, series_of(a)
        self.job.b = self.job.a if b is a else series_of(b)
        s.rule, s.cost, s.norm = value_of(RULES, rule), value_of(COSTS, cost), value_of(NORMS, norm or "none")
        s.window.kind, s.window.size, s.window.slope = value_of(WINDOWS, window[0] or "full"), window[1], window[2]
        s.parts, s.width, s.coordinates = parts, self.job.a.width // parts, coordinates
        if not is_compiled(s):
            raise ValueError(f"no kernel is compiled for the rule {rule!r} with the cost {cost!r} on {coordinates} "
                             "coordinate(s); csrc/elastic/variants.h lists those that are")
        s.alpha, s.beta, s.normalize, s.root = alpha, beta, normalize, root
        s.diameter = diameter
        s.open_begin, s.open_end, s.coarse_radius, s.n_moves = open_begin, open_end, coarse_radius, len(moves)
        for k, (rows, cols, terms) in enumerate(moves):
            s.moves[k].rows, s.moves[k].cols, s.moves[k].terms = rows, cols, len(terms)
            for t, term in enumerate(terms):
                s.moves[k].weights[t], s.moves[k].term_rows[t], s.moves[k].term_cols[t] = term
        if weights is not None:
            s.weights = &weights[weights.shape[0] // 2]
        if matrix is not None:
            if matrix.shape[0] != self.job.a.offsets[1] or matrix.shape[1] != self.job.b.offsets[1]:
                raise ValueError("the matrix must have a row for each time of a, and a column for each time of b")
            s.matrix = &matrix[0, 0]
        if a_factors is not None:
            self.job.a_factors, self.job.b_factors = &a_factors[0, 0, 0], &b_factors[0, 0, 0]

    def fill(self, double[:, ::1] out, bint upper=False, const double[:, ::1] nearest=None,
             const double[::1] column_limits=None):
        cdef mts_elastic_job job = self.job
        cdef mts_run run = current_run()
        job.out, job.upper = &out[0, 0], upper
        if nearest is not None:
            job.nearest, job.k = &nearest[0, 0], nearest.shape[1]
        if column_limits is not None:
            job.column_limits = &column_limits[0]
        with nogil:
            status = mts_elastic_block(&run, &job)
        check(status)

    def between(self, const double[::1] x, const double[::1] y, double smallest, double largest):
        """The distance between two other series, each given as its rows one after another; or NaN, unless their
        greatest magnitude is within these bounds. The settings must not depend on the series."""
        cdef mts_elastic_job job = self.job
        cdef int64_t[2] a_offsets = [0, x.shape[0] // job.a.width], b_offsets = [0, y.shape[0] // job.a.width]
        cdef double distance = NAN, x_size = magnitude(x), y_size = magnitude(y)
        cdef mts_run run = current_run()
        if x_size <= largest and y_size <= largest and max(x_size, y_size) >= smallest and a_offsets[1] * b_offsets[1]:
            job.a = mts_series(&x[0], &a_offsets[0], 1, job.a.width)
            job.b = mts_series(&y[0], &b_offsets[0], 1, job.a.width)
            job.out = &distance
            with nogil:
                status = mts_elastic_block(&run, &job)
            check(status)
        return distance

    def pairs(self, double[:, ::1] gradients=None):
        """A soft rule's value for the series at each position of a and b; see mts_soft_pairs."""
        cdef mts_elastic_job job = self.job
        cdef mts_run run = current_run()
        cdef double[::1] values = np.empty(max(job.a.count, job.b.count))
        cdef double *rows = NULL if gradients is None else &gradients[0, 0]
        job.out = &values[0]
        with nogil:
            status = mts_soft_pairs(&run, &job, rows)
        check(status)
        return values.base

    def paths(self):
        """For each part, the (steps, 2) path between the first series of each collection; and their distance."""
        cdef mts_elastic_job job = self.job
        cdef double distance = 0
        cdef int64_t part, steps
        cdef int64_t[:, ::1] path = np.empty((self.job.a.offsets[1] + self.job.b.offsets[1], 2), dtype=np.int64)
        cdef mts_run run = current_run()
        job.out, found = &distance, []
        for part in range(self.settings.parts):
            with nogil:
                status = mts_elastic_path(&run, &job, part, &path[0, 0], &steps)
            check(status)
            found.append(np.asarray(path)[:steps][::-1].copy())
        return found, distance

    def fill_float32(self, const float[:, ::1] a, const float[:, ::1] b, double[:, ::1] out, bint upper,
                     const double[:, ::1] nearest=None, const double[::1] column_limits=None):
        """As `fill`, with these in place of the two collections' values, for a rule that has a float32 kernel. It
        takes both of the last two arguments, or neither."""
        cdef mts_elastic_job job = self.job
        cdef mts_run run = current_run()
        if a.size != self.held[0].values.size or b.size != self.held[1].values.size:
            raise ValueError("the rounded values must have the shape of the collections' own")
        job.a.values, job.b.values = <const double *>&a[0, 0], <const double *>&b[0, 0]
        job.out, job.upper = &out[0, 0], upper
        if nearest is not None:
            job.nearest, job.k, job.column_limits = &nearest[0, 0], nearest.shape[1], &column_limits[0]
        with nogil:
            status = mts_elastic_block_float32(&run, &job)
        check(status)

    def warp_onto(self, members):
        """The sums (time, channel) and counts (time, part) of the `members` matched with each time of the first
        series of a, and their distances from it. b holds the members' points."""
        cdef mts_series raw = series_of(members)
        cdef mts_elastic_job job = self.job
        cdef mts_run run = current_run()
        slices = (raw.count + MTS_MEMBERS_PER_SUM - 1) // MTS_MEMBERS_PER_SUM
        cdef double[:, :, ::1] sums = np.zeros((slices, job.a.offsets[1], raw.width))
        cdef double[:, :, ::1] counts = np.zeros((slices, job.a.offsets[1], self.settings.parts))
        cdef double[::1] distances = np.zeros(raw.count)
        job.out = &distances[0]
        with nogil:
            status = mts_warp_onto(&run, &job, &raw, &sums[0, 0, 0], &counts[0, 0, 0])
        check(status)
        return sums.base.sum(axis=0), counts.base.sum(axis=0), distances.base
