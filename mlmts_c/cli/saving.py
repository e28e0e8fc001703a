"""`--save`: the model with its preprocessing, and a note of how its series were read."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

import mlmts_c
from mlmts_c.cli import output
from mlmts_c.collection import Collection

# What the columns mean holds for new files too. How one file is written, or where in it the table lies, does not.
KEPT_OPTIONS = (
    *("id", "time", "label", "channel", "value", "channels", "ignore", "series"),
    *("missing", "trailing", "duplicates", "totals", "na_values", "layout", "align"),
)


def save_model(args: Namespace, model: Any, X: Collection) -> None:
    """`model` was fitted to X under --scale, if that was given. X is already resampled and normalised."""
    if not args.save:
        return
    from sklearn.pipeline import Pipeline, make_pipeline

    from mlmts_c.persistence.archive import write_model

    steps: list[Any] = []
    if args.resample is not None:
        steps.append(mlmts_c.Resampler(args.resample, ignore_times=args.ignore_times).fit(X))
    if args.normalize:
        steps.append(mlmts_c.ZNormalizer().fit(X))
    if isinstance(model, Pipeline):  # it has its own scaler
        steps += [step for _, step in model.steps]
    else:
        steps += [mlmts_c.ChannelScaler().fit(X), model] if args.scale else [model]
    options = {name: value for name in KEPT_OPTIONS if (value := getattr(args, name)) is not None}
    write_model(make_pipeline(*steps) if len(steps) > 1 else model, args.save, {"options": options})
    output.announce(args.save)
