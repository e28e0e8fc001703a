"""Ridge regression with a penalty for each group of predictors, chosen by the marginal likelihood.

This is automatic relevance determination, by the fixed-point updates of MacKay. A group that does not help gets an
infinite penalty, so the same step chooses the lags and regularises them. Many regressions are solved side by side.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from mlmts_c._utils.types import Floats

ITERATIONS = 12
LARGEST_SIGNAL = 1e9  # of a predictor's prior variance to its sampling variance: keeps collinear ones solvable


class Prior(NamedTuple):
    """Of one predictor.

    Attributes
    ----------
    group : predictors of one group share a penalty
    weight : its prior variance, relative to the others of the group
    bar : the group is dropped if its squared t statistics are below about this; 1 is the plain marginal likelihood
    negative : whether it is dropped if its coefficient is positive
    """

    group: Any
    weight: float = 1
    bar: float = 2
    negative: bool = False


class GroupRidge:
    """The regressions of (..., row) responses on (..., predictor, row) designs, by the `allowed` predictors.

    Attributes
    ----------
    coefficients : (..., predictor)
    freedom : the effective number of coefficients of each regression
    """

    def __init__(self, design: Floats, response: Floats, priors: list[Prior], allowed: Any = True) -> None:
        self.gram, self.moments = design @ design.swapaxes(-1, -2), (design @ response[..., None])[..., 0]
        rows, total = response.shape[-1], (response**2).sum(axis=-1, keepdims=True)
        groups, *columns = zip(*priors, strict=True)
        weights, bars, negative = map(np.array, columns)
        numbers = np.array([groups.index(group) for group in groups])
        same = (numbers == numbers[:, None]).astype(np.float64)
        largest = LARGEST_SIGNAL / np.maximum(np.diagonal(self.gram, axis1=-2, axis2=-1), 1e-12)
        ratios = np.multiply(weights, allowed)  # of the prior variances to that of the errors
        for _ in range(ITERATIONS):
            found, determined = self._solve(np.minimum(ratios, largest))
            explained = found * (2 * self.moments - (self.gram @ found[..., None])[..., 0])
            residual = np.maximum(total - explained.sum(axis=-1, keepdims=True), 1e-12 * total + 1e-100)
            noise = residual / np.maximum(rows - determined.sum(axis=-1, keepdims=True), 0.5)
            counts = determined @ same
            ratios = ((found**2 / weights) @ same) * weights / (np.maximum(counts, 1e-6) * noise * bars)
            ratios[(counts < 1e-5) | ((found > 0) & negative)] = 0
        self.coefficients, determined = self._solve(np.minimum(ratios, largest))
        self.freedom = determined.sum(axis=-1)

    def _solve(self, ratios: Floats) -> tuple[Floats, Floats]:
        """The coefficients, and the share of each that the data determine. A ratio of 0 is no special case."""
        roots = np.sqrt(ratios)
        system = self.gram * (roots[..., None] * roots[..., None, :])
        np.einsum("...ii->...i", system)[...] += 1
        inverse = np.linalg.inv(system)
        found = roots * (inverse @ (roots * self.moments)[..., None])[..., 0]
        return found, np.clip(1 - np.diagonal(inverse, axis1=-2, axis2=-1), 0, 1)
