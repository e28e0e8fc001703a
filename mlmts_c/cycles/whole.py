"""A recording held in memory, for the methods that compare each part of it with all the others."""

from __future__ import annotations

import copy
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mlmts_c._utils.memory import require_memory
from mlmts_c._utils.times import as_index, kind_of
from mlmts_c._utils.types import Floats
from mlmts_c.collection import MISSING_OR_KEEP, Collection
from mlmts_c.collection.missing import without_missing
from mlmts_c.cycles.clock import Clock
from mlmts_c.cycles.labelled import Batch
from mlmts_c.cycles.reader import RecordingReader

EVERY_ROW = 2**62
STEP_SAMPLES = 256  # before a seam, which show the usual step in time


@dataclass(frozen=True, eq=False)
class Recording:
    """A whole recording.

    Attributes
    ----------
    values : (time, channel), with NaN in any gaps
    channel_names : or None
    clock : the samples' own rows and times
    """

    values: Floats
    channel_names: tuple[str, ...] | None = None
    clock: Clock = field(default_factory=Clock)

    def with_channels_of(self, model: Recording, what: str) -> Recording:
        """With the channels in the order of the model's. If either has no names, they go by position."""
        if self.values.shape[1] != model.values.shape[1]:
            raise ValueError(
                f"there are {self.values.shape[1]} channel(s) in {what}, but {model.values.shape[1]} in the recording; "
                "both must be (time, channel), with the same channels"
            )
        order = Collection(
            np.arange(self.values.shape[1], dtype=np.float64)[None], np.arange(2), None, self.channel_names
        )
        order = order.with_channel_order(model.channel_names)
        return Recording(self.values.take(order.values[0].astype(int), axis=1), order.channel_names, self.clock)

    def interpolated(self) -> Batch:
        """With straight lines across the gaps, and every sample still in its place."""
        X = Collection(self.values, np.array([0, len(self.values)]), None, self.channel_names)
        X = without_missing(X, "interpolate")
        X.row_times, X.time_zone = self.clock.times, self.clock.zone
        return Batch(X, self.clock.rows)

    def without(self, samples: Any) -> Recording:
        """Closed up, without the samples of the mask."""
        kept, clock = np.flatnonzero(~samples), copy.copy(self.clock)
        clock.rows, clock.times = self.clock.rows_at(kept), self.clock.times_at(kept)
        return Recording(self.values[kept], self.channel_names, clock)

    def followed_by(self, later: Recording, missing: str) -> Recording:
        """Both as one recording. Time steps that are absent from here on are treated as `missing` says."""
        later, clock = later.with_channels_of(self, "the new samples"), copy.copy(self.clock)
        kinds = ["no times" if c.times is None else kind_of(c.times, c.zone) for c in (self.clock, later.clock)]
        if kinds[0] != kinds[1]:
            raise ValueError(f"the recording has {kinds[0]}, but the new samples have {kinds[1]}; pass them alike")
        if clock.times is not None:
            later = self._in_step(later, missing)
        rows = None
        if later.clock.rows is not None or clock.rows is not None:
            clock.rows = clock.rows_at(np.arange(len(self.values)))
            rows = later.clock.rows_at(np.arange(len(later.values))) + clock.rows[-1] + 1
        clock.extend(later.clock.times, rows)
        return Recording(np.concatenate([self.values, later.values]), self.channel_names, clock)

    def _in_step(self, later: Recording, missing: str) -> Recording:
        """The later rows, read again after the last of these, since a few rows alone do not show the step in time."""
        import pandas as pd

        later = later.without(later.clock.added(len(later.values)))
        before, after = self.clock.times[-STEP_SAMPLES:], later.clock.times
        if after[0] <= before[-1]:
            raise ValueError(
                f"the new samples begin at {after[0]}, not after the last at {before[-1]}; pass later ones"
            )
        table = pd.DataFrame(np.concatenate([self.values[-STEP_SAMPLES:], later.values])).rename(columns="x{}".format)
        times = as_index(np.concatenate([before, after]), self.clock.zone)
        both = read_whole(table.assign(time=times), time="time", channels=list(table), missing=missing)
        new = both.without(both.clock.times <= before[-1])
        new.clock.rows = later.clock.rows[new.clock.rows - len(before)]
        return new


class GapReader(RecordingReader):
    policies = MISSING_OR_KEEP


def read_whole(recording: Any, **options: Any) -> Recording:
    """Read a recording with the options of `RecordingReader`. Its NaN are kept unless `missing` says otherwise."""
    if isinstance(recording, Recording):
        return recording
    options["missing"] = options.get("missing") or "keep"
    with GapReader(recording, **options) as reader:
        require_memory(2 * 8 * reader.total * reader.n_channels, "the whole recording", "take a part of it")
        return Recording(reader.read(0, EVERY_ROW), reader.channel_names, reader.clock)
