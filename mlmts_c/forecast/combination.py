"""The seasonal naive forecast, as a second opinion for a model that has seen few seasons.

A model that is fitted one step ahead on a few seasons can be well off a whole season ahead. The two forecasts are
therefore averaged, each weighted by the inverse of its mean squared error at that step, and the weight of the seasonal
naive one fades as the seasons grow in number.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mlmts_c._utils.types import Floats, Ints
from mlmts_c.forecast.histories import Histories

FEW_SEASONS = 6
CLEAR_TREND = 0.75  # the share of the squared changes over a season that their mean must explain


@dataclass
class SeasonalNaive:
    """For each model, the last season repeated, with the mean change over a season where that is a clear trend.

    Attributes
    ----------
    season : its length in steps
    n_seasons : how many the models have seen
    means, variances : (model, channel), of the changes over one season
    """

    season: int
    n_seasons: float
    means: Floats
    variances: Floats

    @classmethod
    def of(cls, x: Floats, season: int) -> SeasonalNaive:
        """From (model, time, channel) training rows."""
        changes = x[:, season:] - x[:, :-season]
        return cls(season, x.shape[1] / season, changes.mean(axis=1), changes.var(axis=1))

    def combined(self, forecasts: Floats, variances: Floats, histories: Histories, models: Ints) -> Floats:
        """The weighted average with (history, step, channel) forecasts whose errors have these variances."""
        earlier, phases = np.divmod(np.arange(forecasts.shape[1]), self.season)
        seasons, means, spreads = earlier[:, None] + 1, self.means[models, None], self.variances[models, None]
        drifts = np.where(means**2 > CLEAR_TREND * (means**2 + spreads), means, 0)
        naive = histories.last(self.season)[:, phases] + seasons * drifts
        errors = seasons * spreads + (seasons * (means - drifts)) ** 2
        total = variances + errors * max(1, self.n_seasons / FEW_SEASONS)
        return forecasts + (naive - forecasts) * np.divide(variances, total, out=np.zeros_like(total), where=total > 0)
