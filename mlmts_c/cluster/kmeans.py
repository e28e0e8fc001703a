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
        """Cluster the series X. `y` is ignored."""
        max_iter, tol = checks.integer("max_iter", self.max_iter, 1), checks.number("tol", self.tol, 0, 1)
        with using_threads(self.n_jobs):
            points = self._training_points(X)
            best = self._best_run(points, max_iter, tol, check_random_state(self.random_state))
        self._keep(best.model.in_order_of_appearance() if isinstance(self.init, str) else best.model)
        record_convergence(self, best)
        return self


class KMeans(LloydClusterer):
    """Cluster around k averages, which minimise the sum of squared distances.

    Parameters
    ----------
    n_clusters : the number of clusters.
    metric, metric_params : a metric as in `pdist`, and a dict of its parameters.
    average : how a centre is computed: "dba", "soft", "shape", "mean" or "features", as described below. "auto" takes
        the first of these that suits the metric.
    init : how the first centres are chosen: "k-means++", "random", or the centres themselves, which makes one run.
    n_init : the number of runs. The one with the least inertia is kept.
    max_iter : the most iterations in a run.
    tol : a run ends once an iteration changes no label and lowers the inertia by less than this share, or after three
        iterations in a row that lower it by less.
    dba_steps : the most DBA steps in each iteration. With 30, an iteration equals one of tslearn's `TimeSeriesKMeans`.
        Under "soft", a step is up to ten iterations of L-BFGS.
    random_state : the seed for the first centres.
    n_jobs : the number of threads. By default, all that the process may use.

    Attributes
    ----------
    labels_ : each series' nearest centre. Unless `init` gives the centres, clusters are numbered in order of their
        first series. An empty cluster restarts from the series that is farthest from its centre.
    cluster_centers_ : a (cluster, time, channel) array or, if the centres' lengths differ, a list.
    inertia_ : the sum of the squared distances to the centres.
    n_iter_ : the number of iterations in the run that was kept.
    converged_ : whether that run ended before `max_iter`.

    Notes
    -----
    "dba" is DTW barycenter averaging, for elastic metrics. The series may differ in length, and a centre takes the
    median length of its first members.

    "soft" is the soft-DTW barycenter, for the metric "soft_dtw", with lengths as for "dba". A series joins the centre
    with the least divergence. That is a square already, so `inertia_` sums the divergences themselves. A centre
    minimises plain soft-DTW, as in tslearn, because the minimum of the divergence zigzags.

    "shape" is the centre of `KShape`, for `sbd`. "mean" is the mean at each time, for lock-step metrics; any other
    metric takes it on request, if the series have one length.

    "features" runs k-means on the features of a metric that is the Euclidean distance between them. The centres are
    feature vectors, scaled as the metric scales them. Any other metric that has features takes it on request, but the
    distance is then the Euclidean one, and no longer the metric's.

    Examples
    --------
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
