"""A transform of each channel of each series, in batches that stay in cache and run side by side."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from mlmts_c.arrays import Floats
from mlmts_c.collection import Collection
from mlmts_c.threads import thread_map

BATCH_VALUES = 2**16


def for_batches(work: Callable[[slice, Floats], None], X: Collection) -> None:
    """Call work(positions, contiguous (series, channel, time) array) on all of the equally long series."""
    channels = X.to_array().transpose(0, 2, 1)
    step = max(1, BATCH_VALUES // channels[0].size)
    parts = [slice(i, i + step) for i in range(0, len(X), step)]
    if len(parts) <= 8:  # starting threads would take longer
        for part in parts:
            work(part, np.ascontiguousarray(channels[part]))
    else:
        thread_map(lambda part: work(part, np.ascontiguousarray(channels[part])), parts)


def transform_channels(transform: Callable[[Floats], Floats], X: Collection, size: int) -> Floats:
    """The feature matrix, channel after channel, where `transform` turns the last axis, time, into `size` numbers."""
    out = np.empty((len(X), X.n_channels, size))

    def fill(part: slice, channels: Floats) -> None:
        out[part] = transform(channels)

    for_batches(fill, X)
    return out.reshape(len(X), -1)
