from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mlmts_c import cycles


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


def test_gaps_in_time_need_no_option(frame, run):
    frame.drop(frame.index[200:277]).to_csv("gap.csv")
    for option in ("", "--missing interpolate"):
        assert "77 time step(s)" in run(f"anomalies gap.csv -k 1 -o found.csv {option}")
        assert pd.read_csv("found.csv").start_time[0].startswith("2024-03-13 09:")
    frame.drop(frame.index[5::17]).to_csv("jitter.csv")
    for option in ("", "--missing interpolate"):
        assert "2024-03-13 09:" in run(f"anomalies jitter.csv -k 1 {option}")


@pytest.mark.parametrize("missing", [None, "drop", "interpolate"])
@pytest.mark.parametrize("form", ["dated", "newest first", "no times", "one of two"])
def test_bounds_and_scores_count_the_files_rows(frame, run, form, missing):
    table = frame.drop(frame.index[200:260]).reset_index()
    table.loc[100:104, "speed"] = np.nan
    table = table.drop(columns="datetime") if form == "no times" else table
    written = pd.concat([table[::2].assign(id="a"), table.assign(id="b")]) if form == "one of two" else table
    written[:: -1 if form == "newest first" else 1].to_csv("gap.csv", index=False)
    options = "--recording b " * (form == "one of two") + f"--missing {missing}" * bool(missing)
    run(f"anomalies gap.csv -k 2 -o found.csv --scores scores.csv --plot found.svg {options}")
    found, scores, expected = (
        pd.read_csv("found.csv"),
        pd.read_csv("scores.csv"),
        cycles.discords(table, missing=missing),
    )
    assert found[["start", "stop"]].values.tolist() == expected.bounds[:2].tolist()
    assert ((found.start <= 540) & (found.stop >= 550)).any()
    assert len(scores) == len(table) - 5 * (missing == "drop")
    np.testing.assert_allclose(scores.score, expected.scores_frame().score, rtol=1e-9)


def test_dates_are_summarised_without_needless_digits(frame, run):
    assert "times 2024-03-13 to 2024-03-13T14:59\n" in run("motifs pump.csv")


def test_scores_overwrite_neither_the_input_nor_the_table(frame, run):
    assert "would overwrite the input" in run("anomalies pump.csv --scores pump.csv", 2)
    assert "choose two files" in run("anomalies pump.csv --scores a.csv -o a.csv", 2)
