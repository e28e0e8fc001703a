"""Imports point down the layers of docs/architecture.md only."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FLOORS = [
    "_kernels arrays checks lazy progress threads",
    "collection labels tables",
    "linalg autocovariance autoregression common_pca fuzzy",
    "measures",
    "pairwise depth",
    "estimator named_rows scaling",
    "preprocessing feature_transformer",
    "classify cluster forecast outliers",
    "cycles",
    "io",
    "datasets plot",
    "__init__",
    "cli __main__",
]
FLOOR = {name: height for height, names in enumerate(FLOORS) for name in names.split()}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}".split(".") for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)


@pytest.mark.parametrize("path", sorted((ROOT / "mlmts_c").rglob("*.py")), ids=lambda path: str(path.relative_to(ROOT)))
def test_imports_point_down(path):
    own = FLOOR[path.relative_to(ROOT / "mlmts_c").parts[0].removesuffix(".py")]
    for package, *rest in imports(path):
        assert package not in ("mlmts_r_compat", "validation", "tests")
        if package == "mlmts_c":
            assert FLOOR.get(rest[0] if rest else "", FLOOR["__init__"]) <= own, rest
