"""Density-based clustering."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from scipy import sparse

from mlmts_c._kernels.clustering import expand_cores, pairs_within
from mlmts_c._utils import checks
from mlmts_c._utils.memory import require_memory
from mlmts_c._utils.threads import using_threads
from mlmts_c._utils.types import Ints
from mlmts_c.cluster.partition import DistanceClusterer
from mlmts_c.measures import Metric
from mlmts_c.pairwise.distances import ComputedDistances, Distances
from mlmts_c.pairwise.nearest import nearest_of, no_neighbors
from mlmts_c.pairwise.precomputed import Blocks

CORE_SHARE = 0.75
LOOSEST = 3  # times the radius at CORE_SHARE; a series that needs more to be a core is an outlier
ALIKE = 1.25  # a radius is a group's, not an outlier's, if min_samples series have one within this factor below it
RADII = 6
KEPT_SERIES = 4096  # their square matrix takes 134 MB
BYTES_PER_NEIGHBOUR = 24  # while the sparse matrix is built


class DBSCAN(DistanceClusterer):
    """Clusters of series that lie densely together, with the others left as noise (Ester et al., 1996).

    The distances are walked in blocks, and only those within `eps` are kept. The labels equal scikit-learn's.

    Parameters
    ----------
    eps : the radius of a neighbourhood. Distances have no common scale, so the default comes from the data, which takes
        a second pass beyond 4,096 series. It starts where three quarters of the series are cores, and grows up to
        threefold to take in looser groups, as long as no two clusters merge.
    min_samples : how many series, itself included, must lie within `eps` of a series to make it a core of a cluster.
    metric, metric_params : a metric as in `pdist`, and a dict of its parameters. With "precomputed", X is a square or
        condensed matrix.
    n_jobs : the number of threads. By default, all that the process may use.

    Attributes
    ----------
    labels_ : each series' cluster, or −1 for noise.
    core_sample_indices_ : the positions of the cores.
    eps_ : the radius that was used.

    Examples
    --------
    >>> DBSCAN(1.5, min_samples=2).fit_predict([[0, 1], [0, 2], [9, 9], [0, 1, 1]])
    array([ 0,  0, -1,  0])
    """

    def __init__(
        self,
        eps: float | None = None,
        *,
        min_samples: int = 5,
        metric: Metric = "dtw",
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.eps = eps
        self.min_samples = min_samples
        self.metric = metric
        self.metric_params = metric_params
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the series X, or their precomputed distances. `y` is ignored."""
        min_samples = checks.integer("min_samples", self.min_samples, 1)
        with using_threads(self.n_jobs):
            distances = self._training_distances(X)
            if self.eps is None:
                first, second = _two_passes(distances)
                radii = _core_radii(first, len(distances), min_samples)
            else:
                radii, second = [checks.number("eps", self.eps, 0)], distances.blocks()
            pairs = _pairs_within(second, radii[-1], with_distances=len(radii) > 1)
        self.eps_ = radii[0]
        self.labels_, cores = _clusters(pairs, len(distances), radii[0], min_samples)
        self.core_sample_indices_, first_labels = cores, self.labels_[cores]
        for radius in radii[1:]:
            labels, more_cores = _clusters(pairs, len(distances), radius, min_samples)
            if len(np.unique(labels[cores])) < len(np.unique(first_labels)):
                break
            self.eps_, self.labels_, self.core_sample_indices_ = radius, labels, more_cores
        return self


def _two_passes(distances: Distances) -> tuple[Blocks, Blocks]:
    """The blocks twice over. Those of a small matrix are computed once, and kept."""
    if len(distances) > KEPT_SERIES or not isinstance(distances, ComputedDistances):
        return distances.blocks(), distances.blocks()
    kept = [(rows, cols, values.copy()) for rows, cols, values in distances.blocks()]
    return iter(kept), iter(kept)


def _core_radii(blocks: Blocks, n: int, min_samples: int) -> list[float]:
    """Rising radii, from that at which CORE_SHARE of the series are cores to that at which all but outliers are."""
    radii = np.sort(nearest_of(blocks, no_neighbors(n, min(max(min_samples, 2), n)))[0][:, -1])
    least = np.quantile(radii, CORE_SHARE, method="inverted_cdf")
    shared = np.arange(1, n + 1) - radii.searchsorted(radii / ALIKE) >= max(min_samples, 2)
    radii = np.append(least, radii[(least < radii) & (radii <= LOOSEST * least) & shared])
    return [float(radius) for radius in np.unique(np.quantile(radii, np.linspace(0, 1, RADII), method="inverted_cdf"))]


def _pairs_within(blocks: Blocks, eps: float, with_distances: bool) -> list[Any]:
    """The rows and the columns of the pairs within eps and, on request, their distances."""
    pairs, count, each = [], 0, BYTES_PER_NEIGHBOUR * (1 + with_distances)
    for rows, cols, values in blocks:
        i, j = pairs_within(values, eps, rows.start, cols.start)
        pairs.append((i, j, values[i - rows.start, j - cols.start]) if with_distances else (i, j))
        count += len(i)
        require_memory(each * count, f"keeping the pairs within eps={eps:g}", "use a smaller eps")
    return [np.concatenate(part) for part in zip(*pairs, strict=True)]


def _clusters(pairs: list[Any], n: int, eps: float, min_samples: int) -> tuple[Ints, Ints]:
    """The labels, and the positions of the cores."""
    i, j = pairs if len(pairs) == 2 else (part[pairs[2] <= eps] for part in pairs[:2])
    graph = sparse.csr_matrix((np.ones(len(i), dtype=bool), (i, j)), shape=(n, n))
    labels = expand_cores(graph.indptr.astype(np.int64), graph.indices.astype(np.int32, copy=False), min_samples)
    return labels, np.flatnonzero(np.diff(graph.indptr) >= min_samples)
