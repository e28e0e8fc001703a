"""The bytes of a text file, compressed or not."""

from __future__ import annotations

import codecs
from pathlib import Path

import numpy as np
import pyarrow as pa

from mlmts_c._utils.errors import Cure, InputError
from mlmts_c.io.errors import parsing


def read_utf8(path: Path, encoding: str) -> memoryview:
    """The file's text as UTF-8, without a byte-order mark."""
    with parsing("readable"), pa.input_stream(str(path)) as stream:
        data = memoryview(stream.read_buffer()).cast("B")  # Arrow's memory fills several times faster than bytes
    if encoding == "utf-8" and np.frombuffer(data, np.uint8).max(initial=0) < 128:  # spares two copies
        return data
    try:
        return memoryview(str(data, encoding).encode().removeprefix(codecs.BOM_UTF8))
    except UnicodeError as error:
        line = bytes(data[: getattr(error, "start", 0)]).count(b"\n") + 1
        cures = Cure(encoding="cp1252"), Cure(encoding="utf-16")
        raise InputError(f"line {line} is not {encoding} text", "save the file as UTF-8", *cures) from None
    except LookupError:
        raise ValueError(f"unknown encoding {encoding!r}") from None
