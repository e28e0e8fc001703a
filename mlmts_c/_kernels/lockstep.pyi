from typing import Any, Literal

from mlmts_c._utils.types import Floats, Floats32

def reduce_rows(
    a: Floats,
    b: Floats,
    out: Floats,
    reduction: Literal[
        "squares", "absolutes", "largest", "common_squares", "common_absolutes", "common_largest", "products", "gaps"
    ],
    *,
    upper: bool = False,
    accumulate: bool = False,
    root: bool = False,
) -> None: ...
def reduce_rows_float32(
    a: Floats32, b: Floats32, out: Floats32, reduction: str, *, upper: bool = False, root: bool = False
) -> None: ...
def p_norms(a: Floats, b: Floats, out: Floats, p: float, *, upper: bool = False, common: bool = False) -> None: ...
def scale_up(a: Any, b: Any, out: Floats, factors: Floats, *, upper: bool = False) -> None: ...
