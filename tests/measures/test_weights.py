"""`weights=` for the channels."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import distance as scipy_distance

import mlmts_c as mts
from mlmts_c.measures import get_measure
from tests.gapped import kept, with_gaps

WEIGHTED = [name for name, info in mts.metrics().items() if "weights" in info.parameters]
LINEAR = {"euclidean", "manhattan", "chebyshev", "dtw_independent", "frechet", "msm"}
CORRELATIONS = {"pearson", "spearman", "kendall"}
W = np.array([4.0, 0.3, 1.0])


@pytest.fixture
def X(rng):
    return mts.as_collection(rng.normal(size=(7, 20, 3))).with_names(None, ["ax", "ay", "az"])


@pytest.mark.parametrize("metric", sorted(set(WEIGHTED) - CORRELATIONS))
def test_a_weight_multiplies_its_channels_term(metric, X):
    scaled = X.to_array() * (W if metric in LINEAR else np.sqrt(W))
    assert_allclose(mts.pdist(X, metric, weights=W), mts.pdist(scaled, metric), rtol=1e-12)


@pytest.mark.parametrize("metric", ["euclidean", "dtw_independent", "frechet", "manhattan", *sorted(CORRELATIONS)])
def test_sums_over_the_channels(metric, X):
    X[2][:, 0] = 1  # a constant channel
    each = [mts.pdist(X[:, :, [k]], metric) for k in range(3)]
    assert_allclose(mts.pdist(X, metric, weights=W), W @ each / (W.sum() if metric in CORRELATIONS else 1), rtol=1e-12)


@pytest.mark.parametrize("metric", WEIGHTED)
def test_names_positions_and_zeros(metric, X):
    expected = mts.pdist(X, metric, weights=W)
    for weights in {"ay": 0.3, "AX": 4}, {1: 0.3, "ax": 4}, pd.Series({"az": 1, "ay": 0.3, "ax": 4}):
        assert_array_equal(mts.pdist(X, metric, weights=weights), expected)
    assert_allclose(mts.pdist(X, metric, weights=[1, 0, 1]), mts.pdist(X[:, :, ::2], metric), rtol=1e-12)
    assert_array_equal(*(mts.cdist(Q, X, metric, weights={"ax": 4}) for Q in (X, X[:, :, ::-1])))
    assert_allclose(
        mts.pdist(X, metric, weights=[2, 0, 1], dtype="float32"), mts.pdist(X, metric, weights=[2, 0, 1]), 1e-4
    )
    assert "channel_order" not in get_measure(metric, weights=W).invariances


@pytest.mark.parametrize("p", [1, 2, 3.5])
def test_minkowski_equals_scipys(p, X):
    expected = scipy_distance.pdist(X.to_array().reshape(7, -1), "minkowski", p=p, w=np.tile(W, 20))
    assert_allclose(mts.pdist(X, "minkowski", p=p, weights=W), expected, rtol=1e-12)
    if p < 3:  # with no warping, DTW is the same
        assert_allclose(mts.pdist(X, window=0, cost=["manhattan", "sqeuclidean"][p - 1], weights=W), expected, 1e-12)


def test_erps_gap_value_stays_in_the_datas_unit(X):
    expected = mts.pdist(X.to_array()[:, :, ::2] * [2, 1], "erp", g=(2, 3))
    assert_allclose(mts.pdist(X, "erp", g=(1, 2, 3), weights=[4, 0, 1]), expected, rtol=1e-12)


@pytest.mark.parametrize("metric", ["dtw", "minkowski"])
def test_a_channel_of_weight_0_does_not_count_as_present(metric, X, rng):
    G = kept(with_gaps(X, rng))
    assert_array_equal(mts.pdist(G, metric, weights=[1, 0, 1]), mts.pdist(G[:, :, ::2], metric))


@pytest.mark.parametrize("metric", ["euclidean", "minkowski", "dtw", "dtw_independent", "soft_dtw"])
def test_centres_are_in_the_datas_unit(metric, X, tmp_path):
    factors = np.array([4, 1, 1] if metric in LINEAR else [2, 1, 1])
    model = mts.KMeans(2, metric=metric, metric_params={"weights": {"ax": 4}}, n_init=1, random_state=0).fit(X)
    plain = mts.KMeans(2, metric=metric, n_init=1, random_state=0).fit(X.to_array() * factors)
    assert_allclose(model.cluster_centers_ * factors, plain.cluster_centers_, atol=1e-12)
    mts.save(model, tmp_path / "model.mlmts")
    assert_allclose(mts.load(tmp_path / "model.mlmts").transform(X), plain.transform(X.to_array() * factors), 1e-12)


@pytest.mark.parametrize("metric", ["euclidean", "minkowski", "dtw", "pearson"])
def test_a_search_is_weighted(metric, X):
    recording = pd.DataFrame(X.values[20:], columns=X.channel_names)
    found = mts.cycles.search(X[0], recording, metric, weights={"ax": 4, "ay": 0.3})
    windows = np.lib.stride_tricks.sliding_window_view(X.values[20:], 20, axis=0).swapaxes(1, 2)
    assert_allclose(found.distances, mts.cdist([X[0]], windows, metric, weights=W).min(), rtol=1e-12)


@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        ([1, 2], "2 value.*3 channel"),
        ([1, -1, 1], "not -1"),
        ([1, np.nan, 1], "not nan"),
        ([0, 0, 0], "at least one channel"),
        ({"axx": 2}, "did you mean 'ax'"),
        ({"ax": 2, 0: 3}, "twice"),
        ({3: 2}, "from 0 to 2"),
        ("distance", "finite number"),
        ([1e305, 1, 1], "with these weights.*rescale"),
    ],
)
def test_bad_weights(weights, cause, X):
    with pytest.raises(ValueError, match=cause):
        mts.pdist(X, weights=weights)


def test_what_cannot_be_weighted(X):
    with pytest.raises(ValueError, match="no names; give it by position"):
        mts.pdist(X.to_array(), weights={"ax": 2})
    with pytest.raises(ValueError, match="takes no weights"):
        mts.pdist(X, cost="correlation", weights=W)


@pytest.mark.parametrize("params", [{"weights": [1, 0]}, {"weights": {0: 2}}, {"cost": "circular", "period": [9, 0]}])
def test_positions_are_refused_where_the_sets_order_their_channels_differently(params, rng):
    X = mts.as_collection(rng.normal(size=(3, 8, 2))).with_names(None, ["a", "b"])
    for function in mts.cdist, mts.neighbors:
        with pytest.raises(ValueError, match="given by position, but the two sets"):
            function(X[:, :, [1, 0]], X, **params)
    assert not mts.cdist(X, X, **params).diagonal().any()
