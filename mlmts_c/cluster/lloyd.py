"""Lloyd's algorithm and its seeding, in any space that can average."""

from __future__ import annotations

import math

import numpy as np

from mlmts_c.cluster.assignment import Assignment
from mlmts_c.cluster.restarts import Run
from mlmts_c.cluster.seeding import DistancesTo, kmeans_plus_plus
from mlmts_c.cluster.spaces import Space
from mlmts_c.measures import Arrays

PATIENCE = 3  # an average need not lower the inertia, so a run outlasts this many setbacks while labels still change


def distances_to_series(space: Space, points: Arrays) -> DistancesTo:
    """The distances of all series from some of them, taken as centres."""
    return lambda chosen: space.distances(points, [space.centre_at(points, i) for i in chosen.tolist()]).T


def seed(space: Space, points: Arrays, k: int, method: str, random: np.random.RandomState) -> Assignment:
    """k of the series as centres: at random, or by k-means++."""
    distances_to = distances_to_series(space, points)
    if method == "random":
        distances = distances_to(chosen := random.choice(len(points), k, replace=False))
    else:
        chosen, distances = kmeans_plus_plus(len(points), k, distances_to, random)
    centres = [space.centre_at(points, i) for i in chosen.tolist()]
    start = Assignment.of(centres, np.ascontiguousarray(distances.T))
    stretched = space.with_typical_lengths(points, start.labels, centres) if start.norm else centres
    return start if stretched is centres else space.assign(points, stretched)


def refilled(space: Space, points: Arrays, state: Assignment) -> Assignment:
    """Each empty cluster restarted from the series farthest from its centre, while one is not on its centre."""
    for _ in state.centres:
        if state.counts.all() or not state.norm:
            break
        state = space.exactly(points, state)
        centre = space.centre_at(points, int(state.nearest.argmax()))
        state = state.with_centre(int(state.counts.argmin()), centre, space.distances(points, [centre])[:, 0])
    return state


def lloyd(space: Space, points: Arrays, start: Assignment, max_iter: int, tol: float) -> Run:
    """A run whose model is the assignment of least inertia that was met."""
    best = state = refilled(space, points, start)
    setbacks = 0
    for iteration in range(1, max_iter + 1):
        before = state
        state = refilled(space, points, space.reassign(points, space.moved(points, state), state))
        setbacks = 0 if state.norm < best.norm * math.sqrt(1 - tol) else setbacks + 1
        # A seed is one of the series, not an average; it stays only if it fits exactly.
        if state.norm < best.norm or (iteration == 1 and best.norm):
            best = state
        unchanged = np.array_equal(before.labels, state.labels)
        if (unchanged and (setbacks or space.settles_at_once)) or setbacks == PATIENCE or not best.norm:
            return Run(best.norm, iteration, True, best)
    return Run(best.norm, max_iter, False, best)
