"""CSV and its relatives: find the separator and the header, then have Arrow split the rest into columns."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, islice, pairwise, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.csv

from mlmts_c._utils.errors import Cure, InputError, located
from mlmts_c._utils.threads import thread_count, thread_map
from mlmts_c.io.header import HEAD_ROWS, Heading, filled, find_heading, rows_needed
from mlmts_c.io.text import read_utf8
from mlmts_c.tables.arrow import TEXT
from mlmts_c.tables.names import named_role, plain_name
from mlmts_c.tables.numbers import is_absent, is_number
from mlmts_c.tables.options import ReadOptions
from mlmts_c.tables.table import Table

SEPARATORS = ("\t", ";", "|", ",", " ")  # among equals, the one least likely to stand inside a cell wins
HEAD_BYTES = 2**18
PROBED_ROWS = 20
FILES_TOGETHER = 128
PIECE_BYTES = 2**21  # the least that is worth a thread
NEWLINE = re.compile(rb"\n")

Bytes = bytes | memoryview


class _Text(NamedTuple):
    """A file whose rows begin at byte `start`, after `skipped` lines, and are yet to be split."""

    data: Bytes
    start: int
    skipped: int
    sep: str
    heading: Heading
    mark: str | None = None  # the decimal mark of the columns `fractions`, which Arrow may parse
    fractions: Sequence[int] = ()


def read_delimited(path: Path, options: ReadOptions) -> Table:
    return _table(_text(path, options))


def read_delimited_files(folder: Path, files: list[Path], options: ReadOptions) -> list[Table]:
    """As `read_delimited` for each. Small files are split together, since each call of Arrow waits for a thread."""
    tables: dict[Path, Table] = {}
    for first in range(0, len(files), FILES_TOGETHER):
        small = {}
        for file in files[first : first + FILES_TOGETHER]:
            with located(str(file)):
                text = _text(folder / file, options)
                if text.start < len(text.data) <= HEAD_BYTES:
                    small[file] = text
                else:
                    tables[file] = _table(text)
        for (file, text), columns in zip_longest(small.items(), _split_together(list(small.values()))):
            with located(str(file)):
                tables[file] = _table(text, columns)
    return [tables[file] for file in files]


def _text(path: Path, options: ReadOptions) -> _Text:
    data: Bytes = read_utf8(path, options.encoding)
    sep, n_lines = options.sep, rows_needed(options)
    if re.search(rb"\r[^\r\n]", data[:HEAD_BYTES]):  # the line ending of old Macs, maybe among others
        data = bytes(data).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if declared := re.match(rb'"?sep=([\t -~])"?\r?(?=\n)', data):  # Excel's hint
        sep, data = sep or str(declared[1], "ascii"), data[declared.end() :]
    if sep is not None and not (isinstance(sep, str) and len(sep) == 1 and sep.isascii() and sep not in '\r\n"\0'):
        raise InputError(f"must be one character, not {sep!r}", option="sep")
    lines = _first_lines(data, n_lines)
    sep = sep or _separator(lines)
    if sep == " ":  # columns aligned by runs of spaces
        data = re.sub(rb"(?m)^ | (?=\r?$)|(?<=^#) ", b"", re.sub(rb"[ \t]{2,}|\t", b" ", data))
        lines = _first_lines(data, n_lines)
    if sep != ";" and all(line.rstrip().endswith(";") for line in lines[-3:] if line.strip()):  # it ends each record
        data = re.sub(rb";(?=[ \t]*(?:\r?\n|$))", b"", data)
        lines = _first_lines(data, n_lines)
    rows = list(_records(lines, sep))
    heading = find_heading([(first, cells) for first, _, cells in rows], options)
    skipped = next((first - 1 for first, _, _ in rows if first >= heading.first_row), len(lines))
    start = sum(len(line.encode()) for line in lines[:skipped])
    first_rows = [cells for first, _, cells in rows if first >= heading.first_row][:PROBED_ROWS]
    mark, fractions = _columns_of_fractions(heading, first_rows, options) if len(data) > HEAD_BYTES else (None, [])
    return _Text(data, start, skipped, sep, heading, mark, fractions)


def _columns_of_fractions(
    heading: Heading, first_rows: list[list[str]], options: ReadOptions
) -> tuple[str | None, list[int]]:
    """The decimal mark that the first rows prove, and the columns of values that Arrow may parse as it splits them.

    That spares a large file half its time. Keys stay text, since the ids 1.1 and 1.10 differ.
    """
    names, rows = heading.names, [cells for cells in first_rows if len(cells) == len(heading.names)]
    keys = [str(key) for role in ("id", "time", "label", "channel") for key in options.listed(role)]
    if not rows or heading.short or options.na_values is not None:
        return None, []
    positions = {int(key) % len(names) for key in keys if re.fullmatch(r"-?\d+", key)}
    positions |= {j for j, name in enumerate(names) if plain_name(name) in map(plain_name, keys)} if keys else set()
    first, others = rows[0], [j for j, name in enumerate(names) if name and j not in positions and not named_role(name)]
    for mark in [options.decimal] if options.decimal else ".,":
        is_fraction = re.compile(rf"-?\d+[{mark}]\d+(e[-+]?\d+)?").fullmatch
        columns = [j for j in others if is_fraction(first[j])]
        proven = options.decimal or any(
            cells[j][-4:-3] != mark and is_fraction(cells[j]) for cells in rows for j in columns
        )
        if columns and proven and not any(is_absent(cells[j]) and cells[j] for cells in rows for j in columns[:64]):
            return mark, columns
    return None, []


def _first_lines(data: Bytes, count: int) -> list[str]:
    lines: list[str] = []
    size = 0
    while len(lines) < count and size < len(data):
        start, size = size, _line_end(data, size)
        lines.append(str(data[start:size], "utf-8"))
        if size > HEAD_BYTES and len(lines) > 8 + count - HEAD_ROWS:
            break
    return lines


def _line_end(data: Bytes, position: int) -> int:
    found = NEWLINE.search(data, position)
    return found.end() if found else len(data)


def _records(lines: Iterator[str] | list[str], sep: str, before: int = 0) -> Iterator[tuple[int, int, list[str]]]:
    """The first line, the last line and the cells of each record. Empty lines are left out, as Arrow leaves them."""
    reader, first = csv.reader(lines, delimiter=sep), 1
    try:
        for cells in reader:
            if cells:
                yield before + first, before + reader.line_num, cells
            first = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {before + first} cannot be split into cells ({error}); check its quotes") from None


def _separator(lines: list[str]) -> str:
    """The separator that splits most lines into the same number of cells, and leaves numbers whole."""
    lines = [line for line in lines if line.strip() and not line.startswith("#")]
    text = "".join(lines)
    candidates = [sep for sep in SEPARATORS if sep in text]

    def merit(sep: str) -> tuple[bool, float]:
        try:
            rows = [
                cells for _, _, cells in _records([" ".join(s.split()) for s in lines] if sep == " " else lines, sep)
            ]
        except ValueError:
            return False, 0
        width, count = Counter(map(len, rows)).most_common(1)[0]
        cells = [cell for row in rows[-3:] for cell in row[:20] if cell.strip()]
        return width > 1 and any(map(is_number, cells)), round(count / len(rows), 1) if width > 1 else 0

    if len(candidates) < 2 and " " not in candidates:
        return next(iter(candidates), ",")
    best = max(candidates, key=merit)
    return best if merit(best)[1] else ","


def _whole_lines(data: Bytes, start: int, least: int) -> list[slice]:
    """The data from `start` on, cut at line ends into a piece for each thread."""
    size = len(data) - start
    count = min(thread_count(), size // least) if size >= 2 * least else 1
    cuts = {_line_end(data, start + size * i // count) for i in range(1, count)}
    return [slice(*ends) for ends in pairwise(sorted({start, *cuts, len(data)}))]


def _table(text: _Text, columns: list[Any] | None = None) -> Table:
    width = len(text.heading.names)

    def place(row: int) -> str:
        if width == 1:
            return f"line {text.skipped + row + 1}"
        whole = (first for first, _, cells in _body_records(text) if len(cells) == width)
        return f"line {next(islice(whole, row, None), '?')}"

    table = text.heading.table(columns or _columns(text), place)
    return replace(table, point_may_group=text.sep == ";", decimal=text.mark)


def _body_records(text: _Text) -> Iterator[tuple[int, int, list[str]]]:
    return _records(io.StringIO(str(text.data[text.start :], "utf-8"), newline=""), text.sep, text.skipped)


def _is_blank(line: str, sep: str) -> bool:
    return not line.strip(f'{sep} \t"\x1a') or (line.startswith("#") and sep not in line)


def _columns(text: _Text) -> list[Any]:
    width, sep = len(text.heading.names), text.sep
    if text.start >= len(text.data):
        return [pa.array([], TEXT)] * width
    try:
        return _split(text).columns
    except pa.ArrowInvalid as error:
        if text.fractions:  # as text, a cell that is no plain number can be read, or be named in the error
            return _columns(text._replace(mark=None, fractions=()))
        for first, _, cells in _body_records(text):
            if len(cells) != width and not _is_blank(sep.join(cells), sep):
                raise InputError(
                    f"line {first} has {len(cells)} cell(s) where the table has {width} "
                    f"({sep.join(filled(cells))[:40]!r})",
                    "mend or remove it",
                    Cure(sep=...),
                    Cure(header=...),
                ) from None
        raise ValueError(f"it cannot be split into cells: {error}") from None


def _split_together(texts: list[_Text]) -> list[list[Any]]:
    """The columns of each text, if all have one form and every line is one row. Otherwise, nothing."""
    if len({(text.sep, len(text.heading.names)) for text in texts}) != 1:
        return []
    bodies = [bytes(text.data[text.start :]).removesuffix(b"\n") + b"\n" for text in texts]
    data, lengths = b"".join(bodies), [body.count(b"\n") for body in bodies]
    try:
        whole = _split(texts[0]._replace(data=data, start=0))
    except pa.ArrowInvalid:
        return []
    # No line gives two rows unless it holds a lone carriage return, so equal totals mean that each gave one.
    if len(whole) != sum(lengths) or (b"\r" in data and data.count(b"\r") != data.count(b"\r\n")):
        return []
    columns = whole.columns
    return [[column.slice(a, b - a) for column in columns] for a, b in pairwise(accumulate(lengths, initial=0))]


def _split(text: _Text) -> pa.Table:
    data, start, width = text.data, text.start, len(text.heading.names)
    keys = [str(j) for j in range(width)]
    # A block must hold a whole line, and many of them if it is to pay for its columns.
    block = min(max(2**18, 2**13 * width), 2**30)
    quoted = any(b'"' in bytes(data[k : k + HEAD_BYTES]) for k in range(start, len(data), HEAD_BYTES))

    def split(piece: slice) -> pa.Table:
        return pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[piece]),
            pyarrow.csv.ReadOptions(column_names=keys, block_size=block, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=text.sep,
                newlines_in_values=quoted,
                ignore_empty_lines=width > 1,  # the only cell of a row is empty
                invalid_row_handler=lambda row: "skip" if _is_blank(row.text, text.sep) else "error",
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(keys, TEXT) | dict.fromkeys(map(str, text.fractions), pa.float64()),
                decimal_point=text.mark or ".",
                null_values=["", " "],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )

    # Arrow's own pool would obey neither n_jobs nor a fork. A quoted cell may hold a line end, so it is not cut.
    pieces = [slice(start, len(data))] if quoted else _whole_lines(data, start, max(PIECE_BYTES, block))
    return split(pieces[0]) if len(pieces) == 1 else pa.concat_tables(thread_map(split, pieces))
