"""The file formats: which function reads each, and which options it takes."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from mlmts_c._utils.errors import Cure, InputError
from mlmts_c.tables.options import TABLE_OPTIONS


class Format(NamedTuple):
    """Each function is named as module.function, and takes a path and the `ReadOptions`."""

    options: tuple[str, ...]
    series: str | None = None  # gives the series and their labels
    table: str | None = None  # gives a Table
    tables: str | None = None  # takes the files after their folder's path, and gives a Table for each


TEXT = Format(
    (*TABLE_OPTIONS, "sep", "header", "skip_rows", "encoding"),
    table="delimited.read_delimited",
    tables="delimited.read_delimited_files",
)
WORKBOOK = Format((*TABLE_OPTIONS, "sheet", "header", "skip_rows"), table="workbooks.read_xlsx")
R_OBJECTS = Format((*TABLE_OPTIONS, "key", "layout"), "r.read_r")
NUMPY = Format(("key", "label", "series", "layout", "missing", "trailing"), "npy.read_numpy")
FORMATS = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ".tab", ".dat"), TEXT),
    **dict.fromkeys((".xlsx", ".xlsm"), WORKBOOK),
    ".parquet": Format(TABLE_OPTIONS, "parquet.read_parquet", "parquet.parquet_table"),
    ".ts": Format(("missing", "trailing", "duplicates", "time_format", "encoding"), "ts.read_ts"),
    **dict.fromkeys((".rdata", ".rda", ".rds"), R_OBJECTS),
    **dict.fromkeys((".npy", ".npz"), NUMPY),
}
CONVERSIONS = {
    ".mat": "load it with scipy.io.loadmat(path), and pass the array of series to as_collection or numpy.save",
    ".arff": "take the .ts file that the archives publish beside it, or load it with X, y = "
    'aeon.datasets.load_from_arff_file(path) and pass X to as_collection with layout="channels_first"',
    ".tsf": 'load it with frame, _ = aeon.datasets.load_from_tsf_file(path), and pass list(frame["series_value"]) to '
    "as_collection",
    **dict.fromkeys((".xls", ".ods", ".xlsb"), "save it from the spreadsheet program as .xlsx or .csv"),
    **dict.fromkeys((".nc", ".nc4"), "open it with xarray.open_dataset(path), and pass that to as_collection"),
    **dict.fromkeys((".feather", ".arrow"), "load it with pandas.read_feather(path), and pass that to as_collection"),
    ".json": "load it with pandas.read_json(path), and pass that to as_collection",
}


def extension_of(path: Path) -> str:
    """In lower case, and without that of a compression."""
    return (path.with_suffix("") if path.suffix in (".gz", ".bz2", ".zst") else path).suffix.lower()


def format_for(extension: str) -> Format:
    if extension in CONVERSIONS:
        raise InputError(f"{extension} files are not read", CONVERSIONS[extension])
    if extension not in FORMATS:
        cause = f"the extension {extension!r} is none of {', '.join(FORMATS)}"
        raise InputError(cause, Cure("if the file is one of these", format=...))
    return FORMATS[extension]


def imported(function: str) -> Callable[..., Any]:
    module, _, name = function.partition(".")
    return getattr(import_module(f"mlmts_c.io.{module}"), name)
