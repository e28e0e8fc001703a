import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm
from statsmodels.tsa.api import VAR

from mlmts_c import load_dataset
from mlmts_c.datasets import make_qvar, make_synthetic, make_var, make_vma

# The last row of one series of each class, in R's SyntheticData2.
LAST_ROWS = {
    0: [0.7693759211110656, 2.381800661970969],
    29: [0.9507444352432839, -0.5086934702286308],
    44: [-2.044108917132864, 0.13912826594568437],
    59: [-0.3034760692112732, -1.4042057543480695],
    64: [1.3161721838615685, 0.6604073850551746],
}
LAGS = np.array([[[0.5, 0.2], [-0.1, 0.3]], [[-0.2, 0.0], [0.3, 0.1]]])


def test_the_synthetic_sets_are_those_of_r():
    X, y = load_dataset("SyntheticData2")
    assert_allclose([X[i][-1] for i in LAST_ROWS], list(LAST_ROWS.values()), rtol=1e-13)
    assert np.bincount(y).tolist() == [0, 15, 15, 15, 15, 5]
    assert np.array_equal(load_dataset("SyntheticData1")[0], X[:60])
    assert not np.array_equal(make_synthetic(seed=1)[0], X[:60])


def test_a_var_fit_recovers_the_coefficients():
    fit = VAR(make_var(LAGS, 1, 20_000, random_state=0)[0]).fit(2)
    assert_allclose(fit.coefs, LAGS, atol=0.03)  # four standard errors
    assert_allclose(fit.sigma_u, np.eye(2), atol=0.04)


def test_a_vma_has_its_autocovariances_from_the_first_row():
    X = np.asarray(make_vma(LAGS, 100_000, 4, random_state=0))
    B1, B2 = LAGS
    for lag, expected in enumerate([np.eye(2) + B1 @ B1.T + B2 @ B2.T, B1 + B2 @ B1.T, B2, np.zeros((2, 2))]):
        assert_allclose(X[:, lag].T @ X[:, 0] / len(X), expected, atol=0.025)  # four standard errors


def test_a_qvar_has_its_conditional_quantiles():
    x = make_qvar([[0, 0.5], [0.2, 0]], 1, 20_000, random_state=0)[0]
    for level in (0.2, 0.5, 0.8):
        quantiles = (level - 0.5) * x[:-1, ::-1] * [0.5, 0.2] + norm.ppf(level)
        high = x[:-1, ::-1] > 0
        assert_allclose(((x[1:] <= quantiles) & high).sum(axis=0) / high.sum(axis=0), level, atol=0.02)


@pytest.mark.parametrize("make", [make_var, make_vma, make_qvar])
def test_samples_follow_the_seed_and_bad_input_is_refused(make):
    assert make(0.5, 3, 1).shape == (3, 1, 1)
    assert np.array_equal(make(LAGS, 2, 9, random_state=3), make(LAGS, 2, 9, random_state=3))
    assert not np.array_equal(make(LAGS, 2, 9), make(LAGS, 2, 9))
    for coefficients in ([0.1, 0.2], [[np.nan]], []):
        with pytest.raises(ValueError, match="square matrix"):
            make(coefficients)
    with pytest.raises(MemoryError, match="bytes"):
        make(LAGS, 10**9, 10**6)


def test_explosive_processes_are_refused():
    with pytest.raises(ValueError, match="not stationary"):
        make_var([[[0.6]], [[0.6]]])
    with pytest.raises(ValueError, match="explodes"):
        make_qvar(1000, random_state=0)
