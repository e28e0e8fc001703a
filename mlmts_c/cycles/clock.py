"""Where a recording's samples stand in the user's own data: their rows and their times."""

from __future__ import annotations

from datetime import timedelta
from typing import Any, NamedTuple

import numpy as np

from mlmts_c._utils.errors import InputError
from mlmts_c._utils.times import as_index
from mlmts_c._utils.types import Ints


class Located(NamedTuple):
    bounds: Ints  # the user's rows
    times: Any  # (stretch, 2): of the first and of the last sample; or None


class Clock:
    """The rows and the times of the samples from `first` on. Either is None if the recording has none of its own.

    Attributes
    ----------
    rows : each sample's row, where `missing=` or `duplicates=` may have dropped or added samples
    held : the first sample that `forget` must keep, whatever it is asked
    """

    def __init__(self) -> None:
        self.times: Any = None
        self.rows: Any = None
        self.zone: str | None = None
        self.first, self.held = 0, np.inf

    @property
    def is_plain(self) -> bool:
        return self.times is None and self.rows is None

    def extend(self, times: Any, rows: Ints | None) -> None:
        self.times = times if self.times is None else np.concatenate([self.times, times])
        self.rows = rows if self.rows is None else np.concatenate([self.rows, rows])

    def forget(self, before: int) -> None:
        if self.is_plain:
            return
        known = len(self.rows if self.times is None else self.times)
        count = int(np.clip(min(before, self.held) - self.first, 0, known))
        self.times, self.rows = (None if part is None else part[count:] for part in (self.times, self.rows))
        self.first += count

    def times_at(self, samples: Ints) -> Any:
        return None if self.times is None else self.times[samples - self.first]

    def rows_at(self, samples: Ints) -> Ints:
        """The sample after the last stands in the row after the last one's."""
        if self.rows is None:
            return samples
        at, last = samples - self.first, len(self.rows) - 1
        return self.rows[np.minimum(at, last)] + (at > last)

    def added(self, count: int) -> Any:
        """Whether each of the first `count` samples stands for an absent time step, and so has the next one's row."""
        rows = self.rows_at(np.arange(count))
        return np.append(rows[1:] == rows[:-1], False)

    def samples_in(self, length: Any, least: int = 2) -> Any:
        """A duration as a number of samples, of at least `least`. Any other length is returned as it is."""
        if not isinstance(length, (str, timedelta, np.timedelta64)):
            return length
        import pandas as pd

        if self.times is None or self.times.dtype.kind not in "mM" or len(self.times) < 2:
            cause = f"must be a number of samples, not {length!r}: the recording has no dates"
            raise InputError(cause, option="length")
        try:
            samples = round(pd.Timedelta(length) / pd.Timedelta(np.median(np.diff(self.times).astype("m8[ns]"))))
        except ValueError:
            cause = f"must be a number or a duration such as '90min', not {length!r}"
            raise InputError(cause, option="length") from None
        if samples < least:
            raise InputError(f"{length!r} is {samples} sample(s), but a window needs {least}", option="length")
        return samples

    def locate(self, bounds: Ints) -> Located:
        return Located(self.rows_at(bounds), None if self.times is None else self.times_at(np.subtract(bounds, [0, 1])))

    def joined(self, parts: list[Located]) -> Located:
        parts = parts or [self.locate(np.empty((0, 2), np.int64))]
        times = None if self.times is None else np.concatenate([part.times for part in parts])
        return Located(np.concatenate([part.bounds for part in parts]), times)


def frame_of(bounds: Ints, times: Any, zone: str | None, **columns: Any) -> Any:
    """A pandas table of stretches, with their times if they have any."""
    import pandas as pd

    table = pd.DataFrame({"start": bounds[:, 0], "stop": bounds[:, 1], **columns})
    if times is None:
        return table
    return table.assign(start_time=as_index(times[:, 0], zone), end_time=as_index(times[:, 1], zone))
