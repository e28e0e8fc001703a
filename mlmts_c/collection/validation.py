"""The refusal of series that cannot be computed with."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from mlmts_c._kernels.magnitude import largest_magnitude
from mlmts_c._utils.errors import Cure, InputError
from mlmts_c.collection.arrays import TIME_LAST
from mlmts_c.collection.container import Collection
from mlmts_c.collection.missing import FILLS, with_gaps_kept, without_missing

# Squares, and sums of many of them, must stay within float64.
LARGEST_MAGNITUDE = 1e150
SMALLEST_SCALE = 1e-150

NO_GAPS = "only the DTW and Minkowski metrics, and what is built on their distances, can compute with kept gaps"

Place = Callable[[int, int], str]


def checked(X: Collection, missing: str = "error", place: Place | None = None) -> Collection:
    """`X` with its missing values dealt with, or an error for the first value that cannot be computed with.

    `place(i, t)` tells where step t of series i stands in the user's file or table.
    """
    magnitude = largest_magnitude(X.values)
    if not magnitude <= LARGEST_MAGNITUDE:
        unusable = np.abs(X.values) > LARGEST_MAGNITUDE
        if missing == "error":
            unusable |= np.isnan(X.values)
        if unusable.any():
            raise _unusable_value(X, *divmod(int(unusable.argmax()), X.n_channels), place)
        if missing != "keep":
            return checked(without_missing(X, missing))
        X, magnitude = with_gaps_kept(X), float(max(np.nanmax(X.values, initial=0), -np.nanmin(X.values, initial=0)))
    if 0 < magnitude < SMALLEST_SCALE:
        raise ValueError(f"the largest value of any series is {magnitude:g}; rescale to above {SMALLEST_SCALE:g}")
    return X


def require_no_gaps(X: Collection, reason: str) -> None:
    """Refuse the gaps that missing="keep" has kept, for this reason."""
    if X.has_gaps:
        error = _unusable_value(X, *divmod(int(np.isnan(X.values).argmax()), X.n_channels), None, reason)
        error.function = "as_collection"
        raise error


def _unusable_value(X: Collection, row: int, channel: int, place: Place | None, reason: str = NO_GAPS) -> InputError:
    i, value = int(np.searchsorted(X.offsets, row, side="right")) - 1, X.values[row, channel]
    step = row - int(X.offsets[i])
    where = place(i, step) if place else f"time {step if X.row_times is None else X.row_times[row]}"
    cause = f"{X.label(i)} has the value {'NaN' if np.isnan(value) else value} at {where}, {X.channel_label(channel)}"
    if np.isnan(value):
        cause += f", but {reason}" * X.keeps_gaps
        return InputError(cause, *FILLS, Cure("to leave out its time step", missing="drop"))
    return InputError(cause, "replace or remove it" if np.isinf(value) else f"rescale to below {LARGEST_MAGNITUDE:g}")


def require_length(X: Collection, least: int, purpose: str, cure: str) -> None:
    i = int(X.lengths.argmin())
    if X.lengths[i] < least:
        raise InputError(f"{X.label(i)} has length {X.lengths[i]}, but {purpose} needs at least {least}", cure)


def require_channels(X: Collection, count: int, expected_by: str) -> None:
    if X.n_channels == count:
        return
    cure: Cure | str = "give all series the same channels"
    if X.length == count and X.channel_names is None and X.row_times is None:
        # One (time, channel) array reads as many one-channel series.
        cure = "for a single series x, pass [x]" if X.n_channels == 1 else TIME_LAST
    error = InputError(f"{X.label(0)} has {X.n_channels} channel(s), but {expected_by} {count}", cure)
    error.function = "as_collection"
    raise error
