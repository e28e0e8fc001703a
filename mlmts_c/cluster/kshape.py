"""k-Shape."""

from __future__ import annotations

from typing import Any

from mlmts_c.cluster.kmeans import LloydClusterer
from mlmts_c.cluster.spaces import ShapeSpace, Space
from mlmts_c.measures.sbd import SBD


class KShape(LloydClusterer):
    """Cluster series that have one shape at any shift, offset and scale (Paparrizos and Gravano, 2015).

    It is k-means under the metric `sbd`, in which all channels of a series shift together. The series are z-normalised
    for you, and their lengths may differ. In each channel, a centre is the z-normalised shape with the largest sum of
    squared correlations with its shifted members.

    Parameters
    ----------
    n_clusters, init, n_init, max_iter, tol, random_state, n_jobs : as in `KMeans`.

    Attributes
    ----------
    labels_, inertia_, n_iter_, converged_ : as in `KMeans`.
    cluster_centers_ : the z-normalised shapes, as a (cluster, time, channel) array or, if their lengths differ, a list.

    Examples
    --------
    >>> KShape(2, random_state=0).fit_predict([[0, 1, 0, 0], [5, 5, 9, 5], [1, 0, 1, 1], [7, 7, 2, 7]])
    array([0, 0, 1, 1])
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        n_init: int = 10,
        max_iter: int = 100,
        tol: float = 1e-4,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _new_space(self) -> Space:
        return ShapeSpace(SBD(), steps=1)
