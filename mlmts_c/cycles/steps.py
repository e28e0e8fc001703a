"""Changes of level and of spread, which z-normalised windows hide. csrc/changes/changes.h has the test."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from mlmts_c._kernels.changes import find_steps
from mlmts_c._kernels.recording import moving_mean
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.cycles.evidence import Change, Track, critical_value
from mlmts_c.cycles.plateaus import joint_steps

CRITICAL = 24.0
AGAINST_A_LINE = 6.0  # the least statistic of a step against a straight line
STANDS_OUT = 2.5  # times the size that nine in ten of a segment's other steps stay below
RESCALED = 1.25  # the ratio of two standard deviations
SPIKE_BLOCK, SPIKE_SAMPLES = 32, 2
FEWEST_MOVES = 16  # from one sample to the next; a few rare events show no spread
DEVIATION_WINDOW = 9
FAINTEST = 1e-9  # of the channel's usual deviation: anything less is rounding


def without_spikes(x: Floats, period: int) -> Floats:
    """x, with any value clipped that lies farther beyond those around it than their range. Cycles keep their peaks."""
    size = max(SPIKE_BLOCK, 4 * period)
    if len(x) < size:
        return x
    starts = np.minimum(np.arange(0, len(x), size), len(x) - size)
    blocks = np.sort(x[starts[:, None] + np.arange(size)], axis=1)
    low, high = (np.r_[ends[0], ends, ends[-1]] for ends in blocks[:, [SPIKE_SAMPLES, -1 - SPIKE_SAMPLES]].T)
    low, high = np.minimum.reduce([low[:-2], low[1:-1], low[2:]]), np.maximum.reduce([high[:-2], high[1:-1], high[2:]])
    reach = np.where(high > low, high - low, np.inf)  # among equal values, the others are events and not faults
    return np.clip(x, (low - reach).repeat(size)[: len(x)], (high + reach).repeat(size)[: len(x)])


def deviations(x: Floats, period: int, resolution: float) -> Floats:
    """Each sample's distance from the moving mean, which spans a cycle if there is one."""
    return np.abs(x - moving_mean(x, max(DEVIATION_WINDOW, period))) + (resolution / 2 + FAINTEST)


class StepTest:
    """The tests of one channel's level and spread, within one segment."""

    def __init__(self, track: Track, period: int, margin: int, size: int) -> None:
        """`size` is the number of values in the whole recording, which tells how many such tests there are."""
        self.track, self.period, self.margin, self.size = track, max(period, 1), margin, size
        self.rounding = track.resolution / np.sqrt(12) + FAINTEST
        self.levels = without_spikes(track.values, period)
        self.spreads = deviations(self.levels, period, track.resolution)

    def changes(self, intervals: Ints, least: float) -> list[Change]:
        """Those that score more than `least`, at most one of each kind in each interval."""
        samples, found = self.track.samples, []
        own = samples.searchsorted(intervals)
        critical = critical_value(CRITICAL, self.size / np.maximum(own[:, 1] - own[:, 0], 1))
        for kind, x, error, precision in (
            ("level", self.levels, self.rounding, 1),
            ("spread", self.spreads, 1e-3, max(DEVIATION_WINDOW, self.period) // 2),
        ):
            allowance = critical.min() - AGAINST_A_LINE
            at, statistics = find_steps(x, own, self.margin, self.period, error, kind == "spread", allowance)
            scores = statistics / critical
            for i in np.flatnonzero(scores > least):
                if kind == "spread" and np.count_nonzero(np.diff(self.levels[own[i, 0] : own[i, 1]])) < FEWEST_MOVES:
                    continue
                start, stop = intervals[i].tolist()
                where = int(samples[at[i]]), kind, self.track.channel
                found.append(Change(float(scores[i]), *where, start, stop, precision))
        return found

    def together(self, margin: int) -> list[Change]:
        """The significant changes of level, fitted all at once. Each has the interval between its neighbours."""
        positions, scores = joint_steps(self.levels, margin, self.rounding, self.size)
        samples, edges, found = self.track.samples, [0, *positions.tolist(), len(self.levels)], []
        for score, before, at, after in zip(scores.tolist(), edges, edges[1:], edges[2:], strict=False):
            if not self._is_drift_in_a_gap(at, min(at - before, after - at)):
                where = int(samples[at]), "level", self.track.channel, int(samples[before]), int(samples[after - 1]) + 1
                found.append(Change(score, *where, among_others=True))
        return found

    def rescales(self, change: Change) -> bool:
        """Whether the standard deviation changes too. A new frequency alters only that from the moving mean."""
        start, at, stop = self.track.samples.searchsorted([change.start, change.position, change.stop])
        smaller, larger = sorted([self.levels[start:at].std(), self.levels[at:stop].std()])
        return bool(larger > RESCALED * smaller)

    def stands_out(self, change: Change) -> bool:
        """Whether the step is well beyond those that the rest of the segment makes over as many samples."""
        x = self.levels if change.kind == "level" else self.spreads
        start, at, stop = self.track.samples.searchsorted([change.start, change.position, change.stop])
        reach = min(at - start, stop - at)
        if change.kind == "level" and self._is_drift_in_a_gap(at, reach):
            return False
        sums = np.append(0, np.cumsum(x - x[0] if change.kind == "level" else x))
        means = sums[reach:] - sums[:-reach]
        if change.kind == "spread":
            means = np.log(means + 0.2 * np.abs(means).mean())
        jumps = means[reach:] - means[:-reach]
        others = np.delete(jumps, slice(max(0, at - 2 * reach), at))
        if len(others) < reach:
            return True
        trend = np.median(others)
        return bool(abs(jumps[at - reach] - trend) > STANDS_OUT * np.quantile(np.abs(others - trend), 0.9))

    @cached_property
    def _usual_spacing(self) -> float:
        return float(np.median(np.diff(self.track.samples)))

    def _is_drift_in_a_gap(self, at: int, reach: int) -> bool:
        """Whether the step is at a gap, and the level moves nearly as far over as much time elsewhere."""
        near = min(reach, self.margin) // 2
        gap = int(self.track.samples[at + near] - self.track.samples[at - near]) - 2 * near
        if not gap or gap <= 2 * near * self._usual_spacing:
            return False
        size = max(min(gap, reach) // 4, near)
        before, after = (moving_mean(side, size) for side in (self.levels[:at], self.levels[at:]))
        lag = min(gap + size, max(len(before), len(after)) // 2)
        moves = np.concatenate([side[lag:] - side[:-lag] for side in (before, after)])
        jump = self.levels[at : at + size].mean() - self.levels[at - size : at].mean()
        trend, times = np.median(moves), (gap + size) / lag
        return bool(abs(jump - times * trend) < STANDS_OUT * np.sqrt(times) * np.quantile(np.abs(moves - trend), 0.9))
