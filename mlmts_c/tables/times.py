"""Time stamps of any kind, as points on one axis."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mlmts_c._utils.errors import Cure, InputError
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.tables.arrow import from_strings, is_text, to_numpy
from mlmts_c.tables.calendar import Axis, date_axis, duration_axis, number_axis
from mlmts_c.tables.dates import DATE, compact_axis, parts_axis, text_axis, timestamp_axis
from mlmts_c.tables.names import calendar_parts, calendar_positions, word_of
from mlmts_c.tables.numbers import BadCell, NumberReader, is_number
from mlmts_c.tables.table import Table, key_text

CLOCK = re.compile(r"(\d+ days? )?\d{1,3}:\d\d(:\d\d([.,]\d+)?)?$")
DAY = re.compile(rf"{DATE.pattern}|(19|20)\d\d[01]\d[0-3]\d$", re.IGNORECASE)
SEASON = re.compile(r"((?:19|20)\d\d)[-/](\d\d|\d{4})$")
COUNTED = re.compile(r"([^\W\d]+[ ._-]?)(\d{1,15})$")


@dataclass
class Times:
    ranks: Ints  # each row's position in `ticks`
    ticks: Floats  # the distinct times, rising from 0
    text: Callable[[int], str]  # a tick, as the user wrote it
    axis: Axis | None = None  # with a stamp for each tick; None where the times only count the rows
    wraps: bool = False  # times of day begin again at midnight, and two-digit years with the century

    def take(self, rows: Any) -> Times:
        return replace(self, ranks=self.ranks[rows])

    @property
    def are_numbers(self) -> bool:
        return self.axis is None or self.axis.stamps.dtype.kind in "fi"


def counted_times(ranks: Ints) -> Times:
    return Times(ranks, np.arange(ranks.max() + 1.0), str)


def looks_like_time(text: str) -> bool:
    return bool(DATE.match(text) or CLOCK.match(text))


def is_datum(text: str) -> bool:
    return is_number(text) or looks_like_time(text)


def read_times(table: Table, columns: list[int]) -> Times:
    """The times in one column, or in several: a date and a time of day, or the parts of a date."""
    time_format = table.options.time_format
    try:
        if len(columns) == 1:
            codes, cells = table.distinct(columns[0], "time")
            return parse_times(codes, cells, table.reader, time_format)
        keys = table.keys(columns, "time", " ")
        codes, cells = keys.codes, from_strings(keys.texts)
        parts, firsts = calendar_parts([table.names[j] for j in columns]), np.unique(codes, return_index=True)[1]
        if len(parts) == len(columns) and not time_format:
            numbers = {part: _part_numbers(table, columns[k], part)[firsts] for part, k in parts.items()}
            return _ranked(codes, cells, parts_axis(numbers))
        if is_date_and_hour(table, columns) and not time_format:
            days = read_times(table, columns[:1])
            if days.are_numbers or not days.axis:
                raise BadCell(0, f"{keys.texts[0]!r} is not a date and an hour", Cure(time_format=...))
            hours = np.rint(3600 * table.numbers(columns[1:])[firsts, 0]).astype("timedelta64[s]")
            return _ranked(codes, cells, date_axis(days.axis.stamps[days.ranks[firsts]] + hours))
        if not time_format and not re.search(r"\d:\d\d", keys.texts[0]):
            raise InputError(f"it is not clear how to read times such as {keys.texts[0]!r}", Cure(time_format=...))
        return parse_times(codes, cells, table.reader, time_format)
    except BadCell as bad:
        raise table.error(int((codes == bad.position).argmax()), columns[0], bad.cause, *bad.advice) from None


def is_date_and_hour(table: Table, columns: list[int]) -> bool:
    """Whether the columns are a date with no time of day, and a number of hours from 0 to 24."""
    if len(columns) != 2 or word_of(table.names[columns[1]]) not in ("hour", "hr"):
        return False
    days, hours = (table.columns[j] for j in columns)
    if not all(hour.isdecimal() and int(hour) <= 24 for hour in map(key_text, hours.unique().to_pylist())):
        return False
    texts = map(key_text, days.unique().to_pylist())
    return all(DAY.match(day) and ":" not in day.removesuffix(" 00:00:00") for day in texts)


def _part_numbers(table: Table, j: int, part: str) -> Floats:
    if part == "month" and not table.is_numeric(j):
        months = table.keys([j], "time")
        places, period = calendar_positions(months.texts)
        if period == 12 and min(places) >= 0:
            return np.array(places)[months.codes] + 1.0
    return table.numbers([j])[:, 0]


def parse_times(codes: Ints, cells: Any, reader: NumberReader, time_format: str | None = None) -> Times:
    """Times from distinct `cells` and each row's position among them. A `BadCell` points into `cells`."""
    if is_text(cells):
        cells = pc.utf8_trim_whitespace(cells)
    elif time_format and not pa.types.is_temporal(cells.type):
        cells = cells.cast(pa.string())
    return _ranked(codes, cells, _axis(cells, reader, time_format))


def _ranked(codes: Ints, cells: Any, axis: Axis) -> Times:
    if not (finite := np.isfinite(axis.points)).all():
        bad = int(finite.argmin())
        form = f" of the same form as {cells[0].as_py()!r}" * (bad > 0)
        raise BadCell(bad, f"{cells[bad].as_py()!r} is not a time{form}", "mend or remove it")
    points, first, ranks = np.unique(axis.points, return_index=True, return_inverse=True)
    axis = axis._replace(points=points, stamps=axis.stamps[first])
    ticks = (points - points[0]).astype(np.float64)
    return Times(ranks[codes], ticks, lambda rank: str(cells[int(first[rank])]), axis, _may_wrap(cells, axis.stamps))


def _may_wrap(cells: Any, stamps: Any) -> bool:
    """Whether the times lack their day, week, year or century, and span more than half of one."""
    first, span = cells[0].as_py() if is_text(cells) else "", stamps[-1] - stamps[0]
    if (named := calendar_positions([first]))[0] != [-1]:
        return bool(span > named[1] / 2)
    if stamps.dtype.kind == "m" and (pa.types.is_time(cells.type) or CLOCK.match(first)):
        return bool(np.timedelta64(12, "h") < span < np.timedelta64(24, "h"))
    two_digits = stamps.dtype.kind == "M" and bool(DATE.match(first)) and not re.search(r"\d{4}", first)
    return two_digits and bool(span > np.timedelta64(50 * 365, "D"))


def _axis(cells: Any, reader: NumberReader, time_format: str | None) -> Axis:
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        return timestamp_axis(cells.cast(pa.timestamp("us")) if pa.types.is_date(cells.type) else cells)
    if pa.types.is_temporal(cells.type):
        counts = to_numpy(cells.view(pa.int64() if cells.type.bit_width == 64 else pa.int32()), np.int64)
        return duration_axis(counts.view(f"timedelta64[{cells.type.unit}]"))
    if not is_text(cells):
        return _numbers_axis(to_numpy(cells, np.int64 if pa.types.is_integer(cells.type) else np.float64))
    first = cells[0].as_py()
    if not time_format and SEASON.match(first) and (years := _first_years(cells)):
        return number_axis(np.array(years))
    if time_format or DATE.match(first):
        return text_axis(cells, time_format)
    if is_number(first):
        with suppress(pa.ArrowInvalid):
            if re.fullmatch("[0-9]{16,}", first):  # nanoseconds since 1970 have more digits than a float
                return number_axis(to_numpy(cells, np.int64))
        return _numbers_axis(reader(cells))
    texts = cells.to_pylist()
    if CLOCK.match(first):
        import pandas as pd

        full = [text.replace(",", ".") + ":00" * (text.count(":") == 1) if CLOCK.match(text) else "" for text in texts]
        return duration_axis(pd.to_timedelta(full, errors="coerce").to_numpy())
    if counted := COUNTED.match(first):
        matches = map(COUNTED.match, texts)
        return number_axis(np.array([float(m[2]) if m and m[1] == counted[1] else np.nan for m in matches]))
    places, period = calendar_positions(texts)
    if places[0] >= 0:
        return number_axis(np.where(np.array(places) < 0, np.nan, calendar_order(places, period) + 1.0))
    raise BadCell(0, f"{first[:40]!r} is not a time", Cure("if it is one", time_format=...))


def calendar_order(places: list[int], period: int) -> Ints:
    """Months or weekdays as numbers that sort them. A year may begin in any month, and then counts on past its end.

    One that goes round more than once is out of order, as the alphabet leaves it.
    """
    onward = np.cumsum(np.r_[places[0], np.diff(places) % period])
    return onward if onward[-1] - onward[0] < period else np.array(places)


def _first_years(cells: Any) -> list[int]:
    """Of several seasons or financial years, such as 2009/10 and 2010/11, which are no months; or else nothing."""
    years = []
    for cell in cells:
        if not (found := SEASON.match(cell.as_py())) or not str(int(found[1]) + 1).endswith(found[2]):
            return []
        years.append(int(found[1]))
    return years if len(years) > 1 else []


def _numbers_axis(numbers: Any) -> Axis:
    return compact_axis(numbers) or number_axis(numbers)
