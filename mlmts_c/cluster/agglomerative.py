"""Hierarchical clustering, on SciPy."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from scipy.cluster import hierarchy
from sklearn.utils.validation import check_is_fitted

from mlmts_c._utils import checks
from mlmts_c._utils.labels import by_first_appearance
from mlmts_c._utils.memory import require_memory
from mlmts_c._utils.threads import using_threads
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.cluster.partition import DistanceClusterer, cluster_count, warn_of_duplicates
from mlmts_c.measures import Metric

LINKAGES = ("average", "complete", "single", "weighted", "ward")
CURE = 'use KMedoids(method="clara") or MiniBatchKMeans'


class AgglomerativeClustering(DistanceClusterer):
    """Hierarchical clustering: merge the two nearest clusters until `n_clusters` are left. It works with any metric.

    Parameters
    ----------
    n_clusters : the number of clusters. It is 2 if neither this nor `distance_threshold` is given.
    metric, metric_params : a metric as in `pdist`, and a dict of its parameters. With "precomputed", X is a condensed
        matrix, or a square one, of which the upper triangle is read.
    linkage : the distance between two clusters: "average", "complete", "single", "weighted" or "ward", as in SciPy.
        "ward" is R's "ward.D2".
    distance_threshold : in place of `n_clusters`, the distance at or above which clusters are not merged.
    n_jobs : the number of threads. By default, all that the process may use.

    Attributes
    ----------
    labels_ : each series' cluster. Clusters are numbered in order of their first series.
    n_clusters_ : the number of clusters.
    linkage_matrix_ : the whole tree in SciPy's form, which `plot.dendrogram` draws and `cut` cuts.
    names_ : the series' names, or None.

    Examples
    --------
    >>> AgglomerativeClustering(2).fit_predict([[0, 1, 0], [7, 7], [0, 0, 1, 0]])
    array([0, 1, 0])
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        metric: Metric = "dtw",
        metric_params: dict[str, Any] | None = None,
        linkage: str = "average",
        distance_threshold: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.metric_params = metric_params
        self.linkage = linkage
        self.distance_threshold = distance_threshold
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Build the tree of the series X, or of their precomputed distances, and cut it. `y` is ignored."""
        linkage, threshold = checks.choice("linkage", self.linkage, LINKAGES), self.distance_threshold
        if threshold is not None:
            threshold = checks.number("distance_threshold", threshold, 0)
            if self.n_clusters is not None:
                raise ValueError("give n_clusters or distance_threshold, not both")
        with using_threads(self.n_jobs):
            distances = self._training_distances(X, CURE)
            n = len(distances)
            k = 1 if threshold is not None else cluster_count(2 if self.n_clusters is None else self.n_clusters, n)
            require_memory(8 * n * (n - 1), f"merging {n:,} series", CURE)  # SciPy works on a copy
            self.linkage_matrix_ = _tree(distances.condensed(), linkage)
        self.n_clusters_ = k if threshold is None else 1 + int((self.linkage_matrix_[:, 2] >= threshold).sum())
        self.labels_, self.names_ = self.cut(self.n_clusters_), distances.names
        if k > 1 and self.linkage_matrix_[n - k, 2] == 0:
            warn_of_duplicates(k, "some clusters are duplicates of others")
        return self

    def cut(self, n_clusters: int) -> Ints:
        """The labels for another number of clusters, from the same tree. Of equally high merges the later is undone."""
        check_is_fitted(self, "linkage_matrix_")
        n = len(self.linkage_matrix_) + 1
        merges = n - cluster_count(n_clusters, n)
        if not merges:
            return np.arange(n)
        ranked = self.linkage_matrix_.copy()
        ranked[:, 2] = np.arange(1, n)
        return by_first_appearance(hierarchy.fcluster(ranked, merges, "distance"))[0]


def _tree(condensed: Floats, linkage: str) -> Floats:
    if not len(condensed):
        return np.empty((0, 4))
    # Ward's update squares the distances, so extreme ones are scaled first, by a power of two.
    exponent = int(np.frexp(condensed.max())[1]) if linkage == "ward" else 0
    if abs(exponent) < 400:
        return hierarchy.linkage(condensed, linkage)
    tree = hierarchy.linkage(np.ldexp(condensed, -exponent), linkage)
    tree[:, 2] = np.ldexp(tree[:, 2], exponent)
    return tree
