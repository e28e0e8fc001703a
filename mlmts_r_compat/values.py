"""R's return values: the `dist` object, the matrix with column names, and lists."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from mlmts_c._utils import checks
from mlmts_c._utils.types import Floats
from mlmts_c.collection import as_numbers

PRINTED_SERIES = 20


class Dist(NDArrayOperatorsMixin):
    """R's `dist` object, which holds the distance of every pair of series.

    SciPy takes it as a condensed matrix, and `as_matrix` gives the square one. It prints as a lower triangle, as in R.

    Parameters
    ----------
    values : the condensed vector of distances.
    n : the number of series.
    labels : the names of the series, or None.

    Attributes
    ----------
    values, n, labels : the parameters of the same names.
    size : the number of distances, as in NumPy. R's attribute Size is `n`.
    """

    def __init__(self, values: Floats, n: int, labels: Sequence[str] | None = None) -> None:
        self.values, self.n, self.labels = values, n, labels

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        array = np.asarray(self.values, dtype=dtype)
        return array.copy() if copy else array

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **kwargs: Any) -> Any:
        """As in R, arithmetic on a dist gives a dist."""

        def plain(items: Any) -> tuple[Any, ...]:
            return tuple(item.values if isinstance(item, Dist) else item for item in items)

        if "out" in kwargs:
            kwargs["out"] = plain(kwargs["out"])
        result = getattr(ufunc, method)(*plain(inputs), **kwargs)
        same = isinstance(result, np.ndarray) and result.shape == self.values.shape and result.dtype == np.float64
        return Dist(result, self.n, self.labels) if same else result

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "values":
            raise AttributeError(name)
        return getattr(self.values, name)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, key: Any) -> Any:
        return self.values[key]

    def __repr__(self) -> str:
        if self.n < 2:
            return "dist(0)"
        shown = min(self.n, PRINTED_SERIES)
        labels = self.labels or [str(i) for i in range(shown)]
        table = [["", *labels[: shown - 1]]]
        for i in range(1, shown):
            row = (self.values[j * (2 * self.n - j - 3) // 2 + i - 1] for j in range(i))
            table.append([labels[i], *(f"{value:.7g}" for value in row)])
        widths = [max(len(row[j]) for row in table if j < len(row)) for j in range(shown)]
        lines = [" ".join(cell.rjust(width) for cell, width in zip(row, widths, strict=False)) for row in table]
        if shown < self.n:
            lines.append(f"[{self.n - shown} more series; as_matrix() gives all]")
        return "\n".join(lines)


def as_matrix(D: Any) -> Floats:
    """R's `as.matrix` for distances.

    Parameters
    ----------
    D : a `Dist` or a condensed vector. A square matrix is returned as it is.

    Returns
    -------
    The square matrix of distances, as a NumPy array.
    """
    from scipy.spatial.distance import squareform

    values = np.asarray(D, dtype=np.float64)
    return values if values.ndim == 2 else squareform(values, checks=False)


def as_dist(m: Any) -> Dist:
    """R's `as.dist`: the lower triangle of a square matrix, with a data frame's row names. A Dist stays as it is.

    Parameters
    ----------
    m : a square matrix, a Dist, or a condensed vector as `mlmts_c.pdist` returns it

    Returns
    -------
    A `Dist`.

    >>> np.asarray(as_dist([[0, 9, 9], [1, 0, 9], [2, 3, 0]]))
    array([1., 2., 3.])
    """
    from scipy.spatial.distance import squareform

    if isinstance(m, Dist):
        return m
    values = np.array(as_numbers(m, "m"), dtype=np.float64)
    if values.ndim == 2 and len(values) == values.shape[1]:
        return Dist(squareform(values.T, checks=False), len(values), row_names(m))
    n = (1 + math.isqrt(1 + 8 * values.size)) // 2
    if values.shape != (n * (n - 1) // 2,):
        raise ValueError(f"distances are a square matrix or a condensed vector, but their shape is {values.shape}")
    return Dist(values, n)


def row_names(table: Any) -> list[str] | None:
    """Those of a data frame whose rows are named by text."""
    index = getattr(table, "index", None) if hasattr(table, "columns") else None
    return list(index) if index is not None and all(isinstance(name, str) for name in index) else None


class NamedColumns(np.ndarray):
    """A matrix with R's column names: ``F[:, "Mean"]`` is the first column of that name. What is made of it is plain.

    Attributes
    ----------
    colnames : the names, which may repeat
    """

    colnames: tuple[str, ...] | None = None

    def __new__(cls, values: Floats, colnames: Sequence[str]) -> NamedColumns:
        matrix = np.asarray(values).view(cls)
        matrix.colnames = tuple(colnames)
        return matrix

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, tuple) and len(key) == 2 and self.colnames and np.asarray(key[1]).dtype.kind == "U":
            names = np.asarray(key[1])
            found = [self.colnames.index(checks.choice("column", name, self.colnames)) for name in names.flat]
            key = (key[0], found if names.ndim else found[0])
        return np.asarray(self)[key]

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return np.asarray(array)[()]

    def __reduce_ex__(self, protocol: Any) -> Any:
        plain = np.asarray(self)
        return (NamedColumns, (plain, self.colnames)) if self.colnames else plain.__reduce_ex__(protocol)


class SeriesList(list[Floats]):
    """A list of series that also takes a vector of 0-based positions, or a mask: ``data[[0, 1, 2, 64]]``."""

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return SeriesList(super().__getitem__(key))
        if isinstance(key, tuple) or not np.ndim(key):
            return super().__getitem__(key)
        return SeriesList(self[i] for i in np.arange(len(self))[key])


class RList(dict[str, Any]):
    """R's named list: `result.U` and `result["U"]` are the same. In a key, a dot may stand for an underscore."""

    def __missing__(self, name: str) -> Any:
        if isinstance(name, str) and (spelt := name.replace(".", "_")) in self:
            return self[spelt]
        raise KeyError(name)

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"no element {name!r}; there are {', '.join(self)}") from None

    def __dir__(self) -> list[str]:
        return list(self)
