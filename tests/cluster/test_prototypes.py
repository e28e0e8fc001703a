import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mlmts_c as mts


def test_the_mean_resamples_to_the_median_length():
    assert_array_equal(mts.prototype([[0, 6], [0, 0, 3], [3, 3, 3, 3]], "mean").ravel(), [1, 2, 4])
    assert_array_equal(mts.prototype([[0, 2], [0, 6]], "mean", length=3).ravel(), [0, 2, 4])


@pytest.mark.parametrize("metric", ["dtw", "frechet", lambda x, y: abs(2 * x.std() - y.std())])
def test_the_medoid_has_the_least_sum_of_distances(shapes, metric):
    X = shapes(14, ragged=True)[0]
    sums = (mts.cdist(X, X, metric) * (1 - np.eye(14))).sum(axis=0)
    assert_array_equal(mts.prototype(X, "medoid", metric), X[sums.argmin()])


def test_dba_follows_the_alignments(rng):
    X, centre = [rng.normal(size=(n, 2)) for n in (9, 12, 15, 11)], rng.normal(size=(10, 2))
    ours = mts.prototype(X, "dba", init=centre, max_iter=3, window=3)
    for _ in range(3):
        matched = [(i, x[j]) for x in X for i, j in mts.align(centre, x, window=3).path]
        centre = np.array([np.mean([point for i, point in matched if i == t], axis=0) for t in range(10)])
    assert_allclose(ours, centre, atol=1e-14)


@pytest.mark.parametrize(("method", "metric"), [("dba", "dtw"), ("shape", "sbd")])
def test_an_average_is_nearer_than_the_mean_and_the_medoid(shapes, method, metric):
    X = shapes(60, ragged=True)[0][::3]
    centres = [mts.prototype(X, name, metric) for name in (method, "mean", "medoid")]
    assert np.square(mts.cdist(X, centres, metric)).sum(axis=0).argmin() == 0
    assert_array_equal(mts.prototype(X, metric=metric), centres[0])


@pytest.mark.parametrize("method", ["mean", "medoid", "dba"])
def test_one_series_is_its_own_prototype(method):
    x = np.array([[1.0], [1], [4]])
    result = mts.prototype([x], method)
    assert_array_equal(result, x)
    assert not np.shares_memory(result, x)


def test_options_that_do_not_apply_are_refused():
    with pytest.raises(ValueError, match="length does not apply"):
        mts.prototype([[1, 2]], "medoid", length=5)
    with pytest.raises(ValueError, match="no 'dba' average"):
        mts.prototype([[1, 2]], "dba", "euclidean")
