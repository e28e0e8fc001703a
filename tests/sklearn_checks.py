"""scikit-learn's estimator checks, and why some cannot apply to estimators whose X is a collection of series."""

from sklearn.utils.estimator_checks import parametrize_with_checks

NO_FIXED_WIDTH = "a 2-D X is one-channel series, whose length is not a number of features and may differ at predict"
CANNOT_APPLY = {
    "check_n_features_in": NO_FIXED_WIDTH,
    "check_n_features_in_after_fitting": NO_FIXED_WIDTH,
    "check_estimators_empty_data_messages": "empty input raises ValueError, which speaks of series, not of features",
}


def with_sklearn_checks(estimators, cannot_apply=None):
    """Parametrize a test by (estimator, check). `cannot_apply` maps a class name to {check: reason}."""
    return parametrize_with_checks(
        estimators,
        expected_failed_checks=lambda estimator: CANNOT_APPLY | (cannot_apply or {}).get(type(estimator).__name__, {}),
    )
