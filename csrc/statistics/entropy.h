/* The Shannon entropy of the spectrum of an autoregression fitted by Burg's method (Goerg 2013). */
#ifndef MTS_STATISTICS_ENTROPY_H
#define MTS_STATISTICS_ENTROPY_H

#include "autoregression.h"
#include "circle.h"
#include "moments.h"

/* The chosen order, with its reflection coefficients. The recursion ends at the first order that leaves no more than
 * the share `predictable` of the variance, and that order is the choice; with a share of 0 there is none, -1. */
static int64_t burg(const sample *s, double predictable, double *reflections, uintptr_t space) {
    int64_t n = s->n, highest = highest_order(n);
    double *forward = take_doubles(&space, n), *backward = take_doubles(&space, n), errors[MOST_ORDERS] = {1}, k = 0;
    memcpy(forward, s->u, (n + SPARE) * sizeof(double));
    memcpy(backward, s->u, (n + SPARE) * sizeof(double));
    for (int64_t p = 1; p <= highest; p++) {
        /* At order p, forward[t] is the error at time t + p - 1 and backward[t] the one that meets it. */
        vec reflection = vec_all(-k), cross = {0}, ahead = {0}, behind = {0}, time = vec_count(0);
        for (int64_t t = 0; t < n - p; t += VEC_WIDTH, time += VEC_WIDTH) {
            vec f = vec_fma(reflection, vec_load(backward + t + 1), vec_load(forward + t + 1));
            vec b = vec_fma(reflection, vec_load(forward + t), vec_load(backward + t));
            f = vec_where(time < (double)(n - p), f), b = vec_where(time < (double)(n - p), b);
            vec_store(forward + t, f), vec_store(backward + t, b);
            cross = vec_fma(f, b, cross), ahead = vec_fma(f, f, ahead), behind = vec_fma(b, b, behind);
        }
        double total = vec_sum(ahead + behind);
        k = reflections[p] = total > 0 || predictable == 0 ? 2 * vec_sum(cross) / total : 0;
        errors[p] = errors[p - 1] * (1 - k * k);
        if (!(errors[p] > predictable)) return predictable > 0 ? p : -1;
    }
    return akaike_order(errors, highest, n);
}

/* In [0, 1], or NaN if Burg's method gives no order. Borrows three arrays. */
static double spectral_entropy(const sample *s, double predictable, uintptr_t space) {
    double reflections[MOST_ORDERS], filter[MOST_ORDERS];
    int64_t order = burg(s, predictable, reflections, space), half = (s->n + 1) / 2;
    if (order <= 0) return order ? NAN : 1;
    build_filter(reflections, order, filter);
    double *spectrum = take_doubles(&space, half + 1);
    evaluate_on(make_arc(PI / half, half + 1, &space), filter, order, true, spectrum);
    /* Every frequency but 0 stands for its negative too. */
    vec sum = {0}, entropy = {0}, floor = vec_all(larger(predictable * predictable, 1e-280));
    for (int64_t j = 0; j <= half; j += VEC_WIDTH) {
        vec density = vec_where(vec_count(j) <= (double)half, 1 / vec_max(vec_load(spectrum + j), floor));
        vec_store(spectrum + j, density);
        sum += density;
    }
    double scale = 0.999 / (2 * vec_sum(sum) - spectrum[0]), prior = 0.001 / (2 * half + 1);
    for (int64_t j = 0; j <= half; j += VEC_WIDTH) {
        vec share = vec_load(spectrum + j) * scale + prior;
        entropy -= vec_where(vec_count(j) <= (double)half, share * vec_log(share));
    }
    double at_zero = spectrum[0] * scale + prior;
    return smaller(1, (2 * vec_sum(entropy) + at_zero * log(at_zero)) / log((double)s->n));
}

#endif
