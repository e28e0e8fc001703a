"""Anomaly scores on labelled recordings, beside stumpy's. docs/motifs.md states the protocol.

MLMTS_NAB and MLMTS_SKAB name clones of github.com/numenta/NAB and github.com/waico/SKAB.
"""

import json
import os
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from mlmts_c import cycles
from mlmts_c._utils.errors import InputWarning
from mlmts_c.cycles.subsequences import runs_of

OURS = {
    "mlmts, defaults": {},
    "mlmts, `neighbor=3`": {"neighbor": 3},
    'mlmts, `normalize="windows"`': {"normalize": "windows"},
}


def nab(root):
    for name, events in json.loads((root / "labels/combined_windows.json").read_text()).items():
        if events:
            table = pd.read_csv(root / "data" / name, parse_dates=["timestamp"])
            yield (
                table[["value"]].to_numpy(float),
                np.any([table.timestamp.between(*event) for event in events], axis=0),
            )


def skab(root):
    for path in sorted(root.glob("data/*/*.csv")):
        if "anomaly" in (table := pd.read_csv(path, sep=";")):
            yield table.drop(columns=["datetime", "anomaly", "changepoint"]).to_numpy(), table.anomaly.to_numpy() > 0


def picked(profile, length, k):
    """The starts of the k highest windows that do not overlap."""
    profile, starts = profile.copy(), []
    for _ in range(k):
        starts.append(profile.argmax())
        profile[max(0, starts[-1] - length + 1) : starts[-1] + length] = -np.inf
    return starts


def results(x, k, rng):
    """(method, score of each time, starts of k discords, length)"""
    import stumpy

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", InputWarning)  # of recordings with no period
        length = cycles.discords(x).length
    for name, options in OURS.items():
        result = cycles.discords(x, length, k=k, **options)
        yield name, np.nan_to_num(result.scores), result.bounds[:, 0], length
    z, box = (x - x.mean(axis=0)) / np.where(x.std(axis=0), x.std(axis=0), 1), np.ones(length)
    for name, data, normalize in (("stumpy, defaults", x, True), ("stumpy, `normalize=False`", z, False)):
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "A large number of values")  # of distances near 0
            if x.shape[1] == 1:
                profile = stumpy.stump(data[:, 0], length, normalize=normalize)[:, 0].astype(float)
            else:
                profile = stumpy.mstump(data.T, length, normalize=normalize)[0][-1]
        score = np.convolve(profile, box) / np.convolve(np.ones(len(profile)), box)
        yield name, score, picked(profile, length, k), length
    for name, score in (("distance from the mean", np.linalg.norm(z, axis=1)), ("chance", rng.random(len(x)))):
        yield name, score, picked(score[length // 2 :][: len(x) - length + 1], length, k), length


@pytest.mark.parametrize(("name", "recordings", "count"), [("NAB", nab, 52), ("SKAB", skab, 34)])
def test_labelled_recordings(name, recordings, count, report):
    if not (root := os.environ.get(f"MLMTS_{name}")):
        pytest.skip(f"MLMTS_{name} does not name the data")
    rows, rng = defaultdict(list), np.random.default_rng(0)
    for x, labels in recordings(Path(root)):
        events = runs_of(labels)
        for method, score, starts, length in results(x, len(events), rng):
            hits = sum(any(start < stop and first < start + length for start in starts) for first, stop in events)
            rows[method].append(
                [roc_auc_score(labels, score), average_precision_score(labels, score), hits, len(events)]
            )
    for method, figures in rows.items():
        assert len(figures) == count
        area, precision, hits, events = np.sum(figures, axis=0)
        row = {"Data": name, "Method": method, "ROC AUC": f"{area / count:.2f}"}
        row |= {"Average precision": f"{precision / count:.2f}", "Events found": f"{hits:.0f} of {events:.0f}"}
        report("Anomaly trial", row)
