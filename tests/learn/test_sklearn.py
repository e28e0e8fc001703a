from sklearn.linear_model import Ridge

import mlmts_c as mts
from tests.sklearn_checks import with_sklearn_checks

ANY_LENGTH = "it expects an error for series of another length, which DTW takes; it passes with a lock-step metric"
TOO_SHORT = "its 2-D X is series of length 1 to 3, too short for these features"
FEW_ROWS = "its series have fewer rows than least squares has coefficients; it passes with Ridge"
ONE_ROW = {"check_fit2d_1feature": "a series of length 1 raises ValueError, which speaks of lengths, not of features"}


def each(checks, reason):
    return {f"check_{name}": reason for name in checks.split()}


@with_sklearn_checks(
    [
        mts.KNeighborsClassifier(3, metric="euclidean"),
        mts.KNeighborsClassifier(3, metric="precomputed", weights="distance"),
        mts.DistanceOutlierDetector("euclidean", n_neighbors=2, contamination=0.1),
        mts.Forecaster(Ridge()),
    ],
    {"Forecaster": ONE_ROW},
)
def test_with_settings_that_suit_tables(estimator, check):
    check(estimator)


@with_sklearn_checks(
    [
        mts.KNeighborsClassifier(),
        mts.F4Classifier(n_estimators=3),
        mts.QCDOutlierDetector(),
        mts.DistanceOutlierDetector(),
        mts.Forecaster(),
    ],
    {
        "KNeighborsClassifier": each("classifiers_train", ANY_LENGTH),
        "DistanceOutlierDetector": each("outliers_train", ANY_LENGTH),
        "Forecaster": ONE_ROW
        | each("fit_score_takes_y estimators_overwrite_params estimators_fit_returns_self", FEW_ROWS)
        | each("readonly_memmap_input pipeline_consistency fit_idempotent fit_check_is_fitted", FEW_ROWS),
    },
)
def test_with_the_defaults(estimator, check):
    check(estimator)
