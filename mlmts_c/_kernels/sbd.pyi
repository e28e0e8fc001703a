import numpy as np
from numpy.typing import NDArray

from mlmts_c.arrays import Floats, Ints
from mlmts_c.collection import Collection

def unit_norm(collection: Collection, independent: bool, out: Floats) -> NDArray[np.bool_]: ...
def shape_distances(
    a: Floats,
    a_lengths: Ints,
    a_zero: NDArray[np.bool_],
    b: Floats,
    b_lengths: Ints,
    b_zero: NDArray[np.bool_],
    upper: bool = False,
    lags: Ints | None = None,
) -> Floats: ...
