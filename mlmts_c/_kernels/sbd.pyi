import numpy as np
from numpy.typing import NDArray

from mlmts_c._utils.types import Floats, Ints, PackedSeries

def unit_norm(collection: PackedSeries, independent: bool, out: Floats) -> NDArray[np.bool_]: ...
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

LEAST_SIZE: int

def real_spectra(collection: PackedSeries, out: Floats) -> None: ...
