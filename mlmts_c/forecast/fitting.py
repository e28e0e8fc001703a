"""From a forecaster's settings to its models, and from those to forecasts and intervals."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mlmts_c._utils.errors import InputError
from mlmts_c._utils.memory import allocate
from mlmts_c._utils.threads import serial_blas, thread_map
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.collection import Collection
from mlmts_c.forecast.automatic import AutomaticVAR, automatic, require_room
from mlmts_c.forecast.histories import Histories, batches
from mlmts_c.forecast.linear import least_squares, n_coefficients
from mlmts_c.forecast.predictors import MOST_CHANGES
from mlmts_c.forecast.regressors import Regressors
from mlmts_c.forecast.seasons import MOST_ROWS, Seasons, find_seasons
from mlmts_c.preprocessing.functions import ChannelScales

SAFE_ROWS = 5  # for each coefficient: least squares then has a quarter more squared error than the true model
MOST_RESIDUALS = 1000  # for each model and step
Part = tuple[Ints, Any]


class Models:
    """Numbered models, kept in parts that have one form each: a `VAR`, an `AutomaticVAR` or `Regressors`."""

    def __init__(self, parts: list[Part]) -> None:
        self.parts = [part for _, part in parts]
        self.part_of, self.position = np.empty((2, sum(part.size for part in self.parts)), np.int64)
        for k, (numbers, part) in enumerate(parts):
            self.part_of[numbers], self.position[numbers] = k, np.arange(part.size)

    @property
    def size(self) -> int:
        return len(self.part_of)

    def each(self, name: str) -> list[Any]:
        """For each model, this attribute of its part, or () if it has none."""
        values = [getattr(part, name, ()) for part in self.parts]
        return [values[k] for k in self.part_of.tolist()]

    def require_history(self, histories: Histories, models: Ints, trained_on: bool = False) -> None:
        """The automatic model forecasts every series that it was trained on, however short."""
        least = [1 if trained_on and isinstance(part, AutomaticVAR) else part.shortest for part in self.parts]
        histories.require_length(np.array(least)[self.part_of[models]], "its model", "give more of its past")

    def forecast(self, histories: Histories, models: Ints, future: Floats) -> Floats:
        """The (history, step, target) forecasts by ``models[i]`` of history i, whose exogenous rows are `future`."""
        return self._gather(
            histories, models, future.shape[1], lambda part, at, *some: part.forecast(*some, future[at])
        )

    def margins(self, histories: Histories, models: Ints, horizon: int, coverage: float) -> Floats:
        """Of linear models, the half-widths of the prediction intervals."""
        return self._gather(histories, models, horizon, lambda part, _, *some: part.margins(*some, horizon, coverage))

    def _gather(self, histories: Histories, models: Ints, horizon: int, compute: Callable[..., Floats]) -> Floats:
        out = allocate((histories.size, horizon, histories.n_targets), "the forecast", "shorten the horizon")
        parts = self.part_of[models]
        order = np.argsort(parts, kind="stable")
        with serial_blas:
            for at in np.split(order, np.flatnonzero(np.diff(parts[order])) + 1):
                out[at] = compute(self.parts[parts[at[0]]], at, histories.take(at), self.position[models[at]])
        return out


@dataclass(frozen=True)
class Method:
    """How models are fitted: the checked settings of a `Forecaster`. A `lag` or `seasons` of None is to be chosen."""

    regressor: Any
    lag: int | None
    seasons: Seasons | None = None
    pooled: bool = False
    scale: bool = False

    def numbers(self, histories: Histories) -> Ints:
        """The model that `fit` makes of each history."""
        return np.arange(histories.size) * (not self.pooled)

    def fit(self, histories: Histories) -> Models:
        with serial_blas:
            return Models(self._parts(histories))

    def refit(self, histories: Histories, trained_on: int) -> Models:
        """As `fit`, but a history too short for lags that were set for `trained_on` rows gets the automatic model."""
        if self.regressor is not None or self.lag is None or self.pooled:
            return self.fit(histories)
        short = histories.lengths < min(trained_on, self.lag + SAFE_ROWS * n_coefficients(histories, self.lag))
        parts: list[Part] = []
        for method, at in ((replace(self, lag=None), np.flatnonzero(short)), (self, np.flatnonzero(~short))):
            if len(at):
                with serial_blas:
                    parts += [(at[numbers], part) for numbers, part in method._parts(histories.take(at))]
        return Models(parts)

    def seasons_of(self, histories: Histories) -> list[Seasons]:
        """For each model."""
        if self.seasons is None:
            return find_seasons(histories, self.pooled)
        return [self.seasons] * (1 if self.pooled else histories.size)

    def margins(
        self, fitted: Models, training: Histories, histories: Histories, models: Ints, horizon: int, coverage: float
    ) -> Floats:
        """The half-widths of the intervals of these histories, by models that were fitted to `training`."""
        if self.regressor is None:
            return fitted.margins(histories, models, horizon, coverage)
        # Split conformal prediction: models of the first two thirds forecast from the origins in the rest.
        if self.pooled:  # a series that has only just begun has no residuals to give
            training = training.take(np.flatnonzero(2 * training.lengths >= np.median(training.lengths)))
        count = training.size if self.pooled else 1
        least = -(-(math.ceil(round(1 / (1 - coverage), 9)) - 1) // count)
        purpose = f"a {100 * coverage:g}% interval of {horizon} step(s) from backtest residuals"
        training.require_length(2 * (least + horizon - 1), purpose, "shorten the horizon", "lower the coverage")
        held = np.clip(training.lengths // 3, least + horizon - 1, -(-MOST_RESIDUALS // count) + least + horizon)
        early = training._replace(lengths=training.lengths - held)
        trial, counts = self.fit(early), held - horizon + 1
        trial.require_history(early, self.numbers(early))
        owners = np.repeat(np.arange(training.size), counts)
        origins = early.take(owners)
        origins = origins._replace(lengths=origins.lengths + np.concatenate([np.arange(k) for k in counts]))
        d, truth = training.n_targets, origins.following(horizon)
        errors = np.abs(trial.forecast(origins, self.numbers(training)[owners], truth[..., d:]) - truth[..., :d])
        if not self.pooled:
            return np.array([_quantile(part, coverage) for part in np.split(errors, counts.cumsum()[:-1])])[models]
        sizes = origins.levels_and_changes(MOST_ROWS)[1][:, None, :d]
        relative = np.divide(errors, sizes, out=np.zeros_like(errors), where=sizes > 0)
        return _quantile(relative, coverage) * histories.levels_and_changes(MOST_ROWS)[1][:, None, :d]

    def _parts(self, histories: Histories) -> list[Part]:
        numbers = np.unique(self.numbers(histories))
        if self.lag is None:
            parts = self._automatic(histories)
            if self.regressor is None:
                return parts
            return [part for at, linear in parts for part in self._guided(histories, at, linear)]
        if self.regressor is None:
            return [(numbers, least_squares(histories, self.lag, self.pooled))]
        histories.require_length(self.lag + (not self.pooled), f"max_lag={self.lag}", "lower max_lag")
        origins, units = (
            np.zeros((size := len(numbers), histories.X.n_channels)),
            np.ones((size, histories.X.n_channels)),
        )
        if self.scale:
            values = np.concatenate([histories.rows(i) for i in range(histories.size)])
            origins[:], units[:] = ChannelScales.of(Collection(values, np.array([0, len(values)])))
        model = Regressors(np.arange(self.lag, 0, -1), origins, units, np.zeros((size, histories.n_targets), bool))
        return [(numbers, model.fit(histories, self.regressor, self.pooled))]

    def _automatic(self, histories: Histories) -> list[Part]:
        histories.require_length(2, "choosing a model", "leave it out")
        lengths = np.minimum(histories.lengths, MOST_ROWS)
        if self.seasons:
            least, purpose = self.seasons[-1] * 3 // 2 + 2, f"a season of {self.seasons[-1]}"
            if least > MOST_ROWS:
                raise InputError(f"{purpose} is too long to learn from {MOST_ROWS:,} rows", "take a coarser time step")
            typical = np.argsort(lengths)[(histories.size - 1) // 2 :] if self.pooled else slice(None)
            histories.take(typical).require_length(least, purpose, "leave that season out")
        require_room(histories, self.pooled)
        seasons = self.seasons_of(histories)
        if self.pooled:
            return [(np.zeros(1, np.int64), automatic(histories, seasons[0], pooled=True))]
        tasks = list(_alike(lengths, seasons, histories.X.n_channels))
        return thread_map(lambda task: (task[0], automatic(histories.take(task[0]), task[1], pooled=False)), tasks)

    def _guided(self, histories: Histories, numbers: Ints, linear: AutomaticVAR) -> Iterator[Part]:
        """Regressors on the lags that matter in the linear models, and in their units."""
        equations, d = linear.equations, histories.n_targets
        lags, channels = -(equations.places // equations.n_channels), equations.places % equations.n_channels
        weighty = (np.abs(equations.coefficients) > 0.1) & (lags < min((MOST_CHANGES + 2, *linear.seasons)))
        trending = (equations.coefficients * (channels == np.arange(d)[:, None])).sum(axis=2) > 0.95
        recent = np.maximum((lags * weighty).max(axis=(1, 2)), 1)
        for last, relative in sorted(set(zip(recent.tolist(), trending.any(axis=1).tolist(), strict=True))):
            at = np.flatnonzero((recent == last) & (trending.any(axis=1) == relative))
            chosen = np.unique([*range(1, last + 1), *(s + k for s in linear.seasons for k in (0, 1))])[::-1].copy()
            origins, units = (None, None) if self.pooled else (linear.origins[at], linear.units[at])
            model = Regressors(chosen, origins, units, trending[at], linear.units[0, d:], linear.seasons)
            yield (
                numbers[at],
                model.fit(histories if self.pooled else histories.take(numbers[at]), self.regressor, self.pooled),
            )


def _alike(lengths: Ints, seasons: list[Seasons], n_channels: int) -> Iterator[tuple[Ints, Seasons]]:
    """Batches of histories with one length and the same seasons."""
    groups = defaultdict(list)
    for i, key in enumerate(zip(lengths.tolist(), seasons, strict=True)):
        groups[key].append(i)
    for (length, shared), members in groups.items():
        for batch in batches(len(members), (length + 64) * n_channels, 2**14):
            yield np.array(members[batch]), shared


def _quantile(errors: Floats, coverage: float) -> Floats:
    """Along the first axis, the error that a further one stays within with this probability."""
    return np.sort(errors, axis=0)[min(len(errors), math.ceil(round((len(errors) + 1) * coverage, 9))) - 1]
