"""R's `mts_plot` and `plot_2d_scaling`, on matplotlib with ggplot2's look."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex

from mlmts_c import as_collection
from mlmts_c._numerics.linalg import numerical_rank
from mlmts_c._utils.types import Floats
from mlmts_c.collection import as_numbers
from mlmts_c.plot import style
from mlmts_c.plot.distances import scatter
from mlmts_r_compat.conventions import r_function
from mlmts_r_compat.scaling import principal_coordinates
from mlmts_r_compat.values import RList

MOST_NAMED_CHANNELS = 5
WHITE_UV = np.array([0.1978398, 0.4683363])  # D65
XYZ_TO_RGB = np.array(
    [[3.240479, -1.537150, -0.498535], [-0.969256, 1.875992, 0.041556], [0.055648, -0.204043, 1.057311]]
)


@r_function
def mts_plot(series: Any, title: str = "") -> Any:
    """Draw one series in R's style, with a line for each channel.

    The native function is `plot.series`.

    Parameters
    ----------
    series : a (time, channel) matrix. Time is counted from 1, and a line has a gap at a NaN.
    title : the title of the plot.

    Returns
    -------
    A matplotlib figure. Show it with `pyplot.show`, or save it with its method `savefig`.
    """
    x = _with_gaps(series)
    palette, ax = hues(x.shape[1]), _panel(title)
    for values, colour in zip(x.T, palette, strict=True):
        ax.plot(np.arange(1, len(x) + 1), values, color=colour, linewidth=1.2)
    if len(palette) <= MOST_NAMED_CHANNELS:
        _legend(ax, style.swatches(palette), "UTS")
    return ax.figure


@r_function
def plot_2d_scaling(distance_matrix: Any, cluster_labels: Any = None, title: str = "") -> RList:
    """Draw the series as points in the plane, placed by classical multidimensional scaling of their distances.

    The native function is `plot.scaling`. See `docs/differences-from-r.md` for how R, this function and `mlmts_c`
    differ.

    Parameters
    ----------
    distance_matrix : a `Dist` or a square matrix.
    cluster_labels : a label for each series, which gives its colour. The legend numbers the sorted labels from 1.
    title : the title of the plot.

    Returns
    -------
    An `RList` of the matplotlib figure `plot`, the points `coordinates_2d` and the goodness of fit `gof`.
    """
    found, values = principal_coordinates(distance_matrix, 2, lambda values: numerical_rank(values, len(values)))
    points, kept = np.pad(found, [(0, 0), (0, 2 - found.shape[1])]), values[: found.shape[1]]
    gof = min(1.0, float(kept.sum() / np.abs(values).sum())) if len(kept) else 1.0
    clusters, codes = style.groups(cluster_labels, len(points))
    ax = _panel(title)
    handles = scatter(ax, points, codes, ["blue"] if cluster_labels is None else hues(len(clusters)))
    if cluster_labels is not None:
        _legend(ax, handles, "Cluster")
    return RList(plot=ax.figure, coordinates_2d=points, gof=gof)


def _with_gaps(series: Any) -> Floats:
    """The (time, channel) values. Only plain numbers can have gaps; all else is checked as in any collection."""
    try:
        x = as_numbers(series, "series")
    except (TypeError, ValueError):
        x = None
    if x is None or not (gaps := np.isnan(x)).any():
        return as_collection([series], layout="channels_last").values
    filled = as_collection([np.where(gaps, 0, x)], layout="channels_last").values
    return np.where(gaps.reshape(filled.shape), np.nan, filled)


def hues(n: int) -> list[str]:
    """ggplot2's colours: equally spaced CIELUV hues from 15°, at lightness 65 and chroma 100."""
    angles = np.radians(15 + 360 * np.arange(n) / n)
    u, v = WHITE_UV[:, None] + 100 / (13 * 65) * np.array([np.cos(angles), np.sin(angles)])
    xyz = ((65 + 16) / 116) ** 3 * np.array([9 * u / (4 * v), np.ones(n), (12 - 3 * u - 20 * v) / (4 * v)])
    linear = np.clip(XYZ_TO_RGB @ xyz, 0, 1)
    rgb = np.where(linear > 0.00304, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)
    return [to_hex(colour) for colour in rgb.T]


def _panel(title: str) -> Axes:
    ax = style.axes(None, (7, 5))
    ax.set(facecolor="#ebebeb", axisbelow=True)
    ax.grid(color="white")
    ax.spines[:].set_visible(False)
    return style.titled(ax, title)


def _legend(ax: Axes, handles: list[Any], word: str) -> None:
    entries = [f"{word} {i + 1}" for i in range(len(handles))]
    style.legend(ax, handles, entries, loc="upper center", bbox_to_anchor=(0.5, -0.12), ncols=5)
