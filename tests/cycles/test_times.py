"""A recording's times come back in every result, and each cure that an error carries is taken."""

import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib.dates import date2num
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

import mlmts_c as mts
from mlmts_c import cycles
from mlmts_c.cycles import labelled, reader

N = 3000
VALUES = np.column_stack([np.sin(np.arange(N) / 7) * (1 + np.arange(N) // 1500), np.cos(np.arange(N) / 7.0) ** 3])
TIMES = pd.date_range("2024-03-30", periods=N, freq="min", tz="Europe/Oslo", name="time")
STAMPS = TIMES.tz_convert(None).to_numpy()
FRAME = pd.DataFrame(VALUES, TIMES, ["swing", "load"])


def chunks(table, size):
    return (table[start : start + size] for start in range(0, len(table), size))


def polars(lazy):
    frame = pytest.importorskip("polars").from_pandas(FRAME.reset_index())
    return frame.lazy() if lazy else frame


def xarray(dataset):
    data = pytest.importorskip("xarray").Dataset.from_dataframe(FRAME)
    return data if dataset else data.to_array("channel")


FORMS = {
    "frame": lambda: FRAME,
    "time as a column": FRAME.reset_index,
    "chunks": lambda: chunks(FRAME, 77),
    "list of chunks": lambda: list(chunks(FRAME, 1000)),
    "collection": lambda: mts.as_collection([FRAME]),
    "what read gives": lambda: (mts.as_collection([FRAME]), None),
    "polars": lambda: polars(False),
    "lazy polars": lambda: polars(True),
    "polars chunks": lambda: chunks(polars(False), 500),
    "dataset": lambda: xarray(True),
    "channel by time array": lambda: xarray(False),
}


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(labelled, "BATCH_ROWS", 400)


def assert_times(times, bounds):
    assert_array_equal(times, STAMPS[bounds - [0, 1]])


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_times_come_back(form):
    bounds, times = cycles.split(form(), return_times=True)
    assert_array_equal(bounds, cycles.split(VALUES))
    assert_times(times, bounds)
    assert_array_equal(cycles.split(form(), channel="load"), cycles.split(VALUES, channel=1))
    assert cycles.period(form(), channels=["load"]) == 44

    result = pickle.loads(pickle.dumps(cycles.states(form(), 2, random_state=0)))
    assert_times(result.times, bounds)
    assert result.to_frame()["start_time"].tolist() == TIMES[bounds[:, 0]].tolist()
    assert str(result.to_frame()["end_time"].dt.tz) == "Europe/Oslo"

    matches = pickle.loads(pickle.dumps(cycles.search(FRAME[2000:2050][["load", "swing"]], form(), k=3)))
    found, distances = matches
    assert (found[0].tolist(), distances[0]) == ([2000, 2050], 0)
    assert_times(matches.times, found)
    assert matches.to_frame()["end_time"][0] == TIMES[2049]

    for bounds, X in cycles.windows(form(), 50, 30), *cycles.stream(form()):
        assert (X.time_zone, X.channel_names) == ("Europe/Oslo", ("swing", "load"))
        for (start, stop), x, own in zip(bounds, X, X.times, strict=True):
            assert_array_equal(x, VALUES[start:stop])
            assert_array_equal(own, STAMPS[start:stop])


def test_a_series_with_times_and_an_array_without():
    assert_times(*cycles.split(FRAME["swing"], return_times=True)[::-1])
    assert cycles.split(VALUES, return_times=True)[1] is cycles.search(VALUES[:9], VALUES).times is None
    assert cycles.split(FRAME[:50], period=44, return_times=True)[1].shape == (0, 2)
    assert list(cycles.states(VALUES, 2).to_frame()) == ["start", "stop", "state", "distance"]


def test_results_that_were_pickled_without_times():
    result = cycles.states(VALUES, 2)
    del vars(result)["times"], vars(result)["time_zone"]
    assert pickle.loads(pickle.dumps(result)).to_frame().shape == (len(result.labels), 4)
    matches = pickle.loads(b"cmlmts_c.cycles.searching\nMatches\n(I1\nI2\nt\x81.")
    assert (*matches, matches.times) == (1, 2, None)


@pytest.mark.parametrize("metric", ["dtw", "pearson"])
def test_times_are_forgotten_as_a_long_table_is_read(rng, monkeypatch, metric):
    monkeypatch.setattr(labelled, "BATCH_ROWS", 20_000)
    table = pd.DataFrame({"time": np.arange(400_000) / 4, "x": rng.normal(size=400_000)})
    longest, extend = [], reader.Clock.extend

    def watched(clock, times, rows):
        extend(clock, times, rows)
        longest.append(len(clock.times))

    monkeypatch.setattr(reader.Clock, "extend", watched)
    matches = cycles.search(table["x"][65_520:65_550], chunks(table, 7777), metric, k=20)
    assert matches.bounds[0].tolist() == [65_520, 65_550]
    assert_array_equal(matches.times, (matches.bounds - [0, 1]) / 4)
    assert max(longest) < 120_000


@pytest.mark.parametrize(
    ("missing", "bounds", "times", "values"),
    [
        ("drop", [[0, 2], [2, 4], [4, 6]], [1, 2, 3, 5, 6, 7], [0.5, 1.5, 0.4, 0.6, 1.4, 0.5]),
        ("interpolate", [[0, 2], [2, 3], [3, 5]], [1, 2, 3, 4, 5, 6], [0.5, 1.5, 0.4, 0.5, 0.6, 1.4]),
        ("previous", [[0, 2], [2, 3], [3, 5]], [1, 2, 3, 4, 5, 6], [0.5, 1.5, 0.4, 0.4, 0.6, 1.4]),
    ],
)
def test_a_gap(missing, bounds, times, values):
    table = pd.DataFrame({"time": [1, 2, 3, 5, 6, 7], "x": [0.5, 1.5, 0.4, 0.6, 1.4, 0.5]})
    with pytest.raises(mts.InputError, match=f'gap.*missing="{missing}"') as caught:
        cycles.windows(table, 2)
    assert "as_collection" not in str(caught.value)
    found, X = cycles.windows(table, 2, missing=missing)
    assert (found.tolist(), X.row_times.tolist()) == (bounds, times)
    assert_allclose(X.values[:, 0], values)


HOLES = np.r_[0, 395:410, 799, 800, 1199:1700, N - 1]


def with_nan():
    frame = FRAME.copy()
    frame.iloc[HOLES, 1] = np.nan
    return frame


FAULTS = {
    "gap": lambda: FRAME.drop(TIMES[398:403]),
    "nan": with_nan,
    "nan in an array": lambda: with_nan().to_numpy(),
    "twice": lambda: pd.concat([FRAME[:400], FRAME[399:] + 0.01]),
    "transposed": lambda: VALUES.T,
    "text": lambda: FRAME.assign(note=np.resize(["a", "b", "c"], N)),
    "two clocks": lambda: FRAME.reset_index().assign(seconds_elapsed=np.arange(N) * 60.0),
}
CALLS = {
    "period": cycles.period,
    "split": cycles.split,
    "stream": lambda x, **options: list(cycles.stream(x, **options)),
    "states": lambda x, **options: cycles.states(x, 2, **options),
    "windows": lambda x, **options: cycles.windows(x, 9, **options),
    "search": lambda x, **options: cycles.search(VALUES[:30].T if "layout" in options else VALUES[:30], x, **options),
    "plot": lambda x, **options: mts.plot.states(cycles.states(VALUES, 2), x, ax=Figure().add_subplot(), **options),
}


@pytest.mark.parametrize(
    ("fault", "call"), [(f, c) for f in FAULTS for c in CALLS if c != "plot" or not f.startswith(("gap", "nan"))]
)
def test_each_cure_is_taken(fault, call):
    """A plot needs no cure for a gap, which it leaves blank."""
    fault, call = FAULTS[fault], CALLS[call]
    with pytest.raises(mts.InputError) as caught:
        call(fault())
    cures = [cure.options for cure in caught.value.cures if ... not in cure.options.values()]
    cures = [options for options in cures if options != {"layout": "channels_last"}]
    for options in cures[: None if {"missing", "duplicates"} & cures[0].keys() else 1]:  # others change the channels
        assert call(fault(), **options) is not None


@pytest.mark.parametrize("missing", ["drop", "interpolate", "previous"])
@pytest.mark.parametrize("fault", ["gap", "nan", "nan in an array", "twice"])
def test_chunks_are_mended_as_the_whole_is_and_bounds_count_the_given_rows(fault, missing):
    given = FAULTS[fault]()
    if "nan" in fault:  # a batch needs a value of each channel
        given = given[:1400]
    options = {"missing": missing} | ({"duplicates": "mean"} if fault == "twice" else {})
    expected = mts.as_collection([given], **options)
    for recording in given, chunks(given, 33), chunks(given, 401):
        bounds, X = cycles.windows(recording, 1, **options)
        assert_allclose(X.values, expected.values, rtol=1e-13)
        if X.row_times is not None:
            stamps = given.index.tz_convert(None).to_numpy()
            assert_array_equal(X.row_times, expected.row_times)
            assert_array_equal(bounds[:, 0], stamps.searchsorted(X.row_times))
        elif missing == "drop":
            assert_array_equal(given[bounds[:, 0]], X.values)


def test_a_collection_with_missing_values():
    X = mts.Collection(with_nan().to_numpy(), np.array([0, N]), None, ["swing", "load"], STAMPS)
    bounds, found = cycles.windows(X, 1, missing="drop")
    assert_array_equal(bounds[:, 0], np.delete(np.arange(N), HOLES))
    assert_array_equal(found.row_times, np.delete(STAMPS, HOLES))
    with pytest.raises(ValueError, match="one series, but the collection has 2"):
        cycles.split(mts.as_collection([FRAME, FRAME]))


@pytest.mark.parametrize("recording", [lambda: VALUES[:5].T, lambda: iter([VALUES[:5].T])])
def test_more_channels_than_samples_need_a_layout(recording):
    with pytest.raises(mts.InputError, match=r'more channels \(5\) than time steps \(2\).*layout="channels_first"'):
        cycles.windows(recording(), 1)
    assert_array_equal(cycles.windows(recording(), 1, layout="channels_first")[1].values, VALUES[:5])
    assert_array_equal(cycles.windows(recording(), 1, layout="channels_last")[1].values, VALUES[:5].T)


def test_channel_may_name_the_column_of_the_channels_names():
    long = FRAME.reset_index().melt("time", var_name="what", value_name="reading")
    assert_array_equal(cycles.split(long, channel="what", value="reading"), cycles.split(VALUES))


@pytest.mark.parametrize(("source", "recording"), [(FRAME, None), (FRAME, FRAME), (VALUES, FRAME), (FRAME, VALUES)])
def test_the_plot_shows_the_times(source, recording):
    result = cycles.states(source, 2, random_state=0)
    ax = mts.plot.states(result, recording, ax=Figure().add_subplot())
    assert ax.get_xlabel() == "time (Europe/Oslo)"
    second = 1 / 86_400
    assert_allclose(ax.get_xlim(), date2num(STAMPS[[0, result.bounds[-1, 1]]]), rtol=0, atol=second)
    left = ax.collections[1].get_paths()[0].vertices[:, 0].min()
    assert_allclose(left, date2num(STAMPS[result.bounds[result.labels == 1][0, 0]]), rtol=0, atol=second)
