"""DTW and the other elastic measures against dtaidistance, aeon and tslearn."""

import subprocess
import time
from functools import cache

import numpy as np
import pytest
from aeon import distances as aeon
from dtaidistance import dtw as dtai
from dtaidistance import dtw_ndim as dtai_ndim
from scipy.spatial.distance import cdist
from tslearn import metrics as tslearn
from tslearn.utils import to_time_series_dataset

import mlmts_c as mts
import mlmts_r_compat

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")


def walks(n, length, d, seed=0):
    """Random walks; `length` may be a (shortest, longest) range."""
    rng = np.random.default_rng(seed)
    lengths = rng.integers(*length, size=n) if isinstance(length, tuple) else [length] * n
    series = [rng.normal(size=(size, d)).cumsum(axis=0) for size in lengths]
    return series if isinstance(length, tuple) else np.array(series)


def channels_first(X):
    return [x.T.copy() for x in X] if isinstance(X, list) else X.transpose(0, 2, 1).copy()


def dtw_peers(X, window=None, threads=1):
    single = X[0].shape[1] == 1
    flat = X if not single else [x[:, 0].copy() for x in X] if isinstance(X, list) else X[:, :, 0].copy()
    band = {} if window is None else {"window": window + 1}
    share = None if window is None else window / len(X[0])
    transposed, padded = channels_first(X), to_time_series_dataset(X)
    module = dtai if single else dtai_ndim
    return {
        "dtaidistance": lambda: module.distance_matrix_fast(flat, compact=True, parallel=threads > 1, **band),
        "aeon": lambda: aeon.dtw_pairwise_distance(transposed, window=share, n_jobs=threads),
        "tslearn": lambda: tslearn.cdist_dtw(padded, sakoe_chiba_radius=window, n_jobs=threads),
    }


PEAK = """
typedef double vector __attribute__((vector_size(8 * LANES)));
int main(void) {
    volatile double seed = 1e-9;
    vector a[10], b = (vector){0} + seed;
    for (int k = 0; k < 10; k++) a[k] = (vector){0} + (double)k;
    for (long i = 0; i < 200000000; i++)
        for (int k = 0; k < 10; k++) a[k] = a[k] * b + b;
    for (int k = 1; k < 10; k++) a[0] += a[k];
    for (int k = 1; k < LANES; k++) a[0][0] += a[0][k];
    return a[0][0] == 0;
}"""
VECTORS = {"avx2": (4, "-mavx2"), "avx512": (8, "-mavx512f")}


@pytest.fixture(scope="module")
def cell_limit(tmp_path_factory):
    """Cells a second, by channel count, if Zen's four vector ports (two multiply, two add and compare) never idled.

    The rate of the two multiply ports is measured. A cell takes 2d + 3 operations, or 4 for one channel.
    """
    program, isa = tmp_path_factory.mktemp("peak") / "peak", mts.build_info()["isa"]

    @cache
    def operations_a_second():
        lanes, flag = VECTORS[isa]
        command = ["cc", "-O3", flag, "-mfma", "-ffp-contract=fast", f"-DLANES={lanes}", "-x", "c", "-", "-o", program]
        subprocess.run(command, input=PEAK.encode(), check=True)
        start = time.perf_counter()
        subprocess.run([program], check=True)
        return 2 * lanes * 2e9 / (time.perf_counter() - start)

    return lambda d: operations_a_second() / (4 if d == 1 else 2 * d + 3) if isa in VECTORS else None


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(("n", "length", "d"), [(256, 100, 1), (100, 400, 1), (256, 100, 3), (256, 100, 6)])
def test_all_pairs(race, cell_limit, n, length, d, threads):
    X, cells = walks(n, length, d), n * (n - 1) / 2 * length**2

    def note(seconds):
        share = f", {cells / seconds / threads / cell_limit(d):.0%} of the limit" if cell_limit(d) else ""
        return f"{cells / seconds / 1e9:.1f} billion cells/s{share}"

    race("DTW, all pairs", f"{n} x {length} x {d}", lambda: mts.pdist(X), dtw_peers(X, None, threads), threads, note)


@pytest.mark.parametrize(
    ("n", "length", "d", "window"),
    [
        (100, (30, 300), 1, None),
        (100, (30, 300), 3, None),
        (200, 100, 1, 5),
        (60, 1000, 1, 50),
        (100, 300, 4, 15),
        (100, 300, 1, 150),
        (600, 8, 2, None),
        (30, 150, 200, None),
        (6, 5000, 1, None),
        (6, 18_000, 6, 100),
    ],
    ids=str,
)
def test_other_shapes(race, n, length, d, window):
    X = walks(n, length, d)
    size = f"{length[0]}-{length[1]}" if isinstance(length, tuple) else length
    case = f"{n} x {size} x {d}" + ("" if window is None else f", window {window}")
    peers = dtw_peers(X, window)
    if len(X[0]) > 10_000:  # the others fill a full table whatever the window
        peers = {"dtaidistance": peers["dtaidistance"]}

    def ours():
        return mts.pdist(mts.as_collection(X, layout="channels_last"), window=window)

    race("DTW, other shapes", case, ours, peers)


def test_a_few_long_series_among_many_short(race):
    X = walks(97, (40, 90), 3) + walks(3, (700, 1500), 3)
    race("DTW, other shapes", "97 x 40-90 and 3 x 700-1500, x 3", lambda: mts.pdist(X), dtw_peers(X))


@pytest.mark.parametrize(
    ("length", "d"), [(100, 1), (100, 3), (1000, 1), (1000, 200), (10_000, 1), (10_000, 3), (10_000, 6)]
)
def test_one_pair(race, length, d):
    x, y = walks(2, length, d)
    xt, yt = x.T.copy(), y.T.copy()
    peers = {
        "dtaidistance": lambda: dtai.distance_fast(xt[0], yt[0]) if d == 1 else dtai_ndim.distance_fast(x, y),
        "aeon": lambda: aeon.dtw_distance(xt, yt),
        "tslearn": lambda: tslearn.dtw(x, y),
    }
    race("DTW, other shapes", f"one pair, {length} x {d}", lambda: mts.distance(x, y), peers)


def test_one_query(race):
    X = walks(2001, 150, 2)
    transposed = channels_first(X)
    peers = {
        "dtaidistance": lambda: dtai_ndim.distance_matrix_fast(
            X, block=((0, 1), (1, len(X))), compact=True, parallel=False
        ),
        "aeon": lambda: aeon.dtw_pairwise_distance(transposed[:1], transposed[1:]),
        "tslearn": lambda: tslearn.cdist_dtw(X[:1], X[1:]),
    }
    race("DTW, other shapes", "one query, 2000 x 150 x 2", lambda: mts.cdist(X[:1], X[1:]), peers)


def test_a_path(race):
    x, y = walks(2, 2000, 2)
    peers = {"tslearn": lambda: tslearn.dtw_path(x, y), "aeon": lambda: aeon.dtw_alignment_path(x.T, y.T)}
    race("DTW, other shapes", "`align`, 2000 x 2", lambda: mts.align(x, y), peers)


def test_a_path_through_given_costs(race):
    costs = cdist(*walks(2, 2000, 2))
    peers = {"tslearn": lambda: tslearn.dtw_path_from_metric(costs, metric="precomputed")}
    race("DTW, other shapes", "`align`, 2000 x 2000 costs", lambda: mts.align(costs, metric="precomputed"), peers)


def test_r_names(race):
    X = walks(100, 100, 3)
    race("DTW, other shapes", "`dis_dtw_2`, 100 x 100 x 3", lambda: mlmts_r_compat.dis_dtw_2(X), dtw_peers(X))


@pytest.mark.parametrize("window", [None, 13])
def test_pruning(race, window):
    X = walks(2100, 128, 1)
    whole = {"our own `cdist`": lambda: mts.cdist(X[:100], X[100:], window=window).argmin(axis=1)}
    case = "`neighbors`, 100 in 2000 x 128 x 1" + ("" if window is None else f", window {window}")
    race("DTW, other shapes", case, lambda: mts.neighbors(X[:100], X[100:], window=window), whole)


@pytest.mark.parametrize("window", [None, 13])
def test_pruning_within_a_collection(race, window):
    X = walks(1500, 128, 1)
    whole = {"our own `pdist`": lambda: mts.pdist(X, window=window)}
    case = "`neighbors`, within 1500 x 128 x 1" + ("" if window is None else f", window {window}")
    race("DTW, other shapes", case, lambda: mts.neighbors(None, X, window=window), whole)


@pytest.mark.parametrize("d", [1, 3])
@pytest.mark.parametrize("metric", ["ddtw", "wdtw", "lcss", "edr", "erp", "msm", "twe", "frechet", "itakura"])
def test_elastic_measures(race, metric, d):
    X = walks(64, 120, d)
    transposed = channels_first(X)
    if metric == "itakura":
        peers = {
            "tslearn": lambda: tslearn.cdist_dtw(X, itakura_max_slope=2),
            "aeon": lambda: aeon.dtw_pairwise_distance(transposed, itakura_max_slope=1 / 3),
        }
        race("Elastic measures", f"dtw, max_slope 2, 64 x 120 x {d}", lambda: mts.pdist(X, max_slope=2), peers)
        return
    if metric == "frechet":
        peers = {"tslearn": lambda: [tslearn.cdist_frechet(X[:, :, [k]]) for k in range(d)]}
    else:
        peers = {"aeon": lambda: aeon.pairwise_distance(transposed, method=metric)}
    race("Elastic measures", f"{metric}, 64 x 120 x {d}", lambda: mts.pdist(X, metric), peers)


@pytest.mark.parametrize("length", [500, 1000, 2000, 4000, 16_000])
def test_fastdtw(race, length):
    X = walks(16, length, 1)
    excess = mts.pdist(X, "fastdtw") / mts.pdist(X) - 1
    exact = {"our exact `dtw`": lambda: mts.pdist(X)}
    note = f"too large by {excess.mean():.2%} on average, {excess.max():.1%} at worst"
    race("FastDTW", f"16 x {length} x 1", lambda: mts.pdist(X, "fastdtw"), exact, note=lambda _: note)
