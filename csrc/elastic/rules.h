/* What one cell of each recurrence computes, on a vector of cells at once.
 *
 * A further elastic measure is a line in MTS_RULES (elastic.h), a case in compared_value, its border and lag if it has
 * them, and a line in EACH_VARIANT (variants.h).
 * Unless it `is_soft`, a rule must be a minimum over its three predecessors and never decrease along a path: paths are
 * read off by offering it one predecessor at a time, and early abandoning relies on the growth. */
#ifndef MTS_RULES_H
#define MTS_RULES_H

#include "gaps.h"
#include "simd.h"
#include "variants.h"
#if !MTS_FLOAT32
#include "soft.h"
#endif

/* a + b, and a - b, to the same bits but on the multiplier. On AMD processors additions compete with minima for two
 * ports, while the multiplier's two would stand idle. The compiler must not see that the factor is 1. */
#if VEC_BYTES >= 32
MTS_INLINE vec hidden_one(void) {
    vec one = vec_all(1);
    __asm__("" : "+v"(one));
    return one;
}
MTS_INLINE vec add_aside(vec a, vec b) { return vec_fma(a, hidden_one(), b); }
MTS_INLINE vec subtract_aside(vec a, vec b) { return VEC_X86(fnmadd)(b, hidden_one(), a); }
#else
MTS_INLINE vec add_aside(vec a, vec b) { return a + b; }
MTS_INLINE vec subtract_aside(vec a, vec b) { return a - b; }
#endif

/* Everything that some rule reads. The kernels fill it all in, and the compiler drops what a rule ignores. */
typedef struct {
    vec diagonal, up, left; /* the values at (i - 1, j - 1), (i - 1, j) and (i, j - 1) */
    vec least;              /* the smallest of the three */
    vec cost;               /* of x_i against y_j */
    vec earlier_cost;       /* of the points' second set of coordinates, where has_earlier_cost */
    vec difference;         /* x_i - y_j, for a single coordinate */
    vec x_second, y_second; /* the second number of each point, where has_second */
    vec x_last, y_last;     /* the last number of each point */
    vec lag;                /* lag_term(|i - j|), where has_lag */
    vec alpha, beta;
} cell;

/* Whether the rule reads only the smallest predecessor, so that a kernel need not keep the three apart. */
MTS_INLINE bool reads_only_least(mts_rule rule) {
    return rule == MTS_SYMMETRIC1 || rule == MTS_WEIGHTED || rule == MTS_FRECHET || rule == MTS_TIMED_FRECHET ||
           rule == MTS_SUMMED_FRECHET;
}

/* Whether the rule sums over all paths (soft.h). Its values can fall and be negative, and it has no best path. */
MTS_INLINE bool is_soft(mts_rule rule) { return !MTS_FLOAT32 && (rule == MTS_SOFT || rule == MTS_GAK); }

MTS_INLINE bool has_second(mts_rule rule) { return rule == MTS_MSM; }

MTS_INLINE bool has_earlier_cost(mts_rule rule) { return rule == MTS_TWE; }

MTS_INLINE bool has_lag(mts_rule rule) {
    return without_gaps(rule) == MTS_WEIGHTED || rule == MTS_TIMED_FRECHET || rule == MTS_SUMMED_FRECHET ||
           rule == MTS_TWE;
}

static inline double lag_term(const mts_elastic *s, int64_t offset, int64_t n, int64_t m) {
    int64_t lag = offset < 0 ? -offset : offset;
    if (without_gaps(s->rule) == MTS_WEIGHTED) return s->weights[2 * lag - mts_max(n, m)];
    double time = s->alpha * (double)lag;
    return s->rule == MTS_TWE ? 2 * time : time * time;
}

/* Whether points may be passed over before any is matched, and at what cost each. */
MTS_INLINE bool has_border(mts_rule rule) { return rule == MTS_ERP || rule == MTS_EDIT; }

MTS_INLINE vec border_step(mts_rule rule, vec last) {
    return rule == MTS_ERP ? last : vec_all(has_border(rule) ? 1 : INFINITY);
}

/* symmetric2 counts a diagonal step twice, but the first cell once, so the value before that cell is minus its cost.
 * Otherwise it is 0. */
MTS_INLINE bool refunds_first_cost(mts_rule rule) { return rule == MTS_SYMMETRIC2; }

MTS_INLINE vec cost_first(mts_cost cost, vec difference) {
    return cost == MTS_SQUARED || cost == MTS_EUCLIDEAN ? difference * difference : vec_abs(difference);
}

MTS_INLINE vec cost_next(mts_cost cost, vec total, vec difference) {
    if (cost == MTS_SQUARED || cost == MTS_EUCLIDEAN) return vec_fma(difference, difference, total);
    return cost == MTS_MANHATTAN ? total + vec_abs(difference) : vec_max(total, vec_abs(difference));
}

MTS_INLINE vec cost_last(mts_cost cost, vec total) { return cost == MTS_EUCLIDEAN ? vec_sqrt(total) : total; }

MTS_INLINE vec plus_cost(variant v, const cell *c, vec value) {
    return v.single && v.cost == MTS_SQUARED ? vec_fma(c->difference, c->difference, value) : add_aside(c->cost, value);
}

/* MSM's split or merge: alpha, plus how far a point lies outside the interval between its predecessor and a point
 * `gap` behind it. `direction` is the sign of its step from the predecessor, and `most` is alpha plus that step's size.
 */
MTS_INLINE vec split_cost(vec alpha, vec gap, vec direction, vec most) {
    return vec_max(vec_min(vec_fma(gap, direction, alpha), most), alpha);
}

/* `up` is the last to be known, so it comes last in each minimum. */
MTS_INLINE vec compared_value(variant v, const cell *c) {
    switch (without_gaps(v.rule)) {
    case MTS_SYMMETRIC1: return plus_cost(v, c, c->least);
    case MTS_SYMMETRIC2: return vec_min(vec_fma(c->cost, vec_all(2), c->diagonal), c->cost + vec_min(c->left, c->up));
    case MTS_WEIGHTED: return vec_fma(c->cost, c->lag, c->least);
    case MTS_FRECHET: return vec_max(c->cost, c->least);
    case MTS_TIMED_FRECHET: return vec_max(plus_cost(v, c, c->lag), c->least);
    case MTS_SUMMED_FRECHET: return vec_sqrt(plus_cost(v, c, c->lag)) + c->least;
    case MTS_EDIT: /* points within alpha (squared) match; substituting others costs beta, and a gap 1 */
        return vec_min(c->diagonal + (vec)((c->cost > c->alpha) & (vec_mask)c->beta), vec_min(c->left, c->up) + 1);
    case MTS_ERP: /* a point's last number is its distance from the gap value */
        return vec_min(vec_min(add_aside(c->diagonal, c->cost), add_aside(c->left, c->y_last)), c->up + c->x_last);
    case MTS_MSM: /* a point is followed by its direction and its dearest split */
        return vec_min(vec_min(add_aside(c->diagonal, c->cost),
                               add_aside(c->left, split_cost(c->alpha, -c->difference, c->y_second, c->y_last))),
                       c->up + split_cost(c->alpha, c->difference, c->x_second, c->x_last));
    case MTS_TWE: /* a point is followed by the one before it, and by the cost of deleting it */
        return vec_min(vec_min(c->diagonal + (c->cost + c->earlier_cost + c->lag), add_aside(c->left, c->y_last)),
                       c->up + c->x_last);
    case MTS_AMERCED: /* a step off the diagonal costs alpha more */
        return plus_cost(v, c, vec_min(c->diagonal, add_aside(vec_min(c->left, c->up), c->alpha)));
    case MTS_SOFT: /* alpha turns a cost into a power of 2, and beta turns the last logarithm back */
    case MTS_GAK: BY_REAL(return soft_cell(v.rule == MTS_GAK, c->cost * c->alpha, c->diagonal, c->up, c->left), break);
    case MTS_AROW:
    case MTS_WEIGHTED_AROW:
    case MTS_AMERCED_AROW:
    case MTS_PATTERN: break; /* it has a kernel of its own, and is no variant */
    }
    __builtin_trap();
}

/* The lanes whose cell is not blank. */
MTS_INLINE flags is_compared(variant v, const cell *c) {
    return v.single ? finite_lanes(c->difference) : present_lanes(c->cost);
}

/* The cell's value as the cells below and beside it see it. A cost of NaN is replaced, and not its result, because the
 * recurrence does not wait for the cost. */
MTS_INLINE vec sideways_value(variant v, const cell *c) {
#if VEC_BYTES == 64 && !MTS_FLOAT32 /* where one instruction adds and replaces */
    if (v.rule == MTS_AROW && !v.single)
        return _mm512_mask_add_pd(vec_all(INFINITY), is_compared(v, c), c->cost, c->least);
#endif
    cell own = *c;
    if (takes_gaps(v.rule) && !v.single) own.cost = where(is_compared(v, c), c->cost, vec_all(INFINITY));
    return compared_value(v, &own);
}

MTS_INLINE vec cell_value(variant v, const cell *c) {
    vec value = sideways_value(v, c);
    return takes_gaps(v.rule) ? where(is_compared(v, c), value, c->diagonal) : value;
}

/* Which predecessor gives `value`: the diagonal before the one above, and that before the one on the left. Bit l says
 * that lane l came diagonally, and bit `apart` + l that it came from above. */
MTS_INLINE uint64_t step_taken(variant v, const cell *c, vec value, int apart) {
    cell diagonal = *c, up = *c;
    diagonal.up = diagonal.left = up.diagonal = up.left = vec_all(INFINITY);
    diagonal.least = c->diagonal, up.least = c->up;
    return vec_equal_bits(cell_value(v, &diagonal), value) | (uint64_t)vec_equal_bits(cell_value(v, &up), value)
                                                                 << apart;
}

/* Move (i, j) to its predecessor, given the bits of step_taken with the cell's own lane lowest. A path that leaves by
 * the border of the table follows it to (0, 0), and `step` is then not read. */
#define STEP_BACK(i, j, step, apart)                                                                                   \
    do {                                                                                                               \
        unsigned bits = !(i) ? 0 : !(j) ? 1u << (apart) : (unsigned)(step);                                            \
        (i) -= (bits | bits >> (apart)) & 1;                                                                           \
        (j) -= (bits | ~bits >> (apart)) & 1;                                                                          \
    } while (0)

static inline double norm_divisor(mts_norm norm, int64_t n, int64_t m) {
    switch (norm) {
    case MTS_NO_NORM: break;
    case MTS_NORM_N: return (double)n;
    case MTS_NORM_M: return (double)m;
    case MTS_NORM_SUM: return (double)(n + m);
    case MTS_NORM_LONGER: return (double)mts_max(n, m);
    }
    return 1;
}

/* From the value of the last cell to the distance. */
static inline double finished(const mts_elastic *s, double value, int64_t n, int64_t m) {
#if !MTS_FLOAT32
    if (is_soft(s->rule)) return s->beta * soft_logarithm(value);
#endif
    if (s->normalize) value /= norm_divisor(s->norm, n, m);
    return s->root ? sqrt(value) : value;
}

#endif
