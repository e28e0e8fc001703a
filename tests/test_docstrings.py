"""The reference is made from the docstrings, so they must describe every parameter."""

import inspect
import re

import pytest

import mlmts_c
from mlmts_c.measures.registry import measure_class

PUBLIC = {
    f"{package.__name__}.{name}": getattr(package, name)
    for package in (mlmts_c, mlmts_c.cycles, mlmts_c.datasets, mlmts_c.plot)
    for name in package.__all__
    if callable(getattr(package, name))
}
del PUBLIC["mlmts_c.cycles.MatrixProfile"], PUBLIC["mlmts_c.datasets.DatasetNotFoundError"]  # users call neither
METRICS = {name: measure_class(name) for name in mlmts_c.metrics()}


def described(docstring):
    """The words that head the entries of the Parameters and Attributes sections."""
    sections = re.findall(r"^(?:Parameters|Attributes)\n-+\n(.*?)(?=\n\n\S|\Z)", docstring, flags=re.M | re.S)
    heads = [line.partition(" : ")[0] for section in sections for line in section.splitlines() if line[:1].strip()]
    return set(re.findall(r"\w+", " ".join(heads)))


@pytest.mark.parametrize("name", [*PUBLIC, *METRICS])
def test_every_parameter_has_an_entry(name):
    """Options that are passed on by ** may have entries under their own names instead."""
    value = (PUBLIC | METRICS)[name]
    parameters = inspect.signature(value).parameters.values()
    wanted = [item.name for item in parameters if item.kind != item.VAR_KEYWORD and not item.name.startswith("_")]
    assert [parameter for parameter in wanted if parameter not in described(inspect.getdoc(value))] == []


@pytest.mark.parametrize("name", [name for name, value in PUBLIC.items() if inspect.isfunction(value)])
def test_a_function_describes_its_result(name):
    has_result = inspect.signature(PUBLIC[name]).return_annotation != "None"
    assert bool(re.search(r"^(Returns|Yields)\n-", inspect.getdoc(PUBLIC[name]), flags=re.M)) == has_result


@pytest.mark.parametrize("name", METRICS)
def test_a_metric_gives_its_formula_and_its_source(name):
    text = " ".join(inspect.getdoc(METRICS[name]).split())
    assert re.search(r"\bD²? (=|is) ", text)
    assert re.search(r"\b(19|20)\d\d\)|equals?( those of)? (SciPy|scikit-learn)'s", text)
