"""What the name of a column or a dimension says of it."""

from __future__ import annotations

import re
from functools import lru_cache
from unicodedata import normalize

ROLES = ("id", "time", "label", "channel", "value")
# A count of steps or a temperature may have one of these names too, so such a column never reorders rows unasked.
DOUBTFUL_TIMES = "t step frame index year quarter month week day hour seconds milliseconds microseconds nanoseconds"
NAMES = {
    "id": "id ids series seriesid seriesname uniqueid instance instances case subject participant patient user "
    "recording trial name item ticker symbol",
    "time": "time times timestamp timestamps timestep timepoint timepoints timeidx timeindex date dates datetime ds "
    f"timems {DOUBTFUL_TIMES}",
    "label": "label labels class classes classlabel classval target category group activity anomaly isanomaly",
    "channel": "channel channels channelid variable dimension dim dimid sensor sensorid feature signal kind metric",
    "value": "value values reading measurement",
}
ROLE_OF_WORD = {word: role for role, words in NAMES.items() for word in words.split()}
# Of an axis that is known to hold either the series or the channels.
AXIS_WORDS = {
    "id": "site station location city country stock asset sample member run epoch device unit machine",
    "channel": "band component coordinate axis field price attribute var electrode lead",
}
COUNTABLE_IDS = ("case", "user", "item", "instance", "instances", "patient", "participant")  # or how many there are
CALENDAR_PARTS = {
    "year": "year yy yyyy yr",
    "quarter": "quarter qtr",
    "month": "month mo",
    "day": "day dd dy",
    "day of the year": "doy dayofyear",
    "hour": "hour hh",
    "minute": "minute mn",
    "second": "second ss",
}
MONTHS = "january february march april may june july august september october november december"
DAYS = "monday tuesday wednesday thursday friday saturday sunday"
QUARTERS = {"Q1", "Q2", "Q3", "Q4"}
ID_SUFFIX = re.compile(r"[\s_.-](?i:id)$|[a-z](Id|ID)$")
UNIT = re.compile(r"\(.*?\)|\[.*?\]|[\W_]")
CLOCK_WORD = re.compile(
    r"time|clock|elapsed|stamp|epoch|unix|millis|(?<![a-z])(ms|us|ns|secs?|seconds|ticks?|record|rec|sample|counter|seq"
    r"|sequence|row|idx|index|frame|packet)(?![a-z])",
    re.IGNORECASE,
)
CALENDAR_WORD = re.compile(r"year|quarter|qtr|season|month|week|day|dow|hour|minute|second", re.IGNORECASE)
TIME_HEADING = re.compile(r"(time|step|day|week|month|quarter|year|fy)[ ._-]?\d+|(19|20)\d\d([-/]\d+)?", re.IGNORECASE)
STEP_HEADING = re.compile(r"(.*[ ._-])?t[ ._-]?\d+", re.IGNORECASE)  # or those of thermometers
CHANNEL_HEADING = re.compile(r"(c|ch|chan|channel|dim|sensor|s|f|feature)[ ._-]?\d+", re.IGNORECASE)


def word_of(name: str) -> str:
    """The name without its unit, punctuation and letter case."""
    return UNIT.sub("", name).casefold()


def plain_name(name: str) -> str:
    """A column's name, whatever its letter case and spacing."""
    return re.sub(r"[\s_]+", "", normalize("NFC", name)).casefold()


@lru_cache(maxsize=2**16)
def named_role(name: str) -> str | None:
    return ROLE_OF_WORD.get(word_of(name)) or ("id" if ID_SUFFIX.search(name) else None)


def axis_role(name: str) -> str | None:
    """As `named_role`, for a dimension of an array or a level of the columns."""
    for word in (name, name.rstrip("sS")):
        if role := named_role(word) or next((r for r, ws in AXIS_WORDS.items() if word_of(word) in ws.split()), None):
            return role
    return None


def is_no_channel(name: str) -> bool:
    """Whether the name is that of an id, a time or a label. Beside a time, T is as likely a temperature."""
    return named_role(name) in ("id", "time", "label") and word_of(name) != "t"


def is_calendar_part(name: str) -> bool:
    return any(word_of(name) in words.split() for words in CALENDAR_PARTS.values())


def is_doubtful_time(name: str) -> bool:
    return word_of(name) in DOUBTFUL_TIMES.split()


def calendar_positions(names: list[str]) -> tuple[list[int], int]:
    """Each name's position among the months or the days of the week, or -1; and how many of those there are."""
    readings = []
    for words in (MONTHS.split(), DAYS.split()):
        known = {word[:size]: k for k, word in enumerate(words) for size in (3, 4, None)}
        readings.append(([known.get(name.casefold().rstrip("."), -1) for name in names], len(words)))
    return min(readings, key=lambda reading: reading[0].count(-1))


def calendar_parts(names: list[str]) -> dict[str, int]:
    """The positions of the names that spell a date from its year on, such as year, month and day; or else nothing."""
    words = list(map(word_of, names))
    found = {part: words.index(word) for part, ws in CALENDAR_PARTS.items() for word in ws.split() if word in words}
    spare = [j for j, word in enumerate(words) if word == "mm"]  # a month, and then a minute
    parts: dict[str, int] = {}
    for part in ("year", "month", "day", "hour", "minute", "second"):
        if part in found or (spare and part in ("month", "minute")):
            parts[part] = found[part] if part in found else spare.pop(0)
        else:
            break
    for part in ("day of the year", "quarter"):
        if list(parts) == ["year"] and part in found:
            parts[part] = found[part]
    return parts if len(parts) > 1 else {}
