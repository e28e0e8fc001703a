"""Dates as people write them."""

from __future__ import annotations

import re
import warnings
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mlmts_c._utils.errors import Cure
from mlmts_c.tables.arrow import from_strings, to_numpy
from mlmts_c.tables.calendar import Axis, date_axis
from mlmts_c.tables.numbers import BadCell

MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
PERIOD = re.compile(r"(\d{4})[-/ :]?([QMW])(\d\d?)$|(Q)([1-4])[-/ ]?(\d{4})$", re.IGNORECASE)
DATE = re.compile(
    r"\d{4}[-/]\d{1,2}([-/]\d{1,2})?([T ].*)?$|\d{4}\.\d{1,2}\.\d{1,2}|\d{1,2}([-/.])\d{1,2}\3\d{2,4}\b"
    rf"|\d\d?[-/]\d{{4}}$|(\d{{1,2}}[-. ]+)?{MONTH}[-., ]+\d|\d{{4}}[- ]{MONTH}|{PERIOD.pattern}",
    re.IGNORECASE,
)
OFFSET = r"(:\d\d(?:[.,]\d+)?) ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?)$"
COMPACT = {6: "M", 8: "D", 10: "h", 12: "m", 14: "s"}  # the unit of a date of so many digits


def instants_of(stamps: Any) -> Any:
    """Arrow's timestamps as NumPy's."""
    return to_numpy(stamps, np.int64).view(f"datetime64[{stamps.type.unit}]")


def timestamp_axis(stamps: Any) -> Axis:
    local = instants_of(pc.local_timestamp(stamps)) if stamps.type.tz else None
    return date_axis(instants_of(stamps), local, stamps.type.tz)


def text_axis(cells: Any, time_format: str | None) -> Axis:
    """Dates in text. A `BadCell` points into `cells`."""
    first = cells[0].as_py()
    if not time_format and PERIOD.match(first):
        cells = from_strings(_period_start(text, k) for k, text in enumerate(cells.to_pylist()))
    instants = _instants(cells, time_format)
    if not re.search(OFFSET, first):
        return date_axis(instants)
    local_format = time_format and re.sub(" ?%[zZ]|Z$", "", time_format)
    local = _instants(pc.replace_substring_regex(cells, OFFSET, r"\1"), local_format)
    minutes = np.unique((local - instants) // np.timedelta64(1, "m")).tolist()
    hours, rest = divmod(abs(minutes[0]), 60)
    zone = f"{'-' if minutes[0] < 0 else '+'}{hours:02}:{rest:02}" if len(minutes) == 1 and minutes[0] else "UTC"
    return date_axis(instants, local, zone)


def compact_axis(numbers: Any) -> Axis | None:
    """20240131 and 20240201 are a day apart, as 202312 and 202401 are a month; hours to seconds may follow."""
    unit = next((unit for digits, unit in COMPACT.items() if 19 <= numbers[0] / 10 ** (digits - 2) < 21), None)
    if unit and numbers.max() < 1.2 * numbers.min() and (numbers == np.rint(numbers)).all():
        with suppress(ValueError):
            stamps = [
                f"{s[:4]}-{s[4:6]}-{s[6:8]}T{s[8:10]}:{s[10:12]}:{s[12:]}".rstrip("-T:")
                for s in map(str, numbers.astype(np.int64).tolist())
            ]
            return date_axis(np.array(stamps, f"datetime64[{unit}]").astype("datetime64[s]"))
    return None


def parts_axis(parts: dict[str, Any]) -> Axis:
    """Dates from numbers for the year, and for its quarter, its day, or the month, day, hour, minute and second."""
    limits = {"year": (1000, 9999), "quarter": (1, 4), "month": (1, 12), "day": (1, 31), "hour": (0, 24)}
    limits["day of the year"] = (1, 366)
    for name, values in parts.items():
        low, high = limits.get(name, (0, 60))
        if not (fit := (values >= low) & (values <= high) & ((values == np.rint(values)) | (name == "second"))).all():
            raise BadCell(int(fit.argmin()), f"the {name} is {values[fit.argmin()]:g}, not one of {low} to {high}")
    month = 3 * parts["quarter"] - 2 if "quarter" in parts else parts.get("month", 1)
    months = (12 * (parts["year"] - 1970) + month - 1).astype(np.int64).view("datetime64[M]")
    days = months.astype("datetime64[D]") + np.asarray(parts.get("day", 1) - 1, np.int64)
    if (beyond := days.astype("datetime64[M]") != months).any():
        raise BadCell(int(beyond.argmax()), f"{months[beyond.argmax()]} has no day {parts['day'][beyond.argmax()]:g}")
    days += np.asarray(parts.get("day of the year", 1) - 1, np.int64)
    if (beyond := days.astype("datetime64[Y]") != months.astype("datetime64[Y]")).any():
        raise BadCell(int(beyond.argmax()), f"{parts['year'][beyond.argmax()]:g} has no day 366")
    seconds = 3600 * parts.get("hour", 0) + 60 * parts.get("minute", 0) + parts.get("second", 0)
    return date_axis(days + np.rint(1e6 * seconds).astype("timedelta64[us]"))


def _period_start(text: str, position: int) -> str:
    """The first day of a quarter, month or ISO week, such as 2020 Q1, Q1 2020, 2020M01 or 2020-W05."""
    from datetime import date

    with suppress(ValueError):
        if found := PERIOD.match(text):
            year, kind, count = found.group(1, 2, 3) if found[1] else found.group(6, 4, 5)
            if kind.upper() == "W":
                return date.fromisocalendar(int(year), int(count), 1).isoformat()
            return date(int(year), 3 * int(count) - 2 if kind.upper() == "Q" else int(count), 1).isoformat()
    raise BadCell(position, f"{text[:40]!r} is not a quarter, month or week, as the times before it are")


def _instants(cells: Any, time_format: str | None) -> Any:
    if not time_format:
        for kind in (pa.timestamp("ns"), pa.timestamp("ns", "UTC")):
            with suppress(pa.ArrowInvalid):
                cells[:1].cast(kind)
                return instants_of(cells.cast(kind))
    import pandas as pd

    texts = cells.to_pylist()
    formats = [time_format] if time_format else _possible_formats(texts[0])
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        readings = [pd.to_datetime(texts, format=spelling, errors="coerce", utc=True) for spelling in formats]
    whole = [reading for reading in readings if not reading.hasnans]
    if not whole:
        bad = max(int(reading.isna().argmax()) for reading in readings)
        form = f" of the form {time_format}" if time_format else f" of the same form as {texts[0]!r}" * (bad > 0)
        raise BadCell(bad, f"{texts[bad][:40]!r} is not a date{form}", "mend or remove it", Cure(time_format=...))
    if not time_format and (year_first := _year_first(texts, formats[0], whole[0])):
        spellings = [spelling for spelling, reading in zip(formats, readings, strict=True) if not reading.hasnans]
        cures = (Cure(time_format=spelling) for spelling in (year_first, *spellings))
        raise BadCell(0, f"{texts[0]!r} may begin or end with its year", *cures)
    if not whole[0].equals(whole[-1]):
        bad = int((whole[0] != whole[-1]).argmax())
        doubt = "end in a year or a day" if texts[bad][0].isalpha() else "have the day or the month first"
        raise BadCell(bad, f"{texts[bad]!r} may {doubt}", *(Cure(time_format=spelling) for spelling in formats))
    return whole[0].tz_localize(None).to_numpy()


def _year_first(texts: list[str], spelling: str, reading: Any) -> str | None:
    """The format of 24-01-31, if that puts the dates in order, and `reading` has them in none or no closer together."""
    import pandas as pd

    other = re.sub(r"^%d(.)%m.%y", r"%y\1%m\1%d", spelling)
    if other == spelling or not texts[0][:2].isdecimal():
        return None
    dates = pd.to_datetime(texts, format=other, errors="coerce", utc=True)
    ordered = [own.is_monotonic_increasing or own.is_monotonic_decreasing for own in (dates, reading)]
    spans = [(own.max() - own.min()).days for own in (dates, reading)]
    if "." in spelling[:3]:  # with points, the day comes first wherever that fits as well
        return other if ordered[0] and spans[0] < spans[1] else None
    return other if ordered[0] and len(dates) > 1 and (spans[0] <= spans[1] + 1 or not ordered[1]) else None


def _possible_formats(text: str) -> list[str]:
    if re.match(r"\d{4}-\d\d", text) and not text.upper().endswith("M"):
        return ["ISO8601"]
    if short := re.fullmatch(r"([A-Za-z]+)([-., ]+)\d\d", text):  # Jan-24, as Excel shows a month or a day
        return [f"{'%b' if len(short[1]) == 3 else '%B'}{short[2]}{rest}" for rest in ("%y", "%d")]
    if month := re.fullmatch(r"\d\d?([-/])\d{4}", text):
        return [f"%m{month[1]}%Y"]
    clock = r"(?:([ T,]+)\d+:\d\d(:\d\d)?(\.\d+)?( ?[AaPp][Mm])?( ?(?:Z|UTC|[-+]\d\d:?\d\d))?)?"
    parts = re.fullmatch(rf"\d{{1,2}}([-/.])\d{{1,2}}\1(\d{{4}}|\d\d){clock}", text)
    if not parts:
        if re.match(r"\d{1,2}[-/.]\d{1,2}[-/.]", text):  # read one by one, some would get the day first and some not
            raise BadCell(0, f"{text[:40]!r} is not a date of a known form", Cure(time_format=...))
        return ["mixed"]  # the year comes first, or the month has its name
    mark, year, space, seconds, fraction, half, zone = parts.groups()
    rest = mark + ("%Y" if len(year) == 4 else "%y")
    if space:
        rest += f"{space}{'%I' if half else '%H'}:%M{':%S' if seconds else ''}{'.%f' if fraction else ''}"
        rest += f"{half[:-2]}%p" if half else ""
        rest += f"{' ' * zone.startswith(' ')}{'%Z' if 'UTC' in zone else '%z'}" if zone else ""
    return [f"%d{mark}%m{rest}"] + ([] if mark == "." else [f"%m{mark}%d{rest}"])
