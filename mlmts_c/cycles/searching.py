"""The best matches of a query in a long recording."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from mlmts_c._kernels.recording import pick_disjoint
from mlmts_c._utils import checks
from mlmts_c._utils.threads import using_threads
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.cycles.clock import Clock, frame_of
from mlmts_c.cycles.profiles import Profile, warped_profile, window_profile
from mlmts_c.cycles.reader import RecordingReader, take_read_options
from mlmts_c.measures import Metric, get_measure

ALL = 2**53


class _Pair(NamedTuple):
    bounds: Ints
    distances: Floats


class Matches(_Pair):
    """The matches of a query, best first. It unpacks into its bounds and its distances.

    Attributes
    ----------
    bounds : (match, 2); match i is ``recording[start:stop]``
    distances : from the query
    times : (match, 2), the times of each match's first and last sample; or None
    time_zone : the zone of times that had one, which are then held in UTC; or None
    """

    times: Any = None
    time_zone: str | None = None

    def to_frame(self) -> Any:
        """A pandas table with each match's start, stop and distance, and any start_time and end_time."""
        return frame_of(self.bounds, self.times, self.time_zone, distance=self.distances)


def search(
    query: Any,
    recording: Any,
    metric: Metric = "dtw",
    *,
    k: int | None = None,
    max_distance: float | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    **params: Any,
) -> Matches:
    """The stretches of a recording that are nearest to the query, best first, none overlapping a better one.

    Of equally near stretches the earlier comes first.

    Parameters
    ----------
    query : the (time, channel) or (time,) series to look for.
    recording : the series to search, in any form that `split` takes. It is read once.
    metric, params : "dtw" with no parameters is subsequence DTW: a match may have any length, and the candidates are
        the best stretch that ends at each time, as in tslearn's `dtw_subsequence_path`. With parameters, or any other
        metric that is not fitted to a collection, the candidates are all windows of the query's length. "pearson"
        ignores level and amplitude: it ranks windows as the z-normalised Euclidean distance does. A default that
        follows the data's spread, such as the threshold of "lcss", is taken from the query.
    k : the most matches to return; by default 1, or with `max_distance`, all.
    max_distance : leave out matches that are farther.
    n_jobs, progress : as in `mlmts_c.pdist`
    missing, layout, channels and the options for tables : how to read the recording and the query, as in `split`

    Returns
    -------
    The `Matches`.

    >>> search([0, 5, 0], [1, 1, 0, 5, 5, 0, 1, 0, 4, 0], k=2)
    Matches(bounds=array([[ 2,  6],
           [ 7, 10]]), distances=array([0., 1.]))
    """
    k = checks.integer("k", k, 1) if k is not None else 1 if max_distance is None else ALL
    limit = math.inf if max_distance is None else checks.number("max_distance", max_distance, 0)
    read_options = take_read_options(params)
    measure = get_measure(metric, **params)
    if measure.fitted and not measure.fits_one_series:
        raise ValueError(
            f"metric {measure.name!r} is fitted to a collection, so it needs all windows at once; use "
            "neighbors([query], cycles.windows(recording, len(query), step)[1], metric)"
        )
    with using_threads(n_jobs), RecordingReader(recording, progress, **read_options) as reader:
        query = reader.pattern(query, "query")
        warped = measure.has_subsequence_form
        profile = warped_profile(reader, query) if warped else window_profile(reader, query, measure)
        return _best(profile, k, limit, reader.clock)


def _best(profile: Profile, k: int, limit: float, clock: Clock) -> Matches:
    """A match overlaps at most two of any disjoint candidates, so none worse than 2k - 1 disjoint ones can be one."""

    def candidates(starts: Ints, stops: Ints, distances: Floats) -> list[Any]:
        """With their rows and times, which the clock is about to forget."""
        located = () if clock.is_plain else clock.locate(np.column_stack([starts, stops]))
        return [starts, stops, distances, *(part for part in located if part is not None)]

    pool = [candidates(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))]
    size = due = clock.held = 0
    for starts, stops, distances in profile:
        near = np.flatnonzero(distances <= limit)
        pool.append(candidates(starts[near], stops[near], distances[near]))
        size, clock.held = size + len(near), starts[-1] if len(starts) else clock.held
        if size > due:
            columns, order, picks = _picked(pool, 2 * k - 1)
            if len(picks) == 2 * k - 1:
                limit = np.nextafter(columns[2][order[picks[-1]]], -np.inf)  # of equals, the earlier wins
                kept = np.sort(order[: picks[-1] + 1])
                pool, size = [[column[kept] for column in columns]], len(kept)
            due = 2 * size
    columns, order, picks = _picked(pool, k)
    starts, stops, distances, *located = (column[order[picks]] for column in columns)
    matches = Matches(located[0] if located else np.column_stack([starts, stops]), distances)
    if clock.times is not None:
        matches.times, matches.time_zone = located[1], clock.zone
    return matches


def _picked(pool: list[list[Any]], most: int) -> tuple[list[Any], Ints, Ints]:
    columns = [np.concatenate(parts) for parts in zip(*pool, strict=True)]
    order = np.argsort(columns[2], kind="stable")
    return columns, order, pick_disjoint(columns[0], columns[1], order, most)
