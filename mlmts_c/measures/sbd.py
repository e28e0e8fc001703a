"""The shape-based distance of k-Shape."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.fft import rfft

from mlmts_c._kernels.preprocessing import z_scores
from mlmts_c._kernels.sbd import LEAST_SIZE, real_spectra, shape_distances, unit_norm
from mlmts_c._utils import checks
from mlmts_c._utils.memory import Copies, allocate
from mlmts_c._utils.threads import thread_map
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.collection import Collection, require_length
from mlmts_c.measures.base import Arrays, Measure
from mlmts_c.measures.invariances import ALL, invariant_to

SHORTEST_TRANSFORM = 16
EVERY = slice(None)
BATCH_VALUES = 2**17  # padded values of short series that SciPy transforms at a time


@dataclass
class SBD(Measure):
    """1 minus the largest normalised cross-correlation: the shape-based distance.

    D = 1 − max_s Σ_t ⟨x[t + s], y[t]⟩ / (‖x‖ ‖y‖), over all shifts s at which the series overlap (Paparrizos and
    Gravano, 2015). It lies in [0, 2], and lengths may differ. A series of zeros, which a constant one is once
    standardised, is at 0 from another and at 1 from all else.

    Parameters
    ----------
    standardize : z-normalise each channel of each series first.
    independent : False shifts all channels together, as tslearn's KShape does. True is the mean of the channels' own
        distances, which equals aeon's `sbd_distance`. For one channel they are the same.
    """

    standardize: bool = True
    independent: bool = False
    peak_copies = Copies(series=3.5)
    name = "sbd"
    averages = ("shape",)
    uses_blas = False

    def __post_init__(self) -> None:
        self.standardize = checks.flag("standardize", self.standardize)
        self.independent = checks.flag("independent", self.independent)

    @property
    def invariances(self) -> frozenset[str]:
        if self.standardize:
            return ALL
        return invariant_to("series_scale", "channel_order", *["channel_scale"] * self.independent)

    def _fit(self, X: Collection) -> None:
        if self.standardize and X.length == 1:
            require_length(X, 2, "metric 'sbd'", "use longer series or another metric")

    def _represent(self, X: Collection) -> Arrays:
        """The series at norm 1; whether each group of channels is all zero; and the spectra, if of one size.

        A group is the channels that shift together.
        """
        values = z_scores(X) if self.standardize else X.values.copy()
        unit = Collection.unchecked(values, X.offsets)
        zero = unit_norm(unit, self.independent, values)
        least, size = _size_range(X)
        return Arrays(unit, zero, _spectra(unit, zero.shape[1], size) if least == size else np.empty((len(X), 0, 0)))

    def compare(self, a: Arrays, b: Arrays, out: Floats, upper: bool) -> None:
        if out.shape[1] < min(len(out), 8):  # the second set fills the vector lanes
            return self.compare(b, a, out.T, False)
        for rows, cols, size in _pairs_by_size(a, b, upper):
            first, own = _operands(a, rows, size), upper and rows is cols
            distances = shape_distances(*first, *(first if own else _operands(b, cols, size)), own)
            out[rows if rows is EVERY else np.ix_(rows, cols)] = distances
            if upper and not own:
                out[np.ix_(cols, rows)] = distances.T

    def shifts(self, centre: Arrays, members: Arrays) -> Ints:
        """(member, group): the s at which member[t − s] best matches centre[t], for a batch of one centre."""
        result = np.empty(members.parts[1].shape, dtype=np.int64)
        for rows, cols, size in _pairs_by_size(centre, members, False):
            second = _operands(members, cols, size)
            lags = np.empty((result.shape[1], 1, len(second[0])), dtype=np.int64)
            shape_distances(*_operands(centre, rows, size), *second, False, lags)
            result[cols] = lags[:, 0].T
        return result

    def pair_cost(self, a: Arrays, b: Arrays) -> float:
        size = max(_size_range(a.parts[0]) + _size_range(b.parts[0]))
        return size * (4 * self.n_channels_ + 2 * size.bit_length() * a.parts[1].shape[1])


def _transform_size(length: int) -> int:
    """The least power of two that is twice the length or more. A pair takes the larger of its two."""
    return max(2 << (length - 1).bit_length(), SHORTEST_TRANSFORM)


def _size_range(X: Collection) -> tuple[int, int]:
    if length := X.length:
        return (size := _transform_size(length)), size
    return _transform_size(int(X.lengths.min())), _transform_size(int(X.lengths.max()))


def _pairs_by_size(first: Arrays, second: Arrays, upper: bool) -> Iterator[tuple[Any, Any, int]]:
    """Rectangles of rows and columns that cover all pairs, each with its pairs' transform size.

    With `upper`, a rectangle stands for its mirror image too, or has the very same rows and columns.
    """
    A, B, frequencies = first.parts[0], second.parts[0], first.parts[2].shape[2]
    if frequencies and frequencies == second.parts[2].shape[2]:
        least = size = 2 * (frequencies - 1)
    else:
        least, size = map(max, _size_range(A), _size_range(B))
    if least == size:
        yield EVERY, EVERY, size
        return
    a, b = (np.array([_transform_size(length) for length in X.lengths.tolist()]) for X in (A, B))
    for size in np.union1d(a, b).tolist():
        rows, shorter = np.flatnonzero(a == size), np.flatnonzero(a < size)
        if upper:
            rectangles = (rows, rows), (rows, shorter)
        else:
            rectangles = (rows, np.flatnonzero(b <= size)), (shorter, np.flatnonzero(b == size))
        yield from ((i, j, size) for i, j in rectangles if len(i) and len(j))


def _operands(batch: Arrays, chosen: Any, size: int) -> tuple[Floats, Ints, Any]:
    series, zero, spectra = batch.parts
    ready = spectra.shape[2] == size // 2 + 1
    spectra = spectra[chosen] if ready else _spectra(series[chosen], zero.shape[1], size)
    return spectra, series.lengths[chosen], zero[chosen]


def _spectra(X: Collection, groups: int, size: int) -> Floats:
    """The (series, group, frequency, channel) FFTs of the series padded to `size`, as pairs of floats."""
    n, d = len(X), X.n_channels
    shape = n, groups, size // 2 + 1, 2 * d // groups
    out = allocate(shape, "the array of spectra", "take fewer series at a time, or shorten them")
    if size >= LEAST_SIZE:
        real_spectra(X, out)
        return out
    transforms, count = out.view(np.complex128), max(1, BATCH_VALUES // (size * d))
    if count >= n:
        np.copyto(transforms, _transform(X, groups, size))
        return out
    thread_map(
        lambda i: np.copyto(transforms[i : i + count], _transform(X[i : i + count], groups, size)), range(0, n, count)
    )
    return out


def _transform(X: Collection, groups: int, size: int) -> Any:
    padded = np.zeros((len(X), X.n_channels, size))
    if length := X.length:
        padded[:, :, :length] = X.values.reshape(len(padded), length, -1).swapaxes(1, 2)
    else:
        padded.swapaxes(1, 2)[np.arange(size) < X.lengths[:, None]] = X.values
    return rfft(padded.reshape(len(padded), groups, -1, size)).swapaxes(2, 3)
