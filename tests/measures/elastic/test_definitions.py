"""Worked examples, the peers that define a distance alike, and the errors."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import mlmts_c as mts
import mlmts_r_compat as r
from tests.archive import real_dataset

A = np.array([(0, 1), (1, 3), (3, 4), (2, 0)])
B = np.array([(1, 0), (0, 1), (2, 4), (5, 2)])


@pytest.mark.parametrize(
    ("metric", "params", "expected"),
    [
        ("euclidean", {}, 6.4641016),
        ("dtw_independent", {"cost": "euclidean"}, 10),
        ("dtw", {"cost": "euclidean"}, 7.4339784),
        ("mahalanobis", {}, 0.424422),
        ("mahalanobis_dtw", {}, 6.1566472),
        ("mahalanobis_dtw", {"step_pattern": "symmetric2"}, 10.62281),
        ("mahalanobis_dtw", {"M": np.eye(2)}, 18),
    ],
)
def test_native_examples(metric, params, expected):
    assert mts.distance(A, B, metric, **params) == pytest.approx(expected, abs=5e-7)


@pytest.mark.filterwarnings("ignore::mlmts_r_compat.RDefectWarning")
@pytest.mark.parametrize(
    ("function", "arguments", "expected"),
    [
        ("dis_frechet", {}, 5),
        ("dis_dtw_1", {}, 14),
        ("dis_dtw_2", {}, 11.6766191),
        ("dis_dtw_2", {"normalization": True}, 1.4595774),
        ("dis_dtw_2", {"step.pattern": "asymmetric"}, 6.0197648),
        ("dis_mahalanobis_dtw", {"M": np.eye(2)}, 95.2083333),
        ("dis_mahalanobis_dtw", {"step_pattern": "symmetric1"}, 70.75),
    ],
)
def test_r_examples(function, arguments, expected):
    assert getattr(r, function)([A, B], **arguments)[0] == pytest.approx(expected, abs=5e-8)


def test_only_r_drops_a_tiny_channel():
    shifted, tiny = B + np.array([0, 10]), np.array([1, 1e-6])
    assert mts.distance(A, shifted, "mahalanobis") == pytest.approx(5.8833028)
    assert mts.distance(A * tiny, shifted * tiny, "mahalanobis") == pytest.approx(5.8833028)
    assert r.dis_mahalanobis([A * tiny, shifted * tiny])[0] == pytest.approx(0.3093767)


@pytest.mark.parametrize("lengths", [(30, 30), (19, 33)])
def test_dtw_equals_tslearn(lengths, rng):
    from tslearn import metrics

    x, y = (rng.normal(size=(n, 3)) for n in lengths)
    assert mts.distance(x, y) == pytest.approx(metrics.dtw(x, y), rel=1e-12)
    assert mts.distance(x, y, window=2) == pytest.approx(metrics.dtw(x, y, sakoe_chiba_radius=2), rel=1e-12)
    assert mts.distance(x[:, 0], y[:, 0], "frechet") == pytest.approx(metrics.frechet(x[:, 0], y[:, 0]), rel=1e-12)
    if len(x) == len(y):
        assert mts.distance(x, y, max_slope=2) == pytest.approx(metrics.dtw(x, y, itakura_max_slope=2), rel=1e-12)
        assert mts.distance(x, y, "lcss", epsilon=1) == pytest.approx(1 - metrics.lcss(x, y), rel=1e-12)
    else:
        assert mts.distance(x, y, max_slope=2) != pytest.approx(metrics.dtw(x, y, itakura_max_slope=2))


AS_IN_AEON = {
    "dtw": {},
    "wdtw": {},
    "adtw": {"warp_penalty": 0.7},
    "lcss": {"epsilon": 1.0},
    "edr": {"epsilon": 1.0},
    "erp": {"g": 0.3},
    "msm": {"c": 0.5},
    "twe": {"nu": 0.01, "lmbda": 0.5},
}


@pytest.mark.parametrize("metric", AS_IN_AEON)
def test_equal_to_aeon(metric, rng):
    from aeon.distances import distance

    for length in (25,) if metric == "lcss" else (25, 17):
        x, y, params = rng.normal(size=(25, 3)), rng.normal(size=(length, 3)), AS_IN_AEON[metric]
        found = mts.distance(x, y, metric, **params) ** (2 if "dtw" in metric else 1)
        assert found == pytest.approx(distance(x.T.copy(), y.T.copy(), metric, **params), rel=1e-12)


def test_aeons_window_is_the_same_for_equal_lengths_only(rng):
    from aeon.distances import dtw_distance

    def agree(length):
        pairs = [(rng.normal(size=20), rng.normal(size=length)) for _ in range(10)]
        return all(np.isclose(mts.distance(x, y, window=3) ** 2, dtw_distance(x, y, window=0.15)) for x, y in pairs)

    assert agree(20) and not agree(14)


@pytest.mark.parametrize(("function", "accuracy"), [("dis_dtw_1", 0.95), ("dis_eucl", 0.6)])
def test_the_papers_accuracy_on_basic_motions(function, accuracy):
    (train, known), (test, truth) = (real_dataset("BasicMotions", split) for split in ("train", "test"))
    D = r.as_matrix(getattr(r, function)([*train, *test]))
    assert np.mean(known[D[40:, :40].argmin(axis=1)] == truth) == accuracy


def test_a_band_without_a_path_names_the_smallest_that_works():
    with pytest.raises(ValueError, match=r"series 0 and series 1.*smallest band that works for them is 10"):
        r.dis_dtw_2([np.zeros((10, 1)), np.ones((20, 1))], window_type="sa", window_size=2)


def test_a_narrow_band_on_a_long_series_never_builds_the_table():
    x = np.sin(np.arange(2_000_000) / 50)  # the full table would take hours
    assert mts.distance(x, np.roll(x, 3), window=20) < mts.distance(x, np.roll(x, 3), window=0) / 10


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"window": 0.1}, "radius in samples"),
        ({"window": -1}, "at least 0"),
        ({"max_slope": 0.5}, "max_slope"),
        ({"normalize": True}, "'symmetric1' has none"),
        ({"step_pattern": "symmetric2", "open_begin": True}, "open_begin needs"),
        ({"step_pattern": "symetric2"}, "did you mean 'symmetric2'"),
        ({"window_type": "sakoechiba"}, "takes a window"),
        ({"cost": "cosine"}, "series 0 is zero at time 0"),
    ],
)
def test_bad_parameters(params, message):
    with pytest.raises(ValueError, match=message):
        mts.distance([0, 1], [1, 2], **params)


def test_r_arguments_that_would_be_ignored():
    with pytest.raises(TypeError, match="windw_size"):
        r.dis_dtw_1([A, B], windw_size=3)
    with pytest.raises(ValueError, match="window_type"):
        r.dis_dtw_1([A, B], window_type="s", window_size=3)
    with pytest.warns(r.RDefectWarning, match="ignores window_size"):
        assert_allclose(r.dis_dtw_1([A, B], window_size=0), 14)
    with pytest.warns(r.RDefectWarning, match="ignores M") as caught:
        r.dis_mahalanobis_dtw([A, B], M=np.eye(2))
    assert caught[0].filename == __file__


def test_wdtw_refuses_weights_that_would_underflow(rng):
    x, y = rng.normal(size=(2, 20_000))
    assert mts.distance(x, y, "wdtw", window=1) > 0
    with pytest.raises(ValueError, match="use g below"):
        mts.distance(x * 1e-60, y * 1e-60, "wdtw", window=1)


def test_mahalanobis_dtw_is_symmetric_to_the_last_bit(rng):
    X = rng.normal(size=(6, 12, 3))
    D = mts.cdist(X, X, "mahalanobis_dtw")
    assert np.array_equal(D, D.T)
