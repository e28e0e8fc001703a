import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import mlmts_c as mts
from mlmts_c.cycles import change_points
from tests.archive import real_file
from tests.cycles import machine

N, AT = 2400, 1400
T = np.arange(N)
AFTER = T >= AT
SINE = np.sin(T / 8)


def noise(rng, *channels):
    return rng.normal(size=(N, *channels))


def autoregression(rng, *coefficients):
    return lfilter([1], [1, *np.negative(coefficients)], rng.normal(size=N + 500))[500:]


def steady_machine(rng):
    starts, _ = machine.schedule(N, rng)
    return machine.samples(0, N, starts, 0 * starts, rng)


def with_values(x, where, value):
    x[where] = value
    return x


UNCHANGING = {
    "white noise": lambda rng: noise(rng, 3),
    "AR(1)": lambda rng: autoregression(rng, 0.9),
    "AR(1) near a unit root": lambda rng: autoregression(rng, 0.99),
    "AR(2)": lambda rng: autoregression(rng, 1.6, -0.9),
    "random walk": lambda rng: noise(rng).cumsum(),
    "heavy tails": lambda rng: rng.standard_t(2, N),
    "rare events": lambda rng: rng.poisson(0.05, N),
    "spikes": lambda rng: with_values(noise(rng), [500, 1500], 1e9),
    "noisy sine": lambda rng: SINE + 0.3 * noise(rng),
    "exact sine": lambda rng: np.sin(2 * np.pi * T / 50),
    "sine that beats with the sampling": lambda rng: np.sin(2 * np.pi * T / 50.01),
    "sine that beats with the averaging": lambda rng: np.sin(2 * np.pi * T / 51) + 0.05 * noise(rng),
    "a few slow cycles": lambda rng: np.sin(T / 70) + 0.1 * noise(rng),
    "square wave": lambda rng: (T % 200 < 70) + 0.05 * noise(rng),
    "a burst in each cycle": lambda rng: noise(rng) * (0.1 + (T % 200 < 60)),
    "machine": steady_machine,
    "trend": lambda rng: T / 500 + noise(rng),
    "exact ramp": lambda rng: 0.1 * T,
    "rounded drift": lambda rng: np.round(T / 200 + 0.1 * noise(rng)),
    "constant": lambda rng: np.full((N, 2), 0.1),
    "a gap": lambda rng: with_values(np.c_[SINE + 0.1 * noise(rng), noise(rng)], slice(1000, 1420), np.nan),
    "a gap in a trend": lambda rng: with_values(T / 100 + noise(rng), slice(1000, 1600), np.nan),
    "a gap in a random walk": lambda rng: with_values(noise(rng).cumsum(), slice(700, 1900), np.nan),
    "slowly rising frequency": lambda rng: np.sin(T / 8 + T**2 / 1e5) + 0.2 * noise(rng),
    "slowly rising amplitude": lambda rng: SINE * (1 + T / N) + 0.2 * noise(rng),
    "scattered gaps": lambda rng: with_values(SINE + 0.1 * noise(rng), rng.random(N) < 0.1, np.nan),
}
CHANGING = {
    "level": ("level", 15, lambda rng: noise(rng) + 1.5 * AFTER),
    "exact level": ("level", 0, lambda rng: 1.0 * AFTER),
    "level at a large offset": ("level", 2, lambda rng: 1e12 + noise(rng) + 5 * AFTER),
    "level among spikes": ("level", 15, lambda rng: with_values(noise(rng), [500, 1500], 1e9) + 1.5 * AFTER),
    "level of a cycle": ("level", 25, lambda rng: SINE + 0.5 * AFTER + 0.1 * noise(rng)),
    "level on a trend": ("level", 2, lambda rng: T / 100 + noise(rng) + 6 * AFTER),
    "level of an AR(1)": ("level", 10, lambda rng: autoregression(rng, 0.9) + 12 * AFTER),
    "gradual level": ("level", 25, lambda rng: np.clip((T - AT) / 100, -0.5, 0.5) + 0.03 * noise(rng)),
    "spread": ("spread", 25, lambda rng: noise(rng) * (1 + AFTER)),
    "amplitude": ("spread", 50, lambda rng: SINE * (1 + 0.5 * AFTER) + 0.1 * noise(rng)),
    "frequency": ("shape", 50, lambda rng: np.where(AFTER, np.sin(T / 6.5), SINE) + 0.2 * noise(rng)),
    "waveform": ("shape", 25, lambda rng: np.where(AFTER, 0.64 * np.sign(SINE), SINE) + 0.2 * noise(rng)),
    "autocorrelation": (None, 25, lambda rng: np.where(AFTER, autoregression(rng, 0.9) / 2.3, noise(rng))),
}


@pytest.mark.parametrize("case", UNCHANGING)
def test_a_recording_that_does_not_change_has_none(rng, case):
    found = change_points(UNCHANGING[case](rng))
    assert repr(found) == "<ChangePoints: none>"
    assert found.bounds.tolist() == [[0, N]]
    assert list(found.to_frame()) == ["position", "score", "kind", "channel"]


@pytest.mark.parametrize("case", CHANGING)
def test_one_change_is_found_and_named(rng, case):
    kind, tolerance, make = CHANGING[case]
    found = change_points(make(rng))
    assert found.positions.tolist() == pytest.approx([AT], abs=tolerance)
    assert kind in (None, found.kinds[0])
    assert found.scores[0] > 1


def test_one_tiny_channel_changes_among_large_noisy_ones(rng):
    others = 1e9 * noise(rng, 3), autoregression(rng, 0.99), np.ones(N), np.full(N, np.nan)
    found = change_points(np.column_stack([*others, 1e-9 * CHANGING["waveform"][2](rng)]))
    assert found.positions.tolist() == pytest.approx([AT], abs=25)
    assert found.channels.tolist() == [6]


def test_a_change_that_no_channel_shows_alone(rng):
    x = noise(rng)
    found = change_points(np.c_[x, np.where(AFTER, -x, x) + 0.5 * noise(rng)])
    assert found.positions.tolist() == pytest.approx([AT], abs=15)
    assert found.to_frame()["channel"].tolist() == [None]


def test_a_flat_stretch_is_a_segment(rng):
    x = with_values(SINE + 0.1 * noise(rng), slice(1000, 1500), 0.3)
    assert change_points(x).positions.tolist() == pytest.approx([1000, 1500], abs=20)


def test_a_setting_with_many_values_is_no_rounded_drift():
    steps = [100, 450, 600, 1000, 1150, 1400, 1900, 2000, 2250]
    assert change_points(np.searchsorted(steps, T, "right")).positions.tolist() == steps


def test_a_gap_in_one_channel_hides_no_change_in_another(rng):
    x = with_values(noise(rng, 2), (slice(1000, 2000), 0), np.nan)
    x[:, 1] += 5 * AFTER
    assert change_points(x).positions.tolist() == pytest.approx([AT], abs=1)


@pytest.mark.parametrize("slope", [0, 0.01])
def test_a_step_during_a_gap_is_placed_at_its_end(rng, slope):
    x = with_values(slope * T + noise(rng) + 10 * AFTER, slice(1000, 1600), np.nan)
    assert change_points(x).positions.tolist() == [1600]


def test_a_shape_that_lasts_only_a_while(rng):
    x = np.where((T >= 1000) & (T < AT), 0.64 * np.sign(SINE), SINE) + 0.2 * noise(rng)
    assert change_points(x).positions.tolist() == pytest.approx([1000, AT], abs=25)


def test_the_longest_window_that_is_accepted_is_also_tried(rng):
    found = change_points(CHANGING["frequency"][2](rng), 1, length=N // 12)
    assert found.kinds.tolist() == ["shape"]
    assert found.positions.tolist() == pytest.approx([AT], abs=N // 24)


def test_many_changes_in_a_recording_that_is_too_long_for_one_interval(rng):
    lengths = rng.integers(700, 2500, 12)
    x = np.sin(np.repeat(np.resize([0.2, 0.3], 12), lengths).cumsum()) + 0.2 * rng.normal(size=lengths.sum())
    assert change_points(x).positions == pytest.approx(lengths.cumsum()[:-1], abs=40)


def test_changes_at_a_steady_pace_are_a_cycle_unless_min_length_is_given(rng):
    x = 8 * (T // 100 % 2) + noise(rng)
    assert len(change_points(x)) == 0
    assert change_points(x, min_length=40).positions.tolist() == list(range(100, N, 100))


def test_a_given_number_takes_the_strongest(rng):
    x = noise(rng) + 20 * AFTER + 2 * (T >= 600)
    assert change_points(x, 0).positions.tolist() == []
    assert change_points(x, 1).positions.tolist() == [AT]
    found = change_points(x, 5, min_length=150)
    assert found.positions[found.scores > 1].tolist() == pytest.approx([600, AT], abs=8)
    assert len(found) == 5
    assert np.diff(found.bounds).min() >= 150


@pytest.mark.parametrize("options", [{"length": 60}, {"length": 16}, {"method": "fluss"}])
def test_a_given_length_and_fluss(rng, options):
    found = change_points(CHANGING["waveform"][2](rng), 1, **options)
    assert found.positions.tolist() == pytest.approx([AT], abs=60)


def test_threads_chunks_and_units_change_nothing(rng):
    x = np.c_[CHANGING["frequency"][2](rng), noise(rng) + 3 * (T > 500)]
    expected = change_points(x, n_jobs=1)
    again = pickle.loads(pickle.dumps(change_points(iter(np.array_split(x * [2.0**80, 2.0**-80], 7)), n_jobs=2)))
    assert len(expected) == 2
    assert again.to_frame().equals(expected.to_frame())


def test_positions_are_the_tables_own_rows_and_times_are_in_its_zone(rng):
    times = pd.date_range("2024-03-30", periods=N, freq="min", tz="Europe/Berlin")
    table = pd.DataFrame({"time": times, "load": with_values(noise(rng) + 20 * AFTER, slice(100, 300), np.nan)})
    found = change_points(table, missing="drop")
    assert found.bounds.tolist() == [[0, AT], [AT, N]]
    assert found.to_frame().drop(columns="score").values.tolist() == [[AT, "level", "load", times[AT]]]


def test_the_start_of_a_real_walk():
    found = change_points(pd.read_csv(real_file("Daphnet_S06R02E0.csv")).drop(columns="is_anomaly"))
    assert 1450 < found.positions[found.scores.argmax()] < 1600
    assert len(found) <= 3


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        (np.arange(15.0), {}, "15 sample.*two segments of 8"),
        (np.arange(40.0), {"min_length": 24}, "40 sample.*two segments of 24; pass min_length=20"),
        (np.full(100, np.nan), {}, "only missing values"),
        (np.r_[np.inf, np.zeros(99)], {}, "inf at time 0"),
        (np.ones(100), {"n_change_points": 1}, "only 0 of 1 change point"),
        (SINE, {"n_change_points": 500}, "of 500 change point.*min_length"),
        (SINE, {"n_change_points": 500, "method": "fluss"}, "of 500 change point"),
        (SINE, {"n_change_points": -1}, "n_change_points must be"),
        (SINE, {"method": "fluss"}, "FLUSS cannot tell.*n_change_points"),
        (SINE, {"method": "clap"}, "did you mean 'clasp'"),
        (SINE, {"length": 1000}, "length is 1,000.*12 windows"),
        (SINE, {"min_length": 2}, "min_length must be"),
    ],
)
def test_bad_input_is_named(x, options, message):
    with pytest.raises(mts.InputError if "method" not in options else ValueError, match=message):
        change_points(x, **options)


def test_too_much_work_is_refused(monkeypatch):
    monkeypatch.setattr("mlmts_c.cycles.changes.MOST_FLUSS_WORK", 1000)
    with pytest.raises(ValueError, match=r'FLUSS would compare 2,400 windows.*method="clasp"'):
        change_points(SINE, 1, method="fluss")
    monkeypatch.setattr("mlmts_c.cycles.changes.MOST_VALUES", 1000)
    with pytest.raises(ValueError, match=r"2,400 values.*at most 1,000"):
        change_points(SINE)


def test_steps_too_many_for_any_to_stand_out(rng):
    lengths = rng.integers(50, 400, 40)
    x = np.repeat(rng.choice([-10, 10], 40).cumsum(), lengths) + rng.normal(size=lengths.sum())
    assert change_points(x).positions.tolist() == lengths.cumsum()[:-1].tolist()
