"""The spatial weighted matrix distance, on variable-based principal components."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from mlmts_c._numerics.linalg import principal_axes
from mlmts_c._utils import checks
from mlmts_c._utils.memory import Copies, require_memory
from mlmts_c._utils.threads import thread_map
from mlmts_c._utils.types import Floats
from mlmts_c.collection import Collection
from mlmts_c.measures.invariances import invariant_to
from mlmts_c.measures.projection import Projection, as_rows, coordinates, share_of_variance

THREADED_VALUES = 100_000  # in a smaller collection, starting threads costs more than it saves


@dataclass
class SWMD(Projection):
    """A Gaussian-weighted distance between series that are reduced channel by channel, by the collection's PCA.

    Each channel has its own principal axes in time, each with its largest entry positive. A series becomes the p x d
    matrix Y of its scores, where p is the smallest count with which a channel reaches `var_rate`; a channel that is the
    same in all series does not affect p, and scores 0. With E = Y − Y′ and σ = 1 − 1/p,

        D² = Σ E[a, b] E[a′, b′] exp(−((a − a′)² + (b − b′)²) / 2σ²) / 2πσ²

    This is He and Tan's spatial weighted matrix distance, in eqs. (44) to (50) of López-Oriona and Vilar (2023). For
    p = 1, where that is not defined, D = ‖E‖. Neighbouring channels are coupled, so their order matters. The features
    are Y by columns.

    Parameters
    ----------
    var_rate : the share of a channel's variance across the series. 1 keeps the numerical rank.

    Examples
    --------
    >>> from mlmts_c import distance
    >>> round(distance([[0, 1], [1, 3], [3, 4], [2, 0]], [[1, 0], [0, 1], [2, 4], [5, 2]], "swmd"), 7)
    4.5825757
    """

    var_rate: float = 0.9

    peak_copies = Copies(series=3)
    name = "swmd"
    invariances = invariant_to("offset")
    degree = 1

    def __post_init__(self) -> None:
        self.var_rate = checks.number("var_rate", self.var_rate, 0, 1)

    def feature_names(self, channels: list[str]) -> list[str]:
        return [f"{channel}_pc{a}" for channel in channels for a in range(self.axes_.shape[1])]

    def project(self, batch: Floats) -> Floats:
        return np.stack([coordinates(batch[:, j], axes) for j, axes in enumerate(self.axes_)], axis=1)

    def weigh(self, scores: Floats) -> Floats:
        """Points whose Euclidean distance is D, from (series, channel, component) scores."""
        n, d, p = scores.shape
        if p > 1:
            scores = self.channel_root_ @ coordinates(scores.reshape(-1, p), self.component_root_).reshape(n, d, p)
        return scores.reshape(n, -1)

    def _channel_axes(self, rows: Floats) -> Floats:
        """The leading axes, as columns, of one channel's (series, time) deviations."""
        return principal_axes(rows, share_of_variance(self.var_rate))[1]

    def _fit_axes(self, deviations: Floats) -> None:
        self._keep_axes(deviations.transpose(1, 0, 2))

    def _keep_axes(self, channels: Floats) -> None:
        each = list((thread_map if channels.size > THREADED_VALUES else map)(self._channel_axes, channels))
        p = min((axes.shape[1] for axes in each if axes.size), default=1)
        self.axes_ = np.stack([as_rows(axes, p) for axes in each])
        if p > 1:
            sigma = 1 - 1 / p
            self.component_root_ = _kernel_root(p, sigma)
            self.channel_root_ = _kernel_root(len(each), sigma) / (sigma * math.sqrt(2 * math.pi))

    def _represent(self, X: Collection) -> Floats:
        return self.weigh(super()._represent(X))


def _kernel_root(size: int, sigma: float) -> Floats:
    """The upper Cholesky factor of the Gaussian kernel on 0, …, size − 1, whose condition number stays below 70."""
    require_memory(32 * size * size, f"weighing {size:,} channels or components", "use fewer channels")
    lags = np.abs(np.subtract.outer(np.arange(size), np.arange(size)))
    weights = np.exp(-0.5 * (np.arange(size) / sigma) ** 2)
    weights[weights < 1e-30] = 0  # or the factorisation would crawl through subnormal numbers
    return np.ascontiguousarray(np.linalg.cholesky(weights[lags]).T)
