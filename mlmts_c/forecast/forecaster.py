"""The forecasting estimator."""

from __future__ import annotations

import warnings
from numbers import Number
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from mlmts_c._estimator import SeriesEstimator, doubtful_rows
from mlmts_c._utils import checks
from mlmts_c._utils.errors import InputError, InputWarning
from mlmts_c._utils.threads import using_threads
from mlmts_c._utils.types import Floats
from mlmts_c.collection import Collection, require_length
from mlmts_c.forecast import backtesting
from mlmts_c.forecast.exogenous import exogenous_positions, known_future, matching
from mlmts_c.forecast.fitting import Method, Models
from mlmts_c.forecast.histories import Histories
from mlmts_c.forecast.linear import AUTOMATIC, n_coefficients
from mlmts_c.forecast.models import Regressions
from mlmts_c.forecast.regressors import Regressors
from mlmts_c.forecast.request import Request, checked_coverage
from mlmts_c.forecast.times import future_times, require_same_step

if TYPE_CHECKING:
    import pandas as pd


class Forecaster(SeriesEstimator):
    """Forecast each series from its own past, by regressing each channel on earlier rows of all channels.

    Steps after the first take the earlier forecasts as their past (López-Oriona and Vilar 2023, section 2.5). X is a
    collection, so a single (time, channel) series x is passed as ``[x]``. A bare 2-D array is read as one-channel
    series if it has fewer rows than columns, and is refused otherwise.

    The default model regresses each channel's change on its last changes, on its distances from its moving, seasonal
    and overall averages, and on the recent values of up to four other channels. Each group of predictors has a ridge
    penalty that is chosen by the marginal likelihood. It learns from the last 20,000 rows of a series or, when pooled,
    from about 100,000 rows, with each series on its own scale.

    A model that has seen few seasons can do worse than the seasonal naive forecast. The default therefore averages the
    two, each weighted by the inverse of its expected squared error, and the weight of the seasonal naive forecast
    fades after six seasons. Pooled models and those with exogenous channels are not averaged.

    Parameters
    ----------
    regressor : any object with `fit` and `predict`; a copy is fitted to each channel of each series. None is a linear
        model with an intercept, that is, a vector autoregression.
    max_lag : how many earlier rows a prediction uses. The linear model is then plain least squares, equal to
        statsmodels' VAR with trend "c". With "auto", the lags are chosen from the data, seasonal ones included, and the
        linear model is regularised and never explosive.
    horizon : how many steps to forecast.
    season : the length of a season in steps, or several lengths, or None for no season. "auto" finds them from the
        dates and the periodogram. Only ``max_lag="auto"`` and the seasonal naive forecast of `backtest` use them.
    exogenous : the names or positions of channels that are known in advance, such as prices or holidays. They help to
        predict the other channels, and are not forecast. Their next rows are passed to `predict` as `future`.
    pooled : whether one model is fitted to all series together, which suits many short ones.
    scale : whether each channel is standardised over all training series for the regressor. It matters only if both
        `regressor` and `max_lag` are given, since the other models do not depend on the units.
    random_state : if given, it seeds every copy of the regressor.
    n_jobs : threads; by default, all that the process may use.

    Attributes
    ----------
    max_lag_ : the longest lag of any model
    seasons_ : for each model, the lengths of the seasons that ``max_lag="auto"`` took into account
    exogenous_ : the positions of the exogenous channels
    series_ : the training series

    >>> Forecaster(horizon=4).fit([[1, 5, 2] * 8]).predict().round(2).ravel()
    array([1., 5., 2., 1.])
    >>> Forecaster(max_lag=1, horizon=2).fit([[1, 2, 4, 8, 16]]).predict().round(9).ravel()
    array([32., 64.])
    """

    # What a forecaster that was stored by version 0.2.0 or earlier falls back on.
    season: Any = "auto"
    exogenous: Any = None
    pooled = scale = False
    exogenous_: tuple[int, ...] = ()
    method_: Method | None = None

    def __init__(
        self,
        regressor: Any = None,
        *,
        max_lag: int | str = "auto",
        horizon: int = 1,
        season: Any = "auto",
        exogenous: Any = None,
        pooled: bool = False,
        scale: bool = False,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.regressor = regressor
        self.max_lag = max_lag
        self.horizon = horizon
        self.season = season
        self.exogenous = exogenous
        self.pooled = pooled
        self.scale = scale
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit a model to each series or, if pooled, one to all of them.

        Parameters
        ----------
        X : the series, with their exogenous channels.
        y : ignored.

        Returns
        -------
        The estimator.
        """
        method, X = self._prepare(X)
        X = X.with_values(np.array(X.values))
        histories = self._histories(X)
        with using_threads(self.n_jobs):
            self.models_: Any = method.fit(histories)
        self.method_, self.series_, self.regressor_ = method, X, method.regressor
        self.max_lag_, self.seasons_ = max(part.lag for part in self.models_.parts), self.models_.each("seasons")
        if method.lag and method.regressor is None and not method.pooled:
            i, count = int(X.lengths.argmin()), n_coefficients(histories, method.lag)
            if count > 10 and (rows := X.lengths[i] - method.lag) < 1.5 * count:
                cause = (
                    f"{X.label(i)} has only {rows} rows for {count} coefficients, so least squares will fit its noise"
                )
                warnings.warn(InputWarning(cause, AUTOMATIC), stacklevel=2)
        return self

    def predict(
        self, X: Any = None, *, horizon: int | None = None, future: Any = None, refit: bool | None = None
    ) -> Floats:
        """The next values of the training series or, if given, of X.

        Parameters
        ----------
        X : series with the channels of the training series, the exogenous ones included.
        horizon : how many steps; by default, the estimator's.
        future : the next rows of the exogenous channels. Its series and channels are matched to those of X by name or,
            without names, by position; a single series without a name is used for all. If both have times, the rows
            that follow each series are looked up. Otherwise it must have exactly `horizon` rows.
        refit : whether new models are fitted to X. By default they are, unless the model is pooled. If a series is too
            short for least squares, with fewer than five rows for each coefficient and fewer rows than in `fit`, it
            gets the model of ``max_lag="auto"``. With False, this method is the same as `forecast`.

        Returns
        -------
        A (series, horizon, channel) array, without the exogenous channels.
        """
        return self._request(X, horizon, future, refit).forecast()

    def forecast(self, X: Any, *, horizon: int | None = None, future: Any = None) -> Floats:
        """The next values of X by the models that `fit` learnt. Nothing is fitted, so a few recent rows are enough.

        Parameters
        ----------
        X : recent rows of the series. Each takes the model of the training series with its name or, without names, at
            its position. If there is only one model, pooled or not, every series takes it.
        horizon, future : as in `predict`.

        Returns
        -------
        A (series, horizon, channel) array, without the exogenous channels.

        >>> Forecaster(max_lag=1).fit([[1, 2, 4, 8, 16]]).forecast([[5]], horizon=2).round(9).ravel()
        array([10., 20.])
        """
        return self.predict(X, horizon=horizon, future=future, refit=False)

    def predict_interval(
        self,
        X: Any = None,
        *,
        coverage: float = 0.9,
        horizon: int | None = None,
        future: Any = None,
        refit: bool | None = None,
    ) -> tuple[Floats, Floats]:
        """The bounds within which each value that `predict` forecasts falls with the probability `coverage`.

        A linear model computes them from the covariance of its errors. With any other regressor they come from the
        errors of a backtest, which costs one more fit.

        Parameters
        ----------
        coverage : between 0 and 1.
        X, horizon, future, refit : as in `predict`.

        Returns
        -------
        (lower, upper), each of the shape that `predict` gives.
        """
        return self._request(X, horizon, future, refit).interval(coverage)[1:]

    def predict_times(self, X: Any = None, *, horizon: int | None = None, future: Any = None) -> Any:
        """The (series, horizon) times of the rows that `predict` gives, of the kind that `Collection.times` holds.

        Dates keep to the calendar of the series, such as business days or month ends. No holidays are known, but a
        `future` with times of its own sets the dates. The arguments are those of `predict`.
        """
        X, horizon = self._series(X), self._horizon(horizon)
        if X.row_times is None:
            raise InputError("the series have no times to continue", "give each a time column, or dates as its index")
        times = None if future is None else known_future(future, self._histories(X).X, self.exogenous_, horizon)[1]
        return future_times(X, horizon) if times is None else times

    def predict_frame(
        self,
        X: Any = None,
        *,
        coverage: float | None = None,
        horizon: int | None = None,
        future: Any = None,
        refit: bool | None = None,
    ) -> pd.DataFrame:
        """The forecast as a table, with a column for each channel and (series, time) as its index.

        Where the series have no times, the index is (series, step), and the steps count from 1. With a `coverage`, the
        columns ``CHANNEL_lower`` and ``CHANNEL_upper`` follow. The arguments are those of `predict_interval`.

        >>> import pandas as pd
        >>> sales = pd.DataFrame({"sales": [1, 2, 4, 8]}, pd.date_range("2024-01-31", periods=4, freq="ME"))
        >>> model = Forecaster(max_lag=1, horizon=2).fit({"shop": sales})
        >>> model.predict_frame().round(9)  # doctest: +NORMALIZE_WHITESPACE
                           sales
        series time
        shop   2024-05-31   16.0
               2024-06-30   32.0
        """
        request = self._request(X, horizon, future, refit)
        return request.frame(self._target_names(request.histories), coverage)

    def backtest(
        self,
        X: Any = None,
        *,
        origins: int | None = None,
        step: int | None = None,
        horizon: int | None = None,
        coverage: float | None = 0.9,
        refit: bool = True,
        by_series: bool = False,
    ) -> pd.DataFrame:
        """The errors of forecasts from rolling origins, beside those of the naive and the seasonal naive forecast.

        At each origin, everything is chosen and fitted on the rows before it; only the exogenous channels are read
        beyond it. The estimator need not be fitted, and is not changed.

        Parameters
        ----------
        X : one series or many; by default, the training series.
        origins : how many. The last leaves `horizon` rows. By default 10, or as many as fit into the last third.
        step : the rows from one origin to the next; by default, the horizon.
        horizon : how many steps; by default, the estimator's.
        coverage : of the prediction intervals, or None to leave them out.
        refit : whether each origin has new models. With False, those of the first origin are applied at the others,
            which saves time with a slow regressor. If the origins of a pooled model fall at many different times, it
            is fitted at 30 of them, or at `origins` if that is more, and each origin takes the latest fit before it.
        by_series : whether each series has rows of its own, in place of the mean over the series.

        Returns
        -------
        A table with (channel, step) or (series, channel, step) as its index. `mae` and `rmse` are the mean absolute and
        the root mean squared error. `mase` is the mean absolute scaled error: `mae` over the channel's mean absolute
        change in one step before the first origin. `coverage` is the share of the values within their interval, and
        `width` its mean width. `naive_mae` and `naive_mase` are for repeating the last row, and `seasonal_naive_mae`
        and `seasonal_naive_mase` for repeating the last season. ``table.attrs["seasons"]`` holds that season's length
        for each series: the shortest that is given, or found before the first origin, or else 1.

        >>> table = Forecaster(horizon=2).backtest([[1, 5, 2] * 20])
        >>> table[["mase", "naive_mase", "seasonal_naive_mase"]].round(1)  # doctest: +NORMALIZE_WHITESPACE
                      mase  naive_mase  seasonal_naive_mase
        channel step
        x0      1      0.0         1.0                  0.0
                2      0.0         0.9                  0.0
        """
        trial = type(self)(**self.get_params(deep=False))
        method, X = trial._prepare(self._series(None) if X is None else X)
        horizon, by_series = self._horizon(horizon), checks.flag("by_series", by_series)
        coverage = None if coverage is None else checked_coverage(coverage)
        histories = backtesting.rolling_origins(trial._histories(X), horizon, origins, step)
        with using_threads(self.n_jobs):
            columns, seasons = backtesting.backtest(method, histories, horizon, coverage, checks.flag("refit", refit))
        table = backtesting.as_table(
            columns, trial._target_names(histories), (X.names or range(len(X))) if by_series else None
        )
        table.attrs |= {"origins": histories.size // len(X), "seasons": seasons}
        return table

    def score(self, X: Any, y: Any = None) -> float:
        """Minus the mean absolute error of forecasting the last `horizon` rows of each series from the rest of it.

        The error is in the series' own units. To weigh channels in different units alike, use `mase` of `backtest`.
        A pooled model is applied as it is if it has seen none of the series; otherwise new models are fitted.
        """
        X, horizon, method = self._new_series(X), self._horizon(None), self._method()
        require_length(X, horizon + 1, f"holding out {horizon} row(s)", "lower horizon")
        past = self._histories(X).earlier(np.array([horizon]))
        truth, d = past.following(horizon), past.n_targets
        own = self.series_
        learnt = method.pooled and {x.tobytes() for x in own}.isdisjoint(x.tobytes() for x in X)
        learnt = learnt or (np.array_equal(past.lengths, own.lengths) and _same(X[:, :-horizon], own))
        with using_threads(self.n_jobs):
            models = self._learnt() if learnt else method.fit(past)
            models.require_history(past, method.numbers(past), trained_on=True)
            return -float(np.abs(models.forecast(past, method.numbers(past), truth[..., d:]) - truth[..., :d]).mean())

    def _prepare(self, X: Any) -> tuple[Method, Collection]:
        """The checked settings and training series."""
        self._horizon(None)
        lag = None if _is_auto(self.max_lag) else _whole_or_auto("max_lag", self.max_lag)
        seasons = None
        if not _is_auto(self.season):
            given = [] if self.season is None else np.atleast_1d(np.asarray(self.season, object)).tolist()
            seasons = tuple(sorted({_whole_or_auto("season", length) for length in given} - {1}))
        method = Method(
            self._template(), lag, seasons, checks.flag("pooled", self.pooled), checks.flag("scale", self.scale)
        )
        given, X = X, self._training_series(X)
        if doubt := doubtful_rows(given, X):
            raise InputError(*doubt)
        self.exogenous_ = exogenous_positions(self.exogenous, X)
        return method, X

    def _series(self, X: Any) -> Collection:
        check_is_fitted(self, "series_")
        if isinstance(X, Number):
            raise TypeError(f"the first argument is a collection of series; for {X} steps, use predict(horizon={X})")
        return self.series_ if X is None else self._new_series(X)

    def _horizon(self, horizon: int | None) -> int:
        return checks.integer("horizon", self.horizon if horizon is None else horizon, 1)

    def _histories(self, X: Collection) -> Histories:
        """The series with their exogenous channels last."""
        if self.exogenous_:
            X = X.with_names(X.names, X.channel_names or self.channel_names_)[
                :, :, [*self._targets(), *self.exogenous_]
            ]
        return Histories.whole(X, X.n_channels - len(self.exogenous_))

    def _targets(self) -> list[int]:
        return np.delete(np.arange(self.n_channels_), self.exogenous_ or []).tolist()

    def _target_names(self, histories: Histories) -> list[str]:
        names = histories.X.channel_names or self.channel_names_
        return list(names[: histories.n_targets]) if names else [f"x{j}" for j in self._targets()]

    def _request(self, X: Any, horizon: int | None, future: Any, refit: bool | None) -> Request:
        X, horizon, own = self._series(X), self._horizon(horizon), self.series_
        method, histories = self._method(), self._histories(X)
        rows, times = known_future(future, histories.X, self.exogenous_, horizon)
        training, numbers, known = histories, method.numbers(histories), _same(X, own)
        refit = not method.pooled if refit is None else checks.flag("refit", refit)
        with using_threads(self.n_jobs):
            if refit and not known:
                models = method.refit(histories, int(own.lengths.min()) if self.method_ else 0)
            else:
                models, training = self._learnt(), self._histories(own)
                if not known:
                    require_same_step(X, own)
                if not refit:
                    numbers = (
                        np.zeros(len(X), np.int64) if models.size == 1 else matching(X, own, "the model has learnt")
                    )
        models.require_history(histories, numbers, trained_on=known or refit)
        return Request(method, models, training, histories, numbers, rows, times, self.n_jobs)

    def _method(self) -> Method:
        return self.method_ or Method(self.regressor_, self.max_lag_)

    def _learnt(self) -> Models:
        """The fitted models. Those of version 0.2.0 and earlier had another form, without the errors' covariances."""
        if isinstance(self.models_, Models):
            return self.models_
        if not isinstance(self.models_, Regressions):
            return self._method().fit(self._histories(self.series_))
        zeros, lags = np.zeros((len(self.series_), self.n_channels_)), np.arange(self.max_lag_, 0, -1)
        return Models(
            [(np.arange(len(zeros)), Regressors(lags, zeros, zeros + 1, zeros > 0, copies=self.models_.models))]
        )

    def _template(self) -> Any:
        if self.regressor is None:
            return None
        if isinstance(self.regressor, type) or not all(hasattr(self.regressor, name) for name in ("fit", "predict")):
            raise TypeError(
                f"regressor must be None or an object with fit and predict, such as Ridge(), not {self.regressor!r}"
            )
        template = clone(self.regressor, safe=False)
        if self.random_state is not None and hasattr(template, "get_params"):
            seed = check_random_state(self.random_state).randint(2**31 - 1)
            template.set_params(**{name: seed for name in template.get_params() if name.endswith("random_state")})
        return template


def _same(X: Collection, other: Collection) -> bool:
    return X is other or (np.array_equal(X.offsets, other.offsets) and np.array_equal(X.values, other.values))


def _is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == "auto"


def _whole_or_auto(name: str, value: Any) -> int:
    try:
        return checks.integer(name, value, 1)
    except InputError:
        raise InputError(f'must be a whole number of at least 1, or "auto", not {value!r}', option=name) from None
