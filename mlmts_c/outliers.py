"""Outlying series: by the depth of their quantile cross-spectra, or by their distance from the others."""

from __future__ import annotations

import math
from collections.abc import Sequence
from hashlib import blake2b
from typing import Any, Self

import numpy as np
from sklearn.base import OutlierMixin
from sklearn.utils.validation import check_is_fitted

from mlmts_c import checks
from mlmts_c.arrays import Floats, Ints
from mlmts_c.classify.votes import nearest_in, query_distances
from mlmts_c.collection import Collection
from mlmts_c.depth import SpectralDepth
from mlmts_c.estimator import SeriesEstimator
from mlmts_c.measures import Metric
from mlmts_c.measures.table import get_feature_measure
from mlmts_c.pairwise.distances import Computed, Given
from mlmts_c.threads import using_threads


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
        """The scores less `offset_`: negative for outliers."""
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


class QCDOutlierDetector(OutlierDetector):
    """Find series whose serial and cross dependence is unusual, by the depth of their quantile cross-spectra.

    Level and scale play no part, as the spectra are of ranks. The series need equal lengths. With F the empirical
    distribution function of one spectral value over the series, the depth of López-Oriona and Vilar (2023) is
    Σ_curves mean_frequencies (1 − |1/2 − F|). A new series gets the depth it would have if it joined the sample.

    Parameters
    ----------
    levels : the quantile levels.
    depth : "fraiman_muniz", as above, or "halfspace": the mean of min(F, 1 − F⁻), which R's mlmts reports.
    contamination : the share of the series to flag, rounded up, or "auto" for the boxplot rule: those more than 1.5
        interquartile ranges below the lower quartile.
    n_jobs : threads; by default, all that the process may use.

    Attributes
    ----------
    depths_ : the depth of each training series, which is also its score; see `OutlierDetector` for the others

    >>> X = np.random.default_rng(0).standard_normal((20, 200, 2))
    >>> X[7, :, 1] += 3 * X[7, :, 0]
    >>> QCDOutlierDetector(contamination=0.05).fit(X).outliers_
    array([7])
    """

    def __init__(
        self,
        levels: Sequence[float] = (0.1, 0.5, 0.9),
        *,
        depth: str = "fraiman_muniz",
        contamination: float | str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self.levels = levels
        self.depth = depth
        self.contamination = contamination
        self.n_jobs = n_jobs

    def _fit_scores(self, X: Collection) -> Floats:
        self.sample_ = SpectralDepth(X, get_feature_measure("qcd", levels=self.levels), self.depth)
        self.depths_ = self.sample_.depths
        return self.depths_

    def _score_new(self, X: Collection) -> Floats:
        return self.sample_.of_new(X)


class DistanceOutlierDetector(OutlierDetector):
    """Find series that are far from the others under any metric. The score is minus the mean distance.

    No full distance matrix is built.

    Parameters
    ----------
    metric, metric_params : a name from `metrics()` or a function, and its parameters. With "precomputed", `fit` takes
        a square or condensed matrix, and the other methods the (new, training) matrix.
    n_neighbors : None for the mean distance to all other series, which ranks as the row sums of López-Oriona and
        Vilar (2023) do; or the number of nearest series to average over, which suits data with several normal groups.
    contamination, n_jobs : as in `QCDOutlierDetector`.

    >>> DistanceOutlierDetector().fit([[0, 1], [0, 1, 1], [9, 9], [0, 2], [1, 1]]).outliers_
    array([2])
    """

    def __init__(
        self,
        metric: Metric = "dtw",
        *,
        metric_params: dict[str, Any] | None = None,
        n_neighbors: int | None = None,
        contamination: float | str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self.metric = metric
        self.metric_params = metric_params
        self.n_neighbors = n_neighbors
        self.contamination = contamination
        self.n_jobs = n_jobs

    def _training_series(self, X: Any) -> Any:
        return query_distances(X, self.metric_params) if self._precomputed else super()._training_series(X)

    def _new_series(self, X: Any) -> Any:
        check_is_fitted(self)
        return query_distances(X, None, len(self.scores_)) if self._precomputed else super()._new_series(X)

    def _given_scores(self, D: Any, own: bool) -> Floats:
        if self.n_neighbors is not None:
            return -nearest_in(D, int(self.n_neighbors), skip_self=own)[0].mean(axis=1)
        return -D.sum(axis=1) / (D.shape[1] - own)

    def _fit_scores(self, X: Collection) -> Floats:
        if self.n_neighbors is not None:
            checks.integer("n_neighbors", self.n_neighbors, 1, len(X) - 1)
        if self._precomputed:
            return self._given_scores(Given(X).values, own=True)
        self.metric_ = self._fit_metric(X)
        return self._score_new(None)

    def _score_new(self, X: Collection | None) -> Floats:
        if self._precomputed:
            return self._given_scores(X, own=False)
        if self.n_neighbors is not None:
            return -self.metric_.neighbors(X, self.n_neighbors)[0].mean(axis=1)
        n = len(self.metric_)
        sums = np.zeros(n if X is None else len(X))
        for rows, _, distances in Computed(self.metric_).blocks() if X is None else self.metric_.blocks(X):
            sums[rows] += distances.sum(axis=1)
        return -sums / (n - (X is None))
