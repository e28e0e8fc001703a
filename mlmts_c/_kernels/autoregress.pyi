import numpy as np
from numpy.typing import NDArray

from mlmts_c._utils.types import Floats, Ints, PackedSeries

def autoregress(
    X: PackedSeries,
    origins: Floats,
    lag: int,
    tolerance: float,
    out: Floats,
    skipped: NDArray[np.bool_] | None = None,
    stops: Ints | None = None,
    covariances: Floats | None = None,
) -> None: ...
def recursion(paths: Floats, first: int, models: Ints, places: Ints, coefficients: Floats) -> None: ...
def group_ridge(
    grams: Floats,
    moments: Floats,
    totals: Floats,
    rows: int,
    groups: Ints,
    weights: Floats,
    bars: Floats,
    negative: NDArray[np.bool_],
) -> tuple[Floats, Floats]: ...
