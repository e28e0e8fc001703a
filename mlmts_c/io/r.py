"""The series in R's .RData and .rds files."""

from __future__ import annotations

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

from rdata.parser import RObjectType

from mlmts_c._utils import checks
from mlmts_c._utils.errors import Cure, InputError
from mlmts_c.collection import Collection, checked, from_array, from_list, label, without_padding
from mlmts_c.collection.messages import listed
from mlmts_c.io.errors import parsing
from mlmts_c.io.r_objects import NUMERIC, Value, complete, load_objects
from mlmts_c.tables.labels import LABEL_ITEMS, SERIES_ITEMS, labels_for
from mlmts_c.tables.names import is_no_channel
from mlmts_c.tables.options import ReadOptions

ARRAY_OPTIONS = ("key", "layout", "missing", "trailing", "format")


def read_r(path: Path, options: ReadOptions) -> tuple[Collection, Any]:
    """A list of matrices or data frames, alone or as `data` beside `classes`; a 3-D array; or a data frame."""
    with warnings.catch_warnings(), parsing("a well-formed R object", unless=(ValueError, TypeError)):
        warnings.filterwarnings("ignore", module="rdata")  # about the extension and encodings
        series, classes = _choose(load_objects(path), options.key)
        X, y = _series(series, options)
        return X, y if classes is None else labels_for(X, classes.array())


def _choose(objects: dict[str, Value], key: str | None) -> tuple[Value, Value | None]:
    """The object that holds the series, and the one that holds their labels."""
    if key is None:
        fit = [name for name, value in objects.items() if value.type == RObjectType.VEC or "dim" in value.attributes]
        if len(fit) != 1 and len(objects) > 1:
            raise InputError(
                f"it holds several objects ({listed(list(objects))})",
                *(Cure(key=name) for name in (fit or list(objects))[:4]),
            )
        key = next(iter(fit or objects))
    series = objects[checks.choice("key", key, objects)]
    if series.is_list:
        parts = dict(zip((str(name).lower() for name in series.text("names")), series.items(), strict=False))
        for name in SERIES_ITEMS:
            if name in parts and (parts[name].is_list or _is_cube(parts[name])):
                series, objects, key = parts[name], parts, name
                break
    found = [value for name, value in objects.items() if name != key and name.lower() in LABEL_ITEMS]
    return series, next((value for value in found if value.is_list or value.type in (*NUMERIC, RObjectType.STR)), None)


def _is_cube(value: Value) -> bool:
    return "dim" in value.attributes and len(value.attributes["dim"].node.value) == 3


def _series(value: Value, options: ReadOptions) -> tuple[Collection, Any]:
    if value.is_frame or (value.type in NUMERIC and not _is_cube(value)):
        from mlmts_c.tables.frames import from_frame

        if not value.is_frame and {"ts", "zoo"}.intersection(value.text("class")):  # their rows are times
            options = replace(options, series=options.series or "single")
        return from_frame(_as_frame(value), options)
    if value.type in NUMERIC:
        ReadOptions.of(options.given(), ARRAY_OPTIONS, "an array")
        X = without_padding(from_array(value.array(), options.layout), options.missing, options.trailing)
        X = checked(X, options.missing)
        return X.with_names(value.axis_names(0), value.axis_names(1 if options.layout == "channels_first" else 2)), None
    if not value.is_list:
        raise ValueError("it holds neither a list of matrices, nor a 3-D array, nor a data frame")
    items, names = value.items(), complete(value.text("names"))
    for i, item in enumerate(items):
        if not (item.is_frame or item.type in NUMERIC):
            raise ValueError(f"{label('series', i, names)} is not a numeric matrix, a vector or a data frame")
    transposed = options.layout == "channels_first"
    headers = {tuple(item.axis_names(0 if transposed else 1) or ()) for item in items}
    if not transposed and (tables := _tables_among(items, headers, options)):
        from mlmts_c.tables.frames import from_frames

        series = [_as_frame(item) if i in tables else item.array() for i, item in enumerate(items)]
        return from_frames(series, names, replace(options, key=None, layout=None, format=None))
    ReadOptions.of(options.given(), ARRAY_OPTIONS, "a list of matrices")
    # The rows of the matrices in a list are times, as R's mlmts has them, however many columns there are.
    X = from_list([item.array() for item in items], names, options.layout or "channels_last")
    X = without_padding(X, options.missing, options.trailing, padded=False)
    return checked(X.with_names(names, headers.pop() or None if len(headers) == 1 else None), options.missing), None


def _tables_among(items: list[Value], headers: set[tuple[str, ...]], options: ReadOptions) -> set[int]:
    """The frames, and the matrices too where their columns cannot go by position or their rows have times."""
    named = () not in headers and len({frozenset(names) for names in headers}) == 1
    needed = len(headers) > 1 or any(map(is_no_channel, next(iter(headers), ()))) or options.channels or options.ignore
    if (named and needed) or all("zoo" in item.text("class") or "tsp" in item.attributes for item in items):
        return set(range(len(items)))
    return {i for i, item in enumerate(items) if item.is_frame}


def _as_frame(value: Value) -> Any:
    import pandas as pd

    if value.is_frame:
        return value.frame()
    array, times = value.array().reshape(len(value.array()), -1), value.times()
    columns = value.axis_names(1) or [f"V{j + 1}" for j in range(array.shape[1])]
    return pd.DataFrame(array, value.axis_names(0) if times is None else pd.Index(times, name="time"), columns)
