"""Soft-DTW barycenters."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

import mlmts_c as mts

KINDS = np.arange(18) % 3


@pytest.fixture
def bumps(rng):
    def bump(kind):
        t = np.linspace(-1, 1, rng.integers(28, 32)) + rng.uniform(-0.3, 0.3)
        return np.exp(-20 * t[:, None] ** 2) * [(1, 1), (1, -1), (-1, 1)][kind] + rng.normal(0, 0.02, (len(t), 2))

    return [bump(kind) for kind in KINDS]


@pytest.mark.parametrize("window", [None, 4])
def test_the_barycenter_is_a_minimum_of_soft_dtw(window, bumps):
    X, options = bumps[::3], {"gamma": 0.1, "window": window}

    def total_and_slope(centre):
        values, gradients = mts.soft_dtw_gradient([centre], X, batch=True, **options)
        return values.sum(), np.linalg.norm(gradients.sum(axis=0))

    total, slope = total_and_slope(mts.prototype(X, "soft", tol=1e-12, **options))
    others = [total_and_slope(centre) for centre in (*X, mts.prototype(X, "dba"), mts.prototype(X, "mean"))]
    assert total < min(total for total, _ in others)
    assert slope < 1e-3 * min(slope for _, slope in others)


def test_equal_to_the_barycenter_of_tslearn_0_11():
    X = np.sin(np.arange(6) + np.array([[0], [0.5], [1.2]]))
    expected = [0.595535, 0.6924362, 0.3919531, -0.3191387, -0.6872692, -0.6633803]
    assert_allclose(mts.prototype(X, "soft", init=X.mean(axis=0), gamma=1, tol=0).ravel(), expected, atol=1e-6)


def test_a_search_that_is_cut_short_warns(bumps):
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        mts.prototype(bumps, metric="soft_dtw", max_iter=2)


def test_copies_of_a_series_are_their_own_centre(bumps):
    model = mts.KMeans(2, metric="soft_dtw", n_init=1, random_state=0).fit([bumps[0], bumps[0], *bumps[1::3]])
    assert_array_equal(model.cluster_centers_[0], bumps[0])


@pytest.mark.parametrize("estimator", [mts.KMeans, mts.MiniBatchKMeans])
def test_clusters_in_any_unit_and_on_any_threads(estimator, bumps):
    def fitted(scale, n_jobs=1):
        model = estimator(3, metric="soft_dtw", n_init=1, random_state=0, n_jobs=n_jobs)
        return model.fit([x * scale for x in bumps])

    model = fitted(1)
    assert adjusted_rand_score(KINDS, model.labels_) == 1
    divergences = mts.cdist(list(model.cluster_centers_), bumps, "soft_dtw").T
    assert_allclose(model.transform(bumps), divergences, rtol=1e-12)
    assert model.inertia_ == pytest.approx(divergences.min(axis=1).sum(), rel=1e-12)
    assert fitted(1, n_jobs=3).inertia_ == model.inertia_
    for scale in (2.0**-300, 2.0**300):
        assert fitted(scale).inertia_ / scale**2 == pytest.approx(model.inertia_, rel=1e-9)
