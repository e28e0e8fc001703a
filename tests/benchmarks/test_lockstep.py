import zlib
from itertools import combinations

import numpy as np
import pytest
import pywt
from scipy import stats
from scipy.spatial import distance
from sklearn.metrics.pairwise import euclidean_distances

import mlmts_c as mts
from mlmts_c.measures.sax import breakpoints

TABLE = "Lock-step and representation distances"


def walks(*shape):
    return np.random.default_rng(0).normal(size=shape).cumsum(axis=1)


@pytest.mark.parametrize(("n", "width", "threads"), [(1000, 10_000, 1), (60, 50_000, 1), (60, 50_000, 2), (3000, 3, 1)])
def test_euclidean_stage(race, n, width, threads):
    X = 1e8 + walks(1, width) + 1e-6 * walks(n, width)
    exact = np.sqrt(((X[1:].astype(np.longdouble) - X[0]) ** 2).sum(axis=1)).astype(float)
    np.testing.assert_allclose(mts.pdist(X, "minkowski")[: n - 1], exact, rtol=1e-10)
    assert not np.allclose(euclidean_distances(X[:1], X[1:])[0], exact, rtol=0.01)  # as the manual says
    race(
        TABLE,
        f"Euclidean, {n:,} x {width:,}",
        lambda: mts.pdist(X, "minkowski", n_jobs=threads),
        {"SciPy": lambda: distance.pdist(X), "scikit-learn": lambda: euclidean_distances(X)},
        threads,
        note=lambda seconds: f"{n * (n - 1) / 2 * width / seconds / 1e9:.1f} billion differences a second",
    )


@pytest.mark.parametrize(("n", "width"), [(5000, 500), (100_000, 8)])
def test_one_query(race, n, width):
    X = walks(n, width)
    fitted = mts.FittedMetric(X, "minkowski")
    peers = {"SciPy": lambda: distance.cdist(X[:1], X), "scikit-learn": lambda: euclidean_distances(X[:1], X)}
    race(TABLE, f"Euclidean, one query against {n:,} x {width}", lambda: fitted.cdist(X[:1]), peers)


@pytest.mark.parametrize(
    ("name", "params", "scipy_name"),
    [
        ("manhattan", {}, "cityblock"),
        ("chebyshev", {}, "chebyshev"),
        ("minkowski", {"p": 3}, "minkowski"),
        ("minkowski", {"p": 1.5}, "minkowski"),
    ],
)
def test_norms(race, name, params, scipy_name):
    from aeon.distances import pairwise_distance

    X = walks(300, 150, 3)
    flat, channels_first = X.reshape(len(X), -1), X.transpose(0, 2, 1).copy()
    peers = {"SciPy": lambda: distance.pdist(flat, scipy_name, **params)}
    if name != "chebyshev":
        peers["aeon"] = lambda: pairwise_distance(channels_first, method=name, **params)
    label = f"{name}, p = {params['p']}" if params else name
    race(TABLE, f"{label}, 300 x 150 x 3", lambda: mts.pdist(X, name, **params), peers)


def condensed_correlations(X):
    return distance.squareform(1 - np.corrcoef(X), checks=False)


def sax_by_aeon(X):
    from aeon.distances import mindist_sax_distance
    from aeon.transformations.collection.dictionary_based import SAX

    sax = SAX(n_segments=16, alphabet_size=8)
    words = sax.fit_transform(X[:, None])[:, 0]
    return [mindist_sax_distance(u, v, sax.breakpoints, X.shape[1]) for u, v in combinations(words, 2)]


def zlib_distances(X):
    words = [row.astype(np.uint8).tobytes() for row in np.searchsorted(breakpoints(8), stats.zscore(X, axis=1))]
    sized = [(word, len(zlib.compress(word))) for word in words]
    return [(len(zlib.compress(u + v)) - min(m, n)) / max(m, n) for (u, m), (v, n) in combinations(sized, 2)]


def kendall_by_scipy(X):
    return [stats.kendalltau(x, y) for x, y in combinations(X, 2)]


PEERS = {
    "pearson": {"SciPy": lambda X: distance.pdist(X, "correlation"), "NumPy": condensed_correlations},
    "spearman": {"SciPy and NumPy": lambda X: condensed_correlations(stats.rankdata(X, axis=1))},
    "kendall": {"SciPy": kendall_by_scipy},
    "dft": {"NumPy and SciPy": lambda X: distance.pdist(np.fft.rfft(X)[:, :16].view(float))},
    "dwt": {"PyWavelets and SciPy": lambda X: distance.pdist(pywt.wavedec(X, "haar", "zero", 4)[0])},
    "sax": {"aeon": sax_by_aeon},
    "compression": {"zlib": zlib_distances},
}


@pytest.mark.parametrize(
    ("name", "n", "length"),
    [
        *((name, 1000, 256) for name in ("pearson", "spearman", "dft", "dwt", "sax")),
        ("kendall", 50, 256),
        ("kendall", 6, 100_000),
        ("compression", 100, 256),
        ("compression", 10, 16_000),
    ],
)
def test_others(race, name, n, length):
    X = walks(n, length)
    peers = {peer: lambda function=function: function(X) for peer, function in PEERS[name].items()}
    race(TABLE, f"{name}, {n:,} x {length:,}", lambda: mts.pdist(X, name), peers)
