"""The lengths of a series' seasons, from its dates and from its periodogram."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.fft import next_fast_len, rfft

from mlmts_c._utils.times import wall_clock
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.forecast.histories import Histories, batches

Seasons = tuple[int, ...]

MOST_ROWS = 20_000  # the last rows of a series from which anything is chosen or learnt
HARMONICS = 12
FINER = 4  # than the Fourier frequencies, so that one is near each harmonic
COST, EVIDENCE = 1.0, 5.0  # in log-likelihood: of each harmonic, and of a season beyond the log of the candidates
DAY = 86_400
# For a step of so many days, the steps in a year.
YEARS = {(7, 7): 52, (14, 14): 26, (15, 16): 24, (28, 31): 12, (59, 62): 6, (89, 92): 4, (181, 184): 2}


def find_seasons(histories: Histories, pooled: bool = False) -> list[Seasons]:
    """For each history, or once for all, the rising lengths of its seasons in steps."""
    longest = min(MOST_ROWS, int(np.median(histories.lengths)))
    total, total_count = np.zeros((1, longest * 2 // 5 + 1, HARMONICS)), np.zeros(1)
    found: list[Seasons] = [()] * histories.size
    for positions, x in histories.by_length(MOST_ROWS, 2**15):
        if (n := x.shape[2]) < 8:
            continue
        gains, counts = np.zeros((len(x), n * 2 // 5 + 1, HARMONICS)), np.zeros(len(x))
        for channels in batches(histories.n_targets, n, 2**16):
            white = _whitened(x[:, channels])
            shared = ((white @ white.swapaxes(1, 2)) ** 2).sum(axis=2)  # channels that move together count as one
            weights = np.where(shared > 0.5, 1 / np.maximum(shared, 0.5), 0)
            gains += _gains(white, weights, n)
            counts += weights.sum(axis=1)
        if pooled:
            total[0, : gains.shape[1]] += gains.sum(axis=0)[: total.shape[1]]
            total_count += counts.sum()
        else:
            for i, seasons in zip(positions.tolist(), _choose(gains, counts), strict=True):
                found[i] = seasons
    if pooled:
        typical = int(np.argsort(histories.lengths)[(histories.size - 1) // 2])
        found, histories = _choose(total, total_count), histories.take([typical])
    return list(map(_with_calendar, found, _calendars(histories)))


def _whitened(x: Floats) -> Floats:
    """Without a linear trend and most of any persistence, and of norm 1, or 0 if only rounding errors are left."""
    t = np.arange(x.shape[2]) - (x.shape[2] - 1) / 2
    x = x - x[..., :1]
    x /= np.maximum(np.abs(x).max(axis=2, keepdims=True), 1e-300)
    x -= x.mean(axis=2, keepdims=True) + t * (x * t).sum(axis=2, keepdims=True) / (t @ t)
    for _ in range(2):
        products, squares = ((x[..., 1:] * y).sum(axis=2, keepdims=True) for y in (x[..., :-1], x[..., 1:]))
        x = x[..., 1:] - np.clip(products / (squares + 1e-300), 0, 1) * x[..., :-1]
        x -= x.mean(axis=2, keepdims=True)
    norms = np.linalg.norm(x, axis=2, keepdims=True)
    return x / np.where(norms > 1e-9, norms, np.inf)


def _gains(white: Floats, weights: Floats, n: int) -> Floats:
    """The (series, length of season, harmonic) log-likelihood ratios of a peak in the periodogram, over channels."""
    size, edges, left, share, bins, real = _grid(n)
    spectrum = rfft(white, size)
    power = spectrum.real**2 + spectrum.imag**2 + 1e-6
    medians = np.stack([np.median(power[..., a:b:2], axis=2) for a, b in pairwise(edges)], axis=2)
    logs = np.log(medians / np.log(2))
    background = logs[..., left] * (1 - share) + logs[..., np.minimum(left + 1, logs.shape[2] - 1)] * share
    ratio = np.maximum(power / np.exp(background), 1)
    return ((ratio - 1 - np.log(ratio)) * weights[..., None]).sum(axis=1)[:, bins] * real


@lru_cache(8)
def _grid(n: int) -> tuple[int, list[int], Ints, Floats, Ints, Any]:
    """The length of the transform; the bands whose medians are its background, and how each frequency lies between
    them; and for each length of season its harmonics' frequencies, and which of them exist."""
    size = 2 * next_fast_len(FINER * n // 2, real=True)
    edges, count = [0], size // 2 + 1
    while (edge := max(edges[-1] + 12 * FINER, int(1.5 * edges[-1]))) < 0.8 * count:
        edges.append(edge)
    edges.append(count)
    place = np.interp(np.arange(count), np.convolve(edges, [0.5, 0.5], "valid"), np.arange(len(edges) - 1))
    lengths = np.arange(n * 2 // 5 + 1)
    real = _exist(lengths)
    bins = np.rint(size * np.arange(1, HARMONICS + 1) / np.maximum(lengths, 1)[:, None]).astype(np.int64) * real
    return size, edges, place.astype(np.int64), place % 1, bins, real


def _exist(lengths: Ints) -> Any:
    return 2 * np.arange(1, HARMONICS + 1) <= lengths[:, None]


def _choose(gains: Floats, n_channels: Floats) -> list[Seasons]:
    """The shortest season that is nearly the best, and the best multiple of it by the harmonics that it adds."""
    lengths, further = np.arange(gains.shape[1]), np.maximum(n_channels - 1, 0)
    # Noise gains about 0.25 at each harmonic of each channel, with a standard deviation near 0.6.
    gains = gains - _exist(lengths) * (COST + 0.3 * further + 0.6 * np.sqrt(further))[:, None, None]
    scores, spreads = gains.sum(axis=2), 1 + 0.3 * np.sqrt(further)
    found: list[Seasons] = [()] * len(gains)
    for i in np.flatnonzero(scores.max(axis=1) > spreads * (EVIDENCE + np.log(len(lengths)))).tolist():
        first = int(np.argmax(scores[i] >= 0.6 * scores[i].max()))
        first += int(scores[i, first : first + first // 4 + 1].argmax())
        found[i] = (first,)
        while len(found[i]) == 1 and len(times := np.arange(2, min(HARMONICS, lengths[-1] // first) + 1)):
            added = (gains[i, first * times] * (np.arange(1, HARMONICS + 1) % times[:, None] > 0)).sum(axis=1)
            # A small multiple is the same season, of which `first` was a harmonic. A large one is a second season.
            same = (times <= 4) | (first <= 4)
            added -= spreads[i] * np.where(first * times <= 24, 2, EVIDENCE + 2) + 0.01 * scores[i, first]
            if added[best := added.argmax()] <= 0:
                break
            first *= int(times[best])
            found[i] = (first,) if same[best] else (*found[i], first)
    return found


def _calendars(histories: Histories) -> Iterator[list[int]]:
    """For each history, the seasons of its dates that fit twice into it."""
    X, known = histories.X, dict[bytes, list[int]]()
    for end, n in zip(histories.ends.tolist(), np.minimum(histories.lengths, MOST_ROWS).tolist(), strict=True):
        if X.row_times is None or X.row_times.dtype.kind != "M" or n < 4:
            yield []
            continue
        if (key := (times := X.row_times[end - n : end]).tobytes()) not in known:  # many series share their dates
            known = {key: [s for s in _calendar(wall_clock(times, X.time_zone)) if 1 < s <= n // 2]}
        yield known[key]


def _with_calendar(found: Seasons, calendar: list[int]) -> Seasons:
    """The calendar's seasons, and one that was found if it is unrelated to them."""
    others = [s for s in found if all(c % s and abs(s - c * max(1, round(s / c))) > 0.1 * c for c in calendar)]
    return tuple(sorted(calendar + others[:1])) if calendar else found


def _calendar(times: Any) -> list[int]:
    """The steps in a day and a week, a week and a year, or a year."""
    step = float(np.median(np.diff(times) / np.timedelta64(1, "s")))
    if step > 1.5 * DAY:
        return [steps for (least, most), steps in YEARS.items() if least <= round(step / DAY) <= most]
    days = times.astype("M8[D]").astype(np.int64)
    daily, weekly = (_usual_count(groups) for groups in (days, (days + 3) // 7))
    if step < 0.75 * DAY:
        return sorted({daily, weekly})
    return [weekly, 364] if weekly == 7 else [weekly]  # 52 weeks, so that a year ago was the same day of the week


def _usual_count(groups: Ints) -> int:
    """How many rows most whole days or weeks have, or 0 if they do not agree."""
    counts = np.unique(groups, return_counts=True)[1][1:-1]
    usual = int(np.median(counts)) if len(counts) else 0
    return usual if 2 * np.count_nonzero(counts == usual) > len(counts) else 0
