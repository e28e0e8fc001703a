"""FLUSS (Gharghabi et al. 2017), the baseline for changes of shape."""

from __future__ import annotations

import numpy as np

from mlmts_c._utils.types import Floats, Ints
from mlmts_c.cycles.evidence import Change, Track
from mlmts_c.cycles.joins import Join, Rules

WINDOW = 20  # samples, where there is no period
DITHER = 1e-4  # of a channel's usual deviation: noise that picks among equal windows, such as flat ones, at random
EXCLUSION = 5  # windows


def corrected_arc_curve(neighbours: Ints) -> Floats:
    """The links that cross each split from 1 to n - 1, over those expected, up to 1."""
    n, own = len(neighbours), np.arange(len(neighbours))
    first, last = np.minimum(own, neighbours), np.maximum(own, neighbours)
    crossing = np.cumsum(np.bincount(first, minlength=n) - np.bincount(last, minlength=n))[:-1]
    return np.minimum(crossing / (2 * own[1:] * (n - own[1:]) / n), 1)


def fluss(track: Track, length: int, count: int, min_length: int | None) -> list[Change]:
    """The `count` lowest points of the corrected arc curve that leave no segment too short, or as many as there are."""
    margin, n = min_length or EXCLUSION * length, len(track.samples)
    if n < max(2 * margin, 4 * length):
        return []
    curve = np.full(n, np.inf)
    x = track.values + DITHER * np.random.default_rng(0).standard_normal(track.values.shape)
    arcs = corrected_arc_curve(Join(x, None, Rules(length, True, length)).nearest(progress=False).positions[:, 0, 0])
    curve[1 + length // 2 :][: len(arcs)] = arcs
    curve[:margin] = curve[n - margin + 1 :] = np.inf
    found: list[Change] = []
    while len(found) < count and curve[at := int(curve.argmin())] < np.inf:
        found.append(Change(1 - float(curve[at]), int(track.samples[at]), "shape", track.channel, 0, n))
        curve[at - margin + 1 : at + margin] = np.inf
    return sorted(found, key=lambda change: change.position)
