"""pandas frames, and those of other libraries that speak Arrow."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from mlmts_c.collection import Collection, checked, from_array, from_list, label, offsets_of, without_padding
from mlmts_c.tables.arrow import TEXT, is_text
from mlmts_c.tables.detection import has_labelled_axes
from mlmts_c.tables.forms import from_table
from mlmts_c.tables.names import is_no_channel, named_role
from mlmts_c.tables.options import TABLE_OPTIONS, ReadOptions
from mlmts_c.tables.roles import find_roles
from mlmts_c.tables.stacking import common_columns
from mlmts_c.tables.table import Keys, Levels, Table


def from_pandas(frame: Any, **options: Any) -> tuple[Collection, Any]:
    """The series in a data frame of pandas, Polars or Arrow, and their labels or None. Options are as in `read`."""
    return from_frame(frame, ReadOptions.of(options, TABLE_OPTIONS, "a table"))


def from_frame(frame: Any, options: ReadOptions) -> tuple[Collection, Any]:
    frame = as_pandas(frame)
    if frame.empty:
        raise ValueError(f"the table is empty: its shape is {frame.shape}")
    if nested := _nested_columns(frame, options):
        return _from_nested(frame, nested, options)
    if _is_bare(frame) and options.given().keys() <= {"missing", "trailing"}:
        X = without_padding(from_array(frame.to_numpy()), options.missing, options.trailing)
        return checked(X, options.missing), None
    return from_table(table_of(frame), options)


def from_frames(items: Sequence[Any], names: Sequence[str] | None, options: ReadOptions) -> tuple[Collection, Any]:
    """Frames, and maybe arrays, that are each one series, and any labels. Columns are matched by name."""
    import pandas as pd

    chosen = [i for i, item in enumerate(items) if has_labelled_axes(item)]
    labels = [label("series", i, names) for i in chosen]
    parts = [x.to_frame(0) if getattr(x, "ndim", 2) == 1 else as_pandas(x) for x in (items[i] for i in chosen)]
    for part, own in zip(parts, labels, strict=True):
        if part.empty:
            raise ValueError(f"{own} is empty: its shape is {part.shape}")
    if not all(part.columns.equals(parts[0].columns) for part in parts):
        orders, options = common_columns([_names(part.columns) for part in parts], labels, options)
        columns = parts[0].columns[list(orders[0])]
        parts = [part.iloc[:, list(order)].set_axis(columns, axis=1) for part, order in zip(parts, orders, strict=True)]
    lengths = [len(part) for part in parts]
    owners, offsets = np.repeat(np.arange(len(parts)), lengths), offsets_of(lengths)
    frame = pd.concat(_with_alike_indexes(parts))
    # Columns numbered from 0 are an array's. Other numbers are names.
    numbered = frame.columns.dtype.kind in "iu" and sorted(frame.columns) == list(range(frame.shape[1]))
    table = replace(
        table_of(frame.sort_index(axis=1) if numbered else frame, blanks=True),
        place=lambda row: f"row {row - offsets[owners[row]]} of {labels[owners[row]]}",
        parts=Keys(owners, [names[i] if names else str(i) for i in chosen]),
    )
    if frame.columns.dtype.kind in "iu" and options.given().keys() <= {"missing"}:
        options = replace(options, channels=table.names[table.n_index :])
    X, y = from_table(table, options)
    if len(X) > len(parts):
        raise ValueError("each frame in a list is one series, but these hold several ids; join them with pandas.concat")
    channel_names = None if numbered else X.channel_names
    if len(chosen) == len(items):
        return X.with_names(X.names if names or len(X) < len(items) else None, channel_names), y
    if len(X) < len(parts):
        raise ValueError("empty series can be left out only where all the series are frames")
    mixed = list(items)
    for i, series in zip(chosen, X, strict=True):
        mixed[i] = series
    packed = from_list(mixed, names, "channels_last").with_names(names, channel_names)
    packed.n_filled, packed.n_dropped = X.n_filled, X.n_dropped
    return checked(packed, options.missing), None


def _with_alike_indexes(parts: list[Any]) -> list[Any]:
    """Indexes that pandas would join into one of plain objects, or with no name, would no longer be times."""
    import pandas as pd

    indexes = [part.index for part in parts]
    if len({(index.dtype.kind == "M", getattr(index, "tz", None) is None) for index in indexes}) > 1:
        raise ValueError(
            "some of the frames have dates, or dates with a time zone, as their index and some do not; make them alike"
        )
    if len({str(getattr(index, "tz", None)) for index in indexes}) > 1:
        daily = all((index == index.normalize()).all() for index in indexes)
        indexes = [index.tz_localize(None) if daily else index.tz_convert("UTC") for index in indexes]
    elif len({index.name for index in indexes}) == 1:
        return parts
    name = next((index.name for index in indexes if index.name is not None), None)
    return [part.set_axis(pd.Index(index, name=name)) for part, index in zip(parts, indexes, strict=True)]


def table_of(frame: Any, blanks: bool = False) -> Table:
    """The frame's index, unless it only counts the rows, and its columns."""
    index = frame.index
    counts = index.nlevels == 1 and index.name is None and index.dtype.kind in "iu"
    keys = [] if counts else [index.get_level_values(k) for k in range(index.nlevels)]
    names = ["" if key.name is None else str(key.name).strip() for key in keys] + _names(frame.columns)
    if len(keys) == 1 and not names[0] and keys[0].dtype.kind == "f":
        names[0] = "time"
    if frame.shape[1] > 50 and (frame.dtypes == np.float64).all():
        columns = list(np.ascontiguousarray(frame.to_numpy().T))
    else:
        columns = [column for _, column in frame.items()]
    table = Table(names, [as_arrow(column) for column in keys + columns], lambda row: f"row {row}", len(keys))
    if frame.columns.nlevels > 2:
        raise ValueError("the columns have more than two levels; drop the others with frame.droplevel(k, axis=1)")
    if frame.columns.nlevels == 2:
        level_names = ["" if name is None else str(name) for name in frame.columns.names]
        table.levels = Levels.of(level_names, [(str(a).strip(), str(b).strip()) for a, b in frame.columns])
    return table if blanks or _all_numbers(frame) else table.without_blanks()


def as_arrow(column: Any) -> Any:
    """A column or an index of pandas."""
    import pandas as pd

    if isinstance(column.dtype, pd.PeriodDtype):
        column = pd.PeriodIndex(column).to_timestamp()
    if column.dtype.kind == "c":
        raise ValueError(f"Complex data not supported, as in the column {column.name!r}")
    if column.dtype == np.object_ and isinstance(np.asarray(column)[0], tuple):
        column = pd.Series(_names(column), name=column.name)
    try:
        array = pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # cells of several types
        array = pa.array(
            [None if cell is None or cell is pd.NA or cell != cell else str(cell) for cell in column], TEXT
        )
    if pa.types.is_dictionary(array.type):
        array = array.cast(array.type.value_type)
    if pa.types.is_nested(array.type) or isinstance(array.type, pa.BaseExtensionType):
        raise ValueError(f"the column {column.name!r} holds {array.type}, not numbers, text or times")
    return array.cast(TEXT) if is_text(array) else array


def _all_numbers(frame: Any) -> bool:
    """In such a frame, a row of NaN is a missing time step and not a blank line."""
    return all(dtype.kind in "fiub" for dtype in frame.dtypes)


def _names(cells: Any) -> list[str]:
    names = [Levels.joined(map(str, cell)) if isinstance(cell, tuple) else str(cell).strip() for cell in cells]
    return ["" if name.startswith("Unnamed: ") else name for name in names]


def as_pandas(frame: Any) -> Any:
    if hasattr(frame, "iloc"):
        return frame if frame.ndim == 2 else frame.to_frame("value" if frame.name is None else frame.name)
    table = pa.table(frame.collect() if hasattr(frame, "collect") else frame)
    return table.to_pandas(date_as_object=False)


def _is_bare(frame: Any) -> bool:
    """Whether the frame is a 2-D array and no more: its rows have no names, and its columns only count."""
    unnamed = all(axis.dtype.kind in "iu" and axis.name is None for axis in frame.axes)
    return unnamed and bool((np.diff(frame.columns) == 1).all()) and frame.columns[0] in (0, 1)


def _nested_columns(frame: Any, options: ReadOptions) -> list[int]:
    """Those with a whole sequence in each cell. A tuple that is an id or a label, or holds text, is no sequence."""
    keys = {str(name) for option in ("id", "label", "ignore") for name in options.listed(option)}

    def holds_sequences(j: int) -> bool:
        cell, name = frame.iat[0, j], str(frame.columns[j])
        if not isinstance(cell, tuple):
            return np.ndim(cell) == 1
        is_key = keys.intersection([name, str(j)]) or named_role(name) in ("id", "label")
        return not is_key and not any(isinstance(part, (str, tuple)) for part in cell)

    return [j for j, kind in enumerate(frame.dtypes) if kind == np.object_ and holds_sequences(j)]


def _from_nested(frame: Any, nested: list[int], options: ReadOptions) -> tuple[Collection, Any]:
    """A row for each series and a whole sequence in a cell, as in sktime's nested frames; read as a long table."""
    import pandas as pd

    names = None if frame.index.dtype.kind in "iu" and frame.index.name is None else _names(frame.index)
    cells = frame.iloc[:, nested].to_numpy()
    for i, row in enumerate(cells):
        if len(shapes := {np.shape(cell) for cell in row}) > 1 or len(shape := shapes.pop()) != 1 or not shape[0]:
            raise ValueError(f"the cells of {label('series', i, names)} are not sequences of one length")
        if has_labelled_axes(row[0]) and not all(row[0].index.equals(getattr(cell, "index", None)) for cell in row):
            raise ValueError(f"the cells of {label('series', i, names)} have different times; give them the same")
    owners = np.repeat(np.arange(len(frame)), [len(cell) for cell in cells[:, 0]])
    columns = [
        np.concatenate(list(column)) if j in nested else column.array.take(owners)
        for j, (_, column) in enumerate(frame.items())
    ]
    long = pd.DataFrame(dict(enumerate(columns))).set_axis(frame.columns, axis=1)
    if all(map(has_labelled_axes, cells[:, 0])):
        long.index = cells[0, 0].index.append([cell.index for cell in cells[1:, 0]])
    table = table_of(long, blanks=True).read_with(options)
    roles = find_roles(table)
    sequences = [j + table.n_index for j in nested]
    if options.channels is None and all(j in sequences and not is_no_channel(table.names[j]) for j in roles.rest):
        options = replace(options, channels=[table.names[j] for j in roles.rest] or None)
    ids = table.keys(roles.id, "id").texts if roles.id else []
    names = ids if len(ids) == len(frame) else names
    parts = Keys(owners, names or [str(i) for i in range(len(frame))])
    X, y = from_table(replace(table, place=lambda row: f"row {owners[row]}", parts=parts), options)
    return X.with_names(names if len(X) == len(frame) else X.names, X.channel_names), y
