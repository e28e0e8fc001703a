import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import correlate
from scipy.spatial.distance import squareform

import mlmts_c as mts
from mlmts_c._kernels.sbd import real_spectra
from mlmts_c.measures.sbd import SBD
from tests.cluster import references

ROUNDING = {"rtol": 0, "atol": 1e-13}  # distances lie in [0, 2], and an FFT's error is absolute


@pytest.mark.parametrize("independent", [False, True])
@pytest.mark.parametrize("standardize", [False, True])
def test_equals_the_definition_at_mixed_lengths(rng, isa, standardize, independent):
    X = [rng.normal(size=(length, 2)) + rng.choice([-4, 4]) for length in (1, 2, 3, 8, 9, 16, 17, 33, 5, 40)]
    X += [np.ones((6, 2)), np.zeros((4, 2)), np.column_stack([np.zeros(7), np.arange(7)])]
    expected = [[references.sbd(x, y, standardize, independent) for y in X] for x in X]
    options = {"standardize": standardize, "independent": independent}
    assert_allclose(mts.cdist(X, X, "sbd", **options), expected, **ROUNDING)


@pytest.mark.parametrize("length", [7, 64, 65, 200, 300, 1000, 2049, 5000, 9000])
def test_equals_scipy_at_every_transform_size(rng, isa, length):
    x, y = rng.normal(size=(2, length))
    expected = 1 - correlate(x, y).max() / np.linalg.norm(x) / np.linalg.norm(y)
    assert_allclose(mts.distance(x, y, "sbd", standardize=False), expected, **ROUNDING)


@pytest.mark.parametrize("independent", [False, True])
def test_long_pairs_are_symmetric_and_equal_scipy(rng, isa, independent):
    X = [rng.normal(size=(length, 2)) + level for length, level in [(2100, 0), (2100, 9), (3000, -9), (40, 0)]]
    groups = [[0], [1]] if independent else [[0, 1]]

    def peak(x, y):
        return sum(map(correlate, x.T, y.T)).max() / np.linalg.norm(x) / np.linalg.norm(y)

    options = {"standardize": False, "independent": independent}
    D = mts.cdist(X, X, "sbd", **options)
    assert_allclose(D, [[1 - np.mean([peak(x[:, g], y[:, g]) for g in groups]) for y in X] for x in X], **ROUNDING)
    assert_array_equal(D, squareform(mts.pdist(X, "sbd", **options)))


@pytest.mark.parametrize("length", [100, 2500])
def test_shifts_find_a_delay(rng, isa, length):
    x, delays = rng.normal(size=length + 40), [-13, -8, 0, 1, 6, 19]
    X = mts.as_collection([x[20 + delay : 20 + delay + length] for delay in [0, *delays]])
    measure = SBD()
    represented = measure.fit_represent(X)
    assert measure.shifts(represented[:1], represented[1:]).ravel().tolist() == delays


def test_series_of_opposite_sign_are_farther_than_one():
    assert mts.distance([1, 1], [-1, -1], "sbd", standardize=False) == pytest.approx(1.5)


def test_equals_tslearn_jointly(rng):
    from tslearn.metrics import cdist_normalized_cc

    x, y = map(references.z_normalize, rng.normal(size=(2, 30, 3)))
    norms = np.linalg.norm([[x], [y]], axis=(2, 3))
    correlation = cdist_normalized_cc(x[None], y[None], *norms, self_similarity=False)
    assert_allclose(mts.distance(x, y, "sbd"), 1 - correlation.max(), **ROUNDING)


@pytest.mark.filterwarnings("ignore:unsafe cast")
def test_equals_aeon_channel_by_channel(rng):
    from aeon.distances import sbd_distance

    x, y = rng.normal(size=(30, 3)), rng.normal(size=(21, 3))
    assert_allclose(mts.distance(x, y, "sbd", independent=True), sbd_distance(x.T.copy(), y.T.copy()), **ROUNDING)


@pytest.mark.parametrize("ragged", [False, True])
def test_bits_do_not_depend_on_order_batch_or_threads(rng, isa, ragged):
    X = [rng.normal(size=(rng.integers(5, 70) if ragged else 20, 3)) for _ in range(141)]
    D = mts.cdist(X, X, "sbd", n_jobs=1)
    assert_array_equal(D, squareform(mts.pdist(X, "sbd", n_jobs=2)))
    assert_array_equal(D[:, 5:6], mts.cdist(X, X[5:6], "sbd"))
    assert D[9, 4] == mts.distance(X[9], X[4], "sbd")


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("scale", [1e-100, 1e100])
def test_scale_does_not_matter(rng, scale, standardize):
    X = rng.normal(size=(4, 20, 2))
    scaled = X * np.array([scale, scale, 1, 1e-200])[:, None, None]
    expected = mts.pdist(X, "sbd", standardize=standardize)
    assert_allclose(mts.pdist(scaled, "sbd", standardize=standardize), expected, **ROUNDING)


@pytest.mark.parametrize("groups", [1, 3])
@pytest.mark.parametrize("size", [128, 256, 512, 8192])
def test_spectra_equal_numpy(rng, isa, size, groups):
    X = mts.as_collection([rng.normal(size=(length, 3)) for length in (1, 2, 17, size // 2 - 1, size // 2, size)])
    out = np.full((len(X), groups, size // 2 + 1, 6 // groups), np.nan)
    real_spectra(X, out)
    expected = [np.fft.rfft(x, size, axis=0).reshape(-1, groups, 3 // groups).swapaxes(0, 1) for x in X]
    assert_allclose(out.view(complex), expected, rtol=0, atol=1e-14 * np.sqrt(size))
