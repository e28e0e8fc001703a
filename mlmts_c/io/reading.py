"""`read`: the one door for files."""

from __future__ import annotations

import errno
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from mlmts_c._utils.errors import Cure, InputError, located
from mlmts_c.collection import Collection
from mlmts_c.inputs import as_collection
from mlmts_c.io.folder import is_one_table, series_files, series_names
from mlmts_c.io.formats import Format, extension_of, format_for, imported
from mlmts_c.tables.labels import as_labels
from mlmts_c.tables.options import COLUMN_OPTIONS, ReadOptions, describe_options

UCR_FILE = re.compile(r"_(TRAIN|TEST)\.tsv(\.\w+)?$")


def read(path: str | os.PathLike[str], **options: Any) -> tuple[Collection, Any]:
    """Read the series in a file or folder, and their labels.

    The extension gives the format: .ts; .RData, .rda or .rds; .npy or .npz; or a table in .csv, .tsv, .txt, .xlsx or
    .parquet. A folder has one file for each series, in a subfolder for each class if there are classes. Most files
    need no option; where one can be read in two ways, the error names the option that settles it. A column is given
    by its name or its position, and False says that there is no such column, or no header.

    Parameters
    ----------
    path : the file or folder.
    {options}

    Returns
    -------
    X : the `Collection`.
    y : an array with each series' label, or None if the file has no labels.
    """
    if not isinstance(path, (str, os.PathLike)):
        raise TypeError(f"read takes the path of a file or folder, not {type(path).__name__}; see as_collection")
    file = Path(path).expanduser()
    if not file.exists():
        raise FileNotFoundError(errno.ENOENT, "no such file or folder", os.fspath(path))
    with located(os.fspath(path), takes_cures=True):
        extension, files = _contents(file, options)
        source = f"a folder of {extension} files" if files else f"{extension} files"
        settings = ReadOptions.of(options, _accepted(extension, files), source)
        return _read_folder(file, files, extension, settings) if files else _read_file(file, extension, settings)


read.__doc__ = read.__doc__ and read.__doc__.format(options=describe_options())


def accepted_options(path: Path, options: Mapping[str, Any]) -> tuple[str, ...]:
    """The names of the options that `read` takes for this file or folder."""
    return _accepted(*_contents(path, options))


def _accepted(extension: str, files: list[Path]) -> tuple[str, ...]:
    if files and extension == ".npy":
        return "layout", "missing", "trailing", "pattern"
    return (*format_for(extension).options, "pattern" if files else "format")


def _contents(path: Path, options: Mapping[str, Any]) -> tuple[str, list[Path]]:
    """The extension that gives the format and, of a folder, the files that hold series."""
    if path.is_dir():
        files = series_files(path, options.get("pattern"))
        return extension_of(files[0]), files
    return f".{str(options['format']).lower().lstrip('.')}" if options.get("format") else extension_of(path), []


def _read_file(path: Path, extension: str, options: ReadOptions) -> tuple[Collection, Any]:
    kind = format_for(extension)
    if kind.series:
        return imported(kind.series)(path, options)
    from mlmts_c.tables.forms import from_table

    table = imported(str(kind.table))(path, options)
    unguided = not options.given().keys() & {*COLUMN_OPTIONS, "series"}
    if unguided and UCR_FILE.search(path.name) and not table.has_header and _begins_with_classes(table):
        options = replace(options, series="rows", label=0)
    return from_table(table, options)


def _begins_with_classes(table: Any) -> bool:
    """As the files of the UCR archive do: with whole numbers, which do not count the rows of a long recording."""
    if len(table.names) < 3 or not table.is_numeric(0):
        return False
    first = table.numbers([0])[:, 0]
    return bool((first == np.rint(first)).all()) and len(np.unique(first)) < max(len(table), len(table.names))


def _read_folder(folder: Path, files: list[Path], extension: str, options: ReadOptions) -> tuple[Collection, Any]:
    if is_one_table(folder, files):
        return imported("parquet.read_parquet")(folder, options, files)
    names, parts = series_names(files), _read_each(folder, files, format_for(extension), options)
    if extension == ".npy":
        series = dict(zip(names, parts, strict=True))
        X, y = as_collection(series, layout=options.layout, missing=options.missing, trailing=options.trailing), None
    else:
        from mlmts_c.tables.forms import from_table
        from mlmts_c.tables.stacking import stacked

        try:
            table, options = stacked(parts, names, [str(file) for file in files], options)
        except InputError as error:
            error.advice += (Cure("if only some of the files are series", pattern=...),)
            raise
        X, y = from_table(table, options)
    classes = {name: file.parent.name for name, file in zip(names, files, strict=True)}
    if y is None and len(files[0].parts) > 1 and options.label is not False:
        # A file that holds several ids gives the series file/id.
        y = as_labels([classes[_file_of(name, classes)] for name in X.names or ()])
    return X, y


def _read_each(folder: Path, files: list[Path], kind: Format, options: ReadOptions) -> list[Any]:
    if kind.tables:
        return imported(kind.tables)(folder, files, options)
    reader, parts = imported(kind.table or "npy.only_array"), []
    for file in files:
        with located(str(file)):
            parts.append(reader(folder / file, options))
    return parts


def _file_of(series: str, files: Mapping[str, str]) -> str:
    while series not in files and "/" in series:
        series = series.rpartition("/")[0]
    return series
