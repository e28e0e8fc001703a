"""The command's series: read, prepared as the options ask, and summarised."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

import numpy as np

from mlmts_c._utils import checks
from mlmts_c._utils.errors import Cure, InputError
from mlmts_c.cli.errors import printable
from mlmts_c.cli.sources import read_source
from mlmts_c.collection import Collection, require_channels
from mlmts_c.tables.options import FIELDS


def load(args: Namespace, source: str, split: str | None, least: int = 1) -> tuple[Collection, Any]:
    """The prepared series of one input, and their labels. --scale is left to the command, which knows what to fit."""
    X, y = _series(args, source, split, least)
    if args.align:
        X = aligned(args, X)
    return prepared(args, source, split, X, y)


def load_both(
    args: Namespace, split: str | None, other: str, other_split: str | None, least: int = 1
) -> tuple[tuple[Collection, Any], tuple[Collection, Any]]:
    """As `load`, for the input and for the series that it is compared with, which are aligned together."""
    X, y = _series(args, args.input, split, least)
    own = {name: value for name in FIELDS if (value := getattr(args, f"other_{name}")) is not None}
    Z, z = read_source(args, other, other_split, X, own)
    if args.align:
        X, Z = aligned(args, X, Z)
    elif args.resample is not None and not args.ignore_times:
        _require_in_step(X, Z, checks.integer("--resample", args.resample, 1))
    return prepared(args, args.input, split, X, y), prepared(args, other, other_split, Z, z)


def load_new(args: Namespace, kept: dict[str, Any], beside: Collection) -> tuple[Collection, Any]:
    """As `load`, for series that meet a saved model. `beside` has its channels, and `kept` its reading options."""
    own = {name: value for name in FIELDS if (value := getattr(args, name)) is not None}
    args = Namespace(**vars(args) | kept)
    if args.align and own.get("missing") == "error":  # it is for the alignment
        del own["missing"]
    X, y = read_source(args, args.input, args.split, beside, own)
    return prepared(args, args.input, args.split, aligned(args, X) if args.align else X, y)


def scaled(args: Namespace, X: Collection, training: Collection | None = None) -> Collection:
    """X under --scale, by the statistics of `training`, or else by its own."""
    if not args.scale:
        return X
    from mlmts_c.preprocessing.functions import ChannelScales

    training = X if training is None else training
    X = X.with_channel_order(training.channel_names)
    require_channels(X, training.n_channels, "the series it is compared with have")
    return ChannelScales.of(training).apply(X)


def _require_in_step(X: Collection, Z: Collection, length: int) -> None:
    """Each set may be stretched in step within itself, and yet out of step with the other."""
    from mlmts_c._utils.times import kind_of
    from mlmts_c.preprocessing.alignment import on_one_clock
    from mlmts_c.preprocessing.functions import resample

    timed = X.row_times is not None and Z.row_times is not None
    if timed and kind_of(X.row_times, X.time_zone) == kind_of(Z.row_times, Z.time_zone):
        resample(on_one_clock([X, Z]), length)


def aligned(args: Namespace, X: Collection, other: Collection | None = None) -> Any:
    from mlmts_c.preprocessing.alignment import align_times

    return align_times(X, None if args.align is True else args.align, other=other, missing=args.missing)


def _series(args: Namespace, source: str, split: str | None, least: int) -> tuple[Collection, Any]:
    X, y = read_source(args, source, split)
    if len(X) < least:
        raise InputError(
            f"{source} holds a single series, of {X.n_channels} channel(s)",
            Cure("if each column is a series", series="columns"),
            Cure("if a column tells series apart", id=...),
        )
    return X, y


def prepared(args: Namespace, source: str, split: str | None, X: Collection, y: Any) -> tuple[Collection, Any]:
    counts = {"value(s) filled": X.n_filled, "time step(s) dropped": X.n_dropped}
    counts["missing value(s) kept"] = int(np.isnan(X.values).sum()) if X.keeps_gaps else 0
    if args.resample is not None or args.normalize:
        from mlmts_c.preprocessing.functions import resample, z_normalize

        if args.resample is not None:
            X = resample(X, checks.integer("--resample", args.resample, 1), ignore_times=args.ignore_times)
        X = z_normalize(X) if args.normalize else X
    changes = "".join(f"; {count:,} {what}" for what, count in counts.items() if count)
    print(printable(f"{source}{f' ({split})' if split else ''}: {_summary(X, y)}{changes}"), flush=True)
    return X, y


def _summary(X: Collection, y: Any) -> str:
    length = X.length or f"{X.lengths.min()} to {X.lengths.max()}"
    text = f"{len(X):,} series of length {length}, {X.n_channels} channel{'s' * (X.n_channels > 1)}"
    if X.channel_names:
        text += f" ({', '.join(X.channel_names[:8])}{', ...' * (X.n_channels > 8)})"
    if X.row_times is not None:
        ends = np.array([X.row_times.min(), X.row_times.max()])
        first, last = np.datetime_as_string(ends, "auto") if ends.dtype.kind == "M" else ends
        text += f", times {first} to {last}{' UTC' * bool(X.time_zone)}"
    return text if y is None else f"{text}, {len(set(y.tolist()))} distinct labels"


def names_of(X: Collection) -> list[str]:
    return list(X.names or map(str, range(len(X))))


def channel_names_of(X: Collection) -> list[str]:
    return list(X.channel_names or (f"x{j}" for j in range(X.n_channels)))


def identity(X: Collection, y: Any) -> dict[str, Any]:
    """The first columns of a result that has a row for each series."""
    return {"series": names_of(X)} | ({} if y is None else {"label": y})


def classes_of(y: Any) -> Any:
    """The labels, if they group the series; regression targets and names do not."""
    return y if y is not None and y.dtype.kind != "f" and len(set(y.tolist())) < len(y) else None
