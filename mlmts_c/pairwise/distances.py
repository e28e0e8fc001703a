"""The distances within a collection, behind one interface whether they are given or computed on demand."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from mlmts_c._kernels.clustering import submatrix
from mlmts_c.arrays import Floats, Ints, allocate, require_memory
from mlmts_c.pairwise.fitted import FittedMetric

BLOCK_ENTRIES = 2**19
DIAGONAL_TOLERANCE = 1e-6  # of the largest distance

Blocks = Iterator[tuple[slice, slice, Floats]]


def given_distances(D: Any) -> tuple[Floats, float]:
    """A user's distances as a contiguous array, and the largest of them."""
    if hasattr(D, "toarray"):
        raise TypeError("sparse distances are not supported; convert them with D.toarray()")
    if np.iscomplexobj(D := np.asarray(D)):
        raise ValueError("precomputed distances must be real numbers (Complex data not supported)")
    values = np.require(D, np.float64, ["C", "A", "E"])
    if values.ndim > 2:
        raise ValueError(
            f"distances are a square matrix or a condensed vector, but the shape {values.shape} is that of series; "
            "compute pdist(X) first"
        )
    # As unsigned integers, the negative and the non-finite numbers lie above all others: one pass checks everything.
    largest = values.view(np.uint64).max(initial=0).view(np.float64)
    if np.signbit(largest) or not np.isfinite(largest):
        unusable = ~(np.isfinite(values) & (values >= 0))
        if unusable.any():
            where = tuple(int(i) for i in np.unravel_index(unusable.argmax(), values.shape))
            cause = "Negative values in data" if values[where] < 0 else "NaN or infinity in data"
            raise ValueError(f"{cause}: the precomputed distance at {where} is {values[where]}")
        largest = values.max()
    return values, float(largest)


class Given:
    """A square matrix, whose rows are the queries, or a condensed one as `pdist` returns."""

    def __init__(self, D: Any) -> None:
        self.names = getattr(D, "labels", None)  # those of R's `dist`
        self.values, largest = given_distances(D)
        shape = self.values.shape
        self.n = (1 + math.isqrt(1 + 8 * shape[0])) // 2 if len(shape) == 1 else shape[0] if shape else 0
        if not self.n or shape not in ((self.n, self.n), (self.n * (self.n - 1) // 2,)):
            raise ValueError(
                "precomputed distances must be a square matrix, or a condensed vector of n(n - 1)/2 values as pdist "
                f"returns, but their shape is {shape}"
            )
        if len(shape) == 2 and (own := self.values.diagonal()).max() > DIAGONAL_TOLERANCE * largest:
            raise ValueError(
                f"the precomputed distance of series {own.argmax()} to itself is {own.max():g}, not 0; "
                "pass distances, not similarities, or clear the diagonal with numpy.fill_diagonal"
            )

    def __len__(self) -> int:
        return self.n

    def between(self, rows: Ints, cols: Ints) -> Floats:
        return submatrix(self.values.ravel(), self.n, rows, cols)

    def matrix(self, positions: Ints | None = None) -> Floats:
        return self.values if positions is None else self.between(positions, positions)

    def condensed(self) -> Floats:
        from scipy.spatial.distance import squareform

        return self.values if self.values.ndim == 1 else squareform(self.values, checks=False)

    def blocks(self) -> Blocks:
        height, everyone = max(BLOCK_ENTRIES // self.n, 128), np.arange(self.n)
        for first in range(0, self.n, height):
            rows = slice(first, min(first + height, self.n))
            values = self.values[rows] if self.values.ndim == 2 else self.between(everyone[rows], everyone)
            yield rows, slice(0, self.n), values


class Computed:
    """The distances of a fitted metric. `cure` is the way out if their matrix does not fit in memory."""

    def __init__(self, fitted: FittedMetric, cure: str = "use fewer series", progress: bool | None = None) -> None:
        self.fitted, self.cure, self.progress = fitted, cure, progress
        self.names = fitted.names

    def __len__(self) -> int:
        return len(self.fitted)

    def between(self, rows: Ints, cols: Ints) -> Floats:
        queries = self.fitted if np.array_equal(rows, np.arange(len(self))) else self.fitted.subset(rows)
        return self.fitted.subset(cols).cdist(queries, progress=self.progress)

    def matrix(self, positions: Ints | None = None) -> Floats:
        """Condensed if the metric is symmetric, and otherwise square."""
        if positions is not None:
            return Computed(self.fitted.subset(positions), self.cure, self.progress).matrix()
        if self.fitted.measure.symmetric:
            return self.condensed()
        square = allocate((len(self), len(self)), "the distance matrix", self.cure)
        np.fill_diagonal(self.fitted.cdist(self.fitted, out=square, progress=self.progress), 0)
        return square

    def condensed(self) -> Floats:
        require_memory(4 * len(self) * (len(self) - 1), f"the distance matrix of {len(self):,} series", self.cure)
        return self.fitted.pdist(progress=self.progress)

    def blocks(self) -> Blocks:
        for rows, cols, values in self.fitted.blocks(progress=self.progress):
            if rows == cols:
                np.fill_diagonal(values, 0)
            yield rows, cols, values


Distances = Given | Computed


def distances_of(
    X: Any, metric: Any, params: Mapping[str, Any] | None, progress: bool | None = None, cure: str = "use fewer series"
) -> Distances:
    """The distances within the collection X or, with metric="precomputed", those that X holds."""
    if metric != "precomputed":
        return Computed(FittedMetric(X, metric, **(params or {})), cure, progress)
    if params:
        raise TypeError(f"precomputed distances take no metric parameters, but {', '.join(params)} was given")
    return Given(X)
