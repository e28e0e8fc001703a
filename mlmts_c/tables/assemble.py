"""Rows that carry a series and a time become a collection: ordered, with gaps and missing values dealt with."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from mlmts_c._utils.errors import Cure, InputError
from mlmts_c._utils.memory import allocate
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.collection import Collection, checked, label, offsets_of, without_padding
from mlmts_c.tables.options import ReadOptions
from mlmts_c.tables.ordering import ordered, run_starts, running_count
from mlmts_c.tables.rows import Rows
from mlmts_c.tables.table import Keys
from mlmts_c.tables.times import counted_times

GAP = 1.5  # in usual steps; clock jitter and months of unequal length stay below it
# By the base of a number's last digits: a bound on them, and after how many they begin again, or nearly.
DIGIT_PERIODS = {10: (5, (4,)), 100: (60, (4, 5, 12, 13, 23, 24, 52, 53, 54, 59, 60)), 1000: (367, (365, 366))}
AS_THEY_ARE = Cure("to take the rows as they are", missing="drop")
FILL_GAPS = [Cure("to fill the gaps with new rows", missing=policy) for policy in ("interpolate", "previous")]


def assemble(
    rows: Rows, options: ReadOptions, check: Callable[[Collection], None] | None = None
) -> tuple[Collection, Ints]:
    """The collection, and which of the rows' series it holds: all but the empty ones that the options leave out.

    `check` sees the series with their NaN, so that what it finds does not depend on the policy for those.
    """
    times = rows.times or counted_times(running_count(rows.groups))
    steps = rows.series * len(times.ticks) + times.ranks
    cells = steps * len(rows.channels.texts) + rows.channels.codes if rows.channels else steps
    values, source = rows.values, np.arange(len(cells))  # source: the user's row behind each of ours
    if not (cells[1:] > cells[:-1]).all():
        values, source = ordered(rows, cells, options.duplicates)
    if rows.channels:
        values, source = _spread(values, source, steps[source], rows.channels)
    values, source, kept = _without_empty_series(rows, values, source, options.empty)
    stamps = times.axis.stamps[times.ranks[source]] if times.axis else None
    n_steps = len(values)
    whole = len(values) == len(kept) * len(times.ticks) and _is_even(np.diff(times.ticks))
    if times.axis and options.missing != "drop" and not whole:
        values, source, stamps = _with_gaps(replace(rows, values=values), source, stamps, options.missing)
    offsets = offsets_of(np.bincount(rows.series[source])[kept])
    names = rows.names and [rows.names[i] for i in kept.tolist()]
    channel_names = rows.channels.texts if rows.channels else rows.channel_names
    X = Collection(values, offsets, names, channel_names, stamps, times.axis and times.axis.zone)
    padded = rows.padded or (rows.side_by_side and options.missing in ("interpolate", "keep"))
    X = without_padding(X, options.missing, options.trailing, padded)
    X.n_dropped = 0 if rows.padded else len(values) - len(X.values)

    def place(i: int, step: int) -> str:
        row = int(source[offsets[i] + step])
        return f"time {times.text(times.ranks[row])} ({rows.place(row)})"

    result = checked(X, options.missing, place)
    if check:
        check(X)
    if times.axis and not len(result.values) == len(values) == n_steps == (n_steps if rows.channels else len(steps)):
        series, ranks = np.divmod(np.unique(steps) if rows.channels else np.sort(steps), len(times.ticks))
        result._table_times = times.axis.stamps[ranks[np.isin(series, kept)]], offsets_of(np.bincount(series)[kept])
    return result, kept


def _spread(values: Floats, source: Ints, steps: Ints, channels: Keys) -> tuple[Floats, Ints]:
    """One row for each time step, from one row for each value."""
    starts = run_starts(steps)
    shape = (len(starts), len(channels.texts))
    spread = allocate(shape, f"a table of {shape[1]} channels", "check which column names the channels")
    spread.fill(np.nan)
    spread[np.repeat(np.arange(len(starts)), np.diff(starts, append=len(steps))), channels.codes[source]] = values[:, 0]
    return spread, source[starts]


def _without_empty_series(rows: Rows, values: Floats, source: Ints, policy: str) -> tuple[Floats, Ints, Ints]:
    series = rows.series[source]
    starts = run_starts(series)
    if not np.isnan(values[starts]).all(axis=1).any():
        return values, source, np.arange(len(starts))
    filled = np.logical_or.reduceat(~np.isnan(values).all(axis=1), starts)
    if not filled.all() and (policy == "error" or not filled.any()):
        i = int(filled.argmin())
        cause = f"{label('series', i, rows.names)} has no value at all ({rows.place(int(source[starts[i]]))})"
        raise InputError(cause, *[Cure("to leave out such series", empty="drop")] * bool(filled.any()))
    return values[filled[series]], source[filled[series]], np.flatnonzero(filled)


def _is_even(strides: Floats) -> bool:
    return not len(strides) or strides.max() <= GAP * strides.min()


def _carries(stamps: Any, gaps: Ints, step: float) -> Any:
    """Which gaps only begin the next year, day or minute, as from 1871.12 to 1872.01 and from 93059 to 93100."""
    scale = 100 if step < 1 else 1
    numbers, stride, carries = np.rint(stamps * scale), np.rint(step * scale), np.zeros(len(gaps), bool)
    for base, (limit, periods) in DIGIT_PERIODS.items():
        digits = numbers % base
        if digits.max() < limit and (base == 100 or 1000 <= numbers.min() // base < 3000):  # the others follow a year
            period = digits[gaps] + stride - digits[gaps + 1]
            carries |= np.isin(period, periods) & (digits[gaps + 1] <= max(stride, 1))
    return carries


def _with_gaps(rows: Rows, source: Ints, stamps: Any, missing: str) -> tuple[Floats, Ints, Any]:
    """With a row of NaN, and its time, for each time step that is absent, if the policy is to fill them."""
    assert rows.times and rows.times.axis
    values, series = rows.values, rows.series[source]
    inside, strides = series[1:] == series[:-1], np.diff(rows.times.ticks[rows.times.ranks[source]])
    usual = strides[inside]
    if _is_even(usual):
        return values, source, stamps
    step = np.quantile(usual, 0.5, method="lower")
    gaps = np.flatnonzero(inside & (strides > GAP * step))
    if not len(gaps):
        return values, source, stamps
    if rows.times.are_numbers and (carries := _carries(stamps, gaps, step)).any():
        before, after = source[gaps[carries.argmax()] :][:2].tolist()
        raise InputError(
            f"{rows.label(before)} goes from {rows.time(before)} to {rows.time(after)} ({rows.place(after)}), so its "
            "times seem to be the digits of a clock or a calendar",
            AS_THEY_ARE,
            Cure("to read them as such", time_format=...),
        )
    with np.errstate(over="ignore"):
        absent = np.rint(strides[gaps] / step) - 1
    too_many = absent.sum() > max(100 * len(values), 10_000)
    if missing == "error" or too_many:
        k = int(absent.argmax()) if too_many else 0
        before, after = source[gaps[k] : gaps[k] + 2].tolist()
        raise InputError(
            f"{rows.label(before)} has a gap of {absent[k]:.0f} step(s) between the times {rows.time(before)} and "
            f"{rows.time(after)} ({rows.place(after)}){', which is too much to fill' * bool(too_many)}",
            AS_THEY_ARE,
            *(["mend the time"] if too_many else FILL_GAPS),
            *filter(None, [rows.doubtful_time]),
        )
    counts = absent.astype(np.int64)
    positions = np.repeat(gaps + 1, counts)
    filled = allocate((len(values) + len(positions), values.shape[1]), "filling the gaps", AS_THEY_ARE)
    filled.fill(np.nan)
    filled[np.arange(len(values)) + np.searchsorted(positions, np.arange(len(values)), side="right")] = values
    onward = (running_count(positions) + 1) * np.repeat(strides[gaps] / (absent + 1), counts)
    new_stamps = rows.times.axis.advance(stamps[positions - 1], onward)
    return filled, np.insert(source, positions, source[positions]), np.insert(stamps, positions, new_stamps)
