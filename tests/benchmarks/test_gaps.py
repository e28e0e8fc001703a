"""Series with gaps: the time against that of complete series, and 1-NN accuracy against interpolation."""

import numpy as np
import pytest
from sklearn.metrics.pairwise import nan_euclidean_distances

import mlmts_c as mts
from tests.archive import real_dataset, real_file
from tests.gapped import kept, with_gaps
from validation.tables import duration, times

from .conftest import peer_time

CASES = [
    ("pdist", "dtw", (300, 200, 1), {}),
    ("pdist", "dtw", (500, 200, 1), {"window": 20}),
    ("pdist", "dtw", (300, 150, 3), {}),
    ("pdist", "dtw", (150, 100, 24), {}),
    ("pdist", "dtw", (2, 5000, 1), {}),
    ("pdist", "minkowski", (2000, 200, 3), {}),
    ("pdist", "euclidean", (2000, 150, 3), {}),
    ("neighbors", "dtw", (1000, 150, 1), {"window": 15}),
    ("neighbors", "dtw", (1000, 150, 3), {"window": 15}),
]
UEA = ["BasicMotions", "Epilepsy", "ERing", "Libras", "RacketSports", "NATOPS"]
METRICS = ("dtw", "euclidean")
SHARE, SEEDS = 0.25, 5


@pytest.mark.parametrize(("function", "metric", "shape", "params"), CASES, ids=str)
def test_time(function, metric, shape, params, report):
    rng = np.random.default_rng(0)
    X = kept(rng.normal(size=shape).cumsum(axis=1))
    G = kept(with_gaps(X, rng))

    def run(Z):
        sets = (Z,) if function == "pdist" else (Z[:100], Z[100:])
        return getattr(mts, function)(*sets, metric, n_jobs=1, **params)

    whole, gapped = peer_time(lambda: run(X)), peer_time(lambda: run(G))
    case = f"`{function}`, `{metric}`, {' x '.join(map(str, shape))}" + "".join(f", {k} {v}" for k, v in params.items())
    row = {"Case": case, "Complete": duration(whole), "With gaps": duration(gapped), "Ratio": times(gapped / whole)}
    report("Gaps", row)
    assert np.isfinite(run(G)[0]).all()


def test_against_scikit_learn(race):
    rng = np.random.default_rng(0)
    rows = np.array(with_gaps(rng.normal(size=(2000, 200, 3)), rng)).reshape(2000, -1)
    peers = {"scikit-learn": lambda: nan_euclidean_distances(rows)}
    race("Gaps against peers", "`minkowski`, 2000 x 200 x 3", lambda: mts.pdist(kept(rows), "minkowski"), peers)


def accuracies(train, test):
    """For each metric: with the gaps kept, and with them interpolated."""
    (X, y), (Z, z) = train, test
    both = [(X, Z), [mts.as_collection(series, missing="interpolate") for series in (X, Z)]]
    return [mts.KNeighborsClassifier(metric=metric).fit(A, y).score(B, z) for metric in METRICS for A, B in both]


def without_stretches(X, rng, each_channel):
    values = X.to_array().copy()
    n, length, d = values.shape
    size = round(SHARE * length)
    starts, steps = rng.integers(length - size + 1, size=(n, 1, d if each_channel else 1)), np.arange(length)[:, None]
    return kept(np.where((starts <= steps) & (steps < starts + size), np.nan, values))


def test_accuracy(report):
    def add(name, gaps, scores):
        columns = [f"`{metric}`, {way}" for metric in METRICS for way in ("kept", "interpolated")]
        report(
            "Accuracy with gaps",
            {"Dataset": name, "Gaps": gaps} | dict(zip(columns, map("{:.3f}".format, scores), strict=True)),
        )

    splits = [mts.read(real_file(f"UCR/DodgerLoopDay_{part}.tsv.gz"), missing="keep") for part in ("TRAIN", "TEST")]
    share = np.isnan(np.concatenate([X.values for X, _ in splits])).mean()
    add("DodgerLoopDay", f"its own, {share:.1%}", accuracies(*splits))
    sets = {name: [real_dataset(name, part) for part in ("train", "test")] for name in UEA}
    for gaps, each_channel in {"all channels at once": False, "each channel apart": True}.items():
        table = []
        for name, splits in sets.items():
            runs = [
                accuracies(*((without_stretches(X, rng, each_channel), y) for X, y in splits))
                for rng in map(np.random.default_rng, range(SEEDS))
            ]
            table.append(np.mean(runs, axis=0))
            add(name, gaps, table[-1])
        add("**Mean of the six**", gaps, np.mean(table, axis=0))
        assert np.min(table) > 0.3
    add("**Mean of the six**", "none", np.mean([accuracies(*splits) for splits in sets.values()], axis=0))
