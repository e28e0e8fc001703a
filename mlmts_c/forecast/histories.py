"""The rows that a model may see. Fitting and forecasting reach the data only through here, so no later row leaks in."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from mlmts_c._utils.errors import Cure, InputError
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.collection import Collection


class Histories(NamedTuple):
    """History i is the first ``lengths[i]`` rows of ``X[series[i]]``.

    The first `n_targets` channels are forecast, and the others are exogenous.
    """

    X: Collection
    n_targets: int
    series: Ints
    lengths: Ints

    @classmethod
    def whole(cls, X: Collection, n_targets: int) -> Histories:
        return cls(X, n_targets, np.arange(len(X)), X.lengths)

    @property
    def size(self) -> int:
        return len(self.series)

    @property
    def n_exogenous(self) -> int:
        return self.X.n_channels - self.n_targets

    @property
    def ends(self) -> Ints:
        """The row of `X.values` that follows each history."""
        return self.X.offsets[self.series] + self.lengths

    def take(self, positions: Any) -> Histories:
        return self._replace(series=self.series[positions], lengths=self.lengths[positions])

    def earlier(self, steps: Ints) -> Histories:
        """For each history in turn, itself without each of these numbers of last rows."""
        lengths = (self.lengths[:, None] - steps).ravel()
        return self._replace(series=np.repeat(self.series, len(steps)), lengths=lengths)

    def rows(self, i: int) -> Floats:
        return self.X[int(self.series[i])][: self.lengths[i]]

    def last(self, count: int) -> Floats:
        """The (history, count, channel) last rows."""
        return self.X.values[self.ends[:, None] + np.arange(-count, 0)]

    def following(self, count: int) -> Floats:
        """The (history, count, channel) rows that came next, for judging a forecast and for its exogenous channels."""
        return self.X.values[self.ends[:, None] + np.arange(count)]

    def by_length(self, most_rows: int, batch_values: int = 2**17) -> Iterator[tuple[Ints, Floats]]:
        """Batches of positions, and the (history, channel, time) array of their last rows, at most `most_rows`."""
        used = np.minimum(self.lengths, most_rows)
        for length in np.unique(used).tolist():
            same = np.flatnonzero(used == length)
            for batch in batches(len(same), length * self.X.n_channels, batch_values):
                yield same[batch], np.ascontiguousarray(self.take(same[batch]).last(length).transpose(0, 2, 1))

    def levels_and_changes(self, most_rows: int = 2**62) -> tuple[Floats, Floats]:
        """Each channel's mean, and its mean absolute change in one step, as (history, channel) arrays."""
        levels, changes = np.zeros((2, self.size, self.X.n_channels))
        for positions, x in self.by_length(most_rows):
            levels[positions] = x[..., 0] + (x - x[..., :1]).mean(axis=2)
            changes[positions] = np.abs(np.diff(x)).sum(axis=2) / max(1, x.shape[2] - 1)
        return levels, changes

    def label(self, i: int) -> str:
        return self.X.label(int(self.series[i]))

    def require_length(self, least: Any, purpose: str, *cures: Cure | str) -> None:
        """`least` is one number, or one for each history."""
        least = np.broadcast_to(least, self.size)
        i = int((self.lengths - least).argmin())
        if self.lengths[i] < least[i]:
            held = self.X.lengths[self.series[i]] - self.lengths[i]
            length = f"length {self.lengths[i] + held}" + f", of which {held} are held out" * bool(held)
            raise InputError(f"{self.label(i)} has {length}, but {purpose} needs at least {least[i]}", *cures)


def batches(count: int, values_each: int, batch_values: int = 2**19) -> Iterator[slice]:
    size = max(1, batch_values // max(1, values_each))
    return (slice(start, min(count, start + size)) for start in range(0, count, size))


def require_finite(forecasts: Floats, histories: Histories, first_step: int = 1) -> None:
    """For (history, step, channel) forecasts."""
    if not (finite := np.isfinite(forecasts)).all():
        step, i = np.argwhere(~finite.all(axis=2).T)[0]
        raise InputError(
            f"the forecast of {histories.label(i)} is not finite at step {first_step + step}: its model is explosive",
            "shorten the horizon",
            "difference the series",
            Cure("for a model that is not", max_lag="auto"),
        )
