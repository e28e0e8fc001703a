"""What the estimators that average series share."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin

from mlmts_c._estimator import SeriesEstimator, named_rows
from mlmts_c._utils import checks
from mlmts_c._utils.threads import using_threads
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.cluster.assignment import Assignment
from mlmts_c.cluster.lloyd import lloyd, seed
from mlmts_c.cluster.partition import cluster_count, stacked, warn_of_duplicates
from mlmts_c.cluster.restarts import Run, best_run
from mlmts_c.cluster.spaces import Space, space_of, typical_length
from mlmts_c.measures import Arrays, get_measure
from mlmts_c.pairwise.advice import advise


class CentroidClusterer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, SeriesEstimator):
    """A clusterer whose centres are averages."""

    _takes_gaps = True

    def transform(self, X: Any) -> Floats:
        """The (series, cluster) distances to the centres."""
        X = self._new_series(X)
        return named_rows(self, self._space.reported(self._assign(X).distances), X)

    def predict(self, X: Any) -> Ints:
        """The cluster of each series' nearest centre; of equally near ones, the earlier."""
        return self._assign(X).labels

    def score(self, X: Any, y: Any = None) -> float:
        """Minus the sum of the squared distances to the nearest centres."""
        return -self._assign(X).inertia

    def _assign(self, X: Any) -> Assignment:
        X = self._new_series(X)
        with using_threads(self.n_jobs):
            space = self._space.for_series(X)
            return space.assign(space.points(X), list(self.cluster_centers_))

    def _new_space(self) -> Space:
        if self._precomputed:
            raise ValueError(f"{type(self).__name__} averages the series themselves; for distances, use KMedoids")
        measure = get_measure(self.metric, **(self.metric_params or {}))
        return space_of(measure, self.average, checks.integer("dba_steps", self.dba_steps, 1))

    def _training_points(self, X: Any) -> Arrays:
        """Fit the metric to X."""
        X = self._training_series(X)
        self._space = self._new_space().for_series(X)
        self._n_features_out = cluster_count(self.n_clusters, len(X))
        advise(self._space.measure.fit(X), X)
        if isinstance(self.init, str):  # long series cluster together, and one that is alone is its own centre
            second_longest = int(np.sort(X.lengths)[-2:][0])
            self._space.require_room(X, second_longest if self._n_features_out > 1 else typical_length(X.lengths))
        return self._space.points(X)

    def _best_run(self, points: Arrays, max_iter: int, tol: float, random: np.random.RandomState) -> Run:
        """Lloyd's algorithm from each start. The model of the best run is an exact assignment."""
        space, k, n_init = self._space, self._n_features_out, checks.integer("n_init", self.n_init, 1)
        if isinstance(self.init, str):
            method = checks.choice("init", self.init, ("k-means++", "random"))
            best = best_run(
                lambda: lloyd(space, points, seed(space, points, k, method, random), max_iter, tol), n_init, self
            )
        else:
            centres = space.checked_centres(self.init, self.channel_names_)
            if len(centres) != k:
                raise ValueError(f"init holds {len(centres)} centres, but n_clusters is {k}")
            space.require_room(points.parts[0], min(map(len, centres)))
            best = lloyd(space, points, space.assign(points, centres), max_iter, tol)
        return best._replace(model=space.exactly(points, best.model))

    def _keep(self, state: Assignment, warn: bool = True) -> None:
        self.labels_, self.inertia_, self.cluster_centers_ = state.labels, state.inertia, stacked(state.centres)
        if warn and (empty := int((state.counts == 0).sum())):
            warn_of_duplicates(len(state.centres), f"{empty} cluster(s) stay empty")
