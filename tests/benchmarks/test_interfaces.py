"""The same jobs through each interface, on a collection and on one that is ten times as large."""

import subprocess
import sys

import numpy as np
import pytest
from scipy.signal import lfilter

import mlmts_c as mts
import mlmts_r_compat as rc
from tests.benchmarks.conftest import peer_time
from validation.tables import duration

AS_IN_R = {"cost": "euclidean", "step_pattern": "symmetric2"}
DTW = " ".join(f"-p {name}={value}" for name, value in AS_IN_R.items())


def halves(X, y):
    return X[::2], y[::2], X[1::2]


def native_nearest(X, y):
    train, labels, test = halves(X, y)
    return mts.KNeighborsClassifier(metric_params=AS_IN_R).fit(train, labels).predict(test)


# The call in mlmts_c, the call by R's name, and the command.
JOBS = {
    "All pairs by DTW": (
        lambda X, y: mts.pdist(X, "dtw", **AS_IN_R),
        lambda X, y: rc.dis_dtw_2(X),
        f"distance all.ts {DTW} -o out.npy",
    ),
    "All pairs by QCD": (
        lambda X, y: mts.pdist(X, "qcd"),
        lambda X, y: rc.dis_qcd(X),
        "distance all.ts -m qcd -o out.npy",
    ),
    "1-NN by DTW, half against half": (
        native_nearest,
        lambda X, y: rc.knn_classifier(X, y, np.arange(1, len(X), 2), "dis_dtw_2", k=1),
        f"classify train.ts --test test.ts {DTW} -o out.csv",
    ),
    "Mc2PCA, 3 clusters": (
        lambda X, y: mts.Mc2PCA(3).fit(X),
        lambda X, y: rc.mc2pca_clustering(X, k=3),
        "cluster all.ts --method mc2pca -k 3 -o out.csv",
    ),
    "Outliers by QCD depth": (
        lambda X, y: mts.QCDOutlierDetector().fit(X),
        lambda X, y: rc.outlier_detection(X),
        "outliers all.ts --method qcd -o out.csv",
    ),
    "Forecasts of 10 steps from 3 lags": (
        lambda X, y: mts.Forecaster(max_lag=3).fit(X).predict(horizon=10),
        lambda X, y: rc.mts_forecasting(X, max_lag=3, h=10),
        "forecast all.ts --lags 3 --horizon 10 -o out.csv",
    ),
}


@pytest.fixture(scope="module", params=[180, 1800])
def collection(request, tmp_path_factory):
    folder, y = tmp_path_factory.mktemp("interfaces"), np.arange(request.param) % 3
    noise = np.random.default_rng(0).normal(size=(len(y), 90, 4))
    X = np.array([lfilter([1], [1, -0.2 - 0.3 * label], x, axis=0) for x, label in zip(noise, y, strict=True)])
    train, labels, test = halves(X, y)
    mts.write_ts(folder / "all.ts", X)
    mts.write_ts(folder / "train.ts", train, labels)
    mts.write_ts(folder / "test.ts", test)
    return X, y, folder


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("job", JOBS)
def test_interfaces(collection, job, report):
    (X, y, folder), (native, by_r_name, command) = collection, JOBS[job]
    series = list(X)

    def run():
        for old in folder.glob("out.*"):
            old.unlink()
        subprocess.run([sys.executable, "-m", "mlmts_c", *command.split()], cwd=folder, check=True, capture_output=True)

    calls = {"`mlmts_c`": lambda: native(X, y), "R's names": lambda: by_r_name(series, y), "Command": run}
    row = {name: duration(peer_time(call)) for name, call in calls.items()}
    report("Interfaces", {"Job": job, "Series": f"{len(X):,}", **row})
