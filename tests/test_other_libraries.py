"""Each row of docs/from-other-libraries.md gives two calls, which must have the same result."""

import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[1] / "docs" / "from-other-libraries.md"
INTRODUCTION, *SECTIONS = PAGE.read_text(encoding="utf-8").split("\n## ")


@pytest.mark.parametrize("section", SECTIONS, ids=lambda section: section.split()[0])
def test_both_calls_have_the_same_result(section):
    """The peers run uncompiled, which is quicker at this size. stumpy's running sums are good to about 1e-7."""
    library = section.split()[0]
    if not find_spec(library):
        pytest.skip(f"{library} is not installed")
    rows = re.findall(r"^\| `(.*)` \| `(.*)` \|$", section, flags=re.M)
    assert len(rows) == section.count("\n| ") - 1 > 0
    rtol = 1e-7 if library == "stumpy" else 1e-11
    script = re.findall(r"^```python\n(.*?)^```", INTRODUCTION + section, flags=re.S | re.M)
    script += [f"np.testing.assert_allclose({ours}, {theirs}, {rtol}, err_msg={ours!r})" for theirs, ours in rows]
    command = [sys.executable, "-W", "ignore", "-c", "\n".join(script)]
    run = subprocess.run(command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
