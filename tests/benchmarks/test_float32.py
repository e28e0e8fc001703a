"""dtype="float32" against our own float64."""

import numpy as np
import pytest

import mlmts_c as mts

CASES = [
    ("dtw", (1000, 100, 1), {}, 1),
    ("dtw", (1000, 100, 1), {}, 2),
    ("dtw", (100, 100, 1), {}, 1),
    ("dtw", (300, 400, 1), {}, 1),
    ("dtw", (500, 100, 3), {}, 1),
    ("dtw", (500, 100, 3), {}, 2),
    ("dtw", (500, 300, 1), {"window": 15}, 1),
    ("dtw", (2, 5000, 1), {}, 1),
    ("erp", (500, 100, 1), {}, 1),
    ("msm", (500, 100, 1), {}, 1),
    ("twe", (500, 100, 1), {}, 1),
    ("lcss", (500, 100, 1), {}, 1),
    ("euclidean", (5000, 100, 1), {}, 1),
    ("euclidean", (5000, 100, 3), {}, 1),
    ("euclidean", (5000, 100, 3), {}, 2),
    ("manhattan", (5000, 500, 1), {}, 1),
]


@pytest.mark.parametrize(("metric", "shape", "params", "threads"), CASES, ids=str)
def test_float32(metric, shape, params, threads, race):
    X = np.random.default_rng(0).normal(size=shape).cumsum(axis=1)

    def distances(dtype):
        return mts.pdist(X, metric, dtype=dtype, n_jobs=threads, **params)

    exact = distances("float64")
    error = np.max(np.abs(distances("float32") - exact) / exact)
    race(
        "Float32",
        ", ".join([metric, " x ".join(map(str, shape)), *(f"{name} {value}" for name, value in params.items())]),
        lambda: distances("float32"),
        {"our own float64": lambda: distances("float64")},
        threads,
        lambda _: f"error {error:.0e}",
    )
