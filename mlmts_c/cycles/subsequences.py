"""A recording made ready for motifs and discords: the windows' length, the channels' scales, and what is left out."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mlmts_c._kernels.preprocessing import z_scores
from mlmts_c._numerics.sliding import flat_windows
from mlmts_c._utils import checks
from mlmts_c._utils.errors import Cure, InputError, InputWarning
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.collection import Collection, label
from mlmts_c.collection.missing import without_missing
from mlmts_c.cycles.joins import Join, Rules
from mlmts_c.cycles.periodicity import own_period, period
from mlmts_c.cycles.whole import Recording, read_whole

SHORTEST = 3  # any two samples have one of two shapes
SHORTEST_DEFAULT, USUAL_LENGTH, FEWEST_LENGTHS = 10, 100, 20
FEWEST_LONG_CYCLES = 6  # with fewer, the three discords that are found by default would cover half the recording
SKIP_SHARE = 10  # a window is hardly bent by a skip of a tenth of its length
SPIKE_SHARE, SPIKE_RANGES = 1000, 10  # spikes are among the outer thousandths, and this far beyond the others
LARGEST_SCORE = 1e100
FILLS = ("interpolate", "previous")


@dataclass(frozen=True)
class Subsequences:
    """The windows of a recording. Window i begins at sample i, and is left out if it holds a NaN.

    Attributes
    ----------
    recording : as it was read
    values : the samples as they are compared, except that `take` z-normalises each window if `shapes_only`
    radius : of DTW's band, or None for the Euclidean distance
    """

    recording: Recording
    values: Floats
    length: int
    shapes_only: bool
    radius: int | None

    @classmethod
    def of(
        cls, recording: Any, length: Any, normalize: str | None, metric: str, window: int | None, **read_options: Any
    ) -> Subsequences:
        if normalize is not None:
            checks.choice("normalize", normalize, ("windows", "channels"))
        if checks.choice("metric", metric, ("euclidean", "dtw")) != "dtw" and window is not None:
            raise InputError(
                "is the band of DTW",
                Cure("to warp", metric="dtw"),
                Cure("for the number of samples in a subsequence", length=window),
                option="window",
            )
        missing = read_options.get("missing")
        whole = read_whole(recording, **read_options | {"missing": None if missing in FILLS else missing})
        length = _length_for(whole, length)
        if missing is None and _mostly_spoilt(whole.values, length):
            whole = _with_short_skips_closed(whole, length)
        values = _with_short_gaps_filled(whole.values, missing, length // 2) if missing in FILLS else whole.values
        _require_windows(values, length, missing, whole.channel_names)
        if metric == "dtw":
            window = max(1, length // 10) if window is None else checks.integer("window", window)
        return cls(
            whole, _scaled(values) if normalize == "channels" else values, length, normalize == "windows", window
        )

    def usable(self, subset: int | None = None) -> Any:
        """Whether each window is free of NaN: in all its channels, or in `subset` of them."""
        if subset is None:
            return ~windows_holding(np.isnan(self.values).any(axis=1), self.length)
        return sum(~windows_holding(np.isnan(x), self.length) for x in self.values.T) >= subset

    def profile(self, progress: bool | None, subset: int | None = None, rank: int = 1) -> tuple[Floats, Ints]:
        """Each window's Euclidean distance from its rank-th neighbour, and that neighbour's start, or else -1.

        A neighbour overlaps neither the window nor any of its nearer neighbours.
        """
        rules, avoided = Rules(self.length, self.shapes_only, self.length - 1, subset=subset or 0), None
        for _ in range(rank):
            distances, positions, _ = Join(self.values, None, rules, avoided).nearest(progress=progress)
            avoided = np.concatenate([positions[:, 0]] if avoided is None else [avoided, positions[:, 0]], axis=1)
        return distances.ravel(), positions.ravel()

    def take(self, starts: Ints) -> Collection:
        """These windows, normalised."""
        values = flat_windows(self.values, self.length)[starts].reshape(-1, self.values.shape[1])
        X = Collection.unchecked(values, self.length * np.arange(len(starts) + 1))
        return X.with_values(z_scores(X)) if self.shapes_only else X

    def with_channels(self, channels: Any) -> Subsequences:
        return replace(self, values=np.ascontiguousarray(self.values[:, channels]))

    def without(self, samples: Any) -> Subsequences:
        """Without the windows that hold any of these samples: a mask of times, or of times and channels."""
        return replace(self, values=np.where(samples.reshape(len(samples), -1), np.nan, self.values))

    def without_flat_stretches(self, by_channel: bool = False) -> Subsequences:
        """Without the flat stretches, which all have one shape, and so would match one another perfectly.

        Unless each channel is to count by itself, a time is left out if all channels are flat, or if one is stuck. The
        channels that are flat most often, as a switch is, are not taken for stuck: those would cost half the recording.
        """
        flat = np.column_stack([_flat_samples(x, self.length) for x in self.values.T])
        if by_channel:
            return self.without(np.column_stack([_sparing_bursts(x, self.length) for x in flat.T]))
        left_out = flat.all(axis=1)
        for channel in np.argsort(flat.sum(axis=0), kind="stable"):
            if 2 * np.count_nonzero(wider := left_out | flat[:, channel]) < len(wider):
                left_out = wider
        return self.without(_sparing_bursts(left_out, self.length))

    def bounds(self, starts: Any) -> Ints:
        return np.asarray(starts, dtype=np.int64).reshape(-1, 1) + np.array([0, self.length])

    def names(self, channels: Any) -> tuple[Any, ...]:
        """The names of these channels, or their positions if they have none."""
        names = self.recording.channel_names
        return tuple(names[j] if names else int(j) for j in channels)


def windows_holding(samples: Any, length: int) -> Any:
    """Whether each window holds a sample of the mask."""
    counts = np.concatenate([[0], np.cumsum(samples)])
    return counts[length:] > counts[:-length]


def runs_of(mask: Any) -> Ints:
    """The (start, stop) of each run of True."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def covered(bounds: Ints, size: int) -> Any:
    """A mask of what lies within any of the (start, stop)."""
    starts, stops = (np.bincount(ends, minlength=size + 1) for ends in np.clip(bounds, 0, size).T)
    return np.cumsum(starts - stops)[:size] > 0


def _length_for(whole: Recording, length: Any) -> int:
    length = _default_length(whole.values) if length is None else whole.clock.samples_in(length, SHORTEST)
    length = checks.integer("length", length, SHORTEST)
    if 2 * length > len(whole.values):
        raise InputError(
            f"is {length:,}, but the recording's {len(whole.values):,} samples must hold two windows side by side",
            option="length",
        )
    return length


def _default_length(values: Floats) -> int:
    try:
        known = _filled(values[:, ~np.isnan(values).all(axis=0)], "interpolate")
        cycle = period(known, layout="channels_last")
    except ValueError:
        cycle = 0
    reason = f"holds its period of {cycle:,} only {len(values) // cycle} times" if cycle else "shows no period"
    if cycle > USUAL_LENGTH and FEWEST_LONG_CYCLES * cycle > len(values):  # a few years, which may also have days
        cycle = min(filter(None, (own_period(x, FEWEST_LENGTHS) for x in known.T)), default=0)
    if cycle:
        return cycle * -(-min(SHORTEST_DEFAULT, max(SHORTEST, len(values) // 4)) // cycle)
    length = int(np.clip(len(values) // FEWEST_LENGTHS, SHORTEST_DEFAULT, USUAL_LENGTH))
    cause = f"the recording {reason}, so its windows are {length} samples long"
    warnings.warn(
        InputWarning(cause, Cure("for the duration of the events that you look for", length=...)), stacklevel=5
    )
    return length


def _filled(values: Floats, policy: str) -> Floats:
    if not np.isnan(values).any():
        return values
    return without_missing(Collection(values, np.array([0, len(values)])), policy).values


def _with_short_gaps_filled(values: Floats, policy: str, longest: int) -> Floats:
    """A window that is mostly made up would be a motif or an anomaly only for that reason, so long gaps stay."""
    filled = _filled(values, policy).copy()
    for j, absent in enumerate(np.isnan(values).T):
        gaps = runs_of(absent)
        filled[covered(gaps[gaps[:, 1] - gaps[:, 0] > longest], len(values)), j] = np.nan
    return filled


def _with_short_skips_closed(whole: Recording, length: int) -> Recording:
    """Without the short runs of absent time steps, as a clock leaves that is coarse beside the rate of sampling."""
    skips, longest = runs_of(whole.clock.added(len(whole.values))), max(1, length // SKIP_SHARE)
    skips = skips[skips[:, 1] - skips[:, 0] <= longest]
    closed = whole.without(covered(skips, len(whole.values)))
    if not len(skips) or _mostly_spoilt(closed.values, length):
        return whole
    cause = f"the times have {len(skips):,} short gap(s), across which the rows are taken as they are"
    warnings.warn(InputWarning(cause, Cure("to fill them instead", missing="interpolate")), stacklevel=4)
    return closed


def _mostly_spoilt(values: Floats, length: int) -> bool:
    """Scattered gaps can spoil nearly every window, and the few that are left would not speak for the recording."""
    gaps = np.isnan(values).any(axis=1)
    return 2 * int((~windows_holding(gaps, length)).sum()) < max(1, int((~gaps).sum()) - length + 1)


def _require_windows(values: Floats, length: int, missing: str | None, names: tuple[str, ...] | None) -> None:
    absent = np.isnan(values)
    if (empty := absent.all(axis=0)).any():
        channel = label("channel", int(empty.argmax()), names)
        raise InputError(f"{channel} has no value at all", Cure("to take others", channels=...))
    gaps = absent.any(axis=1)
    usable = np.count_nonzero(~windows_holding(gaps, length))
    if not usable or (missing is None and _mostly_spoilt(values, length)):
        raise InputError(
            f"the recording's {len(runs_of(gaps)):,} gap(s) leave only {usable:,} whole windows of {length:,} samples",
            *[Cure("to fill the short gaps", missing="interpolate")] * (missing not in FILLS),
            Cure("to take the rows as they are", missing="drop"),
            *[Cure("to search only those windows", missing="keep")] * bool(usable),
        )


def _scaled(values: Floats) -> Floats:
    """Each channel with mean 0 and variance 1 over its known samples, spikes aside, which would silence the rest."""
    scaled = values.copy()
    for x in scaled.T:
        known = x[~np.isnan(x)]
        outer = min(1 + len(known) // SPIKE_SHARE, len(known) // 2)
        low, high = np.partition(known, [outer, -1 - outer])[[outer, -1 - outer]]
        if (reach := SPIKE_RANGES * (high - low)) > 0:
            known = known[(known >= low - reach) & (known <= high + reach)]
        unit = np.ptp(known) or 1  # in which squares neither overflow nor underflow
        known = (known - low) / unit
        with np.errstate(over="ignore"):
            x[:] = np.clip(((x - low) / unit - known.mean()) / (known.std() or 1), -LARGEST_SCORE, LARGEST_SCORE)
    return scaled


def _flat_samples(x: Floats, length: int) -> Any:
    """The samples in a constant run of a window's length, or in a longer straight line, as interpolation leaves."""
    steps = np.diff(x)
    rounding = 4 * np.finfo(float).eps * np.abs(x[1:-1]) + 1e-9 * np.abs(steps[1:])
    constant, straight = runs_of(steps == 0) + np.array([0, 1]), runs_of(np.abs(np.diff(steps)) <= rounding)
    straight = straight[np.diff(straight)[:, 0] >= length] + np.array([0, 2])
    return covered(np.concatenate([constant[np.diff(constant)[:, 0] >= length], straight]), len(x))


def _sparing_bursts(flat: Any, length: int) -> Any:
    """The flat samples, except those that pad a short burst between two flat stretches to one window."""
    bursts = runs_of(~flat)
    bursts = bursts[(np.diff(bursts)[:, 0] < length) & (bursts[:, 0] > 0) & (bursts[:, 1] < len(flat))]
    starts = (bursts.sum(axis=1, keepdims=True) - length) // 2
    return flat & ~covered(starts + np.array([0, length]), len(flat))
