"""Channels whose future is known: which they are, and their rows after each series."""

from __future__ import annotations

from numbers import Integral
from typing import Any

import numpy as np

from mlmts_c._utils import checks
from mlmts_c._utils.errors import Cure, InputError, located
from mlmts_c._utils.times import as_texts, in_fine_unit, kind_of, ticks_of
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.collection import Collection
from mlmts_c.collection.messages import listed
from mlmts_c.forecast.times import RECENT, future_times
from mlmts_c.inputs import as_collection
from mlmts_c.tables.detection import is_frame


def exogenous_positions(exogenous: Any, X: Collection) -> tuple[int, ...]:
    """The positions of one channel or several, given by name or position."""
    given = () if exogenous is None else [exogenous] if isinstance(exogenous, (str, Integral)) else exogenous
    positions = tuple(dict.fromkeys(_position(channel, X) for channel in given))
    if len(positions) == X.n_channels:
        raise InputError("names every channel, which leaves none to forecast", option="exogenous")
    return positions


def _position(channel: Any, X: Collection) -> int:
    if not isinstance(channel, str):
        return checks.integer("exogenous", channel, -X.n_channels, X.n_channels - 1) % X.n_channels
    names = X.channel_names or ()
    if (found := _find(channel, names)) is None:
        known = f"the channels are {listed(names)}" if names else "the channels have no names, so give positions"
        raise InputError(f"names no channel: {channel!r}{checks.suggestion(channel, names)}", known, option="exogenous")
    return found


def _find(name: str, names: Any) -> int | None:
    """The position of a name; failing that, of the one name that differs from it only in letter case."""
    alike = [j for j, other in enumerate(names) if str(other).casefold() == name.casefold()]
    return list(names).index(name) if name in names else alike[0] if len(alike) == 1 else None


def known_future(future: Any, X: Collection, exogenous: tuple[int, ...], horizon: int) -> tuple[Floats, Any]:
    """The (series, horizon, channel) rows of the exogenous channels, the last of X; and their times, or None."""
    names = X.channel_names and X.channel_names[X.n_channels - len(exogenous) :]
    if not exogenous:
        if future is not None:
            raise InputError(
                "the model has no exogenous channels to take from the future", Cure("to name them", exogenous=...)
            )
        return np.empty((len(X), horizon, 0)), None
    if future is None:
        which = f" ({listed(names)})" if names else ""
        raise InputError(
            f"the forecast needs the next {horizon} row(s) of the exogenous channels{which}", Cure(future=...)
        )
    with located("future"):
        F = _with_channels(_as_rows(future, X, names, len(exogenous)), names, exogenous)
        series = _matching_series(F, X)
        timed = X.row_times is not None and F.row_times is not None
        starts = _first_after(X, F, series) if timed else F.offsets[series]
        if (left := F.offsets[series + 1] - starts).min() < horizon:
            i = int(left.argmin())
            cause = f"it has {left[i]} row(s) {'after the end of' if timed else 'for'} {X.label(i)}"
            raise InputError(f"{cause}, but the horizon is {horizon}", "give more rows", "shorten the horizon")
        if not timed and left.max() > horizon:
            i = int(left.argmax())
            cause = f"it has {left[i]} rows for {X.label(i)}, which may begin with the past or with the future"
            raise InputError(cause, f"give just the next {horizon}", "give both their times")
        rows = starts[:, None] + np.arange(horizon)
        if timed:
            _require_no_gap(X, F.row_times[rows])
        return F.values[rows], F.row_times[rows] if timed else None


def _as_rows(future: Any, X: Collection, names: Any, count: int) -> Collection:
    if hasattr(future, "to_frame") and not is_frame(future):  # a column
        future = future.to_frame() if future.name else [future]
    if is_frame(future):
        columns = list(getattr(future, "column_names", getattr(future, "columns", ())))
        found = [_find(name, columns) for name in names or ()]
        # Only the exogenous columns are read, since the others may be empty, as the targets are.
        channels = [columns[j or 0] for j in found] if found and None not in found else None
        index = getattr(future, "index", None)
        has_ids = not set(columns) <= set(X.channel_names or columns) or any(getattr(index, "names", ()))
        single = not has_ids and (index is None or index.dtype.kind in "iu")
        return as_collection(future, channels=channels, series="single" if single else None)
    if isinstance(future, dict):
        future = {name: _exogenous_columns(rows, X, names) for name, rows in future.items()}
    elif isinstance(future, list):
        future = [_exogenous_columns(rows, X, names) for rows in future]
        if len(future) == 1 and hasattr(future[0], "to_frame") and str(future[0].name) not in (X.names or ()):
            future = [future[0].rename(None if hasattr(future[0], "iloc") else "")]  # it is named after its channel
    if isinstance(future, np.ndarray) and (future.ndim == 1 or (future.ndim == 2 and count > 1)):
        future = [future]
    elif isinstance(future, np.ndarray) and future.ndim == 2:
        raise InputError(
            f"an array of shape {future.shape} may have a row for each step or for each series",
            "pass [x] for one series",
            "x[:, :, None] for many",
        )
    elif isinstance(future, (list, tuple)) and future and np.isscalar(future[0]):
        future = [future]
    return as_collection(future, layout="channels_last")


def _exogenous_columns(rows: Any, X: Collection, names: Any) -> Any:
    """One series' pandas frame without the targets, which may be empty."""
    if not (names and X.channel_names and is_frame(rows) and hasattr(rows, "iloc")):
        return rows
    return rows.drop(columns=list(X.channel_names[: -len(names)]), errors="ignore")


def _with_channels(F: Collection, names: Any, exogenous: tuple[int, ...]) -> Collection:
    if names and F.channel_names:
        positions = [_find(name, F.channel_names) for name in names]
        if None in positions:
            raise InputError(f"it lacks the channel {names[positions.index(None)]!r}; it has {listed(F.channel_names)}")
        return F[:, :, positions]
    if F.n_channels != (count := len(exogenous)):
        raise InputError(
            f"it has {F.n_channels} channel(s), but {count} are exogenous", "give just those, in their order"
        )
    if list(exogenous) != sorted(exogenous):
        raise InputError(
            "its channels may be in the order of the series' channels or in that of the exogenous ones, which differ",
            "name the channels of both",
            "list the exogenous channels in the series' order",
        )
    return F


def _matching_series(F: Collection, X: Collection) -> Ints:
    """By name, or else by position. One series without a name, such as a calendar of holidays, serves all."""
    if len(F) == 1 and not F.names:
        return np.zeros(len(X), np.int64)
    return matching(X, F, "it has")


def matching(X: Collection, others: Collection, subject: str) -> Ints:
    """For each series of X, the position of the one of `others` with its name or, failing names, at its place."""
    if X.names and others.names and X.names != others.names:
        positions = {name: i for i, name in enumerate(others.names)}
        if missing := [name for name in X.names if name not in positions]:
            raise InputError(f"{subject} no series named {missing[0]!r}, only {listed(others.names)}")
        if len(positions) < len(others):
            raise InputError(f"{subject} several series of one name", "give each its own")
        return np.array([positions[name] for name in X.names])
    if len(X) != len(others):
        raise InputError(f"{subject} {len(others)} series, but {len(X)} are to be forecast", "name the series in both")
    return np.arange(len(X))


def _first_after(X: Collection, F: Collection, series: Ints) -> Ints:
    kinds = [kind_of(Y.row_times, Y.time_zone) for Y in (F, X)]
    if kinds[0] != kinds[1]:
        raise InputError(f"its times are {kinds[0]}, but those of the series are {kinds[1]}", "make them alike")
    ends, times = X.row_times[X.offsets[1:] - 1], F.times or []
    return F.offsets[series] + [np.searchsorted(times[k], end, "right") for k, end in zip(series, ends, strict=True)]


def _require_no_gap(X: Collection, times: Any) -> None:
    """Each step must be that of the series' calendar or, as over a holiday, within the range of its earlier steps."""
    expected = future_times(X, times.shape[1])
    for i in np.flatnonzero((expected != times).any(axis=1)).tolist():
        past = (X.times or [])[i][-RECENT:]
        usual, steps = np.split(np.diff(ticks_of(in_fine_unit(np.r_[past, times[i]]))), [len(past) - 1])
        if (odd := (expected[i] != times[i]) & ((steps > 1.2 * usual.max()) | (steps < 0.8 * usual.min()))).any():
            before, after = as_texts(np.r_[past[-1:], times[i]][odd.argmax() :][:2], X.time_zone)
            raise InputError(
                f"for {X.label(i)} it goes from {before} to {after}, which is no step of that series",
                "give a row for each step",
            )
