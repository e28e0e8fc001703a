import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import squareform

from mlmts_c import cycles, pdist
from mlmts_c._utils.errors import InputError, InputWarning
from mlmts_c.cycles import window_search
from tests.cycles import window_reference as reference

PATTERN = 3 * np.sin(np.linspace(0, 9, 40)) * np.linspace(1, 2, 40)


def planted(rng, starts=(100, 700), channels=1, within=slice(None)):
    x = rng.normal(size=(1000, channels))
    for start in starts:
        x[start : start + 40, within] = PATTERN[:, None] + 0.05 * rng.normal(size=(40, channels))[:, within]
    return x


def assert_found(result, starts, motif=0):
    np.testing.assert_allclose(np.sort(result.bounds[result.labels == motif, 0]), starts, atol=2)


def assert_in_step_with_the_planted_pair(result):
    """Where a channel of noise counts too, chance decides which part of the pattern is taken."""
    first, second = result.bounds[:2, 0]
    assert abs(first - 100) < 30 and abs(second - first - 600) <= 1


@pytest.mark.parametrize("most", [2, 4, 99])
@pytest.mark.parametrize(
    ("normalize", "radius", "channels"),
    [("windows", None, 1), ("channels", None, 3), (None, None, 2), ("windows", 2, 2), ("channels", 5, 1), (None, 0, 1)],
)
def test_motifs_are_those_of_plain_loops(normalize, radius, channels, most, rng):
    x = rng.normal(size=(330, channels)).cumsum(axis=0) * 10.0 ** np.arange(channels)
    x[150:153, 0] = np.nan
    expected = np.array(reference.motifs(reference.all_distances(x, 14, normalize, radius or 0), 14, 4, most))
    warping = {} if radius is None else {"metric": "dtw", "window": radius}
    result = cycles.motifs(x, 14, k=4, max_occurrences=most, normalize=normalize, **warping)
    np.testing.assert_array_equal(np.c_[result.labels, result.bounds], expected[:, [0, 1, 1]] + [0, 0, 14])
    np.testing.assert_allclose(result.distances, expected[:, 2], rtol=1e-9)
    np.testing.assert_allclose(np.linalg.norm(result.channel_distances, axis=1), result.pair_distances, rtol=1e-9)


def test_lower_bounds_lose_no_motif(rng, monkeypatch):
    """Windows, a band and blocks that are large enough for the kernel to prune."""
    monkeypatch.setattr(window_search, "LARGEST_BLOCK", 256)
    x = np.sin(np.cumsum(rng.uniform(0.05, 0.3, 1200))) + 0.1 * rng.normal(size=1200)
    D = squareform(pdist(reference.windows_of(x, 40, "windows"), "dtw", window=8))
    expected = np.array(reference.motifs(D, 40, 2, 2))
    result = cycles.motifs(x, 40, k=2, max_occurrences=2, metric="dtw", window=8)
    np.testing.assert_array_equal(result.bounds[:, 0], expected[:, 1])
    np.testing.assert_allclose(result.distances, expected[:, 2], rtol=1e-9)


def test_the_best_subset_is_that_of_plain_loops(rng):
    x = rng.normal(size=(200, 4)).cumsum(axis=0)
    expected = np.array(reference.motifs(reference.all_distances(x, 12, "windows", subset=2), 12, 3, 2))
    result = cycles.motifs(x, 12, subset=2, max_occurrences=2)
    np.testing.assert_array_equal(result.bounds[:, 0], expected[:, 1])
    np.testing.assert_allclose(result.distances, expected[:, 2], rtol=1e-9)


@pytest.mark.parametrize("subset", [None, 2])
def test_the_channels_that_make_a_motif_are_named(subset, rng):
    x = planted(rng, channels=3, within=[0, 2]) * [1e-3, 1e6, 1]
    result = cycles.motifs(pd.DataFrame(x, columns=["a", "b", "c"]), 40, k=1, subset=subset, max_occurrences=2)
    assert sorted(result.channels[0]) == ["a", "c"]
    assert_in_step_with_the_planted_pair(result)


def test_all_occurrences_are_found_on_the_motifs_channel(rng):
    x = planted(rng, (100, 400, 700), channels=4, within=[3])
    x[:, 0], x[380:460, 1] = 7, np.nan
    result = cycles.motifs(x, 40, k=1, subset=1)
    assert result.channels == [(3,)]
    assert_found(result, [100, 400, 700])


def test_dtw_finds_a_warped_copy_that_the_euclidean_distance_misses(rng):
    x, t = rng.normal(size=900), np.linspace(0, 1, 60)
    x[100:160], x[600:660] = np.sin(30 * t), np.sin(30 * (t + 0.13 * np.sin(2 * np.pi * t)))
    assert np.abs(cycles.motifs(x, 60, k=1).bounds[:2, 0] - [100, 600]).max() > 3
    assert_found(cycles.motifs(x, 60, k=1, metric="dtw", window=9), [100, 600])


@pytest.mark.parametrize("options", [{}, {"metric": "dtw"}, {"normalize": "channels"}, {"missing": "interpolate"}])
@pytest.mark.parametrize("filler", [0, 1e3, np.nan, np.linspace(-1.1, 2.3, 90)[:, None]])
def test_flat_stretches_and_gaps_are_no_motif(filler, options, rng):
    x = planted(rng)
    x[300:390] = x[500:590] = filler
    assert_found(cycles.motifs(x, 40, k=1, max_occurrences=2, **options), [100, 700])


def test_a_stuck_channel_makes_no_motif_and_a_switch_hides_none(rng):
    x = planted(rng, channels=3, within=[0])
    x[300:600, 1], x[:, 2] = 0.5, np.arange(1000) > 900
    assert_in_step_with_the_planted_pair(cycles.motifs(x, 40, k=1))


def test_short_bursts_on_a_flat_line_are_a_motif():
    x = np.zeros(1000)
    for start in (100, 400, 800):
        x[start : start + 10] = PATTERN[1:11]
    x[600:610] = 1
    assert cycles.motifs(x, 40).bounds[:, 0].tolist() == [85, 385, 785]


def test_a_sawtooth_is_not_flat():
    result = cycles.motifs(np.arange(500.0) % 50)
    assert result.length == 50 and result.bounds[:, 0].size == 10


def test_results_carry_rows_times_and_names(rng):
    times = pd.date_range("2024-03-30", periods=1000, freq="5min", tz="Europe/Madrid")
    frame = pd.DataFrame({"flow": planted(rng)[:, 0]}, index=times).drop(times[300:320])
    result = pickle.loads(pickle.dumps(cycles.motifs(frame, "200min", k=1)))
    table = result.to_frame()
    assert result.length == 40 and table.channels.tolist() == ["flow"] * 2
    assert_found(result, [100, 680])
    assert table.start_time.tolist() == frame.index[table.start].tolist()
    assert table.end_time.tolist() == frame.index[table.stop - 1].tolist()
    np.testing.assert_array_equal(result.occurrences(0), [frame[start:stop] for start, stop in result.bounds])


def test_the_length_is_the_period_or_a_stated_rule(rng):
    x = np.sin(np.arange(1200) * 2 * np.pi / 37) + 0.1 * rng.normal(size=1200)
    x[500:520] = np.nan
    assert cycles.motifs(x).length == 37
    assert cycles.motifs(np.tile([0, 1, 5, 2.0], 100) + 0.1 * rng.normal(size=400)).length == 12
    with pytest.warns(InputWarning, match="no period, so its windows are 60 samples long; pass length="):
        assert cycles.motifs(rng.normal(size=1200)).length == 60


def test_a_few_years_do_not_make_the_window_a_year_long(rng):
    hours = np.arange(4000)
    years = 5 * np.sin(hours * 2 * np.pi / 1000) + 0.2 * rng.normal(size=4000)
    days = years + np.sin(hours * 2 * np.pi / 24)
    assert cycles.period(np.c_[years, days]) > 900
    assert cycles.discords(np.c_[years, days]).length == 24
    with pytest.warns(InputWarning, match=r"only [34] times, so its windows are 100 samples long; pass length="):
        assert cycles.discords(years).length == 100


def test_max_distance_limits_pairs_and_occurrences(rng):
    x = planted(rng, (100, 400, 700))
    result = cycles.motifs(x, 40, max_distance=1)
    assert result.n_motifs == 1
    assert_found(result, [100, 400, 700])
    assert cycles.motifs(x, 40, max_distance=1e-3).to_frame().empty


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"length": 501}, "must hold two windows"),
        ({"length": 2}, "length must be a whole number of at least 3"),
        ({"length": "1h"}, "has no dates"),
        ({"length": 40, "window": 4}, 'window is the band of DTW; pass metric="dtw"'),
        ({"length": 40, "subset": 2}, "subset must be a whole number from 1 to 1"),
        ({"length": 40, "subset": 1, "metric": "dtw"}, "subset is for the Euclidean distance"),
        ({"length": 40, "normalize": "z"}, "unknown normalize"),
    ],
)
def test_bad_options_are_refused(options, message, rng):
    with pytest.raises(ValueError, match=message):
        cycles.motifs(planted(rng), **options)


def test_a_recording_with_too_little_left_is_refused(rng):
    with pytest.raises(InputError, match="flat stretches"):
        cycles.motifs(np.ones(300), 20)
    x = planted(rng)
    x[15:900:30] = np.nan
    with pytest.raises(InputError, match=r'30 gap.*missing="interpolate"'):
        cycles.motifs(x, 40)
    assert_found(cycles.motifs(x, 40, k=1, missing="interpolate"), [100, 700])
