"""`align` through a matrix of local costs."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mlmts_c as mts
from mlmts_c.measures.step_patterns import STEP_PATTERNS

from . import reference

WINDOWS = [{}, {"window": 2}, {"max_slope": 1.5}, {"window_type": "slantedband", "window": 4}]


def align(costs, **options):
    return mts.align(costs, metric="precomputed", **options)


@pytest.mark.parametrize("pattern", ["symmetric1", "symmetric2", "asymmetric", "symmetricP1"])
@pytest.mark.parametrize("window", WINDOWS, ids=str)
def test_the_costs_of_two_series_give_their_alignment(rng, isa, pattern, window):
    x, y = rng.integers(4, size=41), rng.integers(4, size=38)  # with many ties
    expected = mts.align(x, y, cost="manhattan", step_pattern=pattern, **window)
    distance, path = align(np.abs(x[:, None] - y), step_pattern=pattern, **window)
    assert distance == expected.distance
    assert_array_equal(path, expected.path)


@pytest.mark.parametrize("shape", [(1, 1), (1, 30), (30, 1), (2, 3), (19, 45), (45, 19)])
@pytest.mark.parametrize("window", WINDOWS[:3], ids=str)
def test_any_matrix_equals_the_definition(rng, isa, shape, window):
    costs = rng.random(shape[::-1]).T
    distance, path = align(costs, **window)
    assert_allclose([distance, costs[tuple(path.T)].sum()], reference.warp(costs, **window), rtol=1e-13)
    assert path[0].tolist() == [0, 0] and path[-1].tolist() == [shape[0] - 1, shape[1] - 1]
    assert {tuple(step) for step in np.diff(path, axis=0)} <= {(0, 1), (1, 0), (1, 1)}


def test_open_ends_find_a_query():
    costs = np.abs(np.array([[3], [2]]) - [0, 1, 3, 2, 0]) + 1
    distance, path = align(costs, step_pattern="asymmetric", open_begin=True, open_end=True, normalize=True)
    assert distance == 1 and path.tolist() == [[0, 2], [1, 3]]


@pytest.mark.parametrize("pattern", STEP_PATTERNS)
def test_negative_costs_are_taken_only_where_a_shift_keeps_the_path(rng, pattern):
    costs = rng.random((12, 12))
    if STEP_PATTERNS[pattern].norm is None:
        with pytest.raises(ValueError, match=r"row \d+, column \d+ is -.* reward a path for its length"):
            align(costs - 5, step_pattern=pattern)
        return
    distance, path = align(costs - 5, step_pattern=pattern)
    unshifted, weight = align(costs, step_pattern=pattern), align(np.ones((12, 12)), step_pattern=pattern).distance
    assert_array_equal(path, unshifted.path)
    assert_allclose(distance, unshifted.distance - 5 * weight, rtol=1e-13)


@pytest.mark.parametrize("pattern", ["symmetric1", "symmetric2", "asymmetric"])
def test_infinite_costs_forbid_matches(isa, pattern):
    costs = np.ones((20, 20))
    costs[10, :13] = np.inf
    assert np.isfinite(costs[tuple(align(costs, step_pattern=pattern).path.T)]).all()
    for blocked in (np.s_[10], np.s_[0, 0], np.s_[-1, -1]):
        closed = costs.copy()
        closed[blocked] = np.inf
        with pytest.raises(ValueError, match="infinite sum"):
            align(closed, step_pattern=pattern)


@pytest.mark.parametrize(
    ("costs", "options", "message"),
    [
        ([[1, 2], [np.nan, -1]], {}, "row 1, column 0 is NaN"),
        (np.ma.masked_equal([[1, 2], [3, 4]], 2), {}, "row 0, column 1 is NaN"),
        ([[1, -np.inf]], {"step_pattern": "symmetric2"}, "row 0, column 1 is -inf"),
        ([1, 2, 3], {}, r"its shape is \(3,\)"),
        (np.ones((2, 2, 2)), {}, r"its shape is \(2, 2, 2\)"),
        (np.ones((0, 2)), {}, r"its shape is \(0, 2\)"),
        ([[1, 2], [3]], {}, "not a rectangular array"),
        ([[1j]], {}, "real numbers"),
        (np.ones((3, 9)), {"window_type": "sakoechiba", "window": 2}, "smallest band that works for them is 6"),
        ([[1]], {"cost": "euclidean"}, "no parameter 'cost'"),
        ([[1]], {"y": [1]}, "leave out y"),
    ],
)
def test_bad_input_is_named(costs, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        align(costs, **options)


@pytest.mark.parametrize("second", [(), ("precomputed",)])
def test_a_lone_matrix_is_not_taken_for_costs(second):
    with pytest.raises(TypeError, match='metric="precomputed"'):
        mts.align(np.ones((3, 3)), *second)
