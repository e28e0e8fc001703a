"""The options of `read`, stated once for the readers, `as_collection`, the docstring and the command."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from mlmts_c._utils import checks
from mlmts_c.collection import LAYOUTS, MISSING_OR_KEEP, TRAILING

Columns = str | int | Sequence[str | int] | None


def _option(text: str, kind: str = "text", choices: tuple[str, ...] = (), default: Any = None) -> Any:
    """`kind` tells the command how to parse the value."""
    return dataclasses.field(default=default, metadata={"help": text, "kind": kind, "choices": choices})


@dataclasses.dataclass(frozen=True)
class ReadOptions:
    id: Columns = _option("the column or columns that tell the series apart", "columns")
    time: Columns = _option("the column or columns of the time", "columns")
    label: Columns = _option("the column of the classes or targets", "columns")
    channel: Columns = _option("the column of the channels' names, where each row holds one value")
    value: Columns = _option("the column of that value")
    channels: Columns = _option("the columns to take as channels", "columns")
    ignore: Columns = _option("the columns to leave out", "columns")
    series: str | None = _option(
        "where a table's series are: one in each row or column, a single one, or in long form under their ids",
        choices=("rows", "columns", "single", "long"),
    )
    missing: str = _option(
        "what becomes of missing values and of gaps in time", choices=MISSING_OR_KEEP, default="error"
    )
    trailing: str | None = _option("what the empty time steps at the end of a series are", choices=TRAILING)
    duplicates: str = _option(
        "what becomes of a time that a series has twice", choices=("error", "first", "last", "mean"), default="error"
    )
    empty: str = _option("what becomes of a series with no value at all", choices=("error", "drop"), default="error")
    totals: str = _option(
        "what becomes of rows and columns that summarise others", choices=("error", "drop", "keep"), default="error"
    )
    na_values: Any = _option("further texts or numbers that stand for a missing value, as in pandas", "list")
    decimal: str | None = _option("the decimal mark", choices=(".", ","))
    time_format: str | None = _option("how the times are written, as for strptime")
    sep: str | None = _option("the separator of a text file", "character")
    header: int | bool | None = _option("the number of the header's line", "number")
    skip_rows: int | None = _option("how many rows under the header are not data", "number")
    encoding: str = _option("the encoding of a text file", default="utf-8")
    sheet: str | None = _option("the sheet of a workbook")
    key: str | None = _option("the object in an R or .npz file")
    pattern: str | None = _option("the files of a folder, such as '*.csv'")
    layout: str | None = _option("whether an array's channels are its last axis, or come before time", choices=LAYOUTS)
    format: str | None = _option("the extension to read the file as, such as csv")

    def __post_init__(self) -> None:
        for name, value in self.given().items():
            if choices := FIELDS[name].metadata["choices"]:
                checks.choice(name, value, choices)

    @classmethod
    def of(cls, options: Mapping[str, Any], accepted: Iterable[str], source: str) -> ReadOptions:
        """The options for a `source`, such as "a table", that takes only the `accepted` ones."""
        known = [name for name in FIELDS if name in set(accepted)]
        for name, value in options.items():
            if name not in known and (value is not None or name not in FIELDS):
                hint = checks.suggestion(name, known)
                raise TypeError(f"{name!r} is not an option for {source}{hint}; the options are {', '.join(known)}")
        return cls(**{name: value for name, value in options.items() if value is not None})

    def given(self) -> dict[str, Any]:
        """Those that differ from their defaults."""
        values = ((name, getattr(self, name), field.default) for name, field in FIELDS.items())
        return {name: value for name, value, default in values if type(value) is not type(default) or value != default}

    def listed(self, option: str) -> list[Any]:
        """The columns that an option names."""
        return as_list(getattr(self, option))

    def adding(self, option: str, *columns: Any) -> Any:
        """The value of an option once it names these columns too."""
        named = [*self.listed(option), *columns]
        return named[0] if len(named) == 1 else named


FIELDS = {field.name: field for field in dataclasses.fields(ReadOptions)}
COLUMN_OPTIONS = ("id", "time", "label", "channel", "value", "channels", "ignore")
TABLE_OPTIONS = (
    *COLUMN_OPTIONS,
    "series",
    "missing",
    "trailing",
    "duplicates",
    "empty",
    "totals",
    "na_values",
    "decimal",
    "time_format",
)


def as_list(value: Any) -> list[Any]:
    """An option's one value or several; None and False are none."""
    if value is None or value is False:
        return []
    return [value] if isinstance(value, str) or not isinstance(value, Iterable) else list(value)


def describe_options() -> str:
    """The lines of a docstring's Parameters section."""
    lines = []
    for name, field in FIELDS.items():
        choices = ", ".join(f'"{choice}"' for choice in field.metadata["choices"])
        lines.append(f"{name} : {field.metadata['help']}{f' ({choices})' if choices else ''}.")
    return "\n    ".join(lines)
