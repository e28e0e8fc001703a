#include "direct.h"

#define WINDOWS_A_TASK 64
/* Squares that sum to less have lost digits by underflow. Callers scale their values up, so this is as good as flat. */
#define LEAST_SQUARES 0x1p-930

static mts_status describe(const void *argument, int64_t task, mts_worker *worker) {
    const mts_windows *w = argument;
    for (int64_t c = 0; c < w->width; c++)
        for (int64_t i = task * WINDOWS_A_TASK; i < mts_min((task + 1) * WINDOWS_A_TASK, w->count); i++) {
            window a = {.x = samples_of(w, c, i)};
            MTS_EACH (pass, 2) a.centre += sum_of(DEVIATIONS, a, a, w->length) / w->length;
            double squares = sum_of(PRODUCTS, a, a, w->length);
            w->centres[c * w->count + i] = a.centre;
            w->squares[c * w->count + i] = isnan(squares) ? INFINITY : squares < LEAST_SQUARES ? 0 : squares;
        }
    return MTS_OK;
}

mts_status MTS_SIMD(mts_describe_windows)(const mts_run *run, const mts_windows *windows) {
    return mts_for(run, mts_ceil_div(windows->count, WINDOWS_A_TASK), 0, describe, windows);
}

typedef struct {
    const mts_profile_job *job;
    double *scores;
    uint8_t *chosen;
} scoring;

/* Flag the `count` nearest channels, whose distances `ranked` begins with. Of equal ones the earlier are taken. */
static void choose(int64_t width, const double *distances, const double *ranked, int64_t count, uint8_t *chosen) {
    double last = key_of(ranked[count - 1]);
    int64_t tied = 0;
    for (int64_t c = 0; c < count; c++) tied += key_of(ranked[c]) == last;
    for (int64_t c = 0; c < width; c++) {
        double key = key_of(distances[c]);
        chosen[c] = key < last || (key == last && tied-- > 0);
    }
}

static mts_status score(const void *argument, int64_t task, mts_worker *worker) {
    const scoring *out = argument;
    const mts_profile_job *job = out->job;
    int64_t width = job->rows.width, each = job->sizes * job->k;
    int64_t stop = mts_min((task + 1) * WINDOWS_A_TASK, job->rows.count * each);
    double *ranked = worker->scratch, *distances = ranked + width, *scores = distances + width;
    int64_t scored_row = -1, scored_column = -1; /* subsets of several sizes often have one neighbour */
    for (int64_t at = task * WINDOWS_A_TASK; at < stop; at++) {
        int64_t row = at / each, size = at % each / job->k, column = job->of_rows.positions[at];
        if (column >= 0 && (row != scored_row || column != scored_column))
            score_directly(job, scored_row = row, scored_column = column, ranked, distances, scores);
        out->scores[at] = column >= 0 ? scores[size] : INFINITY;
        job->of_rows.keys[at] = key_of(out->scores[at]);
        if (out->chosen && column >= 0) choose(width, distances, ranked, job->subset + size, out->chosen + at * width);
    }
    return MTS_OK;
}

mts_status MTS_SIMD(mts_score_neighbors)(const mts_run *run, const mts_profile_job *job, double *scores,
                                         uint8_t *chosen) {
    int64_t tasks = mts_ceil_div(job->rows.count * job->sizes * job->k, WINDOWS_A_TASK);
    return mts_for(run, tasks, 3 * job->rows.width * sizeof(double), score, &(scoring){job, scores, chosen});
}

typedef struct {
    const mts_profile_job *job;
    const int64_t *rows, *columns;
    int64_t count;
    double *out;
} pairs;

static mts_status compare(const void *argument, int64_t task, mts_worker *worker) {
    const pairs *p = argument;
    int64_t width = p->job->rows.width;
    for (int64_t i = task * WINDOWS_A_TASK; i < mts_min((task + 1) * WINDOWS_A_TASK, p->count); i++)
        for (int64_t c = 0; c < width; c++)
            p->out[i * width + c] =
                p->columns[i] < 0 ? INFINITY : squared_distance(p->job, c, p->rows[i], p->columns[i]);
    return MTS_OK;
}

mts_status MTS_SIMD(mts_squared_distances)(const mts_run *run, const mts_profile_job *job, const int64_t *rows,
                                           const int64_t *columns, int64_t count, double *out) {
    return mts_for(run, mts_ceil_div(count, WINDOWS_A_TASK), 0, compare, &(pairs){job, rows, columns, count, out});
}
