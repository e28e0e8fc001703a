"""Series whose rows take turns, under a key with a name that says nothing and with no time in common."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import mlmts_c as mts


def table(rng, key, name="turbine"):
    walks = rng.normal(size=(len(key), key.max() + 1)).cumsum(axis=0) + 100 * np.arange(key.max() + 1)
    return pd.DataFrame({name: key, "power": walks[np.arange(len(key)), key], "wind": rng.normal(size=len(key))})


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("order", ["fixed", "random"])
@pytest.mark.parametrize("count", [2, 5])
def test_an_interleaved_key_is_no_channel(rng, count, order, timed):
    key = np.tile(rng.permutation(count), 100) if order == "fixed" else rng.integers(count, size=100 * count)
    rows = table(rng, key)
    rows = rows.assign(time=pd.date_range("2024-01-01", periods=len(key), freq="s")) if timed else rows
    with pytest.raises(mts.InputError, match=r'has a few values that take turns.*id="turbine"'):
        mts.as_collection(rows, **{} if timed else {"series": "single"})
    X = mts.as_collection(rows, id="turbine", missing="drop")
    assert_array_equal(X[list(X.names).index("1")][:, 0], rows.power[key == 1])


def test_switches_counts_and_calendars_stay_channels(rng):
    on, days = rng.integers(2, size=700), pd.date_range("2024-01-01", periods=700)
    columns = {"pump": on, "current": 5 * on + rng.normal(0, 0.1, 700), "faults": rng.poisson(2, 700)}
    rows = pd.DataFrame(columns | {"weekday": days.day_of_week, "level": rng.normal(size=700).cumsum()}, days)
    assert_array_equal(mts.as_collection(rows)[0], rows)
