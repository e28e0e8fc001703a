"""The files that series are mapped from, which `out=` must never replace."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from mlmts_c.collection import Collection


def mapped_files(X: Any) -> Iterator[str]:
    source: Any
    arrays = X.values() if isinstance(X, Mapping) else X if isinstance(X, (list, tuple)) else [X]
    for source in [X.values] if isinstance(X, Collection) else arrays:
        while source is not None and not isinstance(source, np.memmap):
            source = source.base if isinstance(source, np.ndarray) else None
        if source is not None and source.filename:
            yield os.fspath(source.filename)


def protect(files: Iterable[str], out: Any) -> None:
    if out is None or not isinstance(out, (str, os.PathLike)) or not os.path.exists(out := os.path.expanduser(out)):
        return
    if any(os.path.exists(file) and os.path.samefile(file, out) for file in files):
        raise ValueError(f"out is {out}, which holds the series themselves; choose another file")
