"""Changes of shape, from the nearest neighbours of z-normalised windows: ClaSP, and FLUSS.

ClaSP (Ermshaus, Schäfer and Leser 2023) places the change. Its rank-sum test takes overlapping windows for independent
ones, and slow drift for a change, so the test here counts the links between neighbours that cross the split instead.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mlmts_c._kernels.symbols import segment_means
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.cycles.evidence import Change, Track, critical_value
from mlmts_c.cycles.joins import Join, Rules

WINDOW = 20  # samples; a longer window is averaged down to about as many
FIRST_STEP = 1.0618  # not whole, so that the cycles of a steady period are sampled at all phases
FEWEST_WINDOWS, WINDOWS_IN_SEGMENT = 12, 3  # end to end: in an interval, and on either side of a change
MOST_SAMPLES = 3000  # of an interval once it is averaged down, which keeps the whole search's time near linear
NEIGHBOURS = 1  # the second and third mostly overlap the first: twice the time, and no more accurate
CRITICAL, CRITICAL_AT_OWN_LAGS = 12.0, 4.0
SECOND_STEP, SECOND_SCORE = 1.13, 0.75  # a second sampling, and the score that confirms a change in it
UNSURE = 0.9  # the score of a change that it does not confirm
NOISELESS = 1e-3  # the mean squared difference from a neighbour below which sampling decides which it is
DITHER = 1e-4  # of a channel's usual deviation: noise that picks among equal windows, such as flat ones, at random
FLUSS_EXCLUSION = 5  # windows


def scales(longest: float, length: int | None) -> Iterator[tuple[float, int]]:
    """For each window of up to `longest` samples, how many are averaged into one, and its length after that."""
    if length is not None:
        if length <= longest:
            yield (1.0, length) if length <= WINDOW else (length / WINDOW, WINDOW)
        return
    step = FIRST_STEP
    while WINDOW * step <= longest:
        yield step, WINDOW
        step *= 2


def coarsened(x: Floats, step: float) -> Floats:
    """The (time, channel) means of every `step` samples."""
    x = x[:, None] if x.ndim == 1 else x
    count = int(len(x) / step)
    out = np.empty((1, count, x.shape[1]))
    if count:
        segment_means(x, np.array([[0, len(x)]]), out)
    return out[0]


def nearest_windows(x: Floats, length: int) -> tuple[Ints, Floats]:
    """The (window, k) nearest windows that do not overlap it, and their distances."""
    x = x + DITHER * np.random.default_rng(0).standard_normal(x.shape)
    nearest = Join(x, None, Rules(length, True, length, NEIGHBOURS)).nearest(progress=False)
    return nearest.positions[:, 0], nearest.distances[:, 0]


def score_profile(neighbours: Ints) -> Floats:
    """ClaSP: for each split from 1 to n - 1, the ROC AUC with which the neighbours' vote tells a window's side.

    The vote turns as the split passes the median neighbour, so two running counts give every score in linear time.
    """
    n, k = neighbours.shape
    own, median, split = np.arange(n), np.sort(neighbours, axis=1)[:, k // 2], np.arange(1, n)
    left = np.bincount(np.maximum(own, median), minlength=n).cumsum()[:-1]
    right = n - np.bincount(np.minimum(own, median), minlength=n).cumsum()[:-1]
    return (left / split + right / (n - split)) / 2


def crossing_statistics(neighbours: Ints, split: int, block: int) -> tuple[float, float]:
    """How much more rarely links from windows to their neighbours cross the split than chance has them do.

    Chance puts a neighbour anywhere for the first statistic. For the second it moves each link along the interval with
    its lag unchanged, so that drift, which makes all links short, is no change. Each is a binomial deviance, divided by
    the dispersion that comes of links between the same two blocks of windows going together.
    """
    n, k = neighbours.shape
    own, other = np.arange(n).repeat(k), neighbours.ravel()
    first, last = np.minimum(own, other), np.maximum(own, other)
    crossing = int(np.count_nonzero((first < split) & (last >= split)))
    lag = last - first
    by_lag = np.minimum(np.minimum(lag, n - lag), min(split, n - split)) / (n - lag)
    bundle = first // block * (n // block + 1) + last // block
    sizes = np.bincount(bundle)[bundle]
    statistics = []
    for chance in np.where(own < split, n - split, split) / n, by_lag:
        variances = chance * (1 - chance)
        dispersion = (variances @ sizes + block) / (variances.sum() + 1)
        statistics.append(_deviance(crossing, chance.sum(), n * k) / dispersion)
    return statistics[0], statistics[1]


def _deviance(count: float, expected: float, trials: int) -> float:
    if count >= expected:
        return 0.0
    rest = (trials - count) * np.log((trials - count) / (trials - expected))
    return 2 * float(count * np.log(max(count, 1) / expected) + rest)


@dataclass
class ShapeTest:
    """The test of one channel's shape, or of all channels' together, within one segment. See `StepTest`."""

    track: Track
    period: int
    margin: int
    size: int
    length: int | None

    def changes(self, intervals: Ints, least: float) -> list[Change]:
        """Those that score more than `least`, at most one for each interval and length of window."""
        found = []
        for start, stop in intervals.tolist():
            part = self.track.between(start, stop)
            n, best = len(part.samples), 1.0
            possible = list(scales(n / FEWEST_WINDOWS * (n > 2 * self.margin), self.length))
            splits = [(*self._split(part, *scale), *scale) for scale in possible if n <= MOST_SAMPLES * scale[0]]
            for score, position, step, window in sorted(splits, reverse=True):
                if score > best:  # samples that beat slowly with the period can feign a change, but not at two steps
                    score = min(score, max(self._split(part, SECOND_STEP * step, window)[0] / SECOND_SCORE, UNSURE))
                    best = max(best, score)
                if score > least:
                    precision, skipped = round(window * step / 2), len(splits) < len(possible)
                    found.append(Change(score, position, "shape", part.channel, start, stop, precision, skipped))
        return found

    def _split(self, part: Track, step: float, window: int) -> tuple[float, int]:
        """The score and the position of ClaSP's best split; 0 if that lies at the margin, and so perhaps beyond."""
        x = coarsened(part.values, step)
        step = len(part.samples) / len(x)
        edge = max(math.ceil(self.margin / step) + 1, WINDOWS_IN_SEGMENT * window) - window // 2
        if len(x) - window <= 2 * edge:
            return 0, 0
        neighbours, distances = nearest_windows(x, window)
        scores = score_profile(neighbours)[edge - 1 : 1 - edge]
        if (best := int(scores.argmax())) in (0, len(scores) - 1):
            return 0, 0
        anywhere, at_own_lags = crossing_statistics(neighbours, edge + best, max(2 * window, int(self.period / step)))
        if np.median(distances) ** 2 < NOISELESS * window * x.shape[1]:
            at_own_lags /= 2  # the links then form a regular pattern, and count for less
        tests = self.size / len(part.samples)
        score = min(
            anywhere / critical_value(CRITICAL, tests), at_own_lags / critical_value(CRITICAL_AT_OWN_LAGS, tests)
        )
        return float(score), int(part.samples[int((edge + best + window // 2) * step)])


def corrected_arc_curve(neighbours: Ints) -> Floats:
    """FLUSS (Gharghabi et al. 2017): the links that cross each split from 1 to n - 1, over those expected, up to 1."""
    n, own = len(neighbours), np.arange(len(neighbours))
    first, last = np.minimum(own, neighbours), np.maximum(own, neighbours)
    crossing = np.cumsum(np.bincount(first, minlength=n) - np.bincount(last, minlength=n))[:-1]
    return np.minimum(crossing / (2 * own[1:] * (n - own[1:]) / n), 1)


def fluss(track: Track, length: int, count: int, min_length: int | None) -> list[Change]:
    """The `count` lowest points of the corrected arc curve that leave no segment too short, or as many as there are."""
    margin, n = min_length or FLUSS_EXCLUSION * length, len(track.samples)
    if n < max(2 * margin, 4 * length):
        return []
    curve = np.full(n, np.inf)
    arcs = corrected_arc_curve(nearest_windows(track.values, length)[0][:, 0])
    curve[1 + length // 2 :][: len(arcs)] = arcs
    curve[:margin] = curve[n - margin + 1 :] = np.inf
    found: list[Change] = []
    while len(found) < count and curve[at := int(curve.argmin())] < np.inf:
        found.append(Change(1 - float(curve[at]), int(track.samples[at]), "shape", track.channel, 0, n))
        curve[at - margin + 1 : at + margin] = np.inf
    return sorted(found, key=lambda change: change.position)
