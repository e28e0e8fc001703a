"""Change points beside aeon's ClaSP on joined recordings, and beside stumpy's FLUSS on SKAB.

MLMTS_DATA holds the sets, as for test_ensemble.py, and MLMTS_SKAB names a clone of github.com/waico/SKAB.

pytest tests/benchmarks/test_change_points.py --write-docs
"""

import os
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from aeon.segmentation import ClaSPSegmenter, find_dominant_window_sizes

from mlmts_c.cycles import change_points
from tests.benchmarks.joined import DATA, HELD_OUT, UCR, classes_of, covering, f1, joined, matched
from tests.cycles import machine

SKAB_MARGIN, SKAB_WINDOW = 60, 20  # samples, of about a second each


def recordings(names, counts):
    if not (DATA / "UCR").is_dir():
        pytest.skip("MLMTS_DATA has no UCR sets")
    for name in names:
        classes, rng = classes_of(name), np.random.default_rng(0)
        yield from (joined(classes, count, rng) for count in counts)


def aeon_clasp(x, window, count):
    found = ClaSPSegmenter(window, count).fit_predict(np.ascontiguousarray(x))
    return [] if found is None else found


def ours(x, *count, **options):
    return change_points(x, *count, n_jobs=1, **options).positions


@pytest.mark.parametrize("archive", ["UCR", "UEA"])
def test_accuracy_on_joined_recordings(report, archive):
    names, scores = [name for name in HELD_OUT if (name in UCR) == (archive == "UCR")], defaultdict(list)
    for x, true, _, length in recordings(names, (2, 3, 4)):
        count, first = len(true), x[:, 0]
        by_channel = [aeon_clasp(channel, max(length // 2, 4), count) for channel in x.T]
        found = {
            ("mlmts", "nothing"): ours(x),
            ("mlmts", "the number"): ours(x, count),
            ("mlmts, FLUSS", "the number"): ours(x, count, method="fluss", min_length=3 * length),
            ("aeon", "the number"): aeon_clasp(first, find_dominant_window_sizes(first), count),
            ("aeon", "the number and the period"): by_channel[0],
        }
        if archive == "UEA":
            best = max(by_channel, key=lambda points: covering(true, points, len(x)))
            found["aeon", "the number, the period and the best channel"] = best
            found["mlmts, first channel", "the number"] = ours(first, count)
        found["Equal segments", "the number"] = np.arange(1, count + 1) * len(x) // (count + 1)
        for method, points in found.items():
            scores[method].append([covering(true, points, len(x)), f1(true, points, length)])
    for (method, given), values in scores.items():
        means = dict(zip(["Covering", "F1"], (f"{mean:.2f}" for mean in np.mean(values, axis=0)), strict=True))
        row = {"Recordings": f"{len(values)} from {len(names)} {archive} sets", "Method": method, "Is told": given}
        report("Change point accuracy", row | means)
    assert np.mean(scores["mlmts", "nothing"], axis=0)[1] > np.mean(scores["Equal segments", "the number"], axis=0)[1]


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
    [(x, true, _, length)] = recordings([name], [4])
    segmenter, channels = ClaSPSegmenter(length // 2, len(true), n_jobs=threads), np.ascontiguousarray(x.T)
    race(
        "Change points",
        f"{name}, {len(x):,} x {x.shape[1]}",
        lambda: change_points(x, n_jobs=threads),
        {"aeon": lambda: [segmenter.fit_predict(channel) for channel in channels]},
        threads,
    )


def test_speed_on_a_long_recording(race):
    x = machine.recording(200_000, np.random.default_rng(0))[0]
    race("Change points", "a simulated machine, 200,000 x 3", lambda: change_points(x, n_jobs=1), {})
