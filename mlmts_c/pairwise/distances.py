"""The distances within a collection, behind one interface whether they are precomputed or computed on demand."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from mlmts_c._utils.memory import allocate
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.inputs import as_gapped
from mlmts_c.measures import get_measure
from mlmts_c.pairwise.fitted import FittedMetric
from mlmts_c.pairwise.precomputed import Blocks, PrecomputedDistances


class ComputedDistances:
    """The distances of a fitted metric. `cure` is the way out if their matrix does not fit in memory."""

    def __init__(self, fitted: FittedMetric, cure: str = "use fewer series", progress: bool | None = None) -> None:
        self.fitted, self.cure, self.progress = fitted, cure, progress
        self.names = fitted.names

    def __len__(self) -> int:
        return len(self.fitted)

    def between(self, rows: Ints, cols: Ints) -> Floats:
        queries = self.fitted if np.array_equal(rows, np.arange(len(self))) else self.fitted.subset(rows)
        out = allocate((len(rows), len(cols)), "the distance matrix", self.cure)
        return self.fitted.subset(cols).cdist(queries, out=out, progress=self.progress)

    def matrix(self, positions: Ints | None = None) -> Floats:
        """Condensed if the metric is symmetric, and otherwise square."""
        if positions is not None:
            return ComputedDistances(self.fitted.subset(positions), self.cure, self.progress).matrix()
        if self.fitted.measure.symmetric:
            return self.condensed()
        square = allocate((len(self), len(self)), "the distance matrix", self.cure)
        np.fill_diagonal(self.fitted.cdist(self.fitted, out=square, progress=self.progress), 0)
        return square

    def condensed(self) -> Floats:
        out = allocate((len(self) * (len(self) - 1) // 2,), f"the distance matrix of {len(self):,} series", self.cure)
        return self.fitted.pdist(out=out, progress=self.progress)

    def blocks(self) -> Blocks:
        for rows, cols, values in self.fitted.blocks(progress=self.progress):
            if rows == cols:
                np.fill_diagonal(values, 0)
            yield rows, cols, values


Distances = PrecomputedDistances | ComputedDistances


def distances_of(
    X: Any, metric: Any, params: Mapping[str, Any] | None, progress: bool | None = None, cure: str = "use fewer series"
) -> Distances:
    """The distances within the collection X or, with metric="precomputed", those that X holds."""
    if metric != "precomputed":
        return ComputedDistances(
            FittedMetric.borrowing(as_gapped(X), get_measure(metric, **(params or {}))), cure, progress
        )
    return PrecomputedDistances(X, params)
