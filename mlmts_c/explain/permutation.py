"""Permutation importance (Breiman 2001), with parts of series in the place of a table's columns."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import closing
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

from mlmts_c._utils import checks
from mlmts_c._utils.errors import InputError
from mlmts_c._utils.labels import in_series_order
from mlmts_c._utils.memory import require_memory
from mlmts_c._utils.progress import Progress
from mlmts_c._utils.times import as_index
from mlmts_c._utils.types import Ints
from mlmts_c.collection import Collection
from mlmts_c.explain.scoring import scorer
from mlmts_c.inputs import as_collection, as_gapped, as_matching

USUAL_STRETCHES = 10


def permutation_importance(
    estimator: Any,
    X: Any,
    y: Any = None,
    *,
    by: str = "channel",
    n_stretches: int | None = None,
    groups: Mapping[Any, Any] | None = None,
    scoring: Any = None,
    n_repeats: int = 5,
    random_state: Any = 0,
    layout: str | None = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Measure how much a fitted model relies on each channel, or on each stretch of time.

    Each series gets that part from another series, and the importance is how far the model's score then falls. A part
    from a series of another length is stretched to fit, by repeating or skipping samples. The cost is one prediction of
    X for each part and repeat.

    Parameters
    ----------
    estimator : any fitted estimator or pipeline that takes X. It is not fitted again.
    X : series that the model was not fitted to.
    y : their labels or targets. Without y, the model is compared with its own answers for X. The score is then the
        share of labels or clusters that stay the same, or the R² of its predictions, outlier scores or features.
    by : the parts to exchange: each "channel", each stretch of "time", or "both" for each stretch of each channel.
    n_stretches : the number of equal stretches in each series. The default is 10, or fewer for shorter series.
    groups : channels that are exchanged together, as in ``{"wrist": ["ax", "ay"], "pulse": ["bpm"]}``.
    scoring : a scikit-learn scorer or its name. The default is the model's `score`, or the adjusted Rand index for a
        clustering.
    n_repeats : the number of random exchanges that are averaged.
    random_state : the seed of the exchanges. The default makes a call repeatable.
    layout : the order of the axes of X, as in `as_collection`. The model gets arrays in the layout that they came in.
    progress : whether to show a progress bar. By default it is shown only for long work in a terminal.

    Returns
    -------
    A pandas data frame with a row for each part, in the order of the channels and of time. ``attrs["score"]`` is the
    score before any exchange. The columns are:

    - `channel`: the channel's name, or else its position.
    - `start_fraction` and `stop_fraction`: the stretch, as fractions of each series' length.
    - `start` and `stop`: its steps as a slice, if the lengths are equal.
    - `start_time` and `end_time`: the times of its first and last step, if all series have the same times.
    - `importance` and `std`: the mean fall of the score over the repeats, and its standard deviation.

    >>> from mlmts_c import KNeighborsClassifier
    >>> X, y = [[0, 0, 1, 1], [0, 0, 5, 5]], ["low", "high"]
    >>> model = KNeighborsClassifier(metric="euclidean").fit(X, y)
    >>> permutation_importance(model, X, y, by="time", n_stretches=2)[["start", "stop", "importance"]]
       start  stop  importance
    0      0     2         0.0
    1      2     4         1.0
    """
    checks.choice("by", by, ("channel", "time", "both"))
    n_repeats, random = checks.integer("n_repeats", n_repeats, 1), check_random_state(random_state)
    if by == "channel" and n_stretches is not None:
        raise InputError('is for by="time" or by="both"', option="n_stretches")
    if by == "time" and groups is not None:
        raise InputError('is for by="channel" or by="both"', option="groups")
    series = _series(estimator, X, layout)
    require_memory(8 * len(series.values) * (2 * series.n_channels + 8), "exchanging parts", "pass fewer series")
    channels = {None: np.arange(series.n_channels)} if by == "time" else _channel_groups(series, groups)
    stretches = _stretch_rows(series, 1 if by == "channel" else n_stretches)
    like_given = _in_form_of(X, series, layout)
    score = scorer(estimator, like_given(series), in_series_order(y, series.names, "y"), scoring)
    baseline, parts = score(like_given(series)), list(product(channels.values(), stretches))
    falls = np.empty((len(parts), n_repeats))
    with closing(Progress(falls.size, "importance", progress, unit="score")) as bar:
        for repeat in range(n_repeats):
            source = _rows_of_others(series, random)  # the same for all parts, which makes them comparable
            for part, (columns, rows) in enumerate(parts):
                values = series.values.copy()
                values[np.ix_(rows, columns)] = series.values[np.ix_(source[rows], columns)]
                falls[part, repeat] = baseline - score(like_given(series.with_values(values)))
                bar.advance(1)
    if not np.isfinite(falls).all():
        raise ValueError("the score of these series is not finite; pass more series, or another scoring")
    table = pd.DataFrame({"channel": list(channels)})
    if by != "channel":
        times = _stretch_table(series, len(stretches))
        table = times if by == "time" else table.merge(times, how="cross")
    table = table.assign(importance=falls.mean(axis=1), std=falls.std(axis=1))
    table.attrs["score"] = baseline
    return table


def _series(estimator: Any, X: Any, layout: str | None) -> Collection:
    first = getattr(estimator, "best_estimator_", estimator)
    while hasattr(first, "steps"):
        first = first.steps[0][1]
    if getattr(first, "metric", None) == "precomputed":
        raise ValueError("precomputed distances have no channels or times; fit the model to the series themselves")
    if layout is None and hasattr(first, "channel_names_"):
        series = as_matching(X, first.n_channels_, first.channel_names_, gaps=True)
    else:
        series = as_gapped(X) if layout is None else as_collection(X, layout=layout)
    if len(series) < 2:
        raise ValueError("permutation importance exchanges parts between series, so it needs at least 2")
    return series


def _in_form_of(given: Any, X: Collection, layout: str | None) -> Callable[[Collection], Any]:
    """Other libraries' models take no Collection, so arrays and lists of arrays stay what they were."""
    is_array = isinstance(given, np.ndarray) and given.ndim > 1
    if not (is_array or isinstance(given, list)) or not all(isinstance(x, np.ndarray) for x in given):
        return lambda series: series
    if [x.size for x in given] != (X.lengths * X.n_channels).tolist():  # padded
        return lambda series: series
    turned = layout == "channels_first"
    if is_array:
        return lambda series: (series.to_array().swapaxes(1, 2) if turned else series.to_array()).reshape(given.shape)
    return lambda series: [(x.T if turned else x).reshape(own.shape) for x, own in zip(series, given, strict=True)]


def _channel_groups(X: Collection, groups: Mapping[Any, Any] | None) -> dict[Any, Any]:
    names = X.channel_names or ()
    if groups is None:
        distinct = len(set(names)) == X.n_channels
        return {names[j] if distinct else j: [j] for j in range(X.n_channels)}
    if not isinstance(groups, Mapping) or not groups or not all(map(np.size, groups.values())):
        raise InputError("must be a dict from each group's name to its channels", option="groups")

    def position(channel: Any) -> int:
        if isinstance(channel, str) and names:
            return names.index(checks.choice("channel", channel, names))
        return checks.integer("a channel in groups", channel, 0, X.n_channels - 1)

    return {name: [position(j) for j in np.ravel(np.array(group, object))] for name, group in groups.items()}


def _steps(X: Collection) -> tuple[Ints, Ints]:
    """For each row, its step within its series, and that series' length."""
    return np.arange(len(X.values)) - np.repeat(X.offsets[:-1], X.lengths), np.repeat(X.lengths, X.lengths)


def _stretch_rows(X: Collection, count: int | None) -> list[Ints]:
    """Stretch k of a series of length n begins at the step ceil(k n / count)."""
    longest = int(X.lengths.max())
    count = min(USUAL_STRETCHES, longest) if count is None else checks.integer("n_stretches", count, 1, longest)
    steps, lengths = _steps(X)
    stretch = steps * count // lengths
    return np.split(np.argsort(stretch, kind="stable"), np.bincount(stretch).cumsum()[:-1])


def _stretch_table(X: Collection, count: int) -> pd.DataFrame:
    edges = np.arange(count + 1)
    table = pd.DataFrame({"start_fraction": edges[:-1] / count, "stop_fraction": edges[1:] / count})
    if X.length is None:
        return table
    steps = -(-edges * X.length // count)
    table = table.assign(start=steps[:-1], stop=steps[1:])
    if X.row_times is None or not ((times := X.row_times.reshape(len(X), -1)) == times[0]).all():
        return table
    first, last = (as_index(times[0, at], X.time_zone) for at in (steps[:-1], steps[1:] - 1))
    return table.assign(start_time=first, end_time=last)


def _rows_of_others(X: Collection, random: np.random.RandomState) -> Ints:
    """For each row, the one at the same relative place in another series. Each series gives to exactly one other."""
    order, giver = random.permutation(len(X)), np.empty(len(X), np.int64)
    giver[order] = np.roll(order, 1)
    (steps, lengths), giver = _steps(X), np.repeat(giver, X.lengths)
    return X.offsets[giver] + (2 * steps + 1) * X.lengths[giver] // (2 * lengths)
