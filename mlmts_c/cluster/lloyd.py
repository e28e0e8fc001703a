"""Lloyd's algorithm and its seeding, in any space that can average."""

from __future__ import annotations

import math

import numpy as np

from mlmts_c.arrays import Floats
from mlmts_c.cluster.assignment import Assignment
from mlmts_c.cluster.spaces import Space
from mlmts_c.measures import Arrays

PATIENCE = 3  # an average need not lower the inertia, so a run outlasts this many setbacks while labels still change


def best_new_centre(
    space: Space, points: Arrays, nearest: Floats, trials: int, random: np.random.RandomState
) -> tuple[Floats, Floats]:
    """Of series drawn in proportion to `nearest` squared, the one that lowers the inertia most, and its distances."""
    scale = nearest.max() or 1.0
    running = np.square(nearest / scale).cumsum()
    drawn = running.searchsorted(random.random_sample(trials) * running[-1], side="right")
    candidates = [points.parts[0][i] for i in np.minimum(drawn, len(points) - 1).tolist()]
    distances = space.distances(points, candidates).T
    outcomes = np.minimum(distances, nearest, order="C")
    outcomes /= scale
    best = np.einsum("ij,ij->i", outcomes, outcomes).argmin()
    return candidates[best], distances[best].copy()


def seed(space: Space, points: Arrays, k: int, method: str, random: np.random.RandomState) -> Assignment:
    """k of the series as centres: at random, or by greedy k-means++ (Arthur and Vassilvitskii, 2007)."""
    chosen = random.choice(len(points), k, replace=False) if method == "random" else [random.randint(len(points))]
    start = space.assign(points, [points.parts[0][i] for i in chosen])
    centres, columns, nearest = list(start.centres), [*start.distances.T], start.nearest
    while len(centres) < k:
        centre, distances = best_new_centre(space, points, nearest, 2 + int(math.log(k)), random)
        centres.append(centre)
        columns.append(distances)
        nearest = np.minimum(nearest, distances)
    start = Assignment.of(centres, np.array(columns).T.copy())
    stretched = space.with_typical_lengths(points, start.labels, centres) if start.norm else centres
    return start if stretched is centres else space.assign(points, stretched)


def refilled(space: Space, points: Arrays, state: Assignment) -> Assignment:
    """Each empty cluster restarted from the series farthest from its centre, while one is not on its centre."""
    for _ in state.centres:
        if state.counts.all() or not state.norm:
            break
        state = space.exactly(points, state)
        centre = points.parts[0][state.nearest.argmax()]
        state = state.with_centre(int(state.counts.argmin()), centre, space.distances(points, [centre])[:, 0])
    return state


def lloyd(space: Space, points: Arrays, start: Assignment, max_iter: int, tol: float) -> tuple[Assignment, int, bool]:
    """The assignment of least inertia that was met, the iterations, and whether they ended before `max_iter` did."""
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
            return best, iteration, True
    return best, max_iter, False
