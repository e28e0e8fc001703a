from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mlmts_c._utils.types import Floats, Floats32, PackedSeries

def round_series(X: PackedSeries, origin: Floats, measured: NDArray[np.bool_]) -> tuple[Floats32, Floats32]: ...
def doubtful_entries(
    distances: Floats32, a: Sequence[Floats32], b: Sequence[Floats32], least: float, upper: bool
) -> NDArray[np.bool_] | None: ...
