"""Where a table begins in a text file or a sheet: below any title, with or without a header and lines of units."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from mlmts_c._utils import checks
from mlmts_c._utils.errors import Cure, InputError
from mlmts_c.tables.names import is_no_channel, named_role
from mlmts_c.tables.numbers import is_absent, is_number
from mlmts_c.tables.options import ReadOptions, as_list
from mlmts_c.tables.table import Levels, Table
from mlmts_c.tables.times import is_datum, looks_like_time
from mlmts_c.tables.totals import names_a_summary

HEAD_ROWS = 60
PROBED_COLUMNS = 40  # which show what kind of row a row is
UNIT = re.compile(
    r"[(\[].*[)\]]|.*[%°²³µμ^].*|\w{1,4}(/\w{1,4})+|deg\w*( ?[cfkt])?|[mkhunc]?(s|m|g|v|a|w|j|n|l|pa|hz|wh|bar|mol)"
    r"|[cfk1]|sec|min|h|hr|d|yr|mo|dy|mn|ts|rn|avg|smp|max|tot|std|ppm|ppb|bpm|rpm|rad|psi|db|ft|lb|nmi|kts?|usd|eur",
    re.IGNORECASE,
)

Row = tuple[int, list[str]]  # its number, from 1, and its cells


@dataclass
class Heading:
    names: list[str]
    first_row: int  # of the data, counted from 1
    has_header: bool
    short: bool = False  # the header has one cell less than the rows
    skipped: int = 0  # the rows between the header and the data
    levels: Levels | None = None

    def table(self, columns: list[Any], place: Callable[[int], str]) -> Table:
        names = self.names
        if self.short and columns[-1].null_count < len(columns[-1]):  # R's write.table has no heading for row names
            names = ["", *names[:-1]]
        table = Table(names, columns, place, has_header=self.has_header, levels=self.levels, skipped=self.skipped)
        if not all(column.null_count for column in columns):
            return table.without_blanks()
        # Where only its position tells a row's time, a row of empty cells is a missing time step.
        used = [j for j, name in enumerate(names) if name or columns[j].null_count < len(columns[j])]
        bare = all(names[j] and table.is_numeric(j) and not _tells_the_time(names[j]) for j in used)
        return table.without_blanks(keep_inner_rows=bare)


def filled(cells: Sequence[str]) -> list[str]:
    return list(filter(None, map(str.strip, cells)))


def rows_needed(options: ReadOptions) -> int:
    """How many of a file's first rows `find_heading` is to see."""
    header = 0 if options.header is None or isinstance(options.header, bool) else options.header
    return HEAD_ROWS + checks.integer("header", header) + checks.integer("skip_rows", options.skip_rows or 0)


def find_heading(rows: list[Row], options: ReadOptions) -> Heading:
    """`rows` are the first rows of the file."""
    rows = [(number, stripped) for number, cells in rows if any(stripped := list(map(str.strip, cells)))]
    if not rows:
        raise ValueError("it is empty")
    header, marks = options.header, _missing_marks(options)
    if header is None or isinstance(header, bool):
        rows = rows if header is False else _below_totals(rows, marks)
        at = _header_below_notes(rows, marks) or _first_full_row(rows)
        block = range(0) if header is False else _rows_of_words(rows, at, marks)
        if header is not False and (stacked := _two_levels(rows, _above_index_name(rows) or block)):
            return stacked
        at = _header_among(rows, block) if block else at
    else:
        numbers = [number for number, _ in rows]
        if header not in numbers:
            raise InputError(f"is {header}, but that line is empty", option="header")
        at = numbers.index(header)
        block = _rows_of_words(rows, at, marks)
    number, names = rows[at]
    skipped = _lines_of_units(rows, at, block) if options.skip_rows is None else options.skip_rows
    below = [cells for _, cells in rows[at + 1 + skipped :]]
    width = Counter(map(len, below)).most_common(1)[0][0] if below else len(names)
    if header is False or (header is None and not _is_header(number, names, below, marks)):
        start, cells = rows[min(at + (options.skip_rows or 0), len(rows) - 1)]
        return Heading([str(j) for j in range(len(cells))], start, has_header=False)
    first_row = rows[min(at + skipped, len(rows) - 1)][0] + 1
    names = _tidy_names(names)
    if width == len(names) + 1:
        return Heading([*names, ""], first_row, True, short=True, skipped=skipped)
    return Heading(names if filled(names[width:]) else names[:width], first_row, True, skipped=skipped)


def _tidy_names(cells: list[str]) -> list[str]:
    names = ["" if name.startswith("Unnamed: ") else " ".join(name.split()) for name in cells]  # pandas' word for none
    return [names[0].removeprefix("#").strip(), *names[1:]]


def _missing_marks(options: ReadOptions) -> set[str]:
    marks = options.na_values
    return {str(mark) for own in (marks.values() if isinstance(marks, Mapping) else [marks]) for mark in as_list(own)}


def _tells_the_time(name: str) -> bool:
    return is_no_channel(name) or named_role(name) == "time"


def _below_totals(rows: list[Row], marks: set[str]) -> list[Row]:
    """The rows from the header on, if totals stand above it, where they stay in view as a sheet scrolls."""
    totals = False
    for at, (number, cells) in enumerate(rows[:-1]):
        words = [cell for cell in filled(cells[:PROBED_COLUMNS]) if not is_number(cell)]
        if len(filled(cells)) > 1:
            if len(words) != 1 or not names_a_summary(words[0]):
                is_header = totals and _is_header(number, cells, [row for _, row in rows[at + 1 :]], marks)
                return rows[at:] if is_header else rows
            totals = True
    return rows


def _header_below_notes(rows: list[Row], marks: set[str]) -> int:
    """The fullest row, if it is a header and only notes such as "Last updated, 2024-06-28" are above it; or else 0."""
    sizes = [len(filled(cells)) for _, cells in rows]
    at = sizes.index(max(sizes))
    if not 0 < at < len(rows) - 1 or 2 * max(sizes[:at]) > sizes[at]:
        return 0
    for _, cells in rows[:at]:  # a short series, padded with separators, is no note
        if is_datum(filled(cells)[0]) or (len(cells) == len(rows[at][1]) and any(map(is_number, cells))):
            return 0
    return at if _is_header(*rows[at], [cells for _, cells in rows[at + 1 :]], marks) else 0


def _first_full_row(rows: list[Row]) -> int:
    """Titles and notes fill fewer cells than the table has columns. A row of numbers is never passed over."""
    usual = Counter(len(filled(cells)) for _, cells in rows[len(rows) // 2 :]).most_common(1)[0][0]
    for at, (_, cells) in enumerate(rows[:-1]):
        texts, following = filled(cells), filled(rows[at + 1][1])
        if all(map(is_datum, texts)) and (len(texts) > 1 or any(map(is_datum, following))):
            return at
        if len(cells) == len(following) == 2 and not cells[0] and is_datum(following[1]):
            return at  # the name of a pandas Series, beside its index
        words_below = not any(map(is_datum, following)) or named_role(following[0]) is not None
        if len(texts) >= usual and not (words_below and len(following) > len(texts)) and not texts[0].startswith("#"):
            return at
        if not words_below and (len(texts) > 1 or usual == 1) and 2 * len(texts) >= min(usual, len(following)):
            return at
        if len(texts) > 1 and sum(map(is_number, texts)) >= len(texts) - 1 and not words_below:
            return at
    return len(rows) - 1


def _rows_of_words(rows: list[Row], at: int, marks: set[str]) -> range:
    """The rows around row `at`, just above the data, that have words where the data has numbers or times."""
    tail = [cells[:PROBED_COLUMNS] for _, cells in rows[max(at + 1, len(rows) - 3) :]]
    width = len(rows[-1][1]) if len(rows) < 3 or len(rows[-1][1]) == len(rows[-2][1]) else len(rows[-2][1])
    numeric = [j for j in range(min(width, PROBED_COLUMNS)) if any(is_datum(row[j]) for row in tail if j < len(row))]

    def is_words(k: int) -> bool:
        cells = rows[k][1]
        texts = (
            [cells[j] for j in numeric if not (is_absent(cells[j]) or cells[j] in marks)] if len(cells) == width else []
        )
        return any(text != "1" for text in texts) and not any(is_datum(text) and text != "1" for text in texts)

    start = at
    while start < len(rows) - 1 and len(rows[start][1]) > width and not all(map(is_datum, filled(rows[start][1]))):
        start += 1  # a title with more cells than the table has
    if not is_words(start):
        return range(0)
    stop = start + 1
    while stop < len(rows) - 1 and is_words(stop):
        stop += 1
    while start > 0 and is_words(start - 1):
        start -= 1
    return range(start, stop)


def _are_units(cells: list[str]) -> bool:
    texts = [cell.removeprefix("#") for cell in cells[:PROBED_COLUMNS] if not is_absent(cell)]
    return 2 * sum(bool(UNIT.fullmatch(text)) for text in texts) > len(texts) and not any(map(is_no_channel, texts[1:]))


def _header_among(rows: list[Row], block: range) -> int:
    """The row of words that is neither a title nor units."""
    sizes = {k: len(filled(rows[k][1])) for k in block}
    full = [k for k in block if sizes[k] >= max(sizes.values()) - (max(sizes.values()) > 2)]
    full = [k for k in full if k == full[0] or not _are_units(rows[k][1])]
    for test in (lambda cell: named_role(cell) == "time", named_role):
        if len(full) > 1 and (named := [k for k in full if any(map(test, rows[k][1]))]):
            full = named[:1] if test is not named_role else named
    # A row under the header that repeats a word of the rows below it is data, with a mark for a missing value.
    full = [k for k in full if k == full[0] or not _shares_a_word(rows[k][1], rows[block.stop :])]
    if len(full) > 1 and sizes[full[-1]] > max(sizes[k] for k in full[:-1]):
        return full[-1]
    if len(full) > 1:
        lines = [rows[k][0] for k in full]
        cause = f"each of the lines {', '.join(map(str, lines))} may be the header"
        raise InputError(cause, *(Cure(header=rows[k][0], skip_rows=block.stop - 1 - k) for k in full))
    return full[0]


def _shares_a_word(cells: list[str], below: list[Row]) -> bool:
    return any(cell and cell == other for _, row in below for cell, other in zip(cells, row, strict=False))


def _lines_of_units(rows: list[Row], at: int, block: range) -> int:
    """How many rows under the header are surely no data: they name units, or have a word where the time should be."""
    times = [j for j, name in enumerate(rows[at][1]) if named_role(name) == "time"]
    count = 0
    for k in range(at + 1, block.stop if at in block else 0):
        cells = rows[k][1]
        untimely = any(
            cells[j] and not is_absent(cells[j]) and is_datum(rows[-1][1][j]) for j in times if j < len(rows[-1][1])
        )
        if not (untimely or _are_units(cells)) or _shares_a_word(cells, rows[block.stop :]):
            break
        count += 1
    return count


def _above_index_name(rows: list[Row]) -> range:
    """Two rows of headings, which may be numbers, and one that has only the name of the times below it."""
    for k in range(2, min(len(rows) - 1, 12)):
        upper, lower, name, data = (cells for _, cells in rows[k - 2 : k + 2])
        shaped = name[0] and not any(name[1:]) and len(upper) == len(lower) == len(name) == len(data)
        if shaped and is_datum(data[0]) and not any(is_datum(cells[0]) for cells in (upper, lower, name)):
            return range(k - 2, k + 1)
    return range(0)


def _two_levels(rows: list[Row], block: range) -> Heading | None:
    """Two rows of headings, as pandas writes a frame's two levels of columns, and maybe one with the index's name."""
    lines = [rows[k][1] for k in block]
    index_name = lines.pop()[0] if len(lines) > 2 and filled(lines[-1]) == lines[-1][:1] else ""
    if len(lines) < 2 or len(lines[-1]) < 3 or not all(lines[-1][1:]) or _are_units(lines[-1]):
        return None
    upper, lower = _tidy_names(lines[-2]), _tidy_names(lines[-1])
    repeats = any(len(set(filled(line[1:]))) < len(filled(line[1:])) for line in (upper, lower))
    if not (upper[1] and (repeats or (index_name and all(upper)))):
        return None
    for j in range(1, len(upper)):  # a sheet merges equal neighbours
        upper[j] = upper[j] or upper[j - 1]
    pairs, corner = list(zip(upper, lower, strict=True)), [upper[0], lower[0]]
    if len(set(pairs)) < len(pairs):
        return None
    first_row, names = rows[block.stop - 1][0] + 1, list(map(Levels.joined, pairs))
    time = next((name for name in corner if named_role(name) == "time"), "")
    if not (index_name or time or not all(corner) or looks_like_time(rows[block.stop][1][0])):
        return Heading(names, first_row, True, levels=Levels.of(["", ""], pairs))
    levels = Levels.of(["" if name == time else name for name in corner], pairs[1:])
    return Heading([index_name or time, *names[1:]], first_row, True, levels=levels)


def _is_header(number: int, cells: list[str], below: list[list[str]], marks: set[str]) -> bool:
    """A header has a word above a column of numbers, or numbers its columns."""
    for j, cell in enumerate(cells):
        if not is_absent(cell) and not is_datum(cell) and cell not in marks:
            column = [row[j] for row in below[:10] if j < len(row) and not is_absent(row[j])]
            if not column or any(map(is_datum, column)) or (named_role(cell) and cell not in column):
                return True
    if cells == ["", "0"] and below and (below[0][0] == "0" or looks_like_time(below[0][0])):
        return True  # a pandas Series with no name
    data = [cell for cell in cells if is_datum(cell)]
    if not data or sum(map(looks_like_time, data)) > max(2, len(data) / 2):
        return True
    if len(data) < 2 or not all(cell.isdecimal() and len(cell) < 10 for cell in data):
        return False
    if cells[0] != data[0] and all(1800 <= int(cell) <= 2200 for cell in data) and len(set(data)) == len(data):
        return not any(cell.isdecimal() and 1800 <= int(cell[:9]) <= 2200 for row in below for cell in row[1:])
    if not all(int(b) - int(a) == 1 for a, b in pairwise(data)):
        return False
    if not cells[0] or not any(cell.isdecimal() for row in below for cell in row[1:]):
        return True
    raise InputError(f"line {number} may number the columns or be data", Cure(header=number), Cure(header=False))
