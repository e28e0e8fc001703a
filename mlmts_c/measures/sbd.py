"""The shape-based distance of k-Shape."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.fft import rfft

from mlmts_c import checks
from mlmts_c._kernels.preprocessing import z_scores
from mlmts_c._kernels.sbd import correlation_peaks
from mlmts_c.arrays import Floats, Ints
from mlmts_c.collection import Collection
from mlmts_c.measures.base import Arrays, Measure
from mlmts_c.threads import thread_count

ROUNDING = 1e-14  # a distance below this is the FFT's error on equal shapes
SHORTEST_TRANSFORM = 16


@dataclass
class SBD(Measure):
    """One less the largest normalised cross-correlation: the shape-based distance.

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
    name = "sbd"
    uses_blas = False

    def __post_init__(self) -> None:
        self.standardize = checks.flag("standardize", self.standardize)
        self.independent = checks.flag("independent", self.independent)

    def _represent(self, X: Collection) -> Arrays:
        """The series at norm 1; whether each group of channels is all zero; and the spectra, if of one size."""
        values = z_scores(X) if self.standardize else X.values / self._spread(X, self._sizes(X, np.abs(X.values)))
        energy = self._sizes(X, np.square(values))
        unit = X.with_values(values / self._spread(X, np.sqrt(energy)))
        least, size = _size_range(X)
        return Arrays(unit, energy == 0, _spectra(unit, size) if least == size else np.empty((len(X), 0)))

    def _sizes(self, X: Collection, values: Floats) -> Floats:
        """The (series, group) sums of the values, where a group is the channels that shift together."""
        if self.independent:
            return np.add.reduceat(values, X.offsets[:-1])
        return np.add.reduceat(values.ravel(), X.offsets[:-1] * X.n_channels)[:, None]

    @staticmethod
    def _spread(X: Collection, sizes: Floats) -> Floats:
        """Divisors for X's rows."""
        return np.repeat(np.where(sizes > 0, sizes, 1), X.lengths, axis=0)

    def compare(self, a: Arrays, b: Arrays, out: Floats, upper: bool) -> None:
        if len(b) < min(len(a), 8):  # the second set fills the vector lanes
            return self.compare(b, a, out.T, False)
        a_zero, b_zero = a.parts[1], b.parts[1]
        out.fill(0)
        for group, rows, cols, operands in self._batches(a, b):
            distances = correlation_peaks(*operands, upper and rows is cols)
            np.subtract(1, distances, out=distances)
            distances[distances < ROUNDING] = 0
            if b_zero.any():
                distances[np.ix_(a_zero[rows, group], b_zero[cols, group])] = 0
            out[(rows, cols) if isinstance(rows, slice) else np.ix_(rows, cols)] += distances
        if self.independent:
            out /= self.n_channels_

    def shifts(self, centre: Arrays, members: Arrays) -> Ints:
        """(member, group): the s at which member[t − s] best matches centre[t], for a batch of one centre."""
        result = np.empty(members.parts[1].shape, dtype=np.int64)
        for group, _, cols, operands in self._batches(centre, members):
            lags = np.empty((1, len(operands[2])), dtype=np.int64)
            correlation_peaks(*operands, False, lags)
            result[cols, group] = lags[0]
        return result

    def _batches(self, a: Arrays, b: Arrays) -> Iterator[tuple[int, Any, Any, tuple[Floats, Ints, Floats, Ints]]]:
        """For each group of channels and each set of pairs with one transform size: their place and their spectra."""
        for rows, cols, size in _pairs_by_size(a.parts[0], b.parts[0]):
            (x, x_lengths), (y, y_lengths) = _spectra_of(a, rows, size), _spectra_of(b, cols, size)
            for group in range(a.parts[1].shape[1]):
                part = slice(2 * group, 2 * group + 2) if self.independent else slice(None)
                x_part, y_part = np.ascontiguousarray(x[:, :, part]), np.ascontiguousarray(y[:, :, part])
                yield group, rows, cols, (x_part, x_lengths, y_part, y_lengths)

    def pair_cost(self, a: Arrays, b: Arrays) -> float:
        size = max(_size_range(a.parts[0]) + _size_range(b.parts[0]))
        return size * (4 * self.n_channels_ + 2 * size.bit_length() * a.parts[1].shape[1])


def _transform_size(length: int) -> int:
    """The least power of two that is twice the length or more. A pair takes the larger of its two."""
    return max(2 << (length - 1).bit_length(), SHORTEST_TRANSFORM)


def _size_range(X: Collection) -> tuple[int, int]:
    return _transform_size(X.length or int(X.lengths.min())), _transform_size(X.length or int(X.lengths.max()))


def _pairs_by_size(A: Collection, B: Collection) -> Iterator[tuple[Any, Any, int]]:
    """Rectangles of rows and columns that cover all pairs, each with its pairs' transform size."""
    least, size = np.maximum(_size_range(A), _size_range(B)).tolist()
    if least == size:
        everything = slice(None)
        yield everything, everything, size
        return
    a, b = (np.array([_transform_size(length) for length in X.lengths.tolist()]) for X in (A, B))
    for size in np.union1d(a, b).tolist():
        for rows, cols in ((a == size, b <= size), (a < size, b == size)):
            if rows.any() and cols.any():
                yield np.flatnonzero(rows), np.flatnonzero(cols), size


def _spectra_of(batch: Arrays, chosen: Any, size: int) -> tuple[Floats, Ints]:
    series, _, spectra = batch
    ready = spectra.shape[1] == size // 2 + 1
    return spectra[chosen] if ready else _spectra(series[chosen], size), series.lengths[chosen]


def _spectra(X: Collection, size: int) -> Floats:
    """The (series, frequency, channel) FFTs of the series padded to `size`, with each complex number as two floats."""
    if X.length:
        padded = X.to_array()
    else:
        padded = np.zeros((len(X), size, X.n_channels))
        padded[np.arange(size) < X.lengths[:, None]] = X.values
    return np.ascontiguousarray(rfft(padded, size, axis=1, workers=thread_count())).view(np.float64)
