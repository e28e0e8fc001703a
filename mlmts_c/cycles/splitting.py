"""Cutting a recording into cycles."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import fields
from typing import Any

import numpy as np

from mlmts_c._utils import checks
from mlmts_c._utils.types import Ints
from mlmts_c.collection import Collection, offsets_of
from mlmts_c.cycles.crossings import CrossingSplitter
from mlmts_c.cycles.reader import RecordingReader, own_channel, take_read_options
from mlmts_c.cycles.template import template_bounds


def split(
    recording: Any, by: str | None = None, *, return_times: bool = False, progress: bool | None = None, **options: Any
) -> Any:
    """The (cycle, 2) bounds of a recording's whole cycles: cycle i is ``recording[start:stop]``.

    A cycle starts where the one before stops, unless the process paused between them. A stretch is a pause if it is
    longer than `max_length`. It is also one if it has no rhythm, and swings by no more than noise does or by less than
    about 6% of the swing at the start.

    Cycles that are too faint or too noisy to be seen one by one are cut by the phase of their fundamental sine, which
    is found by complex demodulation. This needs about 20 cycles in a row, of 4 samples or more. Giving `level`,
    `hysteresis` or `smoothing` turns it off.

    Parameters
    ----------
    recording : a (time, channel) or (time,) array, a memory map or the name of a .npy file; a table, a pandas Series,
        an xarray object or a Collection of one series; or an iterator of chunks, arrays or tables, of any sizes.
    by : "crossings" (the default) cuts where a channel rises through a level, and "peaks" at its peaks. "template"
        (the default if there is one) cuts the recording into copies of a template.
    template : one cycle, with all the channels and in the recording's units. Each copy may be warped to between half
        and twice the speed. Stretches that a constant fits better are pauses. This takes none of the options below.
        The channels are weighted by their spread in the template. One of more than 256 samples is averaged down, so
        the bounds are then right to about 1/128 of its length.
    channel : its position or name. By default it is the first that shows the cycles nearly as clearly as any does,
        whatever its unit; with a `level` or `hysteresis`, which are in one channel's unit, it is the first. If
        it names the column or the dimension that holds the channels, it is the option of `as_collection` instead.
    period : the usual number of samples in a cycle, which sets the defaults below. By default it is estimated from
        all channels in the first 65,536 samples, or in up to 2 million if those show no clear cycles. If it is given, a
        long stretch that repeats only every two periods is taken for two kinds of cycle in turn.
    level : the value to cross, or that a peak must reach. By default it follows the moving mean, and any peak counts.
    hysteresis : how far the signal must swing for a crossing (half on each side) or a peak (on both sides) to count.
        By default it follows the size of the nearby cycles, and stays above the noise.
    smoothing : the samples in a moving mean that is taken twice, made odd; 1 is none. By default a quarter of the
        period, or with a `level`, a twentieth.
    min_length : a crossing that comes sooner is passed over, as is the lower of two peaks. By default 0.4 periods,
        or 0.7 if the channel swings more than once in a period.
    max_length : a longer stretch is a pause, not a cycle. By default 5 periods.
    return_times : whether to return the cycles' times too
    progress : as in `mlmts_c.pdist`
    missing, layout, channels and the options for tables : how to read the recording, as in `as_collection`

    Returns
    -------
    bounds : they count the recording's own rows, in order of time, also where `missing=` drops or adds samples
    times : with `return_times`, the (cycle, 2) times of each cycle's first and last sample, or None if the recording
        has no times. Dates with a time zone are in UTC.

    >>> split(np.sin((np.arange(260) - 19.5) * 2 * np.pi / 50), level=0).tolist()
    [[20, 70], [70, 120], [120, 170], [170, 220]]
    """
    with open_recording(recording, progress, options) as reader:
        found = reader.clock.joined([reader.clock.locate(bounds) for bounds in cycle_bounds(reader, by, options)])
    return tuple(found) if return_times else found.bounds


def stream(recording: Any, by: str | None = None, **options: Any) -> Iterator[tuple[Ints, Collection]]:
    """Yield the cycles of a recording a batch at a time, as `split` finds them. The recording may be endless.

    It is read in blocks of at least 65,536 samples, so a cycle is reported that much later, or twice that for tables.

    Parameters
    ----------
    recording, by, options : as in `split`

    Yields
    ------
    bounds : the (cycle, 2) start and stop of each cycle in the batch
    cycles : those cycles as a Collection, with the recording's channel names and times

    Examples
    --------
    >>> for bounds, cycles in stream(np.sin((np.arange(260) - 19.5) * 2 * np.pi / 50), level=0):
    ...     print(cycles)
    <Collection: 4 series, length 50, 1 channel(s)>
    """
    with open_recording(recording, False, options) as reader:
        for bounds in cycle_bounds(reader, by, options):
            lengths = bounds[:, 1] - bounds[:, 0]
            offsets, rows = offsets_of(lengths), reader.read(bounds[0, 0], bounds[-1, 1])
            samples, clock = np.arange(offsets[-1]) + np.repeat(bounds[:, 0] - offsets[:-1], lengths), reader.clock
            values, times = rows.take(samples - bounds[0, 0], axis=0), clock.times_at(samples)
            yield clock.rows_at(bounds), Collection(values, offsets, None, reader.channel_names, times, clock.zone)


def open_recording(recording: Any, progress: bool | None, options: dict[str, Any]) -> RecordingReader:
    """The reader, whose options are taken out of `options`; those of splitting are left."""
    channel, read_options = options.pop("channel", None), take_read_options(options)
    options["channel"] = own_channel(recording, channel, read_options)
    return RecordingReader(recording, progress, **read_options)


def cycle_bounds(reader: RecordingReader, by: str | None, options: dict[str, Any]) -> Iterator[Ints]:
    """Batches of bounds, none empty. A batch's rows stay in the reader until the next is asked for."""
    options = {name: value for name, value in options.items() if value is not None}
    if by is None:
        by = "template" if "template" in options else "crossings"
    by = checks.choice("by", by, ("crossings", "peaks", "template"))
    known = ["template"] if by == "template" else [field.name for field in fields(CrossingSplitter)][1:]
    for name in options:
        if name not in known:
            raise TypeError(
                f"splitting by {by} has no option {name!r}{checks.suggestion(name, known)}; it takes {', '.join(known)}"
            )
    if by != "template":
        return filter(len, CrossingSplitter(by == "peaks", **options).bounds(reader))
    if not options:
        raise ValueError("splitting by template needs template=, one cycle of the recording")
    return filter(len, template_bounds(reader, **options))
