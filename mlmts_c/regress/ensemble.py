"""The regressors that need no choice of metric: an ensemble of eight members, and ridge on MiniRocket alone."""

from __future__ import annotations

from typing import Any, Self

from mlmts_c._ensemble.estimator import CommitteeEstimator
from mlmts_c._ensemble.members import Member
from mlmts_c._ensemble.model import NumberCommittee, all_members, rocket_alone
from mlmts_c._utils.threads import using_threads
from mlmts_c._utils.types import Floats
from mlmts_c.regress.base import SeriesRegressor


class _CommitteeRegressor(SeriesRegressor, CommitteeEstimator):
    def _fit(self, X: Any, y: Any, members: dict[str, Member]) -> NumberCommittee:
        committee = NumberCommittee(members)
        self._fit_committee(X, y, committee, self._training_targets)
        self.estimated_r2_ = committee.score
        return committee

    def predict(self, X: Any) -> Floats:
        """The predicted target of each series."""
        X = self._new_series(X)
        with using_threads(self.n_jobs):
            return self.committee_.predict(X)


class EnsembleRegressor(_CommitteeRegressor):
    """Predict a number for each series with an ensemble of eight different models.

    The members are those of `EnsembleClassifier`, weighted by their squared errors on held-out training series. The
    series may have any lengths, channels and units. It predicts one target.

    Parameters
    ----------
    random_state : the seed of the kernels, the shapelets, the trees and the samples.
    n_jobs : the number of threads. By default, all available cores are used. The result does not depend on it.

    Attributes
    ----------
    weights_ : a dict of each member's weight. The weights sum to 1.
    member_r2_ : a dict of each member's R² on training series that it did not learn from.
    estimated_r2_ : the same R² for the whole ensemble. It is a little optimistic, because these series also set the
        weights.

    >>> import numpy as np
    >>> speeds = np.random.default_rng(0).uniform(0.2, 1, 40)
    >>> X = np.sin(speeds[:, None] * np.arange(50))
    >>> EnsembleRegressor(random_state=0).fit(X[:30], speeds[:30]).score(X[30:], speeds[30:]) > 0.99
    True
    """

    def __init__(self, *, random_state: Any = None, n_jobs: int | None = None) -> None:
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the members and their weights to the series X and their targets y, and return the regressor."""
        committee = self._fit(X, y, all_members())
        self.weights_, self.member_r2_ = dict(committee.weights), dict(committee.member_scores)
        return self


class RocketRegressor(_CommitteeRegressor):
    """Predict a number for each series by ridge regression on its `MiniRocket` features.

    The ridge penalty is chosen by leave-one-out error. The series may have any lengths, channels and units.

    Parameters
    ----------
    n_features : the number of features, which is rounded down to a multiple of 84.
    random_state : the seed of the kernels and the samples.
    n_jobs : the number of threads. By default, all available cores are used. The result does not depend on it.

    Attributes
    ----------
    estimated_r2_ : the leave-one-out R² on the training series.

    >>> import numpy as np
    >>> speeds = np.random.default_rng(0).uniform(0.2, 1, 40)
    >>> X = np.sin(speeds[:, None] * np.arange(50))
    >>> RocketRegressor(random_state=0).fit(X[:30], speeds[:30]).score(X[30:], speeds[30:]) > 0.99
    True
    """

    def __init__(self, n_features: int = 10_000, *, random_state: Any = None, n_jobs: int | None = None) -> None:
        self.n_features = n_features
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the model to the series X and their targets y, and return the regressor."""
        self._fit(X, y, rocket_alone(self.n_features))
        return self
