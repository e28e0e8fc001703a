"""Class and cluster labels of any type, as codes."""

from __future__ import annotations

from typing import Any

import numpy as np

from mlmts_c.arrays import Ints


def encode(labels: Any, n: int, name: str = "labels") -> tuple[Any, Ints]:
    """The distinct labels of n series, sorted, and each series' position among them."""
    labels = np.asarray(labels)
    if labels.shape != (n,):
        raise ValueError(f"{name} must hold one label for each of the {n} series, but its shape is {labels.shape}")
    try:
        distinct, codes = np.unique(labels, return_inverse=True)
    except TypeError:
        raise ValueError(f"{name} mixes types or has missing values; use all numbers or all text") from None
    return distinct, codes.astype(np.int64, copy=False)
