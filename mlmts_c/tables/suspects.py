"""No id, time or label becomes a channel in silence: columns that have such a name, or behave as one, are refused."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from mlmts_c._kernels.magnitude import largest_magnitude
from mlmts_c._utils.errors import Cure, InputError
from mlmts_c._utils.types import Floats
from mlmts_c.collection import Collection
from mlmts_c.collection.missing import filled_values
from mlmts_c.tables.names import (
    CALENDAR_WORD,
    CHANNEL_HEADING,
    CLOCK_WORD,
    QUARTERS,
    axis_role,
    calendar_positions,
    is_no_channel,
    named_role,
    word_of,
)
from mlmts_c.tables.roles import Roles
from mlmts_c.tables.table import Table
from mlmts_c.tables.times import looks_like_time

LONG_ENOUGH = 16  # rows over which a channel is unlikely to keep step with the time by chance
PROBED_ROWS = 4096
WITH_SIGN = re.compile(r"[-+]?([$€£¥]) ?-?[\d.,]+|[-+]?[\d.,]+ ?([%$€£¥])")


def not_a_channel(table: Table, roles: Roles, j: int, reason: str, *may_be: str) -> InputError:
    """`may_be` are the roles that the column may have, of "id", "time", "label" and "channel"."""
    name, form, cures = table.reference(j), table.options.series, []
    for role in may_be:
        if role == "id" and form != "columns" and not (roles.time and table.columns[j].null_count):
            others = [] if roles.time else table.without_numbers(roles.rest)[:3]  # text may change with the time
            ids = [table.reference(k) for k in dict.fromkeys([*roles.id, j, *others])]
            long = {"series": "long"} if form == "single" else {}
            cures.append(Cure("if it tells series apart", id=ids if ids[1:] else name, **long))
        elif role == "channel":
            cures.append(Cure("to list it among the channels", channels=...))
        elif role != "id" and not (getattr(roles, role) or table.columns[j].null_count):
            cures += [Cure(f"if it is the {role}", **{role: name})] * ((role, form) != ("label", "columns"))
    if table.options.channels is None or j not in roles.rest:
        left_out = Cure("to leave it out", ignore=table.options.adding("ignore", name))
        cures.insert(0 if roles.id and roles.time else len(cures) - ("channel" in may_be), left_out)
    return InputError(f"the column {table.describe([j])} {reason}", *cures)


def check_names(table: Table, roles: Roles, columns: list[int], steps: bool = False) -> None:
    """Refuse columns of values that hold no numbers, or whose names say that they are something else.

    `steps` says that they are the time steps of a wide table, and not channels.
    """
    seen, names, chosen = set(), table.names, table.options.channels is not None
    for j in (texts := table.without_numbers(columns)):
        example = next(iter(table.sample(j, 1)), "")
        if signed := WITH_SIGN.fullmatch(example):
            raise InputError(
                f"the column {table.describe([j])} has the sign {signed[1] or signed[2]} in its numbers ({example!r})",
                "remove the sign",
                *not_a_channel(table, roles, j, "").cures,
            )
        may_be: tuple[str, ...] = ("label", "id") if roles.id else ("id", "label")
        may_be = ("time",) if looks_like_time(example) else may_be
        error = not_a_channel(table, roles, j, f"holds no numbers ({example[:40]!r})", *may_be)
        if roles.id and not chosen and 1 < len(texts) <= 8:
            ignored = table.options.adding("ignore", *map(table.reference, texts))
            error.advice += (Cure("to leave out all the text", ignore=ignored),)
        raise error
    if roles.time and not (chosen or table.options.series or steps):
        _check_is_no_calendar(table, roles, columns)
    for j in () if chosen else columns:
        if not (name := names[j]):
            raise not_a_channel(table, roles, j, "has values but no heading")
        if name in seen:
            raise InputError(f"two columns have the name {name!r}", "rename one", Cure("by position", channels=...))
        seen.add(name)
        if is_no_channel(name):
            role = str(named_role(name))
            may_be = (role,) * (getattr(table.options, role) is not False) + ("channel",) * (not steps)
            raise not_a_channel(table, roles, j, f"may be the {role}, by its name", *may_be)
        if not steps and name[0].isdigit() and looks_like_time(name):
            raise not_a_channel(table, roles, j, "has a time as its heading, but the rows are times too", "channel")


def _check_is_no_calendar(table: Table, roles: Roles, columns: list[int]) -> None:
    """Years down and months across, or the other way round, are one time and no channels."""
    names, clock = [table.names[j] for j in columns], word_of(table.names[roles.time[0]])
    places, period = calendar_positions(names)
    across = len(set(places) - {-1}) == period or (clock == "year" and QUARTERS.issubset(names))
    years = len(names) > 1 and all(re.fullmatch(r"(19|20)\d\d", name) for name in names)
    if across or (years and clock in ("quarter", "month", "week", "day")):
        each = Cure("if each row is a series", series="rows", id=[*map(table.reference, roles.id + roles.time)])
        raise InputError(
            f"the columns {table.describe(columns)} are headed by times, but the rows are times too",
            *[each if across or roles.id else Cure("if each column is a series", series="columns")] * (not table.parts),
            Cure("if they are channels", series="long" if roles.id else "single"),
            "give each time a row of its own",
        )


def check_values(table: Table, roles: Roles, X: Collection) -> None:
    """Refuse channels that behave as an id, a time or a label does."""
    if X.n_channels == 1 or (X := _as_written(X)).lengths.max() < 2:
        return
    probe = X[int(X.lengths.argmax())][:256]  # rules out nearly every true channel at once
    strides = np.diff(probe, axis=0)
    whole = (probe == np.rint(probe)).all(axis=0)
    suspects = whole | (strides >= 0).all(axis=0) | (strides <= 0).all(axis=0)
    ranked = np.diff(np.sort(probe, axis=0), axis=0)
    suspects |= np.ptp(ranked, axis=0) <= 1e-6 * ranked[0]
    suspects[0] = True
    inside = np.ones(len(X.values) - 1, dtype=bool)
    inside[X.offsets[1:-1] - 1] = False
    for k in np.flatnonzero(suspects).tolist():
        if found := _suspicion(X, k, table.names[roles.rest[k]], inside, roles, bool(whole[k])):
            raise not_a_channel(table, roles, roles.rest[k], *found, "channel")


def _as_written(X: Collection) -> Collection:
    """The rows that hold some value, with their empty cells interpolated, since a NaN would hide any pattern."""
    if not np.isnan(largest_magnitude(X.values)):
        return X
    X = X.keep_rows(~np.isnan(X.values).all(axis=1))
    lacking = np.logical_and.reduceat(np.isnan(X.values), X.offsets[:-1]).repeat(X.lengths, axis=0)
    X = X.with_values(np.where(lacking, 0, X.values))
    return X.with_values(filled_values(X, np.isnan(X.values), "interpolate"))


def _suspicion(X: Collection, k: int, name: str, inside: Any, roles: Roles, whole: bool) -> tuple[str, ...] | None:
    """The reason, and then the roles that the column may have."""
    column, longest = X.values[:, k], X.lengths.max()
    changes = np.diff(column)
    strides = changes[inside]
    if not strides.any():
        return ("is constant within each series, as a label or an id is", "label") if changes.any() else None
    if not CHANNEL_HEADING.fullmatch(name):
        if CLOCK_WORD.search(name) and longest >= 3 and (strides >= 0).all():
            return "only ever rises, as a clock or a counter does", "time"
        if whole and axis_role(name) == "id" and 4 * len(np.unique(column)) <= len(column) and changes.any():
            return "may be an id, by its name and its few whole numbers", "id"
        if whole and longest >= LONG_ENOUGH and _counts_round(strides):
            return ("counts the rows, and begins again",)
        if whole and longest >= LONG_ENOUGH and not CALENDAR_WORD.search(name) and _takes_turns(X, k):
            return "has a few values that take turns, as the ids of interleaved series do", "id"
        if roles.time and longest >= LONG_ENOUGH and (reason := _follows_the_time(X, k, strides)):
            return (reason,)
        if not roles.time and (reason := _moves_as_a_time(X, k, strides, inside)):
            return reason, "time"
    runs = np.count_nonzero(changes) + 1
    if len(X) == 1 and not roles.id and whole and 4 * runs <= len(column) and runs == len(np.unique(column)):
        return "is constant over blocks of rows, as an id or a label is", "id"
    return None


def _counts_round(strides: Floats) -> bool:
    """As a packet's number does, or the hour of the day."""
    return bool((strides < 0).any() and np.mean(strides == 1) >= 0.9)


def _takes_turns(X: Collection, k: int) -> bool:
    """Whether the values come round in a fixed order, or sort the rows of another channel into smooth series."""
    rows = X[int(X.lengths.argmax())][:PROBED_ROWS]
    key, others = rows[:, k], np.delete(rows, k, axis=1)
    count = len(np.unique(key))
    if 4 * count > len(key) or np.mean(np.diff(key) != 0) < 0.3:
        return False
    if np.mean(key[count:] == key[:-count]) >= 0.95:
        return True
    order = np.argsort(key, kind="stable")
    within = np.abs(np.diff(others[order], axis=0))[np.diff(key[order]) == 0].mean(axis=0)
    # A channel that the key all but determines, as a switch does a current, is no series of its own.
    spread = sum(np.abs(own - own.mean(axis=0)).sum(axis=0) for own in (others[key == v] for v in np.unique(key)))
    smoother = 3 * within < np.abs(np.diff(others, axis=0)).mean(axis=0)
    return bool((smoother & (within < 0.7 * spread / len(key))).any())


def _follows_the_time(X: Collection, k: int, strides: Floats) -> str | None:
    if (strides == 1).all():
        return "counts the rows"
    if not ((strides >= 0).all() or (strides <= 0).all()) or X.times is None:
        return None
    i = int(X.lengths.argmax())
    column, elapsed = X[i][:, k] - X[i][0, k], (X.times[i] - X.times[i][0]).astype(np.float64)
    moves = np.abs(np.diff(column))
    if np.count_nonzero(moves) < 3:
        return None
    apart = column - np.polynomial.Polynomial.fit(elapsed, column, 1)(elapsed)
    # Another machine's clock jitters, but keeps the pace, in the same unit or in thousands of it.
    pace = abs(column[-1]) / elapsed[-1]
    paced = abs(pace / 1000 ** np.rint(np.log10(pace) / 3) - 1) < 0.01 and np.ptp(apart) < 0.02 * abs(column[-1])
    # A second clock is a straight line in the first, but for its own rounding.
    ticks_evenly = np.ptp(moves[moves > 0]) <= 1e-6 * moves.max()
    within = np.abs(apart).max() <= (0.75 if ticks_evenly else 0.15) * np.median(moves[moves > 0])
    return "keeps step with the time, as a second clock does" if within or paced else None


def _moves_as_a_time(X: Collection, k: int, strides: Floats, inside: Any) -> str | None:
    column, longest = X.values[:, k], X.lengths.max()
    if k == 0 and longest >= 8 and ((strides > 0).all() or (strides < 0).all()):
        return "only ever moves one way, as a time does"
    if len(np.unique(column)) <= 2 * longest:  # the rows may be out of order
        strides = np.diff(column[np.lexsort((column, np.repeat(np.arange(len(X)), X.lengths)))])[inside]
    shared = len(X) > 1 and longest >= 3 and np.ptp(np.minimum.reduceat(column, X.offsets[:-1])) == 0
    even = (longest >= 8 or shared) and strides[0] and np.ptp(strides) <= 1e-6 * abs(strides[0])
    return "moves in even steps, as a time does" if even else None
