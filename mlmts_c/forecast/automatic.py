"""The default model: a vector autoregression whose lags and penalties are chosen from the data.

Each target's change is regressed, by `group_ridge`, on its `Predictors`, on its distance from its mean and on the
exogenous channels. With no evidence for any of them it is a random walk. The other targets that best explain what is
left are then offered too. An explosive equation is damped until it is not, and a system that is still explosive loses
the other targets again.

The mean in the training rows is that of the rows so far. The mean of all rows knows where a series will go, and makes
a short random walk seem to return to it.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.special import stdtrit

from mlmts_c._utils.memory import require_memory
from mlmts_c._utils.threads import thread_count
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.forecast.combination import SeasonalNaive
from mlmts_c.forecast.histories import Histories, batches
from mlmts_c.forecast.linear import VAR, Equations
from mlmts_c.forecast.predictors import Predictors
from mlmts_c.forecast.ridge import Prior, group_ridge
from mlmts_c.forecast.seasons import MOST_ROWS, Seasons

MOST_POOLED_ROWS = 100_000
MOST_OTHERS, OTHERS_CHANGES = 4, 3  # targets in the equation of another, and the changes of each
MOST_SEASONAL_INPUTS = 6  # more exogenous channels than these enter only with their last values


@dataclass
class AutomaticVAR(VAR):
    """Models with the same predictors. Their equations hold in units of each channel's mean absolute change.

    Attributes
    ----------
    units, drifts : (model, channel). A drift is the mean change in one step.
    freedom : (model, target), the degrees of freedom of the residuals
    pooled : whether each history has its own origins and units
    naive : what the forecasts are combined with. A pooled model has seen many seasons, and the seasonal naive forecast
        would dilute the effect of exogenous channels, so those models have none.
    """

    units: Floats
    drifts: Floats
    freedom: Floats
    seasons: Seasons
    pooled: bool
    naive: SeasonalNaive | None = None

    @property
    def shortest(self) -> int:
        return max((2, *self.seasons[:1]))

    def forecast(self, histories: Histories, models: Ints, future: Floats) -> Floats:
        out = super().forecast(histories, models, future)
        if self.naive is not None:
            for batch in batches(len(out), (self.lag + out.shape[1]) * self.equations.n_channels):
                variances = self._own_variances(models[batch], out.shape[1])
                out[batch] = self.naive.combined(out[batch], variances, histories.take(batch), models[batch])
        return out

    def _own_variances(self, models: Ints, horizon: int) -> Floats:
        """The (model, step, target) variances that each target's errors cause through its own lags alone."""
        places, d = self.equations.places[models], self.equations.n_channels
        own = self.equations.coefficients[models] * (places % d == np.arange(d)[:, None])
        alone = Equations(self.equations.intercepts[models], places, own, d)
        effects = alone.responses(np.arange(len(models)), np.ones(d), horizon)
        errors = np.diagonal(self.covariances, axis1=1, axis2=2)[models] * self.units[models] ** 2
        return (effects**2).cumsum(axis=1) * errors[:, None]

    def _frame(self, histories: Histories, models: Ints) -> tuple[Floats, Floats]:
        if not self.pooled:
            return self.origins[models], self.units[models]
        origins, units = histories.levels_and_changes(MOST_ROWS)
        units[:, histories.n_targets :] = self.units[0, histories.n_targets :]
        return origins, units

    def _past(self, histories: Histories, models: Ints) -> Floats:
        return _padded(histories, self.lag, self.seasons, self.drifts[models], training=False)

    def _intercept_variances(self, models: Ints) -> Any:
        return 1 / self.freedom[models].mean(axis=1)[:, None, None]

    def _quantiles(self, histories: Histories, models: Ints, level: float) -> Any:
        freedom = self.freedom[models]
        return stdtrit(
            np.minimum(freedom, np.maximum(histories.lengths[:, None] - 1, 1)) if self.pooled else freedom, level
        )


def _padded(histories: Histories, count: int, seasons: Seasons, drifts: Floats, training: bool) -> Floats:
    """The (history, count, channel) last rows. Before its start, a history repeats its whole seasons, with its drift.

    In training it repeats only the first, since the later ones are responses.
    """
    lengths, season = histories.lengths[:, None], np.ones((histories.size, 1), np.int64)
    for s in seasons:
        season = np.where(lengths < s, season, s if training else lengths - lengths % s)
    steps = lengths + np.arange(-count, 0)
    sources = np.where(steps < 0, steps % season, steps)
    rows = histories.X.values[histories.ends[:, None] - lengths + sources]
    return rows + (steps - sources)[..., None] * drifts[:, None]


class Sample(NamedTuple):
    """Series of one length, in the units of the equations: (series, channel, time) arrays.

    Attributes
    ----------
    values : the rows that are responses, after those that their predictors reach
    deviations : for each response, the row before it less the mean up to there
    """

    values: Floats
    deviations: Floats


def require_room(histories: Histories, pooled: bool) -> None:
    """For the models that are kept, and for the predictors of as many series as are worked on at once."""
    d, lengths = histories.n_targets, np.minimum(histories.lengths, MOST_ROWS)
    rows = min(MOST_POOLED_ROWS + MOST_ROWS, int(lengths.sum())) if pooled else int(lengths.max())
    models = 1 if pooled else histories.size
    kept = models * d * (d + 2 * (min(64, rows // 3) + 16))
    working = rows * (17 * histories.X.n_channels + 100 * (1 + min(histories.n_exogenous, MOST_SEASONAL_INPUTS)))
    n_bytes = 8 * (kept + min(models, thread_count()) * working)
    require_memory(n_bytes, "choosing the models", "take fewer series or channels")


def automatic(histories: Histories, seasons: Seasons, pooled: bool) -> AutomaticVAR:
    """One model for all histories, or one for each; then they have one length, or all at least `MOST_ROWS`."""
    d, used = histories.n_targets, np.minimum(histories.lengths, MOST_ROWS)
    predictors = Predictors.of(int(np.median(used)), histories.size if pooled else 1, seasons)
    origins, units = histories.levels_and_changes(MOST_ROWS)
    drifts = np.zeros_like(units)
    if pooled:
        units[:, d:] = units[:, d:].mean(axis=0)
    elif seasons:
        s = seasons[-1]
        first = histories._replace(lengths=histories.lengths - used + s).last(s)
        drifts = (histories.last(s) - first).mean(axis=1) / (used[:, None] - s)
    units[units == 0] = 1
    chosen = np.flatnonzero(used > predictors.first_row)
    if pooled:
        chosen = chosen[:: -(-int((used[chosen] - predictors.first_row).sum()) // MOST_POOLED_ROWS)]
    samples = []
    for positions, x in histories.take(chosen).by_length(MOST_ROWS, 2**62):
        at, count = chosen[positions], x.shape[2] - predictors.first_row
        rows = _padded(histories.take(at), count + max(predictors.reach, OTHERS_CHANGES + 1), seasons, drifts[at], True)
        x = (x - origins[at, :, None]) / units[at, :, None]
        x -= x.cumsum(axis=2) / np.arange(1, x.shape[2] + 1)
        values = np.ascontiguousarray(((rows - origins[at, None]) / units[at, None]).transpose(0, 2, 1))
        samples.append(Sample(values, x[..., -count - 1 : -1]))
    equations, covariances, freedom = _Fit(samples, predictors, d, pooled).result()
    kept = slice(1 if pooled else None)
    model = AutomaticVAR(equations, origins[kept], covariances, units[kept], drifts[kept], freedom, seasons, pooled)
    if seasons and not pooled and not histories.n_exogenous:
        model.naive = SeasonalNaive.of(histories.last(int(used[0])), seasons[0])
    return model


class _Solution(NamedTuple):
    """Arrays that begin with (model, target)."""

    intercepts: Floats
    places: Ints
    coefficients: Floats
    residuals: Floats
    freedom: Floats


class _Fit:
    """The regressions of some samples. Their rows are joined if the model is pooled, so arrays begin with the model."""

    def __init__(self, samples: list[Sample], predictors: Predictors, d: int, pooled: bool) -> None:
        self.samples, self.predictors, self.d, self.pooled = samples, predictors, d, pooled
        self.width = samples[0].values.shape[1]
        priors, weights = predictors.weights()
        # All that a channel can offer, as weights on its lags: first what is in `recent`, then the predictors.
        n_recent = 2 + OTHERS_CHANGES
        lags = np.eye(n_recent, max(n_recent, weights.shape[1]))
        weights = np.pad(weights, ((0, 0), (0, lags.shape[1] - weights.shape[1])))
        weights = np.vstack([lags[0] - lags[1], lags[1], lags[1:-1] - lags[2:], weights])
        self.recent = self._joined([self._recent(sample) for sample in samples])
        self.squares = np.einsum("mjkt,mjkt->mjk", self.recent, self.recent) + 1e-12
        self.n_models, _, _, self.rows = self.recent.shape
        self.others = min(d - 1, MOST_OTHERS, self.rows // 16)

        own = np.r_[1, n_recent : len(weights)]
        self.priors = [Prior("drift", bar=1), Prior("level", 0.1, negative=True), *priors]
        self.seasonal_inputs = self.width - d <= MOST_SEASONAL_INPUTS
        inputs = np.r_[0, own] if self.seasonal_inputs else np.arange(3)
        for j in range(d, self.width):
            earlier = priors if self.seasonal_inputs else [Prior("change")]
            self.priors += [Prior((j, "now"), 10), Prior((j, "level"))]
            self.priors += [Prior((j, prior.group), prior.weight) for prior in earlier]
        self.blocks = [weights[own], *[weights[inputs]] * (self.width - d)]
        self.other_block = weights[1:n_recent]

    def result(self) -> tuple[Equations, Floats, Floats]:
        """The equations, the covariances of their errors, and the degrees of freedom of those."""
        count = len(self.priors) + self.others * len(self.other_block)
        each = self.n_models * count * (self.rows + 3 * count)
        inputs = self._inputs()
        stages = zip(*(self._solve(targets, inputs) for targets in batches(self.d, each)), strict=True)
        alone, joint = (_Solution(*map(np.hstack, zip(*parts, strict=True))) for parts in stages)
        if self.others and (explosive := Equations(*joint[:3], self.width).growth().any(axis=1)).any():
            joint.coefficients[explosive] = 0
            for kept, safe in zip(joint, alone, strict=True):
                kept[explosive, ..., : safe.shape[-1]] = safe[explosive]
        freedom = np.maximum(self.rows - joint.freedom, 1)
        # The errors of new rows also hold those of the coefficients, as in Akaike's final prediction error.
        factors = (1 + joint.freedom / self.rows) / freedom * (1 if self.pooled else _recent_variance(joint.residuals))
        errors = joint.residuals * np.sqrt(factors)[..., None]
        return Equations(*joint[:3], self.width), errors @ errors.swapaxes(1, 2), freedom

    def _solve(self, targets: slice, inputs: Floats) -> tuple[_Solution, _Solution]:
        """These targets' equations without the other targets, and with them."""
        channels, response = np.arange(self.d)[targets], self.recent[:, targets, 0]
        shape, k = response.shape[:2], len(self.priors)
        design = np.empty((*shape, k + self.others * len(self.other_block), self.rows))
        design[:, :, 0], design[:, :, 1] = 1, self.recent[:, targets, 1]
        design[:, :, 2 : k - inputs.shape[1]] = self._predictors(targets)
        design[:, :, k - inputs.shape[1] : k] = inputs[:, None]
        sources, tamed = [channels, *range(self.d, self.width)], _without_lone_jump(response)

        def stable(priors: list[Prior], allowed: Any = True) -> tuple[_Solution, Floats]:
            """The solution, and the squares of its residuals before it was damped."""
            found, freedom = group_ridge(design[:, :, : len(priors)], tamed, priors, allowed)
            residuals = response - (found[:, :, None] @ design[:, :, : len(priors)])[:, :, 0]
            undamped, terms = (residuals**2).sum(axis=2), self._terms(found, sources)
            return self._stabilise(_Solution(found[..., 0].copy(), *terms, residuals, freedom), targets), undamped

        def solution(priors: list[Prior]) -> _Solution:
            """Where damping spoils the fit, the long predictors, which bring many roots, may be better left out."""
            full, undamped = stable(priors)
            if (spoilt := (squares := (full.residuals**2).sum(axis=2)) > 1.5 * undamped).any():
                positions = np.arange(len(priors))
                short, _ = stable(priors, (positions < 2 + self.predictors.changes) | (positions > len(self.blocks[0])))
                better = spoilt & ((short.residuals**2).sum(axis=2) < squares)
                for kept, other in zip(full, short, strict=True):
                    kept[better] = other[better]
            return full

        alone = solution(self.priors)
        if not self.others:
            return alone, alone
        others = self._best_others(alone.residuals, channels)
        design[:, :, k:] = self.recent[np.arange(self.n_models)[:, None, None], others, 1:].reshape(
            *shape, -1, self.rows
        )
        sources += list(others.transpose(2, 0, 1))
        priors, search = list(self.priors), np.log(self.d - 1)  # the best of many seems better than it is
        for j in range(self.others):
            priors.append(Prior(("other level", j), 0.1, 12 + 2 * search))
            priors += [Prior(("other", j), steps**-2, 3 + search) for steps in range(1, OTHERS_CHANGES + 1)]
        return alone, solution(priors)

    def _terms(self, found: Floats, sources: list[Any]) -> tuple[Ints, Floats]:
        """The places and coefficients of regressions on the blocks of predictors of these channels."""
        places, coefficients, start = [], [], 1
        for block, source in zip([*self.blocks, *[self.other_block] * self.others], sources, strict=False):
            lags = np.flatnonzero(block.any(axis=0))
            coefficients.append((found[..., None, start : start + len(block)] @ block[:, lags])[..., 0, :])
            places.append(np.broadcast_to(np.asarray(source)[..., None] - self.width * lags, coefficients[-1].shape))
            start += len(block)
        coefficients[0][..., 0] += 1  # the response was the change
        return np.concatenate(places, axis=-1).copy(), np.concatenate(coefficients, axis=-1)

    def _stabilise(self, solution: _Solution, targets: slice) -> _Solution:
        """Damp the coefficients of each target's own lags if they are explosive, and fit the intercept again."""
        lags = np.flatnonzero(self.blocks[0].any(axis=0))
        own = solution.coefficients[..., : len(lags)]
        removed = own - _damped(own.reshape(-1, len(lags)), lags).reshape(own.shape)
        if removed.any():
            own -= removed
            kernel, parts = np.zeros((*own.shape[:2], lags[-1] + 1)), []
            kernel[..., lags] = removed
            for values, deviations in self.samples:
                size = next_fast_len(n := values.shape[2], real=True)
                lost = irfft(rfft(values[:, targets], size) * rfft(kernel, size), size)
                parts.append(lost[:, :, None, n - deviations.shape[2] : n])
            lost = self._joined(parts)[:, :, 0]
            solution.intercepts[:] += lost.mean(axis=2)
            solution.residuals[:] += lost - lost.mean(axis=2, keepdims=True)
        return solution

    def _best_others(self, residuals: Floats, channels: Ints) -> Ints:
        """For each of these targets, the others whose last level and changes are most correlated with its residuals."""
        candidates, strength = self.recent[:, : self.d], np.zeros((self.n_models, len(channels), self.d))
        residuals = residuals - residuals.mean(axis=2, keepdims=True)
        for k in range(1, candidates.shape[2]):
            strength += (residuals @ candidates[:, :, k].swapaxes(1, 2)) ** 2 / self.squares[:, None, : self.d, k]
        strength[:, np.arange(len(channels)), channels] = -1
        return np.argsort(-strength, axis=2, kind="stable")[..., : self.others]

    def _inputs(self) -> Floats:
        """The (model, predictor, row) predictors from the exogenous channels."""
        parts = [self.recent[:, self.d :, :3]]
        if self.seasonal_inputs and self.width > self.d:
            parts = [self.recent[:, self.d :, :2], self._predictors(slice(self.d, None))]
        return np.concatenate(parts, axis=2).reshape(self.n_models, -1, self.rows)

    def _predictors(self, channels: slice) -> Floats:
        parts = []
        for values, deviations in self.samples:
            n, width, count = deviations[:, channels].shape
            parts.append(np.empty((n, width, len(self.blocks[0]) - 1, count)))
            for k, (_, column) in enumerate(self.predictors(values[:, channels], count)):
                parts[-1][:, :, k] = column
        return self._joined(parts)

    @staticmethod
    def _recent(sample: Sample) -> Floats:
        """For each channel: its change, which is the response; its deviation before that; and its earlier changes."""
        changes, count = np.diff(sample.values), sample.deviations.shape[2]
        lagged = [changes[..., changes.shape[2] - count - k :][..., :count] for k in range(OTHERS_CHANGES + 1)]
        return np.stack([lagged[0], sample.deviations, *lagged[1:]], axis=2)

    def _joined(self, parts: list[Floats]) -> Floats:
        """(series, channel, predictor, row) arrays as one (model, channel, predictor, row) array."""
        if not self.pooled:
            return parts[0]
        rows = [part.transpose(1, 2, 0, 3).reshape(*part.shape[1:3], len(part) * part.shape[3]) for part in parts]
        return np.concatenate(rows, axis=2)[None]


def _without_lone_jump(changes: Floats) -> Floats:
    """The changes, with the largest cut to three times the next. Alone, it would set the coefficients by chance."""
    if changes.shape[2] < 8:
        return changes
    limit = 3 * np.partition(np.abs(changes), -2)[..., -2:-1]
    return np.clip(changes, -limit, limit)


def _damped(coefficients: Floats, lags: Ints) -> Floats:
    """These (autoregression, lag) coefficients, with the roots of the explosive ones drawn onto the unit circle.

    A factor of ρ for each step of lag multiplies all roots by ρ. Lag 1 makes up the sum, so that a unit root stays one.
    """
    damped, rates, doubtful = coefficients.copy(), np.zeros(len(coefficients)), np.arange(len(coefficients))
    for attempt in range(40):
        places = np.tile(-lags, (len(doubtful), 1, 1))
        growth = Equations(np.zeros((len(doubtful), 1)), places, damped[doubtful, None], 1).growth()[:, 0]
        doubtful = doubtful[growth > 0]
        if not len(doubtful):
            break
        rates[doubtful] += growth[growth > 0] * 1.5**attempt
        some = coefficients[doubtful] * np.exp(-rates[doubtful, None] * lags)
        some[:, 0] += np.maximum(coefficients[doubtful].sum(axis=1), -1) - some.sum(axis=1)
        damped[doubtful] = some
    return damped


def _recent_variance(residuals: Floats) -> Any:
    """The variance of the last quarter of the residuals relative to that of all, where it clearly differs; else 1."""
    count = residuals.shape[2] // 4
    if count < 12:
        return 1
    squares = residuals**2 + 1e-100
    ratio = squares[..., -count:].mean(axis=2) / squares.mean(axis=2)
    return np.where(np.abs(np.log(ratio)) > 2.5 * np.sqrt(1.5 / count), ratio, 1)
