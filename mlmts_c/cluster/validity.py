"""How good a partition is: by its distances (silhouettes, Dunn's index), and against known classes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from mlmts_c._kernels.clustering import tally
from mlmts_c._utils.labels import encode, ids_of
from mlmts_c._utils.memory import allocate
from mlmts_c._utils.threads import using_threads
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.measures import Metric
from mlmts_c.pairwise.distances import Distances, distances_of

if TYPE_CHECKING:
    import pandas as pd

NOISE = -1


class Tally:
    """Each series' sum of distances to each cluster, and its extreme distances within and outside its own."""

    def __init__(self, codes: Ints) -> None:
        n = len(codes)
        self.codes, self.sizes = codes, np.bincount(codes)
        self.sums = allocate((len(self.sizes), n), "the sums by series and cluster", "use fewer clusters")
        self.sums.fill(0)
        self.within, self.between = np.zeros(n), np.full(n, np.inf)

    def silhouettes(self) -> Floats:
        own, others = (self.codes, np.arange(len(self.codes))), self.sizes[self.codes] - 1
        a = self.sums[own] / np.maximum(others, 1)
        means = self.sums / self.sizes[:, None]
        means[own] = np.inf
        b = means.min(axis=0)
        larger = np.maximum(a, b)
        return np.divide(b - a, larger, out=np.zeros(len(a)), where=(others > 0) & (larger > 0))

    def dunn(self) -> float:
        separation, diameter = float(self.between.min()), float(self.within.max())
        return separation / diameter if diameter > 0 else np.inf if separation > 0 else 0.0


def tallies(distances: Distances, partitions: Sequence[Ints]) -> list[Tally]:
    """The tally of each partition, from one pass over the distances."""
    results = [Tally(codes) for codes in partitions]
    for rows, cols, values in distances.blocks():
        for result in results:
            tally(values, rows.start, cols.start, result.codes, result.sums, result.within, result.between)
    return results


def _tally(
    X: Any, labels: Any, metric: Metric, params: dict[str, Any], n_jobs: int | None, progress: bool | None
) -> Tally:
    with using_threads(n_jobs):
        distances = distances_of(X, metric, params, progress)
        distinct, codes = encode(labels, len(distances), names=distances.names)
        if len(distinct) < 2:
            raise ValueError(f"all series have the label {distinct[0]}, but this index compares at least 2 clusters")
        return tallies(distances, [codes])[0]


def silhouette_samples(
    X: Any,
    labels: Any,
    metric: Metric = "dtw",
    *,
    n_jobs: int | None = None,
    progress: bool | None = None,
    **params: Any,
) -> Floats:
    """Compute each series' silhouette (Rousseeuw, 1987), without holding the full distance matrix.

    s = (b − a) / max(a, b), where a is the mean distance to the other series in its cluster, and b is the least mean
    distance to another cluster. It is 0 for a series that is alone in its cluster.

    Parameters
    ----------
    X : a collection or, with metric="precomputed", a square or condensed distance matrix.
    labels : each series' cluster. As in scikit-learn, every label is a cluster, also −1.
    metric, params : a metric and its parameters, as in `pdist`.
    n_jobs, progress : as in `pdist`.

    Returns
    -------
    silhouettes : a number from −1 to 1 for each series. Higher is better.

    Examples
    --------
    >>> silhouette_samples([[0], [1], [5]], ["a", "a", "b"], "euclidean")
    array([0.8 , 0.75, 0.  ])
    """
    return _tally(X, labels, metric, params, n_jobs, progress).silhouettes()


def silhouette_score(
    X: Any,
    labels: Any,
    metric: Metric = "dtw",
    *,
    n_jobs: int | None = None,
    progress: bool | None = None,
    **params: Any,
) -> float:
    """Compute the mean silhouette of a clustering.

    Parameters
    ----------
    X, labels, metric, n_jobs, progress, params : as in `silhouette_samples`.

    Returns
    -------
    score : the mean of the series' silhouettes, from −1 to 1. Higher is better.
    """
    return float(_tally(X, labels, metric, params, n_jobs, progress).silhouettes().mean())


def dunn_index(
    X: Any,
    labels: Any,
    metric: Metric = "dtw",
    *,
    n_jobs: int | None = None,
    progress: bool | None = None,
    **params: Any,
) -> float:
    """Compute Dunn's index: the least distance between two clusters over the largest within one (Dunn, 1974).

    Parameters
    ----------
    X, labels, metric, n_jobs, progress, params : as in `silhouette_samples`.

    Returns
    -------
    index : a number, of which higher is better. It is 0 if two clusters touch, and otherwise infinite if each holds
        only duplicates.

    Examples
    --------
    >>> dunn_index([[0], [1], [5]], [0, 0, 1], "euclidean")
    4.0
    """
    return _tally(X, labels, metric, params, n_jobs, progress).dunn()


def matched_confusion(classes: Any, labels: Any) -> pd.DataFrame:
    """Count the series by class and cluster, with the best one-to-one match of the two on the diagonal.

    Parameters
    ----------
    classes : each series' known class.
    labels : each series' cluster.

    Returns
    -------
    counts : a data frame with a row for each class and a column for each cluster. Those without a match come last, and
        so does the noise label −1, which is never matched.

    Examples
    --------
    >>> matched_confusion(["run", "run", "walk", "walk"], [1, 1, 1, 0])  # doctest: +NORMALIZE_WHITESPACE
    cluster  1  0
    class
    run      2  0
    walk     1  1
    """
    import pandas as pd
    from scipy.optimize import linear_sum_assignment

    ids = ids_of(labels)
    names, rows = encode(classes, len(labels if ids else classes), "classes", ids or ids_of(classes))
    clusters, cols = encode(labels, len(rows), names=ids)
    counts = np.bincount(rows * len(clusters) + cols, minlength=len(names) * len(clusters))
    counts = counts.reshape(len(names), len(clusters))
    real = np.flatnonzero([label != NOISE for label in clusters.tolist()])
    matched_rows, matched_cols = linear_sum_assignment(counts[:, real], maximize=True)
    rows = pd.unique(np.concatenate([matched_rows, np.arange(len(names))]))
    cols = pd.unique(np.concatenate([real[matched_cols], real, np.arange(len(clusters))]))
    return pd.DataFrame(
        counts[np.ix_(rows, cols)], pd.Index(names[rows], name="class"), pd.Index(clusters[cols], name="cluster")
    )
