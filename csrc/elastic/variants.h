/* The pairs of rule and cost that the kernels are compiled for. */
#ifndef MTS_VARIANTS_H
#define MTS_VARIANTS_H

#include "elastic.h"
#include "real.h"

/* What a kernel is compiled for. `single` means one coordinate, where three of the costs are the same. */
typedef struct {
    mts_rule rule;
    mts_cost cost;
    bool single;
} variant;

#define EACH_COST(DO, rule)                                                                                            \
    DO(rule, MTS_SQUARED, 1)                                                                                           \
    DO(rule, MTS_MANHATTAN, 1)                                                                                         \
    DO(rule, MTS_SQUARED, 0) DO(rule, MTS_EUCLIDEAN, 0) DO(rule, MTS_MANHATTAN, 0) DO(rule, MTS_CHEBYSHEV, 0)

/* clang-format off */
#define EACH_WITH_GAPS(DO)                                                                  \
    DO(MTS_AROW, MTS_SQUARED, 1) DO(MTS_AROW, MTS_MANHATTAN, 1) DO(MTS_AROW, MTS_SQUARED, 0) \
    DO(MTS_WEIGHTED_AROW, MTS_SQUARED, 1) DO(MTS_WEIGHTED_AROW, MTS_SQUARED, 0)              \
    DO(MTS_AMERCED_AROW, MTS_SQUARED, 1) DO(MTS_AMERCED_AROW, MTS_SQUARED, 0)

#define EACH_VARIANT(DO)                                               \
    EACH_COST(DO, MTS_SYMMETRIC1)                                      \
    EACH_COST(DO, MTS_SYMMETRIC2)                                      \
    DO(MTS_WEIGHTED, MTS_SQUARED, 1) DO(MTS_WEIGHTED, MTS_SQUARED, 0)  \
    BY_REAL(EACH_WITH_GAPS(DO), )                                      \
    DO(MTS_FRECHET, MTS_MANHATTAN, 1)                                  \
    DO(MTS_TIMED_FRECHET, MTS_SQUARED, 1)                              \
    DO(MTS_SUMMED_FRECHET, MTS_SQUARED, 1)                             \
    BY_REAL(DO(MTS_EDIT, MTS_SQUARED, 1) DO(MTS_EDIT, MTS_SQUARED, 0), ) \
    DO(MTS_ERP, MTS_MANHATTAN, 1) DO(MTS_ERP, MTS_EUCLIDEAN, 0)        \
    DO(MTS_MSM, MTS_MANHATTAN, 1)                                      \
    DO(MTS_TWE, MTS_MANHATTAN, 1) DO(MTS_TWE, MTS_EUCLIDEAN, 0)        \
    DO(MTS_AMERCED, MTS_SQUARED, 1) DO(MTS_AMERCED, MTS_SQUARED, 0)    \
    BY_REAL(DO(MTS_SOFT, MTS_SQUARED, 1) DO(MTS_SOFT, MTS_SQUARED, 0)  \
            DO(MTS_GAK, MTS_SQUARED, 1) DO(MTS_GAK, MTS_SQUARED, 0), )
/* clang-format on */

#define VARIANT_CODE(rule, cost, single) ((rule) * 16 + (cost) * 2 + (single))

/* A rule that takes missing values (gaps.h) is another rule on all cells that are not blank. */
static inline mts_rule without_gaps(mts_rule rule) {
    switch (rule) {
    case MTS_AROW: return MTS_SYMMETRIC1;
    case MTS_WEIGHTED_AROW: return MTS_WEIGHTED;
    case MTS_AMERCED_AROW: return MTS_AMERCED;
    default: return rule;
    }
}

static inline bool takes_gaps(mts_rule rule) { return !MTS_FLOAT32 && without_gaps(rule) != rule; }

/* Arcs, and the costs of several coordinates with gaps, are finished before the recurrence reads them, which it then
 * does as it reads squares. */
static inline mts_cost effective_cost(const mts_elastic *s) {
    if (s->coordinates > 1 && (s->cost == MTS_ARC || (takes_gaps(s->rule) && s->cost < MTS_ARC))) return MTS_SQUARED;
    return s->coordinates == 1 && (s->cost == MTS_EUCLIDEAN || s->cost == MTS_CHEBYSHEV) ? MTS_MANHATTAN : s->cost;
}

static inline int variant_code(const mts_elastic *s) {
    return VARIANT_CODE(s->rule, effective_cost(s), s->coordinates == 1);
}

/* Whether some kernel computes these settings. The table of moves takes every cost. */
static inline bool is_compiled(const mts_elastic *s) {
    if (s->cost == MTS_ARC && s->coordinates == 1) return false;
#define MATCHES(rule_, cost_, single_)                                                                                 \
    || (s->rule == rule_ && effective_cost(s) == cost_ && (s->coordinates == 1) == single_)
    return s->rule == MTS_PATTERN EACH_VARIANT(MATCHES);
#undef MATCHES
}

#endif
