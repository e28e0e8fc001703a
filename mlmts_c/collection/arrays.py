"""Arrays, and lists of them, packed into a collection. Their values are yet to be checked."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from mlmts_c._utils.errors import Cure, InputError
from mlmts_c.collection.container import Collection
from mlmts_c.collection.messages import label

LAYOUTS = ("channels_last", "channels_first")
PRECOMPUTED = 'use metric="precomputed"'
TIME_LAST = Cure("if time is the last axis, as in aeon", layout="channels_first")


def as_numbers(x: Any, what: str) -> Any:
    """`x` as an array of real numbers, of any dtype that converts to float64."""
    if type(x) is np.ndarray and x.dtype.kind in "fiub":
        return x
    try:
        array = np.asarray(x)
        if array.dtype.names:
            raise ValueError("it has named fields; pass pandas.DataFrame of it")
        if array.dtype.kind in "fiubO":
            numbers = array.astype(np.float64, copy=False)
            return np.where(x.mask, np.nan, numbers) if isinstance(x, np.ma.MaskedArray) else numbers
    except (TypeError, ValueError) as error:
        raise type(error)(f"{what} is not a rectangular array of numbers: {error}") from None
    cause = "Complex data not supported" if array.dtype.kind == "c" else f"its dtype is {array.dtype}"
    raise ValueError(f"{what} must hold real numbers ({cause}); convert it, or leave out ids, times and labels")


def from_array(array: Any, layout: str | None = None, n_channels: int | None = None) -> Collection:
    """A (series, time, channel) array, or a 2-D one of one-channel series. A float64 array is not copied.

    `n_channels` is the number that the caller expects, which settles a doubt about the layout.
    """
    array = as_numbers(array, "the collection")
    if array.ndim not in (2, 3):
        raise ValueError(
            f"a collection is a (series, time, channel) array, or 2-D for one channel, but the shape is {array.shape}. "
            "Reshape your data; for a single series x, pass [x]"
            + f", and for distances {PRECOMPUTED}"
            * (array.ndim == 1)
        )
    if 0 in array.shape:
        raise ValueError(f"the collection is empty: its shape is {array.shape}")
    if array.ndim == 2:
        if _is_distance_matrix(array):
            raise ValueError(
                f"the {array.shape} array is symmetric with a zero diagonal, as distances are; {PRECOMPUTED} or, if "
                "its rows are series, pass X[:, :, None]"
            )
        array = array[:, :, None]
    elif layout == "channels_first":
        array = array.transpose(0, 2, 1)
    n, length, d = array.shape
    check_layout(length, d, layout, n_channels)
    values = np.ascontiguousarray(array, np.float64).reshape(-1, d)
    values = values if values.flags.aligned else values.copy()
    return Collection.unchecked(values, np.arange(n + 1, dtype=np.int64) * length)


def from_list(
    items: Sequence[Any], names: Sequence[str] | None = None, layout: str | None = None, n_channels: int | None = None
) -> Collection:
    """(time, channel) or (time,) arrays. `n_channels` is as in `from_array`."""
    if not items:
        raise ValueError("the collection is empty; it needs at least one series")
    series: list[Any] = []
    offsets, longest, transposed = [0], 0, layout == "channels_first"
    for i, item in enumerate(items):
        x = item if type(item) is np.ndarray and item.dtype.kind == "f" else as_numbers(item, label("series", i, names))
        if x.ndim not in (1, 2) or x.size == 0:
            cure = "; for a single series x, pass [x]" if x.ndim == 0 else ""
            raise ValueError(
                f"{label('series', i, names)} has shape {x.shape}, but a series is a non-empty (time, channel) "
                f"or (time,) array{cure}"
            )
        x = x[:, None] if x.ndim == 1 else x.T if transposed else x
        if series and x.shape[1] != series[0].shape[1]:
            raise InputError(
                f"{label('series', i, names)} has {x.shape[1]} channel(s), but {label('series', 0, names)} has "
                f"{series[0].shape[1]}",
                "give all series the same channels",
                *[TIME_LAST] * (len(x) == len(series[0]) and not transposed),
            )
        series.append(x)
        offsets.append(offsets[-1] + len(x))
        longest = max(longest, len(x))
    check_layout(longest, series[0].shape[1], layout, n_channels)
    values = np.ascontiguousarray(np.concatenate(series, dtype=np.float64))
    return Collection.unchecked(values, np.array(offsets, dtype=np.int64), None if names is None else tuple(names))


def check_layout(length: int, n_channels: int, layout: str | None, expected: int | None) -> None:
    """aeon and sktime keep time on the last axis, and their arrays are valid here too, with another meaning."""
    if layout is not None or length >= n_channels or n_channels == expected:
        return
    raise InputError(
        f"the series would have more channels ({n_channels}) than time steps ({length}), so their axes may be the "
        "other way round",
        TIME_LAST,
        Cure("if they are (time, channel)", layout="channels_last"),
    )


def _is_distance_matrix(array: Any) -> bool:
    if not len(array) == array.shape[1] > 3 or array.diagonal().any() or not array.min() == 0 < array.max():
        return False
    return np.allclose(array[:64], array[:, :64].T, rtol=1e-6, atol=0)
