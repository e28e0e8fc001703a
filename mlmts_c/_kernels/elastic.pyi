from collections.abc import Sequence

from mlmts_c._utils.types import Floats, Floats32, Ints, PackedSeries

RULES: tuple[str, ...]
COSTS: tuple[str, ...]

class Recurrence:
    def __init__(
        self,
        a: PackedSeries,
        b: PackedSeries,
        *,
        rule: str,
        cost: str,
        parts: int,
        coordinates: int,
        window: tuple[str | None, float, float],
        alpha: float = 0,
        beta: float = 0,
        diameter: float = 1,
        weights: Floats | None = None,
        norm: str | None = None,
        normalize: bool = False,
        root: bool = False,
        open_begin: bool = False,
        open_end: bool = False,
        moves: Sequence[tuple[int, int, Sequence[tuple[float, int, int]]]] = (),
        coarse_radius: int = -1,
        a_factors: Floats | None = None,
        b_factors: Floats | None = None,
        matrix: Floats | None = None,
    ) -> None: ...
    def fill(
        self, out: Floats, upper: bool = False, nearest: Floats | None = None, column_limits: Floats | None = None
    ) -> None: ...
    def between(self, x: Floats, y: Floats, smallest: float, largest: float) -> float: ...
    def paths(self) -> tuple[list[Ints], float]: ...
    def pairs(self, gradients: Floats | None = None) -> Floats: ...
    def fill_float32(self, a: Floats32, b: Floats32, out: Floats, upper: bool, *limits: Floats) -> None: ...
    def warp_onto(self, members: PackedSeries) -> tuple[Floats, Floats, Floats]: ...
