"""The spaces in which series can be averaged: how far each series is from a centre, and how a centre moves."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlmts_c._kernels.clustering import group_sums, nearest_centres, reassign
from mlmts_c._utils import checks
from mlmts_c._utils.memory import allocate, require_memory
from mlmts_c._utils.threads import serial_blas
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.cluster.assignment import Assignment, Centres
from mlmts_c.collection import Collection, offsets_of
from mlmts_c.collection.missing import require_every_channel, without_missing
from mlmts_c.inputs import as_matching, as_series
from mlmts_c.measures import Arrays, FeatureMeasure, Measure
from mlmts_c.measures.base import all_equal
from mlmts_c.measures.euclidean import sum_of_norms
from mlmts_c.pairwise.fitted import matrix_of
from mlmts_c.pairwise.job import Job
from mlmts_c.preprocessing import resample, z_normalize

AVERAGES = ("auto", "mean", "dba", "soft", "shape", "features")
SHORT_POINT, FEW_OPERATIONS = 32, 1024  # up to this size, and this size times k, bounds cost more than they spare
POWER_ROUNDS, POWER_STEPS, POWER_TOLERANCE = 40, 5, 1e-6
SOFT_ITERATIONS_PER_STEP, SOFT_TOLERANCE = 10, 1e-3


@dataclass
class Space:
    """A fitted measure with a way to average. A collection's points are (what is averaged, what is compared)."""

    measure: Any
    steps: int  # of an average that is itself found by iteration

    settles_at_once = False  # the centres depend on the labels alone

    def points(self, X: Collection) -> Arrays:
        return Arrays(X, self.measure.represent(X))

    def for_series(self, X: Collection) -> Space:
        """The space that takes X: this one, unless its shortcuts do not hold with gaps."""
        return self

    def centre_at(self, points: Arrays, i: int) -> Floats:
        """Series i as a centre to start from."""
        series = points.parts[0]
        return as_centre(self.measure, series, i) if isinstance(series, Collection) else series[i]

    def checked_centres(self, centres: Any, channel_names: tuple[str, ...] | None = None) -> Centres:
        """A user's centres, with their channels in the order of these names."""
        centres = as_matching(centres, self.measure.n_channels_, channel_names)
        self.measure.check(centres)
        return [np.array(centre) for centre in centres]

    def require_room(self, X: Collection, length: int) -> None:
        """Refuse, before any distance is computed, series that cannot be averaged into a centre of this length."""

    def distances(self, points: Arrays, centres: Sequence[Floats]) -> Floats:
        """(series, centre). The series is the query."""
        series, represented = points
        job = Job(self.measure, represented, self._represent(centres), a_names=series.names)
        out = allocate(job.shape, "the distances to the centres", "use fewer clusters")
        return matrix_of(job, out, progress=False)

    def reported(self, distances: Floats) -> Floats:
        """The `distances` as the metric gives them."""
        return distances

    def assign(self, points: Arrays, centres: Centres) -> Assignment:
        return Assignment.of(centres, self.distances(points, centres))

    def reassign(self, points: Arrays, centres: Centres, before: Assignment) -> Assignment:
        """As `assign`, for centres that have moved from `before`'s. The result need not be exact."""
        return self.assign(points, centres)

    def exactly(self, points: Arrays, state: Assignment) -> Assignment:
        return state if state.exact else self.assign(points, state.centres)

    def separations(self, centres: Centres) -> Floats:
        """The distances among the centres."""
        return self.distances(self.points(_collection(centres)), centres)

    def average(self, points: Arrays, labels: Ints, centres: Centres) -> Centres:
        """The centres moved to their members; one with no members stays."""
        moved = list(centres)
        for j, members in _members(labels):
            moved[j] = self._average(points, members, centres[j])
        return moved

    def moved(self, points: Arrays, state: Assignment) -> Centres:
        """The `average` of an assignment."""
        return self.average(points, state.labels, state.centres)

    def between(self, centre: Floats, target: Floats, share: float) -> Floats:
        """The centre after it has gone this share of the way to the target."""
        if not self.measure.has_angles:
            return centre + share * (target - centre)
        return self.measure.on_surface(_collection([centre, target]), lambda X: X[0] + share * (X[1] - X[0]))

    def with_typical_lengths(self, points: Arrays, labels: Ints, centres: Centres) -> Centres:
        """The centres at the lengths that they are to keep; the same list if none changes."""
        return centres

    def _average(self, points: Arrays, members: Ints, centre: Floats) -> Floats:
        raise NotImplementedError

    def _represent(self, centres: Sequence[Floats]) -> Any:
        return self.measure.represent(_collection(centres))


class MeanSpace(Space):
    """The mean at each time."""

    settles_at_once = True

    def points(self, X: Collection) -> Arrays:
        X.to_array("the mean")
        return super().points(X)

    def average(self, points: Arrays, labels: Ints, centres: Centres) -> Centres:
        values, counts = np.asarray(points.parts[0]), np.bincount(labels, minlength=len(centres))
        if any(centre.shape != values.shape[1:] for centre in centres):
            raise ValueError(f"a mean needs series and centres of one length, but the series' is {values.shape[1]}")
        rows = values.reshape(len(values), -1)
        if isinstance(points.parts[0], Collection) and points.parts[0].has_gaps:
            parts = np.nan_to_num(rows), 1.0 - np.isnan(rows)
            sums, present = (group_sums(part, labels, len(centres)).reshape(-1, *values.shape[1:]) for part in parts)
            return list(np.divide(sums, present, out=np.array(centres), where=present > 0))
        sums = group_sums(rows, labels, len(centres))
        return _means(sums.reshape(-1, *values.shape[1:]), counts, centres)

    def moved(self, points: Arrays, state: Assignment) -> Centres:
        return super().moved(points, state) if state.sums is None else _means(state.sums, state.counts, state.centres)


class EuclideanSpace(MeanSpace):
    """The mean under a sum of Euclidean norms, where the triangle inequality spares most distances."""

    def for_series(self, X: Collection) -> Space:
        return MeanSpace(self.measure, self.steps) if X.has_gaps else self

    def points(self, X: Collection) -> Arrays:
        return Arrays(X.to_array("the mean"), self.measure.represent(X))

    def distances(self, points: Arrays, centres: Sequence[Floats]) -> Floats:
        out = allocate((len(points), len(centres)), "the distances to the centres", "use fewer clusters")
        sum_of_norms(points.parts[1], self._represent(centres), out, False)
        return out

    def reassign(self, points: Arrays, centres: Centres, before: Assignment) -> Assignment:
        new = self._represent(centres)
        if new[0].size <= SHORT_POINT and new.size <= FEW_OPERATIONS:
            labels, nearest, sums = nearest_centres(points.parts[1], new)
            sums = sums.swapaxes(1, 2).reshape(-1, *centres[0].shape)
            return Assignment(centres, np.empty((len(points), 0)), labels, nearest, exact=False, sums=sums)
        moves = np.sqrt(np.square(new - self._represent(before.centres)).sum(axis=2)).sum(axis=1)
        bounds, labels, nearest = reassign(points.parts[1], new, moves, before.distances, before.labels)
        return Assignment(centres, bounds, labels, nearest, exact=False)

    def separations(self, centres: Centres) -> Floats:
        return self.distances(Arrays(centres, self._represent(centres)), centres)

    def _represent(self, centres: Sequence[Floats]) -> Floats:
        return np.array([centre.T for centre in centres])


class FeatureSpace(EuclideanSpace):
    """The measure's feature vectors, with any scaling that it gives them, under the Euclidean distance."""

    def points(self, X: Collection) -> Arrays:
        vectors = self.measure.represent(X) if self.measure.compares_vectors else self.measure.features(X)
        return Arrays(vectors, vectors[:, None])

    def checked_centres(self, centres: Any, channel_names: tuple[str, ...] | None = None) -> Centres:
        centres = np.array(centres, dtype=np.float64, order="C")
        if centres.ndim != 2 or not np.isfinite(centres).all():
            raise ValueError(f"centres under {self.measure.name!r} are rows of finite features, not series")
        return list(centres)

    def distances(self, points: Arrays, centres: Sequence[Floats]) -> Floats:
        if len(centres[0]) != (m := points.parts[1].shape[2]):
            raise ValueError(f"centres under {self.measure.name!r} need {m} features, but have {len(centres[0])}")
        return super().distances(points, centres)

    def _represent(self, centres: Sequence[Floats]) -> Floats:
        return np.array(centres)[:, None]


class WarpedSpace(Space):
    """DTW barycenter averaging (Petitjean, Ketterlin and Gançarski, 2011), along the measure's own alignments."""

    def require_room(self, X: Collection, length: int) -> None:
        self.measure._require_path_memory(length, int(X.lengths.max()))

    def with_typical_lengths(self, points: Arrays, labels: Ints, centres: Centres) -> Centres:
        series = points.parts[0]
        if series.length is not None:
            return centres
        stretched = list(centres)
        for j, members in _members(labels):
            stretched[j] = resampled(self.measure, as_series(centres[j]), typical_length(series.lengths[members]))
        return stretched

    def _average(self, points: Arrays, members: Ints, centre: Floats) -> Floats:
        series = points.parts[0][members]
        if len(series) == 1 and np.array_equal(series[0], centre):
            return centre
        for _ in range(self.steps):
            before, centre = centre, self.measure.barycenter_step(centre, series)[0]
            if np.array_equal(before, centre):
                break
        return centre


class SoftSpace(WarpedSpace):
    """Soft-DTW barycenters (Cuturi and Blondel, 2017). The distances are the roots of the divergences, which are
    squares already."""

    def require_room(self, X: Collection, length: int) -> None:
        self.measure.require_tables(length, X.lengths)

    def distances(self, points: Arrays, centres: Sequence[Floats]) -> Floats:
        divergences = super().distances(points, centres)
        return np.sqrt(divergences, out=divergences)

    def reported(self, distances: Floats) -> Floats:
        return np.square(distances)

    def _average(self, points: Arrays, members: Ints, centre: Floats) -> Floats:
        series = points.parts[0][members]
        if series.length == len(centre) and all_equal(series, series[0]):
            return series[0].copy()
        return self.measure.barycenter(centre, series, SOFT_ITERATIONS_PER_STEP * self.steps, SOFT_TOLERANCE)[0]


class ShapeSpace(Space):
    """k-Shape's extraction (Paparrizos and Gravano, 2015): shift the members to the centre, then take, channel by
    channel, the z-normalised shape with the largest sum of squared correlations with them."""

    def points(self, X: Collection) -> Arrays:
        """A series that becomes a centre as it is must be on the centres' scale."""
        require_memory(8 * X.values.nbytes, f"aligning the shapes of {len(X):,} series", "use fewer or shorter series")
        return Arrays(z_normalize(X) if self.measure.standardize else X, self.measure.represent(X))

    def _average(self, points: Arrays, members: Ints, centre: Floats) -> Floats:
        represented = points.parts[1][members]
        shifted = _shifted(
            represented.parts[0], self.measure.shifts(self._represent([centre]), represented), len(centre)
        )
        shifted -= shifted.mean(axis=2, keepdims=True)
        with serial_blas:
            return z_normalize(as_series(_leading_shapes(shifted).T))[0]


def blended(measure: Any, X: Collection, blend: Callable[[Collection], Floats]) -> Floats:
    """What `blend` interpolates or averages from X, the short way round where the fitted measure has angles."""
    return measure.on_surface(X, blend) if measure.has_angles else blend(X)


def resampled(measure: Measure, series: Collection, length: int | None) -> Floats:
    return series[0] if length in (None, series.length) else blended(measure, series, lambda X: resample(X, length)[0])


def as_centre(measure: Measure, X: Collection, i: int) -> Floats:
    """Series i with no gap, for an average to start from: interpolated and, in a channel that it lacks, X's mean."""
    if not X[i : i + 1].has_gaps:
        return X[i]
    if np.isnan(X[i]).all(axis=0).any():
        require_every_channel(X, "an average")
    return blended(measure, X, lambda points: _filled(points, i))


def _filled(X: Collection, i: int) -> Floats:
    series = X[i].copy()
    if (lacking := np.isnan(series).all(axis=0)).any():
        series[:, lacking] = np.nanmean(X.values[:, lacking], axis=0)
    return without_missing(as_series(series), "interpolate").values


def _means(sums: Floats, counts: Ints, centres: Centres) -> Centres:
    return [total / count if count else old for total, count, old in zip(sums, counts.tolist(), centres, strict=True)]


def _collection(centres: Sequence[Floats]) -> Collection:
    return Collection.unchecked(np.concatenate(centres), offsets_of([len(centre) for centre in centres]))


def _shifted(series: Collection, shifts: Ints, length: int) -> Floats:
    """(channel, series, time): series[t − shift] for t below `length`, and 0 beyond a series' ends."""
    gap = np.arange(1, len(series) + 1) * length  # zeros before each series, and after the last
    padded = np.zeros((series.n_channels, len(series.values) + gap[-1] + length))
    padded[:, np.arange(len(series.values)) + np.repeat(gap, series.lengths)] = series.values.T
    windows = np.lib.stride_tricks.sliding_window_view(padded, length, axis=1)
    return windows[np.arange(series.n_channels)[:, None], series.offsets[:-1] + gap - shifts.T]


def _leading_shapes(batch: Floats) -> Floats:
    """The leading right singular vector of each (series, time) matrix, on the side of its rows' sum.

    Aligned members resemble their sum, so the power method needs few steps from there.
    """
    batch = _scaled(batch)
    total = batch.sum(axis=1)[:, :, None]
    strongest = batch[np.arange(len(batch)), np.einsum("dnt,dnt->dn", batch, batch).argmax(axis=1), :, None]
    shapes, transposed = _scaled(total + 1e-3 * strongest), batch.transpose(0, 2, 1)  # members may cancel in the sum
    for _ in range(POWER_ROUNDS):
        before = shapes
        for _ in range(POWER_STEPS):
            shapes = transposed @ (batch @ shapes)
        shapes = _scaled(shapes)
        if np.abs(shapes - before).max() < POWER_TOLERANCE:
            break
    return np.where((shapes * total).sum(axis=1, keepdims=True) < 0, -shapes, shapes)[:, :, 0]


def _scaled(matrices: Floats) -> Floats:
    largest = np.abs(matrices).max(axis=(1, 2), keepdims=True)
    return matrices / np.where(largest > 0, largest, 1)


def _members(labels: Ints) -> Iterator[tuple[int, Ints]]:
    """Each label that occurs, with its positions."""
    order, bounds = np.argsort(labels, kind="stable"), offsets_of(np.bincount(labels)).tolist()
    return ((j, order[bounds[j] : bounds[j + 1]]) for j in range(len(bounds) - 1) if bounds[j] < bounds[j + 1])


def typical_length(lengths: Ints) -> int:
    return int(np.median(lengths))


def space_of(measure: Measure, average: str, steps: int) -> Space:
    """The space of an average, which "auto" picks, under a measure that is yet to be fitted."""
    mean = EuclideanSpace if measure.sums_channel_norms else MeanSpace
    known = {"dba": WarpedSpace, "soft": SoftSpace, "shape": ShapeSpace, "mean": mean, "features": FeatureSpace}
    on_request = [*["mean"] * (not measure.has_angles), *["features"] * isinstance(measure, FeatureMeasure)]
    spaces: dict[str, type[Space]] = {name: known[name] for name in (*measure.averages, *on_request)}
    best = next(iter(measure.averages), None)
    chosen = best if checks.choice("average", average, AVERAGES) == "auto" else average
    if chosen is None or chosen not in spaces:
        lacking = "average of its own" if chosen is None else f"{chosen!r} average"
        raise ValueError(
            f"metric {measure.name!r} has no {lacking}; use KMedoids, which takes any metric, or KMeans with the "
            f"average {' or '.join(map(repr, spaces))}"
        )
    return spaces[chosen](measure, steps)
