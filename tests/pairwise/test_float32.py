"""dtype="float32", under every metric that declares it, against the same call in float64."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mlmts_c as mts
from mlmts_c.measures import get_measure
from mlmts_c.measures.float32 import InFloat32

pytestmark = pytest.mark.filterwarnings("ignore::mlmts_c.InputWarning")

DECLARED = [name for name, info in mts.metrics().items() if info.has_float32]
# One case for each way in which a float32 kernel is compiled or its error is bounded.
WITH_KERNEL = [
    *((name, {}) for name in ("euclidean", "minkowski", "manhattan", "chebyshev")),
    *((name, {}) for name in ("dtw_independent", "ddtw", "wdtw", "adtw", "erp", "msm", "twe")),
    *(
        ("dtw", {"cost": cost, "step_pattern": pattern})
        for cost in ("sqeuclidean", "euclidean", "manhattan", "chebyshev")
        for pattern in ("symmetric1", "symmetric2")
    ),
    ("dtw", {"step_pattern": "symmetric2", "normalize": True}),
    ("dtw", {"window": 4}),
    ("dtw", {"window": 30, "window_type": "slantedband"}),
    ("erp", {"g": None, "max_slope": 2}),
    *(("frechet", {"time_scale": scale, "combine": how}) for scale in (0, 0.1) for how in ("max", "sum")),
]
OTHERS = [
    ("minkowski", {"p": 3}),
    ("dtw", {"step_pattern": "asymmetric", "open_end": True}),
    ("dtw", {"cost": "canberra"}),
    ("wdtw", {"g": 3}),
    ("dtw", {"weights": [0.01, 7]}),
    ("euclidean", {"weights": [0, 2]}),
    ("dtw", {"cost": "circular", "period": 7}),
    *((name, {}) for name in DECLARED if (name, {}) not in WITH_KERNEL),
]
every_case = pytest.mark.parametrize(("metric", "params"), WITH_KERNEL + OTHERS, ids=str)
with_kernel = pytest.mark.parametrize(("metric", "params"), WITH_KERNEL, ids=str)


def walks(rng, n=37, length=35, d=2):
    return rng.normal(size=(n, length, d)).cumsum(axis=1)


def ragged(X, metric, rng):
    return [x[: rng.integers(len(x) - 10, len(x) + 1)] for x in X] if mts.metrics()[metric].unequal_lengths else X


def stated_error(X):
    return min((1000 + 2 * min(np.size(x) for x in X)) * 2.0**-24, 1e-3)


def assert_within_the_stated_error(X, metric, **params):
    found = mts.pdist(X, metric, dtype="float32", **params)
    assert found.dtype == np.float32
    assert_allclose(found, mts.pdist(X, metric, **params), rtol=stated_error(X), atol=0)
    return found


def awkward(rng):
    """Ordinary series, and among them copies and near-copies at every distance, other levels and other units."""
    X = walks(rng, 60)
    X[:12] = X[12] + rng.normal(size=X[:12].shape) * np.append(0.1 ** np.arange(11), 0)[:, None, None]
    X[20:26] += 10.0 ** np.array([3, 3, 6, 6, 9, 9])[:, None, None]
    return X[rng.permutation(len(X))]


@pytest.fixture
def in_float64(monkeypatch):
    """The number of pairs in each call of a float64 kernel on behalf of float32."""
    calls, original = [], InFloat32._in_float64

    def counted(self, a, b, *rest):
        calls.append(len(a) * len(b))
        return original(self, a, b, *rest)

    monkeypatch.setattr(InFloat32, "_in_float64", counted)
    return calls


def test_the_elastic_and_lock_step_metrics_declare_it():
    assert {"dtw", "lcss", "edr", "fastdtw", "frechet", "euclidean", "minkowski", "pearson"} <= set(DECLARED)


@with_kernel
@pytest.mark.parametrize("d", [1, 5])
def test_ordinary_series_need_only_the_float32_kernel(metric, params, d, rng, isa, in_float64):
    X = ragged(walks(rng, d=d), metric, rng)
    found = assert_within_the_stated_error(X, metric, **params)
    assert not in_float64
    assert (found != mts.pdist(X, metric, **params).astype(np.float32)).any()


@pytest.mark.parametrize("metric", ["dtw", "msm", "twe", "euclidean", "manhattan"])
def test_a_common_offset_costs_neither_digits_nor_the_kernel(metric, rng, in_float64):
    assert_within_the_stated_error(walks(rng) + np.array([1e9, -3e5]), metric)
    assert not in_float64


@every_case
def test_near_copies_and_mixed_levels(metric, params, rng):
    assert_within_the_stated_error(ragged(awkward(rng), metric, rng), metric, **params)
    assert_within_the_stated_error(awkward(rng), metric, **params)


@every_case
@pytest.mark.parametrize("unit", [1e-30, 1e-21, 1e-11, 1e14, 1e19, 1e30])
def test_units_whose_squares_float32_cannot_hold(metric, params, unit, rng):
    X = walks(rng, 8) * unit
    exact = np.abs(mts.pdist(X, metric, **params))
    if ((exact == 0) | (exact > 1.2e-38)).all() and exact.max() < 3.4e38:
        assert_within_the_stated_error(X, metric, **params)
    else:
        with pytest.raises(ValueError, match="float32 holds"):
            mts.pdist(X, metric, dtype="float32", **params)


@pytest.mark.parametrize("metric", [name for name in DECLARED if get_measure(name).takes_gaps])
def test_series_with_and_without_gaps(metric, rng, small_blocks):
    values = awkward(rng)[:20]
    values[[0, 3, 11, 12, 13, 14], 5:9, 0] = values[3, 20] = np.nan
    X = mts.as_collection(values, missing="keep")
    D = assert_within_the_stated_error(X, metric)
    full = mts.cdist(X, X, metric, dtype="float32")
    assert_array_equal(full[np.triu_indices(len(X), 1)], D)
    assert_array_equal(mts.neighbors(X, X, metric, k=3, dtype="float32")[0], np.sort(full)[:, :3])


@with_kernel
def test_a_few_series_in_other_units(metric, params, rng):
    X = walks(rng, 12)
    X[[1, 4]] *= 1e-25
    X[[2, 9]] *= 1e25
    X[7] = 0
    assert_within_the_stated_error(X, metric, **params)


@pytest.mark.parametrize("unit", [1e-42, 1e-60, 1e40])
@pytest.mark.parametrize("metric", ["dtw", "euclidean"])
def test_a_distance_that_float32_cannot_hold_is_refused(metric, unit, rng):
    X = walks(rng, 3) * unit
    for call in (mts.pdist, lambda X, *args, **kwargs: mts.neighbors(None, X, *args, **kwargs)):
        with pytest.raises(ValueError, match=r"series 0 and series 1 .* float32 holds .* use float64"):
            call(X, metric, dtype="float32")


@pytest.mark.parametrize("params", [{"c": 1e-50}, {"c": 1e50}, {"nu": 1e50}, {"lmbda": 1e50}, {"time_scale": 1e25}])
def test_parameters_that_float32_cannot_hold(params, rng):
    metric = {"c": "msm", "time_scale": "frechet"}.get(next(iter(params)), "twe")
    assert_within_the_stated_error(walks(rng), metric, **params)


@pytest.mark.parametrize("metric", ["lcss", "edr"])
def test_rounding_decides_no_threshold(metric, rng):
    X = rng.integers(0, 5, size=(20, 30, 1)) * 0.1 + rng.choice([-1e-10, 1e-10], size=(20, 30, 1))
    exact = mts.pdist(X, metric, epsilon=0.1)
    assert_array_equal(mts.pdist(X, metric, epsilon=0.1, dtype="float32"), exact.astype(np.float32))


@pytest.mark.parametrize("length", [7000, 7001, 200_000])
@pytest.mark.parametrize(("metric", "params"), [("manhattan", {}), ("dtw", {"window": 1, "cost": "manhattan"})])
def test_long_sums_of_equal_terms(metric, params, length):
    """Their rounding errors do not cancel."""
    assert_within_the_stated_error(np.ones((3, length, 1)) * np.array([0, 0.1, -0.7])[:, None, None], metric, **params)


@every_case
def test_the_verbs_give_the_same_bits_in_any_blocks(metric, params, rng, request):
    X, options = ragged(awkward(rng)[:24], metric, rng), {"dtype": "float32", **params}
    if (metric, params) in WITH_KERNEL:
        X[5] = X[5] * 1e20  # which the kernel cannot take
    D, full = mts.pdist(X, metric, n_jobs=1, **options), mts.cdist(X, X, metric, **options)
    assert full.dtype == np.float32
    assert_array_equal(full[np.triu_indices(len(X), 1)], D)
    fitted = pickle.loads(pickle.dumps(mts.FittedMetric(X, metric, **options)))
    assert_array_equal(fitted.cdist(X[:2]), full[:2])
    request.getfixturevalue("small_blocks")
    assert_array_equal(fitted.pdist(), D)
    with ThreadPoolExecutor(2) as pool:
        assert_array_equal(fitted.cdist(X, executor=pool), full)
    for rows, cols, block in fitted.blocks(X):
        assert_array_equal(block, full[rows, cols])
    one = mts.distance(X[0], X[1], metric, **options)
    assert one == np.float32(one) == pytest.approx(mts.distance(X[0], X[1], metric, **params), rel=stated_error(X))


@pytest.mark.parametrize(
    ("metric", "params"), [("dtw", {}), ("dtw", {"window": 10}), ("twe", {}), ("edr", {}), ("euclidean", {})], ids=str
)
def test_the_neighbours_are_those_of_the_matrix(metric, params, rng, isa):
    X = walks(rng, 290, 32, 1)
    X[:150] = 1e3 + X[0] + 3e-5 * rng.normal(size=X[:150].shape)  # whose order float32 alone would get wrong
    X[200] *= 1e20
    X = X[rng.permutation(len(X))]
    fitted = mts.FittedMetric(X, metric, dtype="float32", **params)
    full = fitted.cdist(X)
    for queries, D in [(X[:20], full[:20]), (None, full + np.diag(np.full(len(X), np.inf, np.float32)))]:
        distances, positions = fitted.neighbors(queries, k=3)
        assert distances.dtype == np.float32
        assert_array_equal(positions, np.argsort(D, kind="stable")[:, :3])
        assert_array_equal(distances, np.sort(D)[:, :3])


def test_a_diagonal_of_zeros_is_not_a_reason_to_start_again(rng, in_float64):
    X = walks(rng, 400, 60)
    assert not mts.cdist(X, X, dtype="float32").diagonal().any()
    assert sum(in_float64) < 0.1 * len(X) ** 2


def test_out_takes_an_array_of_either_type(series):
    D = mts.pdist(series, dtype=np.float32)
    for dtype in (np.float32, np.float64):
        out = np.empty(len(D), dtype)
        assert mts.pdist(series, dtype="float32", out=out) is out
        assert_array_equal(out, D)
    with pytest.raises(ValueError, match="float64 array"):
        mts.pdist(series, out=D)


def test_a_file_is_half_as_large_and_resumes(series, tmp_path, small_blocks, monkeypatch):
    path, calls, original = tmp_path / "d.npy", [], InFloat32.compare
    D = mts.pdist(series, dtype="float32")

    def stopping(self, *args):
        calls.append(None)
        if len(calls) == 5:
            raise KeyboardInterrupt
        original(self, *args)

    monkeypatch.setattr(InFloat32, "compare", stopping)
    with pytest.raises(KeyboardInterrupt):
        mts.pdist(series, dtype="float32", out=path)
    with pytest.raises(ValueError, match="other data or parameters"):
        mts.pdist(series, out=path)
    stored = mts.pdist(series, dtype="float32", out=path)
    assert len(calls) == 5 + 1 + 2  # a sample of the four finished blocks, and the other two
    assert stored.dtype == np.float32 and path.stat().st_size == 128 + 4 * len(D)
    assert_array_equal(stored, D)
    assert_array_equal(mts.cdist(series, series[:7], dtype="f4", out=path), mts.cdist(series, series[:7], dtype="f4"))


def test_other_metrics_and_types_are_refused(series):
    for name in mts.metrics().keys() - DECLARED:
        with pytest.raises(ValueError, match=f"'{name}' has no float32 form"):
            mts.pdist(series, name, dtype="float32")
    for dtype in ("float16", int, "single precision"):
        with pytest.raises(ValueError, match="dtype must be"):
            mts.pdist(series, dtype=dtype)
    assert_array_equal(mts.pdist(series, "qcd", dtype="float64"), mts.pdist(series, "qcd"))


def test_a_pair_with_no_path_is_refused_as_in_float64(series):
    with pytest.raises(ValueError, match="smallest band that works"):
        mts.distance(series[0], series[1, :30], window=2, window_type="sakoechiba", dtype="float32")


def test_a_measure_is_not_changed_by_being_used(series):
    measure = get_measure("msm", dtype="float32")
    fitted = mts.FittedMetric(series, measure)
    before = fitted.pdist()
    mts.pdist(100 * series, measure)
    assert_array_equal(fitted.pdist(), before)
    assert_array_equal(mts.pdist(series, measure, dtype="float64"), mts.pdist(series, "msm"))


@pytest.mark.parametrize("metric", ["dtw", "euclidean", "msm"])
def test_a_search_finds_the_same_matches(metric, series):
    query, recording = series[0, :20], series[1:].reshape(-1, 3)
    found, exact = (mts.cycles.search(query, recording, metric, k=3, dtype=dtype) for dtype in ("float32", "float64"))
    assert_array_equal(found.bounds, exact.bounds)
    assert_allclose(found.distances, exact.distances, rtol=stated_error([query]))


def test_a_path_is_that_of_float64(series):
    found, exact = mts.align(*series[:2], dtype="float32"), mts.align(*series[:2])
    assert_array_equal(found.path, exact.path)
    assert found.distance == pytest.approx(exact.distance, rel=stated_error(series))


@pytest.mark.parametrize("metric", ["dtw", "euclidean", "soft_dtw"])
@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("KNeighborsClassifier", {"weights": "distance", "n_neighbors": 3}),
        ("KMedoids", {"n_clusters": 3, "random_state": 0}),
        ("KMeans", {"n_clusters": 3, "random_state": 0, "n_init": 1}),
        ("DistanceOutlierDetector", {}),
    ],
)
def test_estimators_take_it_in_metric_params(name, params, metric, rng, tmp_path):
    y = np.arange(30) % 3
    X = rng.normal(size=(30, 25, 2)) + 4 * y[:, None, None]
    narrow, wide = (
        getattr(mts, name)(metric=metric, metric_params={"dtype": dtype}, **params).fit(X, y)
        for dtype in ("float32", "float64")
    )
    mts.save(narrow, tmp_path / "model.mlmts")
    method = next(name for name in ("predict_proba", "transform", "score_samples") if hasattr(wide, name))
    found = getattr(mts.load(tmp_path / "model.mlmts"), method)(X + 0.5)
    assert_array_equal(found, getattr(narrow, method)(X + 0.5))
    assert_allclose(found, getattr(wide, method)(X + 0.5), rtol=1e-4)
