"""Whole large matrices, to disk and on a local Dask cluster; and the time to import."""

import os
import subprocess
import sys
import time
from unittest import mock

import numpy as np
from distributed import Client, LocalCluster

import mlmts_c as mts

TO_DISK = """
import sys, numpy as np, mlmts_c as mts
mts.pdist(np.random.default_rng(0).normal(size=(70_000, 8, 2)), "dtw", out=sys.argv[1])
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def python(*arguments):
    return subprocess.run([sys.executable, "-c", *arguments], check=True, capture_output=True, text=True).stdout


def test_import(race):
    """The package loads its modules on first use, so the import alone would say little."""
    peers = {"`import numpy`": lambda: python("import numpy")}
    program = "import mlmts_c; mlmts_c.pdist([[0.0, 1.0], [2.0, 3.0]])"
    race("Big jobs", "`import mlmts_c` and a first `pdist`, whole process", lambda: python(program), peers, threads=2)


def test_pen_digits(race):
    X = mts.load_dataset("PenDigits")[0]
    race("Big jobs", "PenDigits, all 60 million pairs by DTW", lambda: mts.pdist(X), {}, threads=2)


def test_70_000_series_to_disk(report, tmp_path):
    path = tmp_path / "d.npy"
    start = time.perf_counter()
    peak = int(python(TO_DISK, path))
    seconds = time.perf_counter() - start
    X = np.random.default_rng(0).normal(size=(70_000, 8, 2))
    D = np.load(path, mmap_mode="r")
    assert np.array_equal(D[-45:], mts.pdist(X[-10:]))
    assert np.array_equal(D[:69_999], mts.cdist(X[:1], X[1:])[0])
    path.unlink()
    note = f"19.6 GB written; peak memory {peak / 1024:.0f} MB"
    report(
        "Big jobs", {"Case": "70,000 x 8 x 2 by DTW, to disk", "Threads": 2, "mlmts": f"{seconds:.0f} s", "Note": note}
    )


@mock.patch.dict(os.environ)  # Dask sets OMP_NUM_THREADS=1, which later benchmarks' processes would inherit
def test_two_workers_against_two_threads(report):
    X = np.random.default_rng(0).normal(size=(1500, 450, 3))
    start = time.perf_counter()
    local = mts.pdist(X, n_jobs=2)
    threads = time.perf_counter() - start
    options = {"host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        start = time.perf_counter()
        remote = mts.pdist(X, executor=client)
        workers = time.perf_counter() - start
    assert np.array_equal(remote, local)
    note = f"{threads / workers:.0%} of the speed of two local threads ({threads:.1f} s)"
    row = {"Case": "1500 x 450 x 3 by DTW, two Dask workers", "Threads": 2, "mlmts": f"{workers:.1f} s", "Note": note}
    report("Big jobs", row)
