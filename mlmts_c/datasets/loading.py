"""From a dataset's name to its series and labels."""

from __future__ import annotations

import os
import warnings
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import numpy as np

from mlmts_c._utils import checks
from mlmts_c.collection import Collection, concatenated
from mlmts_c.datasets.catalog import CATALOG, GENERATED, RDATA_SHA256, DatasetInfo, ts_files


class DatasetNotFoundError(FileNotFoundError):
    """A dataset's files are not on this machine, and were not downloaded. The message says where to put them."""


def load_dataset(name: str, split: str | None = None, *, download: bool = True) -> tuple[Collection, Any]:
    """Load the series and labels of a named dataset, and download it if necessary.

    The two synthetic datasets are generated. The others are looked for in the folder that the environment variable
    MLMTS_DATA names, and then in the cache, which a download fills. `docs/datasets.md` lists them all.

    Parameters
    ----------
    name : a name from `list_datasets`, such as "BasicMotions".
    split : "train" or "test". By default all series are returned, with the training series first.
    download : if False, a dataset that is not on this machine raises a `DatasetNotFoundError`.

    Returns
    -------
    The series as a `Collection`, and an array of their labels.

    >>> X, y = load_dataset("SyntheticData1")
    >>> X
    <Collection: 60 series, length 400, 2 channel(s)>
    """
    info = CATALOG[checks.choice("dataset", name, CATALOG)]
    if split is not None:
        checks.choice("split", split, ("train", "test"))
        if info.n_train is None:
            raise ValueError(f"{name} has no training and test parts; leave `split` out")
    if name in GENERATED:
        from mlmts_c.datasets.processes import make_synthetic

        return make_synthetic(outliers=name == "SyntheticData2")

    if files := _own_files(name):
        from mlmts_c.io import read

        parts = [read(file) for file in _holding(split, files)]
    else:
        files, parts = _from_cache(name, split, download)
    if len(files) == 2:
        return _joined(parts) if split is None else parts[0]
    X, y = parts[0]
    if info.n_classes is None and y is not None:  # FinancialData's labels are its series' names
        X = Collection(X.values, X.offsets, y.astype(str).tolist(), X.channel_names)
    if split is None:
        return X, y
    if len(X) != info.n_series or y is None:
        raise ValueError(f"{files[0]} does not hold the {info.n_series} labelled series of {name}, so it has no split")
    part = slice(info.n_train) if split == "train" else slice(info.n_train, None)
    return X[part], y[part]


def list_datasets() -> list[dict[str, Any]]:
    """List the datasets that `load_dataset` knows.

    Returns
    -------
    A list with a dict for each dataset. Its keys are "name", "series", "train" (the number of training series),
    "length", "channels", "classes" and "source". The source is "generated", "on disk" or "download".

    >>> list_datasets()[0]["name"]
    'SyntheticData1'
    """
    return [_row(name, info) for name, info in CATALOG.items()]


def cache_folder() -> Path:
    """Find the folder where downloaded datasets are kept.

    Returns
    -------
    The path that the environment variable MLMTS_CACHE names, or else a folder in the system's place for caches.
    """
    from pooch import os_cache

    return Path(os.environ.get("MLMTS_CACHE") or os_cache("mlmts")).expanduser()


def _row(name: str, info: DatasetInfo) -> dict[str, Any]:
    on_disk = _own_files(name) or _files_in(cache_folder(), name)
    return {
        "name": name,
        "series": info.n_series,
        "train": info.n_train,
        "length": info.length,
        "channels": info.n_channels,
        "classes": info.n_classes,
        "source": "generated" if name in GENERATED else "on disk" if on_disk else "download",
    }


def _own_files(name: str) -> list[Path]:
    own = os.environ.get("MLMTS_DATA")
    return _files_in(Path(own).expanduser(), name) if own else []


def _holding(split: str | None, files: list[Path]) -> list[Path]:
    return [files[split == "test"]] if split and len(files) == 2 else files


def _from_cache(name: str, split: str | None, download: bool) -> tuple[list[Path], list[tuple[Collection, Any]]]:
    """The cached files and what they hold. One that is not the dataset is set aside, and the dataset fetched anew."""
    from mlmts_c.datasets.contents import WrongDatasetError, read_checked

    cache = cache_folder()
    while files := _files_in(cache, name):
        try:
            return files, [read_checked(name, file) for file in _holding(split, files)]
        except WrongDatasetError as error:
            if not download:
                raise DatasetNotFoundError(f"in {cache}, {error}. Allow a download, or replace the file") from None
            aside = mkdtemp(prefix=f"rejected-{name}-", dir=cache)
            for file in files:
                file.replace(Path(aside, file.name))
            warnings.warn(f"the cached {error}; it was moved to {aside}", stacklevel=3)
    files = _download(name, download)
    return files, [read_checked(name, file) for file in _holding(split, files)]


def _files_in(folder: Path, name: str) -> list[Path]:
    """NAME.RData, or the two .ts files, which may be in a subfolder NAME as the archive and aeon keep them."""
    pairs = ([place / file for file in ts_files(name)] for place in (folder, folder / name))
    return next((files for files in ([folder / f"{name}.RData"], *pairs) if all(map(Path.is_file, files))), [])


def _download(name: str, allowed: bool) -> list[Path]:
    cache, problem = cache_folder(), "is not on this machine"
    if allowed:
        from mlmts_c.datasets.download import fetch

        if not (failures := fetch(name, cache)):
            return _files_in(cache, name)
        problem = f"could not be downloaded ({'; '.join(failures)})"
    wanted = [f"{name}.RData (from the data folder of R's mlmts source package)"] * (name in RDATA_SHA256)
    wanted += [f"{' and '.join(ts_files(name))} (from the UEA archive)"] * bool(CATALOG[name].zenodo_record)
    raise DatasetNotFoundError(
        f"{name} {problem}. Put {' or '.join(wanted)} into {cache}, or into a folder named by MLMTS_DATA"
    )


def _joined(parts: list[tuple[Collection, Any]]) -> tuple[Collection, Any]:
    (train, train_labels), (test, test_labels) = parts
    if train.n_channels != test.n_channels:
        raise ValueError(f"the training file has {train.n_channels} channel(s), but the test file {test.n_channels}")
    X = concatenated(train, test)
    return X, None if train_labels is None or test_labels is None else np.concatenate([train_labels, test_labels])
