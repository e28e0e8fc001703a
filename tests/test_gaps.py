"""Whatever takes series either computes rightly with kept gaps, or refuses them and names the cure."""

import inspect
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import mlmts_c as mts
import mlmts_r_compat
from mlmts_c._utils.errors import InputError
from mlmts_c.cli import main
from tests.gapped import kept, with_gaps

from .test_every_estimator import LABELS, X, answer, model, name, y_for  # noqa: F401

# ruff: noqa: F811
pytestmark = pytest.mark.usefixtures("small_ensemble")

NAN = np.nan
METRICS = {"euclidean", "minkowski", "manhattan", "chebyshev", "dtw", "dtw_independent", "ddtw", "wdtw", "adtw"}
SCALERS = {"ZNormalizer", "ChannelScaler"}
ESTIMATORS = {"KNeighborsClassifier", "KNeighborsRegressor", "KMedoids", "KMeans", "MiniBatchKMeans", "DBSCAN"}
ESTIMATORS |= {"AgglomerativeClustering", "DistanceOutlierDetector", *SCALERS}
REFUSAL = r"series \d+ has the value NaN at time \d+, channel \d+, but .*; pass missing=\"interpolate\""


@pytest.fixture
def G(X, rng):
    return kept(with_gaps(X, rng, 0.07))


@pytest.mark.parametrize("metric", mts.metrics())
def test_every_metric(metric, X, G):
    X = X + np.arange(len(X))[:, None, None]  # with means that differ
    calls = [
        lambda: mts.pdist(G, metric),
        lambda: mts.cdist(G, X, metric),
        lambda: mts.cdist(X, G, metric),
        lambda: mts.neighbors(G, X, metric)[0],
        lambda: mts.FittedMetric(X, metric).cdist(G),
        lambda: mts.distance(G[0], G[1], metric, missing="keep"),
    ]
    assert mts.metrics()[metric].takes_gaps == (metric in METRICS)
    for call in calls:
        if metric in METRICS:
            assert np.isfinite(call()).all()
        else:
            with pytest.raises(InputError, match=REFUSAL):
                call()


@pytest.mark.parametrize("metric", sorted(METRICS))
def test_float32_leaves_series_with_gaps_to_float64(metric, X, G):
    mixed = kept([*X, *G])
    found = mts.cdist(mixed, mixed, metric, dtype="float32")
    assert_array_equal(found[len(X) :], mts.cdist(G, mixed, metric).astype(np.float32))
    assert_array_equal(found[: len(X), : len(X)], mts.cdist(X, X, metric, dtype="float32"))
    assert_array_equal(mts.neighbors(G, X, metric, dtype="float32")[0][:, 0], found[len(X) :, : len(X)].min(axis=1))


def test_every_estimator(name, model, X, G, tmp_path):
    if name == "DistanceOutlierDetector":
        model.set_params(metric="dtw")
    y = y_for(model)
    if name not in ESTIMATORS:
        with pytest.raises(InputError, match=REFUSAL):
            clone(model).fit(G, y)
        with pytest.raises(InputError, match=REFUSAL):
            answer(model.fit(X, y), G)
        return
    found = answer(model.fit(G, y), G)
    mts.save(model, tmp_path / "model.mlmts")
    for stored in pickle.loads(pickle.dumps(model)), mts.load(tmp_path / "model.mlmts"):
        assert_array_equal(answer(stored, G), found)
    if name in SCALERS:
        assert_array_equal(np.isnan(found), np.isnan(G.values))
    elif name == "DistanceOutlierDetector":
        assert_allclose(found, -mts.cdist(G, G).sum(axis=1) / (len(G) - 1))
    else:
        assert adjusted_rand_score(found, LABELS) == 1


def public_functions():
    for package in mts, mts.cycles, mts.plot, mlmts_r_compat:
        for label in package.__all__:
            if label[0].islower() and inspect.isfunction(function := getattr(package, label)):
                first, *others = [*inspect.signature(function).parameters.values(), None]
                needed = [p for p in others if p and p.default is p.empty and p.kind == p.POSITIONAL_OR_KEYWORD]
                if first and first.name in ("X", "recording") and not needed and label != "as_collection":
                    yield pytest.param(function, first.name, id=f"{package.__name__}.{label}")


@pytest.mark.parametrize(("function", "argument"), list(public_functions()))
def test_every_function_of_series_alone(function, argument, G):
    takers = mts.pdist, mts.prototype, mts.scan_clusters, mts.plot.collection
    cycles = mts.cycles
    if function in takers:
        function(G)
    elif function in (cycles.anomaly_scores, cycles.change_points, cycles.discords, cycles.motifs):
        pytest.skip("it takes the gaps of a recording, which its own tests cover")
    elif function is not mts.align_times:  # it has a `missing` of its own
        with pytest.raises(ValueError, match="NaN"):
            list(function(G if argument == "X" else G[:1]))  # a generator reads nothing until it is asked


def test_functions_that_cut_series_up_do_not_take_the_option(G):
    for call in (
        lambda: mts.cycles.windows(G[0], 8, missing="keep"),
        lambda: mts.cycles.windows(G, 8, missing="keep", return_series=True),
        lambda: mts.align_times(G, missing="keep"),
    ):
        with pytest.raises(ValueError, match=r"cannot keep gaps; pass missing=.interpolate"):
            call()


def test_functions_of_two_series(G):
    assert mts.distance(G[:1], G[1:2]) == mts.align(G[:1], G[1:2]).distance == mts.pdist(G)[0]
    assert f"{mts.pdist(G)[0]:.4g}" in mts.plot.alignment(G[0], G[1], missing="keep").get_title()
    for function in mts.soft_dtw, mts.soft_dtw_gradient, mts.cycles.search:
        with pytest.raises(ValueError, match="NaN"):
            function(G[:1], G[1:2])


def test_nan_is_a_gap_only_where_the_user_has_said_so(G):
    for given in G.to_array(), list(G), mts.Collection(G.values, G.offsets):
        with pytest.raises(InputError, match="has the value NaN"):
            mts.pdist(given)
    with pytest.raises(InputError, match=REFUSAL):
        mts.as_collection(G)
    assert not mts.as_collection(G, missing="interpolate").has_gaps and G.has_gaps
    assert all(part.has_gaps for part in (G[2:], G[[3, 1]], G[:, 1:], G[:, :, [1]], G.with_names(None, "ab")))


def test_keeping_drops_and_fills_nothing():
    array = np.array([[[NAN, NAN], [1, NAN], [NAN, NAN]], [[1, 2], [3, 4], [5, 6]]])
    X = kept(array)
    assert_array_equal(X.to_array(), array)
    assert repr(X).endswith("with gaps>") and X.n_filled == X.n_dropped == 0
    for bad, cause in ([NAN, NAN], "nothing but NaN"), ([NAN, np.inf], "value inf"), ([NAN, 1e200], "rescale"):
        with pytest.raises(ValueError, match=f"series 1 .*{cause}"):
            kept([[1, 2], bad])
    with pytest.raises(ValueError, match="rescale to above"):
        kept([[1e-200, NAN]])


PADDED = np.array([[1, NAN, 3, 4], [5, 6, NAN, NAN], [7, 9, 8, NAN]])


@pytest.mark.parametrize("form", ["array", "frame", "a_TRAIN.tsv", "a.npy", "a.ts", "columns.csv"])
def test_empty_steps_at_the_end_may_be_padding_or_gaps(form, tmp_path):
    path, options = tmp_path / form, {"series": "columns"} if form == "columns.csv" else {}
    if form == "a.npy":
        np.save(path, PADDED)
    elif form == "a.ts":
        path.write_text("@classLabel false\n@data\n1,?,3,4\n5,6,?,?\n7,9,8,?\n")
    elif form == "columns.csv":
        pd.DataFrame(PADDED.T, columns=list("abc")).to_csv(path, index_label="time")
    elif "." in form:
        np.savetxt(path, np.c_[[1, 1, 2], PADDED], delimiter="\t")

    def load(**more):
        if "." in form:
            return mts.read(path, missing="keep", **options, **more)[0]
        return mts.as_collection(PADDED if form == "array" else pd.DataFrame(PADDED), missing="keep", **more)

    with pytest.raises(InputError, match=r'series 1.* last 2 time step.*trailing="padding".*trailing="gaps"'):
        load()
    assert_array_equal(load(trailing="gaps").to_array()[:, :, 0], PADDED)
    assert_array_equal(load(trailing="padding").values.ravel(), [1, NAN, 3, 4, 5, 6, 7, 9, 8])
    assert load(trailing="padding").lengths.tolist() == [4, 2, 3]


def test_trailing_overrides_the_usual_reading():
    assert mts.as_collection(PADDED, missing="previous", trailing="gaps")[1].ravel().tolist() == [5, 6, 6, 6]
    assert mts.as_collection(list(PADDED), missing="keep").length == 4
    for given in list(PADDED), kept(PADDED):
        assert mts.as_collection(given, missing="keep", trailing="padding").lengths.tolist() == [4, 2, 3]


def test_absent_rows_of_a_table_become_gaps(tmp_path):
    frame = pd.DataFrame({"id": list("aaaaabbb"), "time": [0, 1, 2, 4, 5, 0, 1, 2], "x": [1, NAN, 3, 4, 5, 6, 7, NAN]})
    frame.to_csv(tmp_path / "long.csv", index=False)
    for found in mts.as_collection(frame, missing="keep"), mts.read(tmp_path / "long.csv", missing="keep")[0]:
        assert_array_equal(found.values.ravel(), [1, NAN, 3, NAN, 4, 5, 6, 7, NAN])
        assert found.has_gaps and found.times[0].tolist() == [0, 1, 2, 3, 4, 5]


@pytest.mark.parametrize("series", [[[1, NAN, 3], [4, 5, NAN]], [[1, NAN, 3], [4, NAN]]])
def test_a_ts_file_holds_gaps(series, tmp_path):
    mts.write_ts(tmp_path / "gaps.ts", kept(series))
    found, _ = mts.read(tmp_path / "gaps.ts", missing="keep")
    assert "@missing true" in (tmp_path / "gaps.ts").read_text() and found.lengths.tolist() == list(map(len, series))
    assert_array_equal(found.values.ravel(), np.concatenate(series))


def test_the_scalers_use_the_values_that_are_there(G):
    values = G.to_array()
    each = (values - np.nanmean(values, axis=1, keepdims=True)) / np.nanstd(values, axis=1, keepdims=True)
    together = (values - np.nanmean(values, axis=(0, 1))) / np.nanstd(values, axis=(0, 1))
    assert_allclose(mts.ZNormalizer().fit_transform(G), each, atol=1e-13)
    assert_allclose(mts.ChannelScaler().fit_transform(G), together, atol=1e-13)
    pipeline = make_pipeline(mts.ChannelScaler(), mts.KNeighborsClassifier())
    assert cross_val_score(pipeline, G, LABELS, cv=3).tolist() == [1, 1, 1]


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_a_centre_is_the_mean_of_the_values_that_are_there(metric, X, G):
    model = mts.KMeans(2, metric=metric, n_init=1, random_state=0).fit(G)
    assert_allclose(model.cluster_centers_, [np.nanmean(G.to_array()[k::2], axis=0) for k in (0, 1)], atol=1e-14)
    assert_allclose(mts.prototype(G[::2], "mean"), model.cluster_centers_[0], atol=1e-14)
    assert_array_equal(model.fit(X).transform(G), mts.cdist(G, model.cluster_centers_, metric))


def test_averages_where_a_series_or_all_of_them_lack_a_channel(X):
    X[::3, :, 1] = NAN
    model = mts.KMeans(2, n_init=3, random_state=0).fit(kept(X))
    assert adjusted_rand_score(model.labels_, LABELS) == 1 and np.isfinite(model.cluster_centers_).all()
    for call in mts.KMeans(2).fit, mts.ChannelScaler().fit, mts.prototype, lambda X: mts.prototype(X, "mean"):
        with pytest.raises(ValueError, match=r"no series has a value .*channel 1"):
            call(kept(X[::3]))


def test_the_command(G, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mts.write_ts("gaps.ts", G, LABELS)
    assert not main(["distance", "gaps.ts", "--missing", "keep", "--scale", "-m", "dtw", "-o", "D.npy"])
    assert f"{np.isnan(G.values).sum()} missing value(s) kept" in capsys.readouterr().out
    assert_allclose(np.load("D.npy"), mts.pdist(mts.ChannelScaler().fit_transform(G)))
    assert main(["distance", "gaps.ts", "--missing", "keep", "-m", "qcd"])
    assert "metric 'qcd' needs every value" in (error := capsys.readouterr().err) and "--missing interpolate" in error


@pytest.mark.parametrize("function", [mts.distance, mts.align])
def test_a_pair_with_nan_is_told_of_keeping_it_if_its_metric_can(function):
    x, y = np.array([1, np.nan, 3, 4]), np.array([1.0, 2, 3, 5])
    single = {"dtype": "float32"}
    for params, can in ({}, True), (single, True), ({"metric": "erp"}, False), (single | {"cost": "canberra"}, False):
        with pytest.raises(mts.InputError, match="NaN") as raised:
            function(x, y, **params)
        assert ('missing="keep"' in str(raised.value)) == can


def test_permutation_importance_takes_gaps_if_the_model_does(rng):
    X, y = rng.normal(size=(20, 12, 2)), np.arange(20) % 2
    X[:, :, 1] += 9 * y[:, None]
    gapped = X.copy()
    gapped[::3, 4] = np.nan
    gapped = mts.as_collection(gapped, missing="keep")
    table = mts.permutation_importance(mts.KNeighborsClassifier(3).fit(X, y), gapped, y, random_state=0)
    assert table["importance"][0] == 0 and table["importance"][1] > 0.2
    with pytest.raises(mts.InputError, match="needs every value"):
        mts.permutation_importance(mts.KNeighborsClassifier(metric="erp").fit(X, y), gapped, y)
