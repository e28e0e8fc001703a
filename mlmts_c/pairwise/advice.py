"""Warnings of distances that are right by their definition, but unlikely to be what the user means.

Each public call asks once. The checks read a sample, so their cost does not grow with the collection.
"""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from mlmts_c._utils.errors import Cure, InputWarning
from mlmts_c._utils.times import as_texts, in_fine_unit
from mlmts_c._utils.types import Floats
from mlmts_c.collection import Collection
from mlmts_c.measures import Measure

DOMINANT = 100.0  # one channel's squared differences over those of all others together
GLANCE_VALUES, SAMPLE_VALUES = 128, 2**16
SAMPLED_PAIRS, SAMPLED_STEPS = 32, 32

_advising = ContextVar("advising", default=True)


@contextmanager
def without_advice() -> Iterator[None]:
    """For a caller that has chosen its series and its metric on purpose."""
    token = _advising.set(False)
    try:
        yield
    finally:
        _advising.reset(token)


def advise(measure: Measure, X: Collection, queries: Collection | None = None) -> None:
    """Warn of what is amiss in comparing the series of X with one another, or the queries with them."""
    if X.n_channels > 1 and _advising.get():
        _warn_of_dominant_channel(measure, X, queries)
    if X.row_times is not None:
        warn_of_shifted_dates(measure, [X] if queries is None else [queries, X])


def _warn_of_dominant_channel(measure: Measure, X: Collection, queries: Collection | None) -> None:
    declared = measure.invariances  # a user's own measure declares nothing, and may weigh the channels itself
    exempt = "channel_scale" in declared or {"scale", "series_offset"} <= declared  # the latter compare variances
    if not declared or exempt or measure.weighs_channels or _ratio(_spreads(X, GLANCE_VALUES))[1] < DOMINANT / 10:
        return
    channel, ratio = _ratio(_spreads(X, SAMPLE_VALUES))
    if ratio < DOMINANT or (queries is None and len(X) == 1):
        return
    # A channel may vary widely and yet be alike in all series, or differ only in a level that the metric ignores.
    first, second = _sampled(X if queries is None else queries, 0), _sampled(X, 1)
    differences = first - second
    if X.keeps_gaps or (queries is not None and queries.keeps_gaps):
        differences[np.isnan(differences)] = 0
    if "series_offset" in declared:
        differences -= differences.mean(axis=1, keepdims=True)
    leader, share = _ratio(np.median(np.square(differences).mean(axis=1), axis=0))
    if leader == channel and share >= DOMINANT:
        cause = (
            f"{X.channel_label(channel)} varies about {float(f'{ratio**0.5:.2g}'):,.12g} times as much as the other "
            "channels together, so it makes up nearly all of each distance"
        )
        _warn(InputWarning(cause, Cure("to give each channel the same weight", scale=True)))


def _spreads(X: Collection, n_values: int) -> Floats:
    """Each channel's sum of squares over evenly spaced rows: about their mean or, at a glance, about the first."""
    rows = X.values[:: len(X.values) // max(16, n_values // X.n_channels) | 1]
    if X.keeps_gaps:  # a gap takes its channel's mean, and so adds nothing
        absent = np.isnan(rows)
        rows = np.where(absent, np.nansum(rows, axis=0) / np.maximum((~absent).sum(axis=0), 1), rows)
    differences = rows - (rows[0] if n_values == GLANCE_VALUES else rows.mean(axis=0))
    return np.einsum("ij,ij->j", differences, differences)


def _ratio(squares: Floats) -> tuple[int, float]:
    """The largest channel, and its ratio to the others; 0 if they do not vary, as no scaling would then help."""
    values = squares.tolist()
    channel = values.index(max(values))
    largest = values.pop(channel)
    return channel, largest / rest if (rest := sum(values)) else 0.0


def _sampled(X: Collection, shift: int) -> Floats:
    """The (pair, step, channel) values of evenly spaced series, or of the next ones, at even shares of their length."""
    chosen = (np.arange(SAMPLED_PAIRS) * len(X) // SAMPLED_PAIRS + shift) % len(X)
    starts, stops = X.offsets[chosen, None], X.offsets[chosen + 1, None]
    return X.values[starts + (2 * np.arange(SAMPLED_STEPS) + 1) * (stops - starts) // (2 * SAMPLED_STEPS)]


def warn_of_shifted_dates(measure: Measure, sets: list[Collection]) -> None:
    """A lock-step metric pairs rows by position. That suits trials on different days, but hardly concurrent series."""
    length = sets[0].length or 0
    dated = all(X.row_times is not None and X.row_times.dtype.kind == "M" and X.length == length for X in sets)
    if measure.averages[:1] != ("mean",) or not dated or length < 2 or not _advising.get():
        return
    steps = np.linspace(0, length - 1, 5).astype(np.int64)
    times = in_fine_unit(np.concatenate([X.row_times[X.offsets[:-1, None] + steps] for X in sets]))
    if times[:, 0].max() >= times[:, -1].min():
        return
    apart = times.max(axis=0) - times.min(axis=0)
    if apart.max() >= (times[0, -1] - times[0, 0]) / (length - 1) / 2:
        column = times[:, apart.argmax()]
        early, late = as_texts(np.array([column.min(), column.max()]), sets[0].time_zone)
        cause = (
            f"the series overlap in time, but metric {measure.name!r} pairs their rows by position, such as {early} "
            f"with {late}"
        )
        _warn(InputWarning(cause, Cure("to pair them by time", align=True)))


def _warn(warning: InputWarning) -> None:
    """Point at the first caller outside the library."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("mlmts_c."):
        frame, level = frame.f_back, level + 1
    warnings.warn(warning, stacklevel=level)
