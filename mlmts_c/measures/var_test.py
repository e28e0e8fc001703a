"""Maharaj's test that two series come from the same vector autoregression."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import chdtr, chdtrc, gammaln

from mlmts_c._kernels.var import maharaj_statistics
from mlmts_c._numerics.autoregression import fit_var, select_orders
from mlmts_c._numerics.linalg import centred
from mlmts_c._utils.memory import require_memory
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.collection import Collection, offsets_of
from mlmts_c.measures.base import Arrays
from mlmts_c.measures.invariances import ALL
from mlmts_c.measures.var import Autoregressive

MOST_COEFFICIENTS = 4096  # a pair takes their number cubed in time, and squared in memory
SMALL_P = 1e-9


@dataclass
class VARTest(Autoregressive):
    """1 minus the p-value of Maharaj's test that two series have the same VAR coefficients.

    Each series gets an order as in `var`, and a pair is tested at the larger, k. The two VAR(k), each with its own
    intercepts, are estimated together by generalised least squares, so the series may be correlated with each other.
    D = F(M), where M is the Wald statistic for equal coefficients and F the χ² distribution function with d²k degrees
    of freedom (Maharaj, 1999; eqs. (28) to (31) of López-Oriona and Vilar, 2023). Above 0.95 the test rejects at the 5%
    level. That level is asymptotic: for series of under 100 rows or so, the test rejects more often.

    F(M) would round to 1 for all clearly different series. So a p-value below p₀ = 1e-9 is replaced by p₀/(1 + log(log
    p / log p₀)). That moves no distance by more than 1e-9, and keeps the distances in the order of the statistics, for
    neighbours, medoids, trees and outliers alike. Store such distances in float64, with all their digits.

    Identical series are at 0. Any other pair with collinear residuals, such as x and 2x, is an error. The series must
    have equal lengths, and d²k must not exceed 4096.

    Parameters
    ----------
    max_p, criterion : as in `var`.
    """

    max_p: int = 2
    criterion: str = "bic"

    name = "var_test"
    invariances = ALL
    equal_length = True
    small_p_ = 0.0  # a model that was stored without it keeps the plain 1 − p

    def _fit(self, X: Collection) -> None:
        self.small_p_ = SMALL_P

    def _represent(self, X: Collection) -> Arrays:
        self.require_size(X, 1, 0)
        orders, _ = select_orders(X, self.max_p, self.criterion)
        self.require_size(X, int(orders.max()), int(orders.argmax()))
        return Arrays(X.to_array(), orders)

    def require_size(self, X: Collection, order: int, i: int) -> None:
        if (count := X.n_channels**2 * order) > MOST_COEFFICIENTS:
            raise ValueError(
                f"the VAR({order}) of {X.label(i)} has {count:,} coefficients, but metric 'var_test' takes at most "
                f"{MOST_COEFFICIENTS:,}; use fewer channels, a lower max_p, or metric 'var'"
            )

    def compare(self, a: Arrays, b: Arrays, out: Floats, upper: bool) -> None:
        (_, a_orders), (_, b_orders) = a, b
        orders = np.maximum.outer(a_orders, b_orders)
        for order in np.flatnonzero(np.bincount(orders.ravel())).tolist():
            first = _factorised(*a, order=order)
            maharaj_statistics(first, first if upper else _factorised(*b, order=order), order, out, upper)
        freedom, statistics = self.n_channels_**2 * orders, np.maximum(out, 0)
        chdtr(freedom, statistics, out=out)
        if (far := out > 1 - self.small_p_).any():
            out[far] = 1 - SMALL_P / (1 + np.log(_log_p_values(freedom[far], statistics[far]) / np.log(SMALL_P)))

    def pair_cost(self, a: Any, b: Any) -> float:
        order = max(int(orders.max()) for _, orders in (a, b))
        d = self.n_channels_
        return 5e3 + (self.length_ or 0) * (d * (order + 1)) ** 2 + (d * d * order) ** 3

    def not_finite_cause(self, a: Any, b: Any) -> str:
        return (
            "their lags or residuals are collinear, as when one series is a rescaled copy of the other or a channel "
            "is free of noise; leave that series or channel out, or use metric 'var'"
        )


def _log_p_values(freedom: Ints, statistics: Floats) -> Floats:
    """Far in the χ² distribution's upper tail. Where p underflows, from its continued fraction's first two terms."""
    p, a, x = chdtrc(freedom, statistics), freedom / 2, statistics / 2
    fraction = x + 1 - a + (a - 1) / (x + 3 - a)
    return np.log(p, out=a * np.log(x) - x - gammaln(a) - np.log(fraction), where=p > 1e-300)


def _factorised(series: Floats, orders: Ints, *, order: int) -> tuple[Floats, Ints, Floats, Floats, Floats]:
    """Adds Q's columns, R and R's inverse, of each series' centred [lags, values]; R is NaN where it is singular."""
    n, length, d = series.shape
    m = 1 + d * (order + 1)
    require_memory(8 * n * (length * (d + 2 * m) + 3 * m * m), f"testing {n:,} series", "use fewer or shorter series")
    z = centred(series)
    z /= np.abs(z).max(axis=(1, 2), keepdims=True)  # the test ignores a series' scale, and this keeps products in range
    fits = fit_var(Collection(z.reshape(-1, d), offsets_of(np.full(n, length))), order)
    singular = fits.collinear().any(axis=1)
    triangles = fits.triangles[:, 1:, 1:].copy()
    triangles[singular] = np.eye(triangles.shape[1])
    inverses = np.asarray(np.linalg.inv(triangles), dtype=np.float64)
    channels = z.transpose(0, 2, 1)
    columns = np.empty((n, order + 1, d, length - order))
    for place, lag in enumerate([*range(1, order + 1), 0]):
        columns[:, place] = channels[:, :, order - lag : length - lag]
    design = columns.reshape(n, -1, length - order)
    design -= design.mean(axis=2, keepdims=True)
    triangles[singular] = np.nan
    return np.ascontiguousarray(series), orders, inverses.transpose(0, 2, 1) @ design, triangles, inverses
