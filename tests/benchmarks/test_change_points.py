"""Change points beside aeon's ClaSP on joined recordings and TSSB, and beside stumpy's FLUSS on SKAB.

MLMTS_DATA holds the sets, as for test_ensemble.py. MLMTS_SKAB names a clone of github.com/waico/SKAB, and MLMTS_TSSB
one of github.com/ermshaua/time-series-segmentation-benchmark. MLMTS_PEER_CACHE may name a folder for aeon's answers.

pytest tests/benchmarks/test_change_points.py --write-docs
"""

import os
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from aeon.segmentation import ClaSPSegmenter
from scipy.signal import lfilter

from mlmts_c.cycles import change_points
from tests.benchmarks import joined
from tests.benchmarks.joined import aeon_clasp, covering, f1, matched
from tests.cycles import machine

SKAB_MARGIN, SKAB_WINDOW = 60, 20  # samples, of about a second each


def recordings(names):
    if not (joined.DATA / "UCR").is_dir():
        pytest.skip("MLMTS_DATA has no UCR sets")
    return joined.joined_recordings(names, joined.TEST)


def ours(x, *count, **options):
    return change_points(x, *count, n_jobs=1, **options).positions


def common_methods(x, count):
    return {
        ("mlmts", "nothing"): ours(x),
        ("mlmts", "the number"): ours(x, count),
        ("Equal segments", "the number"): np.arange(1, count + 1) * len(x) // (count + 1),
    }


def report_scores(report, source, scores):
    for (method, given), values in scores.items():
        means = dict(zip(["Covering", "F1"], (f"{mean:.2f}" for mean in np.mean(values, axis=0)), strict=True))
        row = {"Recordings": f"{len(values)} from {source}", "Method": method, "Is told": given}
        report("Change point accuracy", row | means)
    assert np.mean(scores["mlmts", "nothing"], axis=0)[1] > np.mean(scores["Equal segments", "the number"], axis=0)[1]


@pytest.mark.parametrize("archive", ["UCR", "UEA"])
def test_accuracy_on_joined_recordings(report, archive):
    names, scores = getattr(joined, archive), defaultdict(list)
    for x, true, length in recordings(names):
        count, channels = len(true), np.ascontiguousarray(x.T)
        by_channel = [aeon_clasp(channel, max(length // 2, 4), count) for channel in channels]
        found = common_methods(x, count)
        found["aeon", "the number"] = aeon_clasp(channels[0], None, count)
        found["aeon", "the number and the period"] = by_channel[0]
        if archive == "UEA":
            best = max(by_channel, key=lambda points: covering(true, points, len(x)))
            found["aeon", "the number, the period and the best channel"] = best
            found["mlmts, first channel", "the number"] = ours(channels[0], count)
        for method, points in found.items():
            scores[method].append([covering(true, points, len(x)), f1(true, points, length)])
    report_scores(report, f"{len(names)} {archive} sets", scores)


def test_accuracy_on_tssb(report):
    if not joined.TSSB.is_dir():
        pytest.skip("MLMTS_TSSB names no clone of the benchmark")
    scores = defaultdict(list)
    for x, true, window in joined.tssb_recordings(joined.TEST):
        found = common_methods(x, len(true))
        found["aeon", "the number and the window"] = aeon_clasp(np.ascontiguousarray(x[:, 0]), window, len(true))
        for method, points in found.items():
            scores[method].append([covering(true, points, len(x)), f1(true, points, len(x) // 100)])
    report_scores(report, "TSSB", scores)


STATIONARY = {
    "White noise": lambda rng, n: rng.normal(size=n),
    "Heavy tails (t with 2 degrees of freedom)": lambda rng, n: rng.standard_t(2, n),
    "Rare events (Poisson, 0.05)": lambda rng, n: rng.poisson(0.05, n),
    "AR(1), 0.9": lambda rng, n: lfilter([1], [1, -0.9], rng.normal(size=n + 500))[500:],
    "AR(2), 1.6 and -0.9": lambda rng, n: lfilter([1], [1, -1.6, 0.9], rng.normal(size=n + 500))[500:],
    "Random walk": lambda rng, n: rng.normal(size=n).cumsum(),
    "Noisy sine": lambda rng, n: np.sin(np.arange(n) / rng.uniform(2, 10)) + 0.3 * rng.normal(size=n),
}


def test_false_changes(report):
    rng, lengths = np.random.default_rng(20), np.geomspace(300, 6000, 150).astype(int)
    counts = {name: sum(len(ours(make(rng, n))) > 0 for n in lengths) for name, make in STATIONARY.items()}
    for name, count in counts.items():
        report("False changes", {"Process": name, "Recordings with a false change": f"{count} of {len(lengths)}"})
    assert sum(counts.values()) < 0.01 * len(lengths) * len(counts)


def test_accuracy_on_skab(report):
    import stumpy

    files = sorted(Path(os.environ.get("MLMTS_SKAB", "SKAB"), "data").glob("[vo]*/*.csv"))
    if not files:
        pytest.skip("MLMTS_SKAB names no clone of SKAB")
    counts = defaultdict(lambda: np.zeros(3))
    for file in files:
        table = pd.read_csv(file, sep=";")
        x, true = (
            table.drop(columns=["datetime", "anomaly", "changepoint"]).to_numpy(),
            np.flatnonzero(table.changepoint),
        )
        neighbours = stumpy.mstump(np.ascontiguousarray(x.T), SKAB_WINDOW)[1][-1]
        by_stumpy = stumpy.fluss(neighbours, SKAB_WINDOW, len(true) + 1, excl_factor=2)[1] + SKAB_WINDOW // 2
        found = {
            ("mlmts", "nothing"): ours(x),
            ("mlmts", "the number"): ours(x, len(true)),
            ("stumpy, FLUSS", "the number"): by_stumpy,
            ("Equal segments", "the number"): np.arange(1, len(true) + 1) * len(x) // (len(true) + 1),
        }
        for method, points in found.items():
            counts[method] += matched(true, points, SKAB_MARGIN), len(points), len(true)
    for (method, given), (hits, n_found, n_true) in counts.items():
        scores = {"Precision": hits / n_found, "Recall": hits / n_true, "F1": 2 * hits / (n_found + n_true)}
        row = {"Method": method, "Is told": given, "Points": f"{n_found:.0f} for {n_true:.0f}"}
        report("Change points on SKAB", row | {name: f"{score:.2f}" for name, score in scores.items()})
    assert len(files) == 34


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("name", ["CBF", "UWaveGestureLibrary"])
def test_speed(race, name, threads):
    *_, (x, true, length) = recordings([name])
    segmenter, channels = ClaSPSegmenter(length // 2, len(true), n_jobs=threads), np.ascontiguousarray(x.T)
    race(
        "Change points",
        f"{name}, {len(x):,} x {x.shape[1]}",
        lambda: change_points(x, n_jobs=threads),
        {"aeon": lambda: [segmenter.fit_predict(channel) for channel in channels]},
        threads,
    )


def test_speed_on_a_long_recording(race):
    x = machine.recording(100_000, np.random.default_rng(0))[0]
    race("Change points", "a simulated machine, 100,000 x 3", lambda: change_points(x, n_jobs=1), {})
