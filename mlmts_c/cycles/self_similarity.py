"""The matrix profile: for each window of a recording, the nearest other windows."""

from __future__ import annotations

from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

from mlmts_c._utils import checks
from mlmts_c._utils.errors import Cure, InputError
from mlmts_c._utils.threads import using_threads
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.cycles.clock import Clock, frame_of
from mlmts_c.cycles.joins import Join, Rules
from mlmts_c.cycles.whole import Recording, read_whole


@dataclass(eq=False, repr=False)
class MatrixProfile:
    """The nearest neighbours of each window of a recording. Window i is ``values[i : i + length]``.

    Attributes
    ----------
    distances : (window,), or (window, k) if `k` was given, nearest first. With ``subset="all"`` an axis for the
        subset's size comes first. The distance is infinite where there is no neighbour.
    positions : of the same shape: the window at that distance, in `other` if there is one; or -1
    subsets : with `subset`, of the same shape and a last axis that is True for each channel chosen; or else None
    values : (time, channel), the recording as it was read
    channel_names : or None
    times : the time of each window's first sample; or None
    time_zone : the zone of times that had one, which are then held in UTC; or None
    length, normalize, k, subset, exclusion : as in `matrix_profile`
    """

    recording: Recording
    other: Recording | None
    length: int
    normalize: bool
    k: int | None
    subset: int | str | None
    exclusion: int | None
    read_options: dict[str, Any]
    distances: Floats = field(init=False)
    positions: Ints = field(init=False)
    subsets: Any = field(init=False)

    def __repr__(self) -> str:
        return f"MatrixProfile(length={self.length}, distances={self.distances!r}, positions={self.positions!r})"

    @property
    def values(self) -> Floats:
        return self.recording.values

    @property
    def channel_names(self) -> tuple[str, ...] | None:
        return self.recording.channel_names

    @property
    def clock(self) -> Clock:
        return self.recording.clock

    @property
    def times(self) -> Any:
        return None if self.clock.times is None else self.clock.times[: self._n_windows]

    @property
    def time_zone(self) -> str | None:
        return self.clock.zone

    def update(
        self, samples: Any, *, n_jobs: int | None = None, progress: bool | None = None, executor: Any = None
    ) -> None:
        """Append samples to the recording, and give the profile that the longer recording has, to the last bit.

        The time is in proportion to the recording's length times the sum of `length` and the number of new samples, so
        `length` samples take hardly longer than one. After an error or Ctrl-C the profile is as it was.

        Parameters
        ----------
        samples : (time, channel), of the same kind as the recording and read with the same options. One sample may
            also be a number, or an array with a number for each channel. If the samples have times, any steps that
            are absent before or among them are a gap. `missing` fills a NaN only from the samples that came with it.
        n_jobs, progress, executor : as in `matrix_profile`
        """
        options = self.read_options
        if 0 in getattr(samples, "shape", ()):
            return
        if isinstance(samples, Real) or (isinstance(samples, np.ndarray) and samples.shape == self.values.shape[1:]):
            samples, options = np.array(samples, ndmin=2), options | {"layout": "channels_last"}
        elif isinstance(samples, (np.ndarray, list)) and not options.get("layout"):
            options = options | {"layout": "channels_last"}  # a few samples may be fewer than the channels
        elif self.channel_names and set(self.channel_names) <= set(map(str, getattr(samples, "columns", ()))):
            options = options | {"channels": list(self.channel_names)}  # a few rows do not show what is a channel
        recording = self.recording.followed_by(read_whole(samples, **options), options.get("missing") or "keep")
        self._compute(recording, self._by_window(self.positions), n_jobs, progress, executor)

    def channel_distances(self, starts: Any, positions: Any) -> Floats:
        """Each channel's own distance between pairs of windows.

        Parameters
        ----------
        starts, positions : windows of the recording, and windows to compare them with, which are of `other` if there
            is one. They are broadcast against each other.

        Returns
        -------
        Their shape and a last axis of channels; infinite for a position of -1, and where a channel has a NaN.
        """
        other = (self.other or self.recording).values
        starts, positions = np.broadcast_arrays(starts, positions)
        for name, given, least, values in (("starts", starts, 0, self.values), ("positions", positions, -1, other)):
            last = len(values) - self.length
            if given.size and (given.dtype.kind not in "iu" or given.min() < least or given.max() > last):
                raise ValueError(f"{name} must be whole numbers from {least} to {last}")
        join = Join(self.values, self._other_values, Rules(self.length, self.normalize, 0))
        distances = join.channel_distances(starts.astype(np.int64).ravel(), positions.astype(np.int64).ravel())
        return distances.reshape(*starts.shape, other.shape[1])

    def to_frame(self) -> Any:
        """A pandas table with a row for each window and neighbour.

        It has the window's start and stop in the user's own rows, the neighbour's start as `neighbor`, the distance,
        and where they apply the `rank` from 1 to k, the subset's `size`, its `channels`, start_time and end_time.
        """
        positions = self._by_window(self.positions)
        starts, sizes, ranks = np.indices(positions.shape).reshape(3, -1)
        positions, clock = positions.ravel(), (self.other or self.recording).clock
        columns = {"size": sizes + 1} if self.subset == "all" else {}
        columns |= {} if self.k is None else {"rank": ranks + 1}
        columns["neighbor"] = np.where(positions < 0, -1, clock.rows_at(positions))
        columns["distance"] = self._by_window(self.distances).ravel()
        if self.subsets is not None:
            flags = np.moveaxis(self.subsets, 0, 1) if self.subset == "all" else self.subsets
            kinds, kind = np.unique(flags.reshape(len(starts), -1), axis=0, return_inverse=True)
            names = self.channel_names or range(self.values.shape[1])
            chosen = (tuple(names[c] for c in np.flatnonzero(row)) for row in kinds)
            columns["channels"] = np.fromiter(chosen, object)[kind.ravel()]
        located = self.clock.locate(np.column_stack([starts, starts + self.length]))
        return frame_of(located.bounds, located.times, self.time_zone, **columns)

    @property
    def _n_windows(self) -> int:
        return len(self.values) - self.length + 1

    @property
    def _other_values(self) -> Floats | None:
        return None if self.other is None else self.other.values

    def _by_window(self, array: Any) -> Any:
        """The distances or the positions as (window, size, k)."""
        return array.reshape(-1, self._n_windows, self.k or 1).swapaxes(0, 1)

    def _compute(
        self, recording: Recording, known: Ints | None, n_jobs: int | None, progress: bool | None, executor: Any
    ) -> None:
        subset, sizes = (1, recording.values.shape[1]) if self.subset == "all" else (int(self.subset or 0), 1)
        rules = Rules(self.length, self.normalize, self.exclusion or 0, self.k or 1, subset, sizes)
        with using_threads(n_jobs):
            nearest = Join(recording.values, self._other_values, rules).nearest(known, progress, executor)
        wanted = (slice(None) if self.subset == "all" else 0, slice(None), slice(None) if self.k else 0)
        arrays: Any = [None if x is None else np.ascontiguousarray(x.swapaxes(0, 1)[wanted]) for x in nearest]
        self.recording, (self.distances, self.positions, self.subsets) = recording, arrays


def matrix_profile(
    recording: Any,
    length: Any,
    other: Any = None,
    *,
    normalize: bool = True,
    k: int | None = None,
    subset: int | str | None = None,
    exclusion: int | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    executor: Any = None,
    **read_options: Any,
) -> MatrixProfile:
    """For each window of a recording, the distance to its nearest neighbour, and where that is (Yeh et al. 2016).

    The distance between two windows is Euclidean over all their samples and channels,
    ``sqrt(sum over channels c and times t of (a[t, c] - b[t, c])**2)``. For one channel this is ``stumpy.stump``, or
    ``stumpy.aamp`` if it is not normalised. Each distance is summed directly from the two windows that are reported.

    Neighbours whose distances agree to about ten digits are tied, and the earlier comes first. Normalised windows
    that differ by less than 1e-9 of their standard deviation are at a distance of 0. The result has the same bits on
    any number of threads and on an executor. The time is quadratic in the number of samples, and the memory linear.

    Parameters
    ----------
    recording : (time, channel) or (time,), in any form that `split` takes. It is read into memory.
    length : the samples in a window, or a duration such as "90min" if the recording has dates
    other : a recording with the same channels, to find the neighbours in. By default they are in `recording` itself.
    normalize : whether each channel of each window is z-normalised. A flat one becomes zeros, so it is at 0 from
        another flat one and at ``sqrt(length)`` from all else, as in stumpy.
    k : the number of neighbours of each window, which adds an axis. They may overlap each other.
    subset : compare each pair of windows in only this many channels, those in which they are nearest. The distance is
        then the mean of these channels' own distances, as in mSTAMP (Yeh, Kavantzas and Keogh 2017), and equals row
        ``subset - 1`` of ``stumpy.mstump``. "all" gives every row.
    exclusion : windows that start this many samples apart, or fewer, are not neighbours. The default is
        ``ceil(length / 4)``, as in stumpy; ``length - 1`` rules out all overlap. It does not apply to `other`.
    n_jobs, progress, executor : as in `mlmts_c.pdist`
    missing : by default "keep": a window with a NaN has no neighbour and is none. With `subset`, only the channel that
        has the NaN is out of use. Unless "keep" is asked for, gaps are refused if they spoil every window or, in a
        table with absent time steps, most. The other choices are those of `split`.
    layout, channels and the options for tables : how to read both recordings, as in `split`

    Returns
    -------
    The `MatrixProfile`.

    >>> profile = matrix_profile([0, 1, 3, 2, 9, 1, 14, 15, 1, 2, 2, 10, 7], 4)
    >>> profile.positions
    array([9, 8, 9, 1, 9, 2, 3, 4, 1, 0])
    >>> profile.distances.round(2)
    array([0.64, 0.29, 1.64, 0.9 , 1.28, 1.78, 2.99, 2.84, 0.29, 0.64])
    """
    whole = read_whole(recording, **read_options)
    length = checks.integer("length", whole.clock.samples_in(length), 2 if checks.flag("normalize", normalize) else 1)
    k = None if k is None else checks.integer("k", k, 1)
    if other is None:
        exclusion = -(-length // 4) if exclusion is None else checks.integer("exclusion", exclusion, 0)
    elif exclusion is not None:
        raise ValueError("exclusion is for a recording against itself; the windows of another are all candidates")
    if other is not None:
        options = read_options
        if isinstance(other, np.ndarray) and whole.channel_names:  # the options for a table do not apply to it
            options = {"missing": options.get("missing"), "layout": options.get("layout") or "channels_last"}
        other = read_whole(other, **options).with_channels_of(whole, "the other recording")
    width = whole.values.shape[1]
    if isinstance(subset, str):
        checks.choice("subset", subset, ["all"])
    elif subset is not None:
        subset = checks.integer("subset", subset, 1, width)
    for what, given in [("the recording", whole), *([("the other recording", other)] if other else [])]:
        if len(given.values) < length:
            raise ValueError(f"{what} has {len(given.values)} samples, fewer than a window's length of {length}")
        if read_options.get("missing") is None:
            _refuse_ruinous_gaps(given, length, 1 if isinstance(subset, str) else subset or width, what)
    profile = MatrixProfile(whole, other, length, bool(normalize), k, subset, exclusion, read_options)
    profile._compute(whole, None, n_jobs, progress, executor)
    return profile


def _refuse_ruinous_gaps(recording: Recording, length: int, channels: int, what: str) -> None:
    """Gaps that leave no window with this many whole channels; or under half, if a table's clock has skipped steps."""
    if not (gaps := np.isnan(recording.values)).any():
        return
    counts = np.pad(gaps, [(1, 0), (0, 0)]).cumsum(axis=0)
    spoilt = (counts[length:] == counts[:-length]).sum(axis=1) < channels
    skips = recording.clock.added(len(gaps)).any()
    if spoilt.all() or (skips and spoilt.mean() > 0.5):
        raise InputError(
            f"{spoilt.mean():.0%} of the windows of {what} have a missing value{' or time step' * bool(skips)}, "
            "and so could have no neighbour",
            Cure("to fill the gaps", missing="interpolate"),
            Cure("to leave out their time steps", missing="drop"),
            Cure("to go on with the other windows", missing="keep"),
        )
