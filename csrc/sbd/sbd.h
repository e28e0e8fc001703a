/* The peak of the cross-correlation of each pair of series, from their spectra. */
#ifndef MTS_SBD_H
#define MTS_SBD_H

#include "dispatch.h"

/* The real FFTs of series padded with zeros to 2 * half samples: count x (half + 1) x channels complex numbers. */
typedef struct {
    const double *values;
    const int64_t *lengths; /* each at most `half` */
    int64_t count;
} mts_spectra;

typedef struct {
    mts_spectra a, b;
    int64_t half, channels; /* half is a power of two */
    const double *roots;    /* exp(i pi k / half) for k < 2 * half, as complex numbers */
    double *peaks;          /* a.count x b.count: the largest sum over t and channels of a[t + lag] * b[t] */
    int64_t *lags;          /* where the peaks are; may be NULL */
    bool upper;             /* only entries right of the diagonal are wanted */
} mts_peaks_job;

MTS_DECLARE(mts_status, mts_correlation_peaks, const mts_run *run, const mts_peaks_job *job);

static inline mts_status mts_correlation_peaks(const mts_run *run, const mts_peaks_job *job) {
    return MTS_PICK(mts_correlation_peaks, run->isa)(run, job);
}

#endif
