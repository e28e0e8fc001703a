"""`matrix_profile` against its definition."""

import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mlmts_c as mts
from mlmts_c import cycles
from mlmts_c.cycles import joins
from tests.cycles import plain_profile as plain

KINDS = list(plain.hard_recordings(np.random.default_rng(0)))
RTOL = 1e-11  # direct sums of a few dozen terms, whose differences cancel at most a few digits
NORMALIZING = 1e-14  # it rounds each sample, here and in the reference, however near two windows are


def assert_nearest(profile, expected, size=slice(None)):
    assert_array_equal(profile.positions[size], expected[1])
    atol = NORMALIZING if getattr(profile, "normalize", False) else 0
    assert_allclose(profile.distances[size], expected[0], rtol=RTOL, atol=atol)


def assert_same(profile, other):
    for name in ("distances", "positions", "subsets"):
        assert_array_equal(getattr(profile, name), getattr(other, name), strict=True)


@pytest.fixture
def small_tiles(monkeypatch):
    for name, value in {"SIDE": 70, "SIDE_IN_LENGTHS": 1, "LEAST_SIDE": 30, "BLOCK_VALUES": 10_000}.items():
        monkeypatch.setattr(joins, name, value)


@pytest.mark.parametrize("normalize", [True, False])
@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize("kind", KINDS)
def test_hard_recordings(kind, width, normalize, rng):
    x = plain.hard_recordings(rng, width=width)[kind]
    pairs = plain.Pairs(x, 13, normalize=normalize)
    assert_nearest(cycles.matrix_profile(x, 13, normalize=normalize, k=3), pairs.nearest(3))
    profile = cycles.matrix_profile(x, 13, normalize=normalize, k=2, subset="all")
    for size in range(width):
        assert_nearest(profile, pairs.nearest(2, size + 1), size)


def test_random_settings(isa, rng, small_tiles):
    for _ in range(40):
        width, length, k = int(rng.integers(1, 8)), int(rng.integers(4, 40)), int(rng.integers(1, 6))
        x, y = (plain.hard_recordings(rng, 200, width)[kind] for kind in rng.choice(KINDS, 2))
        x, y = x[rng.integers(200 - length) :], y[rng.integers(200 - length) :] if rng.random() < 0.4 else None
        normalize, subset = bool(rng.integers(2)), int(rng.integers(width + 1)) or None
        exclusion = int(rng.integers(50)) if y is None else None
        options = {"normalize": normalize, "k": k, "subset": subset, "exclusion": exclusion, "missing": "keep"}
        profile = cycles.matrix_profile(x, length, y, **options, layout="channels_last")
        assert_nearest(profile, plain.Pairs(x, length, y, normalize).nearest(k, subset, exclusion))


def test_windows_of_one_and_two_samples(rng):
    x = rng.normal(size=(40, 2))
    assert_nearest(cycles.matrix_profile(x, 2, k=2), plain.Pairs(x, 2).nearest(2))
    assert_nearest(cycles.matrix_profile(x, 1, k=2, normalize=False), plain.Pairs(x, 1, normalize=False).nearest(2))


@pytest.mark.parametrize("normalize", [True, False])
def test_no_drift_over_a_million_samples(normalize, rng):
    """A long recording against a short one runs the same sums as a self-join, in a thousandth of the time."""
    long, short = 1e6 + rng.normal(size=1_000_000).cumsum(), rng.normal(size=200).cumsum()
    long[[1000, 500_000]] = 1e9
    long[500_001:500_201] = long[-200:] = short + 1e6
    short = long[-200:].copy()
    profile = cycles.matrix_profile(short, 50, long, normalize=normalize, k=2)
    assert_array_equal(profile.positions, np.arange(151)[:, None] + [500_001, 999_800])
    assert (profile.distances == 0).all()
    rows = np.r_[940:1100, 499_940:500_100, 999_700:999_951]
    back = cycles.matrix_profile(long, 50, short, normalize=normalize, k=1)
    expected = plain.Pairs(long[rows[:, None] + np.arange(50)].ravel(), 50, short, normalize, np.s_[::50])
    assert_nearest(back, expected.nearest(1), rows)


@pytest.mark.parametrize("normalize", [True, False])
@pytest.mark.parametrize("kind", ["walk", "spikes", "burst", "near repeats"])
def test_diagonals_of_thousands_of_steps(kind, normalize, rng):
    x, rows = plain.hard_recordings(rng, 9000)[kind], np.r_[1790:1810:2, 3020:3040:2, 4490:4510:2, 8100:8977:80]
    profile = cycles.matrix_profile(x, 24, normalize=normalize, k=3, n_jobs=1)
    assert_nearest(profile, plain.Pairs(x, 24, None, normalize, rows).nearest(3), rows)


STUMPY = """
import sys, numpy as np, stumpy
x, y = np.load(sys.argv[1])
results = {"all": stumpy.mstump(x.T, 8), "raw all": stumpy.mstump(x.T, 8, normalize=False)}
for name, other, normalize in [("own", None, True), ("raw", None, False), ("other", y[:, 0], True)]:
    profile = stumpy.stump(x[:, 0], 8, other, ignore_trivial=other is None, normalize=normalize, k=2)
    results[name] = profile[:, :2].astype(float), profile[:, 2:4].astype(float)
np.savez(sys.argv[2], **results)
"""


@pytest.mark.skipif(not find_spec("stumpy"), reason="stumpy is not installed")
def test_equals_stumpy(rng, tmp_path):
    """It runs uncompiled, which is quicker at this size. Its own running sums are good to about 1e-7."""
    x, y = both = rng.normal(size=(2, 70, 3)).cumsum(axis=1)
    x[30, 0], x[10:18, 0], x[50:58, :2] = np.nan, 1, 2
    np.save(tmp_path / "in.npy", both)
    command = [sys.executable, "-W", "ignore", "-c", STUMPY, tmp_path / "in.npy", tmp_path / "out.npz"]
    subprocess.run(command, check=True, env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    ours = {
        "all": cycles.matrix_profile(x, 8, subset="all"),
        "raw all": cycles.matrix_profile(x, 8, subset="all", normalize=False),
        "own": cycles.matrix_profile(x[:, 0], 8, k=2),
        "raw": cycles.matrix_profile(x[:, 0], 8, k=2, normalize=False),
        "other": cycles.matrix_profile(x[:, 0], 8, y[:, 0], k=2),
    }
    for name, (distances, positions) in np.load(tmp_path / "out.npz").items():
        assert_allclose(ours[name].distances, distances, rtol=1e-7, atol=1e-7, err_msg=name)
        untied = ~np.isclose(distances, np.sqrt(8))  # all windows are equally far from a flat one
        assert_array_equal(ours[name].positions[untied], positions[untied], name)


@pytest.mark.parametrize("scale", [2.0**-900, 2.0**450])
def test_the_unit_changes_nothing(scale, rng):
    x = rng.normal(size=(100, 2))
    assert_same(cycles.matrix_profile(x * [scale, 1], 10), cycles.matrix_profile(x, 10))
    scaled, plain_unit = (cycles.matrix_profile(y, 10, normalize=False) for y in (x * scale, x))
    assert_array_equal(scaled.distances, plain_unit.distances * scale)


def test_the_channels_chosen(rng):
    x = rng.normal(size=(200, 4))
    x[150:180, [1, 3]], x[100, 0] = 5 * x[20:50, [1, 3]] + 2, np.nan
    profile = cycles.matrix_profile(x, 30, subset=2)
    assert (profile.positions[20], profile.distances[20]) == (150, 0)
    assert profile.subsets[20].tolist() == [False, True, False, True]
    every, channels = cycles.matrix_profile(x, 30, subset="all", k=2), plain.Pairs(x, 30).channels
    own = every.channel_distances(np.arange(171)[:, None], every.positions)
    found = every.positions >= 0
    assert_allclose(own[found], channels[np.arange(171)[:, None], every.positions][found], rtol=RTOL)
    assert np.isinf(own[~found]).all()
    ranks = own.argsort(axis=3, kind="stable").argsort(axis=3)
    assert_array_equal(every.subsets, (ranks <= np.arange(4)[:, None, None, None]) & found[..., None])
    assert cycles.matrix_profile(x, 30).subsets is None


@pytest.mark.parametrize("other", [False, True])
@pytest.mark.parametrize("options", [{}, {"k": 3, "subset": "all"}, {"k": 2, "normalize": False}], ids=str)
def test_the_same_bits_however_the_work_is_cut(options, other, rng, request):
    x = np.concatenate(list(plain.hard_recordings(rng, 160, 2).values())[3::2])
    y = x[::-1][:300] if other else None
    expected = cycles.matrix_profile(x, 11, y, n_jobs=1, **options)
    request.getfixturevalue("small_tiles")
    assert_same(cycles.matrix_profile(x, 11, y, n_jobs=3, **options), expected)
    with ThreadPoolExecutor(2) as pool:
        assert_same(cycles.matrix_profile(x, 11, y, executor=pool, **options), expected)
        grown = cycles.matrix_profile(x[:11], 11, y, **options)
        for number, samples in enumerate(np.split(x[11:], [1, 2, 90, 400, 401, 700])):
            grown.update(samples, executor=pool if number % 2 else None)
    assert_same(pickle.loads(pickle.dumps(grown)), expected)


def test_avoided_zones(rng, small_tiles):
    x = rng.normal(size=(300, 2)).cumsum(axis=0)
    pairs = plain.Pairs(x, 12)
    avoided = np.column_stack([pairs.nearest(1, exclusion=11)[1], rng.integers(-1, 5, 289)])
    with ThreadPoolExecutor(2) as pool:
        for executor in (None, pool):
            found = joins.Join(x, None, joins.Rules(12, True, 11), avoided).nearest(executor=executor)
            assert_nearest(found, pairs.nearest(1, None, 11, avoided), np.s_[:, 0])


def test_a_table_keeps_its_times_and_names(rng):
    times = pd.date_range("2026-03-01", periods=80, freq="h", tz="Europe/Oslo")
    table = pd.DataFrame(rng.normal(size=(80, 2)), times, ["load", "heat"])
    profile = cycles.matrix_profile(table[:60], 10, subset=1)
    profile.update(table[60:61])
    profile.update(table[61:][["heat", "load"]])
    assert_same(profile, cycles.matrix_profile(table.to_numpy(), 10, subset=1))
    assert (profile.channel_names, profile.time_zone, len(profile.times)) == (("load", "heat"), "Europe/Oslo", 71)
    frame = profile.to_frame()
    assert frame.start_time.tolist() == times[:71].tolist()
    assert frame.end_time.tolist() == times[9:].tolist()
    assert frame.channels.tolist() == [("load",) if row[0] else ("heat",) for row in profile.subsets]
    swapped = cycles.matrix_profile(table, 10, table[["heat", "load"]])
    assert_array_equal(swapped.positions, np.arange(71))
    assert_same(cycles.matrix_profile(table.reset_index(), 10, table.to_numpy(), time="index"), swapped)
    with pytest.raises(ValueError, match="pass later ones"):
        profile.update(table[70:])
    with pytest.raises(ValueError, match="the new samples have no times"):
        profile.update(table.to_numpy())
    assert len(profile.values) == 80


@pytest.mark.parametrize("missing", ["keep", "interpolate", "previous", "drop"])
@pytest.mark.parametrize("time", [pd.date_range("2026-03-01", periods=700, freq="min"), 0.5 * np.arange(700)], ids=type)
def test_absent_time_steps_in_a_table_its_chunks_and_its_updates(missing, time, rng, monkeypatch):
    monkeypatch.setattr("mlmts_c.cycles.labelled.BATCH_ROWS", 256)
    x, present = rng.normal(size=(700, 2)), np.r_[:256, 260:400, 410:700]
    x[[100, 516], [0, 1]] = np.nan
    table = pd.DataFrame({"time": time, "a": x[:, 0], "b": x[:, 1]}).iloc[present]
    x[np.setdiff1d(np.arange(700), present)] = np.nan
    whole = cycles.matrix_profile(table, 10, missing=missing)
    assert_allclose(whole.values, cycles.matrix_profile(x, 10, missing=missing).values, rtol=1e-13)
    if missing != "drop":
        assert_array_equal(whole.to_frame().start, np.searchsorted(present, np.arange(691)))
    grown = cycles.matrix_profile(table[:256], 10, missing=missing)
    for rows in (np.s_[256:257], np.s_[257:]):
        grown.update(table[rows])
    for other in (grown, cycles.matrix_profile(iter([table[:300], table[300:]]), 10, missing=missing)):
        assert_same(other, whole)
        pd.testing.assert_frame_equal(other.to_frame(), whole.to_frame())


def test_gaps_that_spoil_most_windows_must_be_asked_for(rng):
    table = pd.DataFrame({"time": np.flatnonzero(np.arange(200) % 15), "a": rng.normal(size=186)})
    with pytest.raises(ValueError, match=r"6\d% of the windows of the recording have a missing value or time step"):
        cycles.matrix_profile(table, 10, time="time")
    assert np.isfinite(cycles.matrix_profile(table, 10, time="time", missing="keep").distances).any()
    x = np.column_stack([table.a, np.full(186, np.nan)])
    with pytest.raises(ValueError, match="100% of the windows"):
        cycles.matrix_profile(x, 10)
    assert_array_equal(cycles.matrix_profile(x, 10, subset=1).positions, cycles.matrix_profile(x[:, 0], 10).positions)


def test_the_frame_counts_the_users_rows(rng):
    x = rng.normal(size=(50, 2))
    x[10:15] = np.nan
    profile = cycles.matrix_profile(x, 8, k=2, subset="all", missing="drop")
    rows, frame = np.r_[:10, 15:50], profile.to_frame()
    assert len(frame) == 38 * 2 * 2
    part = frame[(frame["size"] == 2) & (frame["rank"] == 1)]
    assert_array_equal(part.start, rows[:38])
    assert_array_equal(part.neighbor, rows[profile.positions[1, :, 0]])
    assert_array_equal(part.distance, profile.distances[1, :, 0])


def test_any_form_of_recording(rng, tmp_path):
    x = plain.hard_recordings(rng, width=2)["gaps"]
    np.save(tmp_path / "x.npy", x)
    expected = cycles.matrix_profile(x, 9)
    assert_same(cycles.matrix_profile(tmp_path / "x.npy", 9), expected)
    assert_same(cycles.matrix_profile(iter(np.array_split(x, 7)), 9), expected)
    assert_same(cycles.matrix_profile(pd.DataFrame(x, columns=["a", "b"]), 9), expected)
    assert_same(cycles.matrix_profile(mts.as_collection([x], missing="keep"), 9), expected)
    assert_same(cycles.matrix_profile(x.T, 9, layout="channels_first"), expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"length": 1}, "length must be"),
        ({"length": 51}, "the recording has 50 samples, fewer than"),
        ({"other": np.zeros((5, 2))}, "the other recording has 5 samples"),
        ({"other": np.zeros(50)}, "1 channel.s. in the other recording, but 2"),
        ({"other": np.zeros((50, 2)), "exclusion": 3}, "exclusion is for a recording against itself"),
        ({"other": np.full((50, 2), np.inf)}, "the value inf at time 0"),
        ({"other": np.full((50, 2), np.nan), "missing": "error"}, "the value nan at time 0"),
        ({"subset": 3}, "subset must be"),
        ({"subset": "best"}, "unknown subset"),
        ({"k": 0}, "k must be"),
    ],
)
def test_refusals(options, message, rng):
    with pytest.raises(ValueError, match=message):
        cycles.matrix_profile(rng.normal(size=(50, 2)), **{"length": 10} | options)


def test_too_many_neighbours_are_refused_at_once():
    with pytest.raises(MemoryError, match="the matrix profile needs"):
        cycles.matrix_profile(np.zeros(100_000), 10, k=10**9)


def test_ctrl_c_leaves_the_profile_as_it_was(rng, ctrl_c):
    x = rng.normal(size=500_000)
    profile = cycles.matrix_profile(x[:100], 10)
    with ctrl_c():
        profile.update(x[100:])
    assert_same(profile, cycles.matrix_profile(profile.values, 10))


def test_the_progress_bar_counts_the_pairs(rng, capsys):
    cycles.matrix_profile(rng.normal(size=1009), 10, progress=True)
    assert "500k/500k" in capsys.readouterr().err


@pytest.mark.parametrize("shape", [(60,), (60, 3)])
def test_an_update_may_be_one_sample(shape, rng):
    x = rng.normal(size=shape)
    profile = cycles.matrix_profile(x[:50], 8)
    for sample in x[50:]:
        profile.update(sample)
    assert_array_equal(profile.distances, cycles.matrix_profile(x, 8).distances)
