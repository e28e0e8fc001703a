import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeRegressor

import mlmts_c as mts
from mlmts_c._kernels.autoregress import recursion
from mlmts_c.forecast.linear import VAR
from mlmts_c.forecast.predictors import Predictors
from mlmts_c.forecast.ridge import Prior, group_ridge
from tests.forecast.processes import TRANSITION, autoregression, random_walks, seasonal


def error(X, horizon, **settings):
    return np.abs(mts.Forecaster(horizon=horizon, **settings).fit(X[:, :-horizon]).predict() - X[:, -horizon:]).mean()


def largest_root(model):
    """Of the first model, from its companion matrix."""
    equations = model.models_.parts[0].equations
    d = equations.n_channels
    companion = np.eye(d * equations.lag, k=-d)
    for c, (places, coefficients) in enumerate(zip(equations.places[0], equations.coefficients[0], strict=True)):
        np.add.at(companion[c], (-(places // d) - 1) * d + places % d, coefficients)
    return np.abs(np.linalg.eigvals(companion)).max()


def test_the_recursion_equals_plain_loops(rng):
    paths, models = rng.standard_normal((5, 20, 3)), np.array([1, 0, 1, 1, 0])
    places, coefficients = rng.integers(-12, 0, (2, 2, 7)), rng.normal(0, 0.3, (2, 2, 7))
    places[..., 0] = 2
    expected = paths.reshape(5, -1).copy()
    for i, model in enumerate(models):
        for t in range(4, 20):
            for c in range(2):
                expected[i, 3 * t + c] += coefficients[model, c] @ expected[i, 3 * t + places[model, c]]
    recursion(paths, 4, models, places, coefficients)
    assert_allclose(paths.reshape(5, -1), expected, rtol=1e-11)
    with pytest.raises(ValueError, match="out of range"):
        recursion(paths, 1, models, places, coefficients)


def test_the_penalty_maximises_the_marginal_likelihood(rng):
    Z = rng.standard_normal((6, 40))
    y = rng.normal(0, 0.5, 6) @ Z + rng.standard_normal(40)

    def deviance(ratio):
        covariance = np.eye(40) + ratio * Z.T @ Z
        return np.linalg.slogdet(covariance)[1] + 40 * np.log(y @ np.linalg.solve(covariance, y))

    best = min(np.logspace(-2, 1, 600), key=deviance)
    expected = np.linalg.solve(Z @ Z.T + np.eye(6) / best, Z @ y)
    assert_allclose(group_ridge(Z, y, [Prior("all", bar=1)] * 6)[0], expected, rtol=2e-3)


def fixed_point(Z, y, priors, allowed):
    """MacKay's updates as they are written, with the posterior covariance of the predictors that are left."""
    groups, weights, bars, negative = map(np.array, zip(*priors, strict=True))
    ratios = weights * allowed
    for _ in range(13):
        kept, (found, determined) = ratios > 0, np.zeros((2, len(Z)))
        covariance = np.linalg.inv(Z[kept] @ Z[kept].T + np.diag(1 / ratios[kept]))
        found[kept], determined[kept] = covariance @ Z[kept] @ y, 1 - np.diag(covariance) / ratios[kept]
        noise = ((y - found @ Z) ** 2).sum() / (len(y) - determined.sum())
        for j in np.flatnonzero(kept):
            count, squares = (values[groups == groups[j]].sum() for values in (determined, found**2 / weights))
            dropped = count < 1e-5 or (negative[j] and found[j] > 0)
            ratios[j] = 0 if dropped else squares * weights[j] / (count * noise * bars[j])
    return found, determined.sum()


@pytest.mark.parametrize("k", [1, 2, 7, 8, 9, 33, 130])
def test_the_ridge_kernel_equals_the_plain_updates(rng, k):
    Z = rng.standard_normal((3, k, 200)) + rng.standard_normal((3, 1, 200))
    y = (rng.normal(0, 1, k) * (np.arange(k) % 6 < 3)) @ Z + rng.standard_normal((3, 200))
    priors = [Prior(j // 3, rng.uniform(0.1, 2), 1 + j // 3 % 2, j % 7 == 6) for j in range(k)]
    allowed = np.arange(k) != 1
    found = group_ridge(Z, y, priors, allowed)
    for i in range(3):
        for ours, expected in zip(found, fixed_point(Z[i], y[i], priors, allowed), strict=True):
            assert_allclose(ours[i], expected, rtol=1e-8, atol=1e-10)


@pytest.mark.parametrize(("length", "seasons"), [(9, ()), (30, (2,)), (400, (24, 168)), (300, (7,))])
def test_the_predictors_are_their_weights_on_earlier_rows(rng, length, seasons):
    predictors = Predictors.of(length, 1, seasons)
    x, (_, weights) = rng.standard_normal(predictors.reach + 1), predictors.weights()
    assert_allclose([column[0] for _, column in predictors(x, 1)], weights @ x[::-1], atol=1e-12)
    assert not weights[:, 0].any()
    assert_allclose(weights.sum(axis=1), 0, atol=1e-12)


@pytest.mark.parametrize(("season", "length"), [(4, 60), (7, 150), (12, 132), (24, 500), (52, 520)])
def test_it_beats_repeating_the_last_season(rng, season, length):
    X = seasonal(rng, 20, length, season)
    assert error(X, season) < 0.95 * np.abs(X[:, -season:] - X[:, -2 * season : -season]).mean()


def test_it_keeps_up_with_the_last_season_after_only_three(rng):
    X = seasonal(rng, 150, 48)
    assert error(X, 12, season=12) < np.abs(X[:, -12:] - X[:, -24:-12]).mean()


@pytest.mark.parametrize(("length", "slope"), [(20, 0), (20, 2), (60, 0)])
def test_the_combination_equals_its_definition(rng, length, slope):
    x = seasonal(rng, 1, length, 4)[0, :, 0] + slope * np.arange(length)
    model = mts.Forecaster(horizon=9, season=4).fit([x])
    part, request = model.models_.parts[0], model._request(None, None, None, None)
    alone = VAR.forecast(part, request.histories, request.numbers, request.future).ravel()
    variances = part.equations.responses(request.numbers, np.ones(1), 9).ravel() ** 2
    variances = variances.cumsum() * part.covariances.item() * part.units.item() ** 2
    changes = x[4:] - x[:-4]
    drift, expected = changes.mean() if slope else 0, []
    for step in range(9):
        k = step // 4 + 1
        squared_error = (k * changes.var() + (k * (changes.mean() - drift)) ** 2) * max(1, length / 24)
        both = [alone[step], x[step % 4 - 4] + k * drift]
        expected.append(np.average(both, weights=[1 / variances[step], 1 / squared_error]))
    assert_allclose(model.predict().ravel(), expected, rtol=1e-10)


def test_seasons_are_found_where_there_are_some(rng):
    assert set(mts.Forecaster().fit(seasonal(rng, 10, 200)).seasons_) == {(12,)}
    t = np.arange(1700)
    load = np.sin(2 * np.pi * t / 24) + (t % 168 >= 120) + 0.3 * rng.standard_normal(1700)
    assert mts.Forecaster().fit([load]).seasons_ == [(24, 168)]
    assert mts.Forecaster(season=None).fit([load]).seasons_ == [()]
    assert mts.Forecaster(season=[30, 5]).fit([load]).seasons_ == [(5, 30)]
    for X in (random_walks(rng, 40, 100), autoregression(rng, 40, 100)):
        assert sum(map(bool, mts.Forecaster().fit(X).seasons_)) <= 2


@pytest.mark.parametrize(
    ("frequency", "length", "seasons"),
    [
        ("h", 600, (24, 168)),
        ("D", 60, (7,)),
        ("B", 60, (5,)),
        ("MS", 24, (12,)),
        ("QE", 12, (4,)),
        ("YS", 30, ()),
    ],
)
def test_dates_tell_the_seasons(rng, frequency, length, seasons):
    frame = pd.DataFrame(
        {"x": rng.standard_normal(length)}, pd.date_range("2001-03-01", periods=length, freq=frequency)
    )
    assert mts.Forecaster().fit([frame]).seasons_ == [seasons]


def test_a_year_of_days_is_whole_weeks(rng):
    frame = pd.DataFrame({"x": rng.standard_normal(800)}, pd.date_range("2001-03-01", periods=800))
    assert mts.Forecaster().fit([frame]).seasons_ == [(7, 364)]


def test_it_comes_near_the_true_model(rng):
    X = autoregression(rng, 100, 201)
    assert error(X, 1) < 1.06 * np.abs(X[:, -2] @ TRANSITION.T - X[:, -1]).mean()
    X = random_walks(rng, 100, 128)
    assert error(X, 8) < 1.08 * np.abs(X[:, -9:-8] + 0.3 * np.arange(1, 9)[:, None] - X[:, -8:]).mean()


def test_more_channels_than_rows(rng):
    X = mts.as_collection(rng.standard_normal((2, 44, 80)), layout="channels_last")
    assert error(X, 4) < 1.1 * np.abs(X[:, -4:]).mean()


@pytest.mark.parametrize("seed", range(8))
def test_it_is_never_explosive(seed):
    rng, t = np.random.default_rng(seed), np.arange(20 + 9 * seed)[:, None]
    noise = rng.standard_normal((len(t), 2))
    for x in (1.1**t + noise, noise.cumsum(0).cumsum(0), 1.05**t * np.sin(t * [1, np.pi / 2]) + 0.1 * noise):
        model = mts.Forecaster().fit([x])
        assert largest_root(model) < 1.0005
        assert np.abs(model.predict(horizon=2000)).max() < 2000**2 * np.abs(np.diff(x, axis=0)).max()


@pytest.mark.parametrize("settings", [{}, {"pooled": True}, {"regressor": Ridge()}], ids=str)
def test_units_and_constant_or_collinear_channels(rng, settings):
    X = seasonal(rng, 2, 100)
    X = np.concatenate([X, 1 - 2 * X[..., :1], np.full((2, 100, 1), 0.1)], axis=2)
    units, model = np.array([1e-90, 1e90, 3, 1]), mts.Forecaster(horizon=6, **settings)
    expected = model.fit(X).predict()
    assert_array_equal(expected[..., 3], 0.1)
    assert_allclose(expected[..., 2], 1 - 2 * expected[..., 0], atol=0.2)
    assert_allclose(model.fit((X + 100) * units).predict() / units - 100, expected, atol=1e-6)


def test_a_line_is_continued():
    assert_allclose(mts.Forecaster(horizon=3).fit([np.arange(10.0)]).predict().ravel(), [10, 11, 12], rtol=1e-6)


def test_neither_threads_nor_company_matter(rng):
    X = [*seasonal(rng, 3, 90), *random_walks(rng, 3, 90), *random_walks(rng, 1, 5)]
    together = mts.Forecaster(horizon=3, n_jobs=2).fit(X).predict()
    assert_array_equal(together, mts.Forecaster(horizon=3, n_jobs=1).fit(X).predict())
    assert_allclose(together, [mts.Forecaster(horizon=3).fit([x]).predict()[0] for x in X], rtol=1e-9)


def test_a_regressor_gets_seasonal_lags_and_can_follow_a_trend(rng):
    X = seasonal(rng, 4, 200) + 0.5 * np.arange(200)[:, None]
    tree = DecisionTreeRegressor(min_samples_leaf=3, random_state=0)
    assert mts.Forecaster(tree).fit(X).max_lag_ == 13
    assert error(X, 12, regressor=tree) < 0.5 * error(X, 12, regressor=tree, max_lag=13)


def test_pooling_helps_many_short_series_in_any_units(rng):
    X = autoregression(rng, 300, 13)
    units = 10 ** rng.uniform(-3, 3, (300, 1, 1))
    pooled = mts.Forecaster(pooled=True).fit((X[:, :-1] + 50) * units).predict() / units - 50
    assert np.abs(pooled - X[:, -1:]).mean() < 0.85 * error(X, 1)
    walks = random_walks(rng, 300, 13)  # which seem to return to the mean of all their rows
    assert error(walks, 3, pooled=True) < 1.03 * np.abs(walks[:, -4:-3] + [[0.3], [0.6], [0.9]] - walks[:, -3:]).mean()


def test_a_lone_jump_hardly_sets_the_coefficients(rng):
    X = rng.standard_normal((200, 60, 1))
    X[:, -1] = 100
    found = mts.Forecaster(horizon=6).fit(X).predict()
    assert np.mean(np.abs(found) > 100) < 0.05  # uncut, the jump is amplified about half the time
    assert_allclose(mts.Forecaster(horizon=50).fit([np.repeat([0.0, 1], 30)]).predict(), 1)
