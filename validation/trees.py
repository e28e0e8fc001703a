"""The common form of both languages' results, and the comparison of two of them.

A tree is None, an array of floats or of text, a list of trees, or a dict of trees.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from mlmts_c import Collection

Tree = Any


@dataclasses.dataclass(frozen=True)
class Stopped:
    """The call ended in an error."""

    message: str


class Mismatch(Exception):
    """Two results differ. `error` is their relative difference, where they have one."""

    def __init__(self, message: str, error: float = np.inf) -> None:
        super().__init__(message)
        self.error = error


def as_tree(value: Any) -> Tree:
    if value is None:
        return None
    if isinstance(value, Mapping):
        return {str(name): as_tree(item) for name, item in value.items()}
    if isinstance(value, (list, tuple, Collection)) and not all(map(np.isscalar, value)):
        return [as_tree(item) for item in value]
    array = np.atleast_1d(np.asarray(value))
    return array.astype(np.float64 if array.dtype.kind in "fiub" else str)


@dataclasses.dataclass(frozen=True)
class Tolerance:
    """An entry passes within ``rtol * scale + atol``, where scale is R's largest magnitude (in the entry's column)."""

    rtol: Any
    atol: Any = 0.0
    by_column: bool = True
    up_to_sign: bool = False

    def error(self, ours: Tree, theirs: Tree, where: str = "the result") -> float:
        """The largest difference as a share of its scale. Raises Mismatch beyond the tolerance."""
        if isinstance(theirs, np.ndarray) and isinstance(ours, np.ndarray):
            return self._array_error(ours, theirs, where)
        if isinstance(theirs, list) and isinstance(ours, np.ndarray) and ours.ndim == 3:
            ours = list(ours)
        if _outline(ours) != _outline(theirs):
            raise Mismatch(f"{where} is {_outline(ours)}, but R's is {_outline(theirs)}")
        keys = theirs if isinstance(theirs, dict) else range(len(theirs or ()))
        return max((self.error(ours[key], theirs[key], f"{where}[{key!r}]") for key in keys), default=0.0)

    def _array_error(self, ours: Any, theirs: Any, where: str) -> float:
        if ours.shape != theirs.shape and not (ours.size == theirs.size <= 1):
            raise Mismatch(f"{where} is {_outline(ours)}, but R's is {_outline(theirs)}")
        ours = ours.reshape(theirs.shape)
        if "U" in (ours.dtype.kind, theirs.dtype.kind):
            _require(_as_text(ours) == _as_text(theirs), ours, theirs, where)
            return 0.0
        finite = np.isfinite(theirs) & np.isfinite(ours)
        _require(finite | (ours == theirs) | (np.isnan(ours) & np.isnan(theirs)), ours, theirs, where)
        a, b = np.where(finite, ours, 0), np.where(finite, theirs, 0)
        if self.up_to_sign:
            a = np.where(np.abs(a + b).sum(axis=0) < np.abs(a - b).sum(axis=0), -a, a)
        scale = np.abs(b).max(axis=0 if self.by_column and b.ndim == 2 else None, initial=0)
        difference = np.abs(a - b)
        significant = scale > np.asarray(self.atol)  # a column of rounding noise has no relative error
        error = float(np.where(significant, difference / np.where(significant, scale, 1), 0).max(initial=0))
        _require(difference <= np.asarray(self.rtol) * scale + np.asarray(self.atol), a, b, where, error)
        return error


def _require(agrees: Any, ours: Any, theirs: Any, where: str, error: float = np.inf) -> None:
    if not agrees.all():
        first = tuple(np.argwhere(~agrees)[0].tolist())
        raise Mismatch(
            f"{where} differs in {(~agrees).sum()} of {agrees.size} entries, first at {list(first)}: "
            f"{ours[first].item()!r} against R's {theirs[first].item()!r}",
            error,
        )


def _as_text(array: Any) -> Any:
    """A factor of R's holds its numbers as text."""
    return array if array.dtype.kind == "U" else np.char.mod("%.15g", array)


def _outline(tree: Tree) -> str:
    if isinstance(tree, dict):
        return f"a list of {', '.join(sorted(tree))}"
    if isinstance(tree, list):
        return f"a list of {len(tree)}"
    return "nothing" if tree is None else f"an array of shape {tree.shape}"
