"""regress, --save, predict and a range of clusters."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, cross_val_predict

import mlmts_c as mts
from mlmts_c.cli.parser import CLASSIFIERS, SERIES_REGRESSORS
from mlmts_c.measures.dtw import DTW
from tests.cli.test_commands import is_picture

GROUPS = np.arange(15) % 3


@pytest.fixture(autouse=True)
def files(rng, tmp_path, monkeypatch):
    """Three kinds of series with a class and a target each. new.csv has neither, and swaps the channels."""
    monkeypatch.chdir(tmp_path)
    for name in ("train", "test"):
        waves = np.sin(np.arange(32)[:, None] * (GROUPS[:, None, None] + 1) / 5)
        X = (waves + rng.normal(0, 0.1, (15, 32, 2))) * [1, 9]
        each = {"id": [f"=s{i}" for i in range(15)], "kind": np.array(["@a", "b", "c"])[GROUPS]}
        each["life"] = 10 * GROUPS + rng.random(15)
        table = pd.DataFrame({key: np.repeat(column, 32) for key, column in each.items()})
        table = table.assign(time=np.tile(range(32), 15), u=X[..., 0].ravel(), v=X[..., 1].ravel())
        table.to_csv(f"{name}.csv", index=False)
    table[["id", "time", "v", "u"]].to_csv("new.csv", index=False)


def result(path):
    return pd.read_csv(path)


def test_regress_cross_validates(run):
    out = run("regress train.csv --label life --ignore kind -k 2 -o p.csv --plot p.png --save m.mlmts")
    X, y = mts.read("train.csv", label="life", ignore="kind")
    expected = cross_val_predict(mts.KNeighborsRegressor(2), X, y, cv=KFold(5, shuffle=True, random_state=0))
    assert_allclose(result("p.csv")[["target", "predicted"]], np.c_[y, expected], 1e-14)
    assert f"R2: {r2_score(y, expected):.4f}" in out and f"{np.sqrt(np.mean((y - expected) ** 2)):.4g} (15" in out
    assert is_picture("p.png")
    assert_array_equal(mts.load("m.mlmts").targets_, y)


TASKS = {"classify": "--label kind --ignore life", "regress": "--label life --ignore kind"}


@pytest.mark.parametrize(
    ("command", "options"),
    [
        *[(command, "--scale --normalize --resample 20") for command in TASKS],
        ("regress", "--scale --set weights=distance"),
        *[("classify", f"--method {method}") for method in CLASSIFIERS if method != "f4"],
        *[("regress", f"--method {method}") for method in SERIES_REGRESSORS],
    ],
)
def test_predict_repeats_the_test_of_the_command_that_saved_the_model(command, options, run):
    run(f"{command} train.csv {TASKS[command]} {options} --test test.csv -o tested.csv --save m.mlmts")
    assert "on these series" in run("predict m.mlmts test.csv -o same.csv")
    assert Path("same.csv").read_text() == Path("tested.csv").read_text()
    run("predict m.mlmts new.csv -o new_result.csv")
    assert result("new_result.csv").equals(result("tested.csv")[["series", "predicted"]])
    assert result("new_result.csv").series[0] == "'=s0"
    if command == "classify":
        assert result("new_result.csv").predicted.tolist() == ["'@a", "b", "c"] * 5


@pytest.mark.parametrize("command", ["cluster -k 3", "cluster -k 3 --method kmeans", "outliers --share 0.2"])
def test_a_saved_clustering_or_detector_gives_its_own_series_their_results(command, run):
    run(f"{command} train.csv --ignore kind,life --scale --resample 20 -o fitted.csv --save m.mlmts")
    run("predict m.mlmts train.csv -o again.csv --plot p.png")
    assert Path("again.csv").read_text() == Path("fitted.csv").read_text() and is_picture("p.png")


@pytest.mark.parametrize("how", ["-k 3", "-k 2:4", "-k 3 --method agglomerative", "--method dbscan"])
def test_one_matrix_serves_the_clusters_their_silhouette_and_their_map(how, run, monkeypatch):
    shapes, compare = [], DTW.compare
    monkeypatch.setattr(DTW, "compare", lambda *args: (shapes.append(args[3].shape), compare(*args)))
    out = run(f"cluster train.csv --label kind --ignore life {how} -o c.npy --plot c.png")
    assert shapes == [(15, 15)] and is_picture("c.png")
    X, labels = mts.read("train.csv", ignore=["kind", "life"])[0], np.load("c.npy")
    assert f"Silhouette: {mts.silhouette_score(X[labels >= 0], labels[labels >= 0]):.4f} (dtw)" in out


def test_very_many_series_are_scored_on_a_sample(run, monkeypatch):
    monkeypatch.setattr("mlmts_c.cli.scanning.SCORED_SERIES", 12)
    out = run("cluster train.csv --label kind --ignore life -k 2:4 --plot c.png")
    assert "Best: k = 3" in out and "ARI: 1.0000" in out and out.count("on a sample of 12 series") == 2


def test_a_model_from_python_with_several_targets(run):
    X, _ = mts.read("new.csv")
    y = pd.DataFrame({"=a": np.arange(15.0), "b": -np.arange(15.0)})
    mts.save(mts.KNeighborsRegressor(1).fit(X, y), "m.mlmts")
    run("predict m.mlmts new.csv -o p.csv")
    assert_allclose(result("p.csv")[["predicted =a", "predicted b"]], y)


def test_a_label_by_position_is_not_guessed_for_new_series(run):
    np.savetxt("rows.csv", np.c_[GROUPS, np.arange(90).reshape(15, 6) / 7], delimiter=",")
    run("classify rows.csv --series rows --label 0 --save m.mlmts")
    assert "--label 0 if these series have it too, or pass --label none" in run("predict m.mlmts rows.csv", 2)
    assert "Accuracy: 1.0000" in run("predict m.mlmts rows.csv --label 0")


@pytest.mark.parametrize("method", ["kmedoids", "agglomerative", "kmeans"])
def test_a_range_of_clusters(method, run):
    out = run(f"cluster train.csv --label kind --ignore life -k 2:4 --method {method} -o c.npy")
    assert "Best: k = 3" in out and "ARI: 1.0000" in out
    X = mts.read("train.csv", ignore=["kind", "life"])[0]
    [row] = [line.split() for line in out.splitlines() if line.startswith("3 ")]
    assert row == ["3", f"{mts.silhouette_score(X, GROUPS):.4g}", "5", "1"]
    assert_array_equal(mts.matched_confusion(GROUPS, np.load("c.npy")), 5 * np.eye(3))


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("regress train.csv --label kind --ignore life", 1, "'@a', which is not a finite number; pass --label"),
        ("regress new.csv", 1, "no targets to learn from"),
        ("classify train.csv --save train.csv", 2, "would overwrite the input"),
        ("classify train.csv --save other.csv", 2, "ends in .mlmts"),
        ("classify . --save m.mlmts", 2, "in the input folder"),
        ("predict test.csv new.csv -o test.csv", 2, "would overwrite the input"),
        ("predict test.csv new.csv", 1, "not a saved model"),
        ("predict m.mlmts new.csv --scale", 2, "unrecognized"),
        ("predict m.mlmts new.csv", 1, "holds a FittedMetric"),
        ("cluster new.csv -k 8:2", 2, "such as 2:8"),
        ("cluster new.csv -k 2:15", 1, "from 2 to 14"),
        ("cluster new.csv -k 2:4 --method dbscan", 2, "does not apply"),
        ("cluster new.csv -k 2 --method agglomerative --save c.mlmts", 2, "cannot assign new series"),
    ],
)
def test_refusals(line, status, message, run):
    mts.save(mts.FittedMetric([[0, 1]]), "m.mlmts")
    assert message in run(line, status)
