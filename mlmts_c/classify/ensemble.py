"""The classifiers that need no choice of metric: an ensemble of eight members, and ridge on MiniRocket alone."""

from __future__ import annotations

from typing import Any, Self

from mlmts_c._ensemble.estimator import CommitteeEstimator
from mlmts_c._ensemble.members import Member
from mlmts_c._ensemble.model import ClassCommittee, all_members, rocket_alone
from mlmts_c._utils.threads import using_threads
from mlmts_c._utils.types import Floats
from mlmts_c.classify.base import SeriesClassifier


class _CommitteeClassifier(SeriesClassifier, CommitteeEstimator):
    def _fit(self, X: Any, y: Any, members: dict[str, Member]) -> ClassCommittee:
        committee = ClassCommittee(members)
        self._fit_committee(X, y, committee, self._training_labels)
        self.estimated_accuracy_ = committee.score
        return committee

    def predict_proba(self, X: Any) -> Floats:
        """The calibrated (series, class) probabilities, with the columns in the order of `classes_`."""
        X = self._new_series(X)
        with using_threads(self.n_jobs):
            return self.committee_.probabilities(X)

    def predict(self, X: Any) -> Any:
        """Each series' likeliest label."""
        codes = self.predict_proba(X).argmax(axis=1)
        return self.classes_[codes]


class EnsembleClassifier(_CommitteeClassifier):
    """Classify series with an ensemble of eight different models, weighted by their accuracy on held-out series.

    This is the most accurate classifier here, and it needs no tuning. The members are ridge regressions on MiniRocket
    features, MultiRocket features, dilated shapelets and smoothed values; kernel ridge regressions on DTW and MSM; and
    extra trees on interval quantiles and on statistics. The series may have any lengths, channels and units.

    **Preparation.** Each channel is standardised over the training set, and a new value more than a million standard
    deviations away is refused. The two rocket members take each series at its own length. The others stretch it to the
    median training length, and shorten it by averaging if that exceeds 256 steps (DTW, MSM), 512 (shapelets, smoothed
    values), 4,096 (intervals) or 16,384 (statistics). Statistics of pairs of channels are taken within runs of at most
    32 neighbouring channels.

    **Weights and probabilities.** The ridge regressions predict the training series by leave-one-out, which also
    chooses their penalty, and the trees use ten folds. The weights minimise the Brier score of these predictions, with
    a pull towards equal weights that fades as the training set grows. The probabilities are a softmax of the weighted
    mean, at the temperature that fits the held-out predictions best.

    **Large training sets.** The ridge regressions are exact up to 3,000 series. Beyond that, they are approximated with
    2,048 landmark series, or 1,024 for DTW and MSM (Nyström's method), although every series still counts. The trees
    then learn from a stratified sample of at most 10,000 series, and the weights from at most 3,000.

    Parameters
    ----------
    random_state : the seed of the kernels, the shapelets, the trees and the samples.
    n_jobs : the number of threads. By default, all available cores are used. The result does not depend on it.

    Attributes
    ----------
    classes_ : the labels, in the order of the columns of `predict_proba`.
    weights_ : a dict of each member's weight. The weights sum to 1.
    member_accuracies_ : a dict of each member's accuracy on training series that it did not learn from.
    estimated_accuracy_ : the same accuracy for the whole ensemble. It is a little optimistic, because these series also
        set the weights.

    >>> import numpy as np
    >>> X = np.random.default_rng(0).standard_normal((24, 40, 2))
    >>> X[::2] = X[::2].cumsum(axis=1)
    >>> model = EnsembleClassifier(random_state=0).fit(X[:20], ["walk", "noise"] * 10)
    >>> model.predict(X[20:]).tolist()
    ['walk', 'noise', 'walk', 'noise']
    """

    def __init__(self, *, random_state: Any = None, n_jobs: int | None = None) -> None:
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the members and their weights to the series X and their labels y, and return the classifier."""
        committee = self._fit(X, y, all_members())
        self.weights_, self.member_accuracies_ = dict(committee.weights), dict(committee.member_scores)
        return self


class RocketClassifier(_CommitteeClassifier):
    """Classify series by ridge regression on their `MiniRocket` features.

    It is quick, and the series may have any lengths, channels and units. The ridge penalty is chosen by leave-one-out
    error. Above 3,000 series, the time grows linearly.

    Parameters
    ----------
    n_features : the number of features, which is rounded down to a multiple of 84.
    random_state : the seed of the kernels and the samples.
    n_jobs : the number of threads. By default, all available cores are used. The result does not depend on it.

    Attributes
    ----------
    classes_ : the labels, in the order of the columns of `predict_proba`.
    estimated_accuracy_ : the leave-one-out accuracy on the training series.

    >>> import numpy as np
    >>> X = np.random.default_rng(0).standard_normal((24, 40, 2))
    >>> X[::2] = X[::2].cumsum(axis=1)
    >>> RocketClassifier(random_state=0).fit(X[:20], ["walk", "noise"] * 10).predict(X[20:]).tolist()
    ['walk', 'noise', 'walk', 'noise']
    """

    def __init__(self, n_features: int = 10_000, *, random_state: Any = None, n_jobs: int | None = None) -> None:
        self.n_features = n_features
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the model to the series X and their labels y, and return the classifier."""
        self._fit(X, y, rocket_alone(self.n_features))
        return self
