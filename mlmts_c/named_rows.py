"""Transformers' results as data frames, with a row for each series."""

from __future__ import annotations

from typing import Any

from sklearn import get_config

from mlmts_c.arrays import Floats
from mlmts_c.collection import Collection


def named_rows(transformer: Any, values: Floats, X: Collection) -> Any:
    """`values`, with the series' names as their index if the transformer is set to give pandas.

    Otherwise scikit-learn would reuse the input's index, which in a long table counts times and not series.
    """
    output = getattr(transformer, "_sklearn_output_config", {}).get("transform") or get_config()["transform_output"]
    if output != "pandas":
        return values
    import pandas as pd

    return values if X.names is None and len(X) > 1 else pd.DataFrame(values, X.names and list(X.names), copy=False)
