import numpy as np
from numpy.typing import NDArray

from mlmts_c.arrays import Floats
from mlmts_c.collection import Collection

def autoregress(
    X: Collection, origins: Floats, lag: int, tolerance: float, out: Floats, skipped: NDArray[np.bool_] | None = None
) -> None: ...
