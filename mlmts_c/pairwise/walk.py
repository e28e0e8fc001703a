"""Walking a job's blocks, here or on an executor, with a progress bar."""

from __future__ import annotations

import math
from collections.abc import Container, Generator, Iterator
from contextlib import closing
from typing import Any

import numpy as np

from mlmts_c._utils.progress import Progress
from mlmts_c._utils.types import Floats
from mlmts_c.measures.float32 import HUGE
from mlmts_c.pairwise.job import Block, Job, compare

WORTHWHILE = 0.35  # the share of pairs that pruning must skip
TRIAL_PERIOD = 7  # in blocks; pruning is tried again, since the limits tighten and the series may change


def walk(
    job: Job,
    *,
    progress: bool | None = None,
    executor: Any = None,
    finished: Container[int] = (),
    nearest: Floats | None = None,
    into: Floats | None = None,
) -> Iterator[tuple[Block, Floats]]:
    """Each block whose number is not in `finished`, with its distances, which are valid until the next is asked for.

    For `nearest`, see `Measure.compare_nearest`. `into` is the whole result, for blocks that span its rows.
    """
    with closing(Progress(math.prod(job.shape), job.measure.name, progress)) as bar:

        def wanted() -> Iterator[Block]:
            for block in job.blocks():
                if block.number in finished:
                    bar.advance(block.n_pairs)
                else:
                    yield block

        if executor is None:
            results = _compute_here(job, wanted(), nearest, into)
        else:
            from mlmts_c.pairwise.remote import compute_on

            results = compute_on(executor, job, wanted())
        with closing(results):
            for block, values in results:
                job.check(block, values)
                yield block, values
                bar.advance(block.n_pairs)


def _compute_here(
    job: Job, blocks: Iterator[Block], nearest: Floats | None, into: Floats | None
) -> Generator[tuple[Block, Floats]]:
    height, width = job.block_shape
    spare = np.empty(min(height, len(job.a)) * min(width, len(job.b)) if into is None else 0, job.dtype)
    pruning = _Pruning()
    for block in blocks:
        a, b = job.operands(block)
        buffer = spare if into is None else np.asarray(into)[block.rows].ravel()
        if nearest is None or block.upper or not pruning.is_worth_trying(block):
            values = compare(job.measure, a, b, block.upper, buffer)
        elif job.triangular:
            values = compare(job.measure, a, b, False, buffer, nearest[block.rows], nearest[block.cols, -1].copy())
            pruning.record(values)
        else:
            values = compare(job.measure, a, b, False, buffer, nearest[block.rows])
        yield block, values


class _Pruning:
    """The share of a triangle's recent pairs that were skipped. To skip few is up to 50% slower than not to try."""

    skipped = tried = 0.0

    def is_worth_trying(self, block: Block) -> bool:
        return self.skipped >= WORTHWHILE * self.tried or block.number % TRIAL_PERIOD == 0

    def record(self, values: Floats) -> None:
        self.skipped = self.skipped / 2 + np.count_nonzero(values >= HUGE)
        self.tried = self.tried / 2 + values.size
