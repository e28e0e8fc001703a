"""How the time of the statistical feature sets grows with the length of the series."""

import pytest

import mlmts_c as mts
import mlmts_r_compat
from mlmts_c._utils.threads import using_threads
from validation.timing import best_time

SETS = ["hwl", "www", "zagorecki"]
pytestmark = pytest.mark.filterwarnings("ignore::mlmts_r_compat.RDefectWarning")


@pytest.mark.parametrize("function", [*SETS, *(f"dis_{name}" for name in SETS)])
def test_growth_with_length(race, rng, function):
    def run(X):
        return mts.pdist(X, function) if function in SETS else getattr(mlmts_r_compat, function)(X)

    X = rng.normal(size=(8, 25_000, 2))
    short = X[:, :2_500].copy()
    with using_threads(1):
        before = best_time(lambda: run(short))
        race(
            "Feature sets and length",
            f"{function}, 8 x 25,000 x 2",
            lambda: run(X),
            {},
            note=lambda seconds: f"{seconds / before:.1f} times as long as at length 2,500",
        )
