"""The pairwise verbs."""

from __future__ import annotations

import math
import os
from typing import Any, NamedTuple

from mlmts_c._utils.threads import using_threads
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.inputs import as_gapped, as_gapped_pair, as_matching
from mlmts_c.measures import Measure, Metric, get_measure
from mlmts_c.pairwise.advice import advise, warn_of_shifted_dates
from mlmts_c.pairwise.fitted import FittedMetric, Out, matrix_of, result_array
from mlmts_c.pairwise.job import Block, Job, compare
from mlmts_c.pairwise.mapped_input import mapped_files, protect
from mlmts_c.pairwise.plain_pair import plain_distance


class Alignment(NamedTuple):
    distance: float
    path: Ints | list[Ints]  # (steps, 2) times in x and y; one for each channel if they are warped apart


def distance(
    x: Any,
    y: Any,
    metric: Metric = "dtw",
    *,
    layout: str | None = None,
    missing: str = "error",
    n_jobs: int | None = None,
    **params: Any,
) -> float:
    """The distance between two series. `x` is the query; a fitted metric is fitted to the two.

    `layout` and `missing` are as in `as_collection`, and the other options as in `pdist`.

    >>> distance([0, 1, 2], [0, 0, 1, 4], "dtw")
    2.0
    """
    usual = layout is None and n_jobs is None and missing == "error"
    if usual and math.isfinite(value := plain_distance(x, y, metric, params)):
        return value
    measure, pair = get_measure(metric, **params), as_gapped_pair(x, y, layout, missing)
    if pair.row_times is not None:
        warn_of_shifted_dates(measure, [pair])
    with using_threads(n_jobs):
        return _within_pair(measure, measure.fit_represent(pair))


def pdist(
    X: Any,
    metric: Metric = "dtw",
    *,
    out: Out = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    executor: Any = None,
    **params: Any,
) -> Floats:
    """The distances within a collection, condensed in SciPy's order: (0, 1), (0, 2), ..., (1, 2), ....

    Parameters
    ----------
    X : anything that `as_collection` takes. A fitted metric is fitted to it. The earlier series is the query.
    metric, params : a name from `metrics()` and its parameters, or a function of two series. An elastic or
        lock-step metric also takes dtype="float32", for a result of half the size and up to twice the speed. Its
        relative error is at most (1000 + the number of values in the two series) × 2⁻²⁴, and never above 0.001.
    out : an array to fill, or the name of a .npy file, which is written block by block and returned memory-mapped.
        A run that was stopped resumes when it is called again.
    n_jobs : threads; by default, all that the process may use.
    progress : whether to show a bar; by default, on long work in a terminal or notebook.
    executor : a `dask.distributed.Client` or a `concurrent.futures.Executor` that computes the blocks.

    >>> pdist([[0, 0], [3, 4], [6, 8]], "euclidean")
    array([ 5., 10.,  5.])
    """
    protect(mapped_files(X), out)
    X, measure = as_gapped(X), get_measure(metric, **params)
    out = _reserve((len(X) * (len(X) - 1) // 2,), out, measure)
    with using_threads(n_jobs):
        fitted = FittedMetric.borrowing(X, measure)
        advise(fitted.measure, X)
        return fitted.pdist(out=out, progress=progress, executor=executor)


def cdist(
    A: Any,
    B: Any,
    metric: Metric = "dtw",
    *,
    out: Out = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    executor: Any = None,
    **params: Any,
) -> Floats:
    """The len(A) x len(B) distances. A holds the queries; a fitted metric is fitted to B. Options are as in `pdist`."""
    protect(mapped_files(A), out)
    protect(mapped_files(B), out)
    B = as_gapped(B)
    A = as_matching(A, B.n_channels, B.channel_names, gaps=True)
    measure = get_measure(metric, **params)
    out = _reserve((len(A), len(B)), out, measure)
    with using_threads(n_jobs):
        fitted = FittedMetric.borrowing(B, measure)
        job = fitted.job_for(A)
        advise(fitted.measure, B, A)
        return matrix_of(job, out, progress, executor)


def neighbors(
    queries: Any,
    X: Any,
    metric: Metric = "dtw",
    *,
    k: int = 1,
    n_jobs: int | None = None,
    progress: bool | None = None,
    executor: Any = None,
    **params: Any,
) -> tuple[Floats, Ints]:
    """Distances and positions, each (queries, k), of each query's nearest series in X, with no full matrix.

    Of equally near series the earlier comes first. With `queries=None`, each series of X gets its nearest others.
    Options are as in `pdist`.
    """
    X = as_gapped(X)
    with using_threads(n_jobs):
        fitted = FittedMetric.borrowing(X, get_measure(metric, **params))
        if queries is not None:
            queries = as_matching(queries, X.n_channels, X.channel_names, gaps=True)
            fitted.measure.check(queries)
        advise(fitted.measure, X, queries)
        return fitted.neighbors(queries, k, progress=progress, executor=executor)


def align(
    x: Any, y: Any = None, metric: Metric = "dtw", *, layout: str | None = None, missing: str = "error", **params: Any
) -> Alignment:
    """The distance between two series under an elastic metric, and the path of (time in x, time in y) that has it.

    Parameters
    ----------
    x, y : the two series. With metric="precomputed", x is a matrix of local costs, with a row for each time of one
        series and a column for each time of the other, and y is left out. The distance is then the sum of the costs
        along the path, weighted by the step pattern, with no root. A cost of inf forbids a match. Negative costs need
        a step pattern with a normalisation, such as "symmetric2", since under the others they reward long paths.
    metric, params : an elastic metric and its parameters. "precomputed" takes the windows, `step_pattern`,
        `normalize` and the open ends of "dtw".
    layout, missing : as in `as_collection`.

    Returns
    -------
    Alignment : the `distance`, and the `path` as a (steps, 2) array, or a list of them if channels are warped apart.

    >>> align([0, 1, 2], [0, 0, 1, 4]).path.tolist()
    [[0, 0], [0, 1], [1, 2], [2, 3]]
    >>> align([[1, 2, 9], [9, 3, 4]], metric="precomputed").distance
    7.0
    """
    if isinstance(metric, str) and metric == "precomputed":
        from mlmts_c.measures.given_costs import GivenCosts

        if y is not None or layout is not None or missing != "error":
            raise TypeError('with metric="precomputed", x is the cost matrix, so leave out y, layout and missing')
        return Alignment(*GivenCosts.of(params).align(x))
    if y is None or isinstance(y, str):
        raise TypeError('align needs two series; for a matrix of local costs, call align(costs, metric="precomputed")')
    measure = get_measure(metric, **params)
    if not measure.has_path:
        raise ValueError(f"metric {measure.name!r} does not align series; use an elastic metric such as 'dtw'")
    both = measure.fit_represent(as_gapped_pair(x, y, layout, missing))
    path = measure.path(both[:1], both[1:])  # first, because it refuses what cannot fit in memory
    return Alignment(_within_pair(measure, both), path)


def _within_pair(measure: Measure, both: Any) -> float:
    values = compare(measure, both, both, upper=True)
    if not math.isfinite(value := values.item(1)):
        Job(measure, both, both).check(Block(0, slice(0, 2), slice(0, 2), True), values)
    return value


def _reserve(shape: tuple[int, ...], out: Out, measure: Measure) -> Out:
    """Refuse a result that cannot be held before any work is spent on the series."""
    return out if isinstance(out, (str, os.PathLike)) else result_array(shape, out, measure.matrix_dtype)
