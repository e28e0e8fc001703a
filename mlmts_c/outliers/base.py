"""What the outlier detectors share: scores, the threshold and labels."""

from __future__ import annotations

import math
from hashlib import blake2b
from typing import Any, Self

import numpy as np
from sklearn.base import OutlierMixin

from mlmts_c._estimator import SeriesEstimator
from mlmts_c._utils import checks
from mlmts_c._utils.threads import using_threads
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.collection import Collection


class OutlierDetector(OutlierMixin, SeriesEstimator):
    """What the detectors share. As in scikit-learn, a lower score is more outlying, and an outlier's label is −1.

    Attributes
    ----------
    scores_ : the score of each training series
    outliers_ : the positions of the outlying training series, the most outlying first
    offset_ : the score below which a series is an outlier
    names_ : the names of the training series, or None
    """

    contamination: float | str
    n_jobs: int | None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Score the series X against each other, flag the outliers, and return the detector. y is ignored."""
        if isinstance(self.contamination, str):
            checks.choice("contamination", self.contamination, ("auto",))
        else:
            checks.number("contamination", self.contamination, 0, 1)
        X = self._training_series(X)
        if len(X) < 2:
            raise ValueError("outlier detection needs at least 2 series to compare, but there is 1 (n_samples=1)")
        with using_threads(self.n_jobs):
            self.scores_ = self._fit_scores(X)
        order = np.argsort(self.scores_, kind="stable")
        count, self.offset_ = _cut(self.scores_[order], self.contamination)
        self.outliers_, self.names_ = order[:count], getattr(X, "names", None)
        self._positions = {digest: i for i, digest in enumerate(_digests(X))}
        return self

    def fit_predict(self, X: Any, y: Any = None) -> Ints:
        """−1 for the series in `outliers_`, and 1 for the others."""
        labels = np.ones(len(self.fit(X).scores_), dtype=np.int64)
        labels[self.outliers_] = -1
        return labels

    def score_samples(self, X: Any) -> Floats:
        """Each series' score against the training series. A training series keeps the score that it has."""
        X = self._new_series(X)
        positions = np.array([self._positions.get(digest, -1) for digest in _digests(X)])
        scores, new = self.scores_[positions], positions < 0
        if new.any():
            with using_threads(self.n_jobs):  # all of X, so that an error gives the right position
                scores[new] = self._score_new(X)[new]
        return scores

    def decision_function(self, X: Any) -> Floats:
        """Each series' score minus `offset_`, which is negative for an outlier."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> Ints:
        """−1 for outliers and 1 for the others."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def _fit_scores(self, X: Collection) -> Floats:
        raise NotImplementedError

    def _score_new(self, X: Collection) -> Floats:
        raise NotImplementedError


def _digests(X: Collection) -> list[bytes]:
    return [blake2b(x.data, digest_size=16).digest() for x in X]


def boxplot_cut(ordered: Floats) -> tuple[int, float]:
    """How many of the increasing scores are below the boxplot's lower fence, and that fence."""
    lower, upper = np.quantile(ordered, [0.25, 0.75])
    fence = lower - max(1.5 * (upper - lower), 1e-12 * abs(lower))  # scores equal but for rounding are inside
    return int(np.searchsorted(ordered, fence)), float(fence)


def _cut(ordered: Floats, contamination: float | str) -> tuple[int, float]:
    """How many of the increasing scores are outliers, and the threshold between them and the rest."""
    if isinstance(contamination, str):
        return boxplot_cut(ordered)
    count = math.ceil(round(len(ordered) * contamination, 9))
    if count == len(ordered):
        return count, float(np.nextafter(ordered[-1], np.inf))
    return count, float(ordered[max(count - 1, 0)] / 2 + ordered[count] / 2)
