"""`mlmts distance` and `mlmts features`."""

from __future__ import annotations

from argparse import Namespace
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from mlmts_c._kernels.clustering import submatrix
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.cli import output
from mlmts_c.cli.errors import UsageError, printable
from mlmts_c.cli.inputs import channel_names_of, classes_of, identity, load, load_both, names_of, scaled
from mlmts_c.collection import Collection
from mlmts_c.measures.registry import get_feature_measure, get_measure
from mlmts_c.pairwise import cdist, pdist
from mlmts_c.pairwise.precomputed import PrecomputedDistances

MAPPED_SERIES = 2000
SCHEDULER_SECONDS = 10


def distance(args: Namespace) -> None:
    if args.other and args.plot:
        raise UsageError("--plot draws the distances within one collection, so it does not go with --to")
    if args.other:
        (X, y), (reference, _) = load_both(args, args.split, args.other, None)
        X, reference = scaled(args, X, reference), scaled(args, reference)
    else:
        X, y = load(args, args.input, args.split, least=2)
        X = reference = scaled(args, X)
    on_disk = output.suffix_of(args.output) == ".npy"
    condensed = not (args.other or args.square) and get_measure(args.metric, **args.params).symmetric
    with _executor(args.scheduler) as executor:
        options = {"out": args.output if on_disk else None, "executor": executor, **args.params}
        D = pdist(X, args.metric, **options) if condensed else cdist(X, reference, args.metric, **options)
    rows, mean = np.arange(len(X)), D.mean(dtype=np.float64)

    def strip(chosen: slice) -> Any:
        return _square_rows(D, len(X), rows[chosen]) if condensed else D[chosen]

    shape = f"{D.size:,} pair(s)" if condensed else f"{len(X):,} x {len(reference):,}"
    print(f"{args.metric}, {shape}: smallest {D.min():.4g}, mean {mean:.4g}, largest {D.max():.4g}")
    if on_disk:
        output.announce(args.output)
    elif args.output:
        output.save_table(args, {"series": names_of(X)}, names_of(reference), strip)
    else:
        _show_corner(names_of(X), names_of(reference), strip(slice(8)))
    output.save_plot(args, lambda plot: plot.heatmap(D, classes_of(y), names=X.names, title=args.metric))


def _square_rows(condensed: Any, n: int, rows: Ints) -> Any:
    """Some rows of the square matrix, in the condensed one's number type."""
    if condensed.dtype == np.float64:
        return submatrix(condensed, n, rows, np.arange(n))
    i, j = np.minimum.outer(rows, np.arange(n)), np.maximum.outer(rows, np.arange(n))
    return np.where(i == j, 0, condensed[i * (2 * n - i - 3) // 2 + j - 1])


def _executor(address: str | None) -> AbstractContextManager[Any]:
    if address is None:
        return nullcontext()
    if not address.strip():
        raise UsageError("--scheduler needs an address, such as tcp://127.0.0.1:8786")
    try:
        from distributed import Client
    except ImportError:
        raise ImportError("--scheduler needs Dask: pip install 'mlmts[dask]'") from None
    return Client(address, timeout=SCHEDULER_SECONDS)


def features(args: Namespace) -> None:
    measure = get_feature_measure(args.metric, **args.params)
    X, y = load(args, args.input, args.split)
    X = scaled(args, X)
    values = measure.fit(X).features(X)
    names = measure.feature_names(channel_names_of(X))
    print(printable(f"{args.metric}: {len(names):,} feature(s), from {names[0]} to {names[-1]}"))
    if args.output:
        output.save(args, identity(X, y), values, names)
    else:
        _show_corner(names_of(X), names, values)
    save_map(args, X, classes_of(y), args.metric)


def save_map(args: Namespace, X: Collection, groups: Any, title: str, known: Floats | None = None) -> None:
    """Plot the series by classical scaling of the metric, whose matrix may be `known`; of very many, a sample."""
    if args.plot:
        if len(X) > MAPPED_SERIES:
            chosen = np.sort(np.random.default_rng(0).choice(len(X), MAPPED_SERIES, replace=False))
            title += f" ({MAPPED_SERIES:,} of {len(X):,} series)"
            X, groups, known = X[chosen], None if groups is None else groups[chosen], None
        D = pdist(X, args.metric, **args.params) if known is None else PrecomputedDistances(known).condensed()
        output.save_plot(args, lambda plot: plot.scaling(D, groups, names=X.names, title=title))


def _show_corner(rows: list[str], columns: list[str], values: Any) -> None:
    width = 8 if max(map(len, columns[:8])) < 12 else 4
    output.show(["series", *columns[:width]], [[rows[i], *values[i, :width]] for i in range(min(8, len(rows)))])
    if len(rows) > 8 or len(columns) > width:
        print(f"... of {len(rows):,} x {len(columns):,}; -o FILE saves all")
