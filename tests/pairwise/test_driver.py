"""Blocks, `out=`, neighbours, threads, progress, Ctrl-C and memory."""

import multiprocessing
import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import squareform
from threadpoolctl import threadpool_info, threadpool_limits

import mlmts_c as mts
from mlmts_c._kernels.blocks import store
from mlmts_c.measures.dtw import DTW
from mlmts_c.pairwise.disk import _runs

SANITIZED = "asan" in os.environ.get("LD_PRELOAD", "")


def run_python(code, **environment):
    return subprocess.run([sys.executable, "-c", code], env=os.environ | environment, capture_output=True, text=True)


def test_out_is_filled_in_place(series, small_blocks):
    out = np.empty(78)
    assert mts.pdist(series, out=out) is out
    assert_array_equal(squareform(out), mts.cdist(series, series, out=np.empty((13, 13))))
    for wrong in (np.empty(77), np.empty(78, np.float32), np.empty(156)[::2], [0.0] * 78):
        with pytest.raises(ValueError, match=r"shape \(78,\)"):
            mts.pdist(series, out=wrong)


@pytest.mark.parametrize("params", [{}, {"step_pattern": "asymmetric"}], ids=["symmetric", "asymmetric"])
def test_own_neighbours_and_blocks(params, series, small_blocks):
    series[11] = series[7] = series[2]
    full = mts.cdist(series, series, **params)
    assembled = np.full_like(full, np.nan)
    for rows, cols, values in mts.FittedMetric(series, "dtw", **params).blocks():
        assembled[rows, cols] = values
    assert_array_equal(assembled, full)
    np.fill_diagonal(full, np.inf)
    distances, positions = mts.neighbors(None, series, k=12, **params)
    assert_array_equal(positions, np.argsort(full, kind="stable")[:, :12])
    assert_array_equal(distances, np.sort(full)[:, :12])
    with pytest.raises(ValueError, match="from 1 to 12"):
        mts.neighbors(None, series, k=13)


def test_a_function_as_metric(series):
    D = mts.pdist(series, lambda x, y, power: abs(x - y).sum() ** power, power=2)
    assert_allclose(D, mts.pdist(series, "manhattan") ** 2, rtol=1e-13)
    with pytest.raises(ValueError, match="read-only"):
        mts.pdist(series, lambda x, y: x.fill(0))
    with pytest.raises(ValueError, match=r"series 0 \('a'\) and series 1 \('b'\).*finite number"):
        mts.pdist({"a": [1], "b": [2]}, lambda x, y: np.nan)


def test_an_unknown_metric_suggests_a_known_one():
    with pytest.raises(ValueError, match="did you mean 'dtw'"):
        mts.pdist([[1], [2]], "DTW")


def test_a_result_larger_than_memory_is_refused_at_once():
    with pytest.raises(MemoryError, match=r"15,999,992,000,000 bytes.*out=.*neighbors"):
        mts.pdist(np.zeros((2_000_000, 1)))


def test_the_last_block_of_70_000_series_lands_beyond_32_bits(tmp_path):
    n = 70_000
    job = mts.FittedMetric(np.arange(n, dtype=float)[:, None] ** 2, "dtw")._job(None, triangular=True)
    *_, block = job.blocks()
    values = mts.cdist(job.a[block.rows], job.b[block.cols])
    condensed = np.memmap(tmp_path / "sparse", np.float64, "w+", shape=job.shape)
    store(values, block.rows.start, block.cols.start, n, True, condensed)
    assert condensed[-3:].tolist() == [2 * n - 5, 4 * n - 8, 2 * n - 3]
    *_, (position, run) = _runs(job, block, values)
    assert (position, run.tolist()) == (n * (n - 1) // 2 - 1, [2 * n - 3])


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_large_blocks_are_stored_whole_by_several_threads(dtype):
    x = np.arange(1300.0)
    expected = np.abs(x[:, None] - x)
    assert_array_equal(mts.pdist(x[:, None], "manhattan", dtype=dtype, n_jobs=2), squareform(expected))
    assert_array_equal(mts.cdist(x[:1100, None], x[:, None], "manhattan", dtype=dtype, n_jobs=2), expected[:1100])


def test_neighbours_build_no_full_matrix(rng):
    X = rng.normal(size=(6000, 2))
    tracemalloc.start()
    positions = mts.neighbors(X, X)[1]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_array_equal(positions[:, 0], np.arange(6000))
    assert peak < 8 * 6000**2 / 20


@pytest.mark.skipif(SANITIZED or sys.platform != "linux", reason="needs a limit on the address space")
def test_a_failed_allocation_in_a_kernel_is_a_memory_error():
    result = run_python("""
import resource, numpy as np, mlmts_c as mts
X = np.random.default_rng(0).normal(size=(8, 1_000_000))
mts.pdist(X[:, :9], n_jobs=1)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 50_000_000, -1))
try:
    mts.pdist(X, window=1, n_jobs=1)
except MemoryError as error:
    print(error, mts.distance([0, 3], [4, 3]))
""")
    assert "working space" in result.stdout
    assert result.stdout.endswith(" 4.0\n")


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize(
    ("shape", "params"),
    [((2, 3_000_000), {}), ((3000, 3000), {}), ((9, 1_000_000), {}), ((2, 1_000_000), {"step_pattern": "typeIb"})],
    ids=["pair", "matrix", "lanes", "pattern"],
)
def test_ctrl_c_stops_hours_of_work(shape, params, n_jobs, rng, ctrl_c):
    X = rng.normal(size=shape)
    with ctrl_c():
        mts.pdist(X, n_jobs=n_jobs, **params)
    assert mts.distance([0, 3], [4, 3]) == 4


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_computes_after_its_parent(series):
    expected = mts.pdist(series, n_jobs=2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(mts.pdist, (series,), {"n_jobs": 2}).get(120), expected)


def test_threads_follow_the_environment_and_threadpoolctl():
    threads = 3 if mts.build_info()["openmp"] else 1
    code = "import mlmts_c as mts; info = mts.build_info(); print(info['threads'], info['isa'])"
    assert run_python(code, OMP_NUM_THREADS="3", MLMTS_ISA="baseline").stdout == f"{threads} baseline\n"
    assert "runs only baseline" in run_python(code, MLMTS_ISA="mmx").stderr
    with threadpool_limits(1):
        assert mts.build_info()["threads"] == 1
    with pytest.raises(ValueError, match="n_jobs"):
        mts.pdist([[1], [2]], n_jobs=0)


def test_blas_gets_its_threads_back(series):
    mts.pdist(series, "eros")
    with threadpool_limits(2, "blas"):
        mts.pdist(series, "eros")
        assert {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"} == {2}


def test_progress_is_shown_only_when_asked_for_or_watched(series, capsys):
    mts.pdist(series)
    assert capsys.readouterr().err == ""
    mts.pdist(series, progress=True)
    assert "100%" in capsys.readouterr().err


def test_importing_and_a_first_distance_load_no_heavy_package():
    code = """
import sys, mlmts_c, mlmts_r_compat
mlmts_c.pdist([[1], [2]])
print({"scipy", "sklearn", "pandas", "matplotlib", "tqdm"} & set(sys.modules))
"""
    assert run_python(code).stdout == "set()\n"


def test_a_search_among_long_series_has_wide_blocks(rng, monkeypatch):
    shapes, compare_nearest = [], DTW.compare_nearest

    def recorded(self, a, b, out, nearest):
        shapes.append(out.shape)
        compare_nearest(self, a, b, out, nearest)

    monkeypatch.setattr(DTW, "compare_nearest", recorded)
    X = rng.normal(size=(128, 1200)).cumsum(axis=1)
    assert_array_equal(mts.neighbors(X[:32], X)[1][:, 0], np.arange(32))
    assert {width for _, width in shapes} == {128}


def test_a_bare_series_where_a_collection_belongs(series):
    with pytest.raises(ValueError, match=r"pass \[x\]"):
        mts.cdist(series[0], series)
