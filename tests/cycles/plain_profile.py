"""The matrix profile from its definition, one window at a time, and recordings that running sums get wrong."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def windows_of(x, length, normalize):
    """(window, channel, time)."""
    windows = sliding_window_view(np.reshape(x, (len(x), -1)), length, axis=0)
    if not normalize:
        return windows
    windows = windows - windows[..., :1]
    windows = windows / np.where((peak := np.abs(windows).max(axis=2, keepdims=True)) == 0, 1, peak)
    windows = windows - windows.mean(axis=2, keepdims=True)
    return windows / np.where((spread := windows.std(axis=2, keepdims=True)) == 0, 1, spread)


def rounded(scores):
    """To the 33 bits that decide ties."""
    fraction, exponent = np.frexp(scores)
    return np.ldexp(np.round(fraction * 2**33), exponent - 33)


class Pairs:
    """`channels` is the distances between the windows `rows` and all windows, as (row, window, channel)."""

    def __init__(self, x, length, other=None, normalize=True, rows=slice(None)):
        a, b = (windows_of(series, length, normalize) for series in (x, x if other is None else other))
        self.rows, self.unit = np.arange(len(a))[rows], np.sqrt(length) if normalize else 1
        self.exclusion = np.ceil(length / 4) if other is None else -1
        self.channels = np.array([np.sqrt(((b - window) ** 2).sum(axis=2)) for window in a[rows]])
        self.channels[np.isnan(self.channels)] = np.inf
        if normalize:
            self.channels[self.channels < 2**-30 * self.unit] = 0

    def nearest(self, k, subset=None, exclusion=None, avoided=None):
        """The distances and the positions, as (row, k)."""
        if subset is None:
            distances = np.sqrt((self.channels**2).sum(axis=2))
        else:
            distances = np.sort(self.channels, axis=2)[..., :subset].mean(axis=2)
        distances = np.pad(distances, [(0, 0), (0, k)], constant_values=np.inf)
        exclusion = self.exclusion if exclusion is None else exclusion
        for centres in [self.rows, *([] if avoided is None else avoided.T)]:
            apart = abs(centres[:, None] - np.arange(distances.shape[1]))
            distances[(apart <= exclusion) & (centres[:, None] >= 0)] = np.inf
        scores = (distances / self.unit) ** 2 if subset is None else distances * subset / self.unit
        positions = np.argsort(rounded(scores), axis=1, kind="stable")[:, :k]
        distances = np.take_along_axis(distances, positions, axis=1)
        return np.maximum.accumulate(distances, axis=1), np.where(np.isinf(distances), -1, positions)


def _with(x, **changes):
    x = x.copy()
    for value, where in changes.values():
        x[where] = value
    return x


def hard_recordings(rng, n=300, width=1):
    noise = rng.normal(size=(n, width))
    walk, t = noise.cumsum(axis=0), np.arange(n)[:, None] + np.zeros(width)
    return {
        "noise": noise,
        "walk": walk,
        "offset": walk + 1e12,
        "spikes": _with(noise, up=(1e9, (n // 5, 0)), down=(-1e15, (n // 2, -1))),
        "step": noise + 1e9 * (t > n // 3),
        "burst": noise * np.where(abs(t - n // 3) < 30, 1e7, 1e-7),
        "decay": noise * 0.8 ** (t % 150),
        "flat": _with(noise, start=(0.1, np.s_[:40]), middle=(1e9 / 3, np.s_[100:150, 0]), end=(0.7, np.s_[-30:])),
        "gaps": _with(walk, start=(np.nan, 0), long=(np.nan, np.s_[100:140, 0]), end=(np.nan, (-1, -1))),
        "repeats": np.resize(noise[:23], (n, width)),
        "near repeats": np.sin(t * 2 * np.pi / 10) + 1e-7 * noise,
        "switches": (noise > 1).astype(float),
        "ramp": 0.1 * t + 3,
        "constant": np.full((n, width), 0.1),
    }
