"""Clustering, averaging and validity."""

import aeon.clustering
import aeon.clustering.averaging
import aeon.distances
import kmedoids
import numpy as np
import pytest
import sklearn.cluster
import sklearn.metrics
import tslearn.barycenters
import tslearn.clustering
from scipy.spatial.distance import squareform

import mlmts_c as mts

TABLE = "Clustering"
ITERATIONS = 3
DBA_STEPS = 30  # at most; tslearn 0.11 takes this many whatever its max_iter_barycenter


@pytest.fixture(scope="module")
def ering():
    return np.asarray(mts.load_dataset("ERing")[0])


def channels_first(X):
    return np.ascontiguousarray(X.transpose(0, 2, 1))


def walks(*shape):
    return np.random.default_rng(0).normal(size=shape).cumsum(axis=1)


def test_dtw_kmeans(race, ering):
    start, flipped = ering[::50], channels_first(ering)
    options = {"n_clusters": 6, "n_init": 1, "max_iter": ITERATIONS, "tol": 0}
    ours = mts.KMeans(init=start, dba_steps=DBA_STEPS, **options)
    of_tslearn = tslearn.clustering.TimeSeriesKMeans(metric="dtw", init=start, max_iter_barycenter=DBA_STEPS, **options)
    of_aeon = aeon.clustering.TimeSeriesKMeans(
        distance="dtw", init=channels_first(start), average_params={"max_iters": DBA_STEPS}, **options
    )
    race(
        TABLE,
        f"DTW k-means, ERing, k = 6, {ITERATIONS} iterations of up to {DBA_STEPS} DBA steps",
        lambda: ours.fit(ering),
        {"tslearn": lambda: of_tslearn.fit(ering), "aeon": lambda: of_aeon.fit(flipped)},
    )
    assert ours.n_iter_ == of_tslearn.n_iter_ == of_aeon.n_iter_ == ITERATIONS
    np.testing.assert_allclose(ours.cluster_centers_, of_tslearn.cluster_centers_, atol=1e-12)


@pytest.mark.parametrize("shape", [(20_000, 128), (100_000, 16)])
def test_euclidean_kmeans(race, shape):
    X = walks(*shape)
    options = {"n_clusters": 8, "init": X[:8], "n_init": 1, "max_iter": 20, "tol": 0}
    ours, peer = mts.KMeans(metric="euclidean", **options), sklearn.cluster.KMeans(**options)
    case = "Euclidean k-means, {:,} x {} x 1, k = 8, 20 iterations".format(*shape)
    race(TABLE, case, lambda: ours.fit(X), {"scikit-learn": lambda: peer.fit(X)})
    assert ours.n_iter_ == peer.n_iter_


@pytest.mark.parametrize(
    ("name", "shape", "options"),
    [
        ("KMeans", (60, 100), {"n_clusters": 4, "n_init": 10, "random_state": 0}),
        ("MiniBatchKMeans", (60, 100), {"n_clusters": 4, "n_init": 3, "max_iter": 20, "random_state": 0}),
        ("DBSCAN", (4000, 50), {"eps": 15}),
    ],
)
def test_euclidean_estimators(race, name, shape, options):
    X = walks(*shape)
    ours, peer = getattr(mts, name)(metric="euclidean", **options), getattr(sklearn.cluster, name)(**options)
    case = "Euclidean {}, {:,} x {} x 1".format(name, *shape)
    race(TABLE, case, lambda: ours.fit(X), {"scikit-learn": lambda: peer.fit(X)})


def test_kshape(race, ering):
    X = mts.ZNormalizer().fit_transform(ering)
    options = {"n_clusters": 6, "init": X[::50], "n_init": 1, "max_iter": ITERATIONS, "tol": 0}
    ours, peer = mts.KShape(**options), tslearn.clustering.KShape(**options)
    case = f"k-Shape, ERing, k = 6, {ITERATIONS} iterations"
    race(TABLE, case, lambda: ours.fit(X), {"tslearn": lambda: peer.fit(X)})
    assert ours.n_iter_ == peer.n_iter_


def test_pam(race):
    k = 5
    square = squareform(mts.pdist(walks(5000, 20), "euclidean"))
    ours = mts.KMedoids(k, metric="precomputed")
    peers = {"kmedoids' FasterPAM": lambda: kmedoids.fasterpam(square, k, random_state=0, n_cpu=1)}
    loss = ours.fit(square).inertia_ / kmedoids.fasterpam(square, k, random_state=0, n_cpu=1).loss
    case = f"k-medoids, 5,000 series, k = {k}, from the matrix"
    race(TABLE, case, lambda: ours.fit(square), peers, note=lambda _: f"our cost is {loss:.4f} times the peer's")


@pytest.mark.parametrize("shape", [(50, 128, 1), (20, 100, 6), (30, 5000, 1)])
def test_sbd(race, shape):
    X = walks(*shape)
    flipped, case = channels_first(X), "SBD, all pairs, {} x {:,} x {}".format(*shape)
    peers = {"aeon": lambda: aeon.distances.sbd_pairwise_distance(flipped)}
    race(TABLE, case, lambda: mts.pdist(X, "sbd", independent=True), peers)


@pytest.mark.parametrize("shape", [(100, 1), (18_000, 1), (18_000, 6)])
def test_sbd_of_one_pair(race, shape):
    X = walks(2, *shape)
    flipped, case = channels_first(X), "SBD, one pair of {:,} x {}".format(*shape)
    peers = {"aeon": lambda: aeon.distances.sbd_distance(*flipped)}
    race(TABLE, case, lambda: mts.distance(*X, "sbd", independent=True), peers)


@pytest.mark.parametrize("shape", [(100, 200, 1), (50, 100, 6)])
def test_dba(race, shape):
    X = walks(*shape)
    flipped = channels_first(X)
    race(
        TABLE,
        "DBA, {} x {} x {}, 5 iterations".format(*shape),
        lambda: mts.prototype(X, "dba", init=X[0], max_iter=5, tol=0),
        {
            "tslearn": lambda: tslearn.barycenters.dtw_barycenter_averaging(X, init_barycenter=X[0], max_iter=5, tol=0),
            "aeon": lambda: aeon.clustering.averaging.elastic_barycenter_average(
                flipped, init_barycenter=flipped[0], max_iters=5, tol=0
            ),
        },
    )


def test_silhouette_of_a_matrix(race):
    square, labels = squareform(mts.pdist(walks(5000, 20), "euclidean")), np.arange(5000) % 5
    race(
        TABLE,
        "Silhouette, 5,000 series, from the matrix",
        lambda: mts.silhouette_score(square, labels, "precomputed"),
        {
            "scikit-learn": lambda: sklearn.metrics.silhouette_score(square, labels, metric="precomputed"),
            "kmedoids": lambda: kmedoids.silhouette(square, labels, n_cpu=1),
        },
    )


def test_silhouette_of_series(race, ering):
    X, labels = ering[:100], np.arange(100) % 6
    peers = {"tslearn": lambda: tslearn.clustering.silhouette_score(X, labels, metric="dtw")}
    race(TABLE, "Silhouette by DTW, 100 series of ERing", lambda: mts.silhouette_score(X, labels), peers)
