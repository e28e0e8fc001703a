"""Forecasting each series from its own last rows: one regression for each channel, applied step by step."""

from mlmts_c.lazy import lazy_exports

__getattr__, __all__ = lazy_exports(__name__, {"forecaster": "Forecaster"})
