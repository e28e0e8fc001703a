"""Z-normalisation, the scaling of channels, and resampling."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from mlmts_c._kernels.preprocessing import interpolate, z_scores
from mlmts_c._utils import checks
from mlmts_c._utils.errors import Cure, InputError
from mlmts_c._utils.memory import allocate, require_memory
from mlmts_c._utils.times import as_texts, in_fine_unit, ticks_of
from mlmts_c._utils.types import Floats
from mlmts_c.collection import Collection
from mlmts_c.collection.missing import present_values, require_every_channel
from mlmts_c.inputs import as_collection, as_gapped


def z_normalize(X: Any) -> Collection:
    """Each channel of each series at mean 0 and variance 1 (divisor T). A constant channel becomes 0; gaps stay.

    >>> z_normalize([[1, 3], [5, 5, 5]]).values.ravel()
    array([-1.,  1.,  0.,  0.,  0.])
    """
    X = as_gapped(X)
    if not X.has_gaps:
        return X.with_values(z_scores(X))
    values = X.values.copy()
    for j in range(X.n_channels):
        channel, present = present_values(X, j)
        if len(channel):
            values[present, j] = z_scores(channel)[:, 0]
    return X.with_values(values)


def channel_moments(X: Collection) -> tuple[Floats, Floats, Floats]:
    """Each channel's first value, its mean less that value, and its standard deviation, which is 0 if constant."""
    require_memory(2 * X.values.nbytes, "measuring the channels' scales", "fit to a sample of the series")
    if X.has_gaps:
        require_every_channel(X, "measuring its scale")
        each = [channel_moments(present_values(X, j)[0]) for j in range(X.n_channels)]
        return tuple(np.concatenate(each, axis=1))
    origin = X.values[0]
    deviations = np.subtract(X.values.T, origin[:, None], order="C")  # rows are summed pairwise, and quickly
    reach = np.maximum(deviations.max(axis=1), -deviations.min(axis=1))
    constant = reach <= 4 * np.spacing(np.abs(origin))  # scaling would only blow up rounding errors
    unit = np.where(constant, 1, reach)
    deviations /= unit[:, None]
    return origin, unit * deviations.mean(axis=1), np.where(constant, 0, unit * deviations.std(axis=1))


class ChannelScales(NamedTuple):
    """Each channel's mean and standard deviation over all rows of a collection. A constant channel has scale 1."""

    mean: Floats
    scale: Floats

    @classmethod
    def of(cls, X: Collection) -> ChannelScales:
        origin, shift, deviation = channel_moments(X)
        return cls(origin + shift, np.where(deviation == 0, 1, deviation))

    def apply(self, X: Collection) -> Collection:
        values = X.values - self.mean
        return X.with_values(np.divide(values, self.scale, out=values))

    def undo(self, values: Floats) -> Floats:
        return values * self.scale + self.mean


def resample(X: Any, length: int | None = None, *, ignore_times: bool = False) -> Collection:
    """Each series at `length` evenly spaced times from its first to its last, by linear interpolation.

    The default is the longest series' length. Shortening does not smooth first. Known times are interpolated like the
    values, and `ignore_times` is as in `Resampler`.

    >>> resample([[0, 4], [0, 1, 4]]).to_array()[:, :, 0]
    array([[0., 2., 4.],
           [0., 1., 4.]])
    """
    X = as_collection(X)
    length = resampled_length(X, length)
    out = allocate((len(X), length, X.n_channels), f"resampling to length {length:,}", "choose a smaller length")
    interpolate(X, out)
    offsets = np.arange(len(X) + 1, dtype=np.int64) * length
    times = zone = None
    if not checks.flag("ignore_times", ignore_times) and X.row_times is not None:
        times, zone = X.row_times if X.length == length else _resampled_times(X, length), X.time_zone
        if X.length is None:
            _require_in_step(X, times.reshape(len(X), length))
    return Collection(out.reshape(-1, X.n_channels), offsets, X.names, X.channel_names, times, zone)


def _resampled_times(X: Collection, length: int) -> Any:
    times = in_fine_unit(X.row_times)
    ticks = ticks_of(times)
    firsts, elapsed = ticks[X.offsets[:-1]], np.empty((len(X), length, 1))
    interpolate(X.with_values((ticks - np.repeat(firsts, X.lengths))[:, None]), elapsed)  # a float cannot hold a date
    if times.dtype.kind in "mM":
        return (firsts[:, None] + np.rint(elapsed[:, :, 0]).astype(np.int64)).ravel().view(times.dtype)
    return (firsts[:, None] + elapsed[:, :, 0]).ravel()


def _require_in_step(X: Collection, resampled: Any) -> None:
    """Refuse if series that ran side by side on one clock now have other times at the same position."""
    ticks = ticks_of(in_fine_unit(X.row_times))
    firsts, lasts = ticks[X.offsets[:-1]], ticks[X.offsets[1:] - 1]
    steps = np.delete(np.diff(ticks), X.offsets[1:-1] - 1)
    step = np.median(steps[steps > 0]) if (steps > 0).any() else np.inf
    if resampled.dtype.kind != "M" and firsts.max() <= 2 * step:  # each series counts from its own start
        return
    order = np.argsort(firsts, kind="stable")
    overlapping = np.minimum(lasts[order[:-1]], lasts[order[1:]]) - firsts[order[1:]] > step
    pairs = np.column_stack([order[:-1], order[1:]])[overlapping]
    apart = np.abs(ticks_of(resampled[pairs[:, 0]]) - ticks_of(resampled[pairs[:, 1]]))
    if apart.size and apart.max() > step / 4:
        pair = pairs[int(apart.max(axis=1).argmax())].tolist()
        spans = (" to ".join(as_texts(X.row_times[[X.offsets[i], X.offsets[i + 1] - 1]], X.time_zone)) for i in pair)
        both = " and ".join(f"{X.label(i)} ({X.lengths[i]} rows, {span})" for i, span in zip(pair, spans, strict=True))
        raise InputError(
            f"{both} overlap in time, and stretching them to one length would pair different times",
            Cure("to keep the times that they share", align=True),
            Cure("if each is a run of its own, to be compared from start to end", ignore_times=True),
        )


def resampled_length(X: Collection, length: int | None) -> int:
    return int(X.lengths.max()) if length is None else checks.integer("length", length, 1)
