from mlmts_c.arrays import Floats, Ints
from mlmts_c.collection import Collection

_Fits = tuple[Floats, Ints, Floats, Floats, Floats]

def lagged_triangles(X: Collection, order: int, skip: Ints, out: Floats) -> None: ...
def maharaj_statistics(a: _Fits, b: _Fits, order: int, out: Floats, upper: bool) -> None: ...
