"""The examples in the manual and in the docstrings run, and the manual's links lead somewhere."""

import doctest
import importlib
import os
import pkgutil
import re
import shlex
import shutil
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import mlmts_c
import mlmts_r_compat
from mlmts_c.cli import main
from mlmts_c.measures import get_measure
from tests import archive
from tests.benchmarks.headlines import headlines

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIALS = sorted((ROOT / "docs" / "tutorials").glob("*.md"))
REAL_DATA = os.environ.get("MLMTS_DATA") and Path(os.environ["MLMTS_DATA"]).expanduser().resolve()
STEP = re.compile(r"(?<!<!-- not run -->\n)^(?:```(python|sh)|<!-- output -->\n```(text))\n(.*?)^```", re.S | re.M)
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
    assert broken_links(page) == []


def broken_links(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.S)
    return [link for link in re.findall(r"\]\(([^):#]+)[#)]", prose) if not (page.parent / link).exists()]


@pytest.mark.parametrize("page", TUTORIALS, ids=lambda page: page.name)
def test_a_tutorial_runs_and_draws_its_picture(page, tmp_path_factory, monkeypatch, rng, capsys):
    """On real data, the output that the page quotes is checked too. CONTRIBUTING.md describes the conventions."""
    text, names, printed = page.read_text(encoding="utf-8"), {"__name__": "example"}, []
    datasets = set(re.findall(r'load_dataset\("(\w+)"', text))
    monkeypatch.setenv("MLMTS_DATA", str(REAL_DATA or ""))
    absent = [row["name"] for row in mlmts_c.datasets.list_datasets() if row["source"] == "download"]
    if not (real := datasets.isdisjoint(absent)):
        monkeypatch.setenv("MLMTS_DATA", str(archive.write_stand_ins(tmp_path_factory.mktemp("data"), datasets, rng)))

    for language, quoted, block in STEP.findall(text):
        if quoted:
            lines = [line.split() for line in block.splitlines() if line != "..."]
            assert not real or [line for line in lines if line not in printed] == []
            continue
        if language == "python":
            exec(compile(block, page.name, "exec"), names)
        else:
            for line in block.replace("\\\n", "").splitlines():
                if words := shlex.split(line, comments=True):
                    assert words[0] == "mlmts" and main(words[1:]) == 0, line
        printed = [line.split() for line in capsys.readouterr().out.splitlines()]

    pictures = re.findall(r"\.\./images/([\w-]+\.png)", text)
    assert pictures and all(plt.imread(picture).std() > 0 for picture in pictures)
    if os.environ.get("MLMTS_WRITE_PICTURES"):
        assert real, f"the pictures are made from the real {', '.join(datasets)}; set MLMTS_DATA"
        for picture in pictures:
            shutil.copy(picture, ROOT / "docs" / "images")
    assert broken_links(page) == []


@pytest.mark.parametrize("name", MODULES)
def test_docstring_examples(name):
    assert doctest.testmod(importlib.import_module(name), optionflags=doctest.NORMALIZE_WHITESPACE).failed == 0


def test_the_manual_names_everything_public():
    api, metrics = ((ROOT / "docs" / page).read_text(encoding="utf-8") for page in ("api.md", "metrics.md"))
    metrics = metrics.partition("## The metrics")[2].partition("\n## ")[0]
    assert [name for name in mlmts_c.__all__ if f"`{name}" not in api] == []
    for name, info in mlmts_c.metrics().items():
        [properties] = re.findall(rf'^\| `"?{name}"?` \| .* \|(.*)\|$', metrics, flags=re.M)
        held = {"equal lengths": not info.unequal_lengths, "two channels": get_measure(name).min_channels == 2}
        held |= {"fitted": info.fitted, "gaps": info.takes_gaps, "features": info.has_features}
        assert {term: term in properties for term in held} == held, name


def test_the_readme_links_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in [*PAGES[1:], *TUTORIALS] if f"({page.relative_to(ROOT)})" not in readme] == []


def test_the_readme_has_the_figures_of_the_tables():
    assert headlines() in PAGES[0].read_text(encoding="utf-8")
