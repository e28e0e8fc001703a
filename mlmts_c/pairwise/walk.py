"""Walking a job's blocks, here or on an executor, with a progress bar."""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Container, Generator, Iterator
from contextlib import closing
from typing import Any

import numpy as np

from mlmts_c.arrays import Floats
from mlmts_c.pairwise.job import Block, Job, compare

PROGRESS_DELAY = 1.0  # seconds before a bar appears unasked


class Progress:
    """A bar that is always shown (True), never (False), or on long work in a terminal or notebook (None)."""

    def __init__(self, total: int, description: str, show: bool | None, unit: str = "pair") -> None:
        self.settings = {"total": total, "desc": description, "unit": unit, "unit_scale": True, "leave": bool(show)}
        watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        delay = 0 if show else PROGRESS_DELAY if show is None and watched else math.inf
        self.due = time.monotonic() + delay
        self.done = 0
        self.bar: Any = None
        self.advance(0)

    def advance(self, amount: int) -> None:
        self.done += amount
        if self.bar is not None:
            self.bar.update(amount)
        elif time.monotonic() >= self.due:
            from tqdm.auto import tqdm

            self.bar = tqdm(initial=self.done, **self.settings)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()


def walk(
    job: Job,
    *,
    progress: bool | None = None,
    executor: Any = None,
    finished: Container[int] = (),
    nearest: Floats | None = None,
) -> Iterator[tuple[Block, Floats]]:
    """Each block whose number is not in `finished`, with its distances, which are valid until the next is asked for."""
    with closing(Progress(math.prod(job.shape), job.measure.name, progress)) as bar:

        def wanted() -> Iterator[Block]:
            for block in job.blocks():
                if block.number in finished:
                    bar.advance(block.n_pairs)
                else:
                    yield block

        if executor is None:
            results = _compute_here(job, wanted(), nearest)
        else:
            from mlmts_c.pairwise.remote import compute_on

            results = compute_on(executor, job, wanted())
        with closing(results):
            for block, values in results:
                job.check(block, values)
                yield block, values
                bar.advance(block.n_pairs)


def _compute_here(job: Job, blocks: Iterator[Block], nearest: Floats | None) -> Generator[tuple[Block, Floats]]:
    height, width = job.block_shape
    buffer = np.empty(min(height, len(job.a)) * min(width, len(job.b)))
    for block in blocks:
        a, b = job.operands(block)
        yield block, compare(job.measure, a, b, block.upper, buffer, None if nearest is None else nearest[block.rows])
