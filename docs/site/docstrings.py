"""Docstrings are written to be read in `help()`. This turns them into the numpydoc form that Sphinx renders.

An entry of a section may be ``name : description``, and a formula may hold | and *, which are markup to Sphinx.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from sphinx.application import Sphinx

SECTIONS = {"Parameters", "Attributes", "Returns", "Yields"}
ENTRY = re.compile(r"(\S.*?) : (.*)")
CODE = re.compile(r"(``.+?``|`.+?`)")


def as_numpydoc(docstring: str) -> list[str]:
    lines: list[str] = []
    section, previous = "", ""
    for block in re.split(r"\n\s*\n", docstring.strip("\n")):
        rows = block.splitlines()
        if len(rows) > 1 and re.fullmatch("-{3,}", rows[1]):
            section, rows = rows[0], rows[2:]
            if section in SECTIONS and not _is_entry(rows):
                lines, section = [*lines, "", f".. rubric:: {section}", ""], ""  # two empty lines end a section
            else:
                lines += [section, "-" * len(section)]
        elif section in SECTIONS and not block.startswith(" ") and not _is_entry(rows):
            lines, section = [*lines, ""], ""  # a second empty line ends the section
        if block.lstrip().startswith(">>>") or rows[0].startswith(">>>"):
            lines += rows
        elif section in SECTIONS:
            lines += _entries(rows)
        elif block.startswith(" ") and not previous.endswith("::"):
            lines += ["::", "", *rows]
        else:
            indents_matter = block.startswith(("- ", " "))
            lines += _escaped("\n".join(rows if indents_matter else map(str.strip, rows))).splitlines()
        lines.append("")
        previous = block
    return lines


def _is_entry(rows: list[str]) -> bool:
    """Whether the rows begin with ``name : text``, or with names or a type above an indented description."""
    names = re.fullmatch(r"[\w*.]+(, [\w*.]+)*", rows[0])
    return bool(ENTRY.match(rows[0]) or names or "".join(rows[1:2]).startswith(" "))


def _entries(rows: list[str]) -> Iterator[str]:
    for entry in re.split(r"\n(?=\S)", "\n".join(rows)):
        head, *rest = entry.splitlines()
        found = ENTRY.match(head)
        # A type is short, and the description under it starts a sentence.
        short = found and len(found[2]) < 60 and not found[2].endswith(".")
        typed = short and rest and re.match(r"\s+[A-Z`\"]", rest[0])
        if head.startswith(" "):
            rest = [head, *rest]
        elif found and not typed:
            yield f"{found[1]} : "
            rest = [found[2], *rest]
        else:
            yield head
        yield from (f"    {row}" for row in _escaped("\n".join(map(str.strip, rest))).splitlines())


def _escaped(text: str) -> str:
    parts = CODE.split(text.replace("\n", "\0"))
    parts[::2] = (re.sub(r"([|*\\]|_\b)", r"\\\1", part) for part in parts[::2])
    parts[2::2] = (re.sub(r"^(?=[\w(\[])", r"\\ ", part) for part in parts[2::2])  # as in `Collection`s
    return "".join(parts).replace("\0", "\n")


def _rewrite(app: Sphinx, what: str, name: str, obj: Any, options: Any, lines: list[str]) -> None:
    if str(getattr(obj, "__module__", "")).startswith("sklearn"):  # an inherited method, described there for tables
        lines[1:] = ["It is inherited from scikit-learn, and X is a collection.", ""]
    elif any(lines):
        lines[:] = as_numpydoc("\n".join(lines))


def setup(app: Sphinx) -> dict[str, Any]:
    app.connect("autodoc-process-docstring", _rewrite, priority=400)  # before napoleon
    return {"parallel_read_safe": True}
