"""The one random stream that this layer's functions share, as R's do."""

from __future__ import annotations

import secrets

from mlmts_c.datasets.r_stream import LARGEST_SEED, RStream

_stream: RStream | None = None


def set_seed(seed: int | None) -> None:
    """R's ``set.seed``: the calls that follow draw what R would draw. None starts from an unpredictable seed."""
    global _stream
    _stream = None if seed is None else RStream(seed)


def stream() -> RStream:
    """The current stream. Ask for it in each call, because `set_seed` replaces it."""
    global _stream
    if _stream is None:
        _stream = RStream(secrets.randbelow(LARGEST_SEED))
    return _stream
