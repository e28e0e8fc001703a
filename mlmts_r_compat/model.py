"""The model-based distances."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.special import chdtr

from mlmts_c._numerics.autoregression import fit_var, require_regular, shortest_length
from mlmts_c._utils import checks
from mlmts_c._utils.types import Floats
from mlmts_c.collection import Collection
from mlmts_c.measures import Arrays, FeatureMeasure, Measure
from mlmts_c.measures.var import Autoregressive
from mlmts_c.measures.var_test import VARTest
from mlmts_r_compat.conventions import warn_defect
from mlmts_r_compat.distances import evaluate, r_distance
from mlmts_r_compat.values import Dist
from mlmts_r_compat.var_box import boxed_fits, warn_unless_repeatable
from mlmts_r_compat.var_statistic import regressions, statistics


class _Coefficients(Autoregressive, FeatureMeasure):
    """Equation by equation, intercepts included, and padded at the end up to the largest order selected."""

    name = "dis_var_1"

    def n_features(self) -> int:
        return self.n_channels_ * (1 + self.n_channels_ * self.max_p)

    def _features(self, X: Collection) -> Floats:
        orders, coefficients, moves = boxed_fits(X, self.max_p, self.criterion)
        warn_unless_repeatable(X, moves)
        if orders.min() < orders.max():
            warn_defect(
                "The series have different orders, and R pads the shorter vectors at the end, so that unlike "
                "coefficients are compared",
                'mlmts_c.pdist(X, "var")',
            )
        result = np.zeros((len(X), coefficients[orders.max() - 1][0].size))
        for order, B in enumerate(coefficients[: orders.max()], 1):
            result[orders == order, : B[0].size] = B[orders == order].swapaxes(1, 2).reshape(-1, B[0].size)
        return result

    def _represent(self, X: Collection) -> Floats:
        selected = self.features(X)
        result = np.zeros((len(X), self.n_features()))
        result[:, : selected.shape[1]] = selected
        return result


class _PValues(VARTest):
    """The query is R's later series, to whose length the other is cut."""

    name = "dis_var_2"
    equal_length = False

    @property
    def symmetric(self) -> bool:
        return False

    def _represent(self, X: Collection) -> Arrays:
        self.require_size(X, 1, 0)
        if self.max_p == 1:  # the fits only select the order
            require_regular(X, fit_var(X, 1))
            return Arrays(X, np.ones(len(X), dtype=np.int64))
        orders, _, moves = boxed_fits(X, self.max_p, self.criterion)
        warn_unless_repeatable(X, moves, limit=np.inf)
        self.require_size(X, int(orders.max()), int(orders.argmax()))
        return Arrays(X, orders)

    def compare(self, a: Arrays, b: Arrays, out: Floats, upper: bool) -> None:
        (later, later_orders), (earlier, earlier_orders) = a, b
        d, orders = self.n_channels_, np.maximum.outer(later_orders, earlier_orders)
        wanted = np.triu(np.ones(out.shape, dtype=bool), 1 if upper else -len(out))
        out[wanted] = np.nan
        for positions, batch in later.by_length():
            length = batch.shape[1]
            others = np.flatnonzero(earlier.lengths >= length)
            cut = earlier.values[earlier.offsets[others, None] + np.arange(length)]
            grid = np.where(wanted, orders, 0)[positions][:, others]
            for order in np.unique(grid[grid > 0]).tolist():
                if length < shortest_length(order, d):
                    continue
                i, j = np.nonzero(grid == order)
                (left, i_among), (right, j_among) = (np.unique(side, return_inverse=True) for side in (i, j))
                M = statistics(regressions(batch[left], order), regressions(cut[right], order), i_among, j_among)
                for pair in np.flatnonzero((batch[i, -1] == cut[j, -1]).all(axis=1)):
                    if np.array_equal(batch[i[pair]], cut[j[pair]]):
                        M[pair] = 0
                out[positions[i], others[j]] = 1 - chdtr(d * d * order, np.maximum(M, 0))

    def not_finite_cause(self, a: Any, b: Any) -> str:
        (later, _), (earlier, _) = a, b
        if later.length != earlier.length:
            return (
                f"their lengths are {earlier.length} and {later.length}, but the test needs equal lengths; cut or "
                "resample the series"
            )
        return super().not_finite_cause(a, b) + ". R does not centre the lags, so subtract any large offset"


def _criterion(name: str) -> str:
    """R takes any other spelling for the opposite criterion."""
    return checks.choice("criterion", name, ("AIC", "BIC"))


def _var_1(max_p: int, criterion: str) -> Measure:
    return _Coefficients(max_p, _criterion(criterion))


def _var_2(max_p: int, criterion: str) -> Measure:
    measure = _PValues(max_p, _criterion(criterion))
    warn_defect(
        "dis_var_2 returns p-values, so alike series are far apart, and its test is wrong unless the innovations are "
        "uncorrelated, with equal variances and zero means",
        'mlmts_c.pdist(X, "var_test")',
    )
    return measure


@r_distance(_var_1)
def dis_var_1(X: Any, max_p: int = 1, criterion: str = "AIC", features: bool = False) -> Any:
    """The Euclidean distance between the coefficients of vector autoregressions (VARs) fitted to the series.

    The native metric is "var". See `docs/differences-from-r.md` for how R, this function and `mlmts_c` differ.

    Parameters
    ----------
    X : a list of (time, channel) matrices, a dict of them, or a 3-D array.
    max_p : the largest order to try. If the series select different orders, there is an `RDefectWarning`.
    criterion : "AIC" or "BIC", which selects each series' order.
    features : if True, return the coefficients, with the intercepts, instead of the distances.

    Returns
    -------
    A `Dist` or, with ``features=True``, the (series, feature) matrix.
    """
    return evaluate(X, _var_1(max_p, criterion), features)


@r_distance(_var_2)
def dis_var_2(X: Any, max_p: int = 2, criterion: str = "BIC") -> Dist:
    """The p-values of R's version of Maharaj's test that two series have the same VAR coefficients.

    Similar series get large values, and R's test is faulty, so there is always an `RDefectWarning`. The native metric
    "var_test" has the published test. See `docs/differences-from-r.md` for how R, this function and `mlmts_c` differ.

    Parameters
    ----------
    X : a list of (time, channel) matrices, a dict of them, or a 3-D array. A series is cut to the length of one that
        comes later in the list, and may not be shorter than it.
    max_p : the largest order to try.
    criterion : "AIC" or "BIC", which selects the order.

    Returns
    -------
    A `Dist` of p-values.
    """
    return evaluate(X, _var_2(max_p, criterion))
