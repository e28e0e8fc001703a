"""Series with gaps."""

import numpy as np

import mlmts_c as mts


def kept(X):
    return mts.as_collection(X, layout="channels_last", missing="keep", trailing="gaps")


def with_gaps(X, rng, share=0.1):
    """Copies that each lack about this share of their values, and a stretch of this share of their time steps."""
    series = [np.array(x, float) for x in X]
    for x in series:
        size = int(share * len(x))
        start = rng.integers(len(x) - size + 1)
        x[rng.random(x.shape) < share * (x.shape[1] > 1)] = np.nan
        x[start : start + size] = np.nan
    return series
