"""The elastic distances as plain loops over a full table, written from their definitions."""

import math
from fractions import Fraction
from functools import partial
from itertools import product

import numpy as np

INF = math.inf

# name: (norm, {(rows, columns): [(weight, rows back, columns back), ...]})
C = (1, 0, 0)
PATTERNS = {
    "symmetric1": (None, {(1, 1): [C], (0, 1): [C], (1, 0): [C]}),
    "symmetric2": ("N+M", {(1, 1): [(2, 0, 0)], (0, 1): [C], (1, 0): [C]}),
    "symmetricP1": ("N+M", {(1, 2): [(2, 0, 1), C], (1, 1): [(2, 0, 0)], (2, 1): [(2, 1, 0), C]}),
    "symmetricP2": (
        "N+M",
        {(2, 3): [(2, 1, 2), (2, 0, 1), C], (1, 1): [(2, 0, 0)], (3, 2): [(2, 2, 1), (2, 1, 0), C]},
    ),
    "asymmetric": ("N", {(1, 0): [C], (1, 1): [C], (1, 2): [C]}),
    "asymmetricP0": ("N", {(0, 1): [], (1, 1): [C], (1, 0): [C]}),
    "typeIa": (None, {(2, 1): [(1, 1, 0)], (1, 1): [C], (1, 2): [(1, 0, 1)]}),
    "typeIVc": ("N", {(a, b): [(1, u, 0) for u in range(a)] for a in (1, 2, 3) for b in (1, 2, 3)}),
    "mori2006": ("M", {(2, 1): [(2, 1, 0), C], (1, 1): [(3, 0, 0)], (1, 2): [(3, 0, 1), (3, 0, 0)]}),
    "rigid": ("N", {(1, 1): [C]}),
}

COSTS = {
    "sqeuclidean": lambda p, q: ((p - q) ** 2).sum(),
    "euclidean": lambda p, q: math.dist(p, q),
    "manhattan": lambda p, q: abs(p - q).sum(),
    "chebyshev": lambda p, q: abs(p - q).max(),
    "cosine": lambda p, q: 1 - p @ q / math.sqrt(p @ p * (q @ q)),
    "correlation": lambda p, q: 1 - np.corrcoef(p, q)[0, 1],
    "abs_correlation": lambda p, q: 1 - abs(np.corrcoef(p, q)[0, 1]),
    "canberra": lambda p, q: (abs(p - q) / (abs(p) + abs(q))).sum(),
    "signed_canberra": lambda p, q: (abs(p - q) / abs(p + q)).sum(),
}


def allowed(i, j, n, m, window=None, max_slope=None, window_type=None):
    """Whether a path may visit the 0-based cell (i, j)."""
    if window_type == "sakoechiba":
        return abs(i - j) <= window
    if window_type == "slantedband":
        return abs(j + 1 - (i + 1) * m / n) <= window
    if window_type == "itakura":
        i, j = i + 1, j + 1
        return j < 2 * i and i <= 2 * j and i >= n - 1 - 2 * (m - j) and j > m - 1 - 2 * (n - i)
    if n > m:
        i, j, n, m = j, i, m, n
    shifted = [j - shift for shift in range(m - n + 1)]
    if window is not None and not any(abs(i - k) <= window for k in shifted):
        return False
    if max_slope is None:
        return True
    s, end = Fraction(str(max_slope)), n - 1
    return any(k <= s * i and i <= s * k and end - k <= s * (end - i) and end - i <= s * (end - k) for k in shifted)


def warp(cost, step_pattern="symmetric1", normalize=False, open_begin=False, open_end=False, **window):
    """DTW on a matrix of local costs."""
    norm, moves = PATTERNS[step_pattern]
    n, m = cost.shape
    g = np.full((n + open_begin, m), INF)
    if open_begin:
        cost = np.vstack([np.zeros(m), cost])
        g[0] = 0
    if not open_begin or step_pattern == "rigid":
        g[int(open_begin), 0] = cost[int(open_begin), 0]
    for i, j in product(range(open_begin, len(g)), range(m)):
        if allowed(i, j, len(g), m, **window):
            for (a, b), terms in moves.items():
                if i >= a and j >= b:
                    g[i, j] = min(g[i, j], g[i - a, j - b] + sum(w * cost[i - u, j - v] for w, u, v in terms))
    columns = np.arange(1, m + 1)
    normalised = g[-1] / {None: 1, "N": n, "M": columns, "N+M": n + columns}[norm]
    end = normalised.argmin() if open_end else m - 1
    return normalised[end] if normalize else g[-1, end]


def cost_matrix(x, y, cost="sqeuclidean"):
    return np.array([[COSTS[cost](p, q) for q in y] for p in x])


def dtw(x, y, cost="sqeuclidean", **options):
    total = warp(cost_matrix(x, y, cost), **options)
    return math.sqrt(total) if cost == "sqeuclidean" else total


def by_channel(distance):
    return lambda x, y, **options: sum(distance(x[:, [k]], y[:, [k]], **options) for k in range(x.shape[1]))


def ddtw(x, y, **window):
    def slopes(z):
        inner = [((z[t] - z[t - 1]) + (z[t + 1] - z[t - 1]) / 2) / 2 for t in range(1, len(z) - 1)]
        return np.array([inner[0], *inner, inner[-1]])

    return dtw(slopes(x), slopes(y), **window)


def wdtw(x, y, g=0.05, **window):
    lags = abs(np.subtract.outer(range(len(x)), range(len(y))))
    return math.sqrt(warp(cost_matrix(x, y) / (1 + np.exp(-g * (lags - max(len(x), len(y)) / 2))), **window))


def inverse_covariance(C):
    """The pseudo-inverse of the correlations, in the channels' units."""
    weights = np.diag([1 / math.sqrt(variance) if variance else 0 for variance in np.diag(C)])
    return weights @ np.linalg.pinv(weights @ C @ weights, 2.0 ** (-52 * 2 / 3)) @ weights


def mahalanobis_dtw(x, y, M=None, inverse=True, **options):
    matrices = [np.atleast_2d(np.cov(z.T)) for z in (x, y)] if M is None else [np.asarray(M)]
    Q = np.mean([inverse_covariance(c) if inverse else c for c in matrices], axis=0)
    return warp(np.array([[(p - q) @ Q @ (p - q) for q in y] for p in x]), **options)


def table(x, y, cell, x_border=None, y_border=None, **window):
    """The last cell of D[i, j] = cell(i, j, diagonal, up, left), with a border before the 0-based table."""
    D = np.full((len(x) + 1, len(y) + 1), INF)
    D[0, 0] = 0
    if x_border is not None:
        D[1:, 0], D[0, 1:] = np.cumsum(x_border), np.cumsum(y_border)
    for i, j in product(range(len(x)), range(len(y))):
        if allowed(i, j, len(x), len(y), **window):
            D[i + 1, j + 1] = cell(i, j, D[i, j], D[i, j + 1], D[i + 1, j])
    return D[-1, -1]


def adtw(x, y, warp_penalty, **window):
    def cell(i, j, diagonal, up, left):
        return ((x[i] - y[j]) ** 2).sum() + min(diagonal, up + warp_penalty, left + warp_penalty)

    return math.sqrt(table(x, y, cell, **window))


def soft_minimum(cost, gamma, **window):
    def cell(i, j, *before):
        least = min(before)
        return cost[i, j] + least - gamma * math.log(sum(math.exp((least - value) / gamma) for value in before))

    return table(cost, cost.T, cell, **window)


def soft_value(x, y, gamma, **window):
    return soft_minimum(cost_matrix(x, y), gamma, **window)


def soft_gradient(x, y, gamma, **window):
    """The mean of the gradients of all paths, listed one by one, with the weights exp(-cost / gamma)."""
    cost, gradient = cost_matrix(x, y), np.zeros(x.shape)
    paths = {(0, 0): [[(0, 0)]]}
    for i, j in list(product(range(len(x)), range(len(y))))[1:]:
        before = [path for cell in [(i - 1, j - 1), (i - 1, j), (i, j - 1)] for path in paths.get(cell, [])]
        paths[i, j] = [[*path, (i, j)] for path in before] if allowed(i, j, len(x), len(y), **window) else []
    whole = paths[len(x) - 1, len(y) - 1]
    weights = np.exp([-sum(cost[cell] for cell in path) / gamma for path in whole])
    for path, weight in zip(whole, weights / weights.sum(), strict=True):
        i, j = np.transpose(path)
        np.add.at(gradient, i, 2 * weight * (x[i] - y[j]))
    return gradient


def divergence(value, x, y, window=None, max_slope=None):
    own = pair = {"window": window, "max_slope": max_slope}
    if gap := abs(len(x) - len(y)):
        own = {"window": None if window is None else window + 2 ** math.ceil(math.log2(gap))}
    return value(x, y, **pair) - (value(x, x, **own) + value(y, y, **own)) / 2


def soft_dtw(x, y, gamma, **window):
    return divergence(partial(soft_value, gamma=gamma), x, y, **window)


def gak(x, y, sigma, **window):
    def minus_log_kernel(x, y, **window):
        exponent = cost_matrix(x, y) / (2 * sigma**2)
        return soft_minimum(exponent + np.log(2 - np.exp(-exponent)), 1, **window)

    return divergence(minus_log_kernel, x, y, **window)


def frechet(x, y, time_scale=0, combine="max", **window):
    def cell(i, j, *before):
        cost = math.hypot(time_scale * (i - j), x[i, 0] - y[j, 0])
        return max(cost, min(before)) if combine == "max" else cost + min(before)

    return table(x, y, cell, **window)


def lcss(x, y, epsilon=1.0, **window):
    n, m = len(x), len(y)
    L = np.zeros((n + 1, m + 1))
    for i, j in product(range(n), range(m)):
        inside = allowed(i, j, n, m, **window)
        L[i + 1, j + 1] = max(L[i, j] + (inside and math.dist(x[i], y[j]) <= epsilon), L[i, j + 1], L[i + 1, j])
        if not inside and "max_slope" in window:  # a band limits the matches; a parallelogram, the whole path
            L[i + 1, j + 1] = -INF
    return (n + m - 2 * L[n, m]) / (n + m)


def edr(x, y, epsilon=0.25, **window):
    def cell(i, j, diagonal, up, left):
        return min(diagonal + (math.dist(x[i], y[j]) > epsilon), up + 1, left + 1)

    return table(x, y, cell, np.ones(len(x)), np.ones(len(y)), **window) / max(len(x), len(y))


def erp(x, y, g=0.0, **window):
    x_gap, y_gap = (np.linalg.norm(z - g, axis=1) for z in (x, y))

    def cell(i, j, diagonal, up, left):
        return min(diagonal + math.dist(x[i], y[j]), up + x_gap[i], left + y_gap[j])

    return table(x, y, cell, x_gap, y_gap, **window)


def msm(x, y, c=1.0, **window):
    x, y = x[:, 0], y[:, 0]

    def split(new, a, b):
        return c if min(a, b) <= new <= max(a, b) else c + min(abs(new - a), abs(new - b))

    def cell(i, j, diagonal, up, left):
        return min(diagonal + abs(x[i] - y[j]), up + split(x[i], x[i - 1], y[j]), left + split(y[j], x[i], y[j - 1]))

    return table(x, y, cell, **window)


def twe(x, y, nu=0.001, lmbda=1.0, **window):
    px, py = (np.vstack([np.zeros(z.shape[1]), z]) for z in (x, y))

    def cell(i, j, diagonal, up, left):
        return min(
            diagonal + math.dist(x[i], y[j]) + math.dist(px[i], py[j]) + 2 * nu * abs(i - j),
            up + math.dist(x[i], px[i]) + nu + lmbda,
            left + math.dist(y[j], py[j]) + nu + lmbda,
        )

    return table(x, y, cell, **window)


DISTANCES = {
    "dtw": dtw,
    "dtw_independent": by_channel(dtw),
    "ddtw": ddtw,
    "wdtw": wdtw,
    "adtw": adtw,
    "mahalanobis_dtw": mahalanobis_dtw,
    "frechet": by_channel(frechet),
    "lcss": lcss,
    "edr": edr,
    "erp": erp,
    "msm": by_channel(msm),
    "twe": twe,
}
