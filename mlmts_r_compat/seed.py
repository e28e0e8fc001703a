"""The one random stream that this layer's functions share, as R's do."""

from __future__ import annotations

import secrets

from mlmts_c.datasets.r_stream import LARGEST_SEED, RStream
from mlmts_r_compat.conventions import warn_parity

_stream: RStream | None = None
_in_step = False  # whether a seed was set, and all draws since were R's
_left_by: str | None = None


def set_seed(seed: int | None) -> None:
    """R's ``set.seed``: the calls that follow draw the random numbers that R would draw.

    Parameters
    ----------
    seed : an integer, or None for an unpredictable seed.
    """
    global _stream, _in_step, _left_by
    _stream = None if seed is None else RStream(seed)
    _in_step, _left_by = seed is not None, None


def leave_r_stream(function: str) -> None:
    """Note that in R this function makes draws of its own, so that the next draw can warn that it is not R's."""
    global _in_step, _left_by
    if _in_step:
        _in_step, _left_by = False, function


def stream() -> RStream:
    """The current stream. Ask for it in each call, because `set_seed` replaces it."""
    global _stream, _left_by
    if _stream is None:
        _stream = RStream(secrets.randbelow(LARGEST_SEED))
    if _left_by:
        function, _left_by = _left_by, None
        warn_parity(f"R's {function} moves the random stream in its own way; call set_seed again after it")
    return _stream
