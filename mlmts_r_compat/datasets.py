"""R's 34 datasets, under R's names. The 23 that R only points to come from the UEA archive."""

from __future__ import annotations

from functools import cache, cached_property
from typing import Any

from mlmts_c._utils import checks
from mlmts_c._utils.labels import by_first_appearance, encode
from mlmts_c.datasets import load_dataset
from mlmts_c.datasets.catalog import CATALOG
from mlmts_r_compat.values import RList, SeriesList

_ALL = slice(None)
_RENAMED = {
    "ArticularlyWordRecognition": ("ArticularyWordRecognition", _ALL),
    "Phoneme": ("PhonemeSpectra", _ALL),
    "DuckDuckGeese_1": ("DuckDuckGeese", slice(50)),
    "DuckDuckGeese_2": ("DuckDuckGeese", slice(50, None)),
    "EigenWorms_1": ("EigenWorms", slice(130)),
    "EigenWorms_2": ("EigenWorms", slice(130, None)),
    "PEMS_SF_1": ("PEMS-SF", slice(220)),
    "PEMS_SF_2": ("PEMS-SF", slice(220, None)),
}
_NOT_IN_R = {"FaceDetection", "InsectWingbeat", *(native for native, _ in _RENAMED.values())}
_SOURCES = {name: (name, _ALL) for name in CATALOG if name not in _NOT_IN_R} | _RENAMED
NAMES = tuple(sorted(_SOURCES))


class Dataset:
    """One of R's datasets, such as ``mlmts_r_compat.BasicMotions``.

    The file is read, and downloaded if necessary, when `data` or `classes` is first used. `docs/datasets.md` lists the
    names.

    Parameters
    ----------
    name : the dataset's name in R.
    """

    def __init__(self, name: str) -> None:
        self.name = name

    @property
    def data(self) -> SeriesList:
        """A list of (time, channel) matrices, those for training first. It takes a vector of positions too."""
        return self["data"]

    @property
    def classes(self) -> Any:
        """The labels, numbered from 1; for FinancialData, the tickers."""
        return self["classes"]

    def __getitem__(self, key: str) -> Any:
        return self._contents[key]

    def __repr__(self) -> str:
        return f"<R's dataset {self.name}, with .data and .classes>"

    @cached_property
    def _contents(self) -> RList:
        native, part = _SOURCES[self.name]
        X, y = load_dataset(native)
        if CATALOG[native].n_classes and y is not None:
            y = _numbered(y)
        return RList(data=SeriesList(X[part]), classes=y if y is None else y[part])


@cache
def load(name: str) -> Dataset:
    """The dataset that R calls `name`.

    >>> len(load("SyntheticData1").data)
    60
    """
    return Dataset(checks.choice("dataset", name, NAMES))


def _numbered(labels: Any) -> Any:
    """Labels as 1..K: numbers in increasing order, and words in order of first appearance, as in R's BasicMotions."""
    return (encode(labels, len(labels))[1] if labels.dtype.kind in "fiu" else by_first_appearance(labels)[0]) + 1
