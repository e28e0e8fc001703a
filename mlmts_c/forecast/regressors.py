"""Forecasting with any regressor: a copy for each target, applied step by step."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.base import clone

from mlmts_c._utils.errors import InputError
from mlmts_c._utils.memory import allocate, require_memory
from mlmts_c._utils.threads import serial_blas
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.forecast.histories import Histories, require_finite
from mlmts_c.forecast.models import fit_each


@dataclass
class Regressors:
    """Models with the same lags. The predictors go channel by channel, the oldest row first; then the exogenous ones.

    Attributes
    ----------
    lags : falling
    origins, units : (model, channel), in which the regressors see the series; or None, for each history's own mean
        and mean absolute change. Exogenous channels then have the `input_units`.
    trending : (model, target): whether the regressors see a channel relative to its last value
    copies : the fitted regressors, model by model and target by target
    """

    lags: Ints
    origins: Floats | None
    units: Floats | None
    trending: Any
    input_units: Any = 1
    seasons: tuple[int, ...] = ()
    copies: list[Any] = field(default_factory=list)

    @property
    def size(self) -> int:
        return len(self.trending)

    @property
    def lag(self) -> int:
        return int(self.lags[0])

    @property
    def shortest(self) -> int:
        return self.lag

    def fit(self, histories: Histories, template: Any, pooled: bool) -> Regressors:
        rows = np.maximum(histories.lengths - self.lag, 0)
        if not rows.any():
            raise InputError(f"no series is longer than the lag of {self.lag}", "lower max_lag")
        n_bytes = 16 * int(rows.sum() if pooled else rows.max()) * histories.X.n_channels * len(self.lags)
        require_memory(n_bytes, "the lagged predictors", "lower max_lag")
        self.copies = fit_each(self._observations(histories, pooled), lambda _: clone(template, safe=False))
        return self

    def forecast(self, histories: Histories, models: Ints, future: Floats) -> Floats:
        """As `VAR.forecast`."""
        (n, horizon, _), d, lag = future.shape, histories.n_targets, self.lag
        origins, units = (values[:, None] for values in self._frame(histories, models))
        path = allocate((n, lag + horizon, histories.X.n_channels), "the forecast", "shorten the horizon")
        path[:, :lag], path[:, lag:, :d], path[:, lag:, d:] = histories.last(lag), origins[..., :d], future
        path = (path - origins) / units
        order = np.argsort(models, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(models[order])) + 1)
        with serial_blas, np.errstate(over="ignore", invalid="ignore"):
            for t in range(lag, lag + horizon):
                predictors, row = self._design(path[:, t - self.lags], path[:, t], self.trending[models])
                for group in groups:
                    for j in range(d):
                        row[group, j] += np.ravel(self.copies[models[group[0]] * d + j].predict(predictors[group]))
                require_finite(row[:, None], histories, t - lag + 1)
                path[:, t, :d] = row
        return path[:, lag:, :d] * units[..., :d] + origins[..., :d]

    def _frame(self, histories: Histories, models: Ints) -> tuple[Floats, Floats]:
        if self.origins is not None and self.units is not None:
            return self.origins[models], self.units[models]
        origins, units = histories.levels_and_changes()
        units[:, histories.n_targets :] = self.input_units
        return origins, np.where(units > 0, units, np.maximum(1e-15 * np.abs(origins), 1e-300))

    def _design(self, earlier: Floats, rows: Floats, trending: Any) -> tuple[Floats, Floats]:
        """The predictors of `rows` from their (row, lag, channel) past, and what the responses are relative to."""
        d = self.trending.shape[1]
        base = earlier[:, -1, :d] * trending
        lagged = (earlier[..., :d] - base[:, None]).transpose(0, 2, 1).reshape(len(rows), d * len(self.lags))
        inputs = [rows[:, d:], *[earlier[:, -1, d:]] * bool(self.trending.any())]  # a change answers to a change
        return np.hstack([lagged, *inputs]), base

    def _observations(self, histories: Histories, pooled: bool) -> Iterator[tuple[Floats, Floats]]:
        """The predictors and the response of each copy in turn."""
        models = np.arange(histories.size) * (not pooled)
        origins, units = self._frame(histories, models)

        def table(i: int) -> tuple[Floats, Floats]:
            x = (histories.rows(i) - origins[i]) / units[i]
            earlier = x[np.arange(self.lag, len(x))[:, None] - self.lags]
            predictors, base = self._design(earlier, x[self.lag :], self.trending[models[i]])
            return predictors, x[self.lag :, : histories.n_targets] - base

        tables: Any = map(table, range(histories.size))
        for predictors, responses in [map(np.vstack, zip(*tables, strict=True))] if pooled else tables:
            for response in responses.T:
                yield predictors, response
