"""A file, a folder or a dataset's name, as series."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from mlmts_c._utils import checks
from mlmts_c._utils.errors import Cure, InputError
from mlmts_c.cli.errors import UsageError
from mlmts_c.collection import Collection, concatenated
from mlmts_c.datasets.catalog import CATALOG, ts_files
from mlmts_c.tables.options import FIELDS

# New series need not have these columns, and one recording may be compared with a table of many.
DISPENSABLE = {"first": ("series",), "second": ("series", "id", "label", "ignore")}


def has_split(source: str) -> bool:
    return bool(_archive_files(source)) or (is_dataset(source) and CATALOG[source].n_train is not None)


def read_source(
    args: Namespace, source: str, split: str | None, beside: Collection | None = None, own: Any = None
) -> tuple[Collection, Any]:
    """The series and their labels. A second input, or a saved model's, comes `beside` others, with `own` options."""
    options = {name: value for name in FIELDS if (value := getattr(args, name)) is not None}
    if is_dataset(source):
        from mlmts_c.datasets.loading import load_dataset

        options = own if args.model else options
        if options and all(is_dataset(name) for name in (args.input, args.other) if name):
            raise UsageError(f"--{next(iter(options)).replace('_', '-')} is for files, but {source} is a named dataset")
        return load_dataset(source, split)
    if not Path(source).expanduser().exists():
        raise ValueError(f"{source} is no file, folder or dataset{checks.suggestion(source, CATALOG)}")
    if args.align and args.missing in (None, "error"):  # gaps are for the alignment to settle
        options["missing"] = "drop"
    if files := _archive_files(source):
        if args.model:
            options = {name: value for name, value in options.items() if name in own or name == "missing"}
        return _read_archive(files if split is None else [files[split == "test"]], options)
    if split:
        raise UsageError(f"--split is for named datasets, but {source} is a file or folder")
    if beside is None and args.other in (None, source):
        from mlmts_c.io.reading import read

        return read(source, **options)
    return _read_one_of_two(args, source, options, beside, own or {})


def is_dataset(source: str) -> bool:
    """A file or folder of a dataset's name wins over the dataset."""
    return source in CATALOG and not Path(source).exists()


def _archive_files(source: str) -> list[Path]:
    """The training and the test file, if the source is a folder as the UEA archive has one for each dataset."""
    folder = Path(source).expanduser()
    files = [folder / name for name in ts_files(folder.resolve().name)]
    return files if folder.is_dir() and all(map(Path.is_file, files)) else []


def _read_archive(files: list[Path], options: dict[str, Any]) -> tuple[Collection, Any]:
    from mlmts_c.io.reading import read

    (X, y), *others = (read(file, **options) for file in files)
    for Z, z in others:
        counts = X.n_filled + Z.n_filled, X.n_dropped + Z.n_dropped
        X, y = concatenated(X, Z), None if y is None or z is None else np.concatenate([y, z])
        X.n_filled, X.n_dropped = counts
    return X, y


def _read_one_of_two(
    args: Namespace, source: str, shared: dict[str, Any], beside: Collection | None, own: dict[str, Any]
) -> tuple[Collection, Any]:
    """Each input takes those of the shared options that apply to it. The second may have options of its own."""
    from mlmts_c.io.reading import accepted_options, read
    from mlmts_c.tables.totals import is_expected

    try:
        accepted = accepted_options(Path(source).expanduser(), shared | own)
    except ValueError:
        accepted = tuple(FIELDS)  # `read` says what is wrong, and where
    options = {name: value for name, value in shared.items() if name in accepted}
    while True:
        try:
            return read(source, **options | own)
        except InputError as error:
            if error.option in DISPENSABLE["second" if beside else "first"] and error.option in options.keys() - own:
                del options[str(error.option)]
            elif not beside:
                raise
            elif is_expected(error, beside.channel_names) and "channels" not in options:
                options["channels"] = beside.channel_names
            elif recording := _as_one_recording(source, options | own, error, beside):
                return recording
            else:
                if args.other_flag:
                    error.advice = tuple(_for_input(item, args.other_flag.removeprefix("--")) for item in error.advice)
                raise


def _as_one_recording(
    source: str, options: dict[str, Any], error: InputError, beside: Collection
) -> tuple[Collection, Any] | None:
    """A table of unclear form is one recording if its columns are the other input's channels."""
    from mlmts_c.io.reading import read

    if not beside.channel_names or {"series": "single"} not in [cure.options for cure in error.cures]:
        return None
    try:
        X, y = read(source, **options | {"series": "single"})
        return (
            (X.with_channel_order(beside.channel_names), y)
            if X.channel_names and X.shape[2] == beside.shape[2]
            else None
        )
    except InputError:
        return None


def _for_input(item: Cure | str, prefix: str) -> Cure | str:
    if isinstance(item, str):
        return item
    return Cure(item.purpose, **{f"{prefix}_{name}": value for name, value in item.options.items()})
