"""The search for change points: binary segmentation that tries ever narrower intervals, and then checks each point.

The whole of a segment is tested first, since it holds the most evidence. Narrower intervals find the changes that hide
each other, as when a state comes back. Each new segment is searched afresh, with its own period. Clear changes of level
are fitted all at once before that, as `plateaus` describes.
"""

from __future__ import annotations

import copy
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mlmts_c._utils.types import Floats, Ints
from mlmts_c.cycles.evidence import ALL_CHANNELS, Change, Track, joint, tracks_of
from mlmts_c.cycles.periodicity import own_period
from mlmts_c.cycles.shapes import SHORTEST_PART, ShapeTest
from mlmts_c.cycles.steps import StepTest, deviations

SHORTEST, SHORTEST_LEVEL = 24, 8  # samples in a segment, and between clear changes of level
CYCLES_IN_SEGMENT = 3  # at least, so that the parts of one cycle are not taken for regimes
FEWEST_CYCLES = 8  # fewer repetitions are regimes that come back
WEAK_STEP = 0.3
NEAR_MISS = 0.5  # the score from which a change is remembered, in case more are asked for than are significant


class _Tests(NamedTuple):
    """Those of one segment."""

    steps: dict[int, StepTest]
    shapes: dict[int, ShapeTest]

    def changes(self, intervals: Ints, least: float, depth: int = 0) -> list[Change]:
        """`depth` is how often the segment was halved. Shapes cost more than steps, and are tested at fewer depths."""
        shapes = list(self.shapes.values())
        if depth and (np.ptp(intervals[0]) < SHORTEST_PART or (depth > 1 and depth % 2)):
            shapes = []
        elif depth == 1:
            shapes = shapes[-1:]  # that of all channels together
        tests: list[StepTest | ShapeTest] = [*self.steps.values(), *shapes]
        return [change for test in tests for change in test.changes(intervals, least)]

    def placed(self, change: Change) -> Change:
        return self.shapes[change.channel].placed(change) if change.kind == "shape" else change

    def confirmed(self, changes: Iterable[Change]) -> list[Change]:
        return [c for c in changes if c.score > 1 and (c.kind == "shape" or self.steps[c.channel].stands_out(c))]


class Segmenter:
    """The changes of a (time, channel) array, which may hold NaN. The options are those of `change_points`."""

    def __init__(self, values: Floats, length: int | None = None, min_length: int | None = None) -> None:
        self.values, self.n, self.length, self.min_length = values, len(values), length, min_length
        self.tracks = tracks_of(values)
        self.size = self.n * len(self.tracks)
        self.ends, self.tests_shapes = (0, self.n), True
        self.periods: dict[tuple[int, int, int], tuple[int, int]] = {}
        self.of_whole: dict[tuple[int, int], list[Change]] = {}
        self.near_misses: dict[tuple[int, int], list[Change]] = {}
        self.latest: tuple[tuple[int, int], _Tests] | None = None

    def significant(self, advance: Callable[[int], object] = bool) -> list[Change]:
        """The changes that pass their tests, in order. `advance` is told of the samples that are settled."""
        found, pending = [], [self.ends]
        while pending:
            start, stop = pending.pop()
            if changes := self._search(start, stop):
                found += changes
                pending += pairwise([start, *(change.position for change in changes), stop])
            else:
                advance(stop - start)
        found, i = _in_order(found), 0
        while i < len(found):
            if change := self._checked(found, i):
                found[i], i = change, i + 1
            else:
                del found[i]
                i = max(i - 1, 0)
        return found

    def exactly(self, count: int, significant: list[Change]) -> list[Change]:
        """`count` changes, or fewer if no segment can be split. Each is the best split of those before it.

        If too many are significant the search starts afresh, since the main changes show best in the widest intervals.
        """
        found, spare = (list(significant), []) if len(significant) <= count else ([], significant)
        while len(found) < count:
            segments = pairwise([0, *(change.position for change in found), self.n])
            proposed = [(change, *ends) for ends in segments for change in self._proposals(*ends, spare)]
            if not proposed:
                break
            change, start, stop = max(proposed, key=lambda item: _promise(*item))
            found = _in_order([*found, change if change in spare else self._tests(start, stop).placed(change)])
        if len(significant) != count:
            for i in range(len(found)):
                found[i] = self._between_neighbours(found, i) or found[i]
        return found

    def _proposals(self, start: int, stop: int, spare: list[Change]) -> list[Change]:
        proposed = self._whole(start, stop) + self.near_misses.get((start, stop), [])
        if any(change.score > 1 for change in proposed):
            return proposed
        margin = self.min_length or SHORTEST_LEVEL
        return proposed + [change for change in spare if start + margin <= change.position <= stop - margin]

    def aspects(self, found: list[Change]) -> set[tuple[str, int]]:
        """The kind and the channel of everything that changes at any of these points."""
        aspects = {(change.kind, change.channel) for change in found}
        edges = [0, *(change.position for change in found), self.n]
        for start, stop in zip(edges, edges[2:], strict=False):
            aspects |= {(c.kind, c.channel) for c in self._tests(start, stop).confirmed(self._whole(start, stop))}
        return aspects

    def _search(self, start: int, stop: int) -> list[Change]:
        """The significant changes of the widest intervals that have any."""
        tests, missed, has_steps = self._tests(start, stop), [], False
        if self.tests_shapes and (steps := self._levels(start, stop)):
            return steps
        margin = min((test.margin for test in tests.steps.values()), default=self.n)
        for depth, intervals in enumerate(_layers(start, stop, 3 * margin)):
            proposed = tests.changes(intervals, NEAR_MISS, depth) if depth else self._whole(start, stop)
            picked: list[Change] = []
            changes = [change for change in proposed if change.score > 1]
            while changes:
                best = _best(changes)
                if self.tests_shapes and not tests.confirmed([best]):
                    changes, has_steps = [change for change in changes if change.kind == "shape"], True
                    continue
                picked.append(tests.placed(best))
                changes = [change for change in changes if change.stop <= best.start or change.start >= best.stop]
            if picked:
                return _in_order(picked)
            missed += [change for change in proposed if change.kind == "shape"]
        self.near_misses[start, stop] = [_best(missed)] if missed else []
        return self._steps_alone(start, stop) if has_steps else []

    def _levels(self, start: int, stop: int) -> list[Change]:
        """The changes of level in the channels without cycles, where those of each channel are fitted all at once."""
        margin, steps = self.min_length or SHORTEST_LEVEL, []
        for track in self.tracks:
            part = track.between(start, stop)
            # A few of the recording's cycles show no period by themselves, and yet their edges are no changes.
            period = 0 if self.min_length else self.periods.get((0, self.n, track.channel), (0, 0))[0]
            if len(part.samples) >= max(2 * margin, (FEWEST_CYCLES + 1) * period):
                test = self._tests(start, stop).steps.get(track.channel) or StepTest(part, 0, margin, self.size)
                steps += test.together(margin) if test.period == 1 else []
        # A step near a stronger one may be the same change, placed less well. If it is not, the next search finds it.
        found: list[Change] = []
        for step in sorted(steps, key=lambda step: -step.score):
            near = max(margin, min(step.position - step.start, step.stop - step.position) // 2)
            i = bisect_left(found, step.position, key=lambda other: other.position)
            if all(abs(other.position - step.position) >= near for other in found[max(i - 1, 0) : i + 1]):
                found.insert(i, step)
        return found

    def _steps_alone(self, start: int, stop: int) -> list[Change]:
        """Steps that do not stand out are many changes or none. Telling which takes many tests, so only quick ones."""
        quick = copy.copy(self)
        quick.ends, quick.tests_shapes = (start, stop), False
        quick.of_whole, quick.near_misses, quick.latest = {}, {}, None
        return quick.significant()

    def _whole(self, start: int, stop: int) -> list[Change]:
        if (start, stop) not in self.of_whole:
            self.of_whole[start, stop] = self._tests(start, stop).changes(np.array([[start, stop]]), 0)
        return self.of_whole[start, stop]

    def _checked(self, found: list[Change], i: int) -> Change | None:
        """Steps that were fitted together stay, and a weak one does not displace a stronger change beside it."""
        change = found[i]
        if change.among_others:
            return change
        beside = [other for other in found[max(i - 1, 0) : i + 2] if change.start < other.position < change.stop]
        steps = [other.score for other in beside if other.among_others]
        return self._between_neighbours(found, i) or (change if steps and max(steps) < change.score else None)

    def _between_neighbours(self, found: list[Change], i: int) -> Change | None:
        """Change i as the two segments that it parts now show it, or None if they show none."""
        start = found[i - 1].position if i else self.ends[0]
        stop = found[i + 1].position if i + 1 < len(found) else self.ends[1]
        tests = self._tests(start, stop)

        def within(first: int, last: int) -> list[Change]:
            return tests.changes(np.array([[max(start, first), min(stop, last)]]), 1)

        changes = tests.confirmed(self._whole(start, stop)) or tests.confirmed(within(found[i].start, found[i].stop))
        if not changes:
            return None
        best = tests.placed(_best(changes))
        if best.kind == "shape":  # windows keep some of their scale, so they also see a change of amplitude
            for change in changes:
                if change.kind == "spread" and best.is_near(change) and tests.steps[change.channel].rescales(change):
                    return best._replace(kind="spread", channel=change.channel)
        return best

    def _tests(self, start: int, stop: int) -> _Tests:
        if self.latest and self.latest[0] == (start, stop):
            return self.latest[1]
        tests = _Tests({}, {})
        tracks = [track.between(start, stop) for track in self.tracks]
        tracks = [track for track in tracks if len(track.samples) >= 2 * self._margin(0)]
        periods = []
        for track in tracks:
            if (key := (start, stop, track.channel)) not in self.periods:
                self.periods[key] = _periods(track)
            period, slow = self.periods[key]
            periods.append(slow)
            tests.steps[track.channel] = StepTest(track, period, self._margin(period), self.size)
            if self.tests_shapes:
                tests.shapes[track.channel] = ShapeTest(
                    track, self._margin(slow), (stop - start) * len(tracks), self.length
                )
        if len(tests.shapes) > 1:
            margin = self._margin(usual_period(periods))
            tests.shapes[ALL_CHANNELS] = ShapeTest(joint(tracks), margin, stop - start, self.length)
        self.latest = (start, stop), tests
        return tests

    def _margin(self, period: int) -> int:
        return self.min_length or max(SHORTEST, CYCLES_IN_SEGMENT * period)


def period_of(track: Track) -> int:
    """That of the channel's values or else of its spread, as when it shakes once a cycle; 0 if it has none."""
    return own_period(track.values, FEWEST_CYCLES) or _period_of_spread(track)


def _period_of_spread(track: Track) -> int:
    return own_period(deviations(track.values, 0, 0), FEWEST_CYCLES)


def _periods(track: Track) -> tuple[int, int]:
    """For steps and for shapes. A few slow cycles are no changes of shape, but a few turns of level are changes."""
    slow = own_period(track.values, CYCLES_IN_SEGMENT)
    if not slow:
        return (period := _period_of_spread(track)), period
    period = slow if slow * FEWEST_CYCLES <= len(track.values) else period_of(track)
    return period, slow


def usual_period(periods: Iterable[int]) -> int:
    """The median of those that are not 0, or 0."""
    found = sorted(filter(None, periods))
    return found[len(found) // 2] if found else 0


def _promise(change: Change, start: int, stop: int) -> tuple[bool, float]:
    """Ranks changes that may not be significant. Chance favours splits near an end, and steps over shapes."""
    shorter = min(change.position - start, stop - change.position)
    return change.score > 1, change.score * shorter * (1 if change.kind == "shape" else WEAK_STEP)


def _in_order(changes: list[Change]) -> list[Change]:
    return sorted(changes, key=lambda change: change.position)


def _best(changes: list[Change]) -> Change:
    """The strongest change, as the most precise test that confirms it places it."""
    best = max(changes, key=lambda change: change.score)
    least = min(best.score, max(1, best.score / 3))
    near = [change for change in changes if change.score >= least and best.is_near(change)]
    return min(near, key=lambda change: (change.precision, -change.score))._replace(score=best.score)


def _layers(start: int, stop: int, shortest: int) -> Iterator[Ints]:
    """The whole, and then intervals of half the length before, each overlapping the next by half."""
    parts = 2
    while parts == 2 or 2 * (stop - start) >= parts * shortest:
        edges = start + np.arange(parts + 1) * (stop - start) // parts
        yield np.column_stack([edges[:-2], edges[2:]])
        parts *= 2
