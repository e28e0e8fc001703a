"""The expected values are what R 4.5 prints after set.seed(1)."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mlmts_c.datasets import RStream
from mlmts_r_compat import set_seed
from mlmts_r_compat.seed import stream


def test_uniforms_and_normals_are_those_of_r():
    assert RStream(1).uniform(3).tolist() == [0.2655086631421, 0.37212389963679016, 0.5728533633518964]
    assert_allclose(RStream(1).normal(3), [-0.6264538107423324, 0.18364332422208224, -0.8356286124100472], rtol=2e-15)


@pytest.mark.parametrize(
    ("N", "expected"), [(10, [9, 4, 7, 1, 2, 5, 3, 10, 6, 8]), (30, [25, 4, 7]), (100_000, [24388, 59521])]
)
def test_samples_are_those_of_r(N, expected):
    assert (RStream(1).sample(N, len(expected)) + 1).tolist() == expected


def test_sampling_with_replacement_is_that_of_r():
    assert (RStream(1).sample(10, 6, replace=True) + 1).tolist() == [9, 4, 7, 1, 2, 7]


def test_a_choice_of_one_uses_a_word_and_an_empty_sample_none():
    draws = RStream(1)
    assert draws.sample(5, 0).size == 0
    assert draws.index(1) == 0
    assert draws.uniform(1)[0] == RStream(1).uniform(2)[1]


@pytest.mark.parametrize("seed", [2**31, 1.5, "1", None])
def test_a_seed_is_an_r_integer(seed):
    with pytest.raises(ValueError, match="seed must be a whole number"):
        RStream(seed)


def test_a_sample_cannot_exceed_its_population():
    with pytest.raises(ValueError, match="k must be a whole number from 0 to 3"):
        RStream(1).sample(3, 4)


def test_the_shared_stream_advances_until_it_is_seeded_again():
    set_seed(-7)
    drawn = np.concatenate([stream().uniform(2), stream().uniform(2)])
    set_seed(-7)
    assert stream().uniform(4).tolist() == drawn.tolist()
    set_seed(None)
    assert stream().uniform(4).tolist() != drawn.tolist()
