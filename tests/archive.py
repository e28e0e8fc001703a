"""Real datasets where this machine has them, and generated files in the UEA archive's format."""

import os
from pathlib import Path

import numpy as np
import pytest
import rdata

import mlmts_c as mts
from mlmts_c.datasets import DatasetNotFoundError
from mlmts_c.datasets.catalog import CATALOG, GENERATED


def real_dataset(name, split=None):
    """The series and labels, from MLMTS_DATA or the cache. The test is skipped if neither has them."""
    try:
        return mts.load_dataset(name, split, download=False)
    except DatasetNotFoundError:
        pytest.skip(f"{name} is not on this machine")


def real_file(name):
    """A file in the folder that MLMTS_DATA names. The test is skipped without it."""
    folder = os.environ.get("MLMTS_DATA")
    if not folder or not Path(folder, name).is_file():
        pytest.skip(f"{name} is not in MLMTS_DATA")
    return Path(folder, name)


def write_archive_file(path, X, y):
    """A .ts file as the archive has them, written without the package's own writer. Float labels are targets."""
    labels = "@targetlabel true" if isinstance(y[0], float) else f"@classLabel true {' '.join(dict.fromkeys(y))}"
    header = [
        "# Generated series",
        f"@problemName {path.stem}",
        "@timeStamps false",
        "@missing false",
        f"@univariate {str(X[0].shape[1] == 1).lower()}",
        f"@equalLength {str(len(set(map(len, X))) == 1).lower()}",
        labels,
        "@data",
    ]
    rows = [":".join([*(",".join(map(str, c)) for c in x.T), str(label)]) for x, label in zip(X, y, strict=True)]
    path.write_text("\n".join([*header, *rows, ""]))
    return path


def write_motions(folder, rng):
    """Stand-ins for BasicMotions' two files, of its shape. Each class has its own level, 3 from the next.

    The first four test series lie at the second class's level, so a nearest neighbour gets 36 of the 40 right.
    """
    classes = np.repeat(range(4), 10)
    y = np.array(["Standing", "Running", "Walking", "Badminton"])[classes].tolist()
    for part, levels in {"TRAIN": classes, "TEST": np.r_[[1] * 4, classes[4:]]}.items():
        X = rng.normal(size=(40, 100, 6)).round(3) + 3 * levels[:, None, None]
        write_archive_file(folder / f"BasicMotions_{part}.ts", X, y)


def write_stand_ins(folder, names, rng):
    """R's files for datasets of one length, with generated series of their shapes. Each class has its own rhythm."""
    for name in set(names) - set(GENERATED):
        info = CATALOG[name]
        kinds = np.arange(info.n_series) % (info.n_classes or 4)
        waves = np.sin(np.outer(kinds + 1, np.linspace(0, 20, info.length)))
        X = waves[:, :, None] + rng.normal(size=(info.n_series, info.length, info.n_channels))
        tickers = np.array(["V", "MA", "KO", *(f"S{i}" for i in range(3, info.n_series))])  # a tutorial names these
        labels = kinds + 1.0 if info.n_classes else tickers
        rdata.write_rda(folder / f"{name}.RData", {name: {"data": list(X), "classes": labels}})
    return folder
