"""`mlmts motifs` and `mlmts anomalies`."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from mlmts_c import cycles
from mlmts_c.cli import output
from mlmts_c.cli.recordings import load_recording, stretches
from mlmts_c.cycles.labelled import Batch
from mlmts_c.cycles.subsequences import FILLS


def motifs(args: Namespace) -> None:
    X, options = _load(args)
    limits = {"max_distance": args.max_distance, "max_occurrences": args.max_occurrences}
    result = cycles.motifs(X, subset=args.subset, **limits, **options)
    table = {"motif": result.labels, **stretches(result), "distance": result.distances}
    table["channels"] = [_joined(result.channels[label]) for label in result.labels]
    print(f"{result.n_motifs} motif(s) of {result.length:,} samples")
    starts, counts = table.get("start_time", table["start"]), np.bincount(result.labels)
    firsts = np.cumsum(counts) - counts
    rows = [
        [motif, counts[motif], result.distances[i + 1], starts[i], starts[i + 1], table["channels"][i]]
        for motif, i in enumerate(firsts)
    ]
    output.show(["motif", "occurrences", "distance", "closest pair", "", "channels"], rows)
    output.save(args, table, np.column_stack([result.labels, result.bounds]))
    output.save_plot(args, lambda plot: plot.motifs(result, title=Path(args.input).name))


def anomalies(args: Namespace) -> None:
    X, options = _load(args)
    result = cycles.discords(X, neighbor=args.neighbor, **options)
    table = {"anomaly": np.arange(len(result.bounds)), **stretches(result), "distance": result.distances}
    table["channels"] = [_joined(own) for own in result.channels]
    print(
        f"The {len(result.bounds)} most unusual stretch(es) of {result.length:,} samples; an ordinary one is at a "
        f"distance of {result.usual_distance:.4g}"
    )
    shown = [name for name in table if name not in ("start", "stop") or result.times is None]
    output.show(shown, list(zip(*(table[name] for name in shown), strict=True)))
    if result.n_left_out:
        print(f"{result.n_left_out:,} time step(s) lie in no window that could be compared, and were not searched")
    output.save(args, table, result.bounds)
    if args.scores:
        _save_scores(Namespace(output=args.scores), result)
    output.save_plot(args, lambda plot: plot.discords(result, title=Path(args.input).name))


def _load(args: Namespace) -> tuple[Batch, dict[str, Any]]:
    """The recording, and the options that both searches take. Gaps are kept: the searches fill the short ones."""
    fill = args.missing if args.missing in FILLS and not args.align else None
    X = load_recording(Namespace(**vars(args) | {"missing": "keep"}) if fill else args)
    normalize = None if args.normalization == "none" else args.normalization
    options = {"length": args.length, "k": args.k, "normalize": normalize, "metric": args.metric, "window": args.window}
    return X, options | {"missing": "keep" if args.missing == "keep" else fill}


def _joined(channels: tuple[Any, ...]) -> str:
    return "; ".join(name if isinstance(name, str) else f"x{name}" for name in channels)


def _save_scores(target: Namespace, result: Any) -> None:
    scores = result.scores_frame()
    keys = scores.index if result.times is None else scores.index.astype(str)
    output.save(target, {keys.name: list(keys)}, scores.to_numpy(), ["score"])
