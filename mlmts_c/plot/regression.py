"""A regressor's predictions."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from mlmts_c.plot import style


def predictions(predicted: Any, actual: Any = None, *, title: str = "", ax: Axes | None = None) -> Axes:
    """A regressor's predictions against the true targets.

    Parameters
    ----------
    predicted : the predicted target of each series.
    actual : the true targets, in the same order. Without them, predictions are drawn against the series' positions.
    title : the title.
    ax : the matplotlib axes to draw in. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
    """
    predicted = np.asarray(predicted, dtype=np.float64)
    along = np.arange(predicted.size) if actual is None else np.asarray(actual, dtype=np.float64)
    if predicted.shape != along.shape or predicted.ndim != 1 or not predicted.size:
        raise ValueError("predicted and actual must each hold one number for each series")
    ax = style.axes(ax, (8, 4.5) if actual is None else (5.5, 5))
    ax.scatter(along, predicted, s=18 if len(along) < 500 else 5, color=style.colours(1)[0])
    if actual is None:
        ax.locator_params(axis="x", integer=True)
    else:
        ends = [min(along.min(), predicted.min()), max(along.max(), predicted.max())]
        ax.plot(ends, ends, color=style.GREY, linestyle="--", linewidth=1)
    ax.set(xlabel="series" if actual is None else "actual", ylabel="predicted")
    return style.titled(ax, title)
