"""Every cell rule, window and step pattern against the plain loops, on each instruction set."""

from itertools import combinations, product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import squareform

import mlmts_c as mts
from mlmts_c._kernels import runtime

from . import reference

RTOL = 1e-12  # sums of a few dozen terms, in another order
RULES = [
    *(("dtw", {"cost": c, "step_pattern": p}) for c in list(reference.COSTS)[:4] for p in ("symmetric1", "symmetric2")),
    ("dtw_independent", {"step_pattern": "symmetric2", "normalize": True}),
    ("ddtw", {}),
    ("wdtw", {"g": 0.3}),
    ("adtw", {"warp_penalty": 0.4}),
    ("frechet", {}),
    ("frechet", {"combine": "sum"}),
    ("frechet", {"time_scale": 0.4}),
    ("frechet", {"time_scale": 0.4, "combine": "sum"}),
    ("lcss", {"epsilon": 1.3}),
    ("edr", {"epsilon": 1.3}),
    ("erp", {"g": 0.3}),
    ("msm", {"c": 0.4}),
    ("twe", {"nu": 0.1, "lmbda": 0.3}),
]
WINDOWS = [{}, {"window": 0}, {"window": 2}, {"max_slope": 1.5}, {"window": 3, "max_slope": 2}]


@pytest.fixture
def on_each_isa():
    """Yields once for each instruction set, so that a slow reference is computed only once."""

    def each():
        for name in runtime.INSTRUCTION_SETS:
            runtime.select_instruction_set(name)
            yield name

    before = runtime.instruction_set()
    yield each
    runtime.select_instruction_set(before)


def ragged(rng, n, d, low=3, high=15):
    return [rng.normal(size=(rng.integers(low, high), d)) for _ in range(n)]


@pytest.mark.parametrize("window", WINDOWS, ids=str)
@pytest.mark.parametrize("d", [1, 3])
@pytest.mark.parametrize(("metric", "params"), RULES, ids=str)
def test_lanes_and_diagonals_equal_the_reference(metric, params, d, window, rng, on_each_isa):
    A, B = ragged(rng, 2, d), ragged(rng, 9, d)
    expected = [[reference.DISTANCES[metric](x, y, **params, **window) for y in B] for x in A]
    for _ in on_each_isa():
        lanes = mts.cdist(A, B, metric, **params, **window)
        assert_allclose(lanes, expected, rtol=RTOL)
        assert_array_equal([[mts.distance(x, y, metric, **params, **window) for y in B] for x in A], lanes)
        assert_array_equal(mts.cdist(B, A, metric, **params, **window).T, lanes)


@pytest.mark.parametrize("window", [0, 1, 2, 5, None])
def test_every_small_table(window, rng, on_each_isa):
    X = [rng.normal(size=(n, 1)) for n in range(1, 12)]
    expected = [[reference.dtw(x, y[::-1], window=window) for y in X] for x in X]
    for _ in on_each_isa():
        assert_allclose(mts.cdist(X, [y[::-1] for y in X], window=window), expected, rtol=RTOL)
        assert_allclose([[mts.distance(x, y[::-1], window=window) for y in X] for x in X], expected, rtol=RTOL)


STRICT_WINDOWS = [
    {},
    {"window": 1},
    {"window_type": "itakura"},
    {"window_type": "sakoechiba", "window": 2.5},
    {"window_type": "slantedband", "window": 0.6},
    {"window_type": "slantedband", "window": 2},
]


@pytest.mark.parametrize("window", STRICT_WINDOWS, ids=str)
@pytest.mark.parametrize("pattern", reference.PATTERNS)
def test_step_patterns_and_open_ends(pattern, window, rng, on_each_isa):
    norm = reference.PATTERNS[pattern][0]
    pairs = [ragged(rng, 2, 2, 1, 13) for _ in range(12)] + [list(rng.normal(size=(2, 11, 2)))]
    for (x, y), begin, end in product(pairs, {False, norm == "N"}, {False, norm is not None}):
        options = {"step_pattern": pattern, "open_begin": begin, "open_end": end, "normalize": end, **window}
        expected = reference.dtw(x, y, "euclidean", **options)
        for _ in on_each_isa():
            if np.isinf(expected):
                for others in ([y], [y] * 9):
                    with pytest.raises(ValueError, match="no warping path"):
                        mts.cdist([x], others, cost="euclidean", **options)
            else:
                assert_allclose(mts.cdist([x], [y] * 9, cost="euclidean", **options), expected, rtol=RTOL)
                assert_allclose(mts.align(x, y, cost="euclidean", **options).distance, expected, rtol=RTOL)


@pytest.mark.parametrize("options", [{"window_type": "slantedband", "window": 3}, {"window_type": "itakura"}], ids=str)
def test_the_earlier_series_is_the_query_in_pdist(options, rng, isa):
    X = ragged(rng, 19, 2, 9, 13)
    expected = [reference.dtw(x, y, **options) for x, y in combinations(X, 2)]
    assert_allclose(mts.pdist(X, **options), expected, rtol=RTOL)


@pytest.mark.parametrize("pattern", ["symmetric1", "symmetricP1"])
@pytest.mark.parametrize("cost", reference.COSTS)
def test_local_costs(cost, pattern, rng, isa):
    x, y = rng.normal(size=(9, 4)), rng.normal(size=(11, 4))
    expected = reference.dtw(x, y, cost, step_pattern=pattern)
    assert mts.distance(x, y, cost=cost, step_pattern=pattern) == pytest.approx(expected, rel=RTOL)


@pytest.mark.parametrize(
    "params",
    [{}, {"inverse": False}, {"step_pattern": "symmetricP1"}, {"window": 1}, {"M": np.diag([4.0, 1, 0])}],
    ids=str,
)
def test_mahalanobis_dtw(params, rng, isa):
    X = ragged(rng, 4, 3, 9, 12)
    X[1][:, 2] = 7  # a singular covariance
    expected = [reference.mahalanobis_dtw(x, y, **params) for x, y in combinations(X, 2)]
    assert_allclose(mts.pdist(X, "mahalanobis_dtw", **params), expected, rtol=1e-11)  # through two inverses


@pytest.mark.parametrize("d", [1, 4])
def test_mahalanobis(d, rng, isa):
    def expected(x, y):
        delta = x.mean(axis=0) - y.mean(axis=0)
        inverses = [reference.inverse_covariance(np.atleast_2d(np.cov(z.T))) for z in (x, y)]
        return np.mean([np.sqrt(delta @ inverse @ delta) for inverse in inverses])

    X = [*ragged(rng, 10, d, 10, 20), rng.normal(size=(3, d))]
    assert_allclose(mts.pdist(X, "mahalanobis"), [expected(*pair) for pair in combinations(X, 2)], rtol=1e-11)


@pytest.mark.parametrize("window", [{}, {"window": 8}, {"max_slope": 2}], ids=str)
@pytest.mark.parametrize("lengths", [(40, 41), (36, 60)])
@pytest.mark.parametrize(("metric", "params"), RULES, ids=str)
def test_pruning_never_changes_the_neighbours(metric, params, lengths, window, rng, isa):
    X = [x.cumsum(axis=0) for x in ragged(rng, 130, 1 if metric in ("frechet", "msm") else 2, *lengths)]
    X[70] = X[30] = X[3]  # ties
    queries = X[:6]
    D = mts.cdist(queries, X[6:], metric, **params, **window)
    for k, count in [(1, 6), (4, 6), (2, 1)]:
        distances, positions = mts.neighbors(queries[:count], X[6:], metric, k=k, **params, **window)
        assert_array_equal(positions, np.argsort(D[:count], kind="stable")[:, :k])
        assert_array_equal(distances, np.sort(D[:count])[:, :k])


@pytest.mark.parametrize("d", [1, 17])
@pytest.mark.parametrize(
    ("metric", "params"),
    [("dtw", {}), ("dtw", {"window": 2}), ("dtw", {"max_slope": 2}), ("erp", {}), ("dtw_independent", {})],
    ids=str,
)
def test_a_few_long_series_among_many_short_change_no_distance(metric, params, d, rng, on_each_isa):
    X = [rng.normal(size=(n, d)) for n in rng.permutation([*rng.integers(17, 22, 19), 40, 41, 43, 150, 300])]
    for _ in on_each_isa():
        pairs = [mts.distance(x, y, metric, **params) for x, y in combinations(X, 2)]
        for n_jobs in 1, 3:
            assert_array_equal(mts.pdist(X, metric, n_jobs=n_jobs, **params), pairs)
            assert_array_equal(mts.cdist(X[:7], X, metric, n_jobs=n_jobs, **params), squareform(pairs)[:7])


@pytest.mark.parametrize("lengths", [[5] * 40, [6] * 19 + [4] * 19, [4] * 19 + [6] * 19], ids=["equal", "down", "up"])
@pytest.mark.parametrize(
    ("metric", "params"),
    [
        ("dtw", {}),
        ("dtw", {"window_type": "slantedband", "window": 2}),
        ("dtw_independent", {}),
        ("twe", {"nu": 1, "lmbda": 1}),
    ],
    ids=str,
)
def test_full_groups_of_neighbouring_series_land_in_their_places(metric, params, lengths, rng, on_each_isa):
    X = [rng.normal(size=(length, 2)) for length in lengths]
    expected = np.array([[mts.distance(x, y, metric, **params) for y in X] for x in X])
    for _ in on_each_isa():
        assert_allclose(mts.pdist(X, metric, **params), expected[np.triu_indices(len(X), 1)], rtol=RTOL)
        assert_allclose(mts.cdist(X[:3], X, metric, **params), expected[:3], rtol=RTOL)
        assert_allclose(mts.cdist(X, X[:3], metric, **params), expected[:, :3], rtol=RTOL)
