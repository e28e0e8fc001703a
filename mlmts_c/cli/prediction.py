"""`mlmts predict`."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, is_classifier, is_clusterer, is_outlier_detector, is_regressor

from mlmts_c._utils.errors import Cure, InputError
from mlmts_c.cli import output
from mlmts_c.cli.errors import CommandWording, UsageError, printable
from mlmts_c.cli.forecasting import apply_saved
from mlmts_c.cli.inputs import identity, load_new, names_of
from mlmts_c.cli.saving import KEPT_OPTIONS
from mlmts_c.cli.supervised import report_labels, report_targets
from mlmts_c.collection import Collection
from mlmts_c.forecast import Forecaster
from mlmts_c.persistence.archive import read_model

KINDS = (is_classifier, is_regressor, is_clusterer, is_outlier_detector)


def predict(args: Namespace) -> None:
    model, notes = read_model(args.model)
    steps = _steps(model)
    forecasts = isinstance(steps[-1], Forecaster)
    predicts = isinstance(model, BaseEstimator) and hasattr(model, "predict") and any(kind(model) for kind in KINDS)
    if not (forecasts or predicts):
        raise ValueError(
            f"{args.model} holds a {type(model).__name__}, which gives new series no label, target, cluster or outlier "
            "score; open it in Python with mlmts_c.load"
        )
    if not forecasts and any(value is not None for value in (args.horizon, args.coverage, args.other)):
        raise UsageError(f"--horizon, --coverage and --future are for a forecaster, which {args.model} does not hold")
    if getattr(steps[0], "metric", None) == "precomputed":
        raise ValueError(f"{args.model} was fitted to precomputed distances, not series; open it with mlmts_c.load")
    print(printable(f"{args.model}: {', '.join(type(step).__name__ for step in steps)}"))
    kept = _kept_options(args, notes)
    own_input = Namespace(**vars(args) | {"other_flag": None})  # its errors are not those of --future
    X, y = load_new(own_input, kept, _channels_of(steps[0]))
    if forecasts:
        apply_saved(Namespace(**vars(args) | kept), steps, X)
    elif is_classifier(model):
        report_labels(args, X, y, model.predict(X), "on these series")
    elif is_regressor(model):
        report_targets(args, X, y, model.predict(X), "on these series", getattr(steps[-1], "target_names_", None))
    elif is_clusterer(model):
        _report(args, X, y, {"cluster": model.predict(X)}, lambda k: "noise" if k < 0 else f"cluster {k}")
    else:
        scores = model.score_samples(X)
        columns = {"score": scores, "outlier": (scores < steps[-1].offset_).astype(int)}
        _report(args, X, y, columns, lambda flag: "outlier" if flag else "usual")


def _steps(model: Any) -> list[Any]:
    model = getattr(model, "best_estimator_", model)
    return [inner for _, step in model.steps for inner in _steps(step)] if hasattr(model, "steps") else [model]


def _channels_of(step: Any) -> Collection:
    """A series of one step with the model's channels."""
    names = getattr(step, "channel_names_", None)
    return Collection(np.zeros((1, getattr(step, "n_channels_", 1))), np.arange(2), None, names)


def _kept_options(args: Namespace, notes: dict[str, Any]) -> dict[str, Any]:
    """The options of the command that saved the model, except those that this one gives anew."""
    saved = notes.get("options", {})
    kept = {name: saved[name] for name in KEPT_OPTIONS if name in saved and getattr(args, name) is None}
    for name in kept.keys() & {"id", "label", "ignore"}:  # new series may lack these, and a position cannot tell
        if any(str(column).lstrip("-").isdigit() for column in np.ravel(kept[name])):
            cures = Cure("if these series have it too", **{name: kept[name]}), Cure("if not", **{name: False})
            error = InputError(f"the model's series were read with a column given by position in --{name}", *cures)
            raise UsageError(error.describe(CommandWording(args.flags)))
    if kept:
        flags = (CommandWording(args.flags).option(*pair) for pair in kept.items())
        print(printable(f"Reading as in training, as far as it applies: {' '.join(flags)}"))
    return kept


def _report(args: Namespace, X: Collection, y: Any, columns: dict[str, Any], group_name: Any) -> None:
    """A .npy file gets the first of the columns, and the last groups the series in the plot."""
    values = list(columns.values())
    output.show(["series", *columns], list(zip(names_of(X), *values, strict=True)))
    output.save(args, identity(X, y) | columns, values[0])
    output.save_plot(args, lambda plot: plot.collection(X, list(map(group_name, values[-1]))))
