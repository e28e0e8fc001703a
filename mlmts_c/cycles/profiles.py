"""Distance profiles: how well a query matches at each place in a recording, one block after another."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from mlmts_c._kernels.recording import SEARCH_PADDING, subsequence_dtw
from mlmts_c._numerics.sliding import flat_windows
from mlmts_c._utils.errors import located
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.collection import Collection
from mlmts_c.cycles.reader import BLOCK, RecordingReader
from mlmts_c.inputs import as_series
from mlmts_c.measures import Measure
from mlmts_c.pairwise.fitted import matrix_of
from mlmts_c.pairwise.job import Job

Profile = Iterator[tuple[Ints, Ints, Floats]]  # starts, stops and distances; neither bound ever decreases

BATCH_VALUES = 2**18


def warped_profile(reader: RecordingReader, query: Floats) -> Profile:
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

    for _, rows in reader.blocks(BLOCK):
        yield steps(rows)
    yield steps(np.zeros((m - 1, d)))  # an anti-diagonal reaches the query's last sample m - 1 steps late


def window_profile(reader: RecordingReader, query: Floats, measure: Measure) -> Profile:
    """The distance from the query to every window of its length."""
    m = len(query)
    measure.fit(as_series(query).with_names(None, reader.channel_names))
    for start, rows in reader.blocks(max(BLOCK, 4 * m) - m + 1, m - 1):
        starts = np.arange(start, start + len(rows) - m + 1)
        yield starts, starts + m, _to_windows(query, rows, measure, start)
    if reader.ends_by(m - 1):
        raise ValueError(f"the recording has {reader.length:,} sample(s), fewer than the query's {m:,}")


def _to_windows(query: Floats, rows: Floats, measure: Measure, start: int) -> Floats:
    if measure.has_window_distances:
        return measure.window_distances(query, rows)
    (m, d), every = query.shape, flat_windows(rows, len(query))
    out, step = np.empty((1, len(every))), max(1, BATCH_VALUES // query.size)
    for first in range(0, len(every), step):
        values = np.array(every[first : first + step], order="C").reshape(-1, d)
        batch = Collection(values, np.arange(0, len(values) + 1, m))
        with located(f"among the windows from time {start + first} on"):
            job = Job(measure, measure.represent(as_series(query)), measure.represent(batch))
            matrix_of(job, out[:, first : first + step], progress=False)
    return out[0]
