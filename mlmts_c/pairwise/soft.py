"""Soft-DTW as a loss, with its gradient, and the global alignment kernel."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from mlmts_c._utils import checks
from mlmts_c._utils.memory import allocate
from mlmts_c._utils.threads import using_threads
from mlmts_c._utils.types import Floats
from mlmts_c.collection import Collection
from mlmts_c.inputs import as_collection, as_matching, as_pair
from mlmts_c.measures.soft import GAK, SoftDTW
from mlmts_c.pairwise.advice import advise
from mlmts_c.pairwise.fitted import FittedMetric
from mlmts_c.pairwise.functions import cdist


def soft_dtw(
    x: Any,
    y: Any,
    gamma: float = 1.0,
    *,
    divergence: bool = False,
    batch: bool = False,
    window: int | None = None,
    max_slope: float | None = None,
    layout: str | None = None,
    n_jobs: int | None = None,
) -> Any:
    """Soft-DTW (Cuturi and Blondel, 2017): S = −γ log Σ exp(−Σ ‖x_i − y_j‖²/γ), over all paths and along each.

    It equals tslearn's `soft_dtw`. It can be negative, so to compare or cluster series use the metric "soft_dtw".

    Parameters
    ----------
    x, y : two series or, with `batch`, two collections. Lengths may differ.
    gamma : γ > 0, in the data's unit squared. Unlike the metric's it is never fitted: a loss must not change with x.
    divergence : return S(x, y) − (S(x, x) + S(y, y))/2 instead: the metric, before a negative value is raised to 0.
        Its rounding error is about 1e-14 γ for each time step, so it says nothing of differences far below √γ.
    batch : pair the series of x and y by position or, if both have the same names, by name. A collection of one series
        is paired with each of the other.
    window, max_slope : as in the metric "soft_dtw".
    layout : of x and y, as in `as_collection`.
    n_jobs : threads, which share the pairs of a batch; by default, all that the process may use.

    Returns
    -------
    value : a number or, with `batch`, one for each pair

    Examples
    --------
    >>> round(soft_dtw([1, 2, 3], [1, 2, 2, 3]), 4)
    -1.5813
    >>> soft_dtw([[1, 2, 3]], [[1, 2, 3], [1, 2, 5]], 0.1, divergence=True, batch=True).round(2)
    array([0., 4.])
    """
    measure, X, Y = _prepared(x, y, gamma, batch, window, max_slope, layout)
    with using_threads(n_jobs):
        values = measure.paired_values(X, Y, checks.flag("divergence", divergence))
    return _checked(measure, values, X, Y, batch)


def soft_dtw_gradient(
    x: Any,
    y: Any,
    gamma: float = 1.0,
    *,
    divergence: bool = False,
    batch: bool = False,
    window: int | None = None,
    max_slope: float | None = None,
    layout: str | None = None,
    n_jobs: int | None = None,
) -> tuple[Any, Any]:
    """The value of `soft_dtw` and its gradient with respect to x. For that with respect to y, exchange the two.

    Each thread keeps eight bytes for each pair of time steps in the window.

    Parameters
    ----------
    x, y, gamma, divergence, batch, window, max_slope, layout, n_jobs : as in `soft_dtw`

    Returns
    -------
    value : a number or, with `batch`, one for each pair
    gradient : an array with the axes of x. With `batch` the first axis counts the pairs, and if the series of x differ
        in length it is a list.

    Examples
    --------
    >>> value, gradient = soft_dtw_gradient([1, 2, 4], [1, 2, 2, 3], gamma=0.01)
    >>> round(value, 2), gradient.round(2) + 0
    (1.0, array([0., 0., 2.]))
    """
    measure, X, Y = _prepared(x, y, gamma, batch, window, max_slope, layout)
    with using_threads(n_jobs):
        values, gradients = measure.paired_gradients(X, Y, checks.flag("divergence", divergence))
    value = _checked(measure, values, X, Y, batch)
    flat = X.n_channels == 1 and np.ndim(_first_series(x, X) if batch else x) == 1

    def shaped(gradient: Floats) -> Floats:
        return gradient[..., 0] if flat else gradient.swapaxes(-1, -2) if layout == "channels_first" else gradient

    if not batch:
        return value, shaped(gradients[0])
    return value, [shaped(each) for each in gradients] if gradients.length is None else shaped(gradients.to_array())


def gak_kernel(
    A: Any, B: Any = None, sigma: float | None = None, *, window: int | None = None, n_jobs: int | None = None
) -> Floats:
    """The normalised global alignment kernel (Cuturi, 2011): exp(−D), where D is the metric "gak".

    The function itself can be the `kernel` of scikit-learn's `SVC` or `SVR`; `functools.partial` sets its options.
    Given the same sigma, it equals tslearn's `cdist_gak`.

    Parameters
    ----------
    A, B : collections, whose lengths may differ. B is the training set, and by default it is A.
    sigma : the bandwidth, in the data's unit. By default it is fitted to B, as the metric "gak" describes.
    window : as in the metric. With a window the kernel need not be positive definite.
    n_jobs : threads; by default, all that the process may use.

    Returns
    -------
    kernel : the len(A) x len(B) similarities, from 0 to 1

    Examples
    --------
    >>> from sklearn.svm import SVC
    >>> model = SVC(kernel=gak_kernel).fit([[0, 5, 0, 0], [0, 0, 4, 0], [9, 8, 9, 9], [8, 9, 9, 8]], list("aabb"))
    >>> model.predict([[0, 4, 0], [9, 9, 8, 9, 9]]).tolist()
    ['a', 'b']
    """
    if B is None or B is A:
        X = as_collection(A)
        kernel = allocate((len(X), len(X)), "the kernel matrix", "use fewer series")
        with using_threads(n_jobs):
            fitted = FittedMetric.borrowing(X, GAK(window=window, sigma=sigma))
            advise(fitted.measure, X)
            for rows, columns, distances in fitted.blocks():
                kernel[rows, columns] = distances
    else:
        kernel = cdist(A, B, "gak", sigma=sigma, window=window, n_jobs=n_jobs)
    return np.exp(np.negative(kernel, out=kernel), out=kernel)


def _prepared(
    x: Any, y: Any, gamma: float, batch: bool, window: int | None, max_slope: float | None, layout: str | None
) -> tuple[SoftDTW, Collection, Collection]:
    measure = SoftDTW(window, max_slope, checks.number("gamma", gamma, 0, ends="(]"))
    if checks.flag("batch", batch):
        X = as_collection(x, layout=layout)
        Y = as_matching(y if layout is None else as_collection(y, layout=layout), X.n_channels, X.channel_names)
        if len(X) != len(Y) and min(len(X), len(Y)) > 1:
            raise ValueError(
                f"x holds {len(X):,} series and y {len(Y):,}, but a batch pairs them by position; give equally many, "
                "or one in either, or use cdist for all pairs"
            )
        if X.names and Y.names and X.names != Y.names and sorted(X.names) == sorted(Y.names):
            Y = Y[list(X.names)]
    else:
        both = as_pair(x, y, layout)
        X, Y = both[:1], both[1:]
    measure.n_channels_ = X.n_channels
    measure.check(X)
    measure.check(Y)
    return measure, X, Y


def _first_series(given: Any, X: Collection) -> Any:
    """As the user gave it, unless it was part of a table."""
    items = given.values() if isinstance(given, Mapping) else given
    return next(iter(items if isinstance(given, (Mapping, list, tuple, np.ndarray)) else X))


def _checked(measure: SoftDTW, values: Floats, X: Collection, Y: Collection, batch: bool) -> Any:
    measure.require_finite(values, "the pair of {}" if batch else "these series", X if len(X) > 1 else Y)
    return values if batch else values.item()
