import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge
from statsmodels.tsa.api import VAR

import mlmts_c as mts
from tests.forecast.processes import autoregression, random_walks, seasonal


class Neighbours:
    """The mean response of the ten nearest rows: a regressor that is not linear, and quick to fit."""

    def fit(self, Z, y):
        self.Z, self.y = Z, y

    def predict(self, Z):
        return self.y[np.argpartition((self.Z**2).sum(axis=1) - 2 * Z @ self.Z.T, 10)[:, :10]].mean(axis=1)


@pytest.mark.parametrize(("lag", "coverage"), [(1, 0.9), (3, 0.5), (2, 0.99)])
def test_they_equal_statsmodels(isa, rng, lag, coverage):
    X = [np.hstack(autoregression(rng, 2, length)) * [1, 1e3, 1, 1, 1e-2, 1] for length in (50, 300)]
    expected = [VAR(x).fit(lag).forecast_interval(x[-lag:], 8, alpha=1 - coverage)[1:] for x in X]
    found = mts.Forecaster(max_lag=lag, horizon=8).fit(X).predict_interval(coverage=coverage)
    assert_allclose(np.swapaxes(found, 0, 1), expected, rtol=1e-8)


def test_dependent_channels_cost_no_degrees_of_freedom(rng):
    x = autoregression(rng, 1, 60)[0]
    wider = np.column_stack([x, 2 * x[:, 0], np.full(60, 7.0)])
    found, expected = (np.array(mts.Forecaster(max_lag=2, horizon=3).fit([y]).predict_interval()) for y in (wider, x))
    assert_allclose(found[..., :4], expected[..., [0, 1, 2, 0]] * [1, 1, 1, 2], rtol=1e-8)
    assert_array_equal(found[..., 4], 7)


@pytest.mark.parametrize(
    ("process", "n", "length", "settings"),
    [
        (autoregression, 400, 200, {"max_lag": 1}),
        (autoregression, 200, 150, {}),
        (random_walks, 400, 150, {}),
        (seasonal, 200, 200, {}),
        (autoregression, 400, 30, {"pooled": True}),
        (autoregression, 200, 200, {"max_lag": 1, "regressor": Neighbours()}),
        (autoregression, 400, 30, {"regressor": Ridge(), "pooled": True}),
    ],
)
def test_coverage_is_within_three_points(rng, process, n, length, settings):
    X = process(rng, n, length + 4)
    lower, upper = mts.Forecaster(horizon=4, **settings).fit(X[:, :-4]).predict_interval()
    assert ((lower <= X[:, -4:]) & (X[:, -4:] <= upper)).mean() == pytest.approx(0.9, abs=0.03)


def test_they_follow_a_variance_that_has_changed(rng):
    x = rng.standard_normal(800) * np.repeat([1, 4], 400)
    lower, upper = mts.Forecaster().fit([x]).predict_interval()
    assert (upper - lower).item() == pytest.approx(2 * 1.645 * 4, rel=0.12)


def test_the_frame_has_the_bounds(rng):
    model = mts.Forecaster(horizon=2).fit(random_walks(rng, 2, 30))
    table = model.predict_frame(coverage=0.8)
    assert list(table) == ["x0", "x1", "x0_lower", "x1_lower", "x0_upper", "x1_upper"]
    assert_array_equal(table, np.dstack([model.predict(), *model.predict_interval(coverage=0.8)]).reshape(4, 6))


def test_refusals(rng):
    with pytest.raises(ValueError, match=r"coverage must be a finite number in \(0, 1\), not 90"):
        mts.Forecaster().fit([[1, 2, 4]]).predict_interval(coverage=90)
    with pytest.raises(ValueError, match="size of its errors is unknown"):
        mts.Forecaster(max_lag=1).fit([[1, 2, 4]]).predict_interval()
    with pytest.raises(ValueError, match=r"length 30, but a 99% interval.*at least 198"):
        mts.Forecaster(Ridge()).fit(random_walks(rng, 1, 30)).predict_interval(coverage=0.99)
