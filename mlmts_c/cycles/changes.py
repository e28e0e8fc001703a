"""The points at which a recording changes its shape, level or spread."""

from __future__ import annotations

from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlmts_c._utils import checks
from mlmts_c._utils.errors import Cure, InputError
from mlmts_c._utils.memory import require_memory
from mlmts_c._utils.progress import Progress
from mlmts_c._utils.threads import using_threads
from mlmts_c._utils.times import as_index
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.cycles.evidence import ALL_CHANNELS, Change, joint
from mlmts_c.cycles.fluss import WINDOW, fluss
from mlmts_c.cycles.segmentation import SHORTEST_LEVEL, Segmenter, period_of, usual_period
from mlmts_c.cycles.shapes import FEWEST_GIVEN_WINDOWS
from mlmts_c.cycles.whole import Recording, read_whole

MOST_VALUES = 10**8  # samples times channels
MOST_FLUSS_WORK = 10**13  # samples squared times channels
COPIES_OF_ALL, COPIES_OF_ONE = 8, 8  # the peak memory, in copies of the recording and of one channel
LEAST_MIN_LENGTH = 8


@dataclass(frozen=True, eq=False, repr=False)
class ChangePoints:
    """The change points of a recording, in order of time.

    Attributes
    ----------
    positions : the first row after each change, so ``numpy.split(recording, positions)`` gives the segments
    scores : the test's statistic over its critical value, so that a change above 1 is significant. For FLUSS, which
        has no test, it is 1 minus the corrected arc curve.
    kinds : "shape", "level" or "spread": what shows each change best. Others may change with it.
    channels : the position of the channel that shows it best, or -1 for all channels together
    bounds : (segment, 2); segment i is ``recording[start:stop]``
    channel_names : or None
    times : the time of the first sample after each change; or None
    time_zone : the zone of times that had one, which are then held in UTC; or None
    """

    positions: Ints
    scores: Floats
    kinds: Any
    channels: Ints
    bounds: Ints
    channel_names: tuple[str, ...] | None = None
    times: Any = None
    time_zone: str | None = None

    def __len__(self) -> int:
        return len(self.positions)

    def to_frame(self) -> Any:
        """A pandas table with each change's position, score, kind and channel, and any time.

        The channel is a name if the channels have names, and None for all channels together.
        """
        import pandas as pd

        names = [None if j < 0 else self.channel_names[j] if self.channel_names else j for j in self.channels.tolist()]
        columns = {"position": self.positions, "score": self.scores, "kind": self.kinds}
        table = pd.DataFrame(columns).assign(channel=pd.Series(names, dtype=object))
        return table if self.times is None else table.assign(time=as_index(self.times, self.time_zone))

    def __repr__(self) -> str:
        shown = ", ".join(map(str, self.positions[:8].tolist())) + ", ..." * (len(self) > 8)
        return f"<ChangePoints: {len(self):,}, at {shown}>" if len(self) else "<ChangePoints: none>"


def change_points(
    recording: Any,
    n_change_points: int | None = None,
    *,
    method: str = "clasp",
    length: int | None = None,
    min_length: int | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    **read_options: Any,
) -> ChangePoints:
    """Find where a recording changes its shape, its level or its spread, and how often it does.

    A change of shape is found as in ClaSP (Ermshaus, Schäfer and Leser 2023), as the split that leaves the windows on
    the same side as their nearest neighbours, but it is scored differently. The recording is cut into up to 64 blocks,
    and windows of several lengths link each block to the three that hold their nearest neighbours. A change is
    significant if far fewer links cross it than chance allows, also among links of equal lag, so that drift is none.
    A change of level or spread is a step in a channel's values, or in their deviations from the moving mean. Its
    likelihood ratio test allows for autocorrelation, spikes and a linear trend.

    So that steps do not hide each other, those of a channel without cycles are first fitted all at once. Spikes of up
    to three samples are replaced by the moving median, optimal partitioning proposes many steps, and those that are
    weak beside the noise between the steps are dropped. The rest count if, by Schwarz's criterion, they predict the
    channel better than autocorrelation, a trend and drift do without them.

    Each channel is tested alone, and the shape of all together, so units and channels of noise do not matter. The tests
    run on each segment, and then on ever shorter parts of it, with critical values that rise with their number. The
    result is the same in every run and on any number of threads.

    Time grows about as the samples times the channels, of which there may be 100 million. The recording is read into
    memory, and the peak is about 64 bytes for each value and 64 more for each sample.

    Parameters
    ----------
    recording : (time, channel) or (time,), in any form that `split` takes
    n_change_points : how many to return; by default, all that are significant. Otherwise they are picked one by
        one: the significant first, and among those by their score times the length of their shorter segment.
    method : "clasp", as above, or "fluss" (Gharghabi et al. 2017), a baseline that takes the lowest points of the
        corrected arc curve of all channels together. It sees only shapes, needs `n_change_points`, misses states that
        come back, and takes time quadratic in the samples.
    length : the samples in a window. By default "clasp" tries 8, 16, 32 and so on, and FLUSS takes the period.
        "clasp" averages a longer window down to about 16 values.
    min_length : the fewest samples in a segment, at least 8. By default it is 8 between clear changes of level and
        otherwise 24, or three periods in a channel that repeats itself eight times or more; for FLUSS, five windows.
        Give it to find changes that come at a steady pace.
    n_jobs, progress : as in `mlmts_c.pdist`
    missing : by default "keep": each channel is tested on the values that it has, and a gap is no change. The other
        choices are those of `split`.
    layout, channels and the options for tables : how to read the recording, as in `split`

    Returns
    -------
    The `ChangePoints`.

    >>> x = np.random.default_rng(0).normal(size=(900, 2))
    >>> x[300:, 0] += 8
    >>> x[600:, 1] *= 5
    >>> found = change_points(x)
    >>> found.positions.round(-1), found.kinds.tolist(), found.channels
    (array([300, 600]), ['level', 'spread'], array([0, 1]))
    """
    checks.choice("method", method, ("clasp", "fluss"))
    if n_change_points is not None:
        n_change_points = checks.integer("n_change_points", n_change_points, 0)
    elif method == "fluss":
        cures = Cure("to say how many", n_change_points=...), Cure("to have them counted", method="clasp")
        raise InputError("FLUSS cannot tell the number of change points", *cures)
    with using_threads(n_jobs):
        segmenter = segmenter_of(whole := read_whole(recording, **read_options), length, min_length)
        if method == "fluss":
            found = _by_fluss(segmenter, n_change_points or 0)
        else:
            found = changes_of(segmenter, n_change_points, progress)
    samples = np.array([change.position for change in found], np.int64)
    edges = whole.clock.rows_at(np.r_[0, samples, segmenter.n])
    return ChangePoints(
        edges[1:-1],
        np.array([change.score for change in found]),
        np.array([change.kind for change in found], str),
        np.array([change.channel for change in found], np.int64),
        np.column_stack([edges[:-1], edges[1:]]),
        whole.channel_names,
        whole.clock.times_at(samples),
        whole.clock.zone,
    )


def segmenter_of(whole: Recording, length: int | None = None, min_length: int | None = None) -> Segmenter:
    """Once the options and the recording's size have been checked."""
    n, width = whole.values.shape
    if min_length is not None:
        min_length = checks.integer("min_length", min_length, LEAST_MIN_LENGTH)
    if length is not None:
        length = checks.integer("length", length, 4)
        if FEWEST_GIVEN_WINDOWS * length > n:
            cause = f"is {length:,}, but the recording's {n:,} samples must hold {FEWEST_GIVEN_WINDOWS} windows"
            raise InputError(cause, option="length")
    shorter = Cure("to take fewer channels", channels=...), "average the samples down or take a part of the recording"
    if n * width > MOST_VALUES:
        raise InputError(
            f"the recording has {n * width:,} values, and change points take at most {MOST_VALUES:,}", *shorter
        )
    require_memory(8 * n * (COPIES_OF_ALL * width + COPIES_OF_ONE), "the search for change points", *shorter)
    if np.isnan(whole.values).all():
        raise InputError("the recording has only missing values")
    if n < 2 * (shortest := min_length or SHORTEST_LEVEL):
        cures = [Cure("for shorter segments", min_length=n // 2)] * (n >= 2 * LEAST_MIN_LENGTH)
        raise InputError(f"the recording has {n:,} sample(s), too few for two segments of {shortest}", *cures)
    return Segmenter(whole.values, length, min_length)


def changes_of(segmenter: Segmenter, count: int | None, progress: bool | None) -> list[Change]:
    """The significant changes, or the `count` main ones."""
    with closing(Progress(segmenter.n, "change points", progress, unit="sample")) as bar:
        found = segmenter.significant(bar.advance)
    return found if count is None else enough(segmenter.exactly(count, found), count)


def enough(found: list[Change], count: int) -> list[Change]:
    if len(found) < count:
        raise InputError(
            f"only {len(found):,} of {count:,} change point(s) can be placed: the segments left are flat or too short",
            "ask for fewer",
            Cure("to allow shorter segments", min_length=...),
        )
    return found


def _by_fluss(segmenter: Segmenter, count: int) -> list[Change]:
    if segmenter.n**2 * len(segmenter.tracks) > MOST_FLUSS_WORK:
        cause = f"FLUSS would compare {segmenter.n:,} windows with each other in {len(segmenter.tracks)} channel(s)"
        raise InputError(f"{cause}, which takes hours", Cure("whose time is near linear", method="clasp"))
    if not (tracks := segmenter.tracks):
        return enough([], count)
    length = segmenter.length or usual_period(map(period_of, tracks)) or WINDOW
    track = joint(tracks)._replace(channel=tracks[0].channel if len(tracks) == 1 else ALL_CHANNELS)
    return enough(fluss(track, max(length, 4), count, segmenter.min_length), count)
