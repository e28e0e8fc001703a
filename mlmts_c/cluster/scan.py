"""Trying several metrics and numbers of clusters at once."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from mlmts_c._utils import checks
from mlmts_c._utils.labels import encode
from mlmts_c._utils.threads import using_threads
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.cluster.agglomerative import LINKAGES, AgglomerativeClustering
from mlmts_c.cluster.kmedoids import KMedoids
from mlmts_c.cluster.partition import cluster_count
from mlmts_c.cluster.validity import tallies
from mlmts_c.inputs import as_gapped
from mlmts_c.measures import Metric, get_measure
from mlmts_c.pairwise.distances import Distances, distances_of
from mlmts_c.pairwise.precomputed import PrecomputedDistances

MOST_CLUSTERS = 8


def scan_clusters(
    X: Any,
    n_clusters: int | Iterable[int] | None = None,
    metrics: Metric | Iterable[Metric | tuple[Metric, Mapping[str, Any]]] = "dtw",
    *,
    method: str = "kmedoids",
    y: Any = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Cluster X under each metric into each number of clusters, and score the results. Each matrix is computed once.

    Parameters
    ----------
    X : a collection or, with metrics="precomputed", a distance matrix.
    n_clusters : the numbers of clusters to try. By default they are 2 to 8, but fewer than there are series.
    metrics : one metric, or a list of metrics and of (metric, parameters) pairs.
    method : "kmedoids", or a linkage of `AgglomerativeClustering`.
    y : the known classes, if there are any.
    n_jobs, progress : as in `pdist`.

    Returns
    -------
    table : a data frame with a row for each metric and number. Its columns are metric, n_clusters, silhouette, dunn,
        ari (the adjusted Rand index, if there is a y) and smallest (the size of the smallest cluster).

    Examples
    --------
    >>> table = scan_clusters([[0, 0], [0, 1], [5, 5], [5, 6]], [2, 3], ["euclidean", ("dtw", {"window": 1})])
    >>> print(*table.loc[table.silhouette.idxmax(), ["metric", "n_clusters"]])
    euclidean 2
    """
    checks.choice("method", method, ("kmedoids", *LINKAGES))
    listed = _listed(metrics)
    X = X if all(metric == "precomputed" for metric, _ in listed) else as_gapped(X)
    rows = []
    with using_threads(n_jobs):
        for metric, params in listed:
            distances = distances_of(X, metric, params, progress)
            counts = _counts(n_clusters, len(distances))
            classes = None if y is None else encode(y, len(distances), "y", distances.names)[1]
            for k, row in zip(counts, _scores(distances, counts, method, classes), strict=True):
                rows.append({"metric": _title(metric, params), "n_clusters": k} | row)
    return pd.DataFrame(rows)


def _listed(metrics: Any) -> list[tuple[Any, Mapping[str, Any]]]:
    """(metric, parameters) pairs, all checked before any work is spent on the first."""
    if isinstance(metrics, Mapping):
        metrics = list(metrics.items())
    elif isinstance(metrics, str) or not isinstance(metrics, Iterable) or _is_pair(metrics):
        metrics = [metrics]
    listed: list[Any] = [item if _is_pair(item) else (item, {}) for item in metrics]
    if not listed:
        raise ValueError("metrics is empty; name at least one")
    for metric, params in listed:
        if metric != "precomputed":
            get_measure(metric, **params)
    return listed


def _is_pair(item: Any) -> bool:
    return isinstance(item, (tuple, list)) and len(item) == 2 and isinstance(item[1], Mapping)


def _counts(n_clusters: Any, n: int) -> list[int]:
    if n_clusters is None:
        n_clusters = range(2, max(min(MOST_CLUSTERS, n - 1), 2) + 1)
    counts = list(n_clusters) if isinstance(n_clusters, Iterable) else [n_clusters]
    if not counts:
        raise ValueError("n_clusters is empty; give at least one number")
    return [cluster_count(checks.integer("n_clusters", k, 2), n) for k in counts]


def _scores(distances: Distances, counts: list[int], method: str, classes: Ints | None) -> list[dict[str, Any]]:
    # A metric may round to just below zero, which a precomputed matrix may not.
    matrix = distances.matrix()
    matrix = matrix if isinstance(distances, PrecomputedDistances) else np.maximum(matrix, 0, out=matrix)
    return [
        {"silhouette": float(tally.silhouettes().mean()), "dunn": tally.dunn()}
        | ({} if classes is None else {"ari": adjusted_rand_score(classes, tally.codes)})
        | {"smallest": int(tally.sizes.min())}
        for tally in tallies(PrecomputedDistances(matrix), _partitions(matrix, counts, method))
    ]


def _partitions(matrix: Floats, counts: list[int], method: str) -> list[Ints]:
    if method == "kmedoids":
        return [KMedoids(k, metric="precomputed").fit(matrix).labels_ for k in counts]
    tree = AgglomerativeClustering(max(counts), metric="precomputed", linkage=method).fit(matrix)
    return [tree.cut(k) for k in counts]


def _title(metric: Any, params: Mapping[str, Any]) -> str:
    name = metric if isinstance(metric, str) else getattr(metric, "__name__", repr(metric))
    return f"{name}({', '.join(f'{key}={value!r}' for key, value in params.items())})" if params else name
