"""A folder with one file for each series. Subfolders are classes."""

from __future__ import annotations

import re
from collections.abc import Collection
from pathlib import Path

NOTES = ("readme", "license", "licence", "notice")
PART = re.compile(r"[^/]+=[^/]*/|part[.-]\d")


def format_of(path: Path) -> str:
    """The extension, in lower case and without that of a compression."""
    return (path.with_suffix("") if path.suffix in (".gz", ".bz2", ".zst") else path).suffix.lower()


def series_files(folder: Path, pattern: str | None, formats: Collection[str]) -> list[Path]:
    """The files that hold series, relative to the folder, with run2 before run10."""
    found = folder.glob(pattern) if pattern else {*folder.glob("*"), *folder.glob("*/**/*")}
    files = [path.relative_to(folder) for path in found if format_of(path) in formats and path.is_file()]
    files = [
        path
        for path in files
        if not any(part.startswith((".", "~$", "__MACOSX")) for part in path.parts) and path.stem.lower() not in NOTES
    ]
    if not files:
        raise ValueError(f"no file in the folder is one series ({', '.join(formats)}); read any other file by its name")
    files.sort(key=lambda path: ([int(s) if s.isdecimal() else s for s in re.split(r"(\d+)", str(path).lower())], path))
    for path in files:
        if format_of(path) != format_of(files[0]) or len(path.parts) != len(files[0].parts):
            raise ValueError(
                f"the folder holds both {files[0]} and {path}; choose the series with pattern= ('*.csv', '*/*.csv')"
            )
    if len(files[0].parts) > 2 and not pattern and not is_one_table(folder, files):
        example = "/".join([files[0].parts[0], *["*"] * (len(files[0].parts) - 1)])
        raise ValueError(
            f"its files lie in folders within folders, as {files[0]} does; read one of those, or choose the series "
            f"with pattern= ({example!r})"
        )
    return files


def is_one_table(folder: Path, files: list[Path]) -> bool:
    """Whether the files are the parts of one Parquet table, as Arrow, Dask and Spark write a large one."""
    return format_of(files[0]) == ".parquet" and (
        folder.suffix.lower() == ".parquet" or all(PART.match(path.as_posix()) for path in files)
    )


def series_names(files: list[Path]) -> list[str]:
    stems = [path.name[: path.name.lower().rindex(format_of(path))] for path in files]
    if len(set(stems)) == len(stems):
        return stems
    return [(path.parent / stem).as_posix() for path, stem in zip(files, stems, strict=True)]
