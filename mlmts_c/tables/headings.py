"""The time, and any channel, that each heading of a wide table stands for."""

from __future__ import annotations

import re
from collections import Counter

import numpy as np

from mlmts_c._utils.errors import Cure, InputError
from mlmts_c.tables.arrow import from_strings
from mlmts_c.tables.names import STEP_HEADING, TIME_HEADING, calendar_positions
from mlmts_c.tables.numbers import BadCell, NumberReader, is_number
from mlmts_c.tables.roles import Roles
from mlmts_c.tables.suspects import not_a_channel
from mlmts_c.tables.table import Keys, Table
from mlmts_c.tables.times import Times, calendar_order, counted_times, looks_like_time, parse_times

NUMBERED = re.compile(r"(\d{1,15})")
BEFORE_NUMBER = re.compile(r"(?i)(^|[ ._-])(t|time)?[ ._-]*$")
COUNTS_BACK = re.compile(r"(?i)(-|lag[ ._]?)$")
YEAR = r"(19|20)\d\d"
DATE_OR_FRACTION = re.compile(rf"(?i)\d[./]\d|fy ?\d|{YEAR}[ _-]?[qmwh]?\d|(?<![a-z\d])[qmwh]?\d\d?[ _-]?{YEAR}")
REPEATED_YEAR = re.compile(r" \[YR\d+\]$")  # as in the World Bank's "1990 [YR1990]"


def read_headings(table: Table, roles: Roles) -> tuple[Times, Keys | None]:
    """The time of each column, and its channel where headings such as x_0, y_0, x_1 give one."""
    options, names = table.options, [REPEATED_YEAR.sub("", table.names[j]) for j in roles.rest]
    positions = np.arange(len(names))
    if not table.has_header:
        return counted_times(positions), None
    if options.time_format or _all_or_few(table, roles, [is_number(name) or looks_like_time(name) for name in names]):
        try:
            return parse_times(positions, from_strings(names), NumberReader(options.decimal), options.time_format), None
        except BadCell as bad:
            raise InputError(f"in the headings, {bad.cause}", *bad.advice) from None
    parts = list(map(NUMBERED.split, names))
    size = Counter(map(len, parts)).most_common(1)[0][0]
    if size > 1 and _all_or_few(table, roles, [len(part) == size for part in parts], "numbered time steps"):
        return _numbered(table, names, parts)
    places, period = calendar_positions(names)
    named = _all_or_few(table, roles, [place >= 0 for place in places])
    if named and len(set(places)) == len(places):
        positions = np.argsort(np.argsort(calendar_order(places, period)))
    elif not named and options.channels is None and options.time is not False:
        # Words are time steps only for want of any others.
        several = sum(place >= 0 for place in places) > 1
        steps = [
            names_a_time(name) or bool(STEP_HEADING.fullmatch(name)) or (several and place >= 0)
            for name, place in zip(names, places, strict=True)
        ]
        if any(steps) and not all(steps):
            raise not_a_channel(table, roles, roles.rest[steps.index(False)], "stands among time steps", "label", "id")
    return counted_times(positions), None


def names_a_time(name: str) -> bool:
    return bool(TIME_HEADING.fullmatch(name)) or looks_like_time(name)


def names_a_step(name: str) -> bool:
    """Also as a month or a day of the week does."""
    return names_a_time(name) or calendar_positions([name])[0] != [-1]


def _all_or_few(table: Table, roles: Roles, timed: list[bool], others: str = "time steps") -> bool:
    """Whether all the headings are times of one kind. Where most are, the rest are refused."""
    if len(timed) / 2 < sum(timed) < len(timed):
        raise not_a_channel(table, roles, roles.rest[timed.index(False)], f"stands among {others}", "label", "id")
    return all(timed)


def _numbered(table: Table, names: list[str], parts: list[list[str]]) -> tuple[Times, Keys | None]:
    """`parts` are the names, split at their numbers. The number that varies most is the time."""
    slot = max(range(len(parts[0]) - 2, 0, -2), key=lambda k: len({part[k] for part in parts}))
    around = Keys.of([("".join(part[:slot]), "".join(part[slot + 1 :])) for part in parts])
    stems = Keys.of([(BEFORE_NUMBER.sub("", before) + after).strip(" ._-") for before, after in around.texts])
    positions = np.arange(len(names))
    if len(stems.texts) > 1 and _are_parts_of_times(stems.texts, names):
        if table.options.time is False:
            return counted_times(positions), None
        raise InputError(
            f"headings such as {names[0]!r} and {names[-1]!r} may hold one time, or a time and a channel",
            Cure("to take the columns in their order, as one channel", time=False),
            Cure("if they are dates", time_format=...),
            "name each by its channel and its step, as in x_t0",
        )
    steps = [part[slot] for part in parts]
    if any(COUNTS_BACK.search(before) for before, _ in around.texts):  # t-3, t-2, t-1 rise, and so do t-1, t-2, t-3
        signed = ["-" * bool(COUNTS_BACK.search(part[slot - 1])) + part[slot] for part in parts]
        steps = signed if (np.diff(list(dict.fromkeys(map(int, signed)))) > 0).all() else steps
    times = parse_times(positions, from_strings(steps), NumberReader("."))
    return times, Keys(stems.codes[around.codes], stems.texts) if len(stems.texts) > 1 else None


def _are_parts_of_times(stems: list[str], names: list[str]) -> bool:
    """Whether what would be the channels are months, or differ only in a part of a date or of a fraction."""
    if len(stems) > 2 and min(calendar_positions([re.split(r"[ ._-]", stem)[-1] for stem in stems])[0]) >= 0:
        return True
    alike = len({NUMBERED.sub("", stem) for stem in stems}) < len(stems)
    return alike and all(map(DATE_OR_FRACTION.search, names))
