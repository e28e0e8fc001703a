"""Summary rows and columns, as spreadsheets and pivot tables add them.

A name alone proves nothing, since Total is a company, ALL a ticker and Max a person. So a row or a column is a summary
only if it has such a name and its numbers are that statistic of others.
"""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow.compute as pc

from mlmts_c._utils.errors import Cure, InputError
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.tables.arrow import from_numpy, is_text, to_numpy
from mlmts_c.tables.names import calendar_positions, named_role
from mlmts_c.tables.numbers import is_number
from mlmts_c.tables.roles import find_columns
from mlmts_c.tables.table import Table
from mlmts_c.tables.times import is_datum, looks_like_time

SUMS = (
    "totals?|sub-?totals?|sum|all|overall|combined|ytd|Σ|∑|summe|gesamt|gesamtergebnis|ergebnis|insgesamt|somme|suma|"
    "soma|summa|totale|totaal|eindtotaal|итого?|всего|[合总總小][计計]"
)
MEANS = "mean|average|avg|mittelwert|durchschnitt|moyenne|media|média|promedio|gemiddelde|среднее|平均值?"
# The words for each statistic, and the ways in which it is computed. A pivot table says Total or All for any of them.
STATISTICS: dict[str, tuple[str, list[Any]]] = {
    "total": (SUMS, [np.nansum, np.nanmean]),
    "mean": (MEANS, [np.nanmean]),
    "median": ("median|^50%", [np.nanmedian]),
    "minimum": ("min|minimum", [np.nanmin]),
    "maximum": ("max|maximum", [np.nanmax]),
    "spread": ("std|stdev|stddev|sd|deviation", [np.nanstd, partial(np.nanstd, ddof=1)]),
    "variance": ("var|variance", [np.nanvar, partial(np.nanvar, ddof=1)]),
    "quartile": ("^[27]5%", [partial(np.nanquantile, q=q) for q in (0.25, 0.75)]),
    "count": ("count", [lambda cells, axis: np.isfinite(cells).sum(axis)]),
}
WORDS = "|".join(f"(?P<{statistic}>{words})" for statistic, (words, _) in STATISTICS.items())
SUMMARY = re.compile(rf"(?<![^\W_])(?:{WORDS})(?![^\W\d_])", re.IGNORECASE)
GRAND_TOTAL = re.compile("(?i:grand total|total g[eé]n[eé]ral|gesamtergebnis)")  # no other row has such a name
# A pivot table computes its margins from the records behind its cells, so their mean weights the cells.
MARGIN = re.compile(f"(.*/)?(All|Overall|{GRAND_TOTAL.pattern})")
EDGE = 12  # rows at either end of a column of numbers or times, and summaries that are compared with a whole table
PROBED = 48  # cells of a summary
DROP = Cure("to leave out such rows and columns", totals="drop")
KEEP = Cure("to read them as data", totals="keep")


def without_totals(table: Table) -> Table:
    """The table without its summaries, or an error for the first, as the option `totals` says."""
    policy, found = table.options.totals, []
    if policy == "keep":
        return table
    for j, rows, cause in _summary_rows(table):
        if policy == "error":
            may_be_data = table.columns[j][int(rows[0])].is_valid and not _holds_times(table, j)
            raise table.error(int(rows[0]), j, cause, DROP, *[KEEP] * may_be_data)
        found.append(rows)
    if found:
        table = table.take(np.setdiff1d(np.arange(len(table)), np.concatenate(found)))
    left_out = []
    for j, statistic in _summary_columns(table):
        if policy == "error":
            raise InputError(f"the column {table.describe([j])} holds the {statistic} of other columns", DROP, KEEP)
        left_out.append(table.reference(j))
    if left_out:
        table = replace(table, options=replace(table.options, ignore=table.options.adding("ignore", *left_out)))
    return table


def is_expected(error: InputError, channel_names: tuple[str, ...] | None) -> bool:
    """Whether a summary that was refused is a column, and one of the channels that a model or other series have."""
    return DROP in error.cures and any(error.cause.startswith(f"the column {name!r} ") for name in channel_names or ())


def _summary_rows(table: Table) -> Iterator[tuple[int, Ints, str]]:
    """For each name of a summary: its column, its rows, and the cause for an error."""
    width = len(table.names)
    searched = [j for j in range(width) if j < EDGE or j >= width - EDGE]
    if not (named := [(j, name, rows) for j in searched for name, rows in _named_rows(table, j)]):
        return
    named.sort(key=lambda item: item[2][0])
    plain, data = np.ones(len(table), bool), np.ones(len(table), bool)
    plain[np.concatenate([rows for _, _, rows in named])] = False
    with_names = {j for j, _, _ in named}
    timed = {j for j in with_names if _holds_times(table, j) and plain.any()}
    columns = [j for j in find_columns(table, "channels") or _columns_of_values(table) if j not in with_names]
    keys = [j for j in searched if j not in set(columns) and (is_text(table.columns[j]) or _is_key(table, j))]
    values, marks = _numbers(table, _spread(columns, PROBED)), np.flatnonzero(~plain)
    for k, (j, name, rows) in enumerate(named):
        probed = _spread(rows, EDGE)
        pools: list[Callable[..., Ints]] = []
        if (np.diff(rows) > 1).all():  # a block of rows is a series, whose times each have their own summary
            pools += [partial(_beside, plain, marks, side) for side in (-1, 1)]
        if k < EDGE or k >= len(named) - EDGE:
            others = data.copy()
            others[rows] = False
            pools += [partial(_with_same_keys, table, keys, pool) for pool in (plain, others)[: len(named)]]
            pools += [lambda row, others=others: np.flatnonzero(others[:row])] * (len(rows) == 1)
        if name and j in timed:
            cause = f"{name!r} is a summary, not a time"
        elif GRAND_TOTAL.fullmatch(name) and plain.any():
            cause = f"{name!r} is a summary of other rows"
        elif values is not None and any(
            _agrees(name, [(values[i], values[pool(i)]) for i in probed]) for pool in pools
        ):
            cause = f"{repr(name) if name else 'the row with no name'} holds the {_statistic(name)} of other rows"
        else:
            continue
        data[rows] = False
        yield j, rows, cause


def _named_rows(table: Table, j: int) -> list[tuple[str, Ints]]:
    """The cells of a column that have a summary's name, each with its rows."""
    column = table.columns[j]
    if not is_text(column):
        return []
    unnamed = [("", np.array([len(column) - 1]))] * (j == 0 and column.null_count == 1 and not column[-1].is_valid)
    ends = list(filter(None, column[:EDGE].to_pylist() + column[max(EDGE, len(column) - EDGE) :].to_pylist()))
    # An id may be sorted into the middle. Elsewhere a summary stands at an end too, which spares a search of the rest.
    if not any(map(SUMMARY.search, ends)) and (all(map(is_datum, ends)) or _is_left_out(table, j)):
        return unnamed
    codes, cells = table.coded(j)
    likely = np.arange(len(cells))
    if len(cells) > 1000:  # Arrow searches faster, once it has compiled the pattern
        likely = np.flatnonzero(to_numpy(pc.match_substring_regex(cells, WORDS, ignore_case=True)) == 1)
    texts = zip(likely.tolist(), cells.take(from_numpy(likely)).to_pylist(), strict=True)
    names = {code: cell.strip() for code, cell in texts if cell and names_a_summary(cell)}
    if not names:
        return unnamed
    rows = np.flatnonzero(np.isin(codes, list(names)))
    rows = rows[np.argsort(codes[rows], kind="stable")]
    return list(zip(names.values(), np.split(rows, np.flatnonzero(np.diff(codes[rows])) + 1), strict=True)) + unnamed


def names_a_summary(cell: str) -> bool:
    """Rows have many names, so a word among others counts only at an end, and only for a total or a mean."""
    if not SUMMARY.search(cell):
        return False
    words = re.findall(r"[\w%∑]+", cell.replace("_", " "))
    short = len(words) <= 2 or (len(words) <= 6 and _statistic(cell) in ("total", "mean"))
    return short and any(map(SUMMARY.fullmatch, words[:1] + words[-1:]))


def _beside(plain: Any, marks: Ints, side: int, row: int) -> Ints:
    """The block of plain rows before a row (`side` is -1) or after it, which a subtotal sums. `marks` are the rest."""
    k = int(np.searchsorted(marks, row))
    for _ in range(EDGE):  # past the summaries that stand together
        if not 0 <= k + side < len(marks) or marks[k + side] != marks[k] + side:
            break
        k += side
    end = marks[k + side] if 0 <= k + side < len(marks) else (-1 if side < 0 else len(plain))
    return np.arange(marks[k] + side, end, side)


def _with_same_keys(table: Table, keys: list[int], pool: Any, row: int) -> Ints:
    """Those of the pool that have the row's time, id and so on, of each key in which any has."""
    for codes in [table.coded(j)[0] for j in keys] + ([table.parts.codes] if table.parts else []):
        if (same := pool & (codes == codes[row])).any():
            pool = same
    return np.flatnonzero(pool)


def _summary_columns(table: Table) -> Iterator[tuple[int, str]]:
    """The columns that are summaries, unless an option names them, and their statistics."""
    options, names = table.options, table.names
    if options.channels is not None or options.value is not None or not any(map(SUMMARY.search, _lettered(names))):
        return
    columns, ignored = _columns_of_values(table), set(find_columns(table, "ignore"))
    values = _numbers(table.take(np.array(_spread(range(len(table)), PROBED))), columns)
    if values is None and (values := _numbers(table, columns)) is None:  # another row may prove the decimal mark
        return
    plain, data = np.array([not SUMMARY.search(names[j]) for j in columns], bool), np.ones(len(columns), bool)
    marks, used = np.flatnonzero(~plain), np.array([j not in ignored for j in columns], bool)
    for place, k in enumerate(marks.tolist()):
        name, pools = names[columns[k]], [_beside(plain, marks, side, k) for side in (-1, 1)]
        if place < EDGE or place >= len(marks) - EDGE:
            others, stem = data & (np.arange(len(columns)) != k), SUMMARY.sub("", name).strip(" ._/-").casefold()
            alike = [stem in names[j].casefold() for j in columns]  # as x_t0 is to x_total
            pools += map(np.flatnonzero, (plain, plain & used, plain & alike, others, others[:k]))
            pools.append(np.flatnonzero(plain[:k])[1:])  # after a numeric id
        # Some must be plain, since a day's mean temperature is data beside its minimum and maximum.
        if any(plain[pool].any() and _agrees(name, [(values[:, k], values[:, pool].T)]) for pool in pools):
            data[k] = False
            if used[k]:
                yield columns[k], _statistic(name)


def _agrees(name: str, parts: list[tuple[Floats, Floats]]) -> bool:
    """Whether cells are the statistic that their name says. Each part is a row of them, and the rows to summarise."""
    statistic, usable = _statistic(name), []
    for cells, others in parts:
        # A column that is the same in all the rows shows nothing.
        known = np.isfinite(cells) & (np.isfinite(others) & (others != cells)).any(axis=0)
        if known.any():
            usable.append((cells[known], others[:, known]))
    if all(len(others) < 2 for _, others in parts):  # the total of one row is its copy
        copies = [len(others) and np.array_equal(cells, others[0], equal_nan=True) for cells, others in parts]
        return bool(name and statistic == "total" and all(copies)) and any(np.nansum(abs(own)) for own, _ in parts)
    if not usable:
        return False

    def share(functions: list[Callable[..., Any]]) -> float:
        return np.concatenate([np.any([_equal(f, *part) for f in functions], axis=0) for part in usable]).mean()

    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        # One column may be summed and the next be a rate. The other statistics are often met by chance.
        enough = 1 if statistic not in ("total", "mean") else 0.5 if SUMMARY.fullmatch(name) else 0.6
        if share(STATISTICS[statistic][1] if name else [np.nansum]) >= enough:
            return True
        return bool(MARGIN.fullmatch(name)) and (
            1 in (share([np.nanmin]), share([np.nanmax]))
            or np.concatenate([_standard_errors(*part) for part in usable]).mean() <= 1
        )


def _equal(function: Callable[..., Any], cells: Floats, others: Floats) -> Any:
    """Whether each cell is the function of its column of others, but for rounding, which may not explain much."""
    size, count = np.nansum(np.abs(others), axis=0), len(others)
    size, count = (size, count) if function is np.nansum else (size / count, 1)
    slack = np.minimum(_rounding(cells) + count * _rounding(others[:PROBED]), 0.02 * size) + 1e-6 * size
    return np.abs(function(others, axis=0) - cells) <= slack


def _standard_errors(cells: Floats, others: Floats) -> Floats:
    """How far each cell is from the mean of its column of others; infinite if it is no weighted mean of them."""
    inside = (np.nanmin(others, axis=0) <= cells) & (cells <= np.nanmax(others, axis=0))
    apart = np.abs(cells - np.nanmean(others, axis=0)) / np.nanstd(others, axis=0) * len(others) ** 0.5
    return np.where(inside, np.nan_to_num(apart), np.inf)


def _rounding(values: Floats) -> float:
    """Half a unit of the last decimal that the numbers were written with."""
    values = values[np.isfinite(values) & (np.abs(values) < 1e15)]
    return next((0.5 / 10**k for k in range(7) if (np.round(values, k) == values).all()), 0.0)


def _statistic(name: str) -> str:
    """By the last word that names one, or "total" if any does: "Max Total" is the subtotal of Max."""
    found = [str(match.lastgroup) for match in SUMMARY.finditer(name)]
    return "total" if "total" in found or not found else found[-1]


def _holds_times(table: Table, j: int) -> bool:
    if j in find_columns(table, "id"):
        return False
    cells = [cell for cell in table.sample(j, EDGE) if not SUMMARY.search(cell)]
    said = named_role(table.names[j]) == "time" or j in find_columns(table, "time")
    counted = said and (all(map(is_number, cells)) or -1 not in calendar_positions(cells)[0])
    return bool(cells) and (counted or all(map(looks_like_time, cells)))


def _is_left_out(table: Table, j: int) -> bool:
    unlisted = table.options.channels is not None and j >= table.n_index and j not in _keys_by_name(table)
    return unlisted or j in find_columns(table, "ignore")


def _is_key(table: Table, j: int) -> bool:
    return j < table.n_index or not table.is_numeric(j) or j in _keys_by_name(table)


def _keys_by_name(table: Table) -> set[int]:
    roles = ("id", "time", "label", "channel")
    named = {j for j, name in enumerate(table.names) if named_role(name) in roles and not SUMMARY.search(name)}
    return named.union(*(find_columns(table, role) for role in roles))


def _columns_of_values(table: Table) -> list[int]:
    keys = _keys_by_name(table)
    return [j for j in range(table.n_index, len(table.names)) if j not in keys and table.is_numeric(j)]


def _numbers(table: Table, columns: list[int]) -> Floats | None:
    """Without the columns that are left out, if those cannot be read. Other faults are for the reader to name."""
    for chosen in (columns, sorted(set(columns).difference(find_columns(table, "ignore")))):
        try:
            values = np.full((len(table), len(columns)), np.nan)
            values[:, np.isin(columns, chosen)] = replace(table, reader=copy(table.reader)).numbers(chosen)
            return values
        except InputError:
            continue
    return None


def _lettered(names: list[str]) -> set[str]:
    """Thousands of numbered headings are few without their numbers."""
    return set(re.sub(r"\d+\b(?!%)", "", "\n".join(names)).split("\n"))


def _spread(items: Any, count: int) -> list[int]:
    """At most `count` of the items, from the first to the last."""
    return [items[k] for k in np.linspace(0, len(items) - 1, min(count, len(items))).astype(int).tolist()]
