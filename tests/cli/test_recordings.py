from argparse import Namespace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mlmts_c import load_dataset
from mlmts_c._utils.errors import InputError
from mlmts_c.cli.recordings import load_recording
from mlmts_c.tables.options import FIELDS


@pytest.fixture
def frame(rng, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    times = pd.date_range("2024-03-01", periods=60, freq="min")
    return pd.DataFrame({"datetime": times, "flow": rng.normal(size=60), "pressure": rng.normal(size=60)})


def load(path="data.csv", **options):
    others = ["split", "align", "resample", "normalize", "recording", "other", "model"]
    return load_recording(Namespace(**dict.fromkeys([*FIELDS, *others]) | options, input=path)).series


def test_labels_of_events_are_no_channels(frame, capsys):
    marks = {"anomaly": np.arange(60) // 20 % 2, "changepoint": 1 * (np.arange(60) % 20 == 19)}
    frame.assign(**marks).to_csv("data.csv", index=False, sep=";")
    X = load()
    assert X.channel_names == ("flow", "pressure") and (X.row_times == frame.datetime).all()
    np.testing.assert_array_equal(X.values, frame[["flow", "pressure"]])
    assert "Left out as labels: anomaly, changepoint" in capsys.readouterr().out
    assert load(channels=["flow", "changepoint"]).channel_names == ("flow", "changepoint")


def test_a_table_or_an_array_with_no_time_is_the_recording(frame):
    values = frame[["flow", "pressure"]]
    values.to_csv("data.csv", index=False)
    np.save("data.npy", values.to_numpy())
    np.save("one.npy", values.flow.to_numpy())
    for path, expected in (("data.csv", values), ("data.npy", values), ("one.npy", values[["flow"]])):
        np.testing.assert_array_equal(load(path)[0], expected)


def test_a_row_for_each_channel_is_refused(frame):
    np.savetxt("data.csv", frame[["flow", "pressure"]].T, delimiter=",")
    with pytest.raises(InputError, match="60 columns but only 2 rows"):
        load()


def test_one_of_several_series_must_be_chosen(frame):
    pd.concat([frame.assign(id="a"), frame.assign(id="b", flow=-frame.flow)]).to_csv("data.csv", index=False)
    with pytest.raises(InputError, match=r"2 series \(a, b\).*recording="):
        load()
    np.testing.assert_array_equal(load(recording="b")[0][:, 0], -frame.flow)
    with pytest.raises(ValueError, match="has no series 'c'"):
        load(recording="c")


def test_a_repeated_time_has_a_cure_that_keeps_the_times(frame):
    frame.loc[30, "datetime"] = frame.datetime[29]
    Path("data.csv").write_text(frame.to_csv(index=False))
    with pytest.raises(InputError) as caught:
        load()
    assert caught.value.cures[-1].options == {"duplicates": "mean"}


def test_a_named_dataset_needs_no_option(frame):
    np.testing.assert_array_equal(load("SyntheticData1", recording="3")[0], load_dataset("SyntheticData1")[0][3])
