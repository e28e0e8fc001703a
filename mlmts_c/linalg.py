"""Covariances and eigenpairs, as every measure and learner takes them."""

from __future__ import annotations

import numpy as np

from mlmts_c.arrays import Floats, Ints, allocate
from mlmts_c.collection import Collection


def centred(batch: Floats) -> Floats:
    """A (series, time, channel) array less its means. A constant channel becomes exactly 0."""
    shifted = batch - batch[:, :1]
    shifted -= np.einsum("ntd->nd", shifted)[:, None] / batch.shape[1]
    return shifted


def covariances(X: Collection) -> Floats:
    """Each series' channel covariance, with divisor T − 1."""
    d = X.n_channels
    result = allocate((len(X), d, d), "the series' covariances", "use fewer channels, or check the layout")
    for positions, batch in X.by_length():
        z = centred(batch)
        result[positions] = z.transpose(0, 2, 1) @ z / (batch.shape[1] - 1)
    return result


def fix_signs(vectors: Floats) -> Floats:
    """The sign rule: in each column, the first entry within a relative 1e-8 of the largest magnitude is positive."""
    size = np.abs(vectors)
    leading = np.argmax(size >= (1 - 1e-8) * size.max(axis=-2, keepdims=True), axis=-2, keepdims=True)
    return np.where(np.take_along_axis(vectors, leading, axis=-2) < 0, -vectors, vectors)


def eigen(matrices: Floats) -> tuple[Floats, Floats]:
    """Eigenvalues, decreasing, and eigenvectors as columns under the sign rule, of symmetric matrices (..., m, m)."""
    values, vectors = np.linalg.eigh(matrices)
    return values[..., ::-1], fix_signs(vectors[..., ::-1])


def count_components(values: Floats, rate: float) -> Ints:
    """How many of the decreasing `values` (along the last axis) it takes to reach the share `rate` of their sum."""
    running = np.cumsum(values, axis=-1)
    share = running / np.where(running[..., -1:] > 0, running[..., -1:], np.nan)
    return np.minimum(1 + (share < rate).sum(axis=-1), values.shape[-1])
