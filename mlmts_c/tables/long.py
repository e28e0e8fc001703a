"""Tables whose rows are time steps, with the series under one another."""

from __future__ import annotations

from typing import Any

import numpy as np

from mlmts_c._utils.errors import Cure, InputError
from mlmts_c._utils.types import Ints
from mlmts_c.tables.arrow import to_codes
from mlmts_c.tables.names import COUNTABLE_IDS, is_doubtful_time, word_of
from mlmts_c.tables.ordering import run_starts
from mlmts_c.tables.roles import Roles
from mlmts_c.tables.rows import Rows
from mlmts_c.tables.suspects import check_names, not_a_channel
from mlmts_c.tables.table import Keys, Table
from mlmts_c.tables.times import read_times

MOST_LISTED = 12  # columns, in a cure
MOST_TRIED = 20  # columns, as a further id


def long_rows(table: Table, roles: Roles, ids: Keys | None) -> tuple[Rows, Ints]:
    """The rows, and the series of each row of the table."""
    columns = roles.value or roles.rest
    if roles.value and roles.rest and table.options.value is None:
        raise not_a_channel(table, roles, roles.rest[0], "stands beside a column of values", "label", "id")
    if roles.channel and len(columns) > 1:
        name = table.reference(roles.channel[0])
        raise InputError(
            f"the column {table.describe(roles.channel)} names channels, but it is not clear which of "
            f"{table.describe(columns)} holds their values",
            Cure("to say which", value=...),
            Cure("if it tells series apart", id=[*map(table.reference, roles.id), name]),
            Cure("to leave it out", ignore=table.options.adding("ignore", name)),
        )
    check_names(table, roles, columns)
    rows = Rows(
        table.numbers(columns),
        series=ids.codes if ids else np.zeros(len(table), dtype=np.int64),
        times=read_times(table, roles.time) if roles.time else None,
        place=table.place,
        names=ids.texts if ids else None,
        channel_names=[table.names[j] for j in columns] if table.has_header else None,
        channels=table.keys(roles.channel, "channel") if roles.channel else None,
    )
    _check_is_no_count(table, roles, rows)
    _check_spellings(table, roles, rows)
    rows.finer_id = lambda cells: _finer_id(table, roles, cells)
    advise_on_order(rows, table, roles, table.options.series or ("long" if roles.id else "single"))
    return rows, rows.series


def _check_is_no_count(table: Table, roles: Roles, rows: Rows) -> None:
    """A number called user or case may say how many there are: it comes and goes, and no two rows share a time."""
    if table.options.id is not None or len(roles.id) != 1 or table.parts or rows.channels:
        return
    [j], times = roles.id, rows.times
    if word_of(table.names[j]) not in COUNTABLE_IDS or not table.is_numeric(j):
        return
    if times and len(times.ticks) < len(table):
        return
    in_order = rows.series[np.argsort(times.ranks)] if times else rows.series
    n_series = rows.series.max() + 1
    if len(run_starts(in_order)) > n_series or 2 * n_series > len(table):
        raise InputError(
            f"the column {table.describe([j])} may tell series apart or be a count",
            Cure("if it tells series apart", id=table.reference(j)),
            Cure("if it is a channel", id=False, series="single", channels=listing(table, [j, *roles.rest])),
        )


def _check_spellings(table: Table, roles: Roles, rows: Rows) -> None:
    """Ids such as North and north, with no time in common, are more likely one series that was typed in two ways."""
    if table.options.id is not None or not (roles.id and rows.names and rows.times) or table.parts:
        return
    plain = "\0".join(rows.names).replace("\u2019", "'").replace("\u2013", "-").replace("\u00a0", "").replace(" ", "")
    spellings = plain.casefold().split("\0")
    if len(spellings) != len(rows.names) or len(set(spellings)) == len(spellings):
        return
    merged = Keys.of(spellings).codes
    for code in np.flatnonzero(np.bincount(merged) > 1)[:MOST_TRIED]:
        first, second = np.flatnonzero(merged == code)[:2].tolist()
        if not np.intersect1d(*(rows.times.ranks[rows.series == i] for i in (first, second))).size:
            raise table.error(
                int((rows.series == second).argmax()),
                roles.id[0],
                f"the ids {rows.names[first]!r} and {rows.names[second]!r} may be one series, spelt in two ways",
                "spell them alike",
                Cure("if they are different series", id=table.options.adding("id", *map(table.reference, roles.id))),
            )


def advise_on_order(rows: Rows, table: Table, roles: Roles, form: str) -> None:
    """Give the rows the cures that errors about their order may offer."""
    if not rows.times:
        return
    options, names = table.options, list(map(table.reference, roles.time))
    untimed = {"time": False} | ({} if table.parts or options.series or form == "long" else {"series": form})
    rows.in_file_order = Cure("to take the rows in their order", **untimed, ignore=options.adding("ignore", *names))
    if options.time is None and (rows.times.are_numbers or len(names) == 1):
        rows.sorting = Cure("to sort the rows by it", time=names[0] if len(names) == 1 else names)
        if len(names) == 1 and rows.times.are_numbers and is_doubtful_time(table.names[roles.time[0]]):
            channels = listing(table, roles.time + roles.rest)
            rows.doubtful_time = Cure("to take that column as a channel", **untimed, channels=channels)


def listing(table: Table, columns: list[int]) -> Any:
    """The value of an option that names these columns, if they are few enough to print."""
    return list(map(table.reference, sorted(columns))) if len(columns) <= MOST_LISTED else ...


def _finer_id(table: Table, roles: Roles, cells: Ints) -> Cure | None:
    """The first column with few values that, as a part of the id, leaves no series with a time twice."""
    cell_codes = np.unique(cells, return_inverse=True)[1]
    for j in [*roles.label, *roles.index, *roles.rest[:MOST_TRIED]]:
        if j in roles.id or table.columns[j].null_count or roles.rest == [j]:
            continue
        codes, distinct = to_codes(table.columns[j])
        few = 2 * len(distinct) <= len(table) and np.bincount(codes).min() > 1
        if few and len(np.unique(cell_codes * len(distinct) + codes)) == len(table):
            name, ids = table.reference(j), list(map(table.reference, roles.id))
            also = {"label": name} if j in roles.label else {}
            return Cure("if that column tells series apart", id=[*ids, name] if ids else name, **also)
    return None
