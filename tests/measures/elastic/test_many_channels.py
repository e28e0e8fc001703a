"""Costs in tiles, which one pair has from 16 channels on."""

import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mlmts_c as mts

from . import reference

WINDOWS = [{}, {"window": 0}, {"window": 5}, {"max_slope": 1.3}]


@pytest.mark.parametrize("cost", ["sqeuclidean", "euclidean", "manhattan", "chebyshev"])
@pytest.mark.parametrize("pattern", ["symmetric1", "symmetric2"])
def test_one_pair_equals_the_definition(rng, isa, cost, pattern):
    for (n, m, d), window in zip([(1, 20, 16), (20, 20, 17), (37, 9, 35), (18, 33, 24)], WINDOWS, strict=True):
        x, y = rng.normal(size=(n, d)), rng.normal(size=(m, d))
        options = {"cost": cost, "step_pattern": pattern, **window}
        distance = mts.distance(x, y, layout="channels_last", **options)
        assert_allclose(distance, reference.dtw(x, y, **options), rtol=1e-13)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("metric", ["dtw", "wdtw", "erp"])
@pytest.mark.parametrize("window", WINDOWS, ids=str)
def test_one_pair_has_the_bits_of_full_lanes(rng, isa, metric, window, dtype):
    X = mts.as_collection([rng.normal(size=(n, 19)) for n in rng.integers(40, 110, 33)])
    fitted = mts.FittedMetric(X, metric, dtype=dtype, **window)
    alone = [fitted.subset([j]).cdist(X[:1]).item() for j in range(1, 33)]
    assert_array_equal(alone, fitted.subset(range(1, 33)).cdist(X[:1])[0])
