import tracemalloc

import numpy as np
import pytest
import sklearn.metrics
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist, squareform

import mlmts_c as mts
from tests.cluster import references


@pytest.mark.parametrize("n", [5, 83, 1101])
def test_indices_equal_their_references(rng, isa, n):
    X, labels = rng.normal(size=(n, 3)), np.array(["a", "b", "c"])[np.arange(n) % 3]
    labels[0] = "alone"
    D = squareform(pdist(X))
    expected = sklearn.metrics.silhouette_samples(D, labels, metric="precomputed")
    for data, metric in [(X, "euclidean"), (D, "precomputed"), (pdist(X), "precomputed")]:
        assert_allclose(mts.silhouette_samples(data, labels, metric), expected, atol=1e-13)
        assert mts.silhouette_score(data, labels, metric) == pytest.approx(expected.mean(), abs=1e-13)
        assert mts.dunn_index(data, labels, metric) == pytest.approx(references.dunn(D, labels), rel=1e-13)


def test_under_an_asymmetric_metric_each_series_is_the_query(rng):
    def metric(x, y):
        return abs(2 * x.sum() - y.sum())

    X, labels = rng.normal(size=(20, 3)), np.arange(20) % 3
    D = mts.cdist(X, X, metric) * (1 - np.eye(20))
    expected = sklearn.metrics.silhouette_samples(D, labels, metric="precomputed")
    assert_allclose(mts.silhouette_samples(X, labels, metric), expected, atol=1e-14)


def test_silhouettes_hold_no_matrix(rng):
    X = rng.normal(size=(7000, 2))
    tracemalloc.start()
    mts.silhouette_score(X, X[:, 0] > 0, "euclidean")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 7000**2 * 8 / 8


def test_duplicates_give_limits_and_no_nan():
    same, two = np.ones((4, 3)), np.repeat([[0], [1]], 2, axis=0)
    assert (mts.silhouette_score(same, [0, 0, 1, 1]), mts.dunn_index(same, [0, 0, 1, 1])) == (0, 0)
    assert (mts.silhouette_score(two, [0, 0, 1, 1]), mts.dunn_index(two, [0, 0, 1, 1])) == (1, np.inf)


@pytest.mark.parametrize(("labels", "message"), [([1, 1, 1], "at least 2 clusters"), ([0, 1], "each of the 3 series")])
def test_unusable_labels_are_refused(labels, message):
    with pytest.raises(ValueError, match=message):
        mts.silhouette_score(np.eye(3), labels)


def test_matching_is_optimal_where_greedy_is_not():
    table = mts.matched_confusion(["a"] * 9 + ["b"] * 4, [0] * 5 + [1] * 4 + [0] * 4)
    assert (list(table.index), list(table.columns)) == (["a", "b"], [1, 0])
    assert_array_equal(table, [[4, 5], [0, 4]])


def test_noise_and_the_unmatched_come_last():
    assert list(mts.matched_confusion(list("aaaaabb"), [-1, -1, -1, 2, 2, 1, 1]).columns) == [2, 1, -1]
    assert list(mts.matched_confusion(list("abbcc"), [0, 0, 0, 1, 1]).index) == ["b", "c", "a"]


@pytest.mark.parametrize("method", ["kmedoids", "complete"])
def test_scan_equals_the_separate_calls(shapes, method):
    X, kinds = shapes()
    table = mts.scan_clusters(X, [2, 3, 4], ["sbd", ("dtw", {"window": 2})], method=method, y=kinds)
    assert list(table.metric) == ["sbd"] * 3 + ["dtw(window=2)"] * 3
    for row in table[3:].itertuples():
        model = mts.KMedoids() if method == "kmedoids" else mts.AgglomerativeClustering(linkage=method)
        labels = model.set_params(n_clusters=row.n_clusters, metric_params={"window": 2}).fit_predict(X)
        assert row.silhouette == pytest.approx(mts.silhouette_score(X, labels, window=2))
        assert row.dunn == mts.dunn_index(X, labels, window=2)
        assert (row.ari, row.smallest) == (sklearn.metrics.adjusted_rand_score(kinds, labels), min(np.bincount(labels)))
    assert table.n_clusters[table.silhouette.idxmax()] == 3


def test_scan_computes_each_distance_once_and_checks_all_metrics_first(rng):
    calls = []

    def counted(x, y):
        calls.append(1)
        return np.abs(x - y).sum()

    X = rng.normal(size=(10, 4))
    with pytest.raises(ValueError, match="unknown metric"):
        mts.scan_clusters(X, metrics=[counted, "dwt2"])
    assert list(mts.scan_clusters(X, metrics=counted).n_clusters) == list(range(2, 9))
    assert len(calls) == 100
