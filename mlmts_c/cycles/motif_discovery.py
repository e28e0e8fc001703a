"""The patterns that a recording repeats most closely."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from mlmts_c._kernels.recording import pick_disjoint
from mlmts_c._utils import checks
from mlmts_c._utils.errors import Cure, InputError
from mlmts_c._utils.threads import using_threads
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.cycles.clock import frame_of
from mlmts_c.cycles.subsequences import Subsequences, covered
from mlmts_c.cycles.window_search import WindowSearch

AGREEING = 0.25  # a squared distance over the two windows' sums of squares: a correlation of 0.75
ROUNDING = 1e-7  # of the usual distance


@dataclass(frozen=True, eq=False, repr=False)
class Motifs:
    """The occurrences of a recording's motifs. Motif 0 is the closest, and each begins with its closest pair.

    Attributes
    ----------
    bounds : (occurrence, 2); occurrence i is ``recording[start:stop]``
    labels : each occurrence's motif
    distances : of each occurrence from the first of its motif
    pair_distances : for each motif, the distance of its closest pair
    channels : for each motif, the names (or else the positions) of the channels that make it, the closest first
    channel_distances : (motif, channel), each channel's own distance within the closest pair; NaN if it is left out
    length : the samples in an occurrence
    channel_names : or None
    times : (occurrence, 2), the times of each occurrence's first and last sample; or None
    time_zone : the zone of times that had one, which are then held in UTC; or None
    """

    bounds: Ints
    labels: Ints
    distances: Floats
    pair_distances: Floats
    channels: list[tuple[Any, ...]]
    channel_distances: Floats
    length: int
    channel_names: tuple[str, ...] | None
    times: Any
    time_zone: str | None
    _windows: Subsequences
    _starts: Ints

    @property
    def n_motifs(self) -> int:
        return len(self.pair_distances)

    def occurrences(self, motif: int) -> Floats:
        """The (occurrence, time, channel) samples of one motif, in the recording's units."""
        starts = self._starts[self.labels == checks.integer("motif", motif, 0, self.n_motifs - 1)]
        return self._windows.recording.values[starts[:, None] + np.arange(self.length)]

    def to_frame(self) -> Any:
        """A pandas table with each occurrence's start, stop, motif, distance and channels, and any times."""
        channels = ["; ".join(map(str, self.channels[label])) for label in self.labels]
        columns = {"motif": self.labels, "distance": self.distances, "channels": channels}
        return frame_of(self.bounds, self.times, self.time_zone, **columns)

    def __repr__(self) -> str:
        counts = ", ".join(f"{count:,}" for count in np.bincount(self.labels))
        return f"<Motifs: {self.n_motifs} of length {self.length:,}, which occur {counts} times>"


def motifs(
    recording: Any,
    length: Any = None,
    *,
    k: int = 3,
    subset: int | None = None,
    max_distance: float | None = None,
    max_occurrences: int | None = None,
    normalize: str | None = "windows",
    metric: str = "euclidean",
    window: int | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    **read_options: Any,
) -> Motifs:
    """The k patterns that a recording repeats most closely, with all their occurrences. No two occurrences overlap.

    A motif is the closest pair of windows (Mueen et al. 2009) that overlap neither each other nor an earlier motif.
    Its further occurrences are the windows near the first of the pair, the nearest first. The result is exact.

    Windows that touch a gap are left out. So are those that touch a flat stretch, where a channel is constant or a
    straight line for a window's length, except for one window around each short burst between two such stretches.

    Parameters
    ----------
    recording : one series, as in `split`. It is held in memory.
    length : the samples in a window, or a duration such as "90min" if the recording has dates. By default it is the
        recording's `period`, repeated to make at least 10 samples. A period of over 100 samples that the recording
        holds fewer than six times gives way to a shorter one, as the year does to the day. Without a period the length
        is a twentieth of the recording, from 10 to 100 samples, with a warning.
    k : the most motifs to return. There are fewer if their occurrences leave no room for another pair.
    subset : how many channels a motif lies in, where the others are unrelated. Each motif takes its own best channels,
        and a distance is the mean of theirs, as in mSTAMP (Yeh, Kavantzas and Keogh 2017). By default a distance is
        the root of the sum of squares over all channels.
    max_distance : the farthest that an occurrence may be. By default it is twice the pair's distance, but at most half
        way from that to the median distance of all windows.
    max_occurrences : the most occurrences of each motif; 2 gives only the pairs
    normalize : "windows" z-normalises each channel of each window, so that only shapes count. "channels" gives each
        channel variance 1 over the recording, so that levels and amplitudes count too. None keeps the units.
    metric : "euclidean", or "dtw", with one warping path for all channels
    window : the radius of DTW's Sakoe-Chiba band, in samples; by default a tenth of the length
    n_jobs, progress : as in `pdist`
    missing, layout, channels and the options for tables : how to read the recording, as in `as_collection`. By
        default gaps are kept. If that would spoil most windows, skips in time of up to a tenth of a window are closed
        up with a warning, or else the recording is refused. "keep" does neither. "interpolate" and "previous" fill
        only gaps of up to half a window.

    Returns
    -------
    The `Motifs`. Without `subset`, a motif's `channels` are those in which its pair differs by less than a correlation
    of 0.75 implies, or else the closest one.

    >>> x = np.random.default_rng(0).normal(size=500)
    >>> x[300:340] = 2 * x[100:140] + 5
    >>> motifs(x, 40, k=1).bounds.tolist()
    [[100, 140], [300, 340]]
    """
    k = checks.integer("k", k, 1)
    most = 2**53 if max_occurrences is None else checks.integer("max_occurrences", max_occurrences, 2)
    limit = None if max_distance is None else checks.number("max_distance", max_distance, 0)
    if subset is not None and metric == "dtw":
        raise InputError("is for the Euclidean distance", Cure("to warp some channels", channels=...), option="subset")
    with using_threads(n_jobs):
        whole = Subsequences.of(recording, length, normalize, metric, window, **read_options)
        size, n_channels = whole.values.shape
        subset = None if subset is None else checks.integer("subset", subset, 1, n_channels)
        left = whole.without_flat_stretches(by_channel=subset not in (None, n_channels))
        pairs = _PairFinder(subset, progress)
        found: list[Any] = []
        while len(found) < k and (pair := pairs.closest(left)) and (limit is None or pair[0] <= limit):
            found.append(_motif(left, *pair, subset, limit, most))
            left = left.without(covered(left.bounds(found[-1][0]), size))
    if not found and not pair:
        raise InputError(
            f"the recording has no two windows of {whole.length:,} samples side by side that are free of gaps and of "
            "flat stretches",
            Cure("for windows of another length", length=...),
        )
    starts, distances, channels, channel_distances = ([motif[part] for motif in found] for part in range(4))
    all_starts = np.concatenate([[], *starts]).astype(np.int64)
    located = whole.recording.clock.locate(whole.bounds(all_starts))
    return Motifs(
        bounds=located.bounds,
        labels=np.repeat(np.arange(len(found)), [len(own) for own in starts]),
        distances=np.concatenate([np.empty(0), *distances]),
        pair_distances=np.array([own[1] for own in distances]),
        channels=[whole.names(own) for own in channels],
        channel_distances=np.reshape(channel_distances, (-1, n_channels)),
        length=whole.length,
        channel_names=whole.recording.channel_names,
        times=located.times,
        time_zone=whole.recording.clock.zone,
        _windows=whole,
        _starts=all_starts,
    )


class _PairFinder:
    """The closest pair among ever fewer windows. A matrix profile serves until its best pair has lost a window."""

    def __init__(self, subset: int | None, progress: bool | None) -> None:
        self.subset, self.progress = subset, progress
        self.profile: tuple[Floats, Ints] | None = None

    def closest(self, windows: Subsequences) -> tuple[float, int, int] | None:
        if windows.radius is not None:
            return WindowSearch(windows, self.progress).closest_pair()
        usable = windows.usable(self.subset)
        if not (starts := np.flatnonzero(usable)).size or starts[-1] - starts[0] < windows.length:
            return None
        if self.profile is None or not usable[self._best(starts)[2]]:
            self.profile = windows.profile(self.progress, self.subset)
        distance, start, other = self._best(starts)
        return (distance, min(start, other), max(start, other)) if distance < np.inf else None

    def _best(self, starts: Ints) -> tuple[float, int, int]:
        assert self.profile is not None
        distances, positions = self.profile
        start = int(starts[distances[starts].argmin()])
        return float(distances[start]), start, int(positions[start])


def _motif(
    windows: Subsequences, distance: float, first: int, second: int, subset: int | None, limit: float | None, most: int
) -> tuple[Ints, Floats, Ints, Floats]:
    """The starts and the distances of a pair's occurrences, the channels that make it, and each channel's distance."""
    search, pair = WindowSearch(windows), windows.take(np.array([first, second])).to_array()
    absent = np.isnan(windows.values[np.r_[first : first + windows.length, second : second + windows.length]]).any(0)
    squares = np.where(absent, np.nan, search.channel_squares(first, second))
    if subset is None:
        spread = windows.length * pair.var(axis=1).sum(axis=0)
        shares = np.divide(squares, spread, out=np.full(len(spread), np.inf), where=spread > 0)
        channels = np.argsort(shares, kind="stable")[: max(1, np.count_nonzero(shares < AGREEING))]
    else:
        channels = np.argsort(squares, kind="stable")[:subset]
    starts, distances = np.array([first, second]), np.array([0, distance])
    if most > 2:
        if subset is not None:
            search = WindowSearch(windows.with_channels(channels))
            each = [WindowSearch(windows.with_channels([j])) for j in channels]
            profile = np.mean([one.distances_from(first, search.starts) for one in each], axis=0)
        else:
            profile = search.distances_from(first, search.starts)
        if limit is None:
            usual = float(np.median(profile))
            limit = min(2 * distance, (distance + usual) / 2) + ROUNDING * usual
        near = (profile <= limit) & (np.abs(search.starts - starts[:, None]) >= windows.length).all(axis=0)
        others, profile = search.starts[near], profile[near]
        order = np.argsort(profile, kind="stable")
        picks = order[pick_disjoint(others, others + windows.length, order, most - 2)]
        starts, distances = np.append(starts, others[picks]), np.append(distances, profile[picks])
    return starts, distances, channels, np.sqrt(squares)
