"""Forecasts from rolling origins, and the table of their errors."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from mlmts_c._utils import checks
from mlmts_c._utils.errors import Cure
from mlmts_c._utils.memory import require_memory
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.forecast.fitting import Method
from mlmts_c.forecast.histories import Histories, batches

if TYPE_CHECKING:
    import pandas as pd

USUAL_ORIGINS = 10
MOST_POOLED_FITS = 30  # or one for each origin of a series, if those are more


def rolling_origins(whole: Histories, horizon: int, origins: int | None, step: int | None) -> Histories:
    """Series by series, the histories from which to forecast. The last leaves just `horizon` rows."""
    step = horizon if step is None else checks.integer("step", step, 1)
    if origins is None:
        origins = min(USUAL_ORIGINS, max(1, (int(whole.lengths.min()) // 3 - horizon) // step + 1))
    origins = checks.integer("origins", origins, 1)
    purpose = f"a backtest of {horizon} step(s) from {origins} origin(s), {step} apart,"
    fewer = Cure("with a smaller number", origins=...)
    whole.require_length(horizon + (origins - 1) * step + 2, purpose, *[fewer] * (origins > 1), "shorten the horizon")
    require_memory(64 * whole.size * origins * horizon * whole.X.n_channels, "the backtest", fewer)
    return whole.earlier(horizon + step * np.arange(origins)[::-1])


def backtest(
    method: Method, origins: Histories, horizon: int, coverage: float | None, refit: bool
) -> tuple[dict[str, Floats], list[int]]:
    """The (series, step, target) columns of the table, and the season of each series' seasonal naive forecast."""
    n, d = len(origins.X), origins.n_targets
    count, truth = origins.size // n, origins.following(horizon)
    errors, margins = np.empty((2, origins.size, horizon, d))
    for training, at, models in _fits(method, origins, count, refit):
        fitted, some = method.fit(training), origins.take(at)
        fitted.require_history(some, models, trained_on=True)
        errors[at] = fitted.forecast(some, models, truth[at, :, d:]) - truth[at, :, :d]
        if coverage is not None:
            margins[at] = method.margins(fitted, training, some, models, horizon, coverage)

    first = origins.take(slice(None, None, count))
    found = method.seasons_of(first) * (n if method.pooled else 1)
    seasons = [s[0] if s and s[0] <= length else 1 for s, length in zip(found, first.lengths.tolist(), strict=True)]
    changes = first.levels_and_changes()[1][:, None, :d]
    if not changes.all():  # a channel that began to move only later; if it never did, its errors are 0
        changes = np.where(changes > 0, changes, Histories.whole(origins.X, d).levels_and_changes()[1][:, None, :d])
        changes[changes == 0] = 1

    def mean(values: Any) -> Floats:
        return values.reshape(n, count, horizon, d).mean(axis=1)

    columns = {"mae": mean(np.abs(errors)), "rmse": np.sqrt(mean(errors**2))}
    columns["mase"] = columns["mae"] / changes
    if coverage is not None:
        columns |= {"coverage": mean(np.abs(errors) <= margins), "width": 2 * mean(margins)}
    for name, lengths in (("naive", [1] * n), ("seasonal_naive", seasons)):
        season = np.repeat(lengths, count)[:, None]
        repeated = origins.X.values[origins.ends[:, None] - season + np.arange(horizon) % season, :d]
        columns[f"{name}_mae"] = mean(np.abs(repeated - truth[..., :d]))
        columns[f"{name}_mase"] = columns[f"{name}_mae"] / changes
    return columns, seasons


def as_table(columns: dict[str, Floats], channels: Sequence[str], series: Sequence[Any] | None) -> pd.DataFrame:
    """By channel and step: for each of the `series`, or averaged over them."""
    import pandas as pd

    if series is None:
        rmse = np.sqrt((columns["rmse"] ** 2).mean(axis=0, keepdims=True))
        columns = {name: values.mean(axis=0, keepdims=True) for name, values in columns.items()} | {"rmse": rmse}
    keys = {"series": series, "channel": channels, "step": range(1, columns["mae"].shape[1] + 1)}
    keys = {name: values for name, values in keys.items() if values is not None}
    # The levels keep their own order, so that the index counts as sorted and can be sliced.
    codes, levels = zip(*(pd.factorize(pd.Index(values)) for values in keys.values()), strict=True)
    index = pd.MultiIndex(levels, [grid.ravel() for grid in np.meshgrid(*codes, indexing="ij")], names=list(keys))
    return pd.DataFrame({name: values.swapaxes(1, 2).ravel() for name, values in columns.items()}, index)


def _fits(method: Method, origins: Histories, count: int, refit: bool) -> Iterator[tuple[Histories, Ints, Ints]]:
    """For each fit: its histories, the positions of the origins that it serves, and their models."""
    X, positions = origins.X, np.arange(origins.size)
    if method.pooled and X.row_times is not None:  # another series' rows after an origin's time are its future too
        times = X.row_times[origins.ends - 1]
        starts = np.unique(times)
        if len(starts) > (fits := max(count, MOST_POOLED_FITS) if refit else 1):
            starts = np.unique(np.sort(times)[np.arange(fits) * len(times) // fits])
        latest = np.searchsorted(starts, times, "right") - 1
        for k, time in enumerate(starts):
            lengths = np.add.reduceat(X.row_times <= time, X.offsets[:-1], dtype=np.int64)
            at = positions[latest == k]
            begun = np.flatnonzero((lengths >= max(2, method.lag or 0)) | (lengths == lengths.max()))
            yield origins._replace(series=begun, lengths=lengths[begun]), at, np.zeros_like(at)
    elif not refit:
        yield origins.take(positions[::count]), positions, origins.series * (not method.pooled)
    elif method.pooled or method.regressor is not None:
        for k in range(count):
            yield (training := origins.take(positions[k::count])), positions[k::count], method.numbers(training)
    else:
        coefficients = X.n_channels**2 * method.lag if method.lag else 500 * X.n_channels
        for series in batches(len(X), count * coefficients, 2**21):
            for part in batches(count, coefficients, 2**21):
                at = positions.reshape(-1, count)[series, part].ravel()
                yield origins.take(at), at, np.arange(len(at))
