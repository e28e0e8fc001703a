import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import squareform

from mlmts_c import cycles, pdist
from mlmts_c._utils.errors import InputError
from tests.cycles import window_reference as reference


def machine(rng, channels=1, size=2000):
    phases = np.arange(size)[:, None] * 2 * np.pi / 50 + np.arange(channels)
    return np.sin(phases) + 0.05 * rng.normal(size=phases.shape)


def holds(bounds, times):
    """Whether any of the stretches holds any of the times."""
    return ((bounds[..., :1] <= times) & (times < bounds[..., 1:])).any()


def check_against_loops(D, x, length, normalize, radius, rank):
    options = {"neighbor": rank, "normalize": normalize} | (
        {} if radius is None else {"metric": "dtw", "window": radius}
    )
    result, expected = cycles.discords(x, length, k=5, **options), np.array(reference.discords(D, length, 5, rank))
    np.testing.assert_allclose(result.distances, expected[:, 2], rtol=1e-9)
    np.testing.assert_array_equal(np.c_[result.bounds[:, 0], result.neighbors[:, 0]], expected[:, :2])
    np.testing.assert_allclose(np.linalg.norm(result.channel_distances, axis=1), result.distances, rtol=1e-9)
    np.testing.assert_allclose(result.scores, reference.scores(D, length, rank), rtol=1e-9)


@pytest.mark.parametrize(
    ("normalize", "radius", "channels"),
    [("channels", None, 3), ("windows", None, 1), (None, None, 2), ("channels", 2, 2), ("windows", 4, 1)],
)
def test_discords_and_scores_are_those_of_plain_loops(normalize, radius, channels, rng):
    x = rng.normal(size=(400, channels)).cumsum(axis=0) * 10.0 ** np.arange(channels)
    x[150:153, 0] = np.nan
    D = reference.all_distances(x, 12, normalize, radius or 0)
    for rank in (1, 2, 3):
        check_against_loops(D, x, 12, normalize, radius, rank)


@pytest.mark.parametrize("radius", [None, 2])
def test_short_recordings_with_ties_and_lacking_neighbours(radius, rng):
    for size in range(34, 50):
        x = rng.integers(0, 4, (size, 2)).astype(float)
        D = reference.all_distances(x, 8, None, radius or 0)
        for rank in (1, 3):
            if reference.discords(D, 8, 1, rank):
                check_against_loops(D, x, 8, None, radius, rank)


def test_lower_bounds_lose_no_discord(rng):
    """Windows, a band and blocks that are large enough for the kernel to prune."""
    x = np.sin(np.cumsum(rng.uniform(0.05, 0.3, 1750))) + 0.1 * rng.normal(size=1750)
    D = squareform(pdist(reference.windows_of(x, 32, "windows"), "dtw", window=10))
    for rank in (1, 2):
        check_against_loops(D, x, 32, "windows", 10, rank)


@pytest.mark.parametrize("metric", ["euclidean", "dtw"])
def test_a_channel_in_small_units_is_not_swamped(metric, rng):
    x = machine(rng, 3)
    x[1210:1230, 1] += 1.5
    result = cycles.discords(pd.DataFrame(x * [1e6, 1e-4, 1] + [0, 0, 1e9], columns=list("abc")), metric=metric)
    assert result.length == 50 and holds(result.bounds[0], 1220) and result.channels[0] == ("b",)
    assert result.distances[0] > 5 * result.usual_distance > 2.5 * result.distances[2]
    assert abs(result.scores.argmax() - 1220) < 12


def test_a_channel_of_noise_is_not_blamed(rng):
    x = np.c_[machine(rng), rng.normal(size=(2000, 3))]
    x[1210:1230, 0] += 2
    result = cycles.discords(x, 50, k=1)
    assert holds(result.bounds, 1220) and result.channels == [(0,)]


@pytest.mark.parametrize("metric", ["euclidean", "dtw"])
def test_an_anomaly_that_happens_twice_needs_the_second_neighbour(metric, rng):
    x = machine(rng)
    x[510:530] += 2
    x[1510:1530] += 2
    x[1000:1010] += 0.7
    assert holds(cycles.discords(x, k=1, metric=metric).bounds, 1005)
    twins = cycles.discords(x, k=2, neighbor=2, metric=metric).bounds
    assert holds(twins, 520) and holds(twins, 1520)


@pytest.mark.parametrize(
    "options", [{}, {"normalize": "windows"}, {"metric": "dtw"}, {"missing": "interpolate"}, {"missing": "previous"}]
)
def test_a_gap_is_no_anomaly(options, rng):
    x = machine(rng)
    x[400:533], x[1210:1230] = np.nan, x[1210:1230] + 0.6
    result = cycles.discords(x, k=1, **options)
    assert holds(result.bounds, [1210, 1229]) and result.n_left_out == 133
    np.testing.assert_array_equal(np.isnan(result.scores), np.isnan(x[:, 0]))


def test_a_stuck_sensor_is_an_anomaly_by_its_values_but_has_no_shape(rng):
    x = machine(rng)
    x[400:470], x[1210:1230] = x[400], x[1210:1230] + 0.6
    assert holds(cycles.discords(x, k=1).bounds, 435)
    by_shape = cycles.discords(x, k=1, normalize="windows")
    assert holds(by_shape.bounds, [1210, 1229]) and np.isnan(by_shape.scores[400:470]).all()


def test_regular_pauses_and_a_constant_channel_are_no_anomaly(rng):
    x = np.c_[machine(rng) * (np.arange(2000)[:, None] % 500 < 300), np.full(2000, 3.0)]
    x[1110:1130, 0] += 0.6
    result = cycles.discords(x, 50, k=1)
    assert holds(result.bounds, 1120) and result.channels == [(0,)]


@pytest.mark.parametrize("metric", ["euclidean", "dtw"])
def test_exact_copies_are_no_discords(metric):
    for x in (np.ones(400), np.sin(np.arange(400) * 2 * np.pi / 20)):
        assert cycles.discords(x, 20, metric=metric).to_frame().empty


def test_a_spike_does_not_spoil_later_scores(rng):
    x = machine(rng)
    clean = cycles.anomaly_scores(np.where(np.arange(2000)[:, None] == 100, np.nan, x), 50, normalize=None)
    x[100] = 1e15
    np.testing.assert_allclose(cycles.anomaly_scores(x, 50, normalize=None)[200:], clean[200:], rtol=1e-9)


@pytest.mark.parametrize("missing", ["keep", "interpolate", "drop"])
def test_scores_belong_to_the_users_rows(missing, rng):
    times = pd.date_range("2024-10-26", periods=2000, freq="min", tz="Europe/Madrid")
    frame = pd.DataFrame({"flow": machine(rng)[:, 0]}, index=times)
    frame.iloc[1500] += 8
    frame.iloc[700:750] = np.nan
    frame = frame.drop(times[300:400])
    result = pickle.loads(pickle.dumps(cycles.discords(frame, 50, k=1, missing=missing)))
    assert len(result.scores) == len(frame) and np.nanargmax(result.scores) == 1400 and holds(result.bounds, 1400)
    assert np.flatnonzero(np.isnan(result.scores)).tolist() == list(range(600, 650))
    assert result.scores_frame().score.idxmax() == times[1500]
    assert result.to_frame().start_time[0] == frame.index[result.bounds[0, 0]]
    np.testing.assert_array_equal(cycles.anomaly_scores(frame, 50, missing=missing), result.scores)


def test_threads_change_nothing(rng):
    x = machine(rng, 2, 1200)
    one, three = (cycles.discords(x, 50, metric="dtw", window=8, n_jobs=n) for n in (1, 3))
    np.testing.assert_array_equal(np.c_[one.bounds, one.distances], np.c_[three.bounds, three.distances])


def test_too_few_neighbours_are_refused(rng):
    with pytest.raises(InputError, match="no 5 windows of 50 samples"):
        cycles.discords(machine(rng, size=220), 50, neighbor=4)


@pytest.mark.parametrize("spike", [9999, -1e9, 3.4e38])
def test_a_spike_does_not_hide_a_fault_in_its_channel(spike, rng):
    x = machine(rng, 3)
    x[1400:1410, 1] += 1
    expected = cycles.discords(x, 50, k=1)
    x[500, 1] = spike
    result = cycles.discords(x, 50, k=2)
    assert holds(result.bounds[:1], 500) and holds(result.bounds[1:], 1405) and result.channels == [(1,), (1,)]
    assert result.distances[1] == pytest.approx(expected.distances[0], rel=1e-3)  # one sample fewer gives the variance
