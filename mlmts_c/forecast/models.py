"""One-step models of each series and their forecasts, as `mts_forecasting` uses them and stored forecasters hold them.

The predictors of a row are the `lag` rows before it, laid out channel by channel with the oldest first.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mlmts_c._kernels.autoregress import autoregress
from mlmts_c._utils.memory import allocate, require_memory
from mlmts_c._utils.threads import serial_blas, thread_count, thread_map
from mlmts_c._utils.types import Floats
from mlmts_c.collection import Collection

DEPENDENT = 1e-7  # a predictor adds nothing if the earlier ones leave no more than this share of its norm


def lagged(x: Floats, lag: int) -> Floats:
    """The predictors of x[lag:], one row each."""
    return sliding_window_view(x[:-1], lag, axis=0).reshape(len(x) - lag, -1)


def last_rows(X: Collection, count: int) -> Floats:
    """The (series, time, channel) array of each series' last rows."""
    return X.values[X.offsets[1:, None] + np.arange(-count, 0)]


class LeastSquares:
    """For each series, a vector autoregression with an intercept. Dependent predictors get coefficient 0.

    `origins` (series, channel) is taken off first, so that an offset does not make a channel look constant.
    """

    def __init__(self, X: Collection, lag: int, origins: Floats, tolerance: float = DEPENDENT) -> None:
        n, d = len(X), X.n_channels
        what, cure = f"least squares on {d * lag:,} predictors", "lower max_lag, or take fewer series or channels"
        require_memory(8 * min(n, thread_count()) * (d * lag + d + 128) ** 2, what, cure)
        self.origins = origins
        self.coefficients = allocate((n, 1 + d * lag, d), what, cure)
        self._solve(X, lag, tolerance)

    def _solve(self, X: Collection, lag: int, tolerance: float) -> None:
        autoregress(X, self.origins, lag, tolerance, self.coefficients)

    def __call__(self, windows: Floats) -> Floats:
        predictors = (windows - self.origins[:, :, None]).reshape(len(windows), 1, -1)
        return (predictors @ self.coefficients[:, 1:])[:, 0] + self.coefficients[:, 0] + self.origins


class Regressions:
    """For each series and channel, a model with `fit` and `predict`, which `make` gives for the predictors."""

    def __init__(self, X: Collection, lag: int, make: Callable[[Floats], Any]) -> None:
        require_memory(8 * int(X.lengths.max()) * X.n_channels * lag, "the lagged predictors", "lower max_lag")
        self.models = fit_each(self._observations(X, lag), make)

    def __call__(self, windows: Floats) -> Floats:
        n, d, _ = windows.shape
        predictors = windows.reshape(n, 1, -1)
        values = [model.predict(predictors[i // d]) for i, model in enumerate(self.models)]
        return np.array(values, dtype=np.float64).reshape(n, d)

    def _observations(self, X: Collection, lag: int) -> Iterator[tuple[Floats, Floats]]:
        """The predictors and the response of each model in turn."""
        for x in X:
            predictors = lagged(x, lag)
            for response in x[lag:].T:
                yield predictors, response


def fit_each(tasks: Iterator[tuple[Floats, Floats]], make: Callable[[Floats], Any]) -> list[Any]:
    """A fitted model for each pair of predictors and response. Only a few pairs are held at once."""
    models: list[Any] = []
    while batch := [(make(Z), Z, y) for Z, y in islice(tasks, 8 * thread_count())]:
        models += thread_map(_fit, batch)
    return models


def _fit(task: tuple[Any, Floats, Floats]) -> Any:
    model, predictors, response = task
    model.fit(predictors.copy(), response.copy())  # a model may write to its input
    return model


def extrapolate(X: Collection, lag: int, step: Callable[[Floats], Floats], horizon: int) -> Floats:
    """The next (series, horizon, channel) values. `step` maps (series, channel, lag) windows to the next rows."""
    path = allocate((len(X), lag + horizon, X.n_channels), "the forecast", "shorten the horizon")
    path[:, :lag] = last_rows(X, lag)
    with serial_blas, np.errstate(over="ignore", invalid="ignore"):
        for t in range(horizon):
            path[:, lag + t] = row = step(path[:, t : t + lag].transpose(0, 2, 1))
            if not np.isfinite(row).all():
                raise ValueError(
                    f"the forecast of {X.label(int(np.isfinite(row).all(axis=1).argmin()))} is not finite at step "
                    f"{t + 1}: its model is explosive; shorten the horizon, lower max_lag or difference the series"
                )
    return np.ascontiguousarray(path[:, lag:])
