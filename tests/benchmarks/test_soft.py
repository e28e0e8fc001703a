"""Soft-DTW, its gradient and barycenter, the global alignment kernel and amerced DTW, against tslearn and aeon."""

import numpy as np
import pytest
from aeon import distances as aeon
from scipy.spatial.distance import squareform
from tslearn import metrics as tslearn
from tslearn.barycenters import softdtw_barycenter
from tslearn.clustering import TimeSeriesKMeans
from tslearn.utils import to_time_series_dataset

import mlmts_c as mts
from mlmts_c.preprocessing import z_normalize

from .test_elastic import channels_first, walks

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")
TABLE = "Soft-DTW and GAK"


def normalised(n, length, d):
    """Random walks of the size that the peers' gamma of 1 is meant for."""
    X = z_normalize(mts.as_collection(walks(n, length, d)))
    return list(X) if X.length is None else np.array(X)


def named(n, length, d):
    return f"{n} x {'-'.join(map(str, np.atleast_1d(length)))} x {d}"


@pytest.mark.parametrize(
    ("n", "length", "d", "threads"), [(64, 120, 1, 1), (64, 120, 1, 2), (64, 120, 3, 1), (64, (60, 180), 1, 1)], ids=str
)
def test_soft_dtw(race, n, length, d, threads):
    X = normalised(n, length, d)
    padded, transposed = to_time_series_dataset(X), channels_first(X)
    np.testing.assert_allclose(
        squareform(mts.pdist(X[:4], "soft_dtw", gamma=1)), tslearn.cdist_soft_dtw_normalized(padded[:4]), atol=1e-9
    )
    peers = {
        "tslearn": lambda: tslearn.cdist_soft_dtw_normalized(padded, n_jobs=threads),
        "aeon": lambda: aeon.soft_dtw_pairwise_distance(transposed, n_jobs=threads),
    }
    race(TABLE, f"`soft_dtw`, {named(n, length, d)}", lambda: mts.pdist(X, "soft_dtw", gamma=1), peers, threads)


@pytest.mark.parametrize("length", [120, (100, 140)], ids=str)
def test_soft_dtw_in_a_window(race, length):
    X = normalised(64, length, 1)
    padded, transposed = to_time_series_dataset(X), channels_first(X)
    peers = {
        "tslearn": lambda: tslearn.cdist_soft_dtw_normalized(padded, sakoe_chiba_radius=12),
        "aeon": lambda: aeon.soft_dtw_pairwise_distance(transposed, window=0.1),
    }
    case = f"`soft_dtw`, {named(64, length, 1)}, window 12"
    race(TABLE, case, lambda: mts.pdist(X, "soft_dtw", gamma=1, window=12), peers)


def test_one_pair(race):
    x, y = normalised(2, 2000, 1)[:, :, 0]
    peers = {"tslearn": lambda: tslearn.soft_dtw(x, y), "aeon": lambda: aeon.soft_dtw_distance(x, y)}
    race(TABLE, "one pair, 2000 x 1", lambda: mts.soft_dtw(x, y), peers)


@pytest.mark.parametrize(("n", "length", "d"), [(128, 120, 3), (1, 2000, 1)])
def test_gradient(race, n, length, d):
    X, Y = np.split(normalised(2 * n, length, d), 2)

    def theirs():
        alignments = (tslearn.soft_dtw_alignment(x, y)[0] for x, y in zip(X, Y, strict=True))
        return [2 * (E.sum(axis=1)[:, None] * x - E @ y) for E, x, y in zip(alignments, X, Y, strict=True)]

    def ours():
        return mts.soft_dtw_gradient(X, Y, batch=True)[1]

    np.testing.assert_allclose(ours(), theirs(), atol=1e-7)
    race(TABLE, f"gradient, {named(n, length, d)}", ours, {"tslearn": theirs})


def test_barycenter(race):
    X = normalised(50, 120, 1)
    ours, theirs = (lambda: mts.prototype(X, "soft")), (lambda: softdtw_barycenter(X))
    losses = [mts.soft_dtw([centre()], X, batch=True).mean() for centre in (ours, theirs)]
    case = "barycenter, 50 x 120 x 1 (mean soft-DTW {:.1f} against {:.1f})".format(*losses)
    race(TABLE, case, ours, {"tslearn": theirs})


def test_kmeans(race):
    X = normalised(60, 100, 1)
    ours = mts.KMeans(3, metric="soft_dtw", init=X[:3], max_iter=3)
    theirs = TimeSeriesKMeans(3, metric="softdtw", init=X[:3], max_iter=3)
    race(TABLE, "`KMeans`, 60 x 100 x 1, three iterations", lambda: ours.fit(X), {"tslearn": lambda: theirs.fit(X)})


@pytest.mark.parametrize(("d", "threads"), [(1, 1), (1, 2), (3, 1)])
def test_gak(race, d, threads):
    X = normalised(64, 120, d)
    np.testing.assert_allclose(mts.gak_kernel(X[:4], sigma=10), tslearn.cdist_gak(X[:4], sigma=10), rtol=1e-10)
    peers = {"tslearn": lambda: tslearn.cdist_gak(X, sigma=10, n_jobs=threads)}
    race(TABLE, f"`gak_kernel`, 64 x 120 x {d}", lambda: mts.gak_kernel(X, sigma=10), peers, threads)


@pytest.mark.parametrize("d", [1, 3])
def test_adtw(race, d):
    X = normalised(64, 120, d)
    transposed = channels_first(X)
    peers = {"aeon": lambda: aeon.adtw_pairwise_distance(transposed)}
    race(TABLE, f"`adtw`, 64 x 120 x {d}", lambda: mts.pdist(X, "adtw", warp_penalty=1), peers)
