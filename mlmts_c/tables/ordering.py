"""Rows put in order of time, unless their times cannot be trusted with that."""

from __future__ import annotations

import numpy as np

from mlmts_c._utils.errors import Cure, InputError
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.tables.rows import Rows

NEARLY_ORDERED = 0.25  # the share of steps that may go back in a file that was written in order
UNEVEN = 0.75  # of the usual step: a shorter one shows that the clock is not regular
STRAY = 0.01  # so small a share of repeated times may be slips of entry, even where other times are missing
KEEP_ONE = [Cure("to keep one row for each time", duplicates=rule) for rule in ("first", "last", "mean")]


def run_starts(keys: Ints) -> Ints:
    return np.flatnonzero(np.r_[True, keys[1:] != keys[:-1]])


def running_count(groups: Ints) -> Ints:
    """How many earlier rows are in the same group."""
    order = np.argsort(groups, kind="stable")
    starts = run_starts(groups[order])
    counts = np.empty_like(order)
    counts[order] = np.arange(len(order)) - np.repeat(starts, np.diff(starts, append=len(order)))
    return counts


def ordered(rows: Rows, cells: Ints, duplicates: str) -> tuple[Floats, Ints]:
    """The values in the order of their `cells`, one row for each, and the position that each row came from."""
    order = np.argsort(cells)
    starts = run_starts(cells[order])
    if len(starts) < len(order):
        order = np.argsort(cells, kind="stable")
        if duplicates == "error":
            raise _repeated_time(rows, cells, order)
    if rows.times:
        _check_reordering(rows, order)
    source = order[np.r_[starts[1:], len(order)] - 1 if duplicates == "last" else starts]
    if duplicates != "mean" or len(starts) == len(order):
        return rows.values.take(source, axis=0), source
    known = ~np.isnan(rows.values[order])
    with np.errstate(invalid="ignore", over="ignore"):
        sums = np.add.reduceat(np.where(known, rows.values[order], 0), starts)
        return sums / np.add.reduceat(known, starts, dtype=np.int64), source


def _strides(rows: Rows, order: Ints) -> tuple[Floats, Ints, Ints]:
    """The steps in time between neighbours in `order` that are of one group, and those neighbours."""
    assert rows.times
    groups = rows.groups[order]
    inside = np.flatnonzero(groups[1:] == groups[:-1])
    return np.diff(rows.times.ticks[rows.times.ranks[order]])[inside], order[inside], order[inside + 1]


def _as_written(rows: Rows) -> tuple[Floats, Ints, Ints]:
    return _strides(rows, np.argsort(rows.groups, kind="stable"))


def _check_reordering(rows: Rows, order: Ints) -> None:
    """Refuse to sort by a column that may be no time, by times that begin again, or by a clock that wavers."""
    assert rows.times
    if not (rows.times.wraps or rows.sorting):
        return
    if not (rows.times.wraps or rows.doubtful_time):
        regular = _strides(rows, order)[0]
        if not len(regular := regular[regular > 0]) or regular.min() >= UNEVEN * np.median(regular):
            return
    strides, before, after = _as_written(rows)
    if not (back := strides < 0).any():
        return
    against = back if np.sign(strides).sum() >= 0 else strides > 0
    at = int((against if against.any() else back).argmax())
    step = f"{rows.time(before[at])} to {rows.time(after[at])} ({rows.place(after[at])})"
    own, as_written = rows.label(after[at]), filter(None, [rows.in_file_order])
    if rows.times.wraps and against.any() and (np.abs(strides[against]) > rows.times.ticks[-1] / 2).all():
        cause = f"{own} leaps from {step}, as if into another day, week, year or century"
        raise InputError(cause, "give the times their full dates", *as_written)
    if rows.doubtful_time and rows.sorting:
        cause = f"{own} goes from {step} in a column that may be its time or one of its channels"
        raise InputError(cause, rows.sorting, rows.doubtful_time)
    if rows.sorting and 0 < against.mean() < NEARLY_ORDERED and not rows.times.wraps:
        cause = f"{own} goes from {step}, though its other rows are in order and its times are uneven"
        raise InputError(cause, *as_written, rows.sorting)


def _repeated_time(rows: Rows, cells: Ints, order: Ints) -> InputError:
    """The advice depends on the likely cause, since keeping one row for each time would lose the others."""
    repeats = np.flatnonzero(np.diff(cells[order]) == 0)
    first, second = order[repeats[0] : repeats[0] + 2].tolist()
    channel = f" for channel {rows.channels.texts[rows.channels.codes[first]]!r}" if rows.channels else ""
    cause = (
        f"{rows.label(first)} has the time {rows.time(first)} twice{channel} "
        f"({rows.place(first)} and {rows.place(second)})"
    )
    if np.array_equal(rows.values[order[repeats]], rows.values[order[repeats + 1]], equal_nan=True):
        return InputError(cause, Cure("to leave out the copies", duplicates="first"))
    if rows.finer_id and (finer := rows.finer_id(cells)):
        return InputError(cause, finer)
    others = [Cure("if these are different series", id=...)] * bool(rows.finer_id)
    strides = _as_written(rows)[0]
    back, forward = strides < 0, strides[strides > 0]
    if rows.doubtful_time:
        return InputError(cause, rows.doubtful_time, *others)
    if not rows.in_file_order or back.mean() >= NEARLY_ORDERED:
        return InputError(cause, *others, *KEEP_ONE)
    if back.any() and strides.min() < -np.sum(forward) / (2 * back.sum() + 2):  # the clock begins again
        return InputError(cause, *others, *KEEP_ONE * (2 * len(repeats) < len(cells)))
    coarse = len(repeats) > 2 and len(repeats) >= NEARLY_ORDERED * len(cells)
    wavers = back.any() or (len(forward) > 0 and forward.max() > 1.5 * forward.min())
    stray = len(repeats) <= STRAY * len(cells) or not (coarse or wavers)
    return InputError(cause, rows.in_file_order, *others * coarse, *KEEP_ONE * stray)
