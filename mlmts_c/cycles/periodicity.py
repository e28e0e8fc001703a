"""The usual length of a recording's cycles."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from mlmts_c._utils.errors import Cure, InputError
from mlmts_c._utils.types import Floats
from mlmts_c.collection import label
from mlmts_c.cycles.reader import BLOCK, RecordingReader, own_channel

LONGEST_HEAD, MOST_HEAD_VALUES = 2**21, 2**24
NEARLY_AS_DEEP = 0.7  # of the deepest dip: multiples of the period dip about as far as the period does
NEARLY_AS_CLEAR = 0.8  # of the best score, at which an earlier channel or a shorter period is preferred
FAINT = 0.05  # of a channel's variance
ENERGY_BLOCKS = 16
SHORTEST_IN_CHANGES = 4  # differencing noise makes dips of its own at shorter lags


class NoCyclesError(InputError):
    """A recording in which too few cycles can be found."""


def period(recording: Any, channel: int | str | None = None, **read_options: Any) -> int:
    """The usual number of samples in a cycle, as `split` estimates it from the start of the recording.

    A channel's period is the first lag at which the mean squared difference between its samples dips nearly as far as
    it ever does. Dips that chance could explain do not count, so noise and drift are not taken for cycles.

    Parameters
    ----------
    recording, read_options : as in `split`
    channel : its position or name. By default all channels count, whatever their units: the result is the one of
        their periods at which they dip most together.

    Returns
    -------
    The period, in samples. A recording that shows no cycles is an error.

    >>> period(np.sin(np.arange(2000) * 2 * np.pi / 50))
    50
    """
    channel = own_channel(recording, channel, read_options)
    with RecordingReader(recording, **read_options) as reader:
        try:
            return estimate_period(reader, reader.channels(channel))[0]
        except NoCyclesError as error:
            error.function = "cycles.split"
            raise


def heads(reader: RecordingReader, size: int = BLOCK) -> Iterator[tuple[Floats, bool]]:
    """Ever longer starts of the recording, and whether each is the last."""
    final = False
    while not final:
        rows = reader.read(0, size)
        final = reader.ends_by(size) or 2 * size > min(LONGEST_HEAD, MOST_HEAD_VALUES // reader.n_channels)
        yield rows, final
        size *= 2


def estimate_period(reader: RecordingReader, channels: Sequence[int]) -> tuple[int, int]:
    """The period, and the samples it took: more are read while they show few cycles, faint ones or none."""
    for rows, final in heads(reader):
        longest = len(rows) // (3 if final else 16)
        lag, share = _common_period([_dips(rows[:, j], longest, len(channels)) for j in channels])
        if final and not lag:  # cycles that a drift hides show in the changes from sample to sample
            lag, _ = _common_period([_dips(_changes(rows[:, j]), longest, len(channels), True) for j in channels])
        if lag and (final or share > FAINT):
            return lag, len(rows)
    alone = len(channels) == 1
    subject = f"{label('channel', channels[0], reader.channel_names)} shows" if alone else "the channels show"
    raise NoCyclesError(
        f"{subject} no cycles in the recording's first {len(rows):,} samples",
        *["choose another channel"] * (len(channels) < reader.n_channels),
        Cure("to say how many samples a cycle usually has", period=...),
    )


def own_period(x: Floats, fewest_cycles: int) -> int:
    """The period of one channel that is held in memory, or 0 if it does not show that many cycles."""
    x = x[:LONGEST_HEAD]
    return _dips(x, len(x) // fewest_cycles, 1)[0]


def clipped(x: Floats) -> Floats:
    """x about its mean, on a scale of 1, without the few wild samples that would drown the rest."""
    low, high = np.quantile(x, [0.001, 0.999])
    if low == high:
        low, high = x.min(), x.max()
    x = (np.clip(x, low, high) - low) / ((high - low) or 1)
    return x - x.mean()


def _changes(x: Floats) -> Floats:
    """The differences, or zeros if they vary only by rounding, as on a ramp."""
    changes = np.diff(x)
    return changes if len(changes) and np.ptp(changes) > 1e-12 * np.abs(x).max() else np.zeros(1)


def _common_period(found: list[tuple[int, float, Floats]]) -> tuple[int, float]:
    """Of the channels' own periods, the one at which they dip most; and the largest share of a channel's variance."""
    found = [own for own in found if own[0]]
    if not found:
        return 0, 0.0
    total = np.sum([dips for *_, dips in found], axis=0)
    best = max(total[lag] for lag, *_ in found)
    lags = [lag for lag, *_ in found if total[lag] >= NEARLY_AS_CLEAR * best]
    first = next((lag for lag in sorted(lags) if _divides(lag, lags[0])), lags[0])
    alike = [lag for lag in lags if abs(lag - first) <= 0.1 * first]
    return max(alike, key=total.__getitem__), max(share for _, share, _ in found)


def _divides(short: int, long: int) -> bool:
    times = round(long / short)
    return 2 <= times <= 4 and abs(long - times * short) <= 0.05 * long


def _dips(x: Floats, longest: int, n_channels: int, differenced: bool = False) -> tuple[int, float, Floats]:
    """The period or 0; its dip as a share of the variance; and each lag's dip as a share of the crest before it."""
    if longest < 3 or not (x := clipped(x)).any():
        return 0, 0.0, x[:0]
    n, lags = len(x), np.arange(longest + longest // 2 + 2)
    unit = 1 << max(0, n.bit_length() - 3)
    size = -(-(n + len(lags)) // unit) * unit  # a small multiple of a power of two, which transforms quickly
    products = np.fft.irfft(np.abs(np.fft.rfft(x, size)) ** 2, size)[lags]
    squares = np.concatenate([[0], np.cumsum(x * x)])
    variogram = (squares[n - lags] + squares[n] - squares[lags] - 2 * products) / (n - lags)
    crest = np.maximum(np.maximum.accumulate(variogram), 1e-300)
    dips = crest - variogram
    chance = np.clip((1 + differenced) * _chance(x, crest, n_channels), FAINT, 0.85) * crest + 1e-12
    dips[(dips <= chance) | (lags > longest + 1)] = 0
    dips[: SHORTEST_IN_CHANGES * differenced] = 0
    first = int(np.argmax(dips >= NEARLY_AS_DEEP * dips.max()))
    lag = first + int(np.argmax(dips[first : first + first // 2 + 1]))
    # The variogram rises again after a cycle, but not after noise that merely overshoots.
    if not 0 < lag <= longest or variogram[lag : 2 * lag + 1].max() - variogram[lag] <= chance[lag] / 2:
        return 0, 0.0, x[:0]
    share, shares = dips[lag] / (2 * x.var()), dips / crest
    shorter = lag if differenced else _despite_drift(variogram, lag)
    shares[shorter] = shares[lag]
    return shorter, share, shares


def _chance(x: Floats, crest: Floats, n_channels: int) -> Floats:
    """The share of the crest by which the variogram might dip at each lag, if in truth it only rose as the crest does.

    Bartlett's formula gives the variance of an autocorrelation; the range of many such values grows with their number.
    """
    lags, n = np.arange(len(crest)), len(x)
    scale = np.maximum(crest, 1e-100)
    memory = np.maximum(2 * (lags + 1 - 2 * crest.cumsum() / scale + np.square(crest).cumsum() / scale**2) - 1, 1)
    squares = x * x
    energies = np.add.reduceat(squares, np.linspace(0, n, min(n, ENERGY_BLOCKS), endpoint=False, dtype=int))
    active = n * energies.mean() ** 2 / np.square(energies).mean()  # a burst is no longer for the quiet around it
    spikes = squares.sum() ** 2 / np.square(squares).sum()  # of a few spikes, some are equally far apart by chance
    tries = n_channels * (8 + lags / memory)
    return 2 * np.sqrt(2 * np.log(tries) * (memory + 1) / active) + 3 / spikes


def _despite_drift(variogram: Floats, lag: int) -> int:
    """The shortest whole part of `lag` that dips nearly as far below both its sides, on the slope that drift gives."""

    def depth(at: int, reach: int) -> float:
        sides = variogram[at - reach : at].max(), variogram[at : at + reach + 1].max()
        return float(np.mean(sides) - variogram[at]) if min(sides) > variogram[at] else 0.0

    for parts in range(8, 1, -1):
        if (short := round(lag / parts)) >= 4:
            first = short - 1 - short // 32
            near = first + int(variogram[first : 2 * short - first + 1].argmin())
            if depth(near, short // 2) >= NEARLY_AS_DEEP * max(depth(lag, short // 2), depth(lag, lag // 2) / 2) > 0:
                return short
    return lag
