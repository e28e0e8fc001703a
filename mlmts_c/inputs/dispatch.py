"""From any supported object to a checked collection."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from mlmts_c._utils import checks
from mlmts_c._utils.errors import InputError
from mlmts_c.collection import (
    LAYOUTS,
    MISSING_OR_KEEP,
    TRAILING,
    Collection,
    checked,
    from_array,
    from_list,
    without_padding,
)
from mlmts_c.collection.arrays import check_layout
from mlmts_c.tables.detection import has_labelled_axes, is_frame, is_xarray
from mlmts_c.tables.options import TABLE_OPTIONS, ReadOptions

TIME_KEYS = ("time", "Time", "times", "timestamp", "Timestamp", "timestamps", "date", "Date", "datetime")


def as_collection(
    X: Any, *, layout: str | None = None, missing: str = "error", trailing: str | None = None, **table_options: Any
) -> Collection:
    """Check series that are in memory, and convert them to a `Collection`.

    Every function and estimator calls this for you. Call it yourself to pass options, or to convert the data only once.

    Parameters
    ----------
    X : the series. They may be a list or dict of (time, channel) arrays or data frames, where a 1-D array is one
        channel; a (series, time, channel) array; a 2-D array with a one-channel series in each row; a table of pandas,
        Polars or Arrow; or an array or dataset of xarray. In a plain array, rows of NaN at the end of a series are
        padding, and are dropped.
    layout : "channels_first" for aeon's (series, channel, time), or "channels_last". By default time comes before the
        channels, and series with more channels than time steps are refused.
    missing : what to do with any other NaN: raise an "error", "drop" its time step, "interpolate" linearly, repeat the
        "previous" value, or "keep" it. Filling takes the nearest value at the ends, except that a series with times
        starts once all its channels have a value. "keep" leaves NaN as gaps, for the metrics that compute with them;
        everything else refuses them.
    trailing : what rows of NaN at the end of a series are: "padding", which is dropped, or "gaps", to which `missing`
        applies. With missing="keep", a plain array that has such rows needs this option.
    table_options : for tables, the options of `read`. For xarray, `id`, `time` and `channel` name dimensions.

    Returns
    -------
    collection : the `Collection`. Its `n_filled` and `n_dropped` count what `missing` did.

    Examples
    --------
    >>> as_collection([[1, 2, 3], [4, 5]])
    <Collection: 2 series, length 2 to 3, 1 channel(s)>
    >>> as_collection([[1, np.nan, 3]], missing="interpolate")[0].ravel()
    array([1., 2., 3.])
    """
    if layout is not None:
        checks.choice("layout", layout, LAYOUTS)
    if trailing is not None:
        table_options["trailing"] = checks.choice("trailing", trailing, TRAILING)
    return _converted(X, layout, None, checks.choice("missing", missing, MISSING_OR_KEEP), table_options)


def as_gapped(X: Any) -> Collection:
    """As `as_collection`, which refuses all NaN, for a caller that can compute with the gaps that the user has kept."""
    return _converted(X, None, None, _chosen_policy(X), {})


def as_matching(X: Any, n_channels: int, channel_names: tuple[str, ...] | None, gaps: bool = False) -> Collection:
    """Series that are to meet others with these channels, which settle the layout and the order of the channels.

    With `gaps`, those that the user has kept are let through.
    """
    missing = _chosen_policy(X) if gaps else "error"
    try:
        return _converted(X, None, n_channels, missing, {}).with_channel_order(channel_names)
    except InputError as error:
        from mlmts_c.tables.totals import is_expected

        if not is_expected(error, channel_names):
            raise
    return _converted(X, None, n_channels, missing, {"channels": channel_names}).with_channel_order(channel_names)


def _chosen_policy(X: Any) -> str:
    if isinstance(X, (list, tuple)) and all(isinstance(part, Collection) for part in X):
        return "keep" if any(part.keeps_gaps for part in X) else "error"
    return "keep" if isinstance(X, Collection) and X.keeps_gaps else "error"


def as_series(x: Any) -> Collection:
    """The library's own (time, channel) array, as a collection of one series."""
    return Collection.unchecked(np.ascontiguousarray(x, np.float64), np.array([0, len(x)]))


def as_pair(x: Any, y: Any, layout: str | None = None, missing: str = "error") -> Collection:
    """Two series as one collection."""
    if missing != "error":
        checks.choice("missing", missing, MISSING_OR_KEEP)
    if layout is not None:
        checks.choice("layout", layout, LAYOUTS)
    try:
        if type(x) is type(y) is np.ndarray:
            return checked(from_list([x, y], None, layout), missing)
        return _from_items([x, y], None, layout, None, missing, {})
    except InputError as error:
        if any(cure.options.keys() != {"layout"} for cure in error.cures):
            error.function = "as_collection([x])"
        raise


def as_gapped_pair(x: Any, y: Any, layout: str | None, missing: str) -> Collection:
    """As `as_pair`, which also lets through the gaps that the user has kept in two collections of one series."""
    kept = isinstance(x, Collection) and missing == "error"
    try:
        return as_pair(x, y, layout, _chosen_policy([x, y]) if kept else missing)
    except InputError as error:
        if all(cure.options.keys() <= {"layout", "missing"} for cure in error.cures):
            error.function = None  # the caller takes these itself
        raise


def _converted(X: Any, layout: str | None, n_channels: int | None, missing: str, options: dict[str, Any]) -> Collection:
    try:
        return _dispatched(X, layout, n_channels, missing, options)
    except InputError as error:
        error.function = "as_collection"
        raise


def _dispatched(
    X: Any, layout: str | None, n_channels: int | None, missing: str, options: dict[str, Any]
) -> Collection:
    if isinstance(X, Collection):
        if layout == "channels_first":
            raise ValueError("layout is for arrays; a Collection is always (series, time, channel)")
        if options.keys() - {"trailing"} == {"channels"}:
            X = X[:, :, np.atleast_1d(options.pop("channels")).tolist()]
        _refuse_table_options(options)
        if not len(X):
            raise ValueError("the collection is empty; it needs at least one series")
        return _checked(X, missing, options)  # again, since it may share its values with an array that was written to
    if is_xarray(X):
        from mlmts_c.inputs.labelled_arrays import OPTIONS, from_xarray, is_plain

        if not is_plain(X):
            if layout == "channels_first":
                raise ValueError("layout is for plain arrays; this one is read by the names of its dimensions")
            return from_xarray(X, ReadOptions.of({"missing": missing, **options}, OPTIONS, "a labelled array"))
    if is_frame(X):
        if layout == "channels_first":
            raise ValueError('layout is for arrays; for a table, say where its series are with series="rows" or id=')
        from mlmts_c.tables.frames import from_pandas

        return from_pandas(X, missing=missing, **options)[0]
    if hasattr(type(X), "agg") and not hasattr(type(X), "shape"):  # the groupby of pandas or Polars
        if not hasattr(X, "__iter__"):
            raise TypeError("the groups of a lazy frame cannot be read; call collect() before group_by")
        X = {_name_text(key) if isinstance(key, tuple) else key: group for key, group in X}
    if type(X) is not np.ndarray:
        _refuse_near_misses(X)
    if isinstance(X, Mapping):
        return _from_items(list(X.values()), [str(name) for name in X], layout, n_channels, missing, options)
    if hasattr(X, "__array__"):
        array = np.asanyarray(X)
        if array.dtype != object or array.ndim != 1:
            _refuse_table_options(options)
            return _checked(from_array(array, layout, n_channels), missing, options, padded=True)
    return _from_items(list(X), None, layout, n_channels, missing, options)


def _from_items(
    items: list[Any],
    names: list[str] | None,
    layout: str | None,
    n_channels: int | None,
    missing: str,
    options: dict[str, Any],
) -> Collection:
    names = names or _own_names(items)
    if any(isinstance(item, Collection) for item in items):
        _refuse_table_options(options)
        return _checked(_joined(items, names, missing), missing, options)
    if any(map(is_xarray, items)):
        from mlmts_c.inputs.labelled_arrays import as_frame

        dims = ReadOptions(**{axis: options.pop(axis) for axis in ("time", "channel") if axis in options})
        items = [as_frame(item, dims) if is_xarray(item) else item for item in items]
    if layout != "channels_first" and any(map(has_labelled_axes, items)):
        from mlmts_c.tables.frames import from_frames

        X = from_frames(items, names, ReadOptions.of({"missing": missing, **options}, TABLE_OPTIONS, "tables"))[0]
        if (
            X.channel_names is None and X.row_times is None and options.keys() <= {"trailing"}
        ):  # the frames say no more than arrays
            check_layout(int(X.lengths.max()), X.n_channels, layout, n_channels)
        return X
    if layout == "channels_first":
        items = _with_rows_alike(items)
    _refuse_table_options(options)
    return _checked(from_list(items, names, layout, n_channels), missing, options)


def _own_names(items: list[Any]) -> list[str] | None:
    """The names of Series of pandas or Polars, if each has one. A name that all of several have is their variable's."""
    if not all(hasattr(type(x), "to_frame") and not is_frame(x) for x in items):
        return None
    names = ["" if x.name is None else _name_text(x.name) for x in items]
    return names if all(names) and (len(names) == 1 or len(set(names)) > 1) else None


def _name_text(key: Any) -> str:
    return "/".join(map(str, key)) if isinstance(key, tuple) else str(key)


def _checked(X: Collection, missing: str, options: dict[str, Any], padded: bool = False) -> Collection:
    return checked(without_padding(X, missing, options.get("trailing"), padded), missing)


def _with_rows_alike(items: list[Any]) -> list[Any]:
    """Frames with a named channel in each row, all in the first one's order."""
    if not all(hasattr(x, "iloc") and x.ndim == 2 and x.index.dtype.kind == "O" for x in items):
        return items
    for i, x in enumerate(items):
        if not (x.index.equals(items[0].index) or (x.index.is_unique and set(x.index) == set(items[0].index))):
            raise ValueError(f"the rows of series {i} name other channels than those of series 0; make them alike")
    return [x if x.index.equals(items[0].index) else x.loc[items[0].index] for x in items]


def _joined(items: list[Any], names: list[str] | None, missing: str) -> Collection:
    """Collections of one series each, as `read` gives for recordings, and any other single series."""
    policy = "keep" if missing == "keep" else "error"
    parts = [
        x if isinstance(x, Collection) else as_collection([x], layout="channels_last", missing=policy) for x in items
    ]
    if several := next((len(part) for part in parts if len(part) != 1), 0):
        raise ValueError(f"a collection of {several} series stands where one series should; pass X[i], or X itself")
    channel_names = next((part.channel_names for part in parts if part.channel_names), None)
    X = from_list([part.with_channel_order(channel_names).values for part in parts], names, "channels_last")
    clocks = {(np.asarray(part.row_times).dtype.kind.replace("f", "i"), part.time_zone) for part in parts}
    timed = len(clocks) == 1 and parts[0].row_times is not None
    times = np.concatenate([part.row_times for part in parts]) if timed else None
    return Collection(X.values, X.offsets, names, channel_names, times, parts[0].time_zone if timed else None)


def _refuse_near_misses(X: Any) -> None:
    if isinstance(X, tuple) and len(X) == 2 and isinstance(X[0], Collection):
        raise TypeError("this is a pair of series and their labels; unpack it, as in X, y = read(path), and pass X")
    if hasattr(X, "data") and hasattr(X, "classes"):
        raise TypeError("this is a dataset of series and their classes; pass its .data")
    if (
        isinstance(X, Mapping)
        and (key := next((name for name in TIME_KEYS if name in X), None))
        and np.ndim(X[key]) == 1
    ):
        raise ValueError(f"a dict holds series, but {key!r} is the name of a column; pass pandas.DataFrame(X)")
    if isinstance(X, list) and X and isinstance(X[0], Mapping) and not is_xarray(X[0]):
        raise TypeError("this is a list of dicts; pass pandas.DataFrame(X) if each is a row, or else frames")
    if hasattr(X, "toarray"):
        raise TypeError("sparse input is not supported; convert it with X.toarray()")
    if isinstance(X, (str, bytes)) or not (hasattr(X, "__iter__") or hasattr(X, "__array__")):
        raise TypeError(f"expected a list or an array of series, not {type(X).__name__}; for a file, use read(path)")


def _refuse_table_options(options: dict[str, Any]) -> None:
    if unfit := [name for name in options if name != "trailing"]:
        raise TypeError(f"the options for arrays are layout, missing and trailing, not {', '.join(unfit)}")
