"""Every rule with every cost either has a kernel or is refused."""

import numpy as np
import pytest

import mlmts_c as mts
from mlmts_c._kernels.elastic import COSTS, RULES, Recurrence


def recurrence(X, coordinates=1, window=None, **settings):
    settings = {"rule": "symmetric1", "cost": "sqeuclidean"} | settings
    return Recurrence(X, X, parts=1, coordinates=coordinates, window=(window, 0, 0), **settings)


@pytest.mark.parametrize("coordinates", [1, 2])
@pytest.mark.parametrize("count", [2, 40], ids=["pairs", "lanes"])
@pytest.mark.parametrize("rule", RULES)
def test_a_rule_and_a_cost_give_distances_or_an_error(rule, count, coordinates, rng, isa):
    X = mts.as_collection(rng.uniform(size=(count, 9, 2 * coordinates + 1)))  # with room for any rule's extra numbers
    more = {"weights": np.ones(41), "moves": [(1, 1, [(1.0, 0, 0)])], "alpha": 0.1, "beta": 1}
    compiled = []
    for cost in COSTS:
        try:
            kernel = recurrence(X, coordinates, rule=rule, cost=cost, **more)
        except ValueError as error:
            assert f"no kernel is compiled for the rule '{rule}' with the cost '{cost}'" in str(error)
        else:
            kernel.fill(out := np.full((count, count), np.nan))
            assert np.isfinite(out).all() and out[0, 1] > (out[0, 0] + out[1, 1]) / 2 + 1e-3
            compiled.append(cost)
    assert compiled or coordinates > 1
    assert ("canberra" in compiled) == (rule == "pattern")


@pytest.mark.parametrize("setting", ["rule", "cost", "norm", "window"])
def test_an_unknown_name_is_refused(setting):
    with pytest.raises(ValueError, match="but not 'listed'"):  # a window that only C may choose
        recurrence(mts.as_collection([[1.0, 2.0]]), **{setting: "listed"})
