"""Ridge regression with a penalty for each group of predictors, chosen by the marginal likelihood.

This is automatic relevance determination, by the fixed-point updates of MacKay. A group that does not help gets an
infinite penalty, so the same step chooses the lags and regularises them.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from mlmts_c._kernels import autoregress
from mlmts_c._utils.types import Floats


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


def group_ridge(design: Floats, response: Floats, priors: list[Prior], allowed: Any = True) -> tuple[Floats, Floats]:
    """Regress (..., row) responses on the `allowed` predictors of (..., predictor, row) designs.

    Returns the (..., predictor) coefficients, and the effective number of them in each regression.
    """
    *shape, k, rows = design.shape
    groups, weights, bars, negative = zip(*priors, strict=True)
    coefficients, freedom = autoregress.group_ridge(
        (design @ design.swapaxes(-1, -2)).reshape(-1, k, k),
        (design @ response[..., None]).reshape(-1, k),
        (response**2).sum(axis=-1).ravel(),
        rows,
        np.array([groups.index(group) for group in groups]),
        np.multiply(weights, allowed, dtype=np.float64),
        np.array(bars, np.float64),
        np.array(negative),
    )
    return coefficients.reshape(*shape, k), freedom.reshape(shape)
