"""Linear models: their forecasts, their prediction intervals and their stability, all from one recursion."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri

from mlmts_c._kernels.autoregress import autoregress, recursion
from mlmts_c._utils.errors import Cure, InputError
from mlmts_c._utils.memory import allocate, require_memory
from mlmts_c._utils.threads import thread_count
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.collection import Collection
from mlmts_c.forecast.histories import Histories, batches, require_finite
from mlmts_c.forecast.models import DEPENDENT

AUTOMATIC = Cure("for a regularised model with lags chosen from the data", max_lag="auto")
SETTLING = 1.03  # the growth that an effect may show in the second half of its test, as it settles at a unit root


@dataclass
class Equations:
    """For each model and target, the next value as an intercept plus a sum of coefficients times values.

    Attributes
    ----------
    intercepts : (model, target)
    places, coefficients : (model, target, term). Channel j at lag l has the place ``j - l * n_channels``.
    """

    intercepts: Floats
    places: Ints
    coefficients: Floats
    n_channels: int

    @property
    def lag(self) -> int:
        return -(int(self.places.min()) // self.n_channels)

    def run(self, models: Ints, past: Floats, added: Floats) -> Floats:
        """The targets after the rows `past`. `added` holds what each new row starts from, exogenous channels too."""
        paths = np.concatenate([past, added], axis=1)
        recursion(paths, past.shape[1], models, self.places, self.coefficients)
        return paths[:, past.shape[1] :, : self.places.shape[1]]

    def responses(self, models: Ints, shocks: Floats, steps: int) -> Floats:
        """The (model, step, target) effect of one shock to the targets of each of these models."""
        added = np.zeros((len(models), steps, self.n_channels))
        added[:, 0, : shocks.shape[-1]] = shocks
        return self.run(models, np.zeros((len(models), self.lag, self.n_channels)), added)

    def growth(self) -> Floats:
        """For each model and target, the rate at which the effect of a shock grows long after it, or 0 if it does not.

        This is the logarithm of the largest root, which would otherwise take the eigenvalues of a matrix with a row
        for each channel and lag.
        """
        count, d = self.intercepts.shape
        quarter, ratios = max(200, 2 * self.lag), np.empty((count, d))
        shock = 1 + np.sqrt(np.arange(d)) % 1  # uneven, so that it excites the contrasts between channels too
        for batch in batches(count, 5 * quarter * self.n_channels, 2**18):
            effect = self.responses(np.arange(count)[batch], shock, 4 * quarter).transpose(0, 2, 1)
            early, late = (np.abs(effect[..., k * quarter : (k + 1) * quarter], order="C").max(axis=2) for k in (1, 3))
            ratios[batch] = np.where(late < 1e200, np.fmin(late, 1e200) / np.fmin(early + 1e-9, 1e200), 1e100)
        return np.log(np.where(ratios > SETTLING, ratios, 1)) / (2 * quarter)


@dataclass
class VAR:
    """Vector autoregressions by least squares.

    Attributes
    ----------
    equations : for the series less their origins, so that an offset does not make a channel look constant
    origins : (model, channel)
    covariances : (model, target, target), of the errors of one step
    """

    equations: Equations
    origins: Floats
    covariances: Floats

    @property
    def size(self) -> int:
        return len(self.covariances)

    @property
    def lag(self) -> int:
        return self.equations.lag

    @property
    def shortest(self) -> int:
        """The rows that a forecast needs."""
        return self.lag

    def forecast(self, histories: Histories, models: Ints, future: Floats) -> Floats:
        """The (history, step, target) forecasts by ``models[i]`` of history i, whose exogenous rows are `future`."""
        (n, horizon, _), d, width = future.shape, histories.n_targets, histories.X.n_channels
        out = allocate((n, horizon, d), "the forecast", "shorten the horizon")
        for batch in batches(n, (self.lag + horizon) * width):
            some, chosen = histories.take(batch), models[batch]
            origins, units = (values[:, None] for values in self._frame(some, chosen))
            divisors = np.where(units > 0, units, 1)
            added = np.empty((some.size, horizon, width))
            added[..., :d] = self.equations.intercepts[chosen, None]
            added[..., d:] = (future[batch] - origins[..., d:]) / divisors[..., d:]
            ahead = self.equations.run(chosen, (self._past(some, chosen) - origins) / divisors, added)
            with np.errstate(over="ignore", invalid="ignore"):
                out[batch] = ahead * units[..., :d] + origins[..., :d]
        require_finite(out, histories)
        return out

    def margins(self, histories: Histories, models: Ints, horizon: int, coverage: float) -> Floats:
        """The (history, step, target) half-widths of the prediction intervals."""
        d = histories.n_targets
        if (unknown := np.isnan(self.covariances[models, 0, 0])).any():
            raise InputError(
                f"{histories.label(int(unknown.argmax()))} has no more rows than its model has coefficients, so the "
                "size of its errors is unknown",
                "use more rows or fewer lags",
            )
        used, which = np.unique(models, return_inverse=True)
        with np.errstate(over="ignore", invalid="ignore"):
            deviations = np.sqrt(np.maximum(self._variances(used, horizon), 0))[which]
            factors = self._quantiles(histories, models, (1 + coverage) / 2) * self._frame(histories, models)[1][:, :d]
            deviations *= factors[:, None]
        require_finite(deviations, histories)
        return deviations

    def _variances(self, models: Ints, horizon: int) -> Floats:
        """The diagonal of the sum of Ψ Σ Ψᵀ over the steps so far, where Ψ is the effect of a shock."""
        d, rows = self.covariances.shape[1], self.lag + horizon
        require_memory(32 * d * rows * self.equations.n_channels, "the prediction intervals", "shorten the horizon")
        out = np.empty((len(models), horizon, d))
        for batch in batches(len(models), d * rows * self.equations.n_channels):
            chosen = models[batch]
            effects = self.equations.responses(np.repeat(chosen, d), np.tile(np.eye(d), (len(chosen), 1)), horizon)
            effects = effects.reshape(len(chosen), d, horizon, d)
            out[batch] = _spread(effects, self.covariances[chosen]).cumsum(axis=1)
            if (shares := self._intercept_variances(chosen)) is not None:  # an error that is repeated at every step
                out[batch] += _spread(effects.cumsum(axis=2), self.covariances[chosen]) * shares
        return out

    def _intercept_variances(self, models: Ints) -> Any:
        """As shares of those of the errors; or None, if the estimates count as exact, as they do in statsmodels."""
        return None

    def _frame(self, histories: Histories, models: Ints) -> tuple[Floats, Floats]:
        """The (history, channel) origins and units in which the equations hold."""
        return self.origins[models], np.ones((histories.size, histories.X.n_channels))

    def _past(self, histories: Histories, models: Ints) -> Floats:
        return histories.last(self.lag)

    def _quantiles(self, histories: Histories, models: Ints, level: float) -> Any:
        return ndtri(level)


def _spread(effects: Floats, covariances: Floats) -> Floats:
    """The (model, step, target) variances from shocks that have these (model, shock, step, target) effects."""
    mixed = covariances @ effects.reshape(*effects.shape[:2], -1)
    return (mixed.reshape(effects.shape) * effects).sum(axis=1)


def n_coefficients(histories: Histories, lag: int) -> int:
    """Of one equation."""
    return 1 + histories.n_targets * lag + histories.n_exogenous


def least_squares(histories: Histories, lag: int, pooled: bool) -> VAR:
    """A model for each history, or one for all. Dependent predictors get coefficient 0."""
    X, d, count = histories.X, histories.n_targets, n_coefficients(histories, lag)
    cures: list[Cure | str] = [AUTOMATIC, "lower max_lag", "give a regularised regressor such as Ridge()"]
    cures += ["for a single (time, channel) series x, pass [x]"] * (X.n_channels == 1)
    histories.require_length(lag if pooled else lag + count, f"max_lag={lag} on {d} channel(s)", *cures)
    skipped = None
    if pooled:
        if (rows := int((histories.lengths - lag).sum())) < count:
            raise InputError(f"the series have {rows} rows to learn from, but max_lag={lag} needs {count}", *cures)
        values = np.concatenate([histories.rows(i) for i in range(histories.size)])
        skipped = np.concatenate([np.arange(length) < lag for length in histories.lengths.tolist()])
        X, stops = Collection.unchecked(values, np.array([0, len(values)])), np.array([[len(values)]])
    else:
        fits = int(np.argmax(histories.series != histories.series[0])) or histories.size  # as `earlier` lays them out
        stops, series = histories.lengths.reshape(-1, fits), histories.series[::fits]
        X = X if np.array_equal(series, np.arange(len(X))) else X[series]
    what, cure = f"least squares on {count:,} predictors", "lower max_lag, or take fewer series or channels"
    require_memory(
        8 * (min(len(X), thread_count()) * (count + d + 128) ** 2 + stops.size * d * (3 * count + d)), what, cure
    )
    origins, solved, covariances = (
        X.values[X.offsets[:-1]],
        np.empty((stops.size, count, d)),
        np.empty((stops.size, d, d)),
    )
    autoregress(X, origins, lag, DEPENDENT, solved, skipped, np.ascontiguousarray(stops), covariances)
    lagged = np.arange(d)[:, None] - X.n_channels * np.arange(lag, 0, -1)
    places = np.tile(np.r_[lagged.ravel(), d : X.n_channels], (stops.size, d, 1))
    equations = Equations(solved[:, 0].copy(), places, solved[:, 1:].transpose(0, 2, 1).copy(), X.n_channels)
    return VAR(equations, np.repeat(origins, stops.shape[1], axis=0), covariances)
