import csv
import errno
import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import squareform

import mlmts_c as mts
from mlmts_c.cli import main, output
from mlmts_c.io import csv_writer
from tests.archive import write_archive_file

NAMES = ["007", "=1+1", 'a,"b"', "-5", "e", "f", "g", "h"]
SAFE_NAMES = ["007", "'=1+1", *NAMES[2:]]


@pytest.fixture
def X(rng, tmp_path, monkeypatch):
    """Two groups of four series, saved as data.csv in the working folder."""
    monkeypatch.chdir(tmp_path)
    X = rng.normal(size=(8, 40, 2)) + np.repeat([0, 5], 4)[:, None, None]
    columns = {"id": np.repeat(NAMES, 40), "time": np.tile(range(40), 8), "label": np.repeat(["@low", "high"], 160)}
    pd.DataFrame(columns | {"u": X[..., 0].ravel(), "v": X[..., 1].ravel()}).to_csv("data.csv", index=False)
    return X


def table(path, sep=","):
    header, *rows = csv.reader(io.StringIO(Path(path).read_text()), delimiter=sep)
    return header, np.array(rows)


def is_picture(path):
    return Path(path).read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(("name", "sep"), [("d.csv", ","), ("d.TSV", "\t")])
def test_distances_keep_every_bit_and_names_stay_text(name, sep, X, run, monkeypatch):
    monkeypatch.setattr(csv_writer, "STRIP_CELLS", 24)
    out = run(f"distance --window 3 data.csv --metric dtw -o {name}")
    assert "8 series of length 40, 2 channels (u, v)" in out
    header, rows = table(name, sep)
    assert header == ["series", *SAFE_NAMES] and rows[:, 0].tolist() == SAFE_NAMES
    np.testing.assert_array_equal(rows[:, 1:].astype(float), squareform(mts.pdist(X, "dtw", window=3)))


def test_distances_in_float32(X, run):
    D = mts.pdist(X, dtype="float32")
    run("distance data.csv --dtype float32 -o d.npy --plot d.png")
    assert np.load("d.npy").dtype == np.float32
    np.testing.assert_array_equal(np.load("d.npy"), D)
    run("distance data.csv --dtype float32 -o d.csv")
    cells = table("d.csv", ",")[1][:, 1:]
    np.testing.assert_array_equal(cells.astype(np.float32), squareform(D))
    assert max(map(len, cells.ravel())) <= 10
    assert f" {D[0]:.4g} " in run("distance data.csv --dtype float32")


def test_distances_as_npy(X, run):
    run("distance data.csv -m minkowski -p p=3 -o d.npy --plot d.png")
    np.testing.assert_array_equal(np.load("d.npy"), mts.pdist(X, "minkowski", p=3))
    np.save("other.npy", X[:3])
    run("distance other.npy --to data.csv -o d.npy")
    np.testing.assert_array_equal(np.load("d.npy"), mts.cdist(X[:3], X))
    run("distance data.csv --square -o d.npy")
    np.testing.assert_array_equal(np.load("d.npy"), squareform(mts.pdist(X)))
    assert is_picture("d.png")


def test_an_asymmetric_metric_gives_both_triangles(X, run):
    run("distance data.csv --step-pattern asymmetric -o d.csv")
    np.testing.assert_array_equal(table("d.csv")[1][:, 1:].astype(float), mts.cdist(X, X, step_pattern="asymmetric"))


@pytest.mark.parametrize("ragged", [False, True])
def test_files_of_the_archive(ragged, shapes, tmp_path):
    X, kinds = shapes(ragged=ragged)
    path = write_archive_file(tmp_path / "Shapes_TRAIN.ts", X, kinds.astype(str))
    assert main(["distance", str(path), "--metric", "dtw", "-o", str(tmp_path / "out.csv")]) == 0
    expected = squareform(mts.pdist(X, "dtw"))
    np.testing.assert_array_equal(table(tmp_path / "out.csv")[1][:, 1:].astype(float), expected)


def test_a_cluster_of_workers(X, run):
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **options) as cluster:
        run(f"distance data.csv --scheduler {cluster.scheduler_address} -o d.npy")
        assert cluster.scheduler.transition_counter > 0
    np.testing.assert_array_equal(np.load("d.npy"), mts.pdist(X))


def test_features(X, run):
    run("features data.csv -m acf --max-lag 2 -o f.csv")
    header, rows = table("f.csv")
    assert header[:3] == ["series", "label", "acf_u_lag1"] and rows[0, 1] == "'@low"
    np.testing.assert_array_equal(rows[:, 2:].astype(float), mts.features(X, "acf", max_lag=2))


def test_the_demo(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    out = run("cluster SyntheticData1 --metric qcd -k 4 --plot demo.png")
    X, y = mts.load_dataset("SyntheticData1")
    assert "ARI: 1.0000" in out and f"Silhouette: {mts.silhouette_score(X, y, 'qcd'):.4f}" in out
    assert is_picture("demo.png")


@pytest.mark.parametrize("how", ["kmedoids", "kmeans --set n_init=2", "minibatch", "agglomerative"])
def test_clusters(how, X, run):
    assert "ARI: 1.0000" in run(f"cluster data.csv -k 2 --method {how} -o c.csv")
    header, rows = table("c.csv")
    assert header == ["series", "label", "cluster"] and len(set(rows[:4, 2])) == 1 and rows[0, 2] != rows[7, 2]


@pytest.mark.parametrize("how", ["kshape -k 2", "mc2pca -k 2", "vpca -k 2", "var_mixture -k 2", "dbscan --set eps=0.1"])
def test_the_other_clusterers(how, X, run):
    run(f"cluster data.csv --method {how} -o c.npy")
    assert np.load("c.npy").shape == (8,)


@pytest.mark.parametrize(
    ("how", "metric"),
    [
        ("kshape", "sbd"),
        ("mc2pca", "eros"),
        ("vpca", "swmd"),
        ("var_mixture", "var"),
        ("kshape -m euclidean", "euclidean"),
        ("kshape --window 40", "dtw"),
    ],
)
def test_a_method_is_scored_by_its_own_metric_unless_one_is_chosen(how, metric, X, run):
    out = run(f"cluster data.csv -k 2 --method {how} -o c.npy")
    assert f"Silhouette: {mts.silhouette_score(X, np.load('c.npy'), metric):.4f} ({metric})" in out


def test_series_that_the_methods_metric_refuses_are_scored_by_dtw(X, run):
    X[0, :, 1] = 1
    np.save("flat.npy", X)
    out = run("cluster flat.npy -k 2 --method var_mixture -o c.npy --plot c.png")
    assert f"Silhouette: {mts.silhouette_score(X, np.load('c.npy')):.4f} (dtw)" in out and is_picture("c.png")


def test_a_range_finds_the_number_of_processes(run):
    assert "Best: k = 4, by the silhouette (var)" in run("cluster SyntheticData1 -k 2:6 --method var_mixture")


def test_classification(X, run):
    assert "Accuracy: 1.0000 (8 of 8, by 4-fold" in run("classify data.csv -k 3")
    np.save("new.npy", X[[7, 0]] + 0.1)
    run("classify data.csv --test new.npy -o p.csv --plot p.png")
    assert table("p.csv")[1].tolist() == [["0", "high"], ["1", "'@low"]] and is_picture("p.png")


def test_a_dataset_is_classified_on_its_own_split(run, generated_motions):
    assert "Accuracy: 0.9000 (36 of 40, on the test series)" in run("classify BasicMotions -m euclidean")


def test_outliers(X, run):
    X[2] += 100
    np.save("data.npy", X)
    assert "1 outlier(s)" in run("outliers data.npy --share 0.1 -o o.csv --plot o.png")
    assert table("o.csv")[1][:, 2].tolist() == list("00100000") and is_picture("o.png")


def test_forecasts(X, run):
    out = run("forecast data.csv --horizon 3 --lags 2 --score -o f.csv --plot f.png")
    model = mts.Forecaster(max_lag=2, horizon=3).fit(X)
    header, rows = table("f.csv")
    assert header == ["series", "step", "time", "u", "v"] and rows[:4, 2].tolist() == ["40", "41", "42", "40"]
    assert f"scaled error: {model.backtest().mase.mean():.4g}" in out and is_picture("f.png")
    np.testing.assert_array_equal(rows[:, 3:].astype(float), model.predict().reshape(-1, 2))
    run("forecast data.csv --method ridge -o f.npy")
    assert np.load("f.npy").shape == (8, 1, 2)


def test_listings(run):
    assert set(mts.metrics()) <= {line.split(" ")[0] for line in run("metrics").splitlines()}
    assert "window" in run("metrics dtw")
    assert "BasicMotions" in run("datasets")


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("distance data.csv -m dwt2", 2, "did you mean 'dwt'"),
        ("distance data.csv --windw 3", 2, "did you mean '--window'"),
        ("distance data.csv --window -1", 1, "at least 0, not -1"),
        ("distance basicmotions", 1, "did you mean 'BasicMotions'"),
        ("distance data.csv --label none", 1, "--ignore label to leave it out"),
        ("distance data.csv -o data.csv", 2, "would overwrite the input"),
        ("distance data.csv -o link.csv", 2, "would overwrite the input"),
        ("classify SyntheticData1 --test data.csv -o ./data.csv", 2, "would overwrite the input"),
        ("distance . -o d.csv", 2, "in the input folder"),
        ("distance data.csv -o absent/d.csv", 2, "not a folder"),
        ("distance data.csv -o d.xlsx", 2, ".csv, .tsv, .npy"),
        ("distance data.csv --split test", 2, "for named datasets"),
        ("features data.csv -m dtw", 1, "has no features"),
        ("cluster data.csv", 2, "-k"),
        ("cluster data.csv -k 2 --set n_inti=3", 2, "did you mean 'n_init'"),
        ("classify data.csv --method f4 -m dtw", 2, "takes no metric"),
        ("classify data.csv --ignore label", 1, "no labels"),
        ("distances", 2, "invalid choice"),
    ],
)
def test_an_error_is_one_line_and_changes_nothing(line, status, message, X, run):
    Path("link.csv").symlink_to("data.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in run(line, status)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(("error", "status"), [(OSError(errno.ENOSPC, "No space left"), 1), (KeyboardInterrupt(), 130)])
def test_a_write_that_stops_leaves_the_old_file(error, status, X, run, monkeypatch):
    def fail(file, *_):
        file.write(b"half")
        raise error

    monkeypatch.setattr(output, "write_csv", fail)
    Path("d.csv").write_text("old")
    run("distance data.csv -o d.csv", status)
    assert Path("d.csv").read_text() == "old" and len(list(Path().iterdir())) == 2


def test_csv_on_standard_output_and_no_slow_import(X):
    command = [sys.executable, "-X", "importtime", "-m", "mlmts_c", "distance", Path("data.csv").resolve(), "-o", "-"]
    done = subprocess.run(command, capture_output=True, text=True, check=True, cwd=Path(mts.__file__).parents[1])
    assert done.stdout.startswith("series,007,") and done.stdout.count("\n") == 9
    loaded = {line.split()[-1] for line in done.stderr.splitlines() if line.startswith("import time")}
    assert not loaded & {"pandas", "sklearn", "matplotlib"}


def test_new_series_need_no_label_column(X, run):
    frame = pd.read_csv("data.csv", dtype=str).rename(columns={"label": "gait"})
    frame.to_csv("known.csv", index=False)
    frame.drop(columns="gait").to_csv("new.csv", index=False)
    run("classify known.csv --label gait --test new.csv -o out.csv")
    assert table("out.csv")[1][:, 1].tolist() == ["'@low"] * 4 + ["high"] * 4
    assert "gait" in run("classify new.csv --label gait --test known.csv", 1)
    assert "8 x 60" in run("distance known.csv --label gait --to SyntheticData1")


def test_labels_compare_by_value_whatever_their_type(X, run):
    frame = pd.read_csv("data.csv", dtype=str)
    frame.assign(label=np.repeat([1, 2], 160)).to_csv("whole.csv", index=False)
    frame.assign(label=np.repeat([1, 2.5], 160)).to_csv("halves.csv", index=False)
    assert "(4 of 8" in run("classify whole.csv --test halves.csv")
    assert "(4 of 8" in run("classify halves.csv --test whole.csv")
    assert "(8 of 8" in run("classify halves.csv")


def test_a_dataset_is_never_tested_on_its_training_series(X, run, monkeypatch):
    splits = []

    def load_dataset(name, split):
        splits.append(split)
        return mts.read("data.csv")

    monkeypatch.setattr("mlmts_c.datasets.loading.load_dataset", load_dataset)
    run("classify BasicMotions --test BasicMotions")
    assert splits == ["train", "test"]
