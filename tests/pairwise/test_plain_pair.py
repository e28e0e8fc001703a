"""`distance` on two plain arrays gives the answers and the errors of the general way, which `n_jobs` forces."""

import numpy as np
import pytest

import mlmts_c as mts
from mlmts_c.pairwise.plain_pair import plain_distance


def outcome(*arguments, **options):
    try:
        return mts.distance(*arguments, **options)
    except (TypeError, ValueError) as error:
        return type(error), str(error)


@pytest.mark.parametrize("metric", ["dtw", "dtw_independent"])
@pytest.mark.parametrize(
    "params",
    [{}, {"window": 2}, {"cost": "euclidean", "step_pattern": "symmetric2"}, {"step_pattern": "asymmetric"}],
    ids=str,
)
def test_the_same_bits_in_any_layout_and_dtype(rng, isa, metric, params):
    x, y = 9 * rng.normal(size=(23, 3)), 9 * rng.normal(size=(17, 3))
    forms = [np.asarray, np.asfortranarray, np.float32, np.int16, lambda a: a[::-2], lambda a: a[:, 0]]
    for form in [*forms, lambda a: a.astype(">f8"), lambda a: a > 0]:
        expected = mts.distance(form(x), form(y), metric, n_jobs=1, **params)
        assert plain_distance(form(x), form(y), metric, params) == expected


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, 1e151])
@pytest.mark.parametrize("at", [0, 4, 8])
def test_unusable_values_are_still_refused(value, at):
    good, bad = np.arange(9.0), np.arange(9.0)
    bad[at] = value
    for pair in (good, bad), (bad, good):
        with pytest.raises(ValueError, match=f"at time {at}"):
            mts.distance(*pair)


@pytest.mark.parametrize(
    ("x", "y"),
    [
        (np.full(4, 1e-160), np.zeros(4)),
        (np.zeros(4), np.zeros(3)),
        (np.ones((2, 5)), np.ones((3, 5))),
        (np.ones((2, 5)), np.zeros((6, 5))),
        (np.ones((6, 2)), np.ones((4, 3))),
        (np.ones((6, 1)), np.zeros(6)),
        (np.ones(6), np.ones(0)),
        (np.ones((3, 0)), np.ones((3, 0))),
        (np.array(1.0), np.array(2.0)),
        (np.ones((3, 2, 2)), np.ones((3, 2, 2))),
        (np.ones(3), np.ones(3) * 1j),
        (np.ones(3), np.ma.masked_equal([1.0, 2, 3], 2)),
        (np.ones(3), np.zeros(25, np.uint8)[1:].view(float)),
    ],
)
def test_odd_arrays_go_the_general_way(x, y):
    assert outcome(x, y) == outcome(x, y, n_jobs=1)


def test_parameters_are_not_taken_for_their_equals(rng):
    x, y = rng.normal(size=(9, 2)), rng.normal(size=(5, 2))
    cases = [{"window": 1}, {"window": True}, {"window": [1]}, {"windw": 1}, {"window": 1, "window_type": "sakoechiba"}]
    for params in [*cases, {"weights": (1, 4)}, {"weights": [1, 4]}, {"cost": "cosine"}, {"dtype": "float32"}]:
        assert outcome(x, y, **params) == outcome(x, y, n_jobs=1, **params)
