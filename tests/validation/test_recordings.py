"""R's recorded answers and signatures, replayed without R."""

import pytest

from validation import recording
from validation.cases import cases_by_function
from validation.signatures import signature_problem

SIGNATURES = recording.load("signatures")


@pytest.mark.parametrize("function", cases_by_function())
def test_the_port_gives_the_recorded_answers(function):
    verdicts = recording.replay(function, cases_by_function()[function])
    assert [f"{verdict.case}: {verdict.problem}" for verdict in verdicts if verdict.problem] == []


@pytest.mark.parametrize("function", SIGNATURES)
def test_the_signature_is_that_of_r(function):
    assert signature_problem(function, SIGNATURES[function]) is None


def test_all_of_rs_functions_are_recorded():
    assert len(SIGNATURES) == 32
