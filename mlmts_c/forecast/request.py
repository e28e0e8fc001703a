"""Series that are paired with their models, and the forecasts, intervals and tables that follow from them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mlmts_c._utils import checks
from mlmts_c._utils.errors import InputError
from mlmts_c._utils.threads import using_threads
from mlmts_c._utils.times import as_index
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.forecast.fitting import Method, Models
from mlmts_c.forecast.histories import Histories
from mlmts_c.forecast.times import future_times

if TYPE_CHECKING:
    import pandas as pd


class Request(NamedTuple):
    """Series to forecast, with their models: ``numbers[i]`` is that of history i, and `training` is what they saw."""

    method: Method
    models: Models
    training: Histories
    histories: Histories
    numbers: Ints
    future: Floats
    times: Any
    n_jobs: int | None

    def forecast(self) -> Floats:
        with using_threads(self.n_jobs):
            return self.models.forecast(self.histories, self.numbers, self.future)

    def interval(self, coverage: float) -> tuple[Floats, Floats, Floats]:
        """The forecast, and its lower and upper bounds."""
        coverage, centre = checked_coverage(coverage), self.forecast()
        with using_threads(self.n_jobs):
            margins = self.method.margins(
                self.models, self.training, self.histories, self.numbers, centre.shape[1], coverage
            )
        return centre, centre - margins, centre + margins

    def frame(self, channels: list[str], coverage: float | None) -> pd.DataFrame:
        """The table of `Forecaster.predict_frame`."""
        import pandas as pd

        X, horizon = self.histories.X, self.future.shape[1]
        parts = [self.forecast()] if coverage is None else self.interval(coverage)
        keys = {"series": np.repeat(X.names or range(len(X)), horizon)}
        if X.row_times is None:
            keys["step"] = np.tile(np.arange(1, horizon + 1), len(X))
        else:
            times = future_times(X, horizon) if self.times is None else self.times
            keys["time"] = as_index(times.ravel(), X.time_zone)
        index = pd.MultiIndex.from_arrays(list(keys.values()), names=list(keys))
        rows = np.concatenate(parts, axis=2).reshape(len(index), -1)
        return pd.DataFrame(rows, index, interval_columns(channels, len(parts) > 1))


def interval_columns(channels: list[str], with_bounds: bool) -> list[str]:
    """The names of the columns of a forecast, and of its lower and upper bounds."""
    bounds = [f"{name}_{side}" for side in ("lower", "upper") for name in channels] * with_bounds
    if taken := set(bounds) & set(channels):
        raise InputError(f"the column for a bound would have the name of the channel {min(taken)!r}", "rename it")
    return channels + bounds


def checked_coverage(coverage: float) -> float:
    return checks.number("coverage", coverage, 0, 1, ends="()")
