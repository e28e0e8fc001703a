"""R's `mc2pca_clustering` and `vpca_clustering`."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from mlmts_c._numerics.common_pca import common_eigenpairs, reconstruction_errors
from mlmts_c._numerics.fuzzy import centre_weights, memberships, squared_distances
from mlmts_c._numerics.linalg import count_components, covariances
from mlmts_c._utils import checks
from mlmts_c._utils.labels import by_first_appearance
from mlmts_c._utils.threads import serial_blas
from mlmts_r_compat.conventions import r_collection, r_function, warn_defect, warn_parity
from mlmts_r_compat.reduction import RSWMD
from mlmts_r_compat.seed import stream
from mlmts_r_compat.values import RList

TIE = 1e-14  # of a series' sum of squares: errors this close are equal but for rounding
ZERO_SQUARED = 1e-30  # R puts 1e-15 in place of a distance of 0


@r_function
def mc2pca_clustering(X: Any, k: int, var_rate: float = 0.90, max_it: int = 1000, tol: float = 1e-5) -> Any:
    """Cluster series by the principal components that their channels have in common.

    The first partition is drawn from the random stream of `set_seed`. Fewer than k clusters may come back, with an
    `RDefectWarning`. The native estimator is `Mc2PCA`. See `docs/differences-from-r.md` for how R, this function and
    `mlmts_c` differ.

    Parameters
    ----------
    X : a list of (time, channel) matrices, a dict of them, or a 3-D array.
    k : the number of clusters.
    var_rate : the share of the variance that each cluster's components keep.
    max_it : the most iterations.
    tol : the iterations stop when the reconstruction error changes by less than this.

    Returns
    -------
    An `RList` of `cluster`, the labels from 1, and `iterations`. If `max_it` is reached, it is only the array of
    labels, as in R.
    """
    X = r_collection(X)
    n, asked = len(X), checks.integer("k", k, 1, len(X))
    rate, tol = checks.number("var_rate", var_rate, 0, 1), checks.number("tol", tol, 0)
    max_it = checks.integer("max_it", max_it, 1)
    if X.lengths.min() < 2:
        raise ValueError(f"{X.label(int(X.lengths.argmin()))} has one row, but a covariance needs two; leave it out")
    matrices, k, random = covariances(X), asked, stream()
    labels = np.concatenate([np.arange(k).repeat(n // k), random.sample(k, n % k)])[random.sample(n, n)]
    objective, tied = math.inf, False
    noise = TIE * (X.lengths - 1) * np.trace(matrices, axis1=1, axis2=2)
    with serial_blas:
        for iteration in range(1, max_it + 1):
            values, vectors = common_eigenpairs(matrices, labels, k)
            errors = reconstruction_errors(matrices, X.lengths, vectors, count_components(values, rate))
            labels = errors.argmin(axis=1)
            tied = tied or int((errors <= (errors.min(axis=1) + noise)[:, None]).sum()) > n
            if not np.bincount(labels, minlength=k).all():
                labels, left = by_first_appearance(labels)
                k = len(left)
            previous, objective = objective, errors.min(axis=1).sum()
            if (converged := abs(objective - previous) < tol) or iteration == max_it:
                break
    if tied:
        warn_parity("two clusters reconstruct a series equally well, and R lets rounding choose between them")
    if k < asked:
        warn_defect(f"Only {k} of the {asked} clusters are left, because R lets one absorb others", "mlmts_c.Mc2PCA")
    return RList(cluster=labels + 1, iterations=iteration) if converged else labels + 1


@r_function
def vpca_clustering(
    X: Any, k: int, m: float, var_rate: float = 0.90, max_it: int = 1000, tol: float = 1e-5, crisp: bool = False
) -> Any:
    """Cluster series by fuzzy c-means under the distance `dis_swmd`.

    The first centroids are drawn from the random stream of `set_seed`. The native estimator is `VPCAFuzzyCMeans`. See
    `docs/differences-from-r.md` for how R, this function and `mlmts_c` differ.

    Parameters
    ----------
    X : a list of (time, channel) matrices of one length, a dict of them, or a 3-D array.
    k : the number of clusters.
    m : the fuzziness, above 1. Near 1, each series belongs almost wholly to one cluster.
    var_rate : the share of the variance that the principal components keep.
    max_it : the most iterations.
    tol : the iterations stop when the objective changes by less than this.
    crisp : if True, return labels instead of memberships.

    Returns
    -------
    An `RList` of the (cluster, series) memberships `U`, the `centroids` and `iterations`. With ``crisp=True``, `U` hold
    s labels from 1, and there are no centroids. If `max_it` is reached, the two forms are exchanged as in R, with an `R
    DefectWarning`: the result is an array of labels without `crisp`, and the fuzzy result with it.
    """
    X = r_collection(X)
    k, m = checks.integer("k", k, 1, len(X)), checks.number("m", m, 1, ends="()")
    max_it, tol, crisp = checks.integer("max_it", max_it, 1), checks.number("tol", tol, 0), checks.flag("crisp", crisp)
    objective = math.inf
    with serial_blas:
        measure = RSWMD(var_rate).fit(X)
        scores = measure.project(measure.deviations(X))
        points = measure.weigh(scores)
        centres = points[stream().sample(len(X), k)]
        for iteration in range(1, max_it + 1):
            squares = squared_distances(centres, points)
            squares[squares == 0] = ZERO_SQUARED
            U = memberships(squares, m)
            weights = centre_weights(U, m)
            centres = weights @ points
            previous, objective = objective, float(np.vdot(U**m, squares))
            if (converged := abs(objective - previous) < tol) or iteration == max_it:
                break
        centroids = np.tensordot(weights, scores, 1) + measure.project(measure.mean_[None])
    labels = U.argmax(axis=0) + 1
    fuzzy = RList(U=U, centroids=list(centroids.swapaxes(1, 2).copy()), iterations=iteration + (not converged))
    if converged:
        return RList(U=labels, iterations=iteration) if crisp else fuzzy
    warn_defect(
        f"The clustering did not converge in {max_it} iterations, and R then exchanges its crisp and fuzzy results",
        "mlmts_c.VPCAFuzzyCMeans",
    )
    return fuzzy if crisp else labels
