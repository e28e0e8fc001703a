"""Windows of one recording or of many, for learning from subsequences or time points."""

from __future__ import annotations

from typing import Any, Literal, overload

import numpy as np

from mlmts_c._numerics.sliding import flat_windows
from mlmts_c._utils import checks
from mlmts_c._utils.errors import Cure, InputError
from mlmts_c._utils.memory import require_memory
from mlmts_c._utils.types import Ints
from mlmts_c.collection import Collection, filling_policy, offsets_of
from mlmts_c.cycles.reader import BLOCK, RecordingReader
from mlmts_c.inputs import as_collection


@overload
def windows(
    recording: Any, length: int, step: int | None = ..., *, return_series: Literal[False] = ..., **read_options: Any
) -> tuple[Ints, Collection]: ...
@overload
def windows(
    recording: Any, length: int, step: int | None = ..., *, return_series: Literal[True], **read_options: Any
) -> tuple[Ints, Collection, Ints]: ...
def windows(
    recording: Any, length: int, step: int | None = None, *, return_series: bool = False, **read_options: Any
) -> Any:
    """The (window, 2) bounds of the whole windows that start `step` apart, and the windows as a collection.

    Parameters
    ----------
    recording, read_options : as in `split`
    length : the samples in a window. With 1, each is one time point.
    step : by default the length, so that the windows do not overlap
    return_series : take many recordings, in any form that `as_collection` takes, and say which each window is from.
        No window spans two series, and a series that is shorter than a window is refused.

    Returns
    -------
    bounds : as in `split`. With `return_series`, they count the steps of the window's own series in that collection.
    windows : a Collection, with the recording's channel names and times
    series : only with `return_series`, the position of each window's series

    >>> bounds, X = windows(np.arange(7), 3, step=2)
    >>> bounds.tolist(), X[1].ravel().tolist()
    ([[0, 3], [2, 5], [4, 7]], [2.0, 3.0, 4.0])
    >>> bounds, X, series = windows([[1, 2, 3, 4], [5, 6, 7]], 2, return_series=True)
    >>> bounds.tolist(), series.tolist()
    ([[0, 2], [2, 4], [0, 2]], [0, 0, 1])
    """
    length = checks.integer("length", length, 1)
    step = length if step is None else checks.integer("step", step, 1)
    if isinstance(recording, tuple) and len(recording) == 2 and isinstance(recording[0], Collection):
        recording = recording if isinstance(recording[1], Collection) else recording[0]  # `read` gives the labels too
    if checks.flag("return_series", return_series):
        return _of_collection(recording, length, step, read_options)
    if isinstance(recording, (Collection, dict)) and len(recording) > 1:
        raise InputError(
            f"a recording is one series, but the collection has {len(recording):,}",
            Cure("to cut them all and learn which each window is from", return_series=True),
            "take one series of a collection X with X[[i]]",
        )
    return _of_recording(recording, length, step, read_options)


def _reserve(n: int, length: int, width: int) -> None:
    require_memory(16 * n * length * width, f"cutting {n:,} windows", "use a larger step")


def _of_collection(given: Any, length: int, step: int, options: dict[str, Any]) -> tuple[Ints, Collection, Ints]:
    from mlmts_c._estimator import doubtful_rows

    filling_policy(options.get("missing", "error"), "cutting windows")
    X = as_collection(given, **options)
    if doubt := doubtful_rows(given, X):
        raise InputError(*doubt)
    if X.lengths[shortest := int(X.lengths.argmin())] < length:
        raise InputError(
            f"{X.label(shortest)} has {X.lengths[shortest]:,} sample(s), fewer than a window's length of {length:,}",
            "use shorter windows",
            f"leave the short series of a collection X out with X[X.lengths >= {length}]",
        )
    counts = (X.lengths - length) // step + 1
    _reserve(n := int(counts.sum()), length, X.n_channels + (X.row_times is not None))
    series = np.repeat(np.arange(len(X)), counts)
    starts = step * (np.arange(n) - offsets_of(counts)[series])
    rows = (X.offsets[series] + starts)[:, None] + np.arange(length)
    return np.add(starts[:, None], [0, length]), X.take_rows(rows.ravel(), np.arange(n + 1) * length, None), series


def _of_recording(recording: Any, length: int, step: int, read_options: dict[str, Any]) -> tuple[Ints, Collection]:
    with RecordingReader(recording, **read_options) as reader:
        clock = reader.clock
        width = reader.n_channels + (clock.times is not None)
        _reserve((reader.total - length) // step + 1, length, width)
        parts, bounds, times, n = [], [], [], 0
        for start, rows in reader.blocks(step * max(1, BLOCK // step), length - 1):
            part = flat_windows(rows, length)[::step]
            _reserve(n := n + len(part), length, width)
            parts.append(part.copy() if step > length else part)
            starts = start + step * np.arange(len(part), dtype=np.int64)[:, None]
            bounds.append(clock.rows_at(np.add(starts, [0, length])))
            if clock.times is not None:
                times.append(clock.times_at((starts + np.arange(length)).ravel()))
        if not parts:
            raise ValueError(
                f"the recording has {reader.length:,} sample(s), fewer than a window's length of {length:,}"
            )
    offsets, row_times = np.arange(n + 1, dtype=np.int64) * length, np.concatenate(times) if times else None
    values = np.concatenate(parts, out=np.empty((n, length * reader.n_channels))).reshape(-1, reader.n_channels)
    return np.concatenate(bounds), Collection(values, offsets, None, reader.channel_names, row_times, clock.zone)
