"""Change points beside aeon's ClaSP on joined recordings and TSSB, stumpy's FLUSS on SKAB and PELT on TCPD.

MLMTS_DATA holds the sets, as for test_ensemble.py. MLMTS_SKAB names a clone of github.com/waico/SKAB, and MLMTS_TSSB
one of github.com/ermshaua/time-series-segmentation-benchmark. MLMTS_TCPD names a folder that holds, at any depth, the
JSON files of github.com/alan-turing-institute/TCPD. MLMTS_PEER_CACHE may name a folder for aeon's answers.

pytest tests/benchmarks/test_change_points.py --write-docs
"""

import json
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
TCPD_MARGIN, TCPD_SEEN = 5, ("nile", "well_log", "run_log")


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


WANDERING = {
    "Random walk under noise": lambda rng, n: rng.normal(size=n).cumsum() * rng.uniform(0.1, 0.7) + rng.normal(size=n),
    "Random walk with jumps (t with 3 degrees of freedom)": lambda rng, n: rng.standard_t(3, n).cumsum(),
}


def test_false_changes(report):
    rng, counts = np.random.default_rng(20), defaultdict(dict)
    for processes in STATIONARY, WANDERING:
        for shortest, longest in (300, 6000), (50, 300):
            lengths = np.geomspace(shortest, longest, 150).astype(int)
            for name, make in processes.items():
                counts[name][f"{shortest} to {longest:,} samples"] = sum(len(ours(make(rng, n))) > 0 for n in lengths)
    for name, own in counts.items():
        report("False changes", {"Process": name} | {column: f"{count} of 150" for column, count in own.items()})
    assert np.mean([list(counts[name].values()) for name in STATIONARY], axis=0).max() < 0.01 * 150


def tcpd_scores(annotations, found, n):
    """As in van den Burg and Williams (2020): 0 counts as a change, and precision is against all annotators."""
    marked, found = [sorted({0, *points}) for points in annotations], [0, *found]
    precision = matched(sorted(set().union(*marked)), found, TCPD_MARGIN) / len(found)
    recall = np.mean([matched(points, found, TCPD_MARGIN) / len(points) for points in marked])
    cover = np.mean([covering(points[1:], found[1:], n) for points in marked])
    return cover, 2 * precision * recall / (precision + recall)


def test_accuracy_on_tcpd(report):
    ruptures = pytest.importorskip("ruptures")
    files = {file.stem: file for file in Path(os.environ.get("MLMTS_TCPD", "TCPD")).rglob("*.json")}
    if "annotations" not in files:
        pytest.skip("MLMTS_TCPD names no copy of TCPD")
    scores = defaultdict(dict)
    for name, annotations in json.loads(files["annotations"].read_text()).items():
        if name not in files:
            continue
        x = np.array([channel["raw"] for channel in json.loads(files[name].read_text())["series"]], float).T
        z = pd.DataFrame((x - np.nanmean(x, axis=0)) / np.nanstd(x, axis=0)).interpolate().to_numpy()
        found = {
            "mlmts": ours(x) if len(x) >= 16 else [],  # it refuses a shorter one
            "ruptures, PELT": ruptures.Pelt().fit_predict(z, pen=(x.shape[1] + 1) * np.log(len(x)))[:-1],
            "No change at all": [],
        }
        for method, points in found.items():
            scores[method][name] = tcpd_scores(annotations.values(), points, len(x))
    for left_out, note in ((), ""), (TCPD_SEEN, " that were not used in tuning"):
        for method, own in scores.items():
            values = [pair for name, pair in own.items() if name not in left_out]
            means = dict(zip(["Covering", "F1"], (f"{mean:.2f}" for mean in np.mean(values, axis=0)), strict=True))
            report("Change points on TCPD", {"Series": f"{len(values)}{note}", "Method": method} | means)
    assert all(scores["mlmts"][name][1] > 0.85 for name in TCPD_SEEN)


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
