"""Distance profiles: how well a query matches at each place in a recording, one block after another."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mlmts_c._kernels.preprocessing import z_scores
from mlmts_c._kernels.recording import SEARCH_PADDING, subsequence_dtw
from mlmts_c.arrays import Floats, Ints
from mlmts_c.collection import Collection, as_collection
from mlmts_c.cycles.tape import BLOCK, Tape
from mlmts_c.cycles.windowing import sliding
from mlmts_c.measures import Measure
from mlmts_c.measures.minkowski import Norm
from mlmts_c.pairwise import FittedMetric

Profile = Iterator[tuple[Ints, Ints, Floats]]  # starts, stops and distances; neither bound ever decreases

BATCH_VALUES = 2**18


def warped_profile(tape: Tape, query: Floats) -> Profile:
    """For each stop, the stretch that ends there with the least DTW distance from the query."""
    m, d = query.shape
    size = -(-m // SEARCH_PADDING) * SEARCH_PADDING
    reverse = np.zeros((d, size))
    reverse[:, size - m :] = query[::-1].T
    state = np.full((4, size + SEARCH_PADDING), np.inf)
    history, time = np.zeros((d, size - 1)), 0

    def steps(rows: Floats) -> tuple[Ints, Ints, Floats]:
        nonlocal history, time
        x = np.concatenate([history, rows.T], axis=1, out=np.empty((d, size - 1 + len(rows))))
        costs, starts = subsequence_dtw(reverse, m, x, time, state)[:, max(0, m - 1 - time) :]
        history, time = x[:, len(rows) :], time + len(rows)
        return starts.astype(np.int64), np.arange(time - len(costs), time) + 2 - m, np.sqrt(costs)

    for _, rows in tape.blocks(BLOCK):
        yield steps(rows)
    yield steps(np.zeros((m - 1, d)))  # an anti-diagonal reaches the query's last sample m - 1 steps late


def window_profile(tape: Tape, query: Floats, measure: Measure) -> Profile:
    """The distance from the query to every window of its length."""
    m = len(query)
    measure.fit(as_collection([query]))
    for start, rows in tape.blocks(max(BLOCK, 4 * m) - m + 1, m - 1):
        starts = np.arange(start, start + len(rows) - m + 1)
        yield starts, starts + m, _to_windows(query, rows, measure, start)
    if tape.ends_by(m - 1):
        raise ValueError(f"the recording has {tape.length:,} sample(s), fewer than the query's {m:,}")


def _to_windows(query: Floats, rows: Floats, measure: Measure, start: int) -> Floats:
    m, d = query.shape
    out = np.empty((1, len(rows) - m + 1))
    if measure.name == "pearson":
        z = z_scores(as_collection([query]))
        return 1 - np.mean([_correlations(np.ascontiguousarray(rows[:, c]), z[:, c]) for c in range(d)], axis=0)
    if isinstance(measure, Norm):
        measure.compare(query.reshape(1, -1), sliding(rows, m), out, False)
    elif measure.name == "euclidean":
        channels = sliding_window_view(np.ascontiguousarray(rows.T), m, axis=1)
        measure.compare(np.ascontiguousarray(query.T)[None], channels.transpose(1, 0, 2), out, False)
    else:
        step, every = max(1, BATCH_VALUES // query.size), sliding(rows, m)
        for first in range(0, len(every), step):
            values = np.array(every[first : first + step], order="C").reshape(-1, d)
            batch = Collection(values, np.arange(0, len(values) + 1, m, dtype=np.int64))
            try:
                FittedMetric(batch, measure).cdist([query], out=out[:, first : first + step], progress=False)
            except ValueError as error:
                raise ValueError(f"among the windows from time {start + first} on, {error}") from None
    return out[0]


def _correlations(x: Floats, z: Floats) -> Floats:
    """Pearson's r between the z-normalised z and each window of x, with the products by FFT (Mueen's MASS)."""
    from scipy.signal import oaconvolve

    m = len(z)
    spread = _window_spreads(x, m)
    if not z.any():
        return (spread == 0).astype(np.float64)
    shifted = x - x[0]
    products = oaconvolve(shifted, z[::-1], "valid")
    # The FFT's error is relative to the largest value, so much fainter windows are summed directly.
    faint = np.flatnonzero((spread > 0) & (spread < 1e-6 * np.sqrt(m) * np.abs(shifted).max()))
    for part in np.array_split(faint, 1 + len(faint) * m // BATCH_VALUES):
        products[part] = (sliding_window_view(x, m)[part] - x[part, None]) @ z
    return np.clip(products / np.where(spread > 0, spread * np.sqrt(m), np.inf), -1, 1)


def _window_spreads(x: Floats, m: int) -> Floats:
    """The norm of each window less its mean.

    Every window holds one of the samples m - 1, 2m - 1, .... Its sums run outwards from that sample and are relative to
    it, so they hold nothing from outside the window and nothing cancels.
    """
    n = len(x) - m + 1
    groups = sliding_window_view(np.pad(x, (0, m), "edge"), 2 * m - 1)[:n:m]
    before, after = groups[:, m - 1 :: -1] - groups[:, m - 1, None], groups[:, m - 1 :] - groups[:, m - 1, None]
    sums = before.cumsum(axis=1)[:, ::-1] + after.cumsum(axis=1)
    squares = (before**2).cumsum(axis=1)[:, ::-1] + (after**2).cumsum(axis=1)
    return np.sqrt(np.maximum(squares - sums * (sums / m), 0)).reshape(-1)[:n]
