"""The table in docs/metrics.md: each metric's 1-NN accuracy and time on the real datasets."""

import time

import numpy as np
import pytest

import mlmts_c as mts

DATASETS = ["BasicMotions", "Epilepsy", "ERing", "Libras", "RacketSports", "AtrialFibrillation", "StandWalkJump"]


@pytest.fixture(scope="module")
def splits():
    return {name: [mts.load_dataset(name, split=split) for split in ("train", "test")] for name in DATASETS}


def scored(metric, train, test):
    seconds = []
    while len(seconds) < 2 or (len(seconds) < 5 and sum(seconds) < 0.2):
        start = time.perf_counter()
        try:
            nearest = mts.neighbors(test[0], train[0], metric, n_jobs=2)[1][:, 0]
        except ValueError:  # the series are too short or too regular for this metric
            return "refused"
        seconds.append(time.perf_counter() - start)
    milliseconds = 1e3 * min(seconds)
    return f"{np.mean(train[1][nearest] == test[1]):.2f} ({milliseconds:.{int(milliseconds < 10)}f})"


@pytest.mark.parametrize("metric", mts.metrics())
def test_accuracy(metric, splits, report):
    row = {name: scored(metric, *parts) for name, parts in splits.items()}
    assert set(row.values()) != {"refused"}
    report("Accuracy", {"Metric": f"`{metric}`"} | row)
