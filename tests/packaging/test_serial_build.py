"""A compiler without OpenMP, such as Apple's, gives serial kernels with the same answers."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig

import numpy as np

import mlmts_c as mts
from tests.packaging.conftest import ROOT

KERNELS = {"runtime", "magnitude", "blocks", "lockstep", "float32"}  # enough for a matrix, and quick to compile
MATRIX = """
import json, numpy as np, mlmts_c as mts
D = mts.pdist(np.random.default_rng(0).normal(size=(70, 50, 2)), "manhattan", n_jobs=2)
print(json.dumps([mts.build_info()["openmp"], D.tolist()]))
"""


def test_the_build_falls_back_to_serial_code_and_says_so(tmp_path):
    def run(*arguments, **environment):
        done = subprocess.run(
            [sys.executable, *arguments], cwd=tmp_path, env=os.environ | environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done

    shutil.copy(ROOT / "setup.py", tmp_path)
    for folder in ("csrc", "mlmts_c"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("*.so", "__pycache__"))
    for binding in (tmp_path / "mlmts_c/_kernels").glob("*.pyx"):
        if binding.stem not in KERNELS:
            binding.unlink()
    (tmp_path / "pyproject.toml").write_text("[tool.setuptools]\npackages = []\n[project]\nname='m'\nversion='0'\n")
    compiler, real = tmp_path / "cc", os.environ.get("CC") or sysconfig.get_config_var("CC")
    compiler.write_text(f'#!/bin/sh\ncase "$*" in *-fopenmp*) exit 1;; esac\nexec {real} "$@" -O0 -g0\n')
    compiler.chmod(0o755)

    build = run("setup.py", "build_ext", "--inplace", CC=str(compiler), MLMTS_OPENMP="", MLMTS_SANITIZE="")
    assert "no OpenMP" in build.stderr
    openmp, D = json.loads(run("-c", MATRIX).stdout)
    assert openmp is False
    np.testing.assert_array_equal(D, mts.pdist(np.random.default_rng(0).normal(size=(70, 50, 2)), "manhattan"))
