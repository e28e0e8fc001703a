"""The scores of an outlier detector."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from sklearn.utils.validation import check_is_fitted

from mlmts_c.outliers import OutlierDetector
from mlmts_c.outliers.base import boxplot_cut
from mlmts_c.plot import style
from mlmts_c.plot.point_names import name_points

MOST_NAMED = 12


def depths(detector: Any, *, names: Any = None, title: str = "", ax: Axes | None = None) -> Axes:
    """Each series' depth or score, with the threshold, and the outliers marked with their names or positions.

    Parameters
    ----------
    detector : a fitted outlier detector, or a vector of depths, to which the boxplot rule is applied.
    names : a name for each series. By default they are the detector's. The first 12 outliers are named.
    title : the title.
    ax : the matplotlib axes to draw in. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
    """
    quantity = "depth"
    if isinstance(detector, OutlierDetector):
        check_is_fitted(detector)
        scores, outliers, threshold = detector.scores_, detector.outliers_, detector.offset_
        names = detector.names_ if names is None else names
        if not hasattr(detector, "depths_"):
            quantity, scores, threshold = "mean distance", -scores, -threshold
    else:
        scores = np.asarray(detector, dtype=np.float64)
        if scores.ndim != 1 or not scores.size or not np.isfinite(scores).all():
            raise ValueError("expected a fitted outlier detector, or a vector with a finite depth for each series")
        order = np.argsort(scores, kind="stable")
        count, threshold = boxplot_cut(scores[order])
        outliers = order[:count]
    names = style.names_of(names, len(scores))
    ax = style.axes(ax)
    ax.scatter(np.arange(len(scores)), scores, s=18 if len(scores) < 500 else 5, color=style.colours(1)[0])
    flagged = ax.scatter(outliers, scores[outliers], s=30, color=style.ALERT, marker="D")
    line = ax.axhline(threshold, color=style.GREY, linestyle="--", linewidth=1)
    ax.set(xlabel="series", ylabel=quantity)
    ax.locator_params(axis="x", integer=True)
    style.legend(ax, [flagged, line], [f"outliers ({len(outliers)})", "threshold"])
    named = outliers[:MOST_NAMED]
    texts = [names[i] if names else str(i) for i in named]
    name_points(style.titled(ax, title), np.column_stack([named, scores[named]]), texts, ["black"] * len(named), 8)
    return ax
