"""What the automatic model may learn from: changes, averages and seasonal averages of a channel's past.

Each predictor is a weighted sum of earlier rows whose weights add up to 0, so a channel's level does not enter. That
is left to one further predictor, the distance from the mean, which the model can drop for a trending series.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mlmts_c._utils.types import Floats
from mlmts_c.forecast.ridge import Prior
from mlmts_c.forecast.seasons import Seasons

MOST_CHANGES, MOST_SEASONS = 12, 8
WINDOWS = (4, 8, 16, 32, 64)


@dataclass(frozen=True)
class Predictors:
    """The predictors that a number of rows can support.

    Attributes
    ----------
    changes : how many of the last changes are predictors
    windows : the lengths of the moving averages
    seasons : for each season, its length and the most seasons that are averaged
    """

    changes: int
    windows: tuple[int, ...]
    seasons: tuple[tuple[int, int], ...]

    @classmethod
    def of(cls, length: int, n_series: int, seasons: Seasons) -> Predictors:
        """For so many series of about this length, each season of which is at most two thirds of it."""
        changes = min(MOST_CHANGES, length * n_series // 8, length // 3)
        counts = [max(1, min(MOST_SEASONS // (1 + bool(k)), length // (2 * s))) for k, s in enumerate(seasons)]
        return cls(changes, tuple(w for w in WINDOWS if 3 * w <= length), tuple(zip(seasons, counts, strict=True)))

    @property
    def first_row(self) -> int:
        """That can be a response. Before it, too many predictors would come from padding."""
        return max(self.changes + 1, *(s + 1 for s, _ in self.seasons), 1)

    @property
    def reach(self) -> int:
        """No predictor looks further back."""
        seasonal = (s * count + max(4, min(s, 32), s // 24 + 1) for s, count in self.seasons)
        return max(self.changes + 1, *self.windows, *seasonal, 1)

    def __call__(self, x: Floats, count: int) -> Iterator[tuple[Prior, Floats]]:
        """The predictors of the last `count` values along the last axis, before which lie at least `reach` more."""

        def lag(y: Floats, steps: int) -> Floats:
            return y[..., y.shape[-1] - count - steps : y.shape[-1] - steps]

        def change(y: Floats, steps: int) -> Floats:
            return lag(y, steps) - lag(y, steps + 1)

        def mean(sums: Floats, first: int, last: int) -> Floats:
            return (lag(sums, first) - lag(sums, last + 1)) / (last + 1 - first)

        for steps in range(1, self.changes + 1):
            yield Prior(steps > 2, 1 / steps, bar=1), change(x, steps)
        sums = _sums(x)
        for window in self.windows:
            yield Prior("averages", 4 / window**1.5), lag(x, 1) - mean(sums, 1, window)
        for s, most in self.seasons:
            for seasons in sorted({1, most}):
                n, group = x.shape[-1] - s * seasons, (s, seasons)
                usual = sum((x[..., s * k : s * k + n] for k in range(1, seasons)), x[..., :n]) / seasons
                rest = x[..., -n:] - usual
                yield Prior((group, "change"), 1), change(usual, 0)
                yield Prior(group, 1), lag(rest, 1)
                for steps in (1, 2, 3):
                    yield Prior(group, 1 / steps), change(rest, steps)
                if seasons == most:
                    for window in sorted({4, max(4, min(s, 32))}):
                        yield Prior(group, 0.5), lag(rest, 1) - mean(_sums(rest), 1, window)
            if half := s // 24:  # the steps on either side of the same time, for a long season that is smooth
                around = sum(mean(sums, k * s - half, k * s + half) for k in range(1, most + 1)) / most
                yield Prior((s, "smooth"), 0.1), around - lag(x, 1)

    def weights(self) -> tuple[list[Prior], Floats]:
        """The predictors' priors, and their (predictor, lag) weights on the lags from 0 to `reach`."""
        impulse = np.zeros(2 * self.reach + 1)
        impulse[self.reach] = 1
        found = list(self(impulse, self.reach + 1))
        weights = np.reshape([values for _, values in found], (-1, self.reach + 1))
        return [prior for prior, _ in found], np.where(np.abs(weights) < 1e-12, 0, weights)


def _sums(x: Floats) -> Floats:
    """The running sums, after a 0."""
    sums = np.zeros((*x.shape[:-1], x.shape[-1] + 1))
    np.cumsum(x, axis=-1, out=sums[..., 1:])
    return sums
