"""The silhouettes of `mlmts cluster`, and the number of clusters in a range such as `-k 2:8` that has the best."""

from __future__ import annotations

from argparse import Namespace
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

import mlmts_c
from mlmts_c._utils import checks
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.cli import output
from mlmts_c.cluster.partition import DistanceClusterer
from mlmts_c.collection import Collection
from mlmts_c.measures import get_measure
from mlmts_c.pairwise.advice import advise
from mlmts_c.pairwise.distances import distances_of
from mlmts_c.pairwise.precomputed import PrecomputedDistances

SCORED_SERIES = 5000
OWN_METRICS = {"kshape": "sbd", "mc2pca": "eros", "vpca": "swmd", "var_mixture": "var"}


class Scoring:
    """The distances that silhouettes are taken from: among all the series or, of very many, a seeded sample.

    They are computed once, and also serve the map and the clusterings that need nothing else. For a method that takes
    no metric, `args.metric` becomes the one that compares series as the method does, unless the user chose another.
    """

    def __init__(self, args: Namespace, X: Collection) -> None:
        self.args, self.X, self.chosen, self.note = args, X, np.arange(len(X)), ""
        if len(X) > SCORED_SERIES:
            self.chosen = np.sort(np.random.default_rng(args.seed).choice(len(X), SCORED_SERIES, replace=False))
            self.note = f", on a sample of {SCORED_SERIES:,} series"
        if not args.chose_metric and (own := OWN_METRICS.get(args.method)):
            with suppress(ValueError):  # a method takes series that its metric refuses, such as constant ones
                self.matrix, args.metric = self._matrix(own), own

    @cached_property
    def matrix(self) -> Floats:
        return self._matrix(self.args.metric)

    def _matrix(self, metric: str) -> Floats:
        matrix = distances_of(self.X[self.chosen] if self.note else self.X, metric, self.args.params).matrix()
        return np.maximum(matrix, 0, out=matrix)  # a metric may round to just below zero, which a given matrix may not

    def labels(self, model: Any) -> Ints:
        """The model's clusters. The model itself may be left unfitted."""
        if self.note or not isinstance(model, DistanceClusterer):
            return model.fit(self.X).labels_
        advise(get_measure(self.args.metric, **self.args.params), self.X)
        return clone(model).set_params(metric="precomputed", metric_params=None).fit(self.matrix).labels_

    def silhouette(self, labels: Ints) -> float | None:
        """Of the series that are not noise, if they are in several clusters and not all alone."""
        kept = np.flatnonzero((labels := labels[self.chosen]) >= 0)
        if not 1 < len(set(labels[kept])) < len(kept):
            return None
        matrix = self.matrix if len(kept) == len(labels) else PrecomputedDistances(self.matrix).matrix(kept)
        return mlmts_c.silhouette_score(matrix, labels[kept], "precomputed")


def best_count(args: Namespace, model: Any, scoring: Scoring, classes: Any) -> int:
    """Print the scores of each number of clusters. Of equally good numbers, the smallest is taken."""
    checks.integer("the end of the range -k", args.clusters[-1], 2, len(scoring.X) - 1)
    rows, scores = [], {}
    for k in args.clusters:
        labels = scoring.labels(clone(model).set_params(n_clusters=k))
        if (score := scoring.silhouette(labels)) is not None:
            scores[k] = score
        smallest = int(np.bincount(labels, minlength=k).min())
        rows.append([k, scores.get(k), smallest, *([] if classes is None else [adjusted_rand_score(classes, labels)])])
    output.show(["k", "silhouette", "smallest", *([] if classes is None else ["ARI"])], rows, len(rows))
    if not scores:
        raise ValueError("no number in the range -k gave two clusters; try another --method or --metric")
    best = max(scores, key=scores.__getitem__)
    print(f"Best: k = {best}, by the silhouette ({args.metric}{scoring.note})")
    return best
