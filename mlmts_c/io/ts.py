"""The .ts format of the UEA archive, aeon and sktime: a header of @tags, then one series a line."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from mlmts_c.collection import Collection, checked, offsets_of
from mlmts_c.tables.labels import as_labels


def read_ts(path: Path, *, missing: str = "error") -> tuple[Collection, Any]:
    lines = [line.strip() for line in path.read_text(encoding="utf-8-sig").split("\n")]
    start = [line.lower() for line in lines].index("@data")
    tags = [line.lower().split()[:2] for line in lines[:start]]
    labelled = ["@classlabel", "true"] in tags or ["@targetlabel", "true"] in tags
    rows = [line.replace("?", "nan").split(":") for line in lines[start + 1 :] if line]
    y = as_labels([row.pop() for row in rows]) if labelled else None
    series = [np.array([channel.split(",") for channel in row], dtype=np.float64).T for row in rows]
    values = np.ascontiguousarray(np.concatenate(series))
    return checked(Collection(values, offsets_of([len(x) for x in series])), missing), y
