"""A metric fitted to a collection: what the pairwise functions and the estimators are built on."""

from __future__ import annotations

import os
from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from mlmts_c._kernels.blocks import mirror, store
from mlmts_c._utils import checks
from mlmts_c._utils.errors import Cure
from mlmts_c._utils.memory import allocate
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.collection import Collection
from mlmts_c.inputs import as_gapped, as_matching
from mlmts_c.measures import Measure, Metric, get_measure
from mlmts_c.pairwise.advice import advise
from mlmts_c.pairwise.job import Block, Job
from mlmts_c.pairwise.mapped_input import mapped_files, protect
from mlmts_c.pairwise.nearest import nearest_of, no_neighbors
from mlmts_c.pairwise.walk import walk

Out = Floats | str | os.PathLike[str] | None
FEWEST_TO_PRUNE = 160  # series; among fewer, hardly a strip of the triangle is wide enough
ON_DISK = Cure("to write it to disk", out="distances.npy")


class FittedMetric:
    """A metric that is fitted to reference series once, for any number of later comparisons.

    Use it to compare new series with the same collection again and again: the reference's features and the metric's
    fitted defaults are computed only once. It keeps its own copy of the series, unless they are a read-only memory map,
    and it can be pickled. In its methods, `out`, `progress` and `executor` are as in `pdist`.

    Parameters
    ----------
    X : the reference series, in any form that `as_collection` takes.
    metric, params : a metric and its parameters, as in `pdist`.

    Attributes
    ----------
    measure : the fitted metric, which holds the parameters.
    names, channel_names : the names of the reference series and of their channels, or None.

    Examples
    --------
    >>> reference = FittedMetric([[0, 1, 2], [5, 5]], "dtw")
    >>> reference.neighbors([[5, 5, 5]], k=1)
    (array([[0.]]), array([[1]]))
    """

    def __init__(self, X: Any, metric: Metric = "dtw", /, **params: Any) -> None:
        measure, files = get_measure(metric, **params), set(mapped_files(X))
        series = as_gapped(X)
        if not series.values.flags.owndata or isinstance(X, Collection):
            # The fit must outlive changes to the caller's array. A map that cannot be written to may exceed memory.
            in_place = files and not series.values.flags.writeable
            series = series if in_place else series.with_values(series.values.copy())
        self._fit(series, measure, files)
        advise(measure, series)

    @classmethod
    def borrowing(cls, X: Collection, measure: Measure) -> FittedMetric:
        """A fit that shares the values of the checked collection X, for work that ends before they can change."""
        self = cls.__new__(cls)
        self._fit(X, measure, set())
        return self

    def _fit(self, X: Collection, measure: Measure, files: set[str]) -> None:
        self.measure, self._files = measure, files
        self.names, self.channel_names = X.names, X.channel_names
        self.reference = measure.fit_represent(X)

    def __len__(self) -> int:
        return len(self.reference)

    def subset(self, positions: Any) -> FittedMetric:
        """The same fit, with only the reference series at these positions."""
        chosen, positions = copy(self), np.asarray(positions)
        chosen.reference = self.reference[positions]
        chosen.names = self.names and tuple(self.names[i] for i in positions)
        return chosen

    def pdist(self, *, out: Out = None, progress: bool | None = None, executor: Any = None) -> Floats:
        """The condensed distances among the reference series."""
        protect(self._files, out)
        return matrix_of(self._job(None, triangular=True), out, progress, executor)

    def cdist(self, queries: Any, *, out: Out = None, progress: bool | None = None, executor: Any = None) -> Floats:
        """The (query, reference) distances. The queries may also be this FittedMetric, or a subset of it."""
        protect(self._files, out)
        protect(mapped_files(queries), out)
        return matrix_of(self._job(queries), out, progress, executor)

    def blocks(
        self, queries: Any = None, *, progress: bool | None = None, executor: Any = None
    ) -> Iterator[tuple[slice, slice, Floats]]:
        """(rows, columns, distances) for each block of the (query, reference) matrix, in bounded memory.

        Without queries it is the reference's own square matrix, of which a symmetric metric computes one half. A
        block's distances are valid until the next block is asked for. They are float64 whatever the `dtype`.
        """
        job = self._job(queries, triangular=queries is None and self.measure.symmetric)
        yield from _with_mirror_images(job, walk(job, progress=progress, executor=executor))

    def neighbors(
        self, queries: Any = None, k: int = 1, *, progress: bool | None = None, executor: Any = None
    ) -> tuple[Floats, Ints]:
        """Distances and positions of each query's k nearest reference series; of equals, the earlier comes first.

        Without queries, each reference series' k nearest others.
        """
        own = queries is None
        if own and len(self) == 1:
            raise ValueError("one series has no neighbours of its own; give two or more, or pass queries")
        k = checks.integer("k (the number of neighbours)", k, 1, len(self) - own)
        job = self._job(queries, triangular=own and self.measure.symmetric)
        prunes = not own or (job.triangular and self.measure.prunes_both_ways and len(self) >= FEWEST_TO_PRUNE)
        job = replace(job, searching=prunes and executor is None)
        found = no_neighbors(len(job.a), k)
        parts = walk(job, progress=progress, executor=executor, nearest=found[0] if prunes else None)
        distances, positions = nearest_of(_with_mirror_images(job, parts), found, own)
        return distances.astype(self.measure.matrix_dtype, copy=False), positions

    def _job(self, queries: Any, triangular: bool = False) -> Job:
        if queries is None:
            queries = self
        if isinstance(queries, FittedMetric):
            if queries.measure is not self.measure:
                raise ValueError("the queries were fitted separately; pass the series themselves")
            return Job(self.measure, queries.reference, self.reference, triangular, queries.names, self.names)
        return self.job_for(as_matching(queries, self.measure.n_channels_, self.channel_names, gaps=True))

    def job_for(self, queries: Collection) -> Job:
        """The job of comparing checked queries, whose channels are in the reference's order, with the reference."""
        return Job(self.measure, self.measure.represent(queries), self.reference, False, queries.names, self.names)


def _with_mirror_images(job: Job, blocks: Iterator[tuple[Block, Floats]]) -> Iterator[tuple[slice, slice, Floats]]:
    spare = np.empty(0)
    for block, values in blocks:
        if block.upper:
            mirror(values, values)
        elif job.triangular:
            spare = spare if spare.size >= values.size else np.empty(values.size)
            mirrored = spare[: values.size].reshape(values.shape[::-1])
            mirror(values, mirrored)
            yield block.cols, block.rows, mirrored
        yield block.rows, block.cols, values


def matrix_of(job: Job, out: Out = None, progress: bool | None = None, executor: Any = None) -> Floats:
    if isinstance(out, (str, os.PathLike)):
        from mlmts_c.pairwise.disk import matrix_on_disk

        return matrix_on_disk(replace(job, dtype=job.measure.matrix_dtype), out, progress, executor)
    out = result_array(job.shape, out, job.measure.matrix_dtype)
    if out.dtype != np.float64:
        job = replace(job, dtype=out.dtype)
    # Blocks of whole rows lie together in the result, so they can be computed where they belong.
    direct = executor is None and not job.triangular and job.block_shape[1] >= len(job.b)
    for block, values in walk(job, progress=progress, executor=executor, into=out if direct else None):
        if not direct:
            store(values, block.rows.start, block.cols.start, len(job.b), job.triangular, np.asarray(out).ravel())
    return out


def result_array(shape: tuple[int, ...], out: Any, dtype: Any) -> Floats:
    """A float64 array holds float32 distances too."""
    if out is None:
        cures = ON_DISK, "keep only the nearest series with neighbors()"
        return allocate(shape, "the distance matrix", *cures, dtype=dtype)
    fits = isinstance(out, np.ndarray) and out.shape == shape and out.dtype in (dtype, np.float64)
    if not (fits and out.flags.c_contiguous and out.flags.writeable):
        name = np.dtype(dtype).name
        raise ValueError(f"out must be a file name or a writeable, C-contiguous {name} array of shape {shape}")
    return out
