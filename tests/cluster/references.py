"""Slow and obvious versions of what is tested here. Nothing is imported from the library."""

import numpy as np


def z_normalize(x):
    constant = np.ptp(x, axis=0) == 0
    return np.where(constant, 0, (x - x.mean(axis=0)) / np.where(constant, 1, x.std(axis=0)))


def correlations(x, y):
    """For each shift s at which the series overlap, the sum of x[t + s] · y[t]."""
    return {s: sum(x[t + s] @ y[t] for t in range(len(y)) if 0 <= t + s < len(x)) for s in range(1 - len(y), len(x))}


def sbd(x, y, standardize=True, independent=False):
    if independent:
        return np.mean([sbd(x[:, [j]], y[:, [j]], standardize) for j in range(x.shape[1])])
    if standardize:
        x, y = z_normalize(x), z_normalize(y)
    if not x.any() or not y.any():
        return float(x.any() or y.any())
    return 1 - max(correlations(x, y).values()) / np.linalg.norm(x) / np.linalg.norm(y)


def extracted_shape(members, centre):
    shifted = np.zeros((len(members), *centre.shape))
    for row, x in zip(shifted, map(z_normalize, members), strict=True):
        by_shift = correlations(z_normalize(centre), x)
        s = max(by_shift, key=by_shift.get)
        for t in range(max(s, 0), min(len(centre), len(x) + s)):
            row[t] = x[t - s] / np.linalg.norm(x)
    shifted -= shifted.mean(axis=1, keepdims=True)
    shapes = []
    for channel in shifted.transpose(2, 0, 1):
        shape = np.linalg.svd(channel)[2][0]
        shapes.append(shape * np.sign(shape @ channel.sum(axis=0)))
    return z_normalize(np.column_stack(shapes))


def pam(D, k):
    """The medoids, for a square matrix without ties whose rows are the queries."""

    def cost(medoids):
        return D[:, medoids].min(axis=1).sum()

    def others(medoids):
        return [c for c in range(len(D)) if c not in medoids]

    medoids = []
    for _ in range(k):
        medoids = min(([*medoids, c] for c in others(medoids)), key=cost)
    while True:
        swapped = min(([*medoids[:i], c, *medoids[i + 1 :]] for i in range(k) for c in others(medoids)), key=cost)
        if cost(swapped) >= cost(medoids):
            return sorted(medoids)
        medoids = swapped


def dunn(D, labels):
    same = labels[:, None] == labels
    return D[~same].min() / D[same].max()


def lloyd(X, centres, iterations):
    """Under the sum over channels of the Euclidean distance: labels and centres."""

    def nearest(centres):
        return np.linalg.norm(X[:, None] - centres, axis=2).sum(axis=2).argmin(axis=1)

    for _ in range(iterations):
        labels = nearest(centres)
        centres = np.stack([X[labels == j].mean(axis=0) for j in range(len(centres))])
    return nearest(centres), centres
