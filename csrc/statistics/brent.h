/* Brent's (1973) minimiser by golden sections and parabolas. The caller drives it, so searches can run side by side:
 * evaluate the function at `trial`, and go on while `brent_advance` says so. */
#ifndef MTS_STATISTICS_BRENT_H
#define MTS_STATISTICS_BRENT_H

#include "vectors.h"

typedef struct {
    double at, value;
} probe;

typedef struct {
    double low, high, trial;
    double golden, relative, absolute; /* the fraction of a golden step, and the tolerance */
    probe best, second, third;
    double step, memory;
    int evaluations;
} brent;

static void brent_record(brent *b, probe now) {
    if (b->evaluations++ == 0) {
        b->best = b->second = b->third = now;
    } else if (now.value <= b->best.value) {
        *(now.at >= b->best.at ? &b->low : &b->high) = b->best.at;
        b->third = b->second, b->second = b->best, b->best = now;
    } else {
        *(now.at < b->best.at ? &b->low : &b->high) = now.at;
        if (now.value <= b->second.value || b->second.at == b->best.at)
            b->third = b->second, b->second = now;
        else if (now.value <= b->third.value || b->third.at == b->best.at || b->third.at == b->second.at)
            b->third = now;
    }
}

/* Take the function's value at `trial`, and say whether there is a new trial. */
static bool brent_advance(brent *b, double value) {
    brent_record(b, (probe){b->trial, value});
    double x = b->best.at, middle = (b->low + b->high) / 2, tolerance = b->relative * fabs(x) + b->absolute;
    if (fabs(x - middle) <= 2 * tolerance - (b->high - b->low) / 2 || b->evaluations == 100) return false;
    double r = (x - b->second.at) * (b->best.value - b->third.value);
    double q = (x - b->third.at) * (b->best.value - b->second.value);
    double step = ((x - b->third.at) * q - (x - b->second.at) * r) / (2 * (r - q)), vertex = x + step;
    if (fabs(b->memory) > tolerance && fabs(step) < fabs(b->memory) / 2 && vertex > b->low && vertex < b->high) {
        bool at_edge = vertex - b->low < 2 * tolerance || b->high - vertex < 2 * tolerance;
        b->memory = b->step, b->step = !at_edge ? step : x < middle ? tolerance : -tolerance;
    } else {
        b->memory = (x >= middle ? b->low : b->high) - x, b->step = b->golden * b->memory;
    }
    b->trial = x + (fabs(b->step) >= tolerance ? b->step : copysign(tolerance, b->step));
    return true;
}

#endif
