"""NumPy's .npy and .npz files. Nothing is ever unpickled."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import numpy as np

from mlmts_c._utils import checks
from mlmts_c._utils.errors import Cure, InputError
from mlmts_c.collection import Collection
from mlmts_c.collection.messages import listed
from mlmts_c.inputs import as_collection
from mlmts_c.io.errors import parsing
from mlmts_c.tables.labels import LABEL_ITEMS, SERIES_ITEMS, labels_for
from mlmts_c.tables.options import ReadOptions

MOST_ROWS_PER_STEP = 10
TIME_ITEMS = ("time", "times", "timestamps")


def load_arrays(path: Path) -> dict[str, Any]:
    with parsing("a NumPy file of plain arrays (pickled objects are never loaded)"), path.open("rb") as file:
        loaded = np.load(file, allow_pickle=False)
        return {"X": loaded} if isinstance(loaded, np.ndarray) else {name: np.asarray(loaded[name]) for name in loaded}


def only_array(path: Path, options: ReadOptions) -> Any:
    return next(iter(load_arrays(path).values()))


def read_numpy(path: Path, options: ReadOptions) -> tuple[Collection, Any]:
    """One array of all the series, with or without one of labels; or one array for each series."""
    key, label = options.key, options.label
    arrays = load_arrays(path)
    if label is None and len(arrays) > 1:
        label = _label_item(arrays, key)
    y = arrays.pop(checks.choice("label", label, arrays)) if label else None
    if key is None and len(arrays) == 1 and (y is not None or path.suffix.lower() == ".npy"):
        [key] = arrays
    elif key is None:
        key = _series_item(arrays)
    data = (
        arrays if key is None else _oriented(arrays[checks.choice("key", key, arrays)], options.series, y is not None)
    )
    X = as_collection(data, layout=options.layout, missing=options.missing, trailing=options.trailing)
    return X, None if y is None else labels_for(X, y)


def _label_item(arrays: dict[str, Any], key: str | None) -> str | None:
    """The name of the labels: y beside X, y_train beside X_train, or the second array of savez(file, X, y)."""
    if list(arrays) == ["arr_0", "arr_1"] and arrays["arr_1"].ndim == 1 < arrays["arr_0"].ndim:
        return None if key == "arr_1" else "arr_1"
    twins = {
        re.sub(f"(^|_)({'|'.join(SERIES_ITEMS)})($|_)", rf"\1{word}\3", key or "", flags=re.I) for word in LABEL_ITEMS
    }
    names = [name for name in arrays if name != key and arrays[name].shape[1:] in ((), (1,))]
    for known in ({twin.lower() for twin in twins}, LABEL_ITEMS):
        if label := next((name for name in names if name.lower() in known), None):
            if key is None and all(array.ndim == 1 for array in arrays.values()):
                raise InputError(f"the array {label!r} may be labels or a series", Cure(label=label), Cure(label=False))
            return label
    return None


def _series_item(arrays: dict[str, Any]) -> str | None:
    """The name of the array that holds all the series, or None if each array is one."""
    whole = [name for name, a in arrays.items() if a.ndim == 3 or (a.ndim == 2 and name.lower() in SERIES_ITEMS)]
    if whole:  # no other array that may hold series is left out in silence
        doubt = len(whole) > 1 or sum(a.ndim >= arrays[whole[0]].ndim for a in arrays.values()) > 1
    else:
        doubt = any(name.lower().startswith(("x_t", "y_t")) or name.lower() in TIME_ITEMS for name in arrays)
    if doubt:
        likely = whole or [name for name, array in arrays.items() if array.ndim > 1] or list(arrays)
        raise InputError(f"it holds several arrays ({listed(list(arrays))})", *(Cure(key=name) for name in likely[:4]))
    return next(iter(whole), None)


def _oriented(array: Any, series: str | None, labelled: bool) -> Any:
    if series == "single" or array.ndim == 1:
        return [array]
    if series and (array.ndim != 2 or series == "long"):
        raise InputError(f"cannot be {series!r} for an array of shape {array.shape}", option="series")
    if series is None and not labelled and array.ndim == 2 and len(array) > MOST_ROWS_PER_STEP * array.shape[1] > 0:
        raise InputError(
            f"an array of shape {array.shape} may be one recording, or many short series",
            Cure("if each column is a channel", series="single"),
            Cure("if each row is a series", series="rows"),
        )
    return array.T if series == "columns" else array
