import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import mlmts_c as mts
from mlmts_c import cycles
from tests.cycles import machine

ORDER, LENGTHS = [0, 1, 0, 2, 1, 2, 0], [500, 700, 450, 900, 400, 650, 800]
STATE = np.repeat(ORDER, LENGTHS)
N = len(STATE)
T = np.arange(N)
MAKERS = {
    "levels": lambda noise: noise + np.choose(STATE, [0, 10, 12.5]),
    "spreads": lambda noise: noise * np.choose(STATE, [1, 3, 0]),
    "shapes": lambda noise: (
        0.2 * noise + np.choose(STATE, [np.sin(T / 4), np.sin(T / 3), 0.7 * np.sign(np.sin(T / 4))])
    ),
}


@pytest.fixture
def levels(rng):
    return MAKERS["levels"](rng.normal(size=N))


@pytest.mark.parametrize("n_states", [None, 3])
@pytest.mark.parametrize("case", MAKERS)
def test_regimes_that_come_back_are_grouped_despite_a_wandering_channel(rng, case, n_states):
    x = np.c_[1e6 * lfilter([1], [1, -0.99], rng.normal(size=N)), MAKERS[case](rng.normal(size=N))]
    result = cycles.states(x, n_states, "regimes")
    assert result.labels.tolist() == ORDER
    assert result.bounds[:, 1] == pytest.approx(np.cumsum(LENGTHS), abs=30)
    assert result.transitions.tolist() == [[0, 1, 1], [1, 0, 1], [1, 1, 0]]
    assert repr(result) == "<States: 7 segments in 3 states (3, 2, 2)>"


def test_a_recording_without_cycles_gets_its_regimes_even_in_chunks(levels):
    expected = cycles.states(levels, 3, "regimes")
    result = pickle.loads(pickle.dumps(cycles.states(iter(np.array_split(levels, 9)), 3)))
    assert result.kind == "regimes"
    assert result.to_frame().equals(expected.to_frame())
    assert result.prototypes.shape == (3, 32, 1)
    np.testing.assert_allclose(result.prototypes.mean(axis=(1, 2)), [0, 10, 12.5], atol=0.6)


def test_a_few_regular_turns_are_regimes(rng):
    result = cycles.states(np.repeat([0, 6] * 4, 400) + rng.normal(size=3200))
    assert (result.kind, result.labels.tolist()) == ("regimes", [0, 1] * 4)


def test_fewer_states_join_the_nearest_and_more_cut_further(levels, rng):
    assert cycles.states(levels, 2).labels.tolist() == [0, 1, 0, 1, 1, 1, 0]
    assert cycles.states(levels, 1).runs.tolist() == [[0, N, 0]]
    assert cycles.states(levels, by="regimes", n_change_points=1).labels.tolist() == [0, 1]
    noise = rng.normal(size=2000)
    assert cycles.states(noise).runs.tolist() == [[0, 2000, 0]]
    assert cycles.states(noise, 3).labels.tolist() == [0, 1, 2]


def test_more_segments_than_are_compared_at_once(rng):
    order, lengths = np.resize([0, 1, 2, 1], 27), rng.integers(400, 700, 27)
    x = np.sin(np.repeat(np.choose(order, [0.3, 0.45, 0.65]), lengths).cumsum())
    result = cycles.states(x + 0.2 * rng.normal(size=len(x)), by="regimes")
    assert result.labels.tolist() == order.tolist()


def test_gaps_and_times(levels):
    gappy = np.c_[levels, levels]
    gappy[450:1300, 0] = gappy[2000:2100] = np.nan
    result = cycles.states(gappy, by="regimes")
    assert result.labels.tolist() == ORDER
    assert np.isfinite(result.distances).all()
    times = pd.date_range("2024-01-01", periods=N, freq="s", tz="Asia/Tokyo")
    table = cycles.states(pd.Series(levels, times)).to_frame()
    assert table["start_time"].tolist() == times[table["start"]].tolist()
    assert table["end_time"].tolist() == times[table["stop"] - 1].tolist()


def test_asking_for_cycles_gives_no_regimes(levels):
    with pytest.raises(ValueError, match=r'no cycles.*by="regimes"'):
        cycles.states(levels, 2, "peaks")
    with pytest.raises(ValueError, match="no cycles"):
        cycles.states(levels, mts.KMedoids(2))
    with pytest.raises(ValueError, match="are for cycles"):
        cycles.states(levels, mts.KMedoids(2), "regimes")
    with pytest.raises(TypeError, match="regimes have no option 'period'"):
        cycles.states(levels, 2, "regimes", period=50)


def test_the_number_of_the_cycles_states_is_chosen(rng):
    x, starts, states = machine.recording(20_000, rng)
    result = cycles.states(x, random_state=0)
    assert (result.kind, result.n_states) == ("cycles", len(set(machine.true_states(result.bounds, starts, states))))
    assert cycles.states(machine.samples(0, 20_000, starts, 0 * states, rng), random_state=0).n_states == 1
    assert cycles.states(np.sin(np.arange(5000) / 8), random_state=0).n_states == 1
