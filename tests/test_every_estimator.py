"""What every estimator owes its user, whatever the input: the right value or a clear error."""

import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, clone, is_classifier, is_clusterer, is_outlier_detector, is_regressor
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline

import mlmts_c as mts

pytestmark = pytest.mark.usefixtures("small_ensemble")

SETTINGS = {
    "KNeighborsClassifier": {},
    "KNeighborsRegressor": {"n_neighbors": 1},
    "EnsembleClassifier": {},
    "EnsembleRegressor": {},
    "RocketClassifier": {"n_features": 840},
    "RocketRegressor": {"n_features": 840},
    "F4Classifier": {"n_estimators": 10},
    "FeatureTransformer": {},
    "MiniRocket": {"n_features": 840},
    "MultiRocket": {"n_features": 2016},
    "ZNormalizer": {},
    "ChannelScaler": {},
    "Resampler": {},
    "QCDOutlierDetector": {},
    "DistanceOutlierDetector": {},
    "KMedoids": {"n_clusters": 2},
    "KMeans": {"n_clusters": 2, "n_init": 2},
    "MiniBatchKMeans": {"n_clusters": 2},
    "KShape": {"n_clusters": 2, "n_init": 2},
    "AgglomerativeClustering": {},
    "DBSCAN": {},
    "Mc2PCA": {"n_clusters": 2, "n_init": 2},
    "VPCAFuzzyCMeans": {"n_clusters": 2, "n_init": 2},
    "VARMixture": {"n_clusters": 2, "n_init": 2},
    "Forecaster": {"horizon": 2},
}
NEED_EQUAL_LENGTHS = {"F4Classifier", "QCDOutlierDetector", "VPCAFuzzyCMeans"}
SCALES_WITH_THE_DATA = {"Resampler", "DistanceOutlierDetector", "Forecaster"}
MOVES_WITH_THE_DATA = {"Resampler", "Forecaster"}
N, LENGTH = 12, 32
LABELS = np.array(["walk", "=run"] * (N // 2))


@pytest.fixture(params=SETTINGS)
def name(request):
    return request.param


@pytest.fixture
def model(name):
    model = getattr(mts, name)(**SETTINGS[name])
    return model.set_params(random_state=0) if "random_state" in model.get_params() else model


@pytest.fixture
def X(rng):
    """Two kinds of series that differ in shape, in speed and in how their channels go together."""
    t = np.arange(LENGTH)[:, None]
    kinds = [np.sin(t / 4) * [1, 1], np.sin(t * 1.3) * [2, -2]]
    values = np.array(kinds * (N // 2)) + rng.normal(0, 0.1, (N, LENGTH, 2))
    return np.round(values * 2**20) / 2**20  # so that adding an offset loses nothing


def y_for(model):
    return np.where(LABELS == "walk", 1.0, 3.5) if is_regressor(model) else LABELS


def answer(fitted, X):
    """The main result of a fitted estimator."""
    if is_outlier_detector(fitted):
        return fitted.score_samples(X)
    if hasattr(fitted, "predict"):
        return fitted.predict(X)
    if is_clusterer(fitted):
        return fitted.labels_
    result = fitted.transform(X)
    return result.values if isinstance(result, mts.Collection) else np.reshape(result, (-1, result.shape[-1]))


def outcome(model, X):
    return answer(clone(model).fit(X, y_for(model)[: len(X)]), X)


def assert_same(found, expected, tolerance):
    if expected.dtype.kind == "f":
        np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance * np.abs(expected).max())
    else:
        np.testing.assert_array_equal(found, expected)


def test_no_estimator_is_left_out():
    classes = {name: getattr(mts, name) for name in mts.__all__ if name[0].isupper()}
    assert {name for name, item in classes.items() if issubclass(item, BaseEstimator)} == SETTINGS.keys()


@pytest.mark.parametrize("scale", [1e-100, 1e100])
def test_extreme_scales(name, model, X, scale):
    expected = outcome(model, X)
    assert_same(outcome(model, X * scale), expected * scale if name in SCALES_WITH_THE_DATA else expected, 1e-10)


def test_a_large_offset_costs_only_the_digits_it_must(name, model, X):
    offset = 2.0**30  # leaves 7 digits of a result that moves with it
    found = outcome(model, X + offset)
    assert_same(found - offset if name in MOVES_WITH_THE_DATA else found, outcome(model, X), 1e-6)


AWKWARD = {
    "zeros": np.zeros_like,
    "constant series": lambda X: np.repeat(X[:, :1], LENGTH, axis=1),
    "one constant series": lambda X: [*X[1:], np.ones_like(X[0])],
    "a constant channel": lambda X: X * [1, 0] + 5,
    "equal channels": lambda X: X[:, :, [0, 0]],
    "channels in far-apart units": lambda X: X * [1e-50, 1e50],
    "one series many times": lambda X: X[[0] * N],
    "two series many times": lambda X: X[[0, 1] * (N // 2)],
    "one channel": lambda X: X[:, :, 0],
    "one series": lambda X: X[:1],
    "two series": lambda X: X[:2],
    "one short series": lambda X: [*X[1:], X[0, :1]],
    "length 1": lambda X: mts.as_collection(X[:, :1], layout="channels_last"),
    **{f"length {length}": lambda X, length=length: X[:, :length] for length in (2, 3, 5)},
}
WAVELETS = {"F4Classifier": "metric 'modwt' needs at least"}
REGRESSION = {"Forecaster": "choosing a model needs at least 2"}
SPECTRA = {"QCDOutlierDetector": "metric 'qcd' needs at least 3"}
LAGS = {"FeatureTransformer": "metric 'cor' needs at least 2", "VARMixture": "order=1 needs at least 2"}
# The only refusals that pass: for each case, the estimators that cannot take it, and why.
REFUSALS = {
    "one channel": {"Mc2PCA": "directions in which the channels vary, so it needs at least two"},
    "one series": {
        **{name: "n_clusters=2 needs at least 2 series" for name in SETTINGS if "n_clusters" in SETTINGS[name]},
        "AgglomerativeClustering": "n_clusters=2 needs at least 2 series",
        **dict.fromkeys(["QCDOutlierDetector", "DistanceOutlierDetector"], "needs at least 2 series to compare"),
    },
    "one short series": dict.fromkeys(NEED_EQUAL_LENGTHS, "series of equal length") | WAVELETS | REGRESSION | LAGS,
    "length 1": WAVELETS | REGRESSION | SPECTRA | LAGS | {"KShape": "metric 'sbd' needs at least 2"},
    "length 2": WAVELETS | SPECTRA,
    "length 3": WAVELETS,
}


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_input_gives_a_finite_result_or_the_named_refusal(name, model, X, case):
    X = AWKWARD[case](X)
    if reason := REFUSALS.get(case, {}).get(name):
        with pytest.raises(ValueError, match=reason):
            answer(model.fit(X, y_for(model)[: len(X)]), X)
        return
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", ConvergenceWarning)
        if case == "channels in far-apart units":
            warnings.simplefilter("ignore", mts.InputWarning)
        fitted = model.fit(X, y_for(model)[: len(X)])
        found = answer(fitted, X)
    learnt = [value for key, value in vars(fitted).items() if key.endswith("_")]
    for value in (found, *learnt):
        if isinstance(value, float) or (isinstance(value, np.ndarray) and value.dtype.kind == "f"):
            assert np.isfinite(value).all()


def test_unequal_lengths(name, model, X):
    ragged = [x[: LENGTH - i % 3] for i, x in enumerate(X)]
    if name in NEED_EQUAL_LENGTHS:
        with pytest.raises(ValueError, match=r"length 32 .* length 31.*Resampler"):
            outcome(model, ragged)
        return
    padded = np.where(np.arange(LENGTH)[:, None] < np.reshape(list(map(len, ragged)), (N, 1, 1)), X, np.nan)
    assert_same(outcome(model, padded), outcome(model, ragged), 0)


def test_the_two_kinds_are_told_apart(model, X):
    if is_classifier(model):
        assert model.fit(X[:8], list(LABELS[:8])).predict(X[8:]).tolist() == LABELS[8:].tolist()
    elif is_regressor(model):
        assert model.fit(X[:8], y_for(model)[:8]).score(X[8:], y_for(model)[8:]) > 0.9
    elif is_clusterer(model):
        labels = model.fit_predict(X)
        assert adjusted_rand_score(LABELS[labels >= 0], labels[labels >= 0]) == 1
        np.testing.assert_array_equal(answer(model, X), labels)
    elif is_outlier_detector(model):
        assert model.fit(X[[0, 2, 4, 6, 8, 10, 1]]).scores_.argmin() == 6


def test_every_form_of_input_gives_the_same_bits(model, X):
    index = pd.MultiIndex.from_product([range(N), range(LENGTH)])
    forms = [list(X), X.tolist(), dict(enumerate(X)), mts.as_collection(X), np.asfortranarray(X), X.astype(np.float32)]
    expected = outcome(model, X)
    for form in [*forms, pd.DataFrame(X.reshape(-1, 2), index, ["x", "y"])]:
        assert_same(answer(clone(model).fit(form, y_for(model)), form), expected, 0)


def test_a_fit_outlives_its_input_a_pickle_and_an_earlier_fit(model, X):
    new, expected = X[::-1] * 1.5, answer(clone(model).fit(X, y_for(model)), X[::-1] * 1.5)
    given, labels, settings = X.copy(), y_for(model).copy(), model.get_params()
    model.fit(X[:6, :20, [0, 1, 1]] ** [1, 1, 2], y_for(model)[:6]).fit(given, labels)
    assert (given == X).all() and model.get_params() == settings
    given[:], labels[:] = np.nan, 0
    assert_same(answer(model, new), expected, 0)
    assert_same(answer(pickle.loads(pickle.dumps(model)), new), expected, 0)


def test_new_series_are_checked(model, X):
    if not any(hasattr(model, method) for method in ("predict", "transform")):
        return
    with pytest.raises(NotFittedError):
        answer(model, X)
    model.fit(X, y_for(model))
    with pytest.raises(ValueError, match=r"series 0 has 1 channel.*2"):
        answer(model, X[:, :, :1])
    X[3, 4, 1] = np.inf
    with pytest.raises(ValueError, match=r"series 3 .* time 4, channel 1"):
        answer(model, X)


def test_named_channels_are_matched_by_name(model, X):
    named = mts.Collection(X.reshape(-1, 2), np.arange(N + 1) * LENGTH, None, ["x", "y"])
    model.fit(named, y_for(model))
    assert_same(answer(model, named.with_channel_order(("y", "x"))), answer(model, named), 0)


@pytest.mark.parametrize("form", [list, mts.as_collection])
def test_pipelines_searches_and_cross_validation(model, X, form):
    def score(fitted, X, y):
        return float(np.sum(answer(fitted[-1], fitted[0].transform(X)) == y if is_classifier(model) else len(X)))

    ragged, folds = form([x[: LENGTH - i % 3] for i, x in enumerate(X)]), KFold(2)
    pipeline = make_pipeline(mts.Resampler(), model)
    scores = cross_val_score(pipeline, ragged, y_for(model), scoring=score, cv=folds, error_score="raise")
    assert scores.tolist() == [N / 2, N / 2]
    step = pipeline.steps[0][0]
    search = GridSearchCV(pipeline, {f"{step}__length": [LENGTH]}, scoring=score, cv=folds, error_score="raise")
    resampled = mts.Resampler().fit_transform(ragged)
    assert_same(answer(search.fit(ragged, y_for(model)).best_estimator_[-1], resampled), outcome(model, resampled), 0)


def test_several_python_threads_at_once(model, X):
    inputs = [X, X[::-1], X[:8], X[:, :24]]
    shared = clone(model).fit(X, y_for(model))
    jobs = [lambda Z=Z: outcome(model, Z) for Z in inputs] + [lambda Z=Z: answer(shared, Z * 2) for Z in inputs[:3]]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda job: job(), jobs))
    for result, job in zip(found, jobs, strict=True):
        assert_same(result, job(), 0)


def test_a_distance_matrix_is_never_taken_for_series(model, X):
    for D in (mts.pdist(X), mts.cdist(X, X)):
        with pytest.raises(ValueError, match='metric="precomputed"'):
            model.fit(D, y_for(model))


@pytest.mark.parametrize(
    "model",
    [
        mts.KNeighborsClassifier(3),
        mts.KNeighborsRegressor(3, weights="distance"),
        mts.DistanceOutlierDetector(),
        mts.DistanceOutlierDetector(n_neighbors=2),
        mts.KMedoids(3),
        mts.AgglomerativeClustering(3),
        mts.DBSCAN(),
    ],
    ids=repr,
)
def test_precomputed_distances_give_the_same_result(model, X):
    new = np.concatenate([X[:3], X[:4] * 1.5])
    expected = answer(clone(model).fit(X, y_for(model)), new)
    for D in (mts.pdist(X), mts.cdist(X, X)):
        given = clone(model).set_params(metric="precomputed").fit(D, y_for(model))
        assert_same(answer(given, mts.cdist(new, X)), expected, 1e-14)


@pytest.mark.parametrize("model", [mts.FeatureTransformer(), mts.KMedoids(1)], ids=repr)
@pytest.mark.parametrize("names", [["b", "a"], None])
def test_pandas_output_has_a_row_for_each_series(model, X, names):
    table = pd.DataFrame({"time": range(LENGTH), "x": X[0, :, 0]})
    table = pd.concat([table.assign(id=name) for name in names]) if names else table
    assert clone(model).set_output(transform="pandas").fit_transform(table).index.tolist() == (names or [0])


USES_OF_LABELS = [
    lambda X, y: mts.KNeighborsClassifier().fit(X, y),
    lambda X, y: mts.F4Classifier(n_estimators=3).fit(X, y),
    lambda X, y: mts.silhouette_score(X, y),
    lambda X, y: mts.scan_clusters(X, 2, ("dtw", {"window": 1}), y=y),
]


@pytest.mark.parametrize("use", USES_OF_LABELS)
def test_labels_that_are_missing_are_refused(use, X):
    for y in ([*LABELS[:-1].tolist(), np.nan], [*[0, 1] * (N // 2 - 1), 0, np.nan]):
        with pytest.raises(ValueError, match="NaN, for series 11"):
            use(X, y)


def test_one_entry_of_metric_params_can_be_set(model):
    if "metric_params" not in model.get_params():
        with pytest.raises(ValueError, match="Invalid parameter 'metric_params'"):
            model.set_params(metric_params__window=1)
        return
    shared = {"cost": "euclidean"}
    assert model.set_params(metric_params__window=1).metric_params == {"window": 1}
    model.set_params(metric_params__window=2, metric_params=shared)
    assert clone(model).metric_params == {"cost": "euclidean", "window": 2} and shared == {"cost": "euclidean"}


def test_a_grid_search_over_a_metric_parameter():
    peaks = [np.eye(12)[at] * sign for sign in (1, 2) for at in (2, 8, 2, 8)]
    y, folds = np.repeat([0, 1], 4), [([0, 5], [1, 4])]
    for model, name in (
        (mts.KNeighborsClassifier(), ""),
        (make_pipeline(mts.KNeighborsClassifier()), "kneighborsclassifier__"),
    ):
        search = GridSearchCV(model, {f"{name}metric_params__window": [0, 8]}, cv=folds, error_score="raise")
        assert search.fit(peaks, y).cv_results_["mean_test_score"].tolist() == [0, 1]


def test_cross_validation_never_cuts_a_long_table(model, X):
    table = pd.DataFrame({"id": np.repeat(range(N), LENGTH), "time": np.tile(range(LENGTH), N), "x": X[..., 0].ravel()})
    search = GridSearchCV(model, {}, scoring=lambda *_: 0, cv=KFold(5))
    with pytest.raises(ValueError, match=r"rows are time steps.*as_collection\(table\)"):
        search.fit(table, np.repeat(LABELS, LENGTH))
