"""Series of any lengths, in one contiguous float64 buffer plus offsets."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from mlmts_c._kernels.magnitude import largest_magnitude
from mlmts_c._utils import checks
from mlmts_c._utils.errors import InputError
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.collection.messages import label, listed, unequal_lengths

EVERY = slice(None)


class Collection:
    """Series of any lengths with the same channels. Use `as_collection` or `read` to make one.

    ``X[i]`` or ``X["name"]`` is a (time, channel) array. Indexing by a slice, positions, names or a mask gives a
    Collection, and so do ``X[:, :100]``, ``X[:, :, [0, 2]]`` and ``X[:, :, "ax"]``, with the names and times that are
    left. If the lengths are equal, ``numpy.asarray(X)`` is the (series, time, channel) array.

    Attributes
    ----------
    values : the rows of all series, one series after another, as a C-contiguous array.
    offsets : where each series starts: series i is ``values[offsets[i]:offsets[i + 1]]``.
    names, channel_names : the names of the series and of the channels, as tuples of text, or None.
    times : a list with each series' times as an array of numbers, datetime64 or timedelta64, or None.
    row_times : the same times in one array, with an entry for each row of `values`, or None.
    time_zone : the zone of times that had one, which are then held in UTC, or None.
    n_filled, n_dropped : the number of values that `missing=` filled, and of time steps that it dropped.
    keeps_gaps : whether it was made with missing="keep" from series that held NaN, or is a part of such a collection.
    """

    ndim = 3
    row_times: Any = None
    time_zone: str | None = None
    n_filled = n_dropped = 0
    keeps_gaps = False
    _table_times: Any = None  # (times, offsets) of a table's own rows, if reading it added, merged or dropped any

    def __init__(
        self,
        values: Floats,
        offsets: Ints,
        names: Sequence[str] | None = None,
        channel_names: Sequence[str] | None = None,
        row_times: Any = None,
        time_zone: str | None = None,
    ) -> None:
        values, offsets = np.require(values, np.float64, ["C", "A", "E"]), np.asarray(offsets)
        if values.ndim != 2 or not values.shape[1]:
            raise ValueError(f"values must be a (row, channel) array, but its shape is {values.shape}")
        whole = offsets.ndim == 1 and offsets.dtype.kind in "iu" and len(offsets) > 0
        if not (whole and offsets[0] == 0 and offsets[-1] == len(values) and (offsets[1:] > offsets[:-1]).all()):
            raise ValueError(f"offsets must be whole numbers that rise from 0 to the {len(values)} rows of values")
        sizes = {"names": len(offsets) - 1, "channel_names": values.shape[1], "row_times": len(values)}
        for (name, size), given in zip(sizes.items(), (names, channel_names, row_times), strict=True):
            if given is not None and len(given) != size:
                raise ValueError(f"{name} must have {size} entries, not {len(given)}")
        self.values, self.offsets = values, np.ascontiguousarray(offsets, np.int64)
        self.names = None if names is None else tuple(names)
        self.channel_names = None if channel_names is None else tuple(channel_names)
        self.row_times, self.time_zone = None if row_times is None else np.asarray(row_times), time_zone

    @classmethod
    def unchecked(
        cls,
        values: Floats,
        offsets: Ints,
        names: tuple[str, ...] | None = None,
        channel_names: tuple[str, ...] | None = None,
        row_times: Any = None,
        time_zone: str | None = None,
        keeps_gaps: bool = False,
    ) -> Collection:
        """For the library's own arrays, which fit by construction, where a few microseconds count."""
        self = cls.__new__(cls)
        self.values, self.offsets, self.names, self.channel_names = values, offsets, names, channel_names
        if row_times is not None:
            self.row_times, self.time_zone = row_times, time_zone
        if keeps_gaps:
            self.keeps_gaps = True
        return self

    @cached_property
    def lengths(self) -> Ints:
        """The number of time steps in each series."""
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def length(self) -> int | None:
        """The length that all series have, or None."""
        count = len(self.offsets) - 1
        first = self.offsets.item(1) if count else 0
        if first * count != len(self.values):
            return None
        return first if count <= 2 or not np.count_nonzero(self.lengths != first) else None

    @property
    def n_channels(self) -> int:
        """The number of channels."""
        return self.values.shape[1]

    @property
    def has_gaps(self) -> bool:
        """Whether it holds a NaN that missing="keep" has kept."""
        return self.keeps_gaps and math.isnan(largest_magnitude(self.values))

    @property
    def shape(self) -> tuple[int, int | None, int]:
        return len(self), self.length, self.n_channels

    @cached_property
    def times(self) -> list[Any] | None:
        return None if self.row_times is None else list(self._split(self.row_times))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[Floats]:
        return self._split(self.values)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, tuple):
            return self._by_axes(key)
        if isinstance(key, str):
            key = _position(key, "series", self._positions)
        if isinstance(key, (int, np.integer)):
            i = range(len(self))[key]
            return self.values[self.offsets[i] : self.offsets[i + 1]]
        if isinstance(key, slice) and key.step in (None, 1):
            start, stop, _ = key.indices(len(self))
            offsets = self.offsets[start : max(start, stop) + 1]
            first = offsets.item(0)
            rows = slice(first, offsets.item(-1))
            return self.take_rows(rows, offsets - first if first else offsets, self.names and self.names[key])
        if _holds_names(key):
            key = [_position(name, "series", self._positions) for name in key]
        chosen = np.arange(len(self))[key]
        lengths = self.lengths[chosen]
        offsets = offsets_of(lengths)
        positions = np.arange(offsets[-1]) + np.repeat(self.offsets[chosen] - offsets[:-1], lengths)
        return self.take_rows(positions, offsets, self.names and tuple(self.names[i] for i in chosen))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        array = np.asarray(self.to_array(), dtype=dtype)
        return array.copy() if copy else array

    def __getstate__(self) -> dict[str, Any]:
        """Without the cached views, which a pickle would turn into copies."""
        return {name: value for name, value in vars(self).items() if name not in ("times", "lengths", "_positions")}

    def __repr__(self) -> str:
        length = f"{self.lengths.min()} to {self.lengths.max()}" if self.length is None else self.length
        gaps = ", with gaps" * self.has_gaps
        return f"<Collection: {len(self)} series, length {length}, {self.n_channels} channel(s){gaps}>"

    def to_array(self, purpose: str = "a 3-D array") -> Floats:
        """A (series, time, channel) view; `purpose` names what needs it, for the error on unequal lengths."""
        if self.length is None:
            other, timed = int(np.argmax(self.lengths != self.lengths[0])), self.row_times is not None
            first = self.label(0), self.lengths[0]
            raise unequal_lengths(purpose, *first, self.label(other), self.lengths[other], timed)
        return self.values.reshape(len(self), self.length, self.n_channels)

    def with_values(self, values: Floats, channel_names: tuple[str, ...] | None = None) -> Collection:
        """The same series, lengths and times, with other rows."""
        if channel_names is None and values.shape[1] == self.n_channels:
            channel_names = self.channel_names
        values = np.ascontiguousarray(values, dtype=np.float64)
        return Collection.unchecked(
            values, self.offsets, self.names, channel_names, self.row_times, self.time_zone, self.keeps_gaps
        )

    def with_names(self, names: Sequence[str] | None, channel_names: Sequence[str] | None) -> Collection:
        """The same in all but the names of the series and of the channels."""
        renamed = Collection(self.values, self.offsets, names, channel_names, self.row_times, self.time_zone)
        renamed.n_filled, renamed.n_dropped, renamed.keeps_gaps = self.n_filled, self.n_dropped, self.keeps_gaps
        renamed._table_times = self._table_times
        return renamed

    def take_rows(self, rows: Ints | slice, offsets: Ints, names: tuple[str, ...] | None) -> Collection:
        """The collection of these rows of `values`, with their times, cut into series at `offsets`."""
        values = self.values[rows] if isinstance(rows, slice) else self.values.take(rows, axis=0)
        times = None if self.row_times is None else self.row_times[rows]
        return Collection.unchecked(values, offsets, names, self.channel_names, times, self.time_zone, self.keeps_gaps)

    def keep_rows(self, kept: Any) -> Collection:
        """The same series with only the rows that the mask `kept` marks, of which each must have one."""
        lengths = np.add.reduceat(kept, self.offsets[:-1], dtype=np.int64)
        return self.take_rows(np.flatnonzero(kept), offsets_of(lengths), self.names)

    def with_channel_order(self, names: tuple[str, ...] | None) -> Collection:
        """The channels in the order of `names`, in any letter case. If either has no names, they go by position."""
        if not self.channel_names or not names or self.channel_names == names or self.n_channels != len(names):
            return self
        own, wanted = list(self.channel_names), list(names)
        if sorted(own) != sorted(wanted):
            own, wanted = [name.casefold() for name in own], [name.casefold() for name in wanted]
        if sorted(own) != sorted(wanted) or (len(set(own)) < len(own) and own != wanted):
            raise InputError(
                f"the channels {listed(self.channel_names)} are not those of the other series ({listed(names)})",
                "give them the same names",
            )
        positions = _first_positions(own)
        return self.with_values(self.values if own == wanted else self.values[:, [positions[n] for n in wanted]], names)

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

    @cached_property
    def _positions(self) -> dict[str, int]:
        return _first_positions(self.names)

    def _split(self, rows: Any) -> Iterator[Any]:
        bounds = self.offsets.tolist()
        return (rows[bounds[i] : bounds[i + 1]] for i in range(len(self)))

    def _by_axes(self, key: tuple[Any, ...]) -> Any:
        """A Collection where all three axes are kept, and otherwise what the array would give."""
        if (at := next((k for k, part in enumerate(key) if part is Ellipsis), None)) is not None:
            key = (*key[:at], *[EVERY] * (4 - len(key)), *key[at + 1 :])
        if len(key) > 3 or any(part is None for part in key):
            return self.to_array()[key]
        axes: list[Any] = [*key, EVERY, EVERY, EVERY]
        series, steps, channels = axes[:3]
        one_name = isinstance(channels, str)
        if one_name or _holds_names(channels):
            known = _first_positions(self.channel_names)
            channels = [_position(name, "channel", known) for name in ([channels] if one_name else channels)]
        if isinstance(series, (str, int, np.integer)):
            return self[series][steps, channels]
        part = self[series]
        if not isinstance(steps, slice) or not (isinstance(channels, slice) or np.ndim(channels) == 1):
            return part.to_array()[:, steps, channels]
        part = part if steps == EVERY else part._with_steps(steps)
        if not len(columns := np.arange(self.n_channels)[channels]):
            raise IndexError("that choice leaves no channel")
        if np.array_equal(columns, np.arange(self.n_channels)):
            return part
        names = self.channel_names and tuple(self.channel_names[j] for j in columns)
        return part.with_values(part.values.take(columns, axis=1), names)

    def _with_steps(self, steps: slice) -> Collection:
        sizes, which = np.unique(self.lengths, return_inverse=True)
        spans = [range(size)[steps] for size in sizes.tolist()]
        starts, lengths = np.array([(span.start, len(span)) for span in spans], np.int64).reshape(-1, 2)[which].T
        if not lengths.all():
            raise IndexError(f"that slice leaves no time step of {self.label(int(lengths.argmin()))}")
        offsets = offsets_of(lengths)
        within = np.arange(offsets[-1]) - np.repeat(offsets[:-1], lengths)
        rows = np.repeat(self.offsets[:-1] + starts, lengths) + within * (steps.step or 1)
        return self.take_rows(rows, offsets, self.names)


def _holds_names(key: Any) -> bool:
    several = isinstance(key, (list, tuple)) or getattr(key, "ndim", 0) == 1
    return several and isinstance(next(iter(key), None), str)


def _first_positions(names: Sequence[str] | None) -> dict[str, int]:
    return {name: i for i, name in reversed(list(enumerate(names or ())))}


def _position(name: str, kind: str, positions: dict[str, int]) -> int:
    if name not in positions:
        raise KeyError(f"no {kind} has the name {name!r}{checks.suggestion(name, positions)}")
    return positions[name]


def concatenated(first: Collection, second: Collection) -> Collection:
    """The series of two collections with the same channels, without their names and times."""
    offsets = offsets_of(np.concatenate([first.lengths, second.lengths]))
    both = Collection(np.concatenate([first.values, second.values]), offsets, None, first.channel_names)
    both.keeps_gaps = first.keeps_gaps or second.keeps_gaps
    return both


def offsets_of(lengths: Any) -> Ints:
    offsets = np.zeros(len(lengths) + 1, dtype=np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets
