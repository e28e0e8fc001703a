"""Series brought onto the same times."""

from __future__ import annotations

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from mlmts_c._utils import checks
from mlmts_c._utils.errors import Cure, InputError
from mlmts_c._utils.memory import require_memory
from mlmts_c._utils.times import as_index, as_texts, from_index, in_fine_unit, kind_of, ticks_of
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.collection import Collection, concatenated, filling_policy, require_channels
from mlmts_c.inputs import as_collection

AGGREGATES = ("mean", "sum", "min", "max", "first", "last")
SAME_TIME = 1e-6  # of a step: floats such as 0.1 * 3 and 0.3 are one time
BY_PERIOD = "to put them on regular periods, such as D for days"


class Periods(NamedTuple):
    times: Any  # that stand for the periods, rising
    of_rows: Ints  # each row's position in `times`


def align_times(
    X: Any,
    frequency: Any = None,
    *,
    other: Any = None,
    aggregate: str = "mean",
    missing: str | None = None,
    **table_options: Any,
) -> Any:
    """Put all series on the same times, from the latest start to the earliest end. Nothing is extrapolated.

    Parameters
    ----------
    X : series with times, in any form that `as_collection` takes.
    frequency : None keeps the series' own times. Otherwise it is the length of a period, whose rows are combined into
        one. For dates it is a pandas frequency such as "15min", "D", "B", "W" or "MS", and periods are cut and labelled
        as `DataFrame.resample` does, in the series' time zone. For durations it is a fixed length such as "10ms", and
        for numbers a number; these periods begin at multiples of it, and are labelled by their beginning. A series'
        first and last periods hold the rows that it has, even if it covers only a part of them.
    other : a second collection, to be aligned together with X, for example before `cdist`.
    aggregate : how a period's rows are combined: by their "mean", "sum", "min" or "max", or by taking the "first" or
        "last" in time.
    missing : what to do with a time or period at which a series has no row: "drop" it from all series, repeat that
        series' "previous" row, "interpolate" linearly in time, or raise an "error". The default is "drop" without a
        frequency, which keeps the common times, and "error" with one. A row with NaN is filled as `as_collection` fills
        it, or else counts as absent.
    table_options : for a table, the options of `read`.

    Returns
    -------
    aligned : a `Collection` or, with `other`, a pair of them. `n_dropped` counts the rows that were left out, and
        `n_filled` the values that were filled.

    Examples
    --------
    >>> import pandas as pd
    >>> old = pd.Series([1, 2, 3, 4], pd.date_range("2024-01-01", periods=4))
    >>> new = pd.Series([30, 40, 50], pd.date_range("2024-01-03", periods=3))
    >>> aligned = align_times({"old": old, "new": new})
    >>> aligned.to_array()[:, :, 0].tolist(), aligned.n_dropped
    ([[3.0, 4.0], [30.0, 40.0]], 3)
    """
    checks.choice("aggregate", aggregate, AGGREGATES)
    missing = filling_policy(missing or ("drop" if frequency is None else "error"), "aligning times")
    reading = "drop" if missing == "error" else missing
    sets = [as_collection(given, missing=reading, **table_options) for given in (X, other) if given is not None]
    whole = on_one_clock(sets)
    periods = _own_times(whole) if frequency is None else _periods(whole, frequency)
    aligned, used, filled = _aligned(whole, periods, None if frequency is None else aggregate, missing)
    results, start = [], 0
    for given in sets:
        part = slice(start, start := start + len(given))
        result = aligned[part].with_names(given.names, whole.channel_names)
        result.n_dropped = given.n_dropped + len(given.values) - int(used[part].sum())
        result.n_filled = given.n_filled + int(filled[part].sum()) * given.n_channels
        results.append(result)
    return results[0] if other is None else tuple(results)


def on_one_clock(sets: list[Collection]) -> Collection:
    """The series of one or two collections in one, with their times, which must be of the same kind."""
    for X, which in zip(sets, ("the series", "the other series"), strict=False):
        if X.row_times is None:
            raise InputError(
                f"{which} have no times to be aligned by", "give each a time column, or dates as its index"
            )
    if len(sets) == 1:
        return sets[0]
    first, second = sets[0], sets[1].with_channel_order(sets[0].channel_names)
    require_channels(second, first.n_channels, "the series it is aligned with have")
    if len(kinds := dict.fromkeys(kind_of(X.row_times, X.time_zone) for X in sets)) > 1:
        raise InputError(f"the times of the two sets are {' and '.join(kinds)}", "give both the same kind of times")
    both, times = concatenated(first, second), np.concatenate([first.row_times, second.row_times])
    names = [name for X in sets for name in X.names or map(str, range(len(X)))]
    return Collection(both.values, both.offsets, names, first.channel_names, times, first.time_zone)


def _own_times(X: Collection) -> Periods:
    times, positions = np.unique(X.row_times, return_inverse=True)
    if times.dtype.kind == "f" and len(steps := np.diff(X.row_times)) and (steps > 0).any():
        new = np.r_[True, np.diff(times) > SAME_TIME * np.median(steps[steps > 0])]
        times, positions = times[new], (np.cumsum(new) - 1)[positions]
    return Periods(times, positions)


def _periods(X: Collection, frequency: Any) -> Periods:
    times = in_fine_unit(X.row_times)
    if times.dtype.kind == "M":
        return _calendar_periods(times, X.time_zone, frequency)
    step, ticks = _fixed_step(times, frequency), ticks_of(times)
    _require_room((float(ticks.max()) - float(ticks.min())) / step)
    if isinstance(step, int) and ticks.dtype.kind != "f":
        counts = ticks // step
    else:
        quotients = ticks / step
        counts = np.floor(quotients + 1e-9 + 4 * np.spacing(np.abs(quotients))).astype(np.int64)
    starts = np.arange(counts.min(), counts.max() + 1) * step
    return Periods(starts.view(times.dtype) if times.dtype.kind == "m" else starts, counts - counts.min())


def _fixed_step(times: Any, frequency: Any) -> float:
    """The frequency in the unit of the durations or numbers `times`; an int where it is whole."""
    import pandas as pd

    step = 0.0
    with suppress(ValueError, TypeError):
        if times.dtype.kind == "m":
            offset = pd.tseries.frequencies.to_offset(frequency)
            step = int(np.timedelta64(offset.nanos, "ns").astype(times.dtype).astype(np.int64))
        elif not isinstance(frequency, bool):
            step = float(frequency)
    if not 0 < step < np.inf:
        example = "a fixed length such as 10ms" if times.dtype.kind == "m" else "a positive number"
        raise InputError(f"the times are {kind_of(times)}, so the frequency must be {example}, not {frequency!r}")
    return int(step) if step == int(step) else step


def _calendar_periods(times: Any, zone: str | None, frequency: Any) -> Periods:
    import pandas as pd

    try:
        offset = pd.tseries.frequencies.to_offset(frequency)
    except (ValueError, TypeError):
        offset = None
    if offset is None or offset.n < 1:
        raise InputError(
            f"the times are dates, so the frequency must be one of pandas', not {frequency!r}",
            "use one such as 15min, h, D, B (business days), W, MS (month starts), ME (month ends), QS or YS",
        )
    distinct, positions = np.unique(times, return_inverse=True)
    if isinstance(offset, pd.offsets.Tick):
        _require_room((distinct[-1] - distinct[0]) / np.timedelta64(1, "s") * 1e9 / offset.nanos)
    sizes = pd.Series(0, as_index(distinct, zone)).resample(offset).size()
    return Periods(from_index(sizes.index), np.repeat(np.arange(len(sizes)), sizes.to_numpy())[positions])


def _require_room(n_periods: float) -> None:
    require_memory(64 * n_periods, f"a grid of {n_periods:,.0f} periods", "choose a longer period")


def _aligned(X: Collection, periods: Periods, aggregate: str | None, missing: str) -> tuple[Collection, Ints, Ints]:
    """The aligned series and, for each, how many of its rows were used and how many steps were filled."""
    n, width = len(X), len(periods.times)
    keys = np.repeat(np.arange(n) * width, X.lengths) + periods.of_rows
    values, ticks = X.values, ticks_of(X.row_times)
    if ((keys[1:] < keys[:-1]) | ((keys[1:] == keys[:-1]) & (ticks[1:] < ticks[:-1]))).any():
        order = np.lexsort((ticks, keys))
        keys, values = keys[order], values[order]
    starts = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1]])
    keys, sizes = keys[starts], np.diff(starts, append=len(keys))
    if sizes.max() > 1:
        if aggregate is None:
            i, at = divmod(int(keys[sizes.argmax()]), width)
            cause = f"{X.label(i)} has {sizes.max()} rows at {_text(X, periods, at)}"
            raise InputError(cause, Cure(BY_PERIOD, frequency=...))
        values = _aggregated(values, starts, sizes, aggregate)
    kept = _overlap(X, periods)
    if missing == "drop":
        kept = _common(X, periods, keys, kept, by_period=aggregate is not None)
    require_memory(48 * n * len(kept) * X.n_channels, f"aligning on {len(kept):,} times", "choose a longer period")
    wanted = (np.arange(n)[:, None] * width + kept).ravel()
    after = np.searchsorted(keys, wanted)
    result, holes = values.take(after, axis=0), keys[after] != wanted
    if holes.any():
        if missing == "error":
            i, at = divmod(int(wanted[holes.argmax()]), width)
            raise InputError(
                f"{X.label(i)} has no row for {_text(X, periods, at)} ({holes.sum():,} such gap(s) in all series)",
                Cure("to leave such times out of all series", missing="drop"),
                *(Cure("to fill them", missing=way) for way in ("previous", "interpolate")),
            )
        later = after[holes]  # within the overlap, the rows on both sides of a hole are of its own series
        result[holes] = values[later - 1]
        if missing == "interpolate":
            t0, t, t1 = (ticks_of(periods.times)[key % width] for key in (keys[later - 1], wanted[holes], keys[later]))
            result[holes] += ((t - t0) / (t1 - t0))[:, None] * (values[later] - values[later - 1])
    times = np.tile(periods.times[kept], n)
    aligned = Collection(result, np.arange(n + 1) * len(kept), None, None, times, X.time_zone)
    return aligned, np.where(holes, 0, sizes[after]).reshape(n, -1).sum(axis=1), holes.reshape(n, -1).sum(axis=1)


def _aggregated(values: Floats, starts: Ints, sizes: Ints, aggregate: str) -> Floats:
    if aggregate in ("first", "last"):
        return values[starts if aggregate == "first" else starts + sizes - 1]
    reduced = {"min": np.minimum, "max": np.maximum}.get(aggregate, np.add).reduceat(values, starts)
    return reduced / sizes[:, None] if aggregate == "mean" else reduced


def _overlap(X: Collection, periods: Periods) -> Ints:
    """The periods from the latest start to the earliest end."""
    firsts, lasts = (extreme.reduceat(periods.of_rows, X.offsets[:-1]) for extreme in (np.minimum, np.maximum))
    late, early = int(firsts.argmax()), int(lasts.argmin())
    if firsts[late] > lasts[early]:
        raise InputError(
            f"the series do not overlap in time: {X.label(early)} ends at {_text(X, periods, lasts[early])}, and "
            f"{X.label(late)} begins at {_text(X, periods, firsts[late])}",
            "leave one of them out",
            "compare separate recordings with an elastic metric such as 'dtw'",
        )
    return np.arange(firsts[late], lasts[early] + 1)


def _common(X: Collection, periods: Periods, keys: Ints, overlap: Ints, by_period: bool) -> Ints:
    """The periods at which every series has a row. Clocks that meet only now and then, by chance, are refused."""
    owners, at = np.divmod(keys, len(periods.times))
    common = np.flatnonzero(np.bincount(at) == len(X))
    fewest = np.bincount(owners[(at >= overlap[0]) & (at <= overlap[-1])], minlength=len(X)).min()
    if not len(common) or (not by_period and 2 * len(common) < fewest):
        raise InputError(
            f"from {_text(X, periods, overlap[0])} to {_text(X, periods, overlap[-1])} each series has at least "
            f"{fewest:,} time(s), but they have {len(common):,} in common",
            Cure("to choose a longer period" if by_period else BY_PERIOD, frequency=...),
            Cure("to fill each series at the times of the others", missing="interpolate"),
        )
    return common


def _text(X: Collection, periods: Periods, at: Any) -> str:
    return as_texts(periods.times[[at]], X.time_zone)[0]
