from mlmts_c.arrays import Floats, Ints

def correlation_peaks(
    a: Floats, a_lengths: Ints, b: Floats, b_lengths: Ints, upper: bool = False, lags: Ints | None = None
) -> Floats: ...
