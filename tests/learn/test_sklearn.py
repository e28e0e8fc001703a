import mlmts_c as mts
from tests.sklearn_checks import with_sklearn_checks

CANNOT_APPLY = {}


@with_sklearn_checks(
    [
        mts.KNeighborsClassifier(),
        mts.KNeighborsClassifier(3, metric="precomputed", weights="distance"),
        mts.F4Classifier(n_estimators=3),
        mts.QCDOutlierDetector(),
        mts.DistanceOutlierDetector(),
        mts.Forecaster(),
    ],
    CANNOT_APPLY,
)
def test_estimator_checks(estimator, check):
    check(estimator)
