"""One series that stands for a collection."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from mlmts_c._utils import checks
from mlmts_c._utils.threads import using_threads
from mlmts_c._utils.types import Floats
from mlmts_c.cluster.lloyd import lloyd
from mlmts_c.cluster.restarts import Run, warn_unless_converged
from mlmts_c.cluster.spaces import as_centre, blended, resampled, space_of, typical_length
from mlmts_c.collection import Collection
from mlmts_c.inputs import as_gapped, as_matching
from mlmts_c.measures import Measure, Metric, get_measure
from mlmts_c.pairwise import FittedMetric
from mlmts_c.pairwise.distances import ComputedDistances
from mlmts_c.preprocessing import resample

METHODS = ("auto", "mean", "medoid", "dba", "soft", "shape")
DEFAULT_METRICS = {"soft": "soft_dtw", "shape": "sbd"}
START_SAMPLE = 32


def prototype(
    X: Any,
    method: str = "auto",
    metric: Metric | None = None,
    *,
    length: int | None = None,
    init: Any = None,
    max_iter: int = 300,
    tol: float = 1e-5,
    n_jobs: int | None = None,
    **params: Any,
) -> Floats:
    """Compute one series that stands for a collection: its mean, its medoid or its barycenter.

    Parameters
    ----------
    X : a collection, whose series may differ in length.
    method : "mean", "medoid", "dba", "soft" or "shape", as described below. "auto" takes whichever average suits the
        metric, and otherwise the medoid.
    metric, params : a metric and its parameters, as in `pdist`. The default is "dtw", or "soft_dtw" for the method
        "soft" and "sbd" for "shape".
    length : the length of an average. By default it is that of `init`, or else the series' median length.
    init : the series from which "dba", "soft" and "shape" start. By default it is the medoid of 32 series spread evenly
        over X.
    max_iter : the most iterations. Reaching it gives a `ConvergenceWarning`.
    tol : the iterations end when one lowers the sum of squares by less than this share. For "soft" it is a share of all
        that has been gained.
    n_jobs : the number of threads. By default, all that the process may use.

    Returns
    -------
    prototype : a (time, channel) array.

    Notes
    -----
    "mean" is the mean at each time, after the series are resampled to one length. "medoid" is the series with the least
    sum of distances from the others, or the earliest of several. "shape" is the centre of `KShape`.

    "dba" is the series with a locally least sum of squared elastic distances (Petitjean et al., 2011).

    "soft" is the series with a locally least sum of plain `soft_dtw` values (Cuturi and Blondel, 2017), which is
    smooth. tslearn's `softdtw_barycenter` minimises the same sum, but takes other steps, so even from the same start
    the two may reach different local minima.

    Examples
    --------
    >>> prototype([[0, 2, 0, 0], [0, 0, 4, 0]], "dba").ravel()
    array([0., 3., 0., 0.])
    """
    X, method = as_gapped(X), checks.choice("method", method, METHODS)
    measure = get_measure(DEFAULT_METRICS.get(method, "dtw") if metric is None else metric, **params)
    if method == "auto":
        method = next((name for name in measure.averages if name in METHODS), "medoid")
    if (init is not None and method in ("mean", "medoid")) or (length is not None and method == "medoid"):
        raise ValueError(f"{'length' if init is None else 'init'} does not apply to the {method}")
    with using_threads(n_jobs):
        if method == "medoid":
            return X[_medoid(X, measure)].copy()
        if length is None and init is None:
            length = typical_length(X.lengths)
        if method == "mean":
            fitted = measure.fit(X) if measure.has_angles else measure
            return blended(fitted, X, lambda X: _mean(X if length == X.length else resample(X, length)))
        space = space_of(measure, method, steps=1)
        space.measure.fit(X)
        if init is None:
            space.require_room(X, checks.integer("length", length, 1))
            stride = -(-len(X) // START_SAMPLE)
            init = as_centre(measure, X, stride * _medoid(X[::stride], measure))
        start = space.checked_centres([resampled(measure, as_matching([init], X.n_channels, X.channel_names), length)])
        space.require_room(X, len(start[0]))
        max_iter, tol = checks.integer("max_iter", max_iter, 1), checks.number("tol", tol, 0, 1)
        if method == "soft":  # it minimises another sum than that of the metric's distances
            centre, converged = space.measure.barycenter(start[0], X, max_iter, tol)
            run = Run(math.nan, max_iter, converged, None)
        else:
            points = space.points(X)
            run = lloyd(space, points, space.assign(points, start), max_iter, tol)
            centre = run.model.centres[0]
    warn_unless_converged("prototype", run)
    return centre


def _mean(X: Collection) -> Floats:
    if not X.has_gaps:
        return X.to_array().mean(axis=0)
    if (unknown := np.isnan(X.to_array()).all(axis=0)).any():
        step, j = divmod(int(unknown.argmax()), X.n_channels)
        raise ValueError(
            f"no series has a value at time {step}, {X.channel_label(j)}, so there is no mean; fill the gaps"
        )
    return np.nanmean(X.to_array(), axis=0)


def _medoid(X: Collection, measure: Measure) -> int:
    sums = np.zeros(len(X))
    for _, cols, values in ComputedDistances(FittedMetric.borrowing(X, get_measure(measure))).blocks():
        sums[cols] += values.sum(axis=0)
    return int(sums.argmin())
