"""One kind of error for a damaged file, whichever library came upon the damage."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def parsing(kind: str, unless: tuple[type[Exception], ...] = ()) -> Iterator[None]:
    """Parsers fail on damaged input with errors of every type."""
    clear: tuple[type[Exception], ...] = (FileNotFoundError, PermissionError, *unless)
    try:
        yield
    except clear:
        raise
    except MemoryError as error:
        raise MemoryError(f"it does not fit in memory, or is damaged ({error})") from None
    except Exception as error:
        detail = " ".join(str(error).split())[:120] or type(error).__name__
        raise ValueError(f"it is not {kind}, or is damaged ({detail})") from None
