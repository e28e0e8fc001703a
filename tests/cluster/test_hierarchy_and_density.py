import numpy as np
import pytest
import sklearn.cluster
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score

import mlmts_c as mts


@pytest.mark.parametrize("linkage", ["average", "complete", "single", "ward"])
@pytest.mark.parametrize("cut", [{"n_clusters": 5}, {"n_clusters": None, "distance_threshold": 1.2}])
def test_agglomerative_equals_scikit_learn(rng, linkage, cut):
    X = rng.normal(size=(70, 3))
    expected = sklearn.cluster.AgglomerativeClustering(linkage=linkage, **cut).fit(X)
    for data, metric in [(X, "euclidean"), (pdist(X), "precomputed"), (squareform(pdist(X)), "precomputed")]:
        model = mts.AgglomerativeClustering(metric=metric, linkage=linkage, **cut).fit(data)
        assert adjusted_rand_score(model.labels_, expected.labels_) == 1
        assert model.n_clusters_ == expected.n_clusters_


def test_every_cut_has_its_number_of_clusters_despite_ties():
    model = mts.AgglomerativeClustering(metric="precomputed").fit(np.ones(21))
    assert [len(set(model.cut(k))) for k in range(1, 8)] == list(range(1, 8))


def test_ward_on_distances_whose_squares_overflow(rng):
    D, model = pdist(rng.normal(size=(20, 2))), mts.AgglomerativeClustering(metric="precomputed", linkage="ward")
    heights = model.fit(D).linkage_matrix_[:, 2]
    assert_allclose(model.fit(D * 1e200).linkage_matrix_[:, 2], heights * 1e200, rtol=1e-12)


def test_a_count_and_a_threshold_conflict():
    with pytest.raises(ValueError, match="not both"):
        mts.AgglomerativeClustering(2, distance_threshold=1).fit([[1], [2]])


def test_dbscan_equals_scikit_learn_across_blocks(rng):
    X = rng.normal(size=(1300, 2))
    X[100:110] = 9  # duplicates, whose distances of 0 a sparse matrix must not lose
    expected = sklearn.cluster.DBSCAN(0.12).fit(X)
    for data, metric in [(X, "euclidean"), (pdist(X), "precomputed")]:
        model = mts.DBSCAN(0.12, metric=metric).fit(data)
        assert_array_equal(model.labels_, expected.labels_)
        assert_array_equal(model.core_sample_indices_, expected.core_sample_indices_)


@pytest.mark.parametrize("eps", [0.002, 0.01, 0.03])
def test_dbscan_equals_scikit_learn_on_asymmetric_distances(rng, eps):
    D = rng.random((150, 150))
    np.fill_diagonal(D, 0)
    ours, theirs = (
        kind(eps, min_samples=3, metric="precomputed").fit(D) for kind in (mts.DBSCAN, sklearn.cluster.DBSCAN)
    )
    assert_array_equal(ours.labels_, theirs.labels_)
    assert_array_equal(ours.core_sample_indices_, theirs.core_sample_indices_)


def test_the_default_radius_leaves_only_the_outlier_as_noise(shapes, rng):
    X, kinds = shapes(59, ragged=True)
    model = mts.DBSCAN().fit([*X, rng.normal(size=(30, 2))])
    assert len(model.core_sample_indices_) >= 45
    assert np.array_equal(mts.DBSCAN(model.eps_).fit_predict(X), model.labels_[:-1])
    assert model.labels_[-1] == -1
    assert adjusted_rand_score(kinds, model.labels_[:-1]) == 1


@pytest.mark.parametrize(("apart", "expected"), [(10, [0, 1, 2]), (1.3, [0, 1, -1])])
def test_the_default_radius_takes_in_a_loose_group_unless_others_would_merge(rng, apart, expected):
    groups = np.repeat([0, 1, 2], [25, 25, 10])
    X = rng.normal(size=(60, 400)) * np.array([1, 1, 2])[groups, None] + np.array([0, apart, 50])[groups, None]
    assert np.array_equal(mts.DBSCAN(metric="euclidean").fit_predict(X), np.array(expected)[groups])


def test_the_default_radius_does_not_grow_for_one_outlier(rng):
    X = rng.normal(size=(40, 400))
    X[5] *= 2
    assert np.flatnonzero(mts.DBSCAN(metric="euclidean").fit_predict(X)).tolist() == [5]


def test_dbscan_finds_the_same_with_kept_distances_as_in_two_passes(rng, small_blocks, monkeypatch):
    X = rng.normal(size=(33, 9)) + 4 * (np.arange(33) % 3)[:, None]
    kept = mts.DBSCAN().fit(X)
    monkeypatch.setattr("mlmts_c.cluster.dbscan.KEPT_SERIES", 0)
    twice = mts.DBSCAN().fit(X)
    assert kept.eps_ == twice.eps_ and kept.labels_.tolist() == twice.labels_.tolist() and kept.labels_.max() == 2
