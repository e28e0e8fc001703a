"""The F4 classifier: a forest on quantile cross-spectral and wavelet features."""

from __future__ import annotations

from functools import partial
from typing import Any, Self

from sklearn.utils import check_random_state

from mlmts_c._numerics.linalg import count_components
from mlmts_c._utils import checks
from mlmts_c._utils.threads import using_threads
from mlmts_c._utils.types import Floats, Ints
from mlmts_c.classify import forests
from mlmts_c.classify.base import SeriesClassifier
from mlmts_c.classify.f4_features import F4Features, joined
from mlmts_c.measures.modwt import MODWT
from mlmts_c.measures.qcd import QCD


class F4Classifier(SeriesClassifier):
    """Classify series of equal length by their dependence structure (López-Oriona and Vilar 2023, section 2.5).

    The features are the leading principal components of the quantile cross-spectra ("qcd"), and the wavelet variances
    and correlations ("modwt"). Six random forests of up to 100 trees are compared. They try 2, about half, or all of
    the features at each split, with the best or with random thresholds. The most accurate is then grown in full.

    Parameters
    ----------
    levels : the quantile levels, between 0 and 1.
    var_rate : the share of the spectra's variance that the principal components keep.
    wavelet : the wavelet filter, as in the metric "modwt".
    wavelet_level : the number of wavelet levels. The default is 2, or 1 if the series are too short for 2.
    n_estimators : the number of trees in the final forest.
    cv : None to compare the forests by their out-of-bag accuracy, or a number of stratified folds, which takes that
        many times longer.
    random_state : the seed of the forests and the folds.
    n_jobs : the number of threads. By default, all available cores are used. The result does not depend on it.

    Attributes
    ----------
    classes_ : the labels, in the order of the columns of `predict_proba`.
    n_components_ : the number of principal components.
    tuning_scores_ : a dict of the accuracy of each (max_features, split_rule) that was tried.
    best_params_ : the settings of the most accurate forest.
    best_score_ : its accuracy, which is a little optimistic because it is the best of six.
    forest_ : the fitted scikit-learn forest.

    >>> import numpy as np
    >>> X = np.random.default_rng(0).standard_normal((24, 64, 2))
    >>> X[::2] = X[::2].cumsum(axis=1)
    >>> model = F4Classifier(n_estimators=20, random_state=0).fit(X[:20], ["walk", "noise"] * 10)
    >>> model.predict(X[20:]).tolist()
    ['walk', 'noise', 'walk', 'noise']
    """

    def __init__(
        self,
        levels: tuple[float, ...] = (0.1, 0.5, 0.9),
        *,
        var_rate: float = 0.9,
        wavelet: str = "d4",
        wavelet_level: int | None = None,
        n_estimators: int = 500,
        cv: int | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.levels = levels
        self.var_rate = var_rate
        self.wavelet = wavelet
        self.wavelet_level = wavelet_level
        self.n_estimators = n_estimators
        self.cv = cv
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, unlabeled: Any = None) -> Self:
        """Fit the model to the series X and their labels y, and return the classifier.

        The principal components come from X together with any `unlabeled` series. The paper passes the series that are
        to be classified.
        """
        n_trees = checks.integer("n_estimators", self.n_estimators, 1)
        X = self._training_series(X)
        codes = self._training_labels(y, X)
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        folds = None
        if self.cv is not None:
            folds = forests.stratified_folds(codes, checks.integer("cv", self.cv, 2, len(X)), seed)
        self.features_ = F4Features(
            QCD(self.levels),
            self._wavelets(len(X[0])),
            partial(_by_variance, rate=checks.number("var_rate", self.var_rate, 0, 1, ends="(]")),
        )
        with using_threads(self.n_jobs):
            design = self.features_.fit_transform(joined(X, unlabeled, "unlabeled"))[: len(X)]
            grid = forests.candidates(design.shape[1])
            trials = forests.trial_predictions(grid, design, codes, folds, min(n_trees, forests.TUNING_TREES), seed)
            self.tuning_scores_ = dict(zip(grid, (trials == codes).mean(axis=1).tolist(), strict=True))
            best, self.best_score_ = max(self.tuning_scores_.items(), key=lambda item: item[1])
            self.forest_ = best.grow(design, codes, n_trees, seed)
        self.best_params_ = best._asdict()
        self.n_components_ = len(self.features_.axes)
        return self

    def _wavelets(self, length: int) -> MODWT:
        if self.wavelet_level is not None:
            return MODWT(self.wavelet, checks.integer("wavelet_level", self.wavelet_level, 1))
        return MODWT(self.wavelet, 2 if MODWT(self.wavelet).levels_that_fit(length) >= 2 else 1)

    def predict_proba(self, X: Any) -> Floats:
        """Each class's share of the trees' votes."""
        X = self._new_series(X)
        with using_threads(self.n_jobs):
            return self.forest_.predict_proba(self.features_.transform(X))

    def predict(self, X: Any) -> Any:
        """The likeliest label of each series."""
        codes = self.predict_proba(X).argmax(axis=1)
        return self.classes_[codes]


def _by_variance(deviations: Floats, rate: float) -> Ints:
    return count_components(deviations**2, rate)
