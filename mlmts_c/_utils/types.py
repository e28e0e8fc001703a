"""The array types, and what the kernels and the numerical routines ask of a collection."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Floats32 = NDArray[np.float32]
Ints = NDArray[np.int64]


class PackedSeries(Protocol):
    """Series that lie one after another in `values`. A `Collection` is one; the layers below it know only this."""

    values: Floats
    offsets: Ints

    @property
    def lengths(self) -> Ints: ...
    @property
    def n_channels(self) -> int: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Floats]: ...
    def __getitem__(self, key: Any) -> Any: ...
    def label(self, i: int) -> str: ...
    def channel_label(self, j: int) -> str: ...
