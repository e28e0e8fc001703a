"""`mlmts cluster` and `mlmts outliers`, and the estimator that any command's options describe."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

import numpy as np
from sklearn.metrics import adjusted_rand_score

import mlmts_c
from mlmts_c._utils import checks
from mlmts_c._utils.labels import text_array
from mlmts_c.cli import output
from mlmts_c.cli.errors import UsageError
from mlmts_c.cli.inputs import classes_of, identity, load, names_of, scaled
from mlmts_c.cli.matrices import save_map
from mlmts_c.cli.parser import CLUSTERERS, DETECTORS
from mlmts_c.cli.saving import save_model
from mlmts_c.cli.scanning import Scoring, best_count


def estimator(args: Namespace, name: str, **options: tuple[str, Any]) -> Any:
    """The estimator with the command's metric, seed and settings. `options` are argument=(option, value or None)."""
    model = getattr(mlmts_c, name)()
    known, settings = model.get_params(), {}
    for argument, (option, value) in options.items():
        if value is not None:
            if argument not in known:
                raise UsageError(f"{option} does not apply to {name}")
            settings[argument] = value
    if "metric" in known:
        settings |= {"metric": args.metric, "metric_params": args.params}
    elif args.command != "cluster" and getattr(args, "chose_metric", False):  # clusters are still scored by it
        raise UsageError(f"{name} takes no metric; set its arguments with --set")
    if "random_state" in known:
        settings["random_state"] = args.seed
    for argument, value in args.set:
        if argument not in known or argument.startswith("metric"):
            others = [key for key in known if not key.startswith("metric")]
            raise UsageError(f"--set {argument}{checks.suggestion(argument, others)}: {name} takes {', '.join(others)}")
        settings[argument] = value
    return model.set_params(**settings)


def cluster(args: Namespace) -> None:
    method = args.method or "kmedoids"
    scans = isinstance(args.clusters, range)
    model = estimator(args, CLUSTERERS[method], n_clusters=("-k", args.clusters[0] if scans else args.clusters))
    if scans and {"n_clusters", "distance_threshold"} & dict(args.set).keys():
        raise UsageError("a range in -k chooses the number of clusters; leave out the --set that does so too")
    if args.save and not hasattr(model, "predict"):
        raise UsageError(f"--save: {method} cannot assign new series to its clusters; use --method kmedoids or kmeans")
    if (
        args.clusters is None
        and method != "dbscan"
        and not {"n_clusters", "distance_threshold"} & dict(args.set).keys()
    ):
        raise UsageError("say how many clusters with -k")
    unscaled, y = load(args, args.input, args.split, least=2)
    X, classes = scaled(args, unscaled), classes_of(y)
    scoring = Scoring(args, X)
    if scans:
        model.set_params(n_clusters=best_count(args, model, scoring, classes))
    labels = model.fit(X).labels_ if args.save else scoring.labels(model)
    save_model(args, model, unscaled)
    title = f"{method} on {args.metric}" if hasattr(model, "metric") else method
    found, names = np.unique(labels), text_array(names_of(X))
    print(f"{title}: {np.count_nonzero(found >= 0)} cluster(s)")
    rows = []
    for k in found:
        members = names[labels == k]
        rows.append(["noise" if k < 0 else k, len(members), ", ".join(members[:8]) + ", ..." * (len(members) > 8)])
    output.show(["cluster", "size", "series"], rows)
    if classes is not None:
        print(f"ARI: {adjusted_rand_score(classes, labels):.4f}")
    if (silhouette := scoring.silhouette(labels)) is not None:
        print(f"Silhouette: {silhouette:.4f} ({args.metric}{scoring.note})")
    output.save(args, identity(X, y) | {"cluster": labels}, labels)
    if args.plot:
        groups = np.array(["noise" if k < 0 else f"cluster {k}" for k in labels])
        save_map(args, X, groups, title, None if scoring.note else scoring.matrix)


def outliers(args: Namespace) -> None:
    model = estimator(args, DETECTORS[args.method or "distance"], contamination=("--share", args.share))
    X, y = load(args, args.input, args.split, least=2)
    flagged, names = model.fit_predict(scaled(args, X)) < 0, names_of(X)
    save_model(args, model, X)
    print(f"{flagged.sum()} outlier(s): series whose score is below {model.offset_:.4g}")
    if flagged.any():
        output.show(["series", "score"], [[names[i], model.scores_[i]] for i in model.outliers_])
    output.save(args, identity(X, y) | {"score": model.scores_, "outlier": flagged.astype(int)}, model.scores_)
    output.save_plot(args, lambda plot: plot.depths(model))
