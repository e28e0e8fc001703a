"""The times that follow a series, by the rule that its last times keep."""

from __future__ import annotations

from typing import Any

import numpy as np

from mlmts_c._utils.errors import InputError
from mlmts_c._utils.times import as_index, from_index, in_fine_unit, ticks_of, wall_clock
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.collection import Collection

RECENT = 10_000  # times that the rule is read from: several weeks of a market's minutes
DAY = np.timedelta64(1, "D")
MOST_SHIFT = np.timedelta64(3, "h")  # of a daily time
MONDAY_TO_FRIDAY = np.arange(7) < 5


def future_times(X: Collection, horizon: int) -> Any:
    """The (series, horizon) times after each series' last, of the kind that `X.times` holds."""
    times = in_fine_unit(X.row_times)
    found: dict[bytes, Any] = {}
    rows: list[Any] = []
    for start, stop in zip(X.offsets[:-1].tolist(), X.offsets[1:].tolist(), strict=True):
        recent = times[max(start, stop - RECENT) : stop]
        if (key := recent.tobytes()) not in found:
            found[key] = _following(np.unique(recent), len(recent), X.time_zone, horizon, X.label(len(rows)))
        rows.append(found[key])
    return np.stack(rows)


def require_same_step(X: Collection, training: Collection) -> None:
    """A model's lags count rows, so it says nothing of series whose dates are further apart or closer together."""
    steps, learnt = _regular_steps(X), _regular_steps(training)
    if (odd := (steps < learnt.min() / 1.5) | (steps > learnt.max() * 1.5)).any():
        import pandas as pd

        i = int(odd.argmax())
        new, old = (str(pd.Timedelta(seconds=step)) for step in (steps[i], np.median(learnt)))
        raise InputError(
            f"the time step of {X.label(i)} is {new}, but the model has learnt from steps of {old}",
            "resample the series",
            "fit a model to it",
        )


def _regular_steps(X: Collection) -> Floats:
    """Each series' step in seconds, or NaN unless it has dates or durations and six of its last eight steps agree."""
    if X.row_times is None or X.row_times.dtype.kind not in "mM":
        return np.full(len(X), np.nan)
    rows = np.maximum(X.offsets[1:, None] + np.arange(-9, 0), X.offsets[:-1, None])
    steps = np.sort(np.diff(in_fine_unit(X.row_times[rows])) / np.timedelta64(1, "s"))
    return np.where((steps[:, 0] > 0) & (steps[:, 5] <= 1.15 * steps[:, 0]), steps[:, 3], np.nan)


def _following(times: Any, n_rows: int, zone: str | None, horizon: int, series: str) -> Any:
    """`times` are the distinct times of `n_rows` rows."""
    if len(times) < 2:
        raise ValueError(f"all rows of {series} have the same time, so its times cannot be continued")
    if times.dtype.kind == "M" and n_rows == len(times):
        local = _by_calendar(clock := wall_clock(times, zone), np.diff(times), horizon)
        if local is None and (aligned := _at_one_time_of_day(clock)) is not None:
            local = _by_calendar(aligned, np.diff(aligned), horizon)
        if local is not None and zone is not None:
            zoned = as_index(local).tz_localize(zone, ambiguous=np.ones(horizon, bool), nonexistent="shift_forward")
            return from_index(zoned)
        if local is not None:
            return local
    ticks = ticks_of(times)
    steps = np.diff(ticks)
    usual = _lower_median(steps)
    ahead = np.arange(1, horizon + 1)
    if n_rows == len(times) and ticks.dtype.kind != "f" and not (steps % usual).any():
        return (ticks[-1] + usual * ahead).view(times.dtype)
    # The mean step is the steadiest where a clock jitters or is coarse, once the pauses are left out.
    elapsed = steps[steps < 1.75 * usual].mean() * len(times) / n_rows * ahead
    if ticks.dtype.kind == "f":
        return np.array([float(f"{time:.15g}") for time in ticks[-1] + elapsed])  # 0.3, not 0.30000000000000004
    grain = np.gcd.reduce(steps) if n_rows == len(times) else 1  # whole seconds stay whole
    return (ticks[-1] + grain * np.floor(elapsed / grain + 0.5).astype(np.int64)).view(times.dtype)


def _at_one_time_of_day(local: Any) -> Any:
    """Daily or rarer times at the last one's time of day, or None if they do not keep to days.

    Local midnights that are stored in UTC move by an hour each summer, and a monthly reading is taken at any hour.
    """
    steps = np.diff(local)
    if (steps == steps[0]).all():
        return None
    aligned = local[-1] + np.rint((local - local[-1]) / DAY).astype(np.int64) * DAY
    if np.abs(aligned - local).max() > MOST_SHIFT:
        if _lower_median(steps) < 6 * DAY:
            return None
        dates = local.astype("M8[D]")
        aligned = dates + (local[-1] - dates[-1])
    return aligned if (aligned[1:] > aligned[:-1]).all() else None


def _by_calendar(local: Any, steps: Any, horizon: int) -> Any:
    """The next wall-clock times if they are the same times of day on a calendar's days, and otherwise None."""
    dates = local.astype("M8[D]")
    days = np.unique(dates)
    slots, counts = np.unique(local - dates, return_counts=True)
    regular = 2 * counts > len(days)
    if len(days) < 2 or counts[regular].sum() < 0.9 * len(local):
        return None
    slots = slots[regular]
    usual = _lower_median(steps)
    if len(slots) > 1 and ((steps == usual).all() or len(days) < 3):
        return None
    around_the_clock = usual < DAY and len(slots) * usual == DAY and (days[-1] - days[0]) // DAY < len(days)
    if around_the_clock and not (steps % usual).any():  # hours keep their length when the clocks change
        return None
    coming = np.r_[days[-1:], _next_days(days, horizon // len(slots) + 1)]
    grid = (coming[:, None] + slots).ravel()
    return grid[grid > local[-1]][:horizon]


def _next_days(days: Any, count: int) -> Any:
    gaps, ahead = np.diff(days) // DAY, np.arange(1, count + 1)
    usual, even = _lower_median(gaps), (gaps == gaps[0]).all()
    if usual >= 28 and not (even and usual % 7 == 0 and len(gaps) > 2):
        return _next_in_months(days, ahead, usual)
    if even and usual == 1 and len(days) == 5 and _weekdays(days[0]) == 0:  # one working week
        return np.busday_offset(days[-1], ahead)
    if even:
        return days[-1] + usual * ahead
    if 13 <= usual <= 17 and len(twice := np.unique(_day_numbers(days))) == 2:
        months = days[-1].astype("M8[M]") + np.arange(count + 1)
        grid = np.column_stack([_on_day(months, number) for number in twice]).ravel()
        return grid[grid > days[-1]][:count]
    if usual == 1 and np.is_busday(days).all() and np.busday_count(days[0], days[-1]) < (days[-1] - days[0]) // DAY:
        week = MONDAY_TO_FRIDAY & ((_share_by_weekday(days) > 0) | (len(days) < 10))
    else:
        week = _share_by_weekday(days) > 0.5
    if week[_weekdays(days)].mean() < 0.9 or usual > 7:
        return days[-1] + usual * ahead
    holiday_stand_in = usual == 7 and not week[_weekdays(days[-1])]  # a week's close on a Thursday, before Good Friday
    return np.busday_offset(days[-1] + 3 * holiday_stand_in, ahead, "backward", weekmask=week.astype(int))


def _next_in_months(days: Any, ahead: Ints, usual_gap: int) -> Any:
    """By the day in the month that fits most of the dates; of equals, the first below."""
    months, weekday = days.astype("M8[M]"), (np.arange(7) == _weekdays(days[-1])).astype(int)
    step = max(1, _lower_median(np.diff(months).astype(np.int64)))
    every = np.r_[months, months[-1] + step * ahead]
    firsts, lasts = _on_day(every, 1), _on_day(every, 31)
    numbers = (days - months) // DAY + 1
    rules = [
        lasts,
        _on_day(every, int(np.bincount(numbers).argmax())),
        _on_day(every, int(numbers.max())),
        np.busday_offset(lasts, 0, "backward"),
        np.busday_offset(firsts, 0, "forward"),
        np.busday_offset(firsts, (numbers[-1] - 1) // 7, "forward", weekmask=weekday),  # such as the third Friday
        np.busday_offset(lasts, 0, "backward", weekmask=weekday),
        lasts - 1,  # a month's last midnight east of Greenwich, in UTC
    ]
    fits = [(rule[: len(days)] == days).mean() for rule in rules]
    if max(fits) < (np.diff(days) == usual_gap * DAY).mean() * (len(days) > 2):
        return days[-1] + usual_gap * ahead
    return rules[int(np.argmax(fits))][len(days) :]


def _on_day(months: Any, number: int) -> Any:
    """That day of each month, or its last if it is shorter."""
    return np.minimum(months.astype("M8[D]") + (number - 1), (months + 1).astype("M8[D]") - 1)


def _day_numbers(days: Any) -> Ints:
    """The day in the month, and 31 for its last."""
    months = days.astype("M8[M]")
    return np.where(days == _on_day(months, 31), 31, (days - months) // DAY + 1)


def _weekdays(days: Any) -> Any:
    return (days.astype(np.int64) + 3) % 7  # 1970 began on a Thursday


def _share_by_weekday(days: Any) -> Any:
    """The share of the Mondays, ..., Sundays between the first and the last day that are present; 1 if none passed."""
    spanned = np.bincount(_weekdays(np.arange(days[0], days[-1] + 1)), minlength=7)
    return np.divide(np.bincount(_weekdays(days), minlength=7), spanned, out=np.ones(7), where=spanned > 0)


def _lower_median(values: Any) -> Any:
    return np.sort(values)[(len(values) - 1) // 2]
