"""The haversine and the circular cost."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics.pairwise import haversine_distances

import mlmts_c as mts
from tests.gapped import kept

RADIUS = 6371.0088


def warped(costs, **params):
    return mts.align(costs, metric="precomputed", **params)


def great_circles(x, y):
    return RADIUS * haversine_distances(np.radians(x), np.radians(y))


def tracks(rng, n, spread):
    """Around a point on the date line."""
    X = [(40, 180) + spread * rng.uniform(-1, 1, (rng.integers(9, 14), 2)) * (0.5, 1) for _ in range(n)]
    return [np.column_stack([x[:, 0].clip(-90, 90), (x[:, 1] + 180) % 360 - 180]) for x in X]


@pytest.mark.parametrize("spread", [0.01, 2, 180])
@pytest.mark.parametrize("pattern", ["symmetric1", "symmetric2", "asymmetric"])
def test_haversine_against_scikit_learn(pattern, spread, rng, isa):
    X, params = tracks(rng, 18, spread), {"step_pattern": pattern}
    expected = [warped(great_circles(X[0], y), **params).distance for y in X[1:]]
    found = mts.cdist(X[:1], X[1:], cost="haversine", **params)[0]
    assert_allclose(found, expected, rtol=1e-12, atol=1e-10)  # a coordinate is rounded at about a nanometre
    pair = mts.align(X[0], X[5], cost="haversine", **params)
    assert pair.distance == found[4]
    assert_array_equal(pair.path, warped(great_circles(X[0], X[5]), **params).path)


def test_known_distances(isa):
    def apart(p, q, **params):
        return mts.distance([p], [q], cost="haversine", layout="channels_last", **params)

    assert apart((51.5074, -0.1278), (48.8566, 2.3522)) == pytest.approx(343.56, abs=0.01)  # London and Paris
    assert apart((10, 20), (-10, -160)) == pytest.approx(np.pi * RADIUS, rel=1e-7)
    assert apart((0, 0), (np.pi / 2, 1), period=2 * np.pi) == pytest.approx(np.pi * RADIUS / 2, rel=1e-14)
    assert apart((30, 180), (30, -180)) == apart((30, 350), (30, -10)) == 0


@pytest.mark.parametrize("names", [("lon", "lat"), ("GPS_Longitude", "GPS_Latitude"), ("startLng", "LAT (deg)")])
def test_names_tell_the_latitude(names, rng):
    X = tracks(rng, 3, 2)
    frames = [pd.DataFrame(x[:, ::-1], columns=names) for x in X]
    assert_array_equal(mts.pdist(frames, cost="haversine"), mts.pdist(X, cost="haversine"))
    assert mts.distance(*frames[:2], cost="haversine") == mts.distance(*X[:2], cost="haversine")
    assert mts.cycles.search(frames[0][2:7], frames[0], cost="haversine").bounds.tolist() == [[2, 7]]
    with pytest.raises(ValueError, match="other order"):
        mts.cdist(frames, X, cost="haversine")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda x: x[:, ::-1], "series 0 has the value .* latitude lies from -90 to 90; .*latitude before"),
        (lambda x: x + np.array([0, 600]), "longitude lies from -180 to 360"),
        (np.radians, "may be radians; give .* period"),
        (lambda x: x[:, [0, 1, 1]], "two channels"),
        (lambda x: pd.DataFrame(x, columns=["x", "y"]), "do not tell the latitude"),
        (lambda x: pd.DataFrame(x, columns=["lat", "latitude"]), "do not tell the latitude"),
    ],
)
def test_what_is_no_track(change, cause, rng):
    with pytest.raises(ValueError, match=cause):
        mts.pdist([change(x) for x in tracks(rng, 2, 2)], cost="haversine")


def test_a_fix_without_one_coordinate_is_missing(rng, isa):
    x, y = (track[:9] for track in tracks(rng, 2, 2))
    expected = np.delete(great_circles(x, y).diagonal(), [2, 5]).sum() * 18 / 16
    x[2, 0] = y[5, 1] = np.nan
    for others in [y], [y] * 20:
        assert_allclose(mts.cdist(kept([x]), kept(others), cost="haversine", window=0), expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("period", "periods"), [(360, (360, 360)), ((24, 0), (24, 0)), ({1: 2 * np.pi}, (0, 2 * np.pi))]
)
def test_circular_against_the_formula(period, periods, rng, isa):
    x, y = rng.uniform(-400, 400, (2, 12, 2))
    squares = [
        (np.sin(np.pi * delta / P) * P / np.pi if P else delta) ** 2
        for delta, P in zip(np.moveaxis(x[:, None] - y, 2, 0), periods, strict=True)
    ]
    params = {"cost": "circular", "period": period}
    assert_allclose(mts.distance(x, y, **params) ** 2, warped(sum(squares)).distance, rtol=1e-11)
    assert_allclose(mts.distance(x, y, dtype="float32", **params), mts.distance(x, y, **params), rtol=1e-4)
    weighted = mts.distance(x, y, weights=[3, 1], **params)
    assert_allclose(weighted**2, warped(3 * squares[0] + squares[1]).distance, rtol=1e-11)
    each = sum(warped(costs).distance ** 0.5 for costs in squares)
    assert_allclose(mts.distance(x, y, "dtw_independent", **params), each, rtol=1e-11)


def test_averages_do_not_jump_where_a_turn_ends():
    headings = [[350, 80, 170], [20, 100, 190]]
    assert_allclose(mts.prototype(headings, cost="circular", period=360).ravel(), [5, 90, 180], rtol=1e-12)
    X = [[[0, 178], [0, 100]], [[0, -176], [0, 102]]]
    assert_allclose(mts.prototype(X, cost="haversine"), [[0, -179], [0, 101]], atol=1e-11)
    frames = [pd.DataFrame(np.array(x)[:, ::-1], columns=["lon", "lat"], dtype=float) for x in X]
    model = mts.KMeans(1, metric_params={"cost": "haversine"}, n_init=1).fit(frames)
    assert_allclose(model.cluster_centers_[0], [[-179, 0], [101, 0]], atol=1e-11)


@pytest.mark.parametrize(
    ("metric", "params", "cause"),
    [
        ("dtw", {"cost": "circular"}, "unit of the angles"),
        ("dtw", {"cost": "circular", "period": 0}, "period must be"),
        ("dtw", {"period": 360}, "period applies only"),
        ("dtw", {"cost": "haversine", "weights": [1, 2]}, "no weights"),
        ("dtw_independent", {"cost": "haversine"}, "needs 'dtw'"),
    ],
)
def test_bad_parameters(metric, params, cause):
    with pytest.raises(ValueError, match=cause):
        mts.measures.get_measure(metric, **params)
