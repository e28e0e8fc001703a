from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mlmts_c import cycles
from mlmts_c.cli import main


@pytest.fixture
def frame(rng, tmp_path, monkeypatch):
    """Two channels with a fault in the second, saved with its labels as pump.csv."""
    monkeypatch.chdir(tmp_path)
    x = np.sin(np.arange(900)[:, None] * 2 * np.pi / 30 + [0, 1]) + 0.05 * rng.normal(size=(900, 2))
    x[600:610, 1] += 2
    times = pd.date_range("2024-03-13", periods=900, freq="min", name="datetime")
    frame = pd.DataFrame(x * [1e4, 1], times, ["speed", "=flow"])
    frame.assign(anomaly=1 * (np.arange(900) // 10 == 60)).to_csv("pump.csv", sep=";")
    return frame


@pytest.fixture
def run(capsys):
    def run(line, status=0):
        found = main(line.split())
        out, err = capsys.readouterr()
        assert found == status, err
        return err if status else out

    return run


def test_anomalies_have_times_channels_scores_and_a_plot(frame, run):
    out = run("anomalies pump.csv -k 2 -o found.csv --scores scores.csv --plot found.png")
    expected = cycles.discords(frame, k=2)
    found, scores = (pd.read_csv(name) for name in ("found.csv", "scores.csv"))
    assert "of 30 samples" in out and str(frame.index[expected.bounds[0, 0]]) in out
    np.testing.assert_allclose(
        found[["start", "stop", "distance"]], np.c_[expected.bounds, expected.distances], rtol=1e-12
    )
    assert found.channels[0] == "'=flow" and found.start_time[0] == str(frame.index[found.start[0]])
    assert scores.time.tolist() == frame.index.astype(str).tolist()
    np.testing.assert_allclose(scores.score, expected.scores, rtol=1e-12)
    assert Path("found.png").read_bytes().startswith(b"\x89PNG")


def test_motifs_take_the_librarys_options(frame, run):
    run("motifs pump.csv --length 45min -m dtw --window 3 --normalize none --max-occurrences 3 -o found.csv")
    expected = cycles.motifs(frame, 45, metric="dtw", window=3, normalize=None, max_occurrences=3)
    found = pd.read_csv("found.csv")
    np.testing.assert_array_equal(found[["motif", "start", "stop"]], np.c_[expected.labels, expected.bounds])
    np.testing.assert_allclose(found.distance, expected.distances, rtol=1e-12)


def test_a_long_gap_needs_no_option_and_scattered_ones_need_one(frame, run):
    frame.drop(frame.index[200:277]).to_csv("gap.csv")
    for option in ("", "--missing interpolate"):
        assert "77 time step(s)" in run(f"anomalies gap.csv -k 1 -o found.csv {option}")
        assert pd.read_csv("found.csv").start_time[0].startswith("2024-03-13 09:")
    frame.drop(frame.index[5::17]).to_csv("jitter.csv")
    assert "pass --missing interpolate" in run("anomalies jitter.csv", 1)
    assert "2024-03-13 09:" in run("anomalies jitter.csv -k 1 --missing interpolate")


def test_scores_overwrite_neither_the_input_nor_the_table(frame, run):
    assert "would overwrite the input" in run("anomalies pump.csv --scores pump.csv", 2)
    assert "choose two files" in run("anomalies pump.csv --scores a.csv -o a.csv", 2)
