"""Walking a job's blocks, here or on an executor, with a progress bar."""

from __future__ import annotations

import math
from collections.abc import Container, Generator, Iterator
from contextlib import closing
from typing import Any

import numpy as np

from mlmts_c._utils.progress import Progress
from mlmts_c._utils.types import Floats
from mlmts_c.pairwise.job import Block, Job, compare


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
    for block in blocks:
        a, b = job.operands(block)
        buffer = spare if into is None else np.asarray(into)[block.rows].ravel()
        own = None if nearest is None or block.upper else nearest[block.rows]
        limits = nearest[block.cols, -1].copy() if nearest is not None and job.triangular else None
        yield block, compare(job.measure, a, b, block.upper, buffer, own, limits)
