"""Any recording, as checked rows that are read forwards in bounded memory."""

from __future__ import annotations

import mmap
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any, Self

import numpy as np

from mlmts_c._utils import checks
from mlmts_c._utils.errors import Cure, InputError
from mlmts_c._utils.progress import Progress
from mlmts_c._utils.types import Floats
from mlmts_c.collection import LARGEST_MAGNITUDE, LAYOUTS, MISSING, Collection, as_numbers, from_list, label
from mlmts_c.collection.missing import FILLS, filling_policy
from mlmts_c.cycles.clock import Clock
from mlmts_c.cycles.labelled import Batch, collection_batch, table_batches
from mlmts_c.inputs import as_collection
from mlmts_c.tables.detection import has_labelled_axes, is_frame, is_xarray
from mlmts_c.tables.options import COLUMN_OPTIONS, TABLE_OPTIONS

READ_OPTIONS = (*TABLE_OPTIONS, "layout")
BLOCK = 2**16  # samples that are worked on at a time, unless the cycles are very long
PIECE_VALUES = 2**17
HUGE_PAGE = 2**21


class RecordingReader:
    """A recording. `read` gives any rows that `forget` has not let go of.

    Attributes
    ----------
    n_channels, channel_names : of the first chunk
    total : the number of samples, if the recording tells it beforehand, or else 0
    length : None until the last row has been read
    clock : the samples' own rows and times
    """

    policies: tuple[str, ...] = MISSING  # for `missing`

    def __init__(self, recording: Any, progress: bool | None = False, **options: Any) -> None:
        self.options = {name: value for name, value in options.items() if value is not None}
        for name in self.options.keys() - set(READ_OPTIONS):
            hint = checks.suggestion(name, READ_OPTIONS)
            raise TypeError(f"{name!r} is not an option for a recording{hint}; it takes {', '.join(READ_OPTIONS)}")
        self.layout = self.options.pop("layout", None)
        if self.layout is not None:
            checks.choice("layout", self.layout, LAYOUTS)
        if "keep" not in self.policies:
            filling_policy(self.options.get("missing", "error"), "this work on a recording")
        checks.choice("missing", self.options.get("missing", "error"), self.policies)
        self.channel_names: tuple[str, ...] | None = None
        self.n_channels = self.first = self.kept = 0
        self.length: int | None = None
        self.clock = Clock()
        chunks, self.total, whole = _chunks(recording, self.layout)
        self.bar = Progress(self.total, "recording", progress, unit="sample")
        self.pieces = self._pieces(chunks, whole)
        first = next(self.pieces, None)
        if first is None:
            raise ValueError("the recording is empty; an iterator can be read only once")
        self.rows = first

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.bar.close()

    def read(self, start: int, stop: int) -> Floats:
        """The rows from start to stop, or to the end if that comes first. They must not be written to."""
        assert start >= self.kept
        end, fresh = self.first + len(self.rows), []
        while end <= stop and self.length is None:
            if (piece := next(self.pieces, None)) is None:
                self.length = end
            else:
                fresh.append(piece)
                end += len(piece)
        if fresh:
            dropped = min(self.kept - self.first, len(self.rows))
            self.rows, self.first = np.concatenate([self.rows[dropped:], *fresh]), self.first + dropped
        return self.rows[start - self.first : stop - self.first]

    def forget(self, before: int) -> None:
        self.kept = max(self.kept, before)
        self.clock.forget(self.kept)

    def ends_by(self, stop: int) -> bool:
        """Whether no row is left from `stop` on, once the rows up to there have been read."""
        return self.length is not None and self.length <= stop

    def blocks(self, size: int, overlap: int = 0) -> Iterator[tuple[int, Floats]]:
        """(start, rows) for the blocks that start `size` apart and have more than `overlap` of size + overlap rows."""
        start = 0
        while len(rows := self.read(start, start + size + overlap)) > overlap:
            yield start, rows
            start += size
            self.forget(start)

    def channel(self, channel: int | str) -> int:
        """The position of a channel that is given by position or by name."""
        if isinstance(channel, str) and self.channel_names:
            return self.channel_names.index(checks.choice("channel", channel, self.channel_names))
        return checks.integer("channel", channel, 0, self.n_channels - 1)

    def channels(self, channel: int | str | None) -> Sequence[int]:
        """The position of that channel or, for None, of all."""
        return range(self.n_channels) if channel is None else [self.channel(channel)]

    def pattern(self, series: Any, what: str) -> Floats:
        """A short series as a (time, channel) array with the recording's channels, read with the same options."""
        options = {"missing": self.options.get("missing", "error")}
        if has_labelled_axes(series):
            options = _that_apply(self.options, [*getattr(series, "columns", ()), *getattr(series, "dims", ())])
        elif not isinstance(series, Collection):
            options["layout"] = self.layout or "channels_last"
        with _cures_taken_here():
            X = as_collection([series], **options)
        if X.channel_names and self.channel_names and set(self.channel_names) < set(X.channel_names):
            X = X[:, :, list(self.channel_names)] if "channels" in self.options or "ignore" in self.options else X
        if X.n_channels != self.n_channels:
            raise ValueError(
                f"the {what} has {X.n_channels} channel(s), but the recording has {self.n_channels}; both must be "
                "(time, channel), with the same channels"
            )
        return X.with_channel_order(self.channel_names).values

    def _pieces(self, chunks: Iterator[Any], whole: bool) -> Iterator[Floats]:
        if (first := next(chunks, None)) is None:
            return
        chunks, options = chain([first], chunks), self.options
        if isinstance(first, (Collection, Batch)):
            if not whole:
                raise TypeError("chunks are arrays or tables, not collections; pass one collection of one series")
            given = first if isinstance(first, Batch) else Batch(first, None)
            batches: Iterator[Batch] = (collection_batch(*given, options) for _ in range(1))
        elif has_labelled_axes(first):
            if self.layout == "channels_first":
                raise ValueError("layout is for plain arrays; this recording is read by the names of its axes")
            if is_xarray(first):
                dimensions = {axis: options[axis] for axis in ("time", "channel") if axis in options}
                options = {name: options[name] for name in options.keys() - dimensions} | {"dimensions": dimensions}
            batches = table_batches(chunks, options, whole)
        elif unfit := options.keys() - {"missing", "channels"}:
            raise TypeError(f"the options for arrays are layout, missing and channels, not {', '.join(sorted(unfit))}")
        elif options.get("missing", "error") in ("error", "keep"):
            yield from self._array_pieces(chunks, check=True)
            return
        else:
            batches = table_batches(self._array_pieces(chunks, check=False), {"missing": options["missing"]}, False)
        with _cures_taken_here():
            for X, rows in batches:
                self.n_channels, self.channel_names, self.clock.zone = X.n_channels, X.channel_names, X.time_zone
                self.clock.extend(X.row_times, rows)
                self.bar.advance(0 if self.total else len(X.values))
                yield X.values

    def _array_pieces(self, chunks: Iterator[Any], check: bool) -> Iterator[Floats]:
        time = known = 0
        gaps = self.options.get("missing") == "keep"
        for number, chunk in enumerate(chunks):
            if np.ndim(chunk) not in (1, 2):
                raise ValueError(
                    f"a recording, or a chunk of one, is (time, channel) or (time,), but the shape is {np.shape(chunk)}"
                )
            chunk = np.transpose(chunk) if self.layout == "channels_first" else chunk
            if not len(chunk):
                continue
            width = np.shape(chunk)[1] if np.ndim(chunk) == 2 else 1
            if not width or (known and width != known):
                raise ValueError(
                    f"chunk {number} has {width} channel(s), but those before it have {known}; each chunk must be "
                    "(time, channel), with the same channels"
                )
            known, step = width, max(1, PIECE_VALUES // width)
            chosen = [checks.integer("channels", j, 0, width - 1) for j in np.ravel(self.options.get("channels", []))]
            self.n_channels = len(chosen) or width
            for start in range(0, len(chunk), step):
                part = chunk[start : start + step]
                piece = np.array(as_numbers(part, "the recording"), dtype=np.float64, order="C").reshape(-1, width)
                piece = piece.take(chosen, axis=1) if chosen else piece
                release_pages(part)
                if check:
                    _check(np.where(np.isnan(piece), 0, piece) if gaps else piece, time)
                time += len(piece)
                self.bar.advance(len(piece))
                yield piece
        _refuse_doubtful_layout((time, known), self.layout)


def take_read_options(options: dict[str, Any]) -> dict[str, Any]:
    """Take those that say how to read a recording out of `options`."""
    return {name: options.pop(name) for name in READ_OPTIONS if name in options}


def own_channel(recording: Any, channel: Any, read_options: dict[str, Any]) -> Any:
    """`channel`, unless it names the dimension or the column that holds the channels: then it joins `read_options`."""
    if is_xarray(recording):
        holds_names = channel in recording.dims
    elif is_frame(recording) and hasattr(recording, "iloc") and channel in list(getattr(recording, "columns", ())):
        holds_names = recording[channel].dtype.kind == "O"
    else:
        holds_names = False
    if holds_names or read_options.get("value") is not None:
        read_options["channel"] = channel
        return None
    return channel


def _that_apply(options: dict[str, Any], names: list[Any]) -> dict[str, Any]:
    """Without the options that name a column or a dimension which is not among these."""
    return {
        option: value
        for option, value in options.items()
        if option not in COLUMN_OPTIONS or value is False or set(np.ravel(value).tolist()) <= set(names)
    }


@contextmanager
def _cures_taken_here() -> Iterator[None]:
    """The function that was called takes an error's cures, but none that would make it several series or label it."""
    try:
        yield
    except InputError as error:
        error.advice, error.function = tuple(filter(_keeps_one_series, error.advice)), None
        raise


def _keeps_one_series(advice: Cure | str) -> bool:
    if isinstance(advice, str):
        return True
    options = advice.options
    return not options.get("id") and not options.get("label") and options.get("series", "single") == "single"


def _check(piece: Floats, time: int) -> None:
    if not max(piece.max(), -piece.min()) <= LARGEST_MAGNITUDE:
        row, channel = divmod(int(np.argmin(np.abs(piece) <= LARGEST_MAGNITUDE)), piece.shape[1])
        value = piece[row, channel]
        cause = f"the recording has the value {value} at time {time + row}, {label('channel', channel, None)}"
        if np.isnan(value):
            raise InputError(cause, *FILLS, Cure("to leave out its time step", missing="drop"))
        raise InputError(cause, "replace it" if np.isinf(value) else f"rescale it to below {LARGEST_MAGNITUDE:g}")


def _refuse_doubtful_layout(shape: tuple[int, ...], layout: str | None) -> None:
    """By the rule for any series, which is asked with a stand-in of this shape."""
    if layout is None and len(shape) == 2 and 0 < shape[0] < shape[1]:
        from_list([np.broadcast_to(0.0, shape)])


def _chunks(recording: Any, layout: str | None) -> tuple[Iterator[Any], int, bool]:
    """The chunks; the number of samples where that is known, or else 0; and whether the recording came whole."""
    if isinstance(recording, (str, os.PathLike)):
        if not os.fspath(recording).endswith(".npy"):
            raise ValueError(
                f"only a .npy file can be given by name, not {os.fspath(recording)!r}; for a table, pass "
                "mlmts_c.read(path) or, if it is large, pandas.read_csv(path, chunksize=100_000)"
            )
        recording = np.load(recording, mmap_mode="r")
    if isinstance(recording, Batch):
        return iter([recording]), 0, True
    if isinstance(recording, tuple) and len(recording) == 2 and isinstance(recording[0], Collection):
        recording = recording[0]  # `read` gives the labels too
    if is_xarray(recording):
        from mlmts_c.inputs.labelled_arrays import is_plain

        recording = recording.to_numpy() if is_plain(recording) else recording
    if isinstance(recording, Collection) or has_labelled_axes(recording):
        return iter([recording]), 0, True
    if isinstance(recording, Mapping) or not np.iterable(recording):
        raise TypeError(
            f"a recording is one series, as an array, a table or an iterator of chunks, not {type(recording).__name__}"
        )
    if isinstance(recording, (list, tuple)) and not (recording and has_labelled_axes(recording[0])):
        if not recording or not getattr(recording[0], "ndim", 0):
            recording = as_numbers(recording, "the recording")
        elif len(recording) > 1 and recording[0].ndim == 1 and len({np.shape(item) for item in recording}) == 1:
            raise ValueError(
                "a list of equally long 1-D arrays could be chunks, channels or rows; pass iter(chunks), "
                "numpy.column_stack(channels) or numpy.array(rows)"
            )
    if not hasattr(recording, "shape"):
        return iter(recording), 0, False
    _refuse_doubtful_layout(shape := recording.shape, layout)
    return iter([recording]), shape[-(layout == "channels_first")] if shape else 0, True


def release_pages(part: Any) -> None:
    """Let the system take back the pages of a memory map that hold `part`, which would otherwise count as memory."""
    owner = part
    while isinstance(owner, np.ndarray) and not isinstance(owner.base, mmap.mmap):
        owner = owner.base
    # The pages of a copy-on-write map may hold changes that exist nowhere else.
    if not isinstance(owner, np.memmap) or owner.mode == "c" or not isinstance(mapping := owner.base, mmap.mmap):
        return
    spans = [(size - 1) * stride for size, stride in zip(part.shape, part.strides, strict=True)]
    origin = part.ctypes.data - np.frombuffer(mapping, np.uint8).ctypes.data
    low, high = origin + sum(min(span, 0) for span in spans), origin + sum(max(span, 0) for span in spans)
    low = max(0, low // HUGE_PAGE - 1) * HUGE_PAGE  # a page fault maps its neighbours too
    mapping.madvise(mmap.MADV_DONTNEED, low, high + 1 - low)
