"""The two-dimensional singular value decomposition."""

from __future__ import annotations

from dataclasses import dataclass

from mlmts_c._numerics.linalg import principal_axes
from mlmts_c._utils import checks
from mlmts_c._utils.memory import Copies
from mlmts_c._utils.types import Floats
from mlmts_c.measures.euclidean import sum_of_norms
from mlmts_c.measures.invariances import OF_DIFFERENCES
from mlmts_c.measures.projection import Projection, as_rows, coordinates, share_of_variance


@dataclass
class SVD2D(Projection):
    """The distance between series reduced in time and in channels at once, by the collection's 2DSVD.

    Let C_i be the deviation of series i from the collection's mean series. U holds the leading eigenvectors of Σ C_i
    C_iᵀ and V those of Σ C_iᵀ C_i. A series becomes M = UᵀXV, and D = Σ_b ‖M[:, b] − M′[:, b]‖ for two such matrices
    (Weng and Shen, 2008; eqs. (37) to (39) of López-Oriona and Vilar, 2023). The features are M by columns.

    Parameters
    ----------
    var_u, var_v : the shares of the variance that U (time) and V (channels) keep. 1 keeps the numerical rank.

    Examples
    --------
    >>> from mlmts_c import distance
    >>> round(distance([[0, 1], [1, 3], [3, 4], [2, 0]], [[1, 0], [0, 1], [2, 4], [5, 2]], "2dsvd"), 7)
    6.0301154
    """

    var_u: float = 0.9
    var_v: float = 0.9

    peak_copies = Copies(series=3.5)
    name = "2dsvd"
    invariances = OF_DIFFERENCES
    degree = 1

    def __post_init__(self) -> None:
        self.var_u = checks.number("var_u", self.var_u, 0, 1)
        self.var_v = checks.number("var_v", self.var_v, 0, 1)

    def feature_names(self, channels: list[str]) -> list[str]:
        return [f"u{a}_v{b}" for b in range(len(self.channel_axes_)) for a in range(len(self.time_axes_))]

    def project(self, batch: Floats) -> Floats:
        n, d, length = batch.shape
        return self.channel_axes_ @ coordinates(batch.reshape(-1, length), self.time_axes_).reshape(n, d, -1)

    def compare(self, a: Floats, b: Floats, out: Floats, upper: bool) -> None:
        sum_of_norms(a, b, out, upper)

    def _fit_axes(self, deviations: Floats) -> None:
        _, d, length = deviations.shape
        by_channel = deviations.transpose(1, 0, 2).reshape(d, -1).T
        self.time_axes_ = as_rows(principal_axes(deviations.reshape(-1, length), share_of_variance(self.var_u))[1])
        self.channel_axes_ = as_rows(principal_axes(by_channel, share_of_variance(self.var_v))[1])
