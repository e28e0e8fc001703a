"""Where a table's series are: under one another (long), one a row (wide), or one a column."""

from __future__ import annotations

import re
from functools import partial
from typing import Any

import numpy as np

from mlmts_c._utils.errors import Cure, InputError
from mlmts_c._utils.types import Ints
from mlmts_c.collection import Collection, label
from mlmts_c.tables.arrow import is_text
from mlmts_c.tables.assemble import assemble
from mlmts_c.tables.columns import from_columns
from mlmts_c.tables.dates import MONTH
from mlmts_c.tables.headings import names_a_step, names_a_time
from mlmts_c.tables.labels import as_labels
from mlmts_c.tables.long import listing, long_rows
from mlmts_c.tables.names import CHANNEL_HEADING, QUARTERS, STEP_HEADING, calendar_positions, word_of
from mlmts_c.tables.numbers import is_number
from mlmts_c.tables.options import ReadOptions
from mlmts_c.tables.ordering import run_starts
from mlmts_c.tables.roles import Roles, find_roles
from mlmts_c.tables.rows import Rows
from mlmts_c.tables.suspects import check_names, check_values
from mlmts_c.tables.table import Keys, Table
from mlmts_c.tables.times import is_datum
from mlmts_c.tables.totals import without_totals
from mlmts_c.tables.wide import wide_rows

SHORT_STEP = re.compile(r"[tqwmd]\d+", re.IGNORECASE)
MANY_COLUMNS = 20
FORMS = {
    "rows": Cure("if each row is a series", series="rows"),
    "columns": Cure("if each column is", series="columns"),
    "single": Cure("if it is one series, with a channel in each column", series="single"),
    "long": Cure("if the rows of an id are one series, with a channel in each column", series="long"),
}


def from_table(table: Table, options: ReadOptions) -> tuple[Collection, Any]:
    """The series in a table, and their labels or None."""
    if not len(table):
        raise ValueError("the table has no rows")
    table = without_totals(table.read_with(options))
    if options.series in ("rows", "columns") and table.parts:
        raise InputError(f"cannot be {options.series!r}, since each file or frame is one series here", option="series")
    if options.series == "columns" or (table.levels and options.series != "single" and not table.parts):
        return from_columns(table), None
    roles = find_roles(table)
    if not roles.rest and not roles.value:
        raise ValueError(f"no column is left for the values; the columns are {table.describe(range(len(table.names)))}")
    _check_corner(table, roles)
    ids = _ids(table, roles)
    wide = (options.series or _form(table, roles, ids)) == "rows"
    rows, series = wide_rows(table, roles, ids) if wide else long_rows(table, roles, ids)
    unlisted = not wide and options.channels is None and not rows.channels
    X, kept = assemble(rows, options, partial(check_values, table, roles) if unlisted else None)
    return X, _labels(table, roles, series, rows)[kept] if roles.label else None


def _ids(table: Table, roles: Roles) -> Keys | None:
    options = table.options
    if not roles.id and options.id is None and options.series != "single" and not table.parts:
        # Text in the row names, or in one column beside numbered time steps, names the series.
        texts = table.without_numbers(roles.rest) if _numbered(table, roles.rest[1:]) else []
        for j in roles.index + texts[:1]:
            if not (table.columns[j].null_count or _counts_rows(table, j, roles)):
                if not (options.series or roles.time):
                    _check_is_no_time(table, j)
                roles.id, roles.rest = [j], [k for k in roles.rest if k != j]
                break
    ids = table.keys(roles.id, "id") if roles.id else None
    if ids and len(ids.texts) > 1 and options.series == "single":
        ignored = Cure("to join them", ignore=options.adding("ignore", *map(table.reference, roles.id)))
        raise InputError(f"is 'single', but {table.describe(roles.id)} tells series apart", ignored, option="series")
    if table.parts:
        finer = table.parts.combined(ids) if ids else table.parts
        return finer if len(finer.texts) > len(table.parts.texts) else table.parts
    return ids


def _counts_rows(table: Table, j: int, roles: Roles) -> bool:
    """Whether row names say nothing about the series: plain numbers, or all different beside a time column."""
    if j >= table.n_index:
        return len(table.keys([j], "id").texts) < len(table) and not roles.channel
    if not table.names[j] and all(re.fullmatch(r"0|[1-9]\d*(\.\d+)?", cell) for cell in table.sample(j)):
        return True
    distinct = len(table.keys([j], "id").texts) == len(table)
    return distinct and (bool(roles.time) or not _numbered(table, roles.rest))


def _numbered(table: Table, columns: list[int]) -> bool:
    names = [table.names[j] for j in columns[:1000]]
    numbered = [name for name in names if re.search(r"\d", name) and not CHANNEL_HEADING.fullmatch(name)]
    return table.has_header and len(numbered) > max(1, len(names) / 2)


def _count_times(names: list[str]) -> int:
    """Many names that begin as the months do are months in some language. A few may be a margin and a market."""
    months = [name for name in names if re.fullmatch(MONTH, name, re.IGNORECASE)]
    if len({name[:3].lower() for name in months}) < 4:
        months = [name for name in months if calendar_positions([name])[0] != [-1]]
    return len(months) + sum(map(names_a_time, names))


def _check_is_no_time(table: Table, j: int) -> None:
    """Rows named Jan, Feb or Week 1, Week 2 are as likely the time steps as the columns are."""
    cells, name = table.sample(j), table.reference(j)
    if len(cells) > 1 and (set(cells) == QUARTERS or all(map(names_a_step, cells))):
        raise InputError(
            f"the rows are named by times ({cells[0]!r}, {cells[1]!r}), so it is not clear where the series are",
            *(Cure(FORMS[form].purpose, series=form, time=name) for form in ("single", "columns")),
            Cure(FORMS["rows"].purpose, id=name),
        )


def _check_corner(table: Table, roles: Roles) -> None:
    """A word such as Year above names, and beside times, says what the headings are."""
    if table.options.time is not None or len(roles.time) != 1 or table.parts:
        return
    [j], names = roles.time, [table.names[k] for k in roles.rest[:MANY_COLUMNS]]
    cells = table.sample(j, 5)
    if not cells or any(is_datum(cell) or names_a_step(cell) or SHORT_STEP.fullmatch(cell) for cell in cells):
        return
    if len(names) > 1 and (all(map(is_number, names)) or _count_times(names) > len(names) / 2):
        raise InputError(
            f"the times seem to be the headings, and the column {table.describe([j])} holds names ({cells[0][:40]!r})",
            Cure(FORMS["rows"].purpose, id=table.reference(j), series="rows"),
            Cure("if each row is a channel", channel=table.reference(j), series="rows"),
        )


def _form(table: Table, roles: Roles, ids: Keys | None) -> str:
    """Numbered headings may be time steps or channels, so they settle the form only where the shape agrees."""
    if table.parts and ids and len(ids.texts) == len(table) and _numbered(table, roles.rest):
        raise InputError(
            f"each series would have one time step, with {table.describe(roles.rest)} as its channels",
            "join the tables into one if those are time steps",
            Cure("if they are channels", series="long"),
        )
    # An id in each row may only count the rows of one recording, unless it is said to name the series.
    said = table.options.id is not None or [word_of(table.names[j]) for j in roles.id] == ["series"]
    settled = ids and (said or roles.time or roles.channel or len(ids.texts) < len(table))
    if table.parts or roles.value or (settled and len(roles.rest) == 1):
        return "long"
    keys = ids.combined(table.keys(roles.channel, "channel")) if ids and roles.channel else ids
    longest, width = int(np.bincount(keys.codes).max()) if keys else len(table), len(roles.rest)
    if roles.time and (longest > 1 or len(table) == 1):
        return "long"
    names = [table.names[j] for j in roles.rest[:1000]]
    timed = _count_times(names)
    stepped = [name for name in names if STEP_HEADING.fullmatch(name)]
    by_steps, numbered = len(stepped) > len(names) / 2, _numbered(table, roles.rest) or not table.has_header
    if timed > max(1, len(names) / 3) or (by_steps and (longest <= width or width >= MANY_COLUMNS) and longest > 1):
        return "rows"
    if keys is None:
        if width > 1 and (by_steps or (numbered and roles.label)) and longest <= width:
            return "rows"
        check_names(table, roles, table.without_numbers(roles.rest[:MANY_COLUMNS]))
        raise InputError(
            f"no column ({table.describe(range(len(table.names)))}) is known as an id or a time, so it is not clear "
            "where the series are",
            *[Cure("to name those columns", id=..., time=...)] * (width > 1),
            *(FORMS[form] for form in (("single", "rows") if roles.label else ("single", "rows", "columns"))),
        )
    if longest > 1:
        if not by_steps and not (numbered and (longest < width or width >= MANY_COLUMNS)):
            return "long"
        cause = f"the ids repeat, and the columns {table.describe(roles.rest)} may be channels or time steps"
        raise InputError(cause, FORMS["long"], FORMS["rows"])
    counted = all(text.isdecimal() for text in keys.texts[:100])
    clear = by_steps and not any("T" in name for name in stepped)
    if width >= MANY_COLUMNS:  # so many are channels only in one recording, whose rows are counted one by one
        one_by_one = counted and (np.diff([int(text) for text in keys.texts[:100]]) == 1).all()
        clear = by_steps or not one_by_one or not table.has_header or all(map(is_number, names))
    if not roles.time and (said or len(table) <= width or (numbered and (clear or not counted))):
        return "rows"
    ignored = table.options.adding("ignore", *map(table.reference, roles.id))
    one = Cure(FORMS["single"].purpose, series="single", id=False, ignore=ignored)
    raise InputError(f"each row has its own {table.describe(roles.id)}", one, *[FORMS["rows"]] * (not roles.time))


def _labels(table: Table, roles: Roles, series: Ints, rows: Rows) -> Any:
    [j], keys = roles.label, table.keys(roles.label, "label")
    for mark in {"NA", "NaN", "nan", "#N/A"}.intersection(keys.texts):
        raise table.error(int((keys.codes == keys.texts.index(mark)).argmax()), j, f"the label is missing ({mark})")
    first = np.empty(series.max() + 1, dtype=np.int64)
    first[series[::-1]] = keys.codes[::-1]
    if (differs := keys.codes != first[series]).any():
        row, name = int(differs.argmax()), table.reference(j)
        # A label that comes back would join stretches that are apart in time.
        ranks = rows.times.ranks if rows.times and not rows.padded else np.arange(len(table))
        pairs = (series * len(keys.texts) + keys.codes)[np.lexsort((ranks, series))]
        stretches = len(run_starts(pairs))
        split: Cure | str = "number its stretches in a column of ids"
        if stretches == len(np.unique(pairs)) <= len(table) / 2:
            split = Cure("for a series with each label", id=[*map(table.reference, roles.id), name], label=name)
        numeric = table.is_numeric(j) and not (rows.padded or rows.channels)
        raise table.error(
            row,
            j,
            f"{label('series', series[row], rows.names)} has both the labels {keys.texts[first[series[row]]]!r} and "
            f"{keys.texts[keys.codes[row]]!r}",
            split,
            Cure("to leave it out", label=False, ignore=table.options.adding("ignore", name)),
            *[Cure("if it is a channel", label=False, channels=listing(table, [*roles.rest, j]))] * numeric,
        )
    texts = keys.texts
    if table.reader.decimal == "," and is_text(table.columns[j]) and all(map(is_number, texts)):
        texts = [text.replace(",", ".") for text in texts]
    return as_labels(texts)[first]
