"""`mlmts states`."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

import numpy as np

from mlmts_c import cycles
from mlmts_c.cli import output
from mlmts_c.cli.errors import UsageError
from mlmts_c.cli.recordings import load_recording, stretches


def states(args: Namespace) -> None:
    for_regimes, for_cycles = _given(args, "length", "n_change_points"), _given(args, "period", "split_channel")
    by = args.by or ("regimes" if for_regimes else None)
    for name in for_cycles if by == "regimes" else for_regimes:
        meant, chosen = ("cycles", "regimes") if by == "regimes" else ("regimes", "cycles")
        raise UsageError(f"--{name.replace('_', '-')} is for {meant}, but the other options ask for {chosen}")
    recording, options = load_recording(args), for_regimes | _given(args, "period", "min_length")
    X = recording.series
    reading: dict[str, Any] = {"missing": "keep"} if X.keeps_gaps else {}
    if (channel := args.split_channel) is not None:
        options["channel"] = int(channel) if channel.isdecimal() and channel not in (X.channel_names or ()) else channel
    result = cycles.states(recording, args.n_states, by, random_state=args.seed, **options, **reading)
    unit, lengths = "cycle" if result.kind == "cycles" else "segment", np.diff(result.bounds)[:, 0]
    print(f"{len(lengths):,} {unit}(s) in {result.n_states} state(s)")
    table = stretches(result)
    table = {"start": table.pop("start"), "stop": table.pop("stop"), "state": result.labels, **table}
    if result.kind == "regimes":
        output.show(list(table), list(zip(*table.values(), strict=True)))
        print()
    summary = [
        [state, int(own.sum()), int(lengths[own].sum()), f"{lengths[own].sum() / lengths.sum():.0%}"]
        for state, own in enumerate(result.labels == np.arange(result.n_states)[:, None])
    ]
    output.show(["state", f"{unit}s", "samples", "share"], summary)
    if result.kind == "regimes" and len(lengths) == 1 and args.n_states is None and args.n_change_points is None:
        print("No change is significant. For the most likely ones, pass --n-change-points or -k.")
    if result.kind == "cycles" and reading:
        print("Cycles that touch a gap are left out. To fill the gaps instead, pass --missing interpolate.")
    if result.kind == "cycles" and args.by is None:
        print("The recording has cycles. For stretches between change points, pass --by regimes.")
    if output.suffix_of(args.output) == ".npy":
        output.save(args, {}, np.column_stack([result.bounds, result.labels]))
    else:
        output.save(args, table, result.distances[:, None], ["distance"])
    output.save_plot(args, lambda plot: plot.states(result, recording))


def _given(args: Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(args, name)) is not None}
