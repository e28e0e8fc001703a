from mlmts_c._utils.types import Floats, Ints

def find_steps(
    x: Floats, intervals: Ints, margin: int, period: int, rounding: float, logarithm: bool, allowance: float
) -> tuple[Ints, Floats]: ...
