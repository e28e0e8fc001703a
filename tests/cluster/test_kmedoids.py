import json
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist, squareform
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

import mlmts_c as mts
from mlmts_c._kernels.clustering import pam
from mlmts_r_compat.values import Dist
from tests.cluster import pam_problems, references


def from_matrix(D, k, **options):
    return mts.KMedoids(k, metric="precomputed", **options).fit(D)


@pytest.mark.parametrize("form", [np.asarray, squareform])
def test_equals_r_also_on_ties(isa, form):
    answers = json.loads(pam_problems.RECORDING.read_text())
    assert len(answers) >= 100
    for seed, answer in answers.items():
        D, k = pam_problems.problem(int(seed))
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model = from_matrix(form(D), k)
        assert {"medoids": model.medoid_indices_.tolist(), "labels": model.labels_.tolist()} == answer, seed


@pytest.mark.parametrize("k", [1, 2, 6])
def test_equals_the_definition_on_an_asymmetric_matrix(rng, isa, k):
    D = rng.random((40, 40)) * (1 - np.eye(40))
    model = from_matrix(D, k)
    assert sorted(model.medoid_indices_) == references.pam(D, k)
    assert model.inertia_ == pytest.approx(D[:, model.medoid_indices_].min(axis=1).sum())


def test_a_far_outlier_does_not_drown_the_other_distances(rng):
    D = squareform(pdist(rng.normal(size=(60, 4))))
    D[0, 1:] = D[1:, 0] = 1e18
    model = from_matrix(D, 4)
    swaps = ([*np.delete(model.medoid_indices_, i), c] for i in range(4) for c in range(60))
    assert min(D[:, medoids].min(axis=1).sum() for medoids in swaps) == pytest.approx(model.inertia_, rel=1e-14)


@pytest.mark.parametrize("scale", [1e-100, 1e100])
def test_scale_does_not_matter(rng, scale):
    D = pdist(rng.normal(size=(80, 3)))
    assert_array_equal(from_matrix(D * scale, 4).medoid_indices_, from_matrix(D, 4).medoid_indices_)


def test_all_forms_of_input_agree(shapes):
    X, kinds = shapes(ragged=True)
    D, model = mts.pdist(X), mts.KMedoids(3).fit(X)
    assert_array_equal(model.labels_, kinds)
    for centre, i in zip(model.cluster_centers_, model.medoid_indices_, strict=True):
        assert_array_equal(centre, X[i])
    for given in (D, D.tolist(), Dist(D, len(X)), np.asfortranarray(squareform(D))):
        other = from_matrix(given, 3)
        assert_array_equal(other.medoid_indices_, model.medoid_indices_)
        assert_allclose(other.transform(given), model.transform(X))
    assert_array_equal(other.predict(mts.cdist(X[:4], X)), kinds[:4])


def test_predict_settles_ties_as_fit_does():
    D, k = pam_problems.problem(4)
    model = from_matrix(D, k)
    assert_array_equal(model.predict(squareform(D)), model.labels_)


@pytest.mark.parametrize("precomputed", [False, True])
def test_clara_comes_close_to_pam(rng, precomputed):
    X = rng.normal(size=(900, 5)) + 4 * rng.integers(0, 4, (900, 1))
    data, metric = (pdist(X), "precomputed") if precomputed else (X, "euclidean")
    exact = mts.KMedoids(4, metric=metric).fit(data)
    sampled = mts.KMedoids(4, metric=metric, method="clara", sample_size=200, random_state=0).fit(data)
    assert exact.inertia_ < sampled.inertia_ < 1.05 * exact.inertia_
    assert adjusted_rand_score(exact.labels_, sampled.labels_) > 0.98
    assert sampled.score(data) == pytest.approx(-sampled.inertia_)


def test_a_matrix_beyond_memory_is_refused_and_clara_does_without(rng):
    X = rng.normal(size=(600_000, 1)) + 20 * (np.arange(600_000) % 2)[:, None]
    with pytest.raises(MemoryError, match="clara"):
        mts.KMedoids(2, metric="euclidean").fit(X)
    model = mts.KMedoids(2, metric="euclidean", method="clara", n_init=1, random_state=0).fit(X)
    assert_array_equal(model.labels_, np.arange(600_000) % 2)


@pytest.mark.parametrize(
    ("D", "message"),
    [
        ([1, 2], "condensed vector"),
        (np.ones((2, 3)), "square"),
        ([1, np.nan, 2], r"NaN.*\(1,\)"),
        ([[0, np.inf], [1, 0]], r"infinity.*\(0, 1\)"),
        ([1, -1, 2], "Negative"),
        ([[1, 0.2], [0.2, 1]], "not similarities"),
    ],
)
def test_unusable_matrices_are_refused(D, message):
    with pytest.raises(ValueError, match=message):
        from_matrix(D, 2)


def test_ctrl_c_stops_a_long_search(ctrl_c):
    ties = np.ones(3000 * 2999 // 2)
    with ctrl_c():
        pam(ties, 3000, 1000)
    assert pam(np.array([1.0, 2, 1]), 3, 1)[0] == [1]
