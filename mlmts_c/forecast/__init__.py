"""Forecasting each series from its own last rows: one regression for each channel, applied step by step.

`forecaster` is the estimator. `fitting` turns its settings into models of three kinds: least squares (`linear`), the
default (`automatic`, on `seasons`, `predictors`, `ridge` and `combination`), and any regressor (`regressors`). All of
them see the data as `Histories`, the starts of series, so a backtest is the same code on many starts at once.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
