"""Principal component scores of whole series."""

from __future__ import annotations

from dataclasses import dataclass

from mlmts_c._numerics.linalg import principal_axes
from mlmts_c._utils import checks
from mlmts_c._utils.memory import Copies
from mlmts_c._utils.types import Floats
from mlmts_c.collection import Collection
from mlmts_c.measures.invariances import OF_DIFFERENCES
from mlmts_c.measures.projection import Projection, as_rows, coordinates, share_of_variance


@dataclass
class PCAScores(Projection):
    """The Euclidean distance between whole series' scores on the collection's leading principal components.

    Each series is taken as one point with T·d coordinates, and D = ‖Vᵀ(x − y)‖, where V holds the leading principal
    components of the collection. The scores equal those of scikit-learn's `PCA` on the flattened series, up to the sign
    of each component. The distance is at most "minkowski" with p=2, and equals it within the fitted collection when all
    components are kept.

    Parameters
    ----------
    n_components : how many to keep, or as many as the collection has. By default, enough to reach `var_rate`.
    var_rate : the share of the variance that the components must explain.

    Examples
    --------
    >>> from mlmts_c import features
    >>> features([[0, 0], [3, 4], [6, 8]], "pca_scores").round(12).tolist()
    [[-5.0], [0.0], [5.0]]
    """

    n_components: int | None = None
    var_rate: float = 0.95

    peak_copies = Copies(series=3)
    name = "pca_scores"
    invariances = OF_DIFFERENCES
    degree = 1

    def __post_init__(self) -> None:
        if self.n_components is not None:
            self.n_components = checks.integer("n_components", self.n_components, 1)
        self.var_rate = checks.number("var_rate", self.var_rate, 0, 1)

    def feature_names(self, channels: list[str]) -> list[str]:
        return [f"pc{a}" for a in range(len(self.axes_))]

    def project(self, batch: Floats) -> Floats:
        return coordinates(batch.reshape(len(batch), -1), self.axes_)

    def _fit_axes(self, deviations: Floats) -> None:
        rows, count = deviations.reshape(len(deviations), -1), self.n_components
        self.axes_ = as_rows(principal_axes(rows, (lambda _: count) if count else share_of_variance(self.var_rate))[1])

    def _features(self, X: Collection) -> Floats:
        return self._represent(X)
