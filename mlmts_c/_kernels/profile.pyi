from typing import Any

from mlmts_c._utils.types import Floats, Ints

class Windows:
    def __init__(self, values: Floats, length: int, first: int = 0) -> None: ...

class Neighbors:
    keys: Floats
    positions: Ints
    def __init__(self, count: int, sizes: int, k: int, avoided: Ints | None = None) -> None: ...

def join_tiles(
    rows: Windows,
    columns: Windows,
    of_rows: Neighbors,
    of_columns: Neighbors | None,
    normalize: bool,
    subset: int,
    exclusion: int,
    tiles: Ints,
) -> None: ...
def score_neighbors(
    rows: Windows, columns: Windows, of_rows: Neighbors, normalize: bool, subset: int
) -> tuple[Floats, Any]: ...
def squared_distances(rows: Windows, columns: Windows, normalize: bool, starts: Ints, positions: Ints) -> Floats: ...
