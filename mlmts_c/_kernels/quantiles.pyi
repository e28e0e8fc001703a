from typing import Any

from mlmts_c.arrays import Floats, Ints
from mlmts_c.collection import Collection

def indicator_covariances(X: Collection, thresholds: Floats, max_lag: int, out: Floats) -> None: ...
def periodogram_sums(
    left: Any, right: Any, length: int, first: Ints, last: Ints, scales: Floats, part: str, out: Floats
) -> None: ...
