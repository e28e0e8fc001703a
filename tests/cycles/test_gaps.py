"""Gaps in a recording that is held whole, and the rows that results count."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from mlmts_c import InputError, InputWarning, cycles


@pytest.fixture
def table(rng):
    x = np.sin(np.arange(1200)[:, None] * np.pi / 20 + [0, 1]) + 0.02 * rng.normal(size=(1200, 2))
    x[900, 1] += 3
    return pd.DataFrame(x, pd.date_range("2024-03-01", periods=1200, freq="min", name="time"), ["load", "heat"])


def test_rows_are_counted_in_order_of_time_whatever_the_form(table):
    table = table.drop(table.index[200:300])
    expected = cycles.discords(table, k=1)
    assert np.nanargmax(expected.scores) == 800 and len(expected.scores) == len(table)
    long = table.reset_index().melt("time", var_name="sensor")
    for found in cycles.discords(table[::-1], k=1), cycles.discords(long, k=1, channel="sensor", value="value"):
        assert_array_equal(found.bounds, expected.bounds)
        np.testing.assert_allclose(found.scores, expected.scores, rtol=1e-9)


def test_a_gap_and_as_many_repeated_times_do_not_cancel(table):
    table = table.iloc[np.r_[:200, 205:1000, 995:1200]].sort_index()
    assert np.nanargmax(cycles.anomaly_scores(table, duplicates="first")) == 895


def test_scattered_absent_steps_are_closed_up_and_a_long_gap_stays(table):
    table = table.iloc[np.setdiff1d(np.r_[:300, 400:1200], np.arange(5, 1200, 17))]
    with pytest.warns(InputWarning, match=r'short gap.*missing="interpolate"'):
        found = cycles.discords(table, 40, k=1)
    values = np.insert(table.to_numpy(), seam := table.index.searchsorted("2024-03-01 05:00"), np.nan, axis=0)
    np.testing.assert_allclose(found.scores, np.delete(cycles.anomaly_scores(values, 40), seam), rtol=1e-9)
    assert table.heat.idxmax() in table.index[slice(*found.bounds[0])]
    assert found.times[0, 0] == table.index[found.bounds[0, 0]]


def test_scattered_missing_values_are_kept_only_if_asked(table):
    table.iloc[5:800:17, 0] = np.nan
    with pytest.raises(InputError, match='missing="keep"'):
        cycles.discords(table, 40)
    assert np.nanargmax(cycles.anomaly_scores(table, 40, missing="keep")) == 900


def test_an_offset_does_not_make_a_discord_a_copy(table):
    found = cycles.discords(table + 1e12, 40, k=1, normalize=None)
    assert found.bounds[0, 0] <= 900 < found.bounds[0, 1]


@pytest.mark.parametrize("empty", [np.nan, None])
def test_an_update_may_be_all_gap(table, empty):
    profile = cycles.matrix_profile(table[:500], 40)
    profile.update(pd.DataFrame(empty, table.index[500:503], table.columns))
    profile.update(table[503:])
    table.iloc[500:503] = np.nan
    pd.testing.assert_frame_equal(profile.to_frame(), cycles.matrix_profile(table, 40).to_frame())


@pytest.mark.parametrize("missing", [None, "interpolate", "previous", "drop"])
@pytest.mark.parametrize("rows", [[500, 560], [501, 503, 505, 510]])
def test_gaps_within_a_short_update_are_seen(table, rows, missing):
    profile = cycles.matrix_profile(table[:500], "40min", missing=missing)
    profile.update(table.iloc[rows])
    profile.update(table[:0])
    profile.update(table[561:])
    expected = cycles.matrix_profile(table.iloc[np.r_[:500, rows, 561:1200]], 40, missing=missing)
    pd.testing.assert_frame_equal(profile.to_frame(), expected.to_frame(), check_exact=True)


def test_cycles_that_touch_a_kept_gap_are_left_out(table):
    expected = cycles.states(table, 1).bounds
    table.iloc[415:418, 1] = np.nan
    found = cycles.states(table, 1, missing="keep")
    assert_array_equal(found.bounds, expected[(expected[:, 1] <= 415) | (expected[:, 0] >= 418)])
    assert len(found.bounds) == len(expected) - 1 and (found.times[:, 0] == table.index[found.bounds[:, 0]]).all()
    table.iloc[100::30, 1] = np.nan
    with pytest.raises(ValueError, match=r'cycles touch a gap.*missing="interpolate"'):
        cycles.states(table, 1, "crossings", missing="keep")
    assert cycles.states(table, missing="keep").kind == "regimes"
