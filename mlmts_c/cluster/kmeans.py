"""k-means for series."""

from __future__ import annotations

from typing import Any, Self

from sklearn.utils import check_random_state

from mlmts_c._utils import checks
from mlmts_c._utils.threads import using_threads
from mlmts_c.cluster.centroids import CentroidClusterer
from mlmts_c.cluster.restarts import record_convergence
from mlmts_c.measures import Metric


class LloydClusterer(CentroidClusterer):
    """A clusterer that keeps the best of several runs of Lloyd's algorithm on all series."""

    def fit(self, X: Any, y: Any = None) -> Self:
        max_iter, tol = checks.integer("max_iter", self.max_iter, 1), checks.number("tol", self.tol, 0, 1)
        with using_threads(self.n_jobs):
            points = self._training_points(X)
            best = self._best_run(points, max_iter, tol, check_random_state(self.random_state))
        self._keep(best.model.in_order_of_appearance() if isinstance(self.init, str) else best.model)
        record_convergence(self, best)
        return self


class KMeans(LloydClusterer):
    """Clusters around k averages, which minimise the sum of squared distances.

    Parameters
    ----------
    metric, metric_params : as in `pdist`
    average : "auto" takes the first of these that suits the metric.
        "dba", for elastic metrics: DTW barycenter averaging. Lengths may differ; a centre takes the median length of
        its first members.
        "soft", for "soft_dtw": the barycenter of `prototype`, with lengths as for "dba". The metric's divergence
        is a square already, so `inertia_` sums the divergences themselves.
        "shape", for "sbd": as in `KShape`.
        "mean", for lock-step metrics, and for any other on request: the mean at each time.
        "features", for metrics that are the Euclidean distance between features: k-means on those. The centres are
        feature vectors, scaled as the metric scales them. On request, for any other metric that has features; the
        distance is then the Euclidean one between them, and no longer the metric's.
    init : "k-means++", "random", or the centres themselves, which makes one run.
    n_init : the runs, of which the one with the least inertia is kept
    max_iter, tol : a run ends once an iteration changes no label and lowers the inertia by less than the share `tol`,
        or after three in a row that lower it by less.
    dba_steps : the most DBA steps in each iteration. With 30, an iteration equals one of tslearn's `TimeSeriesKMeans`.
        Under "soft", a step is up to ten iterations of L-BFGS.

    Attributes
    ----------
    labels_ : each series' nearest centre. Unless `init` gives the centres, clusters are numbered in order of their
        first series. An empty cluster restarts from the series farthest from its centre.
    cluster_centers_ : a (cluster, time, channel) array or, if the centres' lengths differ, a list
    inertia_ : the sum of the squared distances to the centres
    n_iter_, converged_ : the kept run's iterations, and whether it ended before `max_iter` did

    >>> KMeans(2, init=[[0, 4, 0], [9, 9]]).fit_predict([[0, 5, 0, 0], [0, 0, 3, 0], [9, 8, 9]])
    array([0, 0, 1])
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: Metric = "dtw",
        metric_params: dict[str, Any] | None = None,
        average: str = "auto",
        init: Any = "k-means++",
        n_init: int = 10,
        max_iter: int = 100,
        tol: float = 1e-4,
        dba_steps: int = 3,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.metric_params = metric_params
        self.average = average
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.dba_steps = dba_steps
        self.random_state = random_state
        self.n_jobs = n_jobs
