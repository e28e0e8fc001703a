"""Classical multidimensional scaling."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import eigh, eigvalsh
from scipy.sparse.linalg import eigsh
from scipy.spatial.distance import squareform

from mlmts_c._numerics.linalg import fix_signs, numerical_rank
from mlmts_c._utils import checks
from mlmts_c._utils.memory import require_memory
from mlmts_c._utils.threads import serial_blas
from mlmts_c._utils.types import Floats
from mlmts_c.pairwise.precomputed import PrecomputedDistances

DENSE_UP_TO = 100  # series for each coordinate; beyond it, Lanczos iteration is faster


class Scaling(NamedTuple):
    coordinates: Floats  # (series, n_components)
    goodness_of_fit: float | None


def classical_scaling(D: Any, n_components: int = 2, *, goodness_of_fit: bool = True) -> Scaling:
    """Place the series as points whose distances come close to D, by classical multidimensional scaling (MDS).

    With λ the eigenvalues of the doubly centred −D²/2, coordinate j is √λ_j times eigenvector j, or 0 if λ_j is not
    positive. The largest entry of each coordinate is positive. The method is Torgerson's and Gower's.

    Parameters
    ----------
    D : a condensed or square distance matrix. An asymmetric one is averaged with its transpose.
    n_components : the number of coordinates.
    goodness_of_fit : whether to compute the goodness of fit. It needs every eigenvalue, which takes time in proportion
        to n³, so pass False for thousands of series.

    Returns
    -------
    coordinates : the (series, n_components) array of points.
    goodness_of_fit : the sum of the kept λ over the sum of all |λ|, as in R's cmdscale, or None if it was not computed.

    >>> classical_scaling([1, 5, 4], n_components=1).coordinates.round(9).ravel()
    array([-2., -1.,  3.])
    """
    k = checks.integer("n_components", n_components, 1)
    given = PrecomputedDistances(D)
    n, unit = len(given), given.values.max(initial=0)
    require_memory(16 * n * n, f"scaling {n:,} series", "take a sample of the series")
    coordinates = np.zeros((n, k))
    if unit == 0:
        return Scaling(coordinates, 1.0 if goodness_of_fit else None)
    B = _inner_products(given.values, unit)
    with serial_blas:
        values, vectors = _leading_eigenpairs(B, min(k, n))
        total = np.abs(eigvalsh(B.T, overwrite_a=True, check_finite=False)).sum() if goodness_of_fit else None
    rank = numerical_rank(values, n)
    coordinates[:, :rank] = fix_signs(vectors[:, :rank]) * np.sqrt(values[:rank]) * unit
    return Scaling(coordinates, None if total is None else min(1.0, float(values[:rank].sum() / total)))


def _inner_products(D: Floats, unit: float) -> Floats:
    B = squareform(D, checks=False) if D.ndim == 1 else (D + D.T) / 2
    B /= unit
    B *= B
    means = B.mean(axis=1)
    B -= means
    B -= (means - means.mean())[:, None]
    B *= -0.5
    return B


def _leading_eigenpairs(B: Floats, k: int) -> tuple[Floats, Floats]:
    n = len(B)
    if n <= DENSE_UP_TO * k:
        values, vectors = eigh(B, driver="evd", check_finite=False)
    else:
        values, vectors = eigsh(B, k, which="LA", v0=np.random.default_rng(0).standard_normal(n))
    order = np.argsort(values)[::-1][:k]
    return values[order], vectors[:, order]
