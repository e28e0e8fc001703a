"""The input of the commands that take one long recording."""

from __future__ import annotations

from argparse import Namespace
from contextlib import suppress
from typing import Any

import numpy as np

from mlmts_c._utils import checks
from mlmts_c._utils.errors import Cure, InputError
from mlmts_c._utils.times import as_texts
from mlmts_c.cli.errors import printable
from mlmts_c.cli.inputs import aligned, prepared
from mlmts_c.cli.sources import is_dataset, read_source
from mlmts_c.collection import Collection
from mlmts_c.cycles.labelled import Batch, rows_in_table
from mlmts_c.tables.names import word_of
from mlmts_c.tables.options import as_list

# Besides the usual names of labels: columns in which a recording's events are marked.
EVENT_LABELS = ("changepoint", "changepoints", "ischangepoint", "anomalies", "outlier", "isoutlier")


def load_recording(args: Namespace) -> Batch:
    """The input as one series, with its times, its channel names and the file's rows. Prints what was read.

    A table with no id is that one series. Columns of labels are left out, since they would give the answer away. Gaps
    are kept unless --missing or --align settles them.
    """
    if not (args.missing or args.align or is_dataset(args.input)):
        args = Namespace(**vars(args) | {"missing": "keep"})
    read, left_out = _read(Namespace(**vars(args)))
    i = _chosen(args, read)
    X, rows = read if len(read) == 1 else read[[i]], rows_in_table(read, i)
    if read.n_dropped and read.row_times is None and args.missing == "drop":
        rows = np.flatnonzero(~np.isnan(_read(Namespace(**vars(args) | {"missing": "keep"}))[0][i]).any(axis=1))
    names = X.channel_names or ()
    if args.channels is None and 0 < len(events := [n for n in names if word_of(n) in EVENT_LABELS]) < len(names):
        X, left_out = _counted_as(X, X[:, :, [name for name in names if name not in events]]), [*left_out, *events]
    X, _ = prepared(args, args.input, args.split, aligned(args, X) if args.align else X, None)
    if left_out:
        print(printable(f"Left out as labels: {', '.join(map(str, left_out))}"))
    return Batch(X, None if args.align else rows)


def stretches(result: Any) -> dict[str, Any]:
    """The columns of a result's bounds, and of its times if it has any."""
    columns = {"start": result.bounds[:, 0], "stop": result.bounds[:, 1]}
    if result.times is not None:
        texts = as_texts(result.times.ravel(), result.time_zone)
        columns |= {"start_time": texts[::2], "end_time": texts[1::2]}
    return columns


def _read(args: Namespace) -> tuple[Collection, list[Any]]:
    """The series, and the label columns that were left out. What can only be one recording is read as one."""
    ignored = as_list(args.ignore)
    while True:
        try:
            X, _ = read_source(args, args.input, args.split)
        except InputError as error:
            cure = next((cure.options for cure in error.cures if _is_implied(cure.options, args)), None)
            if cure is None:
                _offer_to_keep_the_times(args, error)
                raise
            vars(args).update(cure)
        else:
            if len(X) == 1 and X.n_channels > len(X.values) and X.row_times is None and not args.layout:
                raise InputError(
                    f"{args.input} has {X.n_channels:,} columns but only {len(X.values):,} rows, and a recording has a "
                    "row for each time",
                    Cure("if each row is a recording", series="rows"),
                    "transpose it",
                )
            return X, [name for name in as_list(args.ignore) if name not in ignored]


def _is_implied(cure: dict[str, Any], args: Namespace) -> bool:
    if cure == {"series": "single"}:
        return args.series is None
    return cure.keys() == {"label", "ignore"} and cure["label"] is False and args.label is not False


def _offer_to_keep_the_times(args: Namespace, error: InputError) -> None:
    """Results are given in the recording's times, so a cure that drops them must not be the only one."""
    if args.duplicates is None and any(cure.options.get("time") is False for cure in error.cures):
        with suppress(InputError):
            _read(Namespace(**vars(args) | {"duplicates": "mean", "missing": "drop"}))
            if not any("duplicates" in cure.options for cure in error.cures):
                error.advice += (Cure("to average the rows of each time", duplicates="mean"),)


def _chosen(args: Namespace, X: Collection) -> int:
    names = X.names or tuple(map(str, range(len(X))))
    if args.recording is not None:
        if args.recording not in names:
            hint = checks.suggestion(args.recording, names)
            raise ValueError(f"{args.input} has no series {args.recording!r}{hint}; its first is {names[0]!r}")
        return names.index(args.recording)
    if len(X) > 1:
        raise InputError(
            f"{args.input} holds {len(X):,} series ({', '.join(names[:3])}{', ...' * (len(X) > 3)}), but this command "
            "takes one recording",
            Cure("to choose one", recording=...),
        )
    return 0


def _counted_as(original: Collection, X: Collection) -> Collection:
    X.n_filled, X.n_dropped = original.n_filled, original.n_dropped
    return X
