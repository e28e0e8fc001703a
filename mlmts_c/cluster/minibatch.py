"""k-means on batches, for large collections and streams."""

from __future__ import annotations

import math
from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state

from mlmts_c._utils import checks
from mlmts_c._utils.memory import require_memory
from mlmts_c._utils.threads import using_threads
from mlmts_c._utils.types import Ints
from mlmts_c.cluster.assignment import Assignment
from mlmts_c.cluster.centroids import CentroidClusterer
from mlmts_c.cluster.lloyd import distances_to_series, refilled
from mlmts_c.cluster.partition import stacked
from mlmts_c.cluster.restarts import Run, record_convergence
from mlmts_c.cluster.seeding import next_seed
from mlmts_c.collection import Collection
from mlmts_c.measures import Arrays, Metric

START_BATCHES = 3  # the size of the sample that `fit` starts from
START_ITERATIONS, START_TOLERANCE = 20, 1e-3
SMOOTHING = 0.1  # the weight of the latest batch in the running inertia
TRIALS = 3
SETTLED = 0.005  # the share of the inertia's root that a pass still gains once the centres have settled


class MiniBatchKMeans(CentroidClusterer):
    """k-means that learns from one batch at a time (Sculley, 2010), from a collection or from a stream.

    The first series are clustered as by `KMeans`. Each later batch moves each centre toward the average of its members
    in the batch, in proportion to their share of all the members that it has had. If a batch holds a group that no
    centre fits, the least needed centre moves there, provided that this lowers the inertia. So the order of a stream
    matters little.

    Parameters
    ----------
    n_clusters, average, init, n_init, dba_steps, random_state, n_jobs : as in `KMeans`.
    metric, metric_params : as in `KMeans`. A fitted metric is fitted to the series of the first call.
    batch_size : the number of series in each batch of `fit`. `partial_fit` takes what it is given as one batch.
    max_iter : the most passes that `fit` makes over the collection.
    max_no_improvement : `fit` ends after this many batches in a row that set no new low of the running inertia.

    Attributes
    ----------
    labels_, inertia_ : the clusters and the inertia of the series of the last call, under the final centres.
    cluster_centers_ : as in `KMeans`.
    counts_ : the number of series that each centre has learnt from.
    n_steps_, n_iter_ : the number of batches, and of the passes that `fit` began.
    converged_ : False, with a warning, if `max_iter` ended `fit` while a pass still lowered the inertia by 1%.

    Examples
    --------
    >>> model = MiniBatchKMeans(2, metric="euclidean", init=[[0, 0], [9, 9]])
    >>> model.partial_fit([[0, 1], [8, 8]]).partial_fit([[0, 3]]).cluster_centers_[:, :, 0]
    array([[0., 2.],
           [8., 8.]])
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: Metric = "dtw",
        metric_params: dict[str, Any] | None = None,
        average: str = "auto",
        init: Any = "k-means++",
        n_init: int = 3,
        batch_size: int = 256,
        max_iter: int = 20,
        max_no_improvement: int = 10,
        dba_steps: int = 1,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.metric_params = metric_params
        self.average = average
        self.init = init
        self.n_init = n_init
        self.batch_size = batch_size
        self.max_iter = max_iter
        self.max_no_improvement = max_no_improvement
        self.dba_steps = dba_steps
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the series X, a batch at a time. `y` is ignored."""
        size, max_iter = checks.integer("batch_size", self.batch_size, 1), checks.integer("max_iter", self.max_iter, 1)
        patience = checks.integer("max_no_improvement", self.max_no_improvement, 1)
        self._random = check_random_state(self.random_state)
        with using_threads(self.n_jobs):
            points = self._training_points(X)
            sample = self._random.permutation(len(points))[: START_BATCHES * max(size, self._n_features_out)]
            averaged = points.parts[0].values if isinstance(points.parts[0], Collection) else points.parts[0]
            copied = 3.5 * averaged.nbytes * len(sample) / len(points)
            require_memory(copied, f"starting from {len(sample):,} series", "use a smaller batch_size")
            running = least = self._start(points[sample]).norm / np.sqrt(len(sample))
            passes = setbacks = 0
            while passes < max_iter and setbacks < patience:
                passes, norms = passes + 1, []
                for batch in np.array_split(self._random.permutation(len(points)), -(-len(points) // size)):
                    norms.append(self._learn(points[batch]))
                    running += SMOOTHING * (norms[-1] / np.sqrt(len(batch)) - running)
                    least, setbacks = (running, 0) if running < least else (least, setbacks + 1)
                    if setbacks == patience:
                        break
            state = refilled(self._space, points, self._space.assign(points, list(self.cluster_centers_)))
        self._keep(state)
        converged = setbacks == patience or state.norm >= (1 - SETTLED) * math.hypot(*norms)
        record_convergence(self, Run(state.norm, passes, converged, state))
        return self

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Learn from one batch. The first needs at least `n_clusters` series."""
        with using_threads(self.n_jobs):
            if hasattr(self, "cluster_centers_"):
                X = self._new_series(X)
                self._space = self._space.for_series(X)
                points = self._space.points(X)
                self._learn(points)
                state = self._space.assign(points, list(self.cluster_centers_))
            else:
                self._random = check_random_state(self.random_state)
                state = self._start(self._training_points(X))
        self._keep(state, warn=False)
        return self

    def _start(self, points: Arrays) -> Assignment:
        state = self._best_run(points, START_ITERATIONS, START_TOLERANCE, self._random).model
        self.cluster_centers_, self.counts_, self.n_steps_ = stacked(state.centres), state.counts, 1
        return state

    def _learn(self, points: Arrays) -> float:
        """One step. Returns the root of the batch's inertia before it."""
        before = self._space.assign(points, list(self.cluster_centers_))
        state, counts = self._relocated(points, before)
        if state.norm:
            targets = self._space.average(points, state.labels, state.centres)
            shares = state.counts / np.maximum(counts + state.counts, 1)
            moves = zip(state.centres, targets, shares, strict=True)
            state.centres = [self._space.between(*move) for move in moves]
        self.cluster_centers_, self.counts_ = stacked(state.centres), counts + state.counts
        self.n_steps_ += 1
        return before.norm

    def _relocated(self, points: Arrays, state: Assignment) -> tuple[Assignment, Ints]:
        """The assignment and the past counts, after centres have moved to groups that are worth more than theirs."""
        space, counts = self._space, self.counts_.copy()
        for _ in state.centres[1:]:
            apart = space.separations(state.centres)
            np.fill_diagonal(apart, np.inf)
            losses = np.sqrt(counts) * apart.min(axis=1)  # the root of the inertia added by joining the next centre
            j = int(losses.argmin())
            if losses[j] >= state.norm:
                break
            i, distances = next_seed(state.nearest, distances_to_series(space, points), TRIALS, self._random)
            moved = state.with_centre(j, space.centre_at(points, i), distances)
            if np.hypot(moved.norm, losses[j]) >= state.norm:
                break
            counts[apart[j].argmin()] += counts[j]
            counts[j], state = 0, moved
        return state, counts
