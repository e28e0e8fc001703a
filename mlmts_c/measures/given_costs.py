"""Dynamic time warping through a user's own matrix of local costs."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from mlmts_c._kernels.elastic import Recurrence
from mlmts_c._utils import checks
from mlmts_c._utils.memory import require_memory
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.collection.arrays import as_numbers
from mlmts_c.collection.validation import LARGEST_MAGNITUDE
from mlmts_c.inputs import as_series
from mlmts_c.measures.dtw import Warping
from mlmts_c.measures.step_patterns import STEP_PATTERNS


@dataclass
class GivenCosts(Warping):
    """The least sum of the entries of a cost matrix along a warping path."""

    name = "precomputed"

    @classmethod
    def of(cls, params: dict[str, Any]) -> Self:
        checks.parameters(cls.name, params, [field.name for field in fields(cls)])
        return cls(**params)

    def align(self, costs: Any) -> tuple[float, Ints]:
        matrix = self._checked(costs)
        n, m = matrix.shape
        a, b = as_series(np.zeros((n, 1))), as_series(np.zeros((m, 1)))
        self._require_path_memory(n, m, cell_bytes=1)
        steps = self._steps("manhattan")
        [path], distance = Recurrence(
            a, b, parts=1, coordinates=0, window=self._window(), matrix=matrix, **steps
        ).paths()
        if math.isfinite(distance):
            return distance, path
        if self._has_path(n, m, self._window()):
            raise ValueError(
                "every warping path through the cost matrix has an infinite sum; leave a path of finite costs from "
                "its first entry to its last, widen the window, or rescale the costs"
            )
        raise ValueError(self.not_finite_cause(a, b))

    def _checked(self, costs: Any) -> Floats:
        array = as_numbers(costs, "the cost matrix")
        if array.ndim != 2 or not array.size:
            raise ValueError(
                "a cost matrix has a row for each time of one series and a column for each time of the other, but "
                f"its shape is {array.shape}; for two series, call align(x, y) with a metric such as 'dtw'"
            )
        if array.dtype != np.float64 or not array.flags.c_contiguous:
            require_memory(8 * array.size, "a float64 copy of the cost matrix", "pass a C-contiguous float64 array")
        matrix = np.require(array, np.float64, ["C", "A", "E"])
        # Where a pattern has a normalisation, all its paths have the same total weight, so none gains by its length.
        if (least := matrix.min()) >= (0 if STEP_PATTERNS[self.step_pattern].norm is None else -LARGEST_MAGNITUDE):
            return matrix
        i, j = divmod(int(matrix.argmin()), matrix.shape[1])
        found = f"the cost at row {i}, column {j} is {'NaN' if np.isnan(least) else f'{least:g}'}"
        if np.isnan(least):
            raise ValueError(f"{found}; give it a value, or inf to forbid that match")
        if least < -LARGEST_MAGNITUDE:
            raise ValueError(f"{found}; replace it, or rescale the costs to above {-LARGEST_MAGNITUDE:g}")
        raise ValueError(
            f"{found}, and under step pattern {self.step_pattern!r} negative costs reward a path for its length; "
            "subtract the smallest cost from all, or use a pattern whose paths have equal weight, such as 'symmetric2'"
        )
