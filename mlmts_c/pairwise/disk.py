"""A matrix written block by block to a .npy file, in a way that survives being killed.

The numbers go to NAME.partial, which has no .npy header until it is whole and is then renamed. NAME.progress holds
the package's version and a fingerprint of the job on its first line, and then one byte for each block, which is set
only once the block has reached the disk. The file is written, not mapped, so a full disk is an error, not a signal.
"""

from __future__ import annotations

import errno
import fcntl
import hashlib
import io
import math
import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from mlmts_c._utils.types import Floats
from mlmts_c._utils.version import __version__
from mlmts_c.collection import Collection
from mlmts_c.measures.base import UserFunction
from mlmts_c.pairwise.job import Block, Job, compare
from mlmts_c.pairwise.walk import walk

CHECKPOINT_SECONDS = 1.0
JOURNAL_FORMAT = f"mlmts progress 2 {__version__} ".encode()
NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)  # as some NFS and Lustre mounts answer
SAMPLE_SIDE = 8
DONE = b"#"


def matrix_on_disk(job: Job, out: str | os.PathLike[str], progress: bool | None, executor: Any) -> Floats:
    path = Path(out).expanduser()
    if path.suffix.lower() != ".npy" or path.is_dir():
        raise ValueError(f"out must name a .npy file, not {str(path)!r}")
    if not path.parent.is_dir():
        raise FileNotFoundError(f"there is no folder {path.parent} to put {path.name} in")
    partial, journal = (path.with_name(path.name + suffix) for suffix in (".partial", ".progress"))
    try:
        with open(os.open(journal, os.O_RDWR | os.O_CREAT, 0o666), "r+b", buffering=0) as log:
            _Writer(job, partial, journal, log).run(progress, executor)
            partial.replace(path)
            journal.unlink()
    except BlockingIOError:
        raise RuntimeError(f"another run is writing {path}; wait for it, or choose another file") from None
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise OSError(
            error.errno,
            f"no room on the disk for {path}, which needs {_bytes_of(job):,} bytes; make room and run again "
            "to go on from the finished blocks, or choose another disk",
        ) from None
    return np.load(path, mmap_mode="r")


def _bytes_of(job: Job) -> int:
    return np.dtype(job.dtype).itemsize * math.prod(job.shape)


class _Writer:
    def __init__(self, job: Job, partial: Path, journal: Path, log: io.FileIO) -> None:
        try:
            fcntl.flock(log, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            if error.errno not in NO_LOCKS:
                raise
        self.job, self.partial, self.log = job, partial, log
        header, self.dtype = io.BytesIO(), np.dtype(job.dtype)
        layout = {"descr": self.dtype.str, "fortran_order": False, "shape": job.shape}
        np.lib.format.write_array_header_1_0(header, layout)
        self.header = header.getvalue()
        self.size = len(self.header) + _bytes_of(job)
        self.first_line = JOURNAL_FORMAT + _fingerprint(job) + b"\n"
        recorded = log.read()
        whole = partial.exists() and partial.stat().st_size == self.size
        ways_out = f"delete {partial.name} and {journal.name}, or choose another file"
        if partial.exists() and DONE in recorded and not recorded.startswith(JOURNAL_FORMAT):
            raise ValueError(
                f"{partial} was begun by another version of mlmts than this one, {__version__}, whose distances may "
                f"be defined differently; finish it with that version, {ways_out}"
            )
        if partial.exists() and DONE in recorded and not recorded.startswith(self.first_line):
            raise ValueError(
                f"{partial} is an unfinished matrix of other data or parameters; finish that run, {ways_out}"
            )
        # What a user's function computes cannot be fingerprinted, so its blocks are never trusted again.
        marks = recorded[len(self.first_line) :] if whole and not isinstance(job.measure, UserFunction) else b""
        self.finished = {number for number, mark in enumerate(marks) if mark == DONE[0]}
        if self.finished and not self.sample_agrees():
            raise ValueError(f"{partial} was begun under another definition of {job.measure.name!r}; {ways_out}")
        if not self.finished:
            partial.unlink(missing_ok=True)
            log.truncate(0)
            _write(log, self.first_line, 0)
            os.fsync(log.fileno())
        taken = 512 * partial.stat().st_blocks if self.finished else 0
        if shutil.disk_usage(partial.parent).free < self.size - taken:
            if not self.finished:
                journal.unlink()
            raise OSError(errno.ENOSPC, "")

    def offset_of(self, position: int) -> int:
        return len(self.header) + self.dtype.itemsize * position

    def sample_agrees(self) -> bool:
        """Whether the metric still gives what is stored in a corner of a finished block, though its code may be new."""
        block = next(block for block in self.job.blocks() if block.number in self.finished)
        rows, cols = (slice(s.start, min(s.stop, s.start + SAMPLE_SIDE)) for s in (block.rows, block.cols))
        corner = block._replace(rows=rows, cols=cols)
        values = compare(self.job.measure, *self.job.operands(corner), corner.upper)
        rtol = 1e-6 if self.dtype == np.float64 else 2e-3  # twice the largest stated error
        for position, run in _runs(self.job, corner, values):
            stored = np.fromfile(self.partial, self.dtype, len(run), offset=self.offset_of(position))
            # Another instruction set may round differently.
            if not np.allclose(stored, run, rtol=rtol, atol=1e-9 * np.abs(np.nan_to_num(values)).max(), equal_nan=True):
                return False
        return True

    def run(self, progress: bool | None, executor: Any) -> None:
        with open(self.partial, "r+b" if self.finished else "wb", buffering=0) as data:
            data.truncate(self.size)
            unrecorded: list[int] = []
            due = time.monotonic() + CHECKPOINT_SECONDS
            try:
                for block, values in walk(self.job, progress=progress, executor=executor, finished=self.finished):
                    for position, run in _runs(self.job, block, values):
                        _write(data, run.data.cast("B"), self.offset_of(position))
                    unrecorded.append(block.number)
                    if time.monotonic() >= due:
                        self.checkpoint(data, unrecorded)
                        due = time.monotonic() + CHECKPOINT_SECONDS
            finally:
                self.checkpoint(data, unrecorded)
            _write(data, self.header, 0)
            os.fsync(data.fileno())

    def checkpoint(self, data: io.FileIO, unrecorded: list[int]) -> None:
        os.fsync(data.fileno())
        if not (self.partial.exists() and os.path.samestat(self.partial.stat(), os.fstat(data.fileno()))):
            raise BlockingIOError  # with no lock to stop it, another run has taken the name
        while unrecorded:
            _write(self.log, DONE, len(self.first_line) + unrecorded.pop())


def _write(file: io.FileIO, content: bytes | memoryview, position: int) -> None:
    while content:  # a write that fills the disk is cut short; the next one says why
        written = os.pwrite(file.fileno(), content, position)
        content, position = content[written:], position + written


def _runs(job: Job, block: Block, values: Floats) -> Iterator[tuple[int, Floats]]:
    """The stretches of a block that lie together in the result, each with its position there."""
    n, first = len(job.b), block.cols.start
    if not job.triangular and values.shape[1] == n:
        yield block.rows.start * n, values.ravel()
        return
    for i, row in enumerate(values, block.rows.start):
        if not job.triangular:
            yield i * n + first, row
        elif (j := max(first, i + 1)) < block.cols.stop:
            yield i * (2 * n - i - 3) // 2 + j - 1, row[j - first :]


def _fingerprint(job: Job) -> bytes:
    digest = hashlib.sha256()

    def add(item: Any) -> None:
        if isinstance(item, np.ndarray) and item.dtype != object:
            digest.update(f"{item.dtype}{item.shape}".encode())
            digest.update(np.ascontiguousarray(item).reshape(-1).view(np.uint8).data)
        elif isinstance(item, Collection):
            add((item.values, item.offsets))
        elif isinstance(item, dict):
            add(sorted(item.items(), key=lambda entry: repr(entry[0])))
        elif isinstance(item, (list, tuple, np.ndarray)):
            digest.update(f"[{len(item)}".encode())
            for part in item:
                add(part)
        elif callable(item):
            add(getattr(item, "__qualname__", None))
        elif hasattr(item, "__dict__"):
            add((type(item).__module__, type(item).__qualname__, vars(item)))
        else:
            digest.update(f"{item!r};".encode())

    add((job.measure, job.shape, job.block_shape, job.a, None if job.triangular else job.b))
    return digest.hexdigest().encode()
