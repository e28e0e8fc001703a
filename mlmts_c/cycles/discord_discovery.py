"""The windows of a recording that are least like any other, and an anomaly score for each time."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile
from typing import Any

import numpy as np

from mlmts_c._kernels.recording import pick_disjoint
from mlmts_c._utils import checks
from mlmts_c._utils.errors import Cure, InputError
from mlmts_c._utils.threads import using_threads
from mlmts_c._utils.times import as_index
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.cycles.clock import frame_of
from mlmts_c.cycles.subsequences import Subsequences, covered
from mlmts_c.cycles.window_search import WindowSearch

SAMPLED_WINDOWS = 101  # evenly spaced, to learn the usual distance from a neighbour
NOTABLE = 0.25  # of the excess of the channel that stands out most
FAR_OUT = 3  # interquartile ranges of a channel's usual squared distance
ROUNDING, LEVEL_ROUNDING = 1e-11, 1e-15  # of the norm of a window about its mean, and about 0


class _Neighbors:
    """Each window's rank-th neighbour, which under DTW is found for all of them only if the scores are wanted."""

    def __init__(self, windows: Subsequences, rank: int, n_jobs: int | None, progress: bool | None) -> None:
        self.windows = windows.without_flat_stretches() if windows.shapes_only else windows
        self.rank, self.n_jobs, self.progress = checks.integer("neighbor", rank, 1), n_jobs, progress
        self.search = WindowSearch(self.windows, progress)
        self.by_profile = windows.radius is None
        starts = self.search.starts
        if not len(starts) or starts[-1] - starts[0] < self.rank * windows.length:
            raise self.too_few()

    def too_few(self) -> InputError:
        return InputError(
            f"the recording has no {self.rank + 1} windows of {self.windows.length:,} samples side by side that are "
            f"free of gaps{' and of flat stretches' * self.windows.shapes_only}",
            Cure("for windows of another length", length=...),
        )

    @cached_property
    def of_all(self) -> tuple[Floats, Ints]:
        """The distances and positions for `search.starts`."""
        with using_threads(self.n_jobs):
            if not self.by_profile:
                return self.search.neighbors(self.search.starts, self.rank, shown=True)
            distances, positions = self.windows.profile(self.progress, rank=self.rank)
        return distances[self.search.starts], positions[self.search.starts]

    def farthest(self) -> Iterator[tuple[float, int, int]]:
        if not self.by_profile:
            yield from self.search.farthest(self.rank)
            return
        distances, positions = self.of_all
        matched = positions >= 0
        distances, positions, starts = distances[matched], positions[matched], self.search.starts[matched]
        order = np.argsort(-distances, kind="stable")
        for i in order[pick_disjoint(starts, starts + self.windows.length, order, len(starts))]:
            yield float(distances[i]), int(starts[i]), int(positions[i])

    def usual_squares(self) -> Floats:
        """(window, channel): the squared distances of a sample of windows from their neighbours."""
        starts = self.search.starts
        sample = np.unique(np.linspace(0, len(starts) - 1, SAMPLED_WINDOWS).astype(np.int64))
        others = self.of_all[1][sample] if self.by_profile else self.search.neighbors(starts[sample], self.rank)[1]
        return np.array(
            [self.search.channel_squares(i, j) for i, j in zip(starts[sample], others, strict=True) if j >= 0]
        )

    @cached_property
    def sample_scores(self) -> Floats:
        distances, box = self.of_all[0], np.ones(self.windows.length)
        known, terms = np.isfinite(distances), np.zeros((2, len(self.windows.values) - len(box) + 1))
        if not known.any():
            raise self.too_few()
        terms[0, self.search.starts[known]], terms[1, self.search.starts[known]] = distances[known], 1
        totals, counts = (np.convolve(row, box) for row in terms)  # running sums would keep a spike's rounding error
        return np.divide(totals, counts, out=np.full(len(totals), np.nan), where=counts > 0)

    def left_out(self) -> Any:
        """Whether each sample lies in no usable window."""
        return ~covered(self.windows.bounds(self.search.starts), len(self.windows.values))

    def own_samples(self) -> tuple[Ints, Ints]:
        """The samples that have a row in the user's data, and those rows."""
        clock = self.windows.recording.clock
        samples = np.flatnonzero(~clock.added(len(self.windows.values)))
        return samples, clock.rows_at(samples)

    def scores(self) -> Floats:
        samples, rows = self.own_samples()
        scores = np.full(rows[-1] + 1, np.nan)
        scores[rows] = self.sample_scores[samples]
        return scores


@dataclass(frozen=True, eq=False, repr=False)
class Discords:
    """The most unusual windows of a recording, the most unusual first.

    Attributes
    ----------
    bounds : (discord, 2); discord i is ``recording[start:stop]``
    distances : from each discord to its neighbour
    usual_distance : the median of that distance over 101 evenly spaced windows. A discord that is not far beyond it is
        only the oddest of ordinary windows.
    neighbors : (discord, 2), the bounds of those neighbours
    channels : for each discord, the names (or else the positions) of the channels that make it, the most unusual first
    channel_distances : (discord, channel), each channel's own distance from the neighbour
    scores : as from `anomaly_scores`. Under DTW they are computed on first use, and take much longer than the discords.
    n_left_out : the samples that were not searched, since every window that holds them touches a gap or is left out
    length : the samples in a discord
    channel_names : or None
    times : (discord, 2), the times of each discord's first and last sample; or None
    time_zone : the zone of times that had one, which are then held in UTC; or None
    """

    bounds: Ints
    distances: Floats
    usual_distance: float
    neighbors: Ints
    channels: list[tuple[Any, ...]]
    channel_distances: Floats
    length: int
    channel_names: tuple[str, ...] | None
    times: Any
    time_zone: str | None
    _neighbors: _Neighbors
    _starts: Ints

    @property
    def scores(self) -> Floats:
        return self._neighbors.scores()

    @property
    def n_left_out(self) -> int:
        return int(np.count_nonzero(self._neighbors.left_out()))

    def to_frame(self) -> Any:
        """A pandas table with each discord's start, stop, distance, channels, and any start_time and end_time."""
        channels = ["; ".join(map(str, own)) for own in self.channels]
        return frame_of(self.bounds, self.times, self.time_zone, distance=self.distances, channels=channels)

    def scores_frame(self) -> Any:
        """A pandas table of the scores, whose index is the recording's times or else its rows."""
        import pandas as pd

        samples, rows = self._neighbors.own_samples()
        times = self._neighbors.windows.recording.clock.times_at(samples)
        index = pd.Index(rows, name="row") if times is None else as_index(times, self.time_zone).rename("time")
        return pd.DataFrame({"score": self._neighbors.sample_scores[samples]}, index=index)

    def __repr__(self) -> str:
        listed = ", ".join(f"{distance:.3g}" for distance in self.distances[:5]) + ", ..." * (len(self.distances) > 5)
        usual = f"{self.usual_distance:.3g} is usual" + f"; {self.n_left_out:,} samples left out" * bool(
            self.n_left_out
        )
        return f"<Discords: {len(self.bounds):,} of length {self.length:,}, at distances [{listed}] where {usual}>"


def discords(
    recording: Any,
    length: Any = None,
    *,
    k: int = 3,
    neighbor: int = 1,
    normalize: str | None = "channels",
    metric: str = "euclidean",
    window: int | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    **read_options: Any,
) -> Discords:
    """The k most unusual windows of a recording: its anomalies. No two overlap.

    A discord is the window that is farthest from its nearest neighbour, among the windows that do not overlap it
    (Keogh, Lin and Fu 2005). The distance is the root of the sum of squares over all channels. The result is exact.
    Windows that touch a gap are left out, and a window that has an exact copy is no discord.

    Parameters
    ----------
    recording, length : as in `motifs`
    k : the most discords to return
    neighbor : which neighbour the distance is taken to. Neighbours do not overlap one another, so an anomaly that
        happens twice is found with 2, and one that happens up to three times with 3.
    normalize : "channels" gives each channel variance 1 over the recording, so that an unusual level, amplitude or
        shape counts, whatever the units. The variance leaves out spikes: the samples that lie beyond the central 99.8%
        by more than ten times its range. "windows" z-normalises each channel of each window, so that only shapes
        count, as suits a recording with a trend; flat stretches have no shape, and are then left out as in `motifs`.
        None keeps the units.
    metric, window, n_jobs, progress, read_options : as in `motifs`

    Returns
    -------
    The `Discords`. A channel's excess is its squared distance less its usual one. A discord's `channels` are those
    whose excess is over three of their interquartile ranges and over a quarter of the largest, or else that one.

    >>> x = np.sin(np.arange(1000) * 2 * np.pi / 50)
    >>> x[610:640] *= 0.5
    >>> start, stop = discords(x, k=1).bounds[0]
    >>> bool(start <= 610 and 640 <= stop)
    True
    """
    k = checks.integer("k", k, 1)
    with using_threads(n_jobs):
        windows = Subsequences.of(recording, length, normalize, metric, window, **read_options)
        neighbors = _Neighbors(windows, neighbor, n_jobs, progress)

        def is_no_copy(found: tuple[float, int, int]) -> bool:
            x = windows.take(np.array([found[1]])).values
            return bool(found[0] > ROUNDING * np.linalg.norm(x - x.mean(axis=0)) + LEVEL_ROUNDING * np.linalg.norm(x))

        if not len(usual := neighbors.usual_squares()):
            raise neighbors.too_few()
        found = list(takewhile(is_no_copy, islice(neighbors.farthest(), k)))
        squares = np.reshape([neighbors.search.channel_squares(i, j) for _, i, j in found], (-1, usual.shape[1]))
    starts, others = (np.array([discord[part] for discord in found], dtype=np.int64) for part in (1, 2))
    clock = windows.recording.clock
    located = clock.locate(windows.bounds(starts))
    return Discords(
        bounds=located.bounds,
        distances=np.array([discord[0] for discord in found]),
        usual_distance=float(np.median(np.sqrt(usual.sum(axis=1)))),
        neighbors=clock.rows_at(windows.bounds(others)),
        channels=[windows.names(_standing_out(own, usual)) for own in squares],
        channel_distances=np.sqrt(squares),
        length=windows.length,
        channel_names=windows.recording.channel_names,
        times=located.times,
        time_zone=clock.zone,
        _neighbors=neighbors,
        _starts=starts,
    )


def anomaly_scores(
    recording: Any,
    length: Any = None,
    *,
    neighbor: int = 1,
    normalize: str | None = "channels",
    metric: str = "euclidean",
    window: int | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    **read_options: Any,
) -> Floats:
    """How unusual each time is: the mean distance from their neighbours of the windows that hold it.

    Parameters
    ----------
    recording, length, neighbor, normalize, metric, window, n_jobs, progress, read_options : as in `discords`

    Returns
    -------
    A score for each of the recording's rows, in order of time. It is NaN where every window that holds the row is left
    out, as in a gap. Under missing="drop" the scores end at the last row that was kept.

    >>> x = np.sin(np.arange(1000) * 2 * np.pi / 50)
    >>> x[620] += 1
    >>> int(anomaly_scores(x).argmax())
    620
    """
    with using_threads(n_jobs):
        windows = Subsequences.of(recording, length, normalize, metric, window, **read_options)
        return _Neighbors(windows, neighbor, n_jobs, progress).scores()


def _standing_out(squares: Floats, usual: Floats) -> Ints:
    """The channels with a notable excess that their usual scatter does not explain, or else the largest's."""
    low, middle, high = np.quantile(usual, [0.25, 0.5, 0.75], axis=0)
    excess = squares - middle
    order = np.argsort(-excess, kind="stable")
    beyond = excess > np.maximum(FAR_OUT * (high - low), NOTABLE * excess.max())
    return order[beyond[order]] if beyond.any() else order[:1]
