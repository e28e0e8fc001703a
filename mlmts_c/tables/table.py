"""Named columns that know where their rows came from."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mlmts_c._utils.errors import Cure, InputError
from mlmts_c._utils.labels import by_first_appearance
from mlmts_c._utils.threads import thread_map
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.tables.arrow import chunks_of, from_numpy, is_text, to_codes, to_mask, to_numpy
from mlmts_c.tables.numbers import BadCell, NumberReader, is_absent, is_number, without_marks
from mlmts_c.tables.options import ReadOptions, as_list

CELLS_AT_ONCE = 2**20
ROWS_AT_ONCE = 2**15  # of a long table, which stay in the cache while its columns are filled in
FILL_OR_REMOVE = "fill it in, or remove the row"
FLOAT = pa.float64()
PADDED = re.compile(r"0\d+$")  # among words, 007 is a name
PLAIN_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|[-+]?inf")


@dataclasses.dataclass
class Keys:
    """A column as its distinct texts, in order of first appearance, and each row's position among them."""

    codes: Ints
    texts: list[Any]

    @classmethod
    def of(cls, cells: Iterable[Any]) -> Keys:
        seen: dict[Any, int] = {}
        return cls(np.array([seen.setdefault(cell, len(seen)) for cell in cells], dtype=np.int64), list(seen))

    def combined(self, other: Keys, separator: str = "/") -> Keys:
        """The pairs. An empty text adds nothing to the other."""
        width = len(other.texts)
        codes, pairs = by_first_appearance(self.codes * width + other.codes)
        parts = ((self.texts[pair // width], other.texts[pair % width]) for pair in pairs.tolist())
        return Keys(codes, [separator.join(filter(None, pair)) for pair in parts])


@dataclasses.dataclass
class Levels:
    """Two levels of headings, as a frame's columns may have."""

    names: list[str]  # of the levels; "" for none
    pairs: dict[str, tuple[str, str]]  # the two headings behind the name of each column that has both

    @classmethod
    def of(cls, names: list[str], pairs: Iterable[tuple[str, str]]) -> Levels:
        return cls(names, {cls.joined(pair): pair for pair in pairs if all(pair)})

    @staticmethod
    def joined(headings: Iterable[str]) -> str:
        return "/".join(filter(None, map(str.strip, headings)))


@dataclasses.dataclass
class Table:
    names: list[str]
    columns: list[Any]  # Arrow arrays
    place: Callable[[int], str]  # where a row stands in the source, such as "line 7"
    n_index: int = 0  # the first columns are row names or a frame's index, and never channels
    has_header: bool = True  # without one, the names are positions
    point_may_group: bool = False  # as in files with semicolons, where 1.234 may be a thousand and more
    decimal: str | None = None  # the mark, if columns were parsed with it
    parts: Keys | None = None  # which file or frame each row came from
    levels: Levels | None = None
    skipped: int | None = None  # in a file, the rows between the header and the data
    options: ReadOptions = dataclasses.field(default_factory=ReadOptions)
    reader: NumberReader = dataclasses.field(default_factory=NumberReader)
    _coded: dict[int, tuple[Ints, Any]] = dataclasses.field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def describe(self, columns: Sequence[int]) -> str:
        names = [repr(self.names[j]) if self.names[j] else f"{j} (no name)" for j in columns[:8]]
        return ", ".join(names) + (", ..." if len(columns) > 8 else "")

    def read_with(self, options: ReadOptions) -> Table:
        return dataclasses.replace(
            self, options=options, reader=NumberReader(options.decimal or self.decimal, self.point_may_group)
        )

    def reference(self, j: int) -> str | int:
        """How an option names column j: by its name or, where that would not do, by its position."""
        name = self.names[j]
        if not self.has_header:
            return int(name)
        return name if name and "," not in name and name.lower() != "none" and self.names.count(name) == 1 else j

    def error(self, row: int, column: int, problem: str, *advice: Cure | str) -> InputError:
        if row == 0 and self.has_header and self.skipped is not None and not self.parts and self._is_words(0):
            advice = (*advice, Cure("if that row is no data", skip_rows=self.skipped + 1))
        return InputError(f"{self.place(row)}, column {self.describe([column])}: {problem}", *advice)

    def stepped_headings(self, columns: Sequence[int]) -> bool:
        """Whether several columns are headed by nothing but a number, a date or a step, as a wide table's are."""
        return (
            len(columns) > 1
            and all(re.fullmatch(r"t?\d[-\d/.: ]*", self.names[j]) for j in columns[:8])
            and self.names[columns[0]] != "0"
        )

    def without_blanks(self, keep_inner_rows: bool = False) -> Table:
        """Without the rows that are empty, and the empty columns that have no name."""
        named = [bool(name) and self.has_header for name in self.names]
        kept = [j for j, column in enumerate(self.columns) if named[j] or column.null_count < len(column)]
        names, columns = [self.names[j] for j in kept], [self.columns[j] for j in kept]
        n_index = sum(j < self.n_index for j in kept) or int(bool(names) and not names[0] and any(named))
        table = dataclasses.replace(self, names=names, columns=columns, n_index=n_index)
        if columns and all(column.null_count for column in columns):
            filled = pc.is_valid(columns[0])
            for column in columns[1:]:
                filled = pc.or_(filled, pc.is_valid(column))
            rows = np.flatnonzero(to_mask(filled))
            if keep_inner_rows and len(rows):
                rows = np.arange(rows[0], rows[-1] + 1)
            return table.take(rows)
        return table

    def take(self, rows: Ints) -> Table:
        """The table of these rows, which keep their places."""
        positions = from_numpy(rows)
        return dataclasses.replace(
            self,
            columns=[column.take(positions) for column in self.columns],
            place=lambda row: self.place(int(rows[row])),
            parts=self.parts and Keys(self.parts.codes[rows], self.parts.texts),
        )

    def sample(self, j: int, size: int = 20) -> list[str]:
        """The first cells of a column that are not empty."""
        cells = self.columns[j][: 50 * size].drop_null()[:size].to_pylist()
        texts, marks = (str(cell).strip() for cell in cells), set(map(str, self._missing_marks(j)))
        return [text for text in texts if not is_absent(text) and text not in marks]

    def is_numeric(self, j: int) -> bool:
        """Whether the column is meant to hold numbers, even if some cells do not."""
        kind = self.columns[j].type
        if kind == FLOAT:
            return True
        if is_text(self.columns[j]):
            if (
                len(self)
                and PLAIN_NUMBER.fullmatch(first := self.columns[j][0].as_py() or "")
                and not PADDED.match(first)
            ):
                return True
            cells = self.sample(j, 5)
            numbers = [cell for cell in cells if is_number(cell)]
            return len(numbers) == len(cells) or not all(map(PADDED.match, numbers))
        tests = (pa.types.is_floating, pa.types.is_integer, pa.types.is_boolean, pa.types.is_decimal, pa.types.is_null)
        return any(test(kind) for test in tests)

    def without_numbers(self, columns: Sequence[int]) -> list[int]:
        """Those of the columns that are not meant to hold numbers."""
        return [j for j in columns if not self.is_numeric(j)]

    def numbers(self, columns: Sequence[int]) -> Floats:
        """The (row, column) array of these columns."""
        n = len(self)
        values = np.empty((n, len(columns)))
        by_type: dict[Any, list[int]] = {}
        for k, j in enumerate(columns):
            by_type.setdefault(self.columns[j].type, []).append(k)
        if n > ROWS_AT_ONCE and (parsed := by_type.pop(FLOAT, None)):

            def fill(first: int) -> None:
                rows = slice(first, first + ROWS_AT_ONCE)
                for k in parsed:
                    values[rows, k] = to_numpy(self.columns[columns[k]][rows])

            thread_map(fill, range(0, n, ROWS_AT_ONCE))
        step = max(1, CELLS_AT_ONCE // n)
        batches = [alike[start : start + step] for alike in by_type.values() for start in range(0, len(alike), step)]
        for last_chance in (False, True):  # a later batch may prove the decimal mark
            doubtful = []
            for batch in batches:
                cells = pa.chunked_array([c for k in batch for c in chunks_of(self._cells(columns[k]))])
                try:
                    values[:, batch] = self.reader(cells).reshape(len(batch), n).T
                except BadCell as bad:
                    if last_chance or not bad.ambiguous:
                        raise self._bad_cell(bad, bad.position % n, columns[batch[bad.position // n]]) from None
                    doubtful.append(batch)
            batches = doubtful
        for k, j in enumerate(columns if self.options.na_values is not None else ()):
            marks = [str(mark).replace(",", ".") for mark in self._missing_marks(j)]
            values[np.isin(values[:, k], [float(mark) for mark in marks if PLAIN_NUMBER.fullmatch(mark)]), k] = np.nan
        return values

    def _is_words(self, row: int) -> bool:
        cells = [column[row].as_py() for column in self.columns]
        return all(cell is None or (isinstance(cell, str) and not re.match(r"[-+.]?\d", cell)) for cell in cells)

    def _missing_marks(self, j: int) -> list[Any]:
        marks = self.options.na_values
        if isinstance(marks, Mapping):
            if unknown := set(map(str, marks)).difference(self.names):
                raise InputError(f"names the column {min(unknown)!r}, which the table lacks", option="na_values")
            marks = {str(name): own for name, own in marks.items()}.get(self.names[j])
        return as_list(marks)

    def _cells(self, j: int) -> Any:
        marked = self.options.na_values is not None and is_text(self.columns[j])
        return without_marks(self.columns[j], map(str, self._missing_marks(j))) if marked else self.columns[j]

    def _bad_cell(self, bad: BadCell, row: int, j: int) -> InputError:
        text, advice = self.columns[j][row].as_py().strip(), list(bad.advice)
        if self.has_header and text == self.names[j]:
            return InputError(f"{self.place(row)} repeats the header", "remove it")
        is_word = len(text) <= 20 and sum(map(str.isdigit, text)) < 2
        if is_word and not advice and not isinstance(self.options.na_values, Mapping):
            advice.append(Cure("if it marks a missing value", na_values=self.options.adding("na_values", text)))
        return self.error(row, j, bad.cause, *advice or ["write it as a plain number, such as -1234.5"])

    def coded(self, j: int) -> tuple[Ints, Any]:
        """Each row's position among the column's distinct cells, and those cells."""
        if j not in self._coded:
            self._coded[j] = to_codes(self.columns[j])
        return self._coded[j]

    def distinct(self, j: int, role: str) -> tuple[Ints, Any]:
        """As `coded`, where no cell may be empty."""
        column = self.columns[j]
        if column.null_count:
            raise self.error(int(to_mask(pc.is_null(column)).argmax()), j, f"the {role} is empty", FILL_OR_REMOVE)
        return self.coded(j)

    def keys(self, columns: Sequence[int], role: str, separator: str = "/") -> Keys:
        """The columns' cells, joined. Of an id's parts some may be empty, as a province is beside its country."""
        keys = None
        for j in columns:
            codes, cells = self.coded(j) if role == "id" else self.distinct(j, role)
            merged = Keys.of(map(key_text, cells.to_pylist()))
            own = Keys(codes if len(merged.texts) == len(cells) else merged.codes[codes], merged.texts)
            keys = keys.combined(own, separator) if keys else own
        assert keys
        if "" in keys.texts:
            row = int((keys.codes == keys.texts.index("")).argmax())
            raise self.error(row, columns[0], f"the {role} is empty", FILL_OR_REMOVE)
        return keys


def key_text(cell: Any) -> str:
    if cell is None:
        return ""
    return normalize("NFC", str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip())
