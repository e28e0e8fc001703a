"""The reference: a page for each public name and each metric, the links to them, and the site's contents."""

from __future__ import annotations

import inspect
import re
import textwrap
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from docstrings import as_numpydoc
from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx
from sphinx.ext.napoleon import NumpyDocstring

import mlmts_c
from mlmts_c.measures.invariances import INVARIANCES
from mlmts_c.measures.registry import measure_class

MODULES = ["mlmts_c", "mlmts_c.cycles", "mlmts_c.plot", "mlmts_c.datasets", "mlmts_r_compat"]
# Methods that these classes supply are documented by their own projects.
FOREIGN = "BaseEstimator, _MetadataRequester, _SetOutputMixin, ValueError, Warning, Sequence, tuple, dict, object"
NOTATION = "In the formulas, D is the distance between the series x and y, of d channels and length T (or n and m)."


@cache
def public_names(module: str) -> dict[str, Any]:
    """The functions and classes of a module. The datasets of mlmts_r_compat would be downloaded, and are left out."""
    package = import_module(module)
    datasets = {row["name"] for row in mlmts_c.datasets.list_datasets()}
    found = {name: getattr(package, name) for name in sorted(package.__all__, key=str.lower) if name not in datasets}
    return {name: value for name, value in found.items() if callable(value)}


def _page(title: str, *lines: str) -> str:
    return "\n".join([title, "=" * len(title), "", *lines, ""])


def _contents(title: str, folder: str, summaries: dict[str, str]) -> str:
    listed = [line for name, text in summaries.items() for line in (f":doc:`{folder}/{name}`", f"    {text}")]
    return _page(title, *listed, "", ".. toctree::", "   :hidden:", "", *(f"   {folder}/{name}" for name in summaries))


def _summary(value: Any) -> str:
    return " ".join(as_numpydoc((inspect.getdoc(value) or "").partition("\n\n")[0]))


def _metric_page(app: Sphinx, name: str) -> str:
    info = mlmts_c.metrics()[name]
    arguments = "".join(f", {parameter}={default!r}" for parameter, default in info.parameters.items())
    described = NumpyDocstring(as_numpydoc(inspect.getdoc(measure_class(name)) or ""), app.config)
    properties = [
        "It is symmetric." if info.symmetric else "It depends on the order of the pair.",
        "The series may differ in length." if info.unequal_lengths else "The series must have one length.",
        *["It is fitted, so the distance of a pair depends on the collection."] * info.fitted,
        *['It takes series with gaps (missing="keep").'] * info.takes_gaps,
        *['It takes dtype="float32".'] * info.has_float32,
        *["`features` returns the vectors behind it."] * info.has_features,
        *[f"Multiplying all values by s multiplies it by s{'²' * (info.degree == 2)}."] * bool(info.degree),
        *(f"It is invariant to {INVARIANCES[invariance]}." for invariance in info.invariances),
    ]
    wrapped = textwrap.wrap(f'mts.pdist(X, "{name}"{arguments})', 80, initial_indent="   ", subsequent_indent=" " * 13)
    call = [".. code-block:: python", "", *wrapped, ""]
    heading = ["", ".. rubric:: Properties and invariances under the default parameters", ""]
    return _page(name, *call, *described.lines(), *heading, *(f"- {line}" for line in properties), "", NOTATION)


def _write_pages(app: Sphinx) -> None:
    pages = {f"metrics/{name}": _metric_page(app, name) for name in mlmts_c.metrics()}
    summaries = {name: _summary(measure_class(name)) for name in mlmts_c.metrics()}
    pages["metrics"] = _contents("Metrics", "metrics", summaries)
    for module in MODULES:
        names = public_names(module)
        pages[module] = _contents(module, module, {name: _summary(value) for name, value in names.items()})
        for name, value in names.items():
            directive = [f".. autofunction:: {module}.{name}"]
            if inspect.isclass(value):
                directive = [f".. autoclass:: {module}.{name}", "   :members:", f"   :inherited-members: {FOREIGN}"]
            pages[f"{module}/{name}"] = _page(name, *directive)
    for name, text in pages.items():
        path = Path(app.srcdir, "reference", f"{name}.rst")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def _add_contents(app: Sphinx, page: str, source: list[str]) -> None:
    """The sidebar follows the README's table of the manual, with a heading for each of its rows."""
    if page != "index":
        return
    rows = re.findall(r"^\| ([^|]+) \| (\[.*) \|$", source[0].partition("## Manual")[2], flags=re.M)
    groups = {caption: re.findall(r"\]\(([^)#]+)\.md\)", links) for caption, links in rows}
    groups["Reference"] = [f"reference/{name}" for name in ("metrics", *MODULES)]
    for caption, pages in groups.items():
        source[0] += "\n".join(["", "```{toctree}", ":hidden:", f":caption: {caption}", *pages, "```", ""])


def _skip_member(app: Sphinx, what: str, name: str, value: Any, skip: bool, options: Any) -> bool:
    """scikit-learn's generated setters of metadata, and the fields of a named tuple, which its docstring lists."""
    return skip or bool(re.fullmatch(r"set_\w+_request", name)) or type(value).__name__ == "_tuplegetter"


@cache
def _targets() -> dict[str, str]:
    targets = {name: f"metrics/{name}" for name in mlmts_c.metrics()}
    targets['"soft_dtw"'] = "metrics/soft_dtw"  # without quotes, it is the function
    for module in MODULES:
        prefix = module.partition(".")[2]
        targets |= {f"{prefix}.{name}".lstrip("."): f"{module}/{name}" for name in public_names(module)}
    return targets


def _link_names(app: Sphinx, tree: nodes.document) -> None:
    """A public name, a metric or the path of a page, in code type, links to its page."""
    for literal in list(tree.findall(nodes.literal)):
        text = literal.astext()
        target = _targets().get(text.removeprefix("mts.").partition("(")[0])
        page = f"reference/{target}" if target else text.endswith(".md") and text.removesuffix(".md")
        if page in app.env.found_docs and not isinstance(literal.parent, (pending_xref, nodes.reference, nodes.title)):
            link = nodes.reference(refuri=app.builder.get_relative_uri(app.env.docname, page))
            literal.replace_self(link)
            link += literal


def setup(app: Sphinx) -> dict[str, Any]:
    app.connect("builder-inited", _write_pages)
    app.connect("source-read", _add_contents)
    app.connect("autodoc-skip-member", _skip_member)
    app.connect("doctree-read", _link_names)
    return {"parallel_read_safe": True}
