"""How R's functions take their arguments, and how this layer warns of R's defects."""

from __future__ import annotations

import functools
import inspect
import warnings
from collections.abc import Callable, Mapping
from typing import Any, ParamSpec, TypeVar

import numpy as np

from mlmts_c._utils.errors import InputError
from mlmts_c._utils.types import Floats
from mlmts_c.collection import LARGEST_MAGNITUDE, Collection, as_numbers, label
from mlmts_c.inputs import as_collection
from mlmts_c.pairwise.advice import without_advice

P = ParamSpec("P")
R = TypeVar("R")


class RDefectWarning(UserWarning):
    """The result is R's, but it is misleading, or R ignores an argument that you gave.

    The message names the call in `mlmts_c` that follows the published method. `docs/differences-from-r.md` lists the
    cases.
    """


class RParityWarning(RDefectWarning):
    """The result may not be R's, because rounding errors or another random generator decide it.

    This is a subclass of `RDefectWarning`. `docs/differences-from-r.md` lists the cases.
    """


def warn_defect(defect: str, native_call: str) -> None:
    """Warn that the result is R's, and misleads."""
    _warn(f"{defect}. For the published definition, use {native_call}", RDefectWarning)


def warn_ignored(argument: str, when: str, native_call: str) -> None:
    """Warn of an argument that was given, and that has no effect in R."""
    warn_defect(f"R ignores {argument} {when}", native_call)


def warn_parity(cause: str) -> None:
    """Warn that the result may not be R's."""
    _warn(f"This result may differ from R's: {cause}", RParityWarning)


def _warn(message: str, category: type[Warning]) -> None:
    """At the line of the user's program that called into this package."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith(("mlmts_r_compat", "mlmts_c")):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def undotted(arguments: Mapping[str, Any]) -> dict[str, Any]:
    renamed = {name.replace(".", "_"): value for name, value in arguments.items()}
    if len(renamed) < len(arguments):
        raise TypeError("an argument was given twice, once with dots and once with underscores")
    return renamed


def r_function(function: Callable[P, R]) -> Callable[P, R]:
    """Let a function take R's dotted argument names too, and keep the native layer's advice out of it."""

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> R:
        with without_advice():
            return function(*args, **undotted(kwargs))

    return call


def r_matrix(x: Any) -> Floats:
    """R's `as.matrix` of finite observations in rows: a vector is one column."""
    values = np.asarray(as_numbers(x, "x"), dtype=np.float64)
    if values.ndim not in (1, 2) or not values.size:
        raise ValueError(
            f"x must be a matrix with a row for each object, but its shape is {values.shape}; for series, pass their "
            "features"
        )
    values = values.reshape(len(values), -1)
    if len(wrong := np.argwhere(~(np.abs(values) <= LARGEST_MAGNITUDE))):
        i, j = wrong[0]
        raise ValueError(f"x holds {values[i, j]} in row {i}, column {j}; leave out or rescale that column")
    return values


def r_collection(X: Any) -> Collection:
    """R's list of matrices. As in R, one bare matrix is not a list, and there is no padding with NA."""
    if getattr(X, "ndim", None) == 2:
        raise ValueError("X must be a list of (time, channel) matrices, not one matrix; for a single series, pass [x]")
    try:
        collection = as_collection(X, layout="channels_last")
    except InputError as error:
        if {"totals": "keep"} not in [cure.options for cure in error.cures]:
            raise
        collection = as_collection(X, layout="channels_last", totals="keep")  # R takes every row and column
    if not isinstance(X, np.ndarray):
        return collection
    given = np.array([len(x) for x in X])
    if (padded := given != collection.lengths).any():
        i = int(padded.argmax())
        raise ValueError(
            f"There are some NAs in the dataset: {label('series', i, collection.names)} is NaN from time "
            f"{collection.lengths[i]} on; cut those rows off"
        )
    return collection
