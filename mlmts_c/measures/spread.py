"""How much the series of a collection vary in time: the unit of the defaults that follow the data.

Each is a median over the series that vary at all, so that neither a few wild series nor many constant ones decide it.
"""

from __future__ import annotations

import numpy as np

from mlmts_c._numerics.autocovariance import autocovariances
from mlmts_c._utils.types import Floats
from mlmts_c.collection import Collection
from mlmts_c.collection.missing import present_values

BATCH_VALUES = 2**15  # sorted at a time, in cache


def _median_of_positive(values: Floats) -> Floats:
    """Along the first axis; 0 where no value is positive."""
    ordered, n = np.sort(values, axis=0), len(values)
    count = np.maximum(np.count_nonzero(values, axis=0, keepdims=True), 1)
    middle = np.concatenate([n - 1 - count // 2, n - 1 - (count - 1) // 2])
    return np.take_along_axis(ordered, middle, axis=0).mean(axis=0)


def typical_deviations(X: Collection) -> Floats:
    """For each channel, the median of the series' standard deviations (divisor T), over the values that are there."""
    if X.has_gaps:
        channels = (present_values(X, j)[0] for j in range(X.n_channels))
        return np.array([typical_deviations(channel)[0] if len(channel) else 0.0 for channel in channels])
    return _median_of_positive(np.sqrt(autocovariances(X, 0, own=True)[:, 0]))


def typical_radius(X: Collection) -> float:
    """The median of the series' radii.

    A series' radius is the upper quartile of its points' Euclidean distances from its channel-wise median, leaving out
    those at 0. Unlike a standard deviation, it is not moved by spikes.
    """
    radii = []
    for _, alike in X.by_length():
        length, step = alike.shape[1], max(1, BATCH_VALUES // alike[0].size)
        for start in range(0, len(alike), step):
            deviations = alike[start : start + step].transpose(0, 2, 1).copy()
            deviations -= np.sort(deviations)[:, :, (length - 1) // 2 : length // 2 + 1].mean(axis=2, keepdims=True)
            squares = np.sort(np.einsum("ndt,ndt->nt", deviations, deviations))
            radii.append(squares[np.arange(len(squares)), length - 1 - np.count_nonzero(squares, axis=1) // 4])
    return float(_median_of_positive(np.sqrt(np.concatenate(radii))))


def typical_variance(X: Collection) -> float:
    """The sum over the channels of the squares of `typical_deviations`: the unit of a squared Euclidean cost."""
    return float(np.square(typical_deviations(X)).sum())


def pooled_radius(X: Collection) -> float:
    """The radius of all points together, which also counts the differences in level among the series."""
    return typical_radius(Collection.unchecked(X.values, X.offsets[[0, -1]]))
