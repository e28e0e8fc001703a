/* Maharaj's statistic: the Wald test that two seemingly unrelated VARs have the same coefficients.
 *
 * Each series arrives factorised as [lags, values] = [Q, U] [[R, H], [0, S]], with q = d * order lags. Let C = Qx'Qy,
 * K = Ux'Uy, Tx'Tx = I - KK' and Ty'Ty = I - K'K. In the coordinates X = Rx (coefficients - OLS) (Tx Sx)^-1, and
 * likewise Y, the generalised sum of squares is N times
 *
 *     |X|^2 + |Y|^2 + 2 <X, C Y F> - 2 <X, rx> - 2 <Y, ry>,    F = -Ty K' Tx^-1,
 *     rx = -Qx'Uy K' Tx^-1,    ry = -Qy'Ux K Ty^-1,
 *
 * and equal coefficients mean X - A Y B + (Hx - A Hy) (Tx Sx)^-1 = 0, with A = Rx Ry^-1 and B = Ty Sy (Tx Sx)^-1. The
 * statistic is what that constraint adds to the minimum. It takes two solves of order qd where the textbook form takes
 * one of order 2qd, and it is evaluated as a sum of squares, so the error of the last solve enters only squared. */
#include <string.h>

#include "products.h"
#include "var.h"

#define SINGULAR_RESIDUALS 1e-11 /* 1 - the squared correlation of the two series' residuals */
#define SINGULAR_PIVOT 1e-14

enum { PANEL = 4, TEMPORARIES = 64 };

typedef struct {
    double *values;
    int64_t rows, cols, row_step, col_step;
} matrix;

#define AT(m, i, j) ((m).values[(i) * (m).row_step + (j) * (m).col_step])

MTS_INLINE matrix transposed(matrix m) { return (matrix){m.values, m.cols, m.rows, m.col_step, m.row_step}; }

MTS_INLINE matrix part(const double *square, int64_t side, int64_t i, int64_t rows, int64_t j, int64_t cols) {
    return (matrix){(double *)square + i * side + j, rows, cols, side, 1};
}

/* Every result is a new matrix, taken from `*pool`. */
MTS_INLINE matrix diagonal(double **pool, int64_t rows, int64_t cols, double value) {
    matrix m = {*pool, rows, cols, cols, 1};
    *pool += rows * cols;
    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = 0; j < cols; j++) AT(m, i, j) = i == j ? value : 0;
    return m;
}

MTS_INLINE matrix times(double **pool, matrix a, matrix b) {
    matrix m = {*pool, a.rows, b.cols, b.cols, 1};
    *pool += a.rows * b.cols;
    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t j = 0; j < b.cols; j++) {
            double sum = 0;
            for (int64_t k = 0; k < a.cols; k++) sum += AT(a, i, k) * AT(b, k, j);
            AT(m, i, j) = sum;
        }
    return m;
}

MTS_INLINE matrix between(double **pool, matrix left, matrix middle, matrix right) {
    return times(pool, times(pool, left, middle), right);
}

/* a += factor * b */
MTS_INLINE matrix add(matrix a, double factor, matrix b) {
    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t j = 0; j < a.cols; j++) AT(a, i, j) += factor * AT(b, i, j);
    return a;
}

MTS_INLINE double inner(matrix a, matrix b) {
    double sum = 0;
    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t j = 0; j < a.cols; j++) sum += AT(a, i, j) * AT(b, i, j);
    return sum;
}

/* Overwrite the lower triangle with its Cholesky factor L; further rows b become L^-1 b. A pivot must exceed `least`
 * times its diagonal entry, or `least` itself if that is more. */
MTS_INLINE bool cholesky(matrix m, double least, mts_worker *worker) {
    int64_t n = m.cols;
    for (int64_t first = 0; first < n; first += PANEL) {
        int64_t last = mts_min(first + PANEL, n);
        double bound[PANEL], *rows = m.values + first * n;
        for (int64_t j = first; j < last; j++) bound[j - first] = least * (AT(m, j, j) > 1 ? AT(m, j, j) : 1);
        if (first)
            add_products(&(mts_products){rows, rows, n, first, -1, rows + first, n}, m.rows - first, last - first,
                         false);
        if (n > 256 && mts_stopping(worker)) return false;
        for (int64_t j = first; j < last; j++) {
            for (int64_t k = first; k < j; k++)
                for (int64_t i = j; i < m.rows; i++) AT(m, i, j) -= AT(m, i, k) * AT(m, j, k);
            if (!(AT(m, j, j) > bound[j - first])) return false;
            double reciprocal = 1 / sqrt(AT(m, j, j));
            for (int64_t i = j; i < m.rows; i++) AT(m, i, j) *= reciprocal;
        }
    }
    return true;
}

/* The upper triangle T with T'T = I - kk', and its inverse. */
MTS_INLINE bool complement(double **pool, matrix k, matrix *root, matrix *inverse, mts_worker *worker) {
    int64_t d = k.rows;
    matrix square = times(pool, k, transposed(k));
    matrix lower = add(diagonal(pool, d, d, 1), -1, square);
    *inverse = diagonal(pool, d, d, 1); /* it follows `lower` in memory, as further rows */
    *root = transposed(lower);
    if (!cholesky((matrix){lower.values, 2 * d, d, d, 1}, SINGULAR_RESIDUALS, worker)) return false;
    for (int64_t i = 0; i < d; i++)
        for (int64_t j = i + 1; j < d; j++) AT(lower, i, j) = 0;
    return true;
}

/* Overwrite `rhs` with the Y for which Y + sign * (the sum of left[t] Y right[t]') = rhs, a definite system. */
MTS_INLINE bool solve(double *space, int terms, double sign, const matrix *left, const matrix *right, matrix rhs,
                      mts_worker *worker) {
    int64_t q = rhs.rows, d = rhs.cols, n = q * d;
    matrix system = {space, n + 1, n, n, 1};
    for (int64_t i = 0; i < q; i++)
        for (int64_t a = 0; a < d; a++) {
            double *restrict row = space + (i * d + a) * n;
            for (int64_t j = 0; j <= i; j++)
                for (int64_t b = 0; b < d; b++) {
                    double sum = 0;
                    MTS_EACH (t, terms) sum += AT(left[t], i, j) * AT(right[t], a, b);
                    row[j * d + b] = sign * sum;
                }
            for (int64_t c = (i + 1) * d; c < mts_min((i + 1) * d + PANEL, n); c++) row[c] = 0;
            row[i * d + a] += 1;
        }
    double *y = space + n * n;
    memcpy(y, rhs.values, (size_t)n * sizeof(double));
    if (!cholesky(system, SINGULAR_PIVOT, worker)) return false;
    for (int64_t i = n - 1; i >= 0; i--) {
        double value = rhs.values[i] = y[i] / AT(system, i, i);
        for (int64_t j = 0; j < i; j++) y[j] -= value * AT(system, i, j);
    }
    return true;
}

typedef struct {
    const double *basis, *triangle, *inverse;
} fit;

MTS_INLINE double statistic(int64_t d, int64_t q, int64_t rows, fit x, fit y, mts_worker *worker) {
    int64_t m = q + d;
    double *next = worker->scratch, **pool = &next, *space = next + TEMPORARIES * m * m;
    double *cross = diagonal(pool, m, m, 0).values;
    add_products(&(mts_products){x.basis, y.basis, rows, rows, 1, cross, m}, m, m, false);
    matrix C = part(cross, m, 0, q, 0, q), K = part(cross, m, q, d, q, d), Ct = transposed(C);
    matrix Tx, Ty, Tx_inverse, Ty_inverse;
    if (!complement(pool, K, &Tx, &Tx_inverse, worker) || !complement(pool, transposed(K), &Ty, &Ty_inverse, worker))
        return NAN;

    /* The free minimum. G is -F; X and Y are held with the opposite sign, as are rx and ry. */
    matrix to_x = times(pool, transposed(K), Tx_inverse), G = times(pool, Ty, to_x), Gt = transposed(G);
    matrix X = times(pool, part(cross, m, 0, q, q, d), to_x);
    matrix Y = between(pool, transposed(part(cross, m, q, d, 0, q)), K, Ty_inverse);
    add(Y, 1, between(pool, Ct, X, Gt));
    matrix CtC = times(pool, Ct, C), GGt = times(pool, G, Gt);
    if (!solve(space, 1, -1, &CtC, &GGt, Y, worker)) return NAN;
    add(X, 1, between(pool, C, Y, G));

    /* How far it is from the constraint. */
    matrix whiten = times(pool, part(x.inverse, m, q, d, q, d), Tx_inverse);
    matrix A = times(pool, part(x.triangle, m, 0, q, 0, q), part(y.inverse, m, 0, q, 0, q)), At = transposed(A);
    matrix B = between(pool, Ty, part(y.triangle, m, q, d, q, d), whiten), Bt = transposed(B);
    matrix lead = add(times(pool, A, part(y.triangle, m, 0, q, q, d)), -1, part(x.triangle, m, 0, q, q, d));
    matrix gap = add(add(between(pool, A, Y, B), -1, X), -1, times(pool, lead, whiten));

    /* The cheapest step in Y, with the step in X that then closes the gap. */
    matrix AtC = times(pool, At, C), BGt = add(diagonal(pool, d, d, 0), -1, times(pool, B, Gt));
    matrix left[3] = {times(pool, At, A), AtC, transposed(AtC)}, right[3] = {times(pool, B, Bt), BGt, transposed(BGt)};
    matrix step = add(between(pool, At, gap, Bt), -1, between(pool, Ct, gap, Gt));
    if (!solve(space, 3, 1, left, right, step, worker)) return NAN;
    matrix coupled = between(pool, C, step, G);
    add(add(gap, -1, between(pool, A, step, B)), 1, coupled);
    return (double)rows * (inner(gap, gap) + (inner(step, step) - inner(coupled, coupled)));
}

static double pair(const mts_maharaj_job *job, int64_t i, int64_t j, mts_worker *worker) {
    int64_t d = job->channels, q = d * job->order, m = q + d, rows = job->length - job->order, size = job->length * d;
    /* A fixed order of the two series makes the result symmetric to the last bit. */
    int order = memcmp(job->a.values + i * size, job->b.values + j * size, (size_t)size * sizeof(double));
    if (!order) return 0;
    fit a = {job->a.bases + i * m * rows, job->a.triangles + i * m * m, job->a.inverses + i * m * m};
    fit b = {job->b.bases + j * m * rows, job->b.triangles + j * m * m, job->b.inverses + j * m * m};
    fit x = order < 0 ? a : b, y = order < 0 ? b : a;
    if (isnan(x.triangle[0]) || isnan(y.triangle[0])) return NAN;
    /* With the smallest sizes known at compile time, the loops over them disappear. */
    if (q == 1) return statistic(1, 1, rows, x, y, worker);
    if (d == 2 && q == 2) return statistic(2, 2, rows, x, y, worker);
    return statistic(d, q, rows, x, y, worker);
}

/* Cheap pairs go in square tiles, which reuse their series from cache. */
static int64_t tile_side(const mts_maharaj_job *job) {
    return job->channels * job->channels * job->order > 100 || job->length > 10000 ? 1 : 8;
}

static mts_status task(const void *argument, int64_t index, mts_worker *worker) {
    const mts_maharaj_job *job = argument;
    int64_t side = tile_side(job), across = mts_ceil_div(job->b.count, side);
    int64_t row = index / across * side, col = index % across * side;
    for (int64_t i = row; i < mts_min(row + side, job->a.count); i++)
        for (int64_t j = job->upper ? mts_max(col, i + 1) : col; j < mts_min(col + side, job->b.count); j++)
            if (mts_max(job->a.orders[i], job->b.orders[j]) == job->order)
                job->out[i * job->b.count + j] = pair(job, i, j, worker);
    return MTS_OK;
}

mts_status MTS_SIMD(mts_maharaj)(const mts_run *run, const mts_maharaj_job *job) {
    int64_t side = tile_side(job), m = job->channels * (job->order + 1), n = job->channels * job->channels * job->order;
    size_t bytes = (size_t)(TEMPORARIES * m * m + (n + 1) * n) * sizeof(double);
    return mts_for(run, mts_ceil_div(job->a.count, side) * mts_ceil_div(job->b.count, side), bytes, task, job);
}
