"""R's `mts_forecasting`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from mlmts_c._kernels.autoregress import autoregress
from mlmts_c._utils import checks
from mlmts_c._utils.types import Floats
from mlmts_c.collection import Collection, checked, label, require_length
from mlmts_c.forecast.models import LeastSquares, Regressions, extrapolate, lagged
from mlmts_r_compat.conventions import r_collection, r_function, warn_defect, warn_parity
from mlmts_r_compat.seed import leave_r_stream
from mlmts_r_compat.values import RList

LINEAR_TOLERANCES = {"lm": 1e-7, "glm": 1e-11, "gamSpline": 1e-7}  # the splines have one degree of freedom
OTHER_FORESTS = "the forests are scikit-learn's, which draws other random numbers than R's"
OTHER_STOP = "the solver stops within 1e-3 of the optimum, mostly at the same point as R's but not always"
NOT_EXACT = {
    **dict.fromkeys(("svmLinear", "svmLinear2", "svmPoly"), OTHER_STOP),
    "gamSpline": "R's splines of one degree of freedom bend by some 1e-5 of a channel's spread, and these are straight",
    "svmRadial": "only the first channel's random kernel width is the one that R draws",
    "rf": OTHER_FORESTS,
    "ranger": OTHER_FORESTS,
}


class _Member(Collection):
    """One series of a list that makes no collection. Messages name it by its place in that list."""

    def __init__(self, x: Floats, place: str) -> None:
        if not x.size:
            raise ValueError(f"{place} is empty; leave it out")
        super().__init__(x, np.array([0, len(x)]))
        self.place = place

    def label(self, i: int) -> str:
        return self.place


class _CompleteLeastSquares(LeastSquares):
    """Uncentred, and without the responses of a single series that the (row, channel) mask `skipped` marks."""

    def __init__(self, X: Collection, lag: int, tolerance: float, skipped: Any) -> None:
        self.skipped = skipped
        super().__init__(X, lag, np.zeros((len(X), X.n_channels)), tolerance)

    def _solve(self, X: Collection, lag: int, tolerance: float) -> None:
        if self.skipped is None:
            super()._solve(X, lag, tolerance)
            return
        found = np.empty_like(self.coefficients)
        for j, rows in enumerate(np.ascontiguousarray(self.skipped.T)):
            autoregress(X, self.origins, lag, tolerance, found, rows)
            self.coefficients[:, :, j] = found[:, :, j]


class _CompleteRegressions(Regressions):
    """Without the responses of a single series that the (row, channel) mask `skipped` marks."""

    def __init__(self, X: Collection, lag: int, make: Callable[[Floats], Any], skipped: Any) -> None:
        self.skipped = skipped
        super().__init__(X, lag, make)

    def _observations(self, X: Collection, lag: int) -> Iterator[tuple[Floats, Floats]]:
        for j, (predictors, response) in enumerate(super()._observations(X, lag)):
            kept = slice(None) if self.skipped is None else ~self.skipped[lag:, j]
            yield predictors[kept], response[kept]


@r_function
def mts_forecasting(X: Any, max_lag: int = 1, model_caret: str = "lm", h: int = 1) -> Any:
    """Forecast each series by regressing each of its channels on the last rows of all channels.

    For other models, settings or prediction intervals, use `Forecaster`. See `docs/differences-from-r.md` for how R,
    this function and `mlmts_c` differ.

    Parameters
    ----------
    X : a list or a dict of (time, channel) matrices, which may differ in length and in their channels. A regression
        leaves out the rows that hold a NaN, but a NaN in the last `max_lag` rows is an error.
    max_lag : the number of past rows that serve as predictors.
    model_caret : the name of caret's model, which gets caret's default settings. "lm", "glm" and "gamSpline" are least
        squares. "svmLinear", "svmLinear2", "svmPoly" and "svmRadial" are support vector regressions, and
        "gaussprLinear" is ridge regression, all on standardised data. "knn" is the mean of the five nearest rows and
        any that tie with the fifth. "rf" and "ranger" are forests of 500 trees, and "rpart" forecasts the mean.
    h : the number of time steps to forecast.

    Returns
    -------
    A list with an (h, channel) matrix for each series, or an `RList` of them if X is a dict.

    >>> mts_forecasting([[[1], [2], [4], [8]]], h=2)[0].round(9)
    array([[16.],
           [32.]])
    """
    lag, h = checks.integer("max_lag", max_lag, 1), checks.integer("h", h, 1)
    make = None if model_caret in LINEAR_TOLERANCES else _caret_model(model_caret)

    def forecast(series: Collection, missing: Any = None) -> Floats:
        require_length(series, lag + 1, f"max_lag={lag}", "lower max_lag")
        lacking = np.all if model_caret == "rpart" else np.any
        skipped = None if missing is None else _incomplete(series.label(0), missing, lag, lacking)
        step: Callable[[Floats], Floats]
        if make is None:
            step = _CompleteLeastSquares(series, lag, LINEAR_TOLERANCES[model_caret], skipped)
        else:
            step = _CompleteRegressions(series, lag, make, skipped)
        return extrapolate(series, lag, step, h)

    names = [str(name) for name in X] if isinstance(X, Mapping) else getattr(X, "names", None)
    irregular = _irregular(X)
    if irregular is None:
        forecasts = list(forecast(r_collection(X)))
    else:
        forecasts = []
        for i, x in enumerate(irregular):
            missing = np.isnan(x)
            member = _Member(np.where(missing, 0, x), label("series", i, names))
            checked(member)
            forecasts.append(forecast(member, missing if missing.any() else None)[0])
    if model_caret in NOT_EXACT:
        warn_parity(NOT_EXACT[model_caret])
    leave_r_stream("mts_forecasting")
    return forecasts if names is None else RList(zip(names, forecasts, strict=True))


def _caret_model(name: str) -> Callable[[Floats], Any]:
    from mlmts_r_compat.caret import MODELS

    if name not in MODELS:
        known = [*LINEAR_TOLERANCES, *MODELS]
        raise ValueError(
            f"unknown model_caret {name!r}{checks.suggestion(name, known)}; choose from {', '.join(known)}, or pass "
            "the model's scikit-learn counterpart to mlmts_c.Forecaster"
        )
    if name == "rpart":
        warn_defect(
            "R's rpart keeps no split here, so it forecasts the mean", "mlmts_c.Forecaster(DecisionTreeRegressor())"
        )
    return MODELS[name]


def _irregular(X: Any) -> list[Floats] | None:
    """The series as matrices, if they have NaN or differ in their channels, and so do not make a collection."""
    if isinstance(X, Collection) or getattr(X, "ndim", None) == 2 or not hasattr(X, "__len__") or isinstance(X, str):
        return None
    if isinstance(X, np.ndarray) and X.dtype.kind == "f" and not np.isnan(X).any():
        return None
    items = list(X.values() if isinstance(X, Mapping) else X)
    series = [np.asarray(x, dtype=np.float64) for x in items]
    if not series or any(x.ndim not in (1, 2) for x in series):
        return None
    kinds = {(x.shape[1:], tuple(getattr(item, "columns", ()))) for x, item in zip(series, items, strict=True)}
    if len(kinds) == 1 and not np.isnan(np.concatenate(series)).any():
        return None
    return [x[:, None] if x.ndim == 1 else x for x in series]


def _incomplete(place: str, missing: Any, lag: int, lacking: Any) -> Any:
    """The values of one series that are missing, or whose predictors are: any of them, or for a tree all."""
    if missing[-lag:].any():
        raise ValueError(f"{place} has NaN in its last {lag} row(s), from which the forecast starts; fill or cut them")
    skipped = missing.copy()
    skipped[lag:] |= lacking(lagged(missing, lag), axis=1, keepdims=True)
    if skipped[lag:].all(axis=0).any():
        raise ValueError(f"{place} has no {lag + 1} successive rows without NaN; fill them or lower max_lag")
    return skipped
