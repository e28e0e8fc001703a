"""Recordings that `as_collection` reads: tables, labelled arrays, collections, and arrays with missing values.

Chunks are regrouped into batches of a fixed size, so that their own sizes change nothing. A batch begins at the last
complete row of the one before, so a gap or a missing value across their border is seen as in the whole table.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from mlmts_c._utils.errors import located
from mlmts_c._utils.types import Ints
from mlmts_c.collection import Collection
from mlmts_c.inputs import as_collection
from mlmts_c.tables.detection import is_xarray
from mlmts_c.tables.options import ReadOptions, as_list

BATCH_ROWS, BATCH_VALUES = 2**16, 2**22
ROW = "(row of the recording)"  # a channel that is added to learn which row each sample comes from


class Batch(NamedTuple):
    """Samples of one recording. A batch is also a recording itself, whose results count these rows."""

    series: Collection
    rows: Ints | None  # each sample's row in the user's data; None if no option can have moved any


def table_batches(chunks: Iterator[Any], options: dict[str, Any], whole: bool) -> Iterator[Batch]:
    """The samples of a table that comes `whole`, or in chunks."""
    import pandas as pd

    options = dict(options)
    movable = options.get("missing", "error") != "error" or options.get("duplicates", "error") != "error"
    carried, start, due = None, 0, None
    frames = (_as_frame(chunk, options) for chunk in chunks)
    for frame, final in ((frame, True) for frame in frames) if whole else _regrouped(frames):
        frame = frame if carried is None else pd.concat([carried, frame])
        X = _read(frame, options, start)
        rows = rows_in_table(X)
        if rows is None and X.row_times is None and len(X.values) != len(frame) and _has_rows_as_samples(frame, X):
            rows = _marked(frame, X, options).astype(np.int64)
        if due is not None and X.row_times[0] != due:
            raise ValueError("the rows are not in order of time, and chunks cannot be sorted; pass the whole table")
        rows = np.arange(len(X.values)) if rows is None else rows
        if final:
            yield Batch(X, start + rows if movable else None)
            return
        if not _has_rows_as_samples(frame, X):
            raise ValueError("a table with a row for each channel cannot be read in chunks; pass the whole table")
        if X.channel_names:  # so that a channel that is quiet in a later batch is not taken for a label
            options["channels"] = list(X.channel_names)
        fills = movable and options.get("missing") != "keep"
        complete = _marked(frame, X, options | {"missing": "drop"})[-1] if fills else rows[-1]
        kept = int(np.searchsorted(rows, complete, side="right")) - 1
        if kept > 0:
            yield Batch(X[:, :kept], start + rows[:kept] if movable else None)
            due = None if X.row_times is None else X.row_times[kept]
        cut = int(rows[kept]) if kept > 0 else 0
        carried, start = frame.iloc[cut:], start + cut


def rows_in_table(X: Collection, i: int = 0) -> Ints | None:
    """Each sample's row among those that series i had in its table, in order of time; None if that is its position.

    An added sample has the row after it, and one that was merged from several has the first of them.
    """
    if X._table_times is None:
        return None
    times, offsets = X._table_times
    return times[offsets[i] : offsets[i + 1]].searchsorted(X.row_times[X.offsets[i] : X.offsets[i + 1]])


def collection_batch(X: Collection, rows: Ints | None, options: dict[str, Any]) -> Batch:
    if len(X) != 1:
        raise ValueError(f"a recording is one series, but the collection has {len(X)}; of a collection X, pass X[[i]]")
    missing = options.get("missing", "error")
    result = as_collection(X, **options)
    if len(result.values) == len(X.values):
        return Batch(result, rows)
    chosen = X[:, :, list(result.channel_names)] if result.channel_names else X
    marked = chosen.with_values(np.column_stack([chosen.values, np.arange(len(X.values))]))
    kept = as_collection(marked, missing=missing).values[:, -1].astype(np.int64)
    return Batch(result, kept if rows is None else rows[kept])


def _as_frame(chunk: Any, options: dict[str, Any]) -> Any:
    from mlmts_c.inputs.labelled_arrays import as_frame
    from mlmts_c.tables.frames import as_pandas

    if is_xarray(chunk):
        return as_frame(chunk, ReadOptions(**options.get("dimensions", {})))
    if isinstance(chunk, np.ndarray):
        import pandas as pd

        return pd.DataFrame(chunk)
    if getattr(chunk, "ndim", 2) == 1 and hasattr(chunk, "iloc"):
        return chunk.to_frame(chunk.name if isinstance(chunk.name, str) else 0)
    return as_pandas(chunk)


def _regrouped(frames: Iterator[Any]) -> Iterator[tuple[Any, bool]]:
    """Frames of a fixed number of rows, and whether each is the last."""
    import pandas as pd

    waiting: list[Any] = []
    count = 0
    for number, frame in enumerate(filter(len, frames)):
        if waiting and set(frame.columns) != set(waiting[0].columns):
            raise ValueError(
                f"chunk {number} has the columns {list(frame.columns)}, but those before it have "
                f"{list(waiting[0].columns)}"
            )
        waiting.append(frame.copy())
        count += len(frame)
        size = max(256, min(BATCH_ROWS, BATCH_VALUES // max(1, frame.shape[1])))
        if count > size:
            joined, whole = pd.concat(waiting), (count - 1) // size * size
            yield from ((joined.iloc[first : first + size], False) for first in range(0, whole, size))
            waiting, count = [joined.iloc[whole:]], count - whole
    if waiting:
        yield pd.concat(waiting), True


def _read(frame: Any, options: dict[str, Any], start: int = 0) -> Collection:
    options = {name: value for name, value in options.items() if name != "dimensions"}
    columns = [name for name in frame.columns if name in as_list(options.get("channels"))] or list(frame.columns)
    if options.get("missing") == "keep" and frame.size and frame[columns].isna().all(axis=None):
        frame = frame.copy()  # a part of a recording may be one gap, though a series may not
        frame[columns] = 0.0
        X = _read(frame, options, start)
        X.values, X.keeps_gaps = np.full_like(X.values, np.nan), True
        return X
    if not start:
        return as_collection([frame], **options)
    with located(f"counting from row {start:,}"):
        return as_collection([frame], **{"layout": "channels_last"} | options)  # a last batch may be very short


def _has_rows_as_samples(frame: Any, X: Collection) -> bool:
    return set(X.channel_names or ()) <= {str(name).strip() for name in frame.columns}


def _marked(frame: Any, X: Collection, options: dict[str, Any]) -> Any:
    """The row numbers, treated as one more channel."""
    numbered = frame.rename(columns=str)
    channels = [*(X.channel_names or numbered.columns), ROW]
    first = {"duplicates": "first"} if options.get("duplicates", "error") != "error" else {}
    marked = numbered.assign(**{ROW: np.arange(len(frame), dtype=np.float64)})
    return _read(marked, options | first | {"channels": channels}).values[:, -1]
