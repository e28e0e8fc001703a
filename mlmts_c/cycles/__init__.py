"""Long recordings: their cycles, the states of those cycles, windows, and the search for a pattern.

A recording is one (time, channel) or (time,) series: an array, a memory map, the name of a .npy file, a data frame, or
an iterator of chunks. It is read once, forwards, through a `Tape`, in blocks whose places do not depend on how the
samples arrive. So memory stays bounded, and the chunk size never changes a result.
"""

from mlmts_c.lazy import lazy_exports

__getattr__, __all__ = lazy_exports(
    __name__,
    {
        "splitting": "split stream",
        "periodicity": "period",
        "latent": "States states",
        "windowing": "windows",
        "searching": "Matches search",
    },
)


def __dir__() -> list[str]:
    return __all__
