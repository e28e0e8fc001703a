"""Norms of the difference between two series."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlmts_c._kernels.lockstep import p_norms, reduce_rows, reduce_rows_float32
from mlmts_c._numerics.sliding import flat_windows
from mlmts_c._utils import checks
from mlmts_c._utils.types import Floats, Floats32
from mlmts_c.collection import Collection
from mlmts_c.measures.base import Arrays, Float32Form
from mlmts_c.measures.float32_forms import lockstep_form
from mlmts_c.measures.gaps import alike, common_norms, nothing_in_common, values_of, with_presence
from mlmts_c.measures.weights import Weighted

REDUCTIONS = {1: "absolutes", 2: "squares", math.inf: "largest"}


class Norm(Weighted):
    """The p-norm of the difference, over all times and channels."""

    equal_length = True
    uses_blas = False
    averages = ("mean",)
    has_window_distances = has_float32 = has_float32_kernel = takes_gaps = True
    degree = 1
    p: float

    def _represent(self, X: Collection) -> Any:
        rows = X.values.reshape(len(X), -1)
        return with_presence(rows) if X.has_gaps else rows

    def _term_power(self) -> float:
        return 1 if self.p == math.inf else self.p

    def not_finite_cause(self, a: Any, b: Any) -> str:
        return nothing_in_common(values_of(a).T, values_of(b).T, False) or super().not_finite_cause(a, b)

    def compare(self, a: Any, b: Any, out: Floats, upper: bool) -> None:
        if isinstance(a, Arrays) or isinstance(b, Arrays):
            common_norms(*alike(a, b), out, self.p, upper)
        elif self.p == 2:
            reduce_rows(a, b, out, "squares", upper=upper, root=True)
        elif self.p in (1, math.inf):
            reduce_rows(a, b, out, "absolutes" if self.p == 1 else "largest", upper=upper)
        else:
            p_norms(a, b, out, self.p, upper=upper)

    def float32_form(self, represented: Any) -> Float32Form | None:
        rows = values_of(represented)
        return lockstep_form(rows, self.p, gaps=rows is not represented) if self.p in REDUCTIONS else None

    def compare_float32(self, a: Any, b: Any, out: Floats32, upper: bool, *limits: Floats) -> None:
        reduce_rows_float32(a[1].values, b[1].values, out, REDUCTIONS[self.p], upper=upper, root=self.p == 2)

    def window_distances(self, query: Floats, rows: Floats) -> Floats:
        windows = flat_windows(rows, len(query))
        out = np.empty((1, len(windows)))
        self.compare(query.reshape(1, -1), windows, out, False)
        return out[0]

    def pair_cost(self, a: Any, b: Any) -> float:
        return values_of(a).shape[1] * (1 if self.p in (1, 2, math.inf) else 20)


@dataclass
class Minkowski(Norm):
    """The p-norm of the whole difference.

    D = (Σ_t Σ_k |x[t, k] − y[t, k]|^p)^(1/p). It equals SciPy's Minkowski distance on the flattened series, and aeon's.
    With p = 2 it is aeon's Euclidean distance. No power overflows or underflows, however large p is.

    With gaps (missing="keep"), the sum is over the values that both series have, and is scaled up to all of them. With
    p = 2 that is scikit-learn's `nan_euclidean_distances` on the flattened series.

    Parameters
    ----------
    p : any number from 1 to infinity.
    weights : the channels' weights, given as in `dtw`. Each multiplies its channel's terms, as SciPy's `w` does.
    """

    p: float = 2.0
    name = "minkowski"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (isinstance(self.p, float) and self.p == math.inf):
            self.p = checks.number("p", self.p, 1)


@dataclass
class Manhattan(Norm):
    """The sum of absolute differences.

    D = Σ_t Σ_k |x[t, k] − y[t, k]|. It equals SciPy's cityblock on the flattened series, and aeon's manhattan. Gaps are
    treated as in `minkowski`.

    Parameters
    ----------
    weights : the channels' weights, given as in `dtw`. Each multiplies its channel's terms.
    """

    p = 1.0
    name = "manhattan"


@dataclass
class Chebyshev(Norm):
    """The largest absolute difference.

    D = max_t max_k |x[t, k] − y[t, k]|. It equals SciPy's Chebyshev distance on the flattened series. With gaps, it is
    the largest difference among the values that both series have.

    Parameters
    ----------
    weights : the channels' weights, given as in `dtw`. Each multiplies its channel's differences.
    """

    p = math.inf
    name = "chebyshev"
