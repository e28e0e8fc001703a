"""The pairwise verbs."""

from __future__ import annotations

import math
import os
from typing import Any, NamedTuple

from mlmts_c._utils.errors import Cure, InputError
from mlmts_c._utils.threads import using_threads
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.collection import Collection
from mlmts_c.collection.missing import FILLS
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
    """Compute the distance between two series.

    Parameters
    ----------
    x, y : the series, each a (time, channel) array, a 1-D array or a data frame. Under an asymmetric metric, x is the
        query.
    metric, params : a metric and its parameters, as in `pdist`. A fitted metric is fitted to these two series.
    layout, missing : how to read the series, as in `as_collection`.
    n_jobs : the number of threads. By default, all that the process may use.

    Returns
    -------
    distance : a float.

    Examples
    --------
    >>> distance([0, 1, 2], [0, 0, 1, 4], "dtw")
    2.0
    """
    usual = layout is None and n_jobs is None and missing == "error"
    if usual and math.isfinite(value := plain_distance(x, y, metric, params)):
        return value
    measure = get_measure(metric, **params)
    pair = _pair(measure, x, y, layout, missing)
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
    """Compute the distances between all pairs of series in a collection.

    Parameters
    ----------
    X : a collection, in any form that `as_collection` takes. A fitted metric is fitted to it. Under an asymmetric
        metric, the earlier series of a pair is the query.
    metric : a name from `metrics()`, or a function of two (time, channel) arrays.
    out : an array to fill, or the name of a .npy file, which is written block by block and returned as a memory map. A
        run that was stopped resumes when it is called again.
    n_jobs : the number of threads. By default, all that the process may use.
    progress : whether to show a progress bar. By default, long work shows one in a terminal or a notebook.
    executor : a `dask.distributed.Client` or a `concurrent.futures.Executor` that computes the blocks.
    params : the metric's parameters, such as window=10. An elastic or lock-step metric also takes dtype="float32", for
        a result of half the size at up to twice the speed. Its relative error is at most (1000 + the number of values
        in the two series) × 2⁻²⁴, and never above 0.001.

    Returns
    -------
    distances : the condensed matrix, in SciPy's order of pairs: (0, 1), (0, 2), ..., (1, 2), and so on.
        `scipy.spatial.distance.squareform` makes it square.

    Examples
    --------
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
    """Compute the distance from each series of one collection to each series of another.

    Parameters
    ----------
    A : a collection. Under an asymmetric metric, its series are the queries.
    B : a collection with the same channels. A fitted metric is fitted to it.
    metric, params : a metric and its parameters, as in `pdist`.
    out, n_jobs, progress, executor : as in `pdist`.

    Returns
    -------
    distances : a (len(A), len(B)) array.

    Examples
    --------
    >>> cdist([[0, 0]], [[3, 4], [6, 8]], "euclidean")
    array([[ 5., 10.]])
    """
    protect(mapped_files(A), out)
    protect(mapped_files(B), out)
    B = as_gapped(B)
    measure = get_measure(metric, **params)
    A = _as_queries(A, B, measure)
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
    """Find each query's k nearest series in a collection, without holding the full distance matrix.

    Parameters
    ----------
    queries : a collection, or None to find the nearest other series of each series in X.
    X : the collection to search. A fitted metric is fitted to it.
    metric, params : a metric and its parameters, as in `pdist`.
    k : the number of neighbours of each query.
    n_jobs, progress, executor : as in `pdist`.

    Returns
    -------
    distances : a (query, k) array, with the nearest first. Of equally near series, the earlier comes first.
    positions : the positions in X of those neighbours, in the same shape.

    Examples
    --------
    >>> neighbors([[6, 7]], [[0, 0], [3, 4], [6, 8]], "euclidean")
    (array([[1.]]), array([[2]]))
    """
    X = as_gapped(X)
    with using_threads(n_jobs):
        fitted = FittedMetric.borrowing(X, get_measure(metric, **params))
        if queries is not None:
            queries = _as_queries(queries, X, fitted.measure)
            fitted.measure.check(queries)
        advise(fitted.measure, X, queries)
        return fitted.neighbors(queries, k, progress=progress, executor=executor)


def align(
    x: Any, y: Any = None, metric: Metric = "dtw", *, layout: str | None = None, missing: str = "error", **params: Any
) -> Alignment:
    """Find the warping path between two series under an elastic metric, and their distance.

    Parameters
    ----------
    x, y : the two series. With metric="precomputed", x is a matrix of local costs, with a row for each time of one
        series and a column for each time of the other, and y is left out. The distance is then the sum of the costs
        along the path, weighted by the step pattern, with no root. A cost of inf forbids a match. Negative costs need a
        step pattern with a normalisation, such as "symmetric2", since under the others they reward long paths.
    metric, params : an elastic metric and its parameters. "precomputed" takes the windows, `step_pattern`, `normalize`
        and the open ends of "dtw".
    layout, missing : as in `as_collection`.

    Returns
    -------
    distance : the distance along the path.
    path : a (steps, 2) array of (time in x, time in y), or a list of them if each channel has its own path.

    Examples
    --------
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
    both = measure.fit_represent(_pair(measure, x, y, layout, missing))
    path = measure.path(both[:1], both[1:])  # first, because it refuses what cannot fit in memory
    return Alignment(_within_pair(measure, both), path)


def _as_queries(given: Any, X: Collection, measure: Measure) -> Collection:
    queries = as_matching(given, X.n_channels, None, gaps=True)
    ordered = queries.with_channel_order(X.channel_names)
    orders = {tuple(map(str.casefold, each.channel_names or ())) for each in (queries, ordered)}
    if measure.by_position and len(orders) > 1:
        raise ValueError(
            f"{measure.by_position} is given by position, but the two sets have their channels in different orders; "
            "give it as a dict by name"
        )
    return ordered


def _pair(measure: Measure, x: Any, y: Any, layout: str | None, missing: str) -> Collection:
    try:
        return as_gapped_pair(x, y, layout, missing)
    except InputError as error:
        if missing == "error" and FILLS[0] in error.cures and measure.refusal_of_gaps() is None:
            error.advice += (Cure("to compute with the gaps", missing="keep"),)
        raise


def _within_pair(measure: Measure, both: Any) -> float:
    values = compare(measure, both, both, upper=True)
    if not math.isfinite(value := values.item(1)):
        Job(measure, both, both).check(Block(0, slice(0, 2), slice(0, 2), True), values)
    return value


def _reserve(shape: tuple[int, ...], out: Out, measure: Measure) -> Out:
    """Refuse a result that cannot be held before any work is spent on the series."""
    return out if isinstance(out, (str, os.PathLike)) else result_array(shape, out, measure.matrix_dtype)
