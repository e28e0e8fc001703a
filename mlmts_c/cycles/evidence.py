"""What the tests for a change share: the channels that they read, and the changes that they propose."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mlmts_c._utils.types import Floats, Ints

FEWEST_LEVELS = 8  # a channel with fewer values, or that seldom returns to one, is a setting and no measurement
ALL_CHANNELS = -1


class Change(NamedTuple):
    """A proposed change. Positions count the recording's samples."""

    score: float  # the test's statistic over its critical value
    position: int
    kind: str
    channel: int
    start: int  # of the interval that was tested
    stop: int
    precision: int = 1  # about how many samples the position may be off
    around: tuple[int, int] = (0, 0)  # for a shape, the part of the interval that holds only this change
    among_others: bool = False  # a step that was tested together with the others of its segment

    def is_near(self, other: Change) -> bool:
        return abs(other.position - self.position) <= 2 * self.precision


class Track(NamedTuple):
    """One channel or several, without the samples at which any is missing."""

    values: Floats
    samples: Ints  # where each stands in the recording
    channel: int
    resolution: float = 0.0  # the step to which the values are rounded

    def between(self, start: int, stop: int) -> Track:
        part = slice(*self.samples.searchsorted([start, stop]))
        return self._replace(values=self.values[part], samples=self.samples[part])


def tracks_of(values: Floats) -> list[Track]:
    """Each channel that varies, about its median and in units of its usual deviation."""
    tracks, every = [], np.arange(len(values))
    for channel, x in enumerate(values.T):
        present = ~np.isnan(x)
        x, samples = (x, every) if present.all() else (x[present], every[present])
        levels = np.unique(x)
        if len(levels) < 2 or levels[-1] - levels[0] <= 1e-13 * np.abs(levels).max():
            continue
        x = x - np.median(x)
        unit = np.median(np.abs(x[x != 0]))
        flickers = FEWEST_LEVELS <= len(levels) < np.count_nonzero(np.diff(x)) / 2
        resolution = np.diff(levels).min() / unit if flickers else 0.0
        tracks.append(Track(np.clip(x, -1e12 * unit, 1e12 * unit) / unit, samples, channel, float(resolution)))
    return tracks


def joint(tracks: list[Track]) -> Track:
    """The channels side by side."""
    samples = tracks[0].samples
    for track in tracks:
        if not np.array_equal(samples, track.samples):
            samples = np.intersect1d(samples, track.samples, assume_unique=True)
    whole = [len(track.samples) == len(samples) for track in tracks]
    columns = [t.values if w else t.values[t.samples.searchsorted(samples)] for t, w in zip(tracks, whole, strict=True)]
    return Track(np.column_stack(columns), samples, ALL_CHANNELS)


def critical_value(base: float, tests: float | Floats) -> Floats:
    """For a statistic with the tail of a chi-squared variable, raised by Bonferroni's rule for that many tests."""
    return base + 2 * np.log(np.maximum(tests, 1))
