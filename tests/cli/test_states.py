import numpy as np
import pandas as pd
import pytest

import mlmts_c as mts
from mlmts_c.cli import main
from tests.cycles import machine


@pytest.fixture
def pump(tmp_path, rng, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flow = np.repeat([0, 20, 0], [300, 200, 500]) + rng.normal(size=1000)
    table = pd.DataFrame({"time": pd.date_range("2024-01-01", periods=1000, freq="min"), "flow": flow})
    table.assign(heat=rng.normal(size=1000)).to_csv("pump.csv", index=False)
    return table


def test_regimes_are_shown_saved_and_drawn(pump, tmp_path, capsys):
    assert main(["states", "pump.csv", "-o", "states.csv", "--plot", "states.svg"]) == 0
    saved = pd.read_csv("states.csv", parse_dates=["start_time", "end_time"])
    assert saved[["start", "stop", "state"]].values.tolist() == [[0, 300, 0], [300, 500, 1], [500, 1000, 0]]
    assert saved["start_time"].tolist() == pump["time"][[0, 300, 500]].tolist()
    assert saved["end_time"].tolist() == pump["time"][[299, 499, 999]].tolist()
    assert "3 segment(s) in 2 state(s)" in capsys.readouterr().out
    assert "state 1" in (tmp_path / "states.svg").read_text()


def test_a_number_of_change_points_asks_for_regimes(pump):
    assert main(["states", "pump.csv", "--n-change-points", "0", "-o", "states.npy"]) == 0
    assert np.load("states.npy").tolist() == [[0, 1000, 0]]


def test_cycles_are_those_of_the_function(pump, rng, capsys):
    x = machine.recording(6000, rng)[0]
    pd.DataFrame(x, columns=["position", "load", "sway"]).to_csv("press.csv", index=False)
    assert main(["states", "press.csv", "-k", "2", "--by", "peaks", "--split-channel", "position", "-o", "o.csv"]) == 0
    expected = mts.cycles.states(x, 2, "peaks", channel=0, random_state=0).to_frame()
    pd.testing.assert_frame_equal(pd.read_csv("o.csv"), expected)
    assert f"{len(expected)} cycle(s) in 2 state(s)" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ("--by peaks", "--by regimes"),
        ("--by peaks", "--period ..."),
        ("--by regimes --min-length 600", "--min-length 500"),
        ("--by regimes --period 50", "--period is for cycles"),
        ("--by peaks --length 50", "--length is for regimes"),
        ("-k 0", "--n-states must be"),
    ],
)
def test_errors_speak_of_flags(pump, capsys, options, advice):
    assert main(["states", "pump.csv", *options.split()]) > 0
    assert advice in capsys.readouterr().err


def test_regimes_keep_gaps(pump):
    pump.assign(flow=pump["flow"].mask(pump.index.isin(range(50, 90)))).to_csv("pump.csv", index=False)
    assert main(["states", "pump.csv", "--by", "regimes", "-o", "states.npy"]) == 0
    assert np.load("states.npy").tolist() == [[0, 300, 0], [300, 500, 1], [500, 1000, 0]]


def test_gaps_need_no_option_and_bounds_count_the_files_rows(pump, capsys):
    pump.drop(range(50, 90)).to_csv("pump.csv", index=False)
    assert main(["states", "pump.csv", "-o", "states.npy", "--plot", "states.svg"]) == 0
    assert np.load("states.npy").tolist() == [[0, 260, 0], [260, 460, 1], [460, 960, 0]]
    pump.assign(flow=np.sin(pump.index * np.pi / 20)).drop(range(500, 510)).to_csv("pump.csv", index=False)
    assert main(["states", "pump.csv", "-o", "states.npy", "--plot", "states.svg"]) == 0
    starts, stops, _ = np.load("states.npy").T
    assert set(stops - starts) <= {39, 40, 41} and not ((starts < 500) & (stops > 500)).any()
    assert "Cycles that touch a gap are left out" in capsys.readouterr().out


def test_without_a_change_the_command_says_how_to_get_the_likeliest(pump, capsys):
    assert main(["states", "pump.csv", "--channels", "heat"]) == 0
    assert "No change is significant" in capsys.readouterr().out
    assert main(["states", "pump.csv", "--channels", "heat", "--n-change-points", "1"]) == 0
    assert "2 segment(s)" in capsys.readouterr().out


@pytest.mark.parametrize("command", ["states", "forecast"])
def test_a_command_without_labels_advises_to_ignore_a_text_column(pump, rng, capsys, command):
    pump.assign(wind=rng.choice(["NE", "SW"], len(pump))).to_csv("pump.csv", index=False)
    assert main([command, "pump.csv"]) == 1
    message = capsys.readouterr().err
    assert "; pass --ignore wind to leave it out" in message
    assert "--label" not in message
    assert main([command, "pump.csv", "--ignore", "wind"]) == 0
