/* The peak of the cross-correlation of each pair of series, from their spectra. */
#ifndef MTS_SBD_H
#define MTS_SBD_H

#include "dispatch.h"

/* Lags at which the series do not overlap hold only rounding noise, far below this. */
#define CLEARLY_POSITIVE 1e-9

enum { MTS_LONG_HALF = 4096 }; /* from here on, a panel of pairs outgrows the cache */
enum { MTS_LEAST_HALF = 64 };  /* the smallest transform that fills the widest lanes by itself */

/* The real FFTs of series padded with zeros to 2 * half samples, each (half + 1) x channels complex numbers. */
typedef struct {
    const double *values;
    const int64_t *lengths; /* each at most `half` */
    int64_t count;
} mts_spectra;

typedef struct {
    mts_spectra a, b;
    int64_t half, channels; /* half is a power of two */
    int64_t stride;         /* the doubles from one series to the next */
    const double *roots;    /* exp(i pi k / half) for k < 2 * half, as complex numbers */
    double *peaks;          /* a.count x b.count: the largest sum over t and channels of a[t + lag] * b[t] */
    int64_t *lags;          /* where the peaks are; may be NULL */
    bool upper;             /* only entries right of the diagonal are wanted */
} mts_peaks_job;

MTS_DECLARE(mts_status, mts_correlation_peaks, const mts_run *run, const mts_peaks_job *job);
MTS_DECLARE(mts_status, mts_long_peaks, const mts_run *run, const mts_peaks_job *job);
/* The (series, group, frequency, channel) spectra of series padded to 2 * half samples, where half is a power of two
 * and at least MTS_LEAST_HALF. `roots` is as in the job. */
MTS_DECLARE(mts_status, mts_real_spectra, const mts_run *run, const mts_series *series, int64_t groups, int64_t half,
            const double *roots, double *out);
#define mts_real_spectra(...) MTS_CALL(mts_real_spectra, __VA_ARGS__)

/* Each series at norm 1, as a whole if `groups` is 1 and otherwise channel by channel; `zero` marks the groups that are
 * all zero. `out` may be the series' own values. */
mts_status mts_unit_norm(const mts_run *run, const mts_series *series, int64_t groups, double *out, uint8_t *zero);

static inline mts_status mts_correlation_peaks(const mts_run *run, const mts_peaks_job *job) {
    if (job->half >= MTS_LONG_HALF) return MTS_PICK(mts_long_peaks, run->isa)(run, job);
    return MTS_PICK(mts_correlation_peaks, run->isa)(run, job);
}

#endif
