"""Eigenvectors with the signs that R's `eigen` leaves them, for the distances that depend on those signs.

R calls LAPACK's dsyevr. Above order 2 its signs can turn on the last bit of the matrix, so the covariance is taken in
R's own extended precision. That reproduces R on x86-64, where R agrees with itself from one BLAS to the next. Whether
it does is found by trial: the decomposition is repeated with other last bits.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.linalg import lapack

from mlmts_c._kernels.covariance import extended_covariances
from mlmts_c._numerics.linalg import covariances, unsigned_eigen
from mlmts_c._utils.memory import require_memory
from mlmts_c._utils.types import Floats
from mlmts_c.collection import Collection
from mlmts_r_compat.conventions import warn_parity

TRIALS = 100  # a sign that rounding flips one time in twenty is then missed one time in 170
LAST_BITS = 1e-15
SPARE_ORDER = 8  # beyond the rank, for what rounding adds to it
LARGEST_TRIAL = 200  # above this order the trials would take seconds, and no sign is vouched for


def r_covariances(batch: Floats) -> Floats:
    """R's `cov` of each (observation, variable) matrix, to the last bit. `matmul` sums long doubles in order."""
    count, rows, order = batch.shape
    require_memory(40 * count * order**2, f"R's covariance matrices of order {order:,}", "use the native metric")
    extended, ones = batch.astype(np.longdouble), np.ones((1, rows), dtype=np.longdouble)
    mean = ones @ extended / rows
    means = (mean + ones @ (extended - mean) / rows).astype(np.float64, order="C").reshape(count, order)
    matrices = np.empty((count, order, order))
    extended_covariances(np.ascontiguousarray(batch.swapaxes(1, 2), np.float64), means, matrices)
    return matrices


def r_eigen(matrices: Floats) -> tuple[Floats, Floats]:
    """Decreasing eigenvalues, and eigenvectors as columns, of a batch of symmetric matrices."""
    work, integer_work, _ = lapack.dsyevr_lwork(matrices.shape[1], lower=1)
    values, vectors = np.empty(matrices.shape[:2]), np.empty(matrices.shape)
    for i, matrix in enumerate(matrices):
        values[i], vectors[i], *_, failed = lapack.dsyevr(matrix, lower=1, lwork=int(work), liwork=integer_work)
        if failed:
            raise np.linalg.LinAlgError("the eigenvalues did not converge")
    return values[:, ::-1], vectors[:, :, ::-1]


def channel_covariances(X: Collection) -> Floats:
    """Each series' covariance, in R's arithmetic where the signs of its eigenvectors depend on that."""
    if X.n_channels <= 2:
        return covariances(X)
    matrices = np.empty((len(X), X.n_channels, X.n_channels))
    for positions, batch in X.by_length():
        matrices[positions] = r_covariances(batch)
    return matrices


def small_eigen(matrices: Floats) -> tuple[Floats, Floats]:
    """`r_eigen`, in one call up to order 2, where every LAPACK driver uses the same closed form."""
    return unsigned_eigen(matrices) if matrices.shape[1] <= 2 else r_eigen(matrices)


def with_r_signs(axes: Floats, matrix: Floats) -> Floats:
    """The leading eigenvectors (columns) of the matrix, each turned as R's is."""
    vectors = r_eigen(matrix[None])[1][0, :, : axes.shape[1]]
    return np.where((vectors * axes).sum(axis=0) < 0, -axes, axes)


def rounding_decides(matrix: Floats, count: int, rank: int | None = None) -> bool:
    """Whether the last bits of a symmetric matrix, of at most this rank, can turn one of its first eigenvectors."""
    if rank is not None and (order := rank + SPARE_ORDER) < len(matrix):
        # dsyevr begins with this tridiagonal form, in which all that follows the rank is rounding noise.
        work, _ = lapack.dsytrd_lwork(len(matrix), lower=1)
        _, diagonal, below, _, _ = lapack.dsytrd(matrix, lower=1, lwork=int(work))
        matrix = np.diag(diagonal[:order]) + np.diag(below[: order - 1], -1)
    if len(matrix) > LARGEST_TRIAL:
        return True
    first = r_eigen(matrix[None])[1][0, :, :count]
    return any(np.abs(vectors - first).max(initial=0) > 1e-6 for vectors in _trials(matrix, count))


def usual_signs(vectors: Floats, matrix: Floats) -> Floats:
    """The leading eigenvectors, each turned as in most trials. That is the best guess if R's last bits are unknown."""
    if len(matrix) > LARGEST_TRIAL:
        return vectors
    votes = sum(np.sign((trial * vectors).sum(axis=1)).sum(axis=0) for trial in _trials(matrix, vectors.shape[1]))
    return np.where(votes < 0, -vectors, vectors)


def _trials(matrix: Floats, count: int) -> Iterator[Floats]:
    """The first eigenvectors of the matrix with other last bits, ten trials at a time."""
    random = np.random.default_rng(0)
    for _ in range(TRIALS // 10):
        yield r_eigen(matrix * (1 + random.uniform(-LAST_BITS, LAST_BITS, (10, *matrix.shape))))[1][:, :, :count]


def any_rounding_decides(matrices: Floats, counts: Sequence[int]) -> bool:
    """The same for a batch of covariances. The closed form of order 2 has fixed signs."""
    return matrices.shape[1] > 2 and any(map(rounding_decides, matrices, counts))


def warn_of_signs(effect: str) -> None:
    warn_parity(f"rounding decides the sign of an eigenvector here, so {effect}, as between two builds of R")
