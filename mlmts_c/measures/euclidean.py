"""The Euclidean distance of the mlmts paper."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mlmts_c._kernels.lockstep import reduce_rows, reduce_rows_float32
from mlmts_c._utils.types import Floats, Floats32
from mlmts_c.collection import Collection
from mlmts_c.measures.base import Float32Form, Measure
from mlmts_c.measures.float32_forms import lockstep_form
from mlmts_c.measures.invariances import OF_DIFFERENCES


def sum_of_norms(a: Any, b: Any, out: Any, upper: bool, reduce: Callable[..., None] = reduce_rows) -> None:
    """out[i, j] = Σ_k ‖a[i, k] − b[j, k]‖ for (series, group, coordinate) arrays."""
    reduce(a[:, 0], b[:, 0], out, "squares", upper=upper, root=True)
    if a.shape[1] > 1:
        term = np.zeros_like(out)
        for k in range(1, a.shape[1]):
            reduce(a[:, k], b[:, k], term, "squares", upper=upper, root=True)
            out += term


@dataclass
class Euclidean(Measure):
    """The sum over channels of the Euclidean distance.

    D = Σ_k ‖x[:, k] − y[:, k]‖, eq. (1) of López-Oriona and Vilar (2023). For several channels this is not the norm
    of the whole difference, which aeon calls Euclidean: that is "minkowski" with p=2.
    """

    name = "euclidean"
    invariances = OF_DIFFERENCES
    degree = 1
    equal_length = True
    uses_blas = False
    averages = ("mean",)
    sums_channel_norms = has_window_distances = has_float32 = has_float32_kernel = True

    def _represent(self, X: Collection) -> Floats:
        return np.ascontiguousarray(X.to_array().transpose(0, 2, 1))

    def compare(self, a: Floats, b: Floats, out: Floats, upper: bool) -> None:
        sum_of_norms(a, b, out, upper)

    def float32_form(self, represented: Floats) -> Float32Form | None:
        return lockstep_form(represented.reshape(len(represented), -1), 2, represented.shape[1])

    def compare_float32(self, a: Any, b: Any, out: Floats32, upper: bool, *limits: Floats) -> None:
        first, second = (rounded.values.reshape(own.shape) for own, rounded in (a, b))
        sum_of_norms(first, second, out, upper, reduce_rows_float32)

    def window_distances(self, query: Floats, rows: Floats) -> Floats:
        windows = sliding_window_view(np.ascontiguousarray(rows.T), len(query), axis=1).transpose(1, 0, 2)
        out = np.empty((1, len(windows)))
        self.compare(np.ascontiguousarray(query.T)[None], windows, out, False)
        return out[0]
