"""Names beside points, placed so that they do not cover each other."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from mlmts_c._utils.types import Floats
from mlmts_c.plot import style

RADII = 4 * 1.3 ** np.arange(17)  # how far a name may lie from its point, in printer's points
ANGLES = np.radians([0, 180, 90, 270, 45, 135, 315, 225, 22, 158, 338, 202, 68, 112, 292, 248])
LINKED_FROM = 7  # a name that lies further away gets a line to its point


def name_points(ax: Axes, points: Floats, names: Sequence[str], colours: Sequence[Any], size: float = 7) -> None:
    """Put each name in the nearest free place. Call it last, since the places depend on the layout of the figure."""
    figure: Any = ax.figure.figure  # the whole figure, if the axes are in a subfigure
    figure.draw_without_rendering()
    scale = 72 / figure.dpi
    places, (low, high) = ax.transData.transform(points) * scale, ax.bbox.get_points() * scale
    directions = np.tile(np.column_stack([np.cos(ANGLES), np.sin(ANGLES)]), (len(RADII), 1))
    radii = RADII.repeat(len(ANGLES))
    centres, halves = places, np.full_like(places, 2.0)  # of the boxes that are taken: first the points themselves
    crowding = (np.abs(places[:, None] - places).max(axis=2) < 25).sum(axis=1)
    look: dict[str, Any] = {"textcoords": "offset points", "fontsize": size, "ha": "center", "va": "center"}
    link = {"arrowstyle": "-", "linewidth": 0.3, "color": style.GREY, "shrinkA": 0, "shrinkB": 2}
    for i in np.argsort(-crowding, kind="stable"):
        label = ax.text(0, 0, names[i], fontsize=size)
        half = np.array(label.get_window_extent().size) * scale / 2 + 0.5
        label.remove()
        offsets = directions * radii[:, None] + directions / np.abs(directions).max(axis=1, keepdims=True) * half
        tried = places[i] + offsets
        overlap = np.maximum(half + halves - np.abs(tried[:, None] - centres), 0).prod(axis=2).sum(axis=1)
        outside = np.maximum(np.maximum(low - tried + half, tried + half - high), 0) @ (2 * half[::-1])
        best = int(np.argmin(overlap + outside))
        centres, halves = np.vstack([centres, tried[best]]), np.vstack([halves, half])
        arrow = link if radii[best] > LINKED_FROM else None
        label = ax.annotate(names[i], points[i], offsets[best], color=colours[i], arrowprops=arrow, **look)
        label.set_in_layout(False)
