"""Results on the screen and in files. A file appears whole or not at all, and never in the place of an input."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from mlmts_c._utils.memory import require_memory
from mlmts_c.cli.errors import UsageError, printable
from mlmts_c.io.atomic import replacing
from mlmts_c.io.csv_writer import write_csv

WIDEST_CELL = 500
RESULTS = (".csv", ".tsv", ".npy")
MODELS = (".mlmts",)
PICTURES = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".eps")


def suffix_of(target: Any) -> str:
    return Path(target).suffix.lower() if isinstance(target, str) else ".csv"


def check_targets(args: Namespace) -> None:
    """Refuse, before any work, what could not be saved after it."""
    sources = [Path(source).expanduser() for source in (args.input, args.other, args.model) if source]
    targets = ("-o", args.output, RESULTS), ("--plot", args.plot, PICTURES), ("--save", args.save, MODELS)
    scores = getattr(args, "scores", None)
    if scores and args.output and Path(scores).resolve() == Path(args.output).resolve():
        raise UsageError(f"-o and --scores both name {scores}; choose two files")
    for option, target, suffixes in (*targets, ("--scores", scores, RESULTS[:2])):
        if target is None or (option, target) == ("-o", "-"):
            continue
        path = Path(target).expanduser().resolve()
        for source in filter(Path.exists, sources):
            if path.exists() and path.samefile(source):
                raise UsageError(f"{option} {target} would overwrite the input; choose another file")
            if option != "--plot" and source.resolve() in path.parents:
                raise UsageError(f"{option} {target} is in the input folder, among the series; choose another place")
        if suffix_of(target) not in suffixes or path.is_dir():
            raise UsageError(f"{option} takes a file that ends in {', '.join(suffixes)}, not {target}")
        if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
            raise UsageError(f"{option} {target}: {path.parent} is not a folder that can be written to")


def save_table(args: Namespace, keys: Mapping[str, Any], names: Sequence[str], rows: Callable[[slice], Any]) -> None:
    """Save the columns in `keys`, then the numeric columns `names`, whose values `rows` gives strip by strip."""
    with replacing(args.output) if isinstance(args.output, str) else nullcontext(args.output) as file:
        write_csv(file, keys, names, rows, "\t" if suffix_of(args.output) == ".tsv" else ",")
    announce(args.output)


def save(args: Namespace, keys: Mapping[str, Any], array: Any, names: Sequence[str] = ()) -> None:
    """A .npy file gets the array alone; a table gets the keys, and the array's columns if they have `names`."""
    if suffix_of(args.output) == ".npy":
        with replacing(args.output) as file:
            np.save(file, _without_objects(array), allow_pickle=False)
        announce(args.output)
    elif args.output:
        save_table(args, keys, names, lambda strip: array[strip])


def _without_objects(array: Any) -> Any:
    """Long labels are held as objects, which a .npy file could only pickle."""
    if array.dtype == object:
        require_memory(4 * array.size * max(map(len, array)), "a .npy file of these labels", "save them as .csv")
    return array.astype(str) if array.dtype == object else array


def save_plot(args: Namespace, draw: Callable[[Any], Any]) -> None:
    """`draw` takes the plot module, which is slow to import, and returns the axes."""
    if args.plot:
        import matplotlib

        matplotlib.use("agg")
        from matplotlib import pyplot

        from mlmts_c import plot

        figure = draw(plot).figure
        with replacing(args.plot) as file:
            figure.savefig(file, format=suffix_of(args.plot)[1:], dpi=150)
        pyplot.close(figure)
        announce(args.plot)


def announce(target: Any) -> None:
    if isinstance(target, str):
        print(f"Saved {target}")


def show(header: Sequence[Any], rows: Sequence[Sequence[Any]], most: int = 20) -> None:
    """Print a table, with numbers to the right."""
    lines = [[_cell(value) for value in row] for row in (header, *rows[:most])]
    widths = [max(len(line[j]) for line in lines) for j in range(len(header))]
    right = [any(isinstance(row[j], (int, float, np.number)) for row in rows[:most]) for j in range(len(header))]
    for line in lines:
        cells = (cell.rjust(n) if r else cell.ljust(n) for cell, n, r in zip(line, widths, right, strict=True))
        print("  ".join(cells).rstrip())
    if len(rows) > most:
        print(f"... and {len(rows) - most:,} more")


def _cell(value: Any) -> str:
    if isinstance(value, (float, np.floating)):
        return f"{value:.0f}" if 1000 <= abs(float(value)) < 1e15 else f"{value:.4g}"
    return "" if value is None else printable(str(value)[:WIDEST_CELL])
