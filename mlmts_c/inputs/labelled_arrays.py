"""xarray's arrays and datasets, read by the names of their dimensions. xarray itself is never imported."""

from __future__ import annotations

from typing import Any

import numpy as np

from mlmts_c._utils import checks
from mlmts_c._utils.errors import Cure, InputError
from mlmts_c.collection import Collection, as_numbers
from mlmts_c.tables.assemble import assemble
from mlmts_c.tables.frames import as_arrow
from mlmts_c.tables.names import axis_role, is_calendar_part, is_no_channel
from mlmts_c.tables.options import ReadOptions
from mlmts_c.tables.rows import rows_of_cube
from mlmts_c.tables.table import Table, key_text
from mlmts_c.tables.times import read_times

OPTIONS = ("id", "time", "channel", "channels", "ignore", "missing", "trailing", "duplicates", "empty", "time_format")
AXES = {"id": "the series", "time": "the times", "channel": "the channels"}


def is_plain(X: Any) -> bool:
    """Whether it is an array whose dimensions were never named."""
    return not hasattr(type(X), "data_vars") and all(dim == f"dim_{k}" for k, dim in enumerate(X.dims))


def from_xarray(X: Any, options: ReadOptions) -> Collection:
    X, dims = _arranged(X, options)
    cube = np.asarray(as_numbers(X.to_numpy(), "the array"), np.float64)
    cube = cube.reshape([X.sizes[dims[axis]] if axis in dims else 1 for axis in AXES])
    if not cube.size:
        raise ValueError(f"the collection is empty: its shape is {cube.shape}")
    times = None
    if dims["time"] in X.indexes:
        column = as_arrow(X.indexes[dims["time"]])
        times = read_times(Table([str(dims["time"])], [column], "position {}".format).read_with(options), [0])
    names, channels = (_coordinates(X, dims.get(axis)) for axis in ("id", "channel"))
    return assemble(rows_of_cube(cube, times, "position {}".format, names, channels), options)[0]


def as_frame(x: Any, options: ReadOptions) -> Any:
    """One series as a pandas frame, with its times as the index."""
    import pandas as pd

    if is_plain(x):
        return x.to_numpy()
    x, dims = _arranged(x, ReadOptions(time=options.time, channel=options.channel), one_series=True)
    index = x.indexes[dims["time"]].rename("time") if dims["time"] in x.indexes else None
    return pd.DataFrame(x.to_numpy().reshape(x.shape[0], -1), index, _coordinates(x, dims.get("channel")))


def _coordinates(X: Any, dim: Any) -> list[str] | None:
    if dim not in X.indexes:
        return None
    return ["/".join(map(key_text, key)) if isinstance(key, tuple) else key_text(key) for key in X.indexes[dim]]


def _arranged(X: Any, options: ReadOptions, one_series: bool = False) -> tuple[Any, dict[str, Any]]:
    """An array with those of the axes (series, time, channel) that it has, and the dimension of each."""
    given = {axis: getattr(options, axis) for axis in AXES if getattr(options, axis) not in (None, False)}
    if hasattr(type(X), "data_vars"):
        X = _variables_as_channels(X, options)
        given["channel"] = X.dims[0]
    for dim in set(X.dims).difference(X.indexes):  # dates may be a coordinate of another name than their dimension
        dates = [own for own in X.coords.values() if own.dims == (dim,) and own.dtype.kind == "M"]
        if len(dates) == 1 and axis_role(str(dates[0].name)) == "time" and axis_role(str(dim)) in (None, "time"):
            X = X.assign_coords({dim: dates[0].to_numpy()})
    dims = _axes(X, given, ("time", "channel") if one_series else tuple(AXES))
    if options.channels is not None or options.ignore is not None:
        known = _coordinates(X, dims.get("channel")) or []
        X = X.isel({dims["channel"]: [known.index(name) for name in _chosen(known, options)]}) if known else X
        if not known:
            raise ValueError("the channels have no names to choose them by; select them with isel")
    return X.transpose(*(dims[axis] for axis in AXES if axis in dims)), dims


def _chosen(known: list[str], options: ReadOptions) -> list[str]:
    wanted = [checks.choice("channel", str(name), known) for name in options.listed("channels")] or known
    ignored = {str(name) for name in options.listed("ignore")}
    return [name for name in wanted if name not in ignored]


def _variables_as_channels(X: Any, options: ReadOptions) -> Any:
    keys = {str(key): key for key in X.data_vars}
    if not (names := _chosen(list(keys), options)):
        raise ValueError("the dataset has no variable to take as a channel")
    fullest = max((set(X[keys[name]].dims) for name in names), key=len)
    for name in names:
        variable = X[keys[name]]
        suspect = is_no_channel(name) and options.channels is None
        if set(variable.dims) != fullest or variable.dtype.kind not in "fiub" or suspect:
            raise InputError(
                f"the variable {name!r}, of type {variable.dtype} over {variable.dims}, is no channel like the others",
                Cure("to leave it out", ignore=options.adding("ignore", name)),
                Cure("to choose the variables", channels=...),
            )
    return X[[keys[name] for name in names]].to_array("_variable")


def _axes(X: Any, given: dict[str, Any], axes: tuple[str, ...]) -> dict[str, Any]:
    """A dimension's role comes from the options, its name or its dates. The last one left takes the last role left.

    Samples are series to some and time steps to others, so they never leave the role of the time to another.
    """
    by_name = {str(dim): dim for dim in X.dims}
    dims = {axis: by_name[checks.choice(f"dimension for {axis}", str(dim), by_name)] for axis, dim in given.items()}
    free = [dim for dim in X.dims if dim not in dims.values()]
    for axis in ("time", "id", "channel"):
        found = [dim for dim in free if axis_role(str(dim)) == axis]
        if axis == "time" and len(found) == 1 and is_calendar_part(str(found[0])):  # a year may be a series of days
            found = [dim for dim in free if is_calendar_part(str(dim))]
        if axis == "time" and not found:
            found = [dim for dim in free if dim in X.indexes and X.indexes[dim].dtype.kind in "mM"]
        if axis in axes and axis not in dims and len(found) == 1:
            dims[axis] = free.pop(free.index(found[0]))
    open_axes = [axis for axis in axes if axis not in dims]
    if len(free) > len(open_axes):
        raise ValueError(
            f"the dimensions {X.dims} are more than {', '.join(AXES[axis] for axis in axes)}; select one entry of the "
            "others with sel, or join them with stack"
        )
    samples = any(str(dim).lower().startswith("sample") for dim in dims.values() if dim not in given.values())
    if len(free) == 1 and (len(open_axes) == 1 or X.ndim == 1) and ("time" in dims or not samples):
        return dims | {"time" if "time" in open_axes else open_axes[0]: free[0]}
    if free or "time" not in dims:
        axis, others = ("time", [*free, *dims.values()]) if "time" not in dims else ("id", free)
        likely = [dim for dim in others if dim in free or str(dim).lower().startswith("sample")] if samples else free
        cures = [Cure(f"if that holds {AXES[axis]}", **{axis: str(dim)}) for dim in likely or others]
        cures += [Cure("if that holds the channels", channel=str(free[0]))] * (axis == "id" and len(free) == 1)
        raise InputError(f"it is not clear which of the dimensions {X.dims} holds {AXES[axis]}", *cures)
    return dims
