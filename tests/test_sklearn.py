import numpy as np
import pytest
from sklearn.linear_model import Ridge

import mlmts_c as mts
from tests.sklearn_checks import with_sklearn_checks

ANY_LENGTH = "it expects an error for series of another length, which DTW takes; it passes with a lock-step metric"
OTHER_LENGTH = "it expects an error for series of another length, which these estimators take"
ONE_ROW = {"check_fit2d_1feature": "a series of length 1 raises ValueError, which speaks of lengths, not of features"}


class Lengthened:
    """The checks' 2-D X is series of length 1 to 5, too short to have spectra, so each is repeated."""

    def _training_series(self, X):
        return self._repeated(super()._training_series(X))

    def _new_series(self, X):
        return self._repeated(super()._new_series(X))

    def _repeated(self, X):
        return mts.as_collection(np.tile(X, (1, 6, 1)))


class LengthenedF4(Lengthened, mts.F4Classifier):
    pass


class LengthenedQCD(Lengthened, mts.QCDOutlierDetector):
    def _repeated(self, X):
        """Plain repeats of two values have only two orders of ranks, and so no outliers."""
        return mts.as_collection(np.sin(np.tile(X, (1, 20, 1)).cumsum(axis=1)))


class ForecasterOfRows(mts.Forecaster):
    """The checks' 2-D X has more rows than columns, which `Forecaster.fit` refuses as ambiguous."""

    def fit(self, X, y=None):
        return super().fit(mts.as_collection(X), y)


def each(checks, reason):
    return {f"check_{name}": reason for name in checks.split()}


@with_sklearn_checks(
    [
        mts.KNeighborsClassifier(3, metric="euclidean"),
        mts.KNeighborsClassifier(3, metric="precomputed", weights="distance"),
        mts.KNeighborsRegressor(3, metric="euclidean"),
        mts.KNeighborsRegressor(3, metric="precomputed", weights="distance"),
        mts.DistanceOutlierDetector("euclidean", n_neighbors=2, contamination=0.1),
        ForecasterOfRows(Ridge()),
    ],
    {"ForecasterOfRows": ONE_ROW},
)
def test_with_settings_that_suit_tables(estimator, check):
    check(estimator)


@with_sklearn_checks(
    [
        mts.KNeighborsClassifier(),
        LengthenedF4(n_estimators=3),
        LengthenedQCD(contamination=0.1),
        mts.DistanceOutlierDetector(),
        ForecasterOfRows(),
    ],
    {
        "KNeighborsClassifier": each("classifiers_train", ANY_LENGTH),
        "DistanceOutlierDetector": each("outliers_train", ANY_LENGTH),
        "ForecasterOfRows": ONE_ROW,
    },
)
def test_with_the_defaults(estimator, check):
    check(estimator)


@pytest.mark.usefixtures("small_ensemble")
@with_sklearn_checks(
    [mts.EnsembleClassifier(), mts.EnsembleRegressor(), mts.RocketClassifier(840), mts.RocketRegressor(840)],
    dict.fromkeys(["EnsembleClassifier", "RocketClassifier"], each("classifiers_train", OTHER_LENGTH)),
)
def test_the_ensembles(estimator, check):
    check(estimator)
