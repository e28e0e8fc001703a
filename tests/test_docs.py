"""The examples in the manual and in the docstrings run, and the manual's links lead somewhere."""

import doctest
import importlib
import pkgutil
import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import mlmts_c
import mlmts_r_compat
from tests.benchmarks.headlines import headlines

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"(?<!<!-- not run -->\n)^```python\n(.*?)^```", re.S | re.M)
MODULES = [
    module.name
    for package in (mlmts_c, mlmts_r_compat)
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
    if "__main__" not in module.name and "_kernels" not in module.name
]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MLMTS_DATA", raising=False)
    yield
    plt.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_runs_and_links(page):
    text, names = page.read_text(encoding="utf-8"), {"__name__": "example"}
    for example in EXAMPLE.findall(text):
        exec(compile(example, page.name, "exec"), names)
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", text, flags=re.S)
    broken = [link for link in re.findall(r"\]\(([^):#]+)[#)]", prose) if not (page.parent / link).exists()]
    assert not broken


@pytest.mark.parametrize("name", MODULES)
def test_docstring_examples(name):
    assert doctest.testmod(importlib.import_module(name), optionflags=doctest.NORMALIZE_WHITESPACE).failed == 0


def test_the_manual_names_everything_public():
    api, metrics = ((ROOT / "docs" / page).read_text(encoding="utf-8") for page in ("api.md", "metrics.md"))
    metrics = metrics.partition("## The metrics")[2].partition("\n## ")[0]
    assert [name for name in mlmts_c.__all__ if f"`{name}" not in api] == []
    for name, info in mlmts_c.metrics().items():
        [row] = re.findall(rf"^\| `{name}` \| (?:[A-Z]|1 minus).*", metrics, flags=re.M)
        assert [parameter for parameter in info.parameters if f"`{parameter}" not in row] == []


def test_the_readme_links_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text(encoding="utf-8")] == []


def test_the_readme_has_the_figures_of_the_tables():
    assert headlines() in PAGES[0].read_text(encoding="utf-8")
