from __future__ import annotations

from pathlib import Path
from typing import Any

from mlmts_c.collection import Collection


def read(path: Any, **options: Any) -> tuple[Collection, Any]:
    """The series in a file, and their labels or None."""
    from mlmts_c.io.r import read_r
    from mlmts_c.io.ts import read_ts

    path = Path(path)
    return read_ts(path, **options) if path.suffix.lower() == ".ts" else read_r(path, **options)
