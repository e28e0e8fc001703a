"""Which column is the id, which the time and which the label."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from mlmts_c._utils import checks
from mlmts_c._utils.errors import Cure, InputError
from mlmts_c.tables.names import ID_SUFFIX, ROLES, calendar_parts, named_role, plain_name, word_of
from mlmts_c.tables.options import COLUMN_OPTIONS
from mlmts_c.tables.table import Table
from mlmts_c.tables.times import is_date_and_hour, looks_like_time


@dataclass
class Roles:
    id: list[int]
    time: list[int]
    label: list[int]
    channel: list[int]
    value: list[int]
    rest: list[int]  # the channels of a long table, the time steps of a wide one
    index: list[int]  # what is left of the row names


def find_columns(table: Table, option: str) -> list[int]:
    """The columns that an option names, by name or by position."""
    if not (wanted := table.options.listed(option)):
        return []
    exact = {name: j for j, name in reversed(list(enumerate(table.names)))}
    plain = {plain_name(name): j for name, j in exact.items()}
    found = []
    for name in map(str, wanted):
        j = exact.get(name, plain.get(plain_name(name)))
        if j is None and re.fullmatch(r"-?\d+", name) and -len(table.names) <= int(name) < len(table.names):
            j = int(name) % len(table.names)
        if j is None:
            raise InputError(
                f"names the column {name!r}{checks.suggestion(name, table.names)}, but the columns are "
                f"{table.describe(range(len(table.names)))}",
                option=option,
            )
        found.append(j)
    return found


def find_roles(table: Table) -> Roles:
    options, given = table.options, {name: find_columns(table, name) for name in COLUMN_OPTIONS}
    # A column may be both the label and a part of the id, as an activity is beside a subject.
    taken = [j for name, columns in given.items() for j in columns if name != "label" or j not in given["id"]]
    if len(set(taken)) < len(taken):
        twice = next(j for j in taken if taken.count(j) > 1)
        raise ValueError(f"the options name the column {table.describe([twice])} twice")
    for role in ("label", "channel", "value"):
        if len(given[role]) > 1:
            raise InputError(f"takes one column, not {table.describe(given[role])}", option=role)
    free = sorted(set(range(len(table.names))).difference(taken))
    named: dict[str | None, list[int]] = {role: [] for role in (*ROLES, None)}
    for j in free:
        named[named_role(table.names[j])].append(j)
    named["label"] += [j for j in given["id"] if named_role(table.names[j]) == "label" and len(given["id"]) > 1]
    whole_time = _settle_doubts(table, named, given)
    for role in ROLES:
        if getattr(options, role) is None and named[role]:
            if len(named[role]) > 1 and not (role == "time" and whole_time):
                raise _several_candidates(table, role, named[role])
            given[role] = named[role]
    used = {j for columns in given.values() for j in columns}
    rest = given["channels"] or [j for j in free if j >= table.n_index and j not in used]
    roles = Roles(*(given[role] for role in ROLES), rest, [j for j in range(table.n_index) if j not in used])  # type: ignore
    if len(roles.index) > 1 or (roles.index and table.n_index > 1):  # the levels of a MultiIndex are (series, time)
        if not roles.time and options.time is None and not table.stepped_headings(roles.rest):
            roles.time = [roles.index.pop()]
        if options.id is None:
            roles.id, roles.index = sorted(roles.id + roles.index), []
    return roles


def _settle_doubts(table: Table, named: dict[Any, list[int]], given: dict[str, list[int]]) -> bool:
    """Words such as T, value and sensor_id mean one thing or another, by the columns beside them.

    Returns whether the columns that may be the time are the parts of one time.
    """
    options = table.options
    dated_index = any(j not in named["time"] and _holds_times(table, j) for j in range(table.n_index))
    if len(named["time"]) + len(given["time"]) + dated_index > 1:
        named["time"] = [j for j in named["time"] if word_of(table.names[j]) != "t"]
    if not named["time"] and options.time is None:
        candidates = [j for j in named[None] if j < 20 or not table.is_numeric(j)]
        named["time"] = [j for j in candidates if _holds_times(table, j)]
    whole_time = _join_time_parts(table, named) if options.time is None else False
    no_id = not named["id"] and options.id is None
    if no_id and len(named["channel"]) == 1 and ID_SUFFIX.search(table.names[named["channel"][0]]):
        named["id"], named["channel"] = named["channel"], []
    others = [j for j in named[None] if j >= table.n_index and j not in named["time"]]
    if others or given["channels"] or len(named["value"]) + len(given["value"]) != 1:
        named["channel"] = [j for j in named["channel"] if not table.is_numeric(j) or _holds_few_integers(table, j)]
    if not (named["channel"] or given["channel"]) or others:
        named["value"] = []
    if not named["label"] and options.label is None:
        named["label"] = [j for j in others if table.names[j].lower() == "y" and not table.is_numeric(j)]
    return whole_time


def _join_time_parts(table: Table, named: dict[Any, list[int]]) -> bool:
    if sorted(word_of(table.names[j]) for j in named["time"]) == ["date", "time"]:
        named["time"].sort(key=lambda j: word_of(table.names[j]))
        return all(":" in cell for cell in table.sample(named["time"][1], 1))
    hours = [j for j in named[None][:64] if word_of(table.names[j]) == "hr"]  # or a heart rate
    for columns in (named["time"] + hours, named["time"][::-1]):
        if is_date_and_hour(table, columns):
            n_days, n_hours = (len(table.columns[j].unique()) for j in columns)
            if n_hours == 24 and 12 * n_days <= len(table) + 12:  # fewer hours may be a daily measurement
                named["time"] = columns
                return True
    free = sorted({*named["time"], *named[None][:64]})
    parts = [free[k] for k in calendar_parts([table.names[j] for j in free]).values()]
    if whole := bool(parts) and set(parts) >= set(named["time"]):
        named["time"] = parts
    return whole


def _holds_times(table: Table, j: int) -> bool:
    return pa.types.is_temporal(table.columns[j].type) or any(map(looks_like_time, table.sample(j, 1)))


def _holds_few_integers(table: Table, j: int) -> bool:
    return word_of(table.names[j]).startswith(("channel", "dim")) and all(cell.isdigit() for cell in table.sample(j))


def _several_candidates(table: Table, role: str, columns: list[int]) -> InputError:
    """Of clocks, only the finest are advised, since a coarser one would repeat its times."""
    sizes = [len(table.columns[j].unique()) if role == "time" else 1 for j in columns]
    cures = [Cure("to combine them", id=list(map(table.reference, columns)))] * (role == "id")
    for j in [j for j, size in zip(columns, sizes, strict=True) if size == max(sizes)][:4]:
        others = table.options.adding("ignore", *(table.reference(k) for k in columns if k != j))
        cures.append(Cure("to take one", **{role: table.reference(j), "ignore": others}))
    if role == "time":
        names = list(map(table.reference, columns))
        if is_date_and_hour(table, columns):
            cures.insert(0, Cure("to combine them", time=names))
        else:
            cures.append(Cure("to combine them", time=names, time_format=...))
        if max(sizes) < len(table):
            ignored = table.options.adding("ignore", *names)
            cures.append(Cure("to take the rows in their order", time=False, ignore=ignored))
    return InputError(f"each of the columns {table.describe(columns)} may be the {role}", *cures)
