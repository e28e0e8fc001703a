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
from mlmts_c.measures.base import Arrays, Float32Form
from mlmts_c.measures.float32_forms import lockstep_form
from mlmts_c.measures.gaps import alike, common_norms, nothing_in_common, values_of, with_presence
from mlmts_c.measures.weights import Weighted


def sum_of_norms(a: Any, b: Any, out: Any, upper: bool, reduce: Callable[..., None] = reduce_rows) -> None:
    """out[i, j] = Σ_k ‖a[i, k] − b[j, k]‖ for (series, group, coordinate) arrays."""
    reduce(a[:, 0], b[:, 0], out, "squares", upper=upper, root=True)
    if a.shape[1] > 1:
        term = np.zeros_like(out)
        for k in range(1, a.shape[1]):
            reduce(a[:, k], b[:, k], term, "squares", upper=upper, root=True)
            out += term


@dataclass
class Euclidean(Weighted):
    """The sum over channels of the Euclidean distance.

    D = Σ_k ‖x[:, k] − y[:, k]‖, which is eq. (1) of López-Oriona and Vilar (2023). For several channels this is not the
    norm of the whole difference, which aeon calls Euclidean: that is `minkowski` with p=2. With gaps (missing="keep"),
    each channel's term is scikit-learn's `nan_euclidean_distances`.

    Parameters
    ----------
    weights : the channels' weights, given as in `dtw`. Each multiplies its channel's term in the sum.
    """

    name = "euclidean"
    degree = 1
    equal_length = True
    uses_blas = False
    averages = ("mean",)
    sums_channel_norms = has_window_distances = has_float32 = has_float32_kernel = True
    takes_gaps = True

    def _represent(self, X: Collection) -> Any:
        channels = np.ascontiguousarray(X.to_array().transpose(0, 2, 1))
        return with_presence(channels) if X.has_gaps else channels

    def compare(self, a: Any, b: Any, out: Floats, upper: bool) -> None:
        if not (isinstance(a, Arrays) or isinstance(b, Arrays)):
            sum_of_norms(a, b, out, upper)
            return
        (a, b), term = alike(a, b), np.zeros_like(out) if values_of(a).shape[1] > 1 else out
        common_norms(a[:, 0], b[:, 0], out, 2, upper)
        for k in range(1, values_of(a).shape[1]):
            common_norms(a[:, k], b[:, k], term, 2, upper)
            out += term

    def pair_cost(self, a: Any, b: Any) -> float:
        return float(values_of(a)[0].size)

    def not_finite_cause(self, a: Any, b: Any) -> str:
        return nothing_in_common(values_of(a)[0].T, values_of(b)[0].T, True) or super().not_finite_cause(a, b)

    def float32_form(self, represented: Any) -> Float32Form | None:
        channels = values_of(represented)
        return lockstep_form(channels.reshape(len(channels), -1), 2, channels.shape[1], channels is not represented)

    def compare_float32(self, a: Any, b: Any, out: Floats32, upper: bool, *limits: Floats) -> None:
        first, second = (rounded.values.reshape(values_of(own).shape) for own, rounded in (a, b))
        sum_of_norms(first, second, out, upper, reduce_rows_float32)

    def window_distances(self, query: Floats, rows: Floats) -> Floats:
        windows = sliding_window_view(np.ascontiguousarray(rows.T), len(query), axis=1).transpose(1, 0, 2)
        out = np.empty((1, len(windows)))
        self.compare(np.ascontiguousarray(query.T)[None], windows, out, False)
        return out[0]
