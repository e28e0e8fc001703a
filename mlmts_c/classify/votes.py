"""The vote of nearest neighbours."""

from __future__ import annotations

from typing import Any

import numpy as np

from mlmts_c.arrays import Floats, Ints
from mlmts_c.pairwise.distances import Given, given_distances
from mlmts_c.pairwise.nearest import nearest_of, no_neighbors


def query_distances(D: Any, metric_params: Any, n_training: int | None = None) -> Floats:
    """A user's (query, training) matrix; square or condensed, if the number of training series is not known yet."""
    if metric_params:
        raise ValueError('metric="precomputed" takes no metric_params')
    D = given_distances(np.asarray(D) if hasattr(D, "__array__") else D)[0]
    if D.ndim == 1 and n_training is None:
        everyone = np.arange(len(given := Given(D)))
        D = given.between(everyone, everyone)
    if D.ndim != 2 or not D.size or D.shape[1] != (n_training or len(D)):
        wanted = f"({'series' if n_training else 'n'}, {n_training or 'n'})"
        raise ValueError(f"precomputed distances need the shape {wanted}, not {D.shape}. Reshape your data")
    return D


def nearest_in(D: Floats, k: int, skip_self: bool = False) -> tuple[Floats, Ints]:
    """The k smallest entries of each row of D and their columns. Of equals the earlier comes first."""
    whole = slice(0, len(D)), slice(0, D.shape[1]), np.ascontiguousarray(D)
    return nearest_of([whole], no_neighbors(len(D), k), skip_self)


def tally(codes: Ints, n_classes: int, weights: Floats | None = None) -> Floats:
    """The (query, class) votes, from the (query, neighbour) classes."""
    cells = codes + n_classes * np.arange(len(codes))[:, None]
    votes = np.bincount(cells.ravel(), None if weights is None else weights.ravel(), len(codes) * n_classes)
    return votes.reshape(-1, n_classes).astype(np.float64, copy=False)


def winners(codes: Ints, votes: Floats) -> Ints:
    """The class with most votes; among tied classes, the one with the nearest member."""
    rows = np.arange(len(codes))
    return codes[rows, votes[rows[:, None], codes].argmax(axis=1)]
