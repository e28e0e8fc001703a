"""Classification, outlier detection, forecasting and scaling."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mlmts_c as mts
from mlmts_c.scaling import classical_scaling

TABLE = "Classification, outliers and forecasting"


def splits(name):
    (X, y), (Z, truth) = (mts.load_dataset(name, split=split) for split in ("train", "test"))
    return np.asarray(X), y, np.asarray(Z), truth


def peer_searches(X, y):
    """For each peer, a function from the test series to their nearest training series."""
    from aeon.classification.distance_based import KNeighborsTimeSeriesClassifier as Aeon
    from tslearn.neighbors import KNeighborsTimeSeriesClassifier as Tslearn

    aeon = Aeon(distance="dtw").fit(np.ascontiguousarray(X.transpose(0, 2, 1)), y)
    tslearn = Tslearn(1, metric="dtw").fit(X, y)
    return {
        "aeon": lambda Z: aeon.kneighbors(np.ascontiguousarray(Z.transpose(0, 2, 1)), return_distance=False),
        "tslearn": lambda Z: tslearn.kneighbors(Z, return_distance=False),
    }


@pytest.mark.parametrize(("name", "queries"), [("Epilepsy", 138), ("PenDigits", 20)])
def test_nearest_neighbour(race, name, queries):
    X, y, Z, _ = splits(name)
    Z, model, found = Z[:queries], mts.KNeighborsClassifier().fit(X, y), {}
    peers = {
        peer: lambda peer=peer, search=search: found.update({peer: search(Z)})
        for peer, search in peer_searches(X, y).items()
    }
    race(TABLE, f"1-NN DTW, {name}, {len(Z)} against {len(X):,}", lambda: model.predict(Z), peers)
    for positions in found.values():
        assert_array_equal(model.kneighbors(Z, return_distance=False), positions)


def test_all_of_pendigits(race):
    X, y, Z, truth = splits("PenDigits")
    model = mts.KNeighborsClassifier().fit(X, y)
    tracemalloc.start()
    accuracy = model.score(Z, truth)
    peak, full = tracemalloc.get_traced_memory()[1] / 1e6, 8e-6 * len(X) * len(Z)
    tracemalloc.stop()
    assert peak < full / 10
    note = f"accuracy {accuracy:.3f}; {peak:.0f} MB, where the matrix has {full:.0f}"
    race(TABLE, "1-NN DTW, PenDigits, 3,498 against 7,494", lambda: model.predict(Z), {}, note=lambda _: note)


def test_f4(race):
    X, y, Z, truth = splits("Libras")
    model = mts.F4Classifier(random_state=0)
    race(
        TABLE,
        "F4Classifier, Libras, fit and predict",
        lambda: model.fit(X, y).predict(Z),
        {},
        note=lambda _: f"accuracy {model.score(Z, truth):.3f}",
    )


def test_depths(race):
    X = mts.load_dataset("SyntheticData2")[0]
    race(TABLE, "QCDOutlierDetector, 65 series of 400 x 2", lambda: mts.QCDOutlierDetector().fit(X), {})


@pytest.mark.parametrize(("n", "length", "d", "lag"), [(1, 2500, 4, 5), (200, 100, 3, 2), (1, 18000, 60, 2)])
def test_forecast(race, rng, n, length, d, lag):
    from statsmodels.tsa.api import VAR

    X, model = rng.standard_normal((n, length, d)), mts.Forecaster(max_lag=lag, horizon=10)

    def statsmodels():
        return [VAR(x).fit(lag).forecast(x[-lag:], 10) for x in X]

    assert_allclose(model.fit(X).predict(), statsmodels(), atol=1e-10)
    case = f"Forecaster, {n:,} series of {length:,} x {d}, lag {lag}"
    race(TABLE, case, lambda: model.fit(X).predict(), {"statsmodels": statsmodels})


def test_scaling(race, rng):
    from scipy.spatial.distance import squareform
    from sklearn.manifold import ClassicalMDS

    D = squareform(mts.pdist(rng.standard_normal((1500, 20, 2)).cumsum(axis=1)))
    peers = {"scikit-learn": lambda: ClassicalMDS(metric="precomputed").fit_transform(D)}
    race(TABLE, "Classical scaling, 1,500 series", lambda: classical_scaling(D), peers)
