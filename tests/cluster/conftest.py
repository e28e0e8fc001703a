import numpy as np
import pytest


@pytest.fixture
def shapes(rng):
    """shapes(n, ragged) gives series of three well separated, shifted and noisy two-channel shapes, and their kinds."""

    def make(n=30, ragged=False):
        X, kinds = [], np.arange(n) % 3
        for kind in kinds:
            t = np.linspace(-1, 1, rng.integers(30, 45) if ragged else 36) + rng.uniform(-0.08, 0.08)
            bump, step = np.exp(-12 * t**2), np.tanh(8 * t)
            x = np.column_stack([(bump, step), (-bump, np.sin(7 * t)), (step, -bump)][kind])
            X.append(x + rng.normal(0, 0.04, x.shape))
        return X if ragged else np.stack(X), kinds

    return make
