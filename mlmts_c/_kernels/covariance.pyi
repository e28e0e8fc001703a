from mlmts_c.arrays import Floats, Ints
from mlmts_c.collection import Collection

def mean_covariances(X: Collection, bounds: Ints, out: Floats, means: Floats | None = None) -> None: ...
