import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError

import mlmts_c as mts
from mlmts_c._ensemble import members
from mlmts_c._ensemble.weighting import sharpness, softmax, stacking_weights

pytestmark = [pytest.mark.filterwarnings("error"), pytest.mark.usefixtures("small_ensemble")]


def shifted(rng, n, length=12):
    """Noise with a mean of ±0.25, and the exact probability of the second class."""
    y = rng.integers(2, size=n)
    X = rng.normal(size=(n, length, 1)) + 0.5 * y[:, None, None] - 0.25
    return X, y, 1 / (1 + np.exp(-0.5 * X.sum(axis=(1, 2))))


@pytest.fixture
def few_landmarks(monkeypatch):
    monkeypatch.setattr(members, "HELD_OUT", 300)
    monkeypatch.setattr(members, "TREE_SERIES", 400)
    monkeypatch.setattr(members.FeatureRidge, "most_landmarks", 60)
    monkeypatch.setattr(members.ElasticRidge, "most_landmarks", 40)


@pytest.mark.parametrize("n", [300, 1500], ids=["exact", "landmarks"])
def test_probabilities_and_estimates_are_near_the_truth_on_any_threads(n, few_landmarks, rng):
    (X, y, _), (new, labels, truth) = shifted(rng, n), shifted(rng, 500)
    model = mts.EnsembleClassifier(random_state=0, n_jobs=1).fit(X, y)
    found = model.predict_proba(new)
    assert np.abs(found[:, 1] - truth).mean() < 0.08
    assert model.estimated_accuracy_ == pytest.approx(model.score(new, labels), abs=0.08)
    assert model.weights_.keys() == model.member_accuracies_.keys()
    assert sum(model.weights_.values()) == pytest.approx(1)
    assert_array_equal(model.set_params(n_jobs=3).fit(X, y).predict_proba(new), found)


def test_regression_on_landmarks(few_landmarks, monkeypatch, rng):
    monkeypatch.setattr("mlmts_c._ensemble.forest.TREES_PER_FOLD", 24)  # the estimate rests on one fold's trees
    X = rng.normal(size=(700, 10, 2))
    y = 1e6 + X[:, :, 0].mean(axis=1) + X[:, :, 1].std(axis=1)
    model = mts.EnsembleRegressor(random_state=0).fit(X[:500], y[:500])
    assert 0.85 < model.score(X[500:], y[500:]) == pytest.approx(model.estimated_r2_, abs=0.06)


def test_memory_grows_with_the_series_alone(few_landmarks, rng):
    peaks = []
    for n in (2100, 6300):
        X, y, _ = shifted(rng, n, 4)
        tracemalloc.start()
        mts.EnsembleClassifier(random_state=0, n_jobs=1).fit(X, y)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 4200 * 40 * 8  # less than the narrowest row of kernel values for each series


def test_hundreds_of_channels_in_any_units_and_a_class_of_one(rng):
    y = np.r_[np.arange(20) % 2, 2]
    X = (rng.normal(size=(21, 8, 200)) + 2 * y[:, None, None]) * np.logspace(-20, 20, 200)
    X = mts.as_collection(X, layout="channels_last")
    model = mts.EnsembleClassifier(random_state=0).fit(X[4:], y[4:])
    assert_array_equal(model.predict(X), y)


def test_a_series_is_predicted_the_same_alone_and_among_others(rng):
    X = [rng.normal(size=(length, 2)) for length in rng.integers(3, 30, 24)]
    model = mts.EnsembleRegressor(random_state=0).fit(X[:20], [len(x) for x in X[:20]])
    assert_allclose([model.predict([x])[0] for x in X[20:]], model.predict(X[20:]), rtol=1e-9)


def test_a_series_in_another_unit_is_refused(rng):
    X, y, _ = shifted(rng, 10)
    with pytest.raises(mts.InputError, match=r"series 1 .*channel 0.*million"):
        mts.RocketClassifier(840).fit(X, y).predict([X[0], X[1] * 1e9])


def test_ctrl_c_stops_a_fit_and_leaves_no_model(rng, ctrl_c):
    X, y, _ = shifted(rng, 3000, 200)
    model = mts.EnsembleClassifier().fit(X[:6], y[:6])
    with ctrl_c():
        model.fit(X, y)
    with pytest.raises(NotFittedError):
        model.predict(X[:1])


def test_a_long_fit_shows_progress(monkeypatch, capsys, rng):
    monkeypatch.setattr("mlmts_c._utils.progress.watched", lambda: True)
    monkeypatch.setattr("mlmts_c._utils.progress.PROGRESS_DELAY", 0)
    mts.EnsembleClassifier().fit(*shifted(rng, 10)[:2])
    assert "fitting" in capsys.readouterr().err


def test_temperature_scaling_finds_the_true_factor(rng):
    scores = rng.normal(size=(5000, 3))
    classes = rng.multinomial(1, softmax(2.5 * scores)).astype(float)
    assert sharpness(scores, classes) == pytest.approx(2.5, rel=0.06)


def test_weights_share_among_equals_and_drop_a_bad_member(rng):
    errors = rng.normal(size=(3, 2000, 1)) * np.reshape([0.3, 0.3, 0.9], (3, 1, 1))
    assert_allclose(stacking_weights(errors), [0.5, 0.5, 0], atol=0.03)
