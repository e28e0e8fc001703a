"""NumPy's .npy and .npz files. Nothing is ever unpickled."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from mlmts_c import checks
from mlmts_c.collection import Collection, as_collection
from mlmts_c.io.errors import parsing
from mlmts_c.tables.labels import LABEL_ITEMS, SERIES_ITEMS, labels_for


def load_arrays(path: Path) -> dict[str, Any]:
    with parsing("a NumPy file of plain arrays (pickled objects are never loaded)"), path.open("rb") as file:
        loaded = np.load(file, allow_pickle=False)
        return {"X": loaded} if isinstance(loaded, np.ndarray) else {name: np.asarray(loaded[name]) for name in loaded}


def read_numpy(
    path: Path,
    *,
    key: str | None = None,
    label: str | None = None,
    series: str | None = None,
    layout: str = "channels_last",
    missing: str = "error",
) -> tuple[Collection, Any]:
    """One array of all the series, with or without one of labels; or one array for each series."""
    arrays = load_arrays(path)
    if label is None and len(arrays) > 1:
        label = next((name for name in arrays if name.lower() in LABEL_ITEMS and name != key), None)
        if label and key is None and all(array.ndim == 1 for array in arrays.values()):
            raise ValueError(f"the array {label!r} may be labels or a series; pass label={label!r} or label=False")
    y = arrays.pop(checks.choice("label", label, arrays)) if label else None
    if key is None and len(arrays) == 1 and (y is not None or path.suffix.lower() == ".npy"):
        [key] = arrays
    elif key is None:
        whole = [name for name, a in arrays.items() if a.ndim == 3 or (a.ndim == 2 and name.lower() in SERIES_ITEMS)]
        if len(whole) > 1 or (not whole and any(name.lower().startswith(("x_t", "y_t")) for name in arrays)):
            raise ValueError(f"it holds several arrays ({', '.join(arrays)}); choose with key= and label=")
        key = next(iter(whole), None)
    data = arrays if key is None else _oriented(arrays[checks.choice("key", key, arrays)], series)
    X = as_collection(data, layout=layout, missing=missing)
    return X, None if y is None else labels_for(X, y)


def _oriented(array: Any, series: str | None) -> Any:
    if series is not None:
        checks.choice("series", series, ("rows", "columns", "single"))
    if series == "single" or array.ndim == 1:
        return [array]
    if series and array.ndim != 2:
        raise ValueError(f'series="{series}" is for a 2-D array, but the shape is {array.shape}')
    return array.T if series == "columns" else array
