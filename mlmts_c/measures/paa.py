"""Piecewise aggregate approximation."""

from __future__ import annotations

from typing import Any

import numpy as np

from mlmts_c._kernels.symbols import segment_means
from mlmts_c._utils import checks
from mlmts_c._utils.memory import allocate
from mlmts_c._utils.types import Floats
from mlmts_c.inputs import as_collection


def paa(X: Any, n_segments: int = 16) -> Floats:
    """Shorten each series to the means of equal segments, by piecewise aggregate approximation (Keogh et al. 2001).

    A sample that two segments share is split between them, so none is dropped. For series of length T, √(T /
    n_segments) times the Euclidean distance between two results never exceeds the distance between the series. If
    `n_segments` divides T, the result equals tslearn's and aeon's.

    Parameters
    ----------
    X : a collection of series, in any form that `as_collection` takes. The lengths may differ.
    n_segments : the number of segments.

    Returns
    -------
    A (series, segment, channel) array.

    >>> paa([[0, 2, 4, 6], [0, 3, 6]], 2)[:, :, 0]
    array([[1., 5.],
           [1., 5.]])
    """
    X, n_segments = as_collection(X), checks.integer("n_segments", n_segments, 1)
    out = allocate((len(X), n_segments, X.n_channels), "the segment means", "ask for fewer segments")
    segment_means(X.values, np.column_stack([X.offsets[:-1], X.offsets[1:]]), out)
    return out
