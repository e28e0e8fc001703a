"""The driver's blocks on a Dask cluster or any `concurrent.futures.Executor`.

Each block runs on one thread, since the workers already run as many blocks at once as they have threads. Only some
blocks for each worker are in flight, so results never pile up. Scheduling, and rerunning what a dead worker held, are
Dask's.
"""

from __future__ import annotations

import concurrent.futures
import logging
import math
import os
import pickle
import uuid
from collections.abc import Callable, Generator, Iterator
from itertools import islice
from typing import Any, Protocol

import numpy as np

from mlmts_c._utils.threads import using_threads
from mlmts_c._utils.types import Floats
from mlmts_c.pairwise.job import Block

BLOCKS_PER_THREAD = 3
MOST_RESENDS = 3
# An adaptive cluster grows only while each thread has some seconds of work queued, so small blocks are sent in numbers.
MOST_BLOCKS_PER_THREAD, RESULT_BYTES_PER_THREAD = 64, 2**25
QUIET_SECONDS = 2.0  # before a wait for the first worker is announced


class Job(Protocol):
    """Work that comes in blocks, each of which gives an array of about `block_shape` numbers."""

    @property
    def block_shape(self) -> tuple[int, int]: ...

    def task(self, block: Block) -> Callable[[], Floats]: ...


def _run_serially(task: Callable[[], Floats]) -> Floats:
    with using_threads(1):
        return task()


class _PickledJob:
    """A job in transit. Dask would leave its arrays wherever they lie in a message, but kernels need them aligned."""

    def __init__(self, job: Job | bytes) -> None:
        self.job = pickle.loads(job) if isinstance(job, bytes) else job

    def __sizeof__(self) -> int:
        """Dask goes by this when it places tasks, spills data and retires workers."""
        import cloudpickle

        arrays: list[pickle.PickleBuffer] = []
        rest = cloudpickle.dumps(self.job, protocol=5, buffer_callback=arrays.append)
        return len(rest) + sum(array.raw().nbytes for array in arrays)

    def __reduce__(self) -> tuple[type[_PickledJob], tuple[bytes]]:
        import cloudpickle

        return _PickledJob, (cloudpickle.dumps(self.job, protocol=4),)


def _compute_block(pickled: _PickledJob, block: Block) -> Floats:
    return _run_serially(pickled.job.task(block))


class _Pool:
    """An Executor keeps no data for us, so each block takes its own rows and columns along."""

    def __init__(self, executor: concurrent.futures.Executor, job: Job) -> None:
        self.executor, self.job = executor, job

    def capacity(self) -> int:
        return BLOCKS_PER_THREAD * (getattr(self.executor, "_max_workers", None) or os.cpu_count() or 1)

    def submit(self, block: Block) -> Any:
        return self.executor.submit(_run_serially, self.job.task(block))

    def wait(self, futures: list[Any]) -> Any:
        return concurrent.futures.wait(futures, return_when="FIRST_COMPLETED").done

    def result(self, future: Any) -> Floats | None:
        return future.result()


class _Cluster:
    """The job goes to each worker once; a worker that joins later fetches it from the others."""

    def __init__(self, client: Any, job: Job) -> None:
        from distributed import as_completed

        self.client, self.job, self.resends = client, job, 0
        self.completed = as_completed(loop=client.loop, raise_errors=False)
        self.send()

    def send(self) -> None:
        first_task = self.wait_for_worker()  # its result keeps an adaptive cluster from retiring that worker
        [self.sent] = self.client.scatter([_PickledJob(self.job)], broadcast=True, hash=False)
        first_task.release()

    def wait_for_worker(self) -> Any:
        """Run an empty task, since an adaptive cluster starts no worker until it has one."""
        task = self.client.submit(int, key=f"mlmts-start-{uuid.uuid4().hex}")
        try:
            try:
                task.result(QUIET_SECONDS)
            except TimeoutError:
                logging.getLogger("mlmts").warning("mlmts is waiting for a free Dask worker; Ctrl-C stops it")
                task.result()
        except BaseException:
            task.release()
            raise
        return task

    def capacity(self) -> int:
        blocks = RESULT_BYTES_PER_THREAD // (8 * math.prod(self.job.block_shape))
        return min(max(blocks, BLOCKS_PER_THREAD), MOST_BLOCKS_PER_THREAD) * (sum(self.client.nthreads().values()) or 1)

    def submit(self, block: Block) -> Any:
        future = self.client.submit(_compute_block, self.sent, block, key=f"mlmts-{uuid.uuid4().hex}")
        self.completed.add(future)
        return future

    def wait(self, futures: list[Any]) -> Any:
        return [next(self.completed)]

    def result(self, future: Any) -> Floats | None:
        """None if the block was lost along with every copy of the job, which has then been sent again."""
        try:
            return np.require(future.result(), requirements=["ALIGNED", "WRITEABLE"])
        except concurrent.futures.CancelledError:
            if self.sent.status != "finished":
                if self.resends == MOST_RESENDS:
                    raise RuntimeError("the cluster keeps losing all its workers; see their logs and memory") from None
                self.resends += 1
                self.send()
            elif not self.resends:
                raise
            return None


def compute_on(executor: Any, job: Job, blocks: Iterator[Block]) -> Generator[tuple[Block, Floats]]:
    """Each block with its distances, in the order in which they finish."""
    workers: _Pool | _Cluster
    if hasattr(executor, "scatter"):
        workers = _Cluster(executor, job)
    elif isinstance(executor, concurrent.futures.Executor):
        workers = _Pool(executor, job)
    else:
        raise TypeError(
            f"executor must be a dask.distributed.Client or a concurrent.futures.Executor, not {executor!r}"
        )
    running: dict[Any, Block] = {}
    try:
        while True:
            for block in islice(blocks, max(0, workers.capacity() - len(running))):
                running[workers.submit(block)] = block
            if not running:
                return
            for future in workers.wait(list(running)):
                block, values = running.pop(future), workers.result(future)
                if values is None:
                    running[workers.submit(block)] = block
                else:
                    yield block, values
    finally:
        for future in running:
            future.cancel()
