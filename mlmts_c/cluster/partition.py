"""What the clustering estimators share: the number of clusters, their numbering and their centres' form."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.exceptions import ConvergenceWarning

from mlmts_c._estimator import SeriesEstimator
from mlmts_c._utils import checks
from mlmts_c._utils.types import Floats
from mlmts_c.pairwise.distances import ComputedDistances, Distances, distances_of


class DistanceClusterer(ClusterMixin, SeriesEstimator):
    """A clusterer that needs only the distances, which may be precomputed."""

    _takes_gaps = True

    def _training_distances(self, X: Any, cure: str = "use fewer series") -> Distances:
        if self._precomputed:
            return distances_of(X, self.metric, self.metric_params)
        return ComputedDistances(self._fit_metric(self._training_series(X)), cure)


def cluster_count(n_clusters: object, n: int) -> int:
    k = checks.integer("n_clusters", n_clusters, 1)
    if k > n:
        raise ValueError(f"n_clusters={k} needs at least {k} series, but there are {n} (n_samples={n}); ask for fewer")
    return k


def warn_of_duplicates(k: int, outcome: str) -> None:
    warnings.warn(
        f"fewer than n_clusters={k} series are distinct under this metric, so {outcome}; ask for fewer clusters",
        ConvergenceWarning,
        stacklevel=3,
    )


def stacked(centres: Iterable[Floats]) -> Floats | list[Floats]:
    """Copies of the centres: one array if their shapes agree, and otherwise a list."""
    copies = [np.array(centre) for centre in centres]
    return np.stack(copies) if len({centre.shape for centre in copies}) == 1 else copies
