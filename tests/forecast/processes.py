"""Generated (series, time, channel) arrays whose structure is known."""

import numpy as np

TRANSITION = np.array([[0.5, 0.4, 0], [-0.3, 0.5, 0.2], [0, 0.4, 0.3]])


def autoregression(rng, n, length):
    x = rng.standard_normal((n, length + 20, 3)) @ [[1, 0.5, 0], [0, 1, 0.3], [0, 0, 1]]
    for t in range(1, length + 20):
        x[:, t] += x[:, t - 1] @ TRANSITION.T
    return x[:, 20:]


def random_walks(rng, n, length):
    """With a drift."""
    return (0.3 + rng.standard_normal((n, length, 2))).cumsum(axis=1)


def seasonal(rng, n, length, season=12):
    """A fixed pattern of its own in each channel, a wandering level and noise."""
    pattern = 2 * rng.standard_normal((n, season, 2))[:, np.arange(length) % season]
    return (
        pattern + 0.2 * rng.standard_normal((n, length, 2)).cumsum(axis=1) + 0.5 * rng.standard_normal((n, length, 2))
    )
