"""All input becomes one contiguous float64 buffer plus offsets, checked once."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from mlmts_c import checks
from mlmts_c._kernels.magnitude import largest_magnitude
from mlmts_c.arrays import Floats, Ints

# Squares, and sums of many of them, must stay within float64.
LARGEST_MAGNITUDE = 1e150
SMALLEST_SCALE = 1e-150
MANY_CHANNELS = 20  # from here on, the last axis may well be time
PRECOMPUTED = 'use metric="precomputed"'
LAYOUTS = ("channels_last", "channels_first")
MISSING = ("error", "drop", "interpolate", "previous")


class Collection:
    """Series of any lengths with the same channels. Make one with `as_collection`; the constructor checks nothing.

    ``X[i]`` or ``X["name"]`` is a (time, channel) array; a slice, positions, names or a mask give a Collection;
    ``numpy.asarray(X)`` is the (series, time, channel) array, if the lengths are equal.

    Attributes
    ----------
    values : the rows of all series, one series after another, C-contiguous
    offsets : series i is ``values[offsets[i]:offsets[i + 1]]``
    names, channel_names : tuples of text, or None
    """

    ndim = 3
    _lent = False  # a series was handed out and may have been written to, so `as_collection` checks the values again

    def __init__(
        self,
        values: Floats,
        offsets: Ints,
        names: Sequence[str] | None = None,
        channel_names: Sequence[str] | None = None,
    ) -> None:
        self.values = values
        self.offsets = offsets
        self.names = None if names is None else tuple(names)
        self.channel_names = None if channel_names is None else tuple(channel_names)

    @cached_property
    def lengths(self) -> Ints:
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def length(self) -> int | None:
        """The length that all series have, or None."""
        count = len(self.offsets) - 1
        first = self.offsets.item(1) if count else 0
        if first * count != len(self.values):
            return None
        return first if count <= 2 or (self.lengths == first).all() else None

    @property
    def n_channels(self) -> int:
        return self.values.shape[1]

    @property
    def shape(self) -> tuple[int, int | None, int]:
        return len(self), self.length, self.n_channels

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[Floats]:
        bounds, self._lent = self.offsets.tolist(), True
        return (self.values[bounds[i] : bounds[i + 1]] for i in range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, tuple):
            return self[key[0]] if len(key) == 2 and key[1] is Ellipsis else self.to_array()[key]
        if isinstance(key, str):
            key = self._position(key)
        if isinstance(key, (int, np.integer)):
            i, self._lent = range(len(self))[key], True
            return self.values[self.offsets[i] : self.offsets[i + 1]]
        part = self._part(key)
        part._lent = self._lent
        return part

    def _part(self, key: Any) -> Collection:
        if isinstance(key, slice) and key.step in (None, 1):
            start, stop, _ = key.indices(len(self))
            offsets = self.offsets[start : max(start, stop) + 1]
            first = offsets.item(0)
            values = self.values[first : offsets.item(-1)]
            return Collection(
                values, offsets - first if first else offsets, self.names and self.names[key], self.channel_names
            )
        if isinstance(key, list) and key and isinstance(key[0], str):
            key = [self._position(name) for name in key]
        chosen = np.arange(len(self))[key]
        lengths = self.lengths[chosen]
        offsets = offsets_of(lengths)
        rows = np.arange(offsets[-1]) + np.repeat(self.offsets[chosen] - offsets[:-1], lengths)
        names = self.names and [self.names[i] for i in chosen]
        return Collection(self.values.take(rows, axis=0), offsets, names, self.channel_names)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: i for i, name in reversed(list(enumerate(self.names or ())))}

    def _position(self, name: str) -> int:
        if name not in self._positions:
            raise KeyError(f"no series has the name {name!r}{checks.suggestion(name, self._positions)}")
        return self._positions[name]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        array, self._lent = np.asarray(self.to_array(), dtype=dtype), True
        return array.copy() if copy else array

    def __repr__(self) -> str:
        length = f"{self.lengths.min()} to {self.lengths.max()}" if self.length is None else self.length
        return f"<Collection: {len(self)} series, length {length}, {self.n_channels} channel(s)>"

    def to_array(self, purpose: str = "a 3-D array") -> Floats:
        """A (series, time, channel) view; `purpose` names what needs it, for the error on unequal lengths."""
        if self.length is None:
            other = int(np.argmax(self.lengths != self.lengths[0]))
            raise unequal_lengths(purpose, self.label(0), self.lengths[0], self.label(other), self.lengths[other])
        return self.values.reshape(len(self), self.length, self.n_channels)

    def with_values(self, values: Floats) -> Collection:
        """The same series and lengths, with other rows."""
        channel_names = self.channel_names if values.shape[1] == self.n_channels else None
        return Collection(np.ascontiguousarray(values, dtype=np.float64), self.offsets, self.names, channel_names)

    def with_channel_order(self, names: tuple[str, ...] | None) -> Collection:
        """The channels in the order of `names`, in any letter case. Channels with other names match by position."""
        if not self.channel_names or not names or self.channel_names == names or self.n_channels != len(names):
            return self
        own, wanted = list(self.channel_names), list(names)
        if sorted(own) != sorted(wanted):
            own, wanted = [name.casefold() for name in own], [name.casefold() for name in wanted]
        if sorted(own) == sorted(wanted) and len(set(own)) == len(own):
            values = self.values.take([own.index(name) for name in wanted], 1)
            return Collection(values, self.offsets, self.names, names)
        if any(name != other and name in wanted for name, other in zip(own, wanted, strict=True)):
            raise ValueError(
                f"the channels {', '.join(self.channel_names[:12])} match those of the other series "
                f"({', '.join(names[:12])}) neither by name nor by position; rename them, or choose with channels="
            )
        return self

    def by_length(self) -> Iterator[tuple[Ints, Floats]]:
        """For each length: the positions of its series, and their (series, time, channel) array."""
        if self.length is not None:
            yield np.arange(len(self)), self.to_array()
            return
        order = np.argsort(self.lengths, kind="stable")
        for positions in np.split(order, np.flatnonzero(np.diff(self.lengths[order])) + 1):
            yield positions, self.values[self.offsets[positions, None] + np.arange(self.lengths[positions[0]])]

    def label(self, i: int) -> str:
        """How an error message refers to series i."""
        return label("series", i, self.names)

    def channel_label(self, j: int) -> str:
        return label("channel", j, self.channel_names)


def label(kind: str, i: int, names: Sequence[str] | None) -> str:
    return f"{kind} {i} ({names[i]!r})" if names and names[i] != str(i) else f"{kind} {i}"


def unequal_lengths(purpose: str, first: str, first_length: int, other: str, other_length: int) -> ValueError:
    return ValueError(
        f"{purpose} needs series of equal length, but {first} has length {first_length} and {other} has length "
        f"{other_length}; use an elastic metric such as 'dtw', or resample the series (mlmts_c.Resampler)"
    )


def require_length(X: Collection, least: int, purpose: str, cure: str) -> None:
    i = int(X.lengths.argmin())
    if X.lengths[i] < least:
        raise ValueError(f"{X.label(i)} has length {X.lengths[i]}, but {purpose} needs at least {least}; {cure}")


def concatenated(first: Collection, second: Collection) -> Collection:
    """The series of two collections with the same channels, without their names."""
    offsets = offsets_of(np.concatenate([first.lengths, second.lengths]))
    return Collection(np.concatenate([first.values, second.values]), offsets, None, first.channel_names)


def offsets_of(lengths: Any) -> Ints:
    offsets = np.zeros(len(lengths) + 1, dtype=np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def as_collection(X: Any, *, layout: str | None = None, missing: str = "error", **table_options: Any) -> Collection:
    """Check series and bring them into the one form that the library computes on.

    Parameters
    ----------
    X : a list or dict of (time, channel) arrays or data frames, where a 1-D array is one channel; a (series, time,
        channel) array; a 2-D array of one-channel series; or a pandas table. Rows of NaN at the end of a series are
        padding, and are dropped.
    layout : "channels_first" for aeon's (series, channel, time). By default it is "channels_last", with a warning for
        a 3-D array that has many more channels than time steps.
    missing : what becomes of any other NaN: an "error"; "drop" its time step; "interpolate" linearly; or repeat the
        "previous" value. Before a channel's first value and after its last, the last two take the nearest one.
    table_options : for pandas tables, the options of `read`.

    >>> as_collection([[1, 2, 3], [4, 5]])
    <Collection: 2 series, length 2 to 3, 1 channel(s)>
    >>> as_collection([[1, np.nan, 3]], missing="interpolate")[0].ravel()
    array([1., 2., 3.])
    """
    channels_first = layout is not None and checks.choice("layout", layout, LAYOUTS) == "channels_first"
    checks.choice("missing", missing, MISSING)
    if is_frame(X):
        if channels_first:
            raise ValueError('layout is for arrays; for a table, say where its series are with series="rows" or id=')
        from mlmts_c.tables.frames import from_pandas

        return from_pandas(X, missing=missing, **table_options)[0]
    if isinstance(X, Collection):
        if channels_first:
            raise ValueError("layout is for arrays; a Collection is always (series, time, channel)")
        if len(X) and not table_options:
            return checked(X, missing) if X._lent or missing != "error" else X
    series = _gathered(X, channels_first, {"missing": missing, **table_options})
    if layout is None and series.n_channels >= MANY_CHANNELS and getattr(X, "ndim", 0) == 3:
        cure = 'pass layout="channels_first" to read or as_collection; if not, layout="channels_last" silences this'
        _doubt_layout(series, cure)
    return checked(series, missing)


def _doubt_layout(X: Collection, cure: str) -> None:
    """aeon and sktime keep time on the last axis, and their arrays are valid here too, with another meaning."""
    if X.n_channels > 2 * X.lengths.max():
        warnings.warn(
            f"the data is read as series of {X.lengths[0]} time step(s) and {X.n_channels} channels. If time is the "
            f"last axis, as in aeon, {cure}",
            stacklevel=3,
        )


def _gathered(X: Any, channels_first: bool, options: dict[str, Any]) -> Collection:
    if hasattr(X, "ngroups"):  # pandas' groupby
        X = dict(iter(X))
    if isinstance(X, tuple) and len(X) == 2 and isinstance(X[0], Collection):
        raise TypeError("this is a pair of series and their labels; unpack it, as in X, y = read(path), and pass X")
    if hasattr(X, "data") and hasattr(X, "classes"):
        raise TypeError("this is a dataset of series and their classes; pass its .data")
    if hasattr(X, "toarray"):
        raise TypeError("sparse input is not supported; convert it with X.toarray()")
    if isinstance(X, Mapping):
        return _from_list(list(X.values()), [str(name) for name in X], channels_first, options)
    if isinstance(X, (str, bytes)) or not (hasattr(X, "__iter__") or hasattr(X, "__array__")):
        raise TypeError(f"expected a list or an array of series, not {type(X).__name__}; for a file, use read(path)")
    if hasattr(X, "__array__") and not isinstance(X, Collection):
        array = np.asanyarray(X)
        if array.dtype != object or array.ndim != 1:
            _refuse_table_options(options)
            return _from_array(array, channels_first)
    return _from_list(list(X), None, channels_first, options)


def as_pair(x: Any, y: Any) -> Collection:
    """Two series as one collection."""
    pair = _from_list([x, y], None, False, {})
    if pair.values.shape[1] >= MANY_CHANNELS:
        _doubt_layout(pair, "pass x.T and y.T")
    return checked(pair)


def is_frame(X: Any) -> bool:
    """Whether X is a table of pandas, Polars or Arrow, or a pandas Series with (series, time) as its index."""
    if type(X) is np.ndarray:
        return False
    return hasattr(X, "columns") or getattr(getattr(X, "index", None), "nlevels", 1) > 1


def has_rows_to_order(x: Any) -> bool:
    """Whether a single series is a table, or a pandas Series with dates or durations as its index."""
    if type(x) is np.ndarray:
        return False
    return is_frame(x) or (hasattr(x, "iloc") and x.index.dtype.kind in "mM")


def _refuse_table_options(options: dict[str, Any]) -> None:
    if others := [name for name in options if name != "missing"]:
        raise TypeError(f"the options for arrays are layout and missing, not {', '.join(others)}")


def as_numbers(x: Any, what: str) -> Any:
    """`x` as an array of real numbers, of any dtype that converts to float64."""
    if type(x) is np.ndarray and x.dtype.kind in "fiub":
        return x
    try:
        array = np.asarray(x)
        if array.dtype.kind in "fiubO":
            numbers = array.astype(np.float64, copy=False)
            return np.where(x.mask, np.nan, numbers) if isinstance(x, np.ma.MaskedArray) else numbers
    except (TypeError, ValueError) as error:
        raise type(error)(f"{what} is not a rectangular array of numbers: {error}") from None
    cause = "Complex data not supported" if array.dtype.kind == "c" else f"its dtype is {array.dtype}"
    raise ValueError(f"{what} must hold real numbers ({cause}); convert it, or leave out ids, times and labels")


def _from_array(array: Any, channels_first: bool) -> Collection:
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
    elif channels_first:
        array = array.transpose(0, 2, 1)
    n, length, d = array.shape
    values = np.require(array, np.float64, ["C", "A", "E"]).reshape(-1, d)
    return Collection(values, np.arange(n + 1, dtype=np.int64) * length)


def _is_distance_matrix(array: Any) -> bool:
    if not len(array) == array.shape[1] > 3 or array.diagonal().any() or not array.min() == 0 < array.max():
        return False
    return np.allclose(array[:64], array[:, :64].T, rtol=1e-6, atol=0)


def _from_list(items: list[Any], names: list[str] | None, channels_first: bool, options: dict[str, Any]) -> Collection:
    if not items:
        raise ValueError("the collection is empty; it needs at least one series")
    channel_names = None
    if not channels_first and any(map(has_rows_to_order, items)):
        from mlmts_c.tables.frames import frames_to_arrays

        items, channel_names, _ = frames_to_arrays(items, names, **options)
    elif len(options) > 1:
        _refuse_table_options(options)
    series: list[Any] = []
    offsets = [0]
    for i, item in enumerate(items):
        x = item if type(item) is np.ndarray and item.dtype.kind == "f" else as_numbers(item, label("series", i, names))
        if x.ndim not in (1, 2) or x.size == 0:
            cure = "; for a single series x, pass [x]" if x.ndim == 0 else ""
            raise ValueError(
                f"{label('series', i, names)} has shape {x.shape}, but a series is a non-empty (time, channel) "
                f"or (time,) array{cure}"
            )
        x = x[:, None] if x.ndim == 1 else x.T if channels_first else x
        if series and x.shape[1] != series[0].shape[1]:
            transposed = len(x) == len(series[0]) and not channels_first
            raise ValueError(
                f"{label('series', i, names)} has {x.shape[1]} channel(s), but {label('series', 0, names)} has "
                f"{series[0].shape[1]}; all series need the same channels"
                + ('. If they are (channel, time), use as_collection(X, layout="channels_first")' if transposed else "")
            )
        series.append(x)
        offsets.append(offsets[-1] + len(x))
    values = np.ascontiguousarray(np.concatenate(series, dtype=np.float64))
    return Collection(values, np.array(offsets, dtype=np.int64), names, channel_names)


def checked(X: Collection, missing: str = "error", place: Callable[[int, int], str] | None = None) -> Collection:
    """`X` without its padding and missing values, or an error for the first value that cannot be computed with.

    `place(i, t)` tells where step t of series i stands in the user's file or table.
    """
    magnitude = largest_magnitude(X.values)
    if not magnitude <= LARGEST_MAGNITUDE:
        X = _without_padding(X)
        unusable = np.abs(X.values) > LARGEST_MAGNITUDE
        if missing == "error":
            unusable |= np.isnan(X.values)
        if unusable.any():
            raise _unusable_value(X, *divmod(int(unusable.argmax()), X.n_channels), place)
        return checked(_without_missing(X, missing))
    if 0 < magnitude < SMALLEST_SCALE:
        raise ValueError(f"the largest value of any series is {magnitude:g}; rescale to above {SMALLEST_SCALE:g}")
    return X


def _unusable_value(X: Collection, row: int, channel: int, place: Callable[[int, int], str] | None) -> ValueError:
    i, value = int(np.searchsorted(X.offsets, row, side="right")) - 1, X.values[row, channel]
    step = row - int(X.offsets[i])
    if np.isnan(value):
        cure = 'fill it, or pass missing="interpolate", "previous" or "drop" to read or as_collection'
    else:
        cure = "replace or remove it" if np.isinf(value) else f"rescale the data to below {LARGEST_MAGNITUDE:g}"
    return ValueError(
        f"{X.label(i)} has the value {'NaN' if np.isnan(value) else value} at "
        f"{place(i, step) if place else f'time {step}'}, {X.channel_label(channel)}; {cure}"
    )


def _without_missing(X: Collection, missing: str) -> Collection:
    absent = np.isnan(X.values)
    if missing == "drop":
        whole = ~absent.any(axis=1)
        lengths = np.add.reduceat(whole, X.offsets[:-1], dtype=np.int64)
        if not lengths.all():
            raise ValueError(f"{X.label(int(lengths.argmin()))} has no time step with all its channels; remove it")
        return Collection(X.values[whole], offsets_of(lengths), X.names, X.channel_names)
    values = X.values.copy()
    for j in np.flatnonzero(absent.any(axis=0)):
        holes, known = np.flatnonzero(absent[:, j]), np.r_[-1, np.flatnonzero(~absent[:, j]), len(values)]
        owner, following = np.searchsorted(X.offsets, holes, side="right") - 1, np.searchsorted(known, holes)
        before, after = known[following - 1], known[following]
        has_before, has_after = before >= X.offsets[owner], after < X.offsets[owner + 1]
        if not (fillable := has_before | has_after).all():
            i = int(owner[fillable.argmin()])
            raise ValueError(f"{X.label(i)} has no value at all in {X.channel_label(j)}; remove the series or channel")
        before, after = np.where(has_before, before, after), np.where(has_after, after, before)
        share = (holes - before) / np.maximum(after - before, 1) if missing == "interpolate" else 0.0
        values[holes, j] = values[before, j] + share * (values[after, j] - values[before, j])
    return X.with_values(values)


def _without_padding(X: Collection) -> Collection:
    rows = np.arange(len(X.values))
    last = np.maximum.reduceat(np.where(np.isnan(X.values).all(axis=1), -1, rows), X.offsets[:-1])
    if (last < 0).any():
        raise ValueError(f"{X.label(int(np.argmin(last)))} holds nothing but NaN; remove it")
    kept = X.values[rows <= np.repeat(last, X.lengths)]
    return Collection(kept, offsets_of(last + 1 - X.offsets[:-1]), X.names, X.channel_names)
