from mlmts_c.arrays import Floats, Ints
from mlmts_c.collection import Collection

def hwl_statistics(
    X: Collection,
    window: int,
    period: int,
    *,
    constant_tolerance: float,
    span_tolerance: float,
    predictable: float,
    divergence_from_zero: bool,
    undefined: float,
) -> Floats: ...
def www_statistics(
    X: Collection,
    weights: Floats,
    weight_starts: Ints,
    lags: int,
    *,
    period_after_transform: bool = False,
    penalty_by_brent: bool = False,
    skip_zero_sums: bool = False,
    chaos_by_spacing: bool = False,
) -> Floats: ...
def zagorecki_width(n_channels: int) -> int: ...
def zagorecki_statistics(
    X: Collection, *, centred_rank_test: bool, undefined: float, bandwidth: int = 0, frequencies: int = 0
) -> Floats: ...
