"""Motifs and discords by plain loops over all pairs of windows, written from their definitions."""

import numpy as np


def windows_of(x, length, normalize):
    """(window, time, channel)"""
    x = x.reshape(len(x), -1)
    if normalize == "channels":
        x = (x - np.nanmean(x, axis=0)) / np.nanstd(x, axis=0)
    windows = np.array([x[i : i + length] for i in range(len(x) - length + 1)])
    if normalize == "windows":
        windows = (windows - windows.mean(axis=1, keepdims=True)) / windows.std(axis=1, keepdims=True)
    return windows


def all_distances(x, length, normalize, radius=0, subset=None):
    """The matrix of all pairs under DTW, which with a radius of 0 is the Euclidean distance; infinite beside NaN."""
    windows = windows_of(x, length, normalize)
    if subset:
        each = np.linalg.norm(windows[:, None] - windows[None], axis=2)
        return np.sort(np.nan_to_num(each, nan=np.inf), axis=2)[:, :, :subset].mean(axis=2)
    above = {-1: 0.0}
    for s in range(length):
        row = {}
        for t in range(max(0, s - radius), min(length, s + radius + 1)):
            cost = sum(np.subtract.outer(windows[:, s, c], windows[:, t, c]) ** 2 for c in range(windows.shape[2]))
            best = np.minimum(np.minimum(above.get(t - 1, np.inf), above.get(t, np.inf)), row.get(t - 1, np.inf))
            row[t] = cost + best
        above = row
    return np.where(np.isnan(above[length - 1]), np.inf, np.sqrt(above[length - 1]))


def overlapping(start, length):
    return slice(max(0, start - length + 1), start + length)


def neighbors(D, length, rank):
    distances, positions = np.empty(len(D)), np.empty(len(D), int)
    for i, row in enumerate(D.copy()):
        j = i
        for _ in range(rank):
            row[overlapping(j, length)] = np.inf
            j = row.argmin()
        distances[i], positions[i] = row[j], j
    return distances, positions


def discords(D, length, k, rank=1):
    """(start, neighbour, distance) of each"""
    distances, positions = neighbors(D, length, rank)
    left, found = np.where(np.isfinite(distances), distances, -1), []
    while len(found) < k and left.max() > 0:
        i = left.argmax()
        found.append((i, positions[i], distances[i]))
        left[overlapping(i, length)] = -1
    return found


def scores(D, length, rank=1):
    distances = neighbors(D, length, rank)[0]
    holding = (distances[max(0, t - length + 1) : t + 1] for t in range(len(D) + length - 1))
    return np.array([own[own < np.inf].mean() if (own < np.inf).any() else np.nan for own in holding])


def motifs(D, length, k, most):
    """(motif, start, distance) of each occurrence"""
    free, found, starts = np.isfinite(np.diag(D)), [], np.arange(len(D))
    for motif in range(k):
        pairs = np.where(np.outer(free, free) & (starts[:, None] + length <= starts), D, np.inf)
        first, second = np.unravel_index(pairs.argmin(), D.shape)
        if pairs[first, second] == np.inf:
            break
        row, count = D[first], 0
        limit = min(2 * row[second], (row[second] + np.median(row[free])) / 2)
        for start in [first, second, *np.argsort(row, kind="stable")]:
            if free[start] and count < most and (count < 2 or row[start] <= limit):
                found.append((motif, start, row[start]))
                free[overlapping(start, length)], count = False, count + 1
    return found
