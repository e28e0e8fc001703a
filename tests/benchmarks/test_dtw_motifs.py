import numpy as np
import pytest
from dtaidistance import dtw
from numpy.lib.stride_tricks import sliding_window_view
from scipy.stats import zscore

from mlmts_c import cycles

TABLE = "DTW motifs and discords"
LENGTH, RADIUS = 100, 10
OPTIONS = {"k": 1, "normalize": "windows", "metric": "dtw", "window": RADIUS, "n_jobs": 1}


def recording(kind, n):
    rng = np.random.default_rng(0)
    if kind == "random walk":
        return rng.normal(size=n).cumsum()
    phase = np.cumsum(2 * np.pi / np.repeat(rng.uniform(80, 120, n // 50), 50))
    x = np.sin(phase) + 0.5 * np.sin(3 * phase) + 0.1 * rng.normal(size=n)
    x[n // 2 : n // 2 + 20] += 1
    return x


def all_pairs(x):
    """The distance of each window from its nearest neighbour. dtaidistance's window is the radius plus 1."""
    windows = zscore(sliding_window_view(x, LENGTH), axis=1)
    D, starts = dtw.distance_matrix_fast(windows, window=RADIUS + 1, parallel=False), np.arange(len(windows))
    return np.where(np.abs(starts - starts[:, None]) < LENGTH, np.inf, D).min(axis=1)


def test_against_all_pairs(race):
    x = recording("cycles", 1200)

    def ours():
        return cycles.motifs(x, LENGTH, **OPTIONS).pair_distances[0], cycles.discords(x, LENGTH, **OPTIONS).distances[0]

    nearest = all_pairs(x)
    np.testing.assert_allclose(ours(), [nearest.min(), nearest.max()], rtol=1e-9)
    race(TABLE, "motif and discord, cycles, 1,200", ours, {"dtaidistance, all pairs": lambda: all_pairs(x)})


@pytest.mark.parametrize("kind", ["cycles", "random walk"])
@pytest.mark.parametrize(("name", "n"), [("motifs", 10_000), ("discords", 100_000)])
def test_long_recordings(name, n, kind, race):
    x = recording(kind, n)
    race(TABLE, f"{name[:-1]}, {kind}, {n:,}", lambda: getattr(cycles, name)(x, LENGTH, **OPTIONS), {})
