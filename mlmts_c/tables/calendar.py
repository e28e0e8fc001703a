"""Dates and instants on an axis of steps, on which months are equally long and days of rest are not gaps."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mlmts_c._utils.types import Floats

WEEKDAYS = np.array([1, 1, 1, 1, 1, 0, 0], dtype=bool)
WEEKS_TO_TELL = 4  # a day of the week that so many weeks all lack is a day of rest


class Axis(NamedTuple):
    points: Any  # numbers in proportion to the steps between the stamps
    stamps: Any  # the times as a collection holds them
    advance: Callable[[Any, Floats], Any]  # some of the stamps, each moved on by a distance between points
    zone: str | None = None


def number_axis(numbers: Any) -> Axis:
    if numbers.dtype.kind == "f" and (np.abs(numbers) < 2**53).all() and (numbers == np.rint(numbers)).all():
        numbers = numbers.astype(np.int64)
    return Axis(numbers, numbers, np.add if numbers.dtype.kind == "f" else _add_whole)


def duration_axis(durations: Any) -> Axis:
    return Axis(np.where(np.isnat(durations), np.nan, durations.view(np.int64)), durations, _add_whole)


def date_axis(instants: Any, local: Any = None, zone: str | None = None) -> Axis:
    """`instants` are in UTC if they have a `zone`, and `local` is what its clocks then showed."""
    local = instants if local is None else local
    days = local.astype("datetime64[D]")
    clock = local - days
    if not clock.view(np.int64).any():
        instants, zone = days, None
    # One time a day, give or take a change of the clocks, is daily data.
    elif np.ptp(clock) > np.timedelta64(1, "h") or len(np.unique(days)) < len(np.unique(instants)):
        return Axis(instants.view(np.int64), instants, _add_whole, zone)
    if instants is days:
        for shift in (0, 1):  # the first days of months, or their last
            months = (days + shift).astype("datetime64[M]")
            if (months == days + shift).all():
                return Axis(months.view(np.int64), days, lambda at, steps, shift=shift: _add_months(at, steps, shift))  # type: ignore[misc]
    weekmask, lead = _working_days(days).astype(int), clock[0] - (instants[0] - instants[0].astype("datetime64[D]"))

    def advance(stamps: Any, steps: Floats) -> Any:
        day = (stamps + lead).astype("datetime64[D]")
        return stamps + (np.busday_offset(day, np.rint(steps).astype(np.int64), "forward", weekmask) - day)

    return Axis(np.busday_count(days.min(), days, weekmask), instants, advance, zone)


def _working_days(days: Any) -> Any:
    """Monday to Friday where no date falls on a weekend; in a longer table, whichever days of the week it has."""
    used = np.bincount((days.view(np.int64) + 3) % 7, minlength=7) > 0
    if used.sum() >= 4 and np.ptp(days) >= np.timedelta64(7 * WEEKS_TO_TELL, "D") and used[5:].any():
        return used
    return np.ones(7, dtype=bool) if used[5:].any() else WEEKDAYS


def _add_whole(stamps: Any, steps: Floats) -> Any:
    return stamps + np.rint(steps).astype(np.int64)


def _add_months(days: Any, steps: Floats, shift: int) -> Any:
    return _add_whole((days + shift).astype("datetime64[M]"), steps).astype("datetime64[D]") - shift
