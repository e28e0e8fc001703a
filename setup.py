"""Build the kernels: each mlmts_c/_kernels/NAME.pyx is one extension, linked with csrc/NAME/*.c.

A file named *_simd.c is compiled once for each instruction set; csrc/dispatch.h picks among them at run time.
Those in FLOAT32_SOURCES are compiled once more for each, with float as their number type (csrc/real.h).
MLMTS_OPENMP=0 builds serial code, and MLMTS_SANITIZE=1 builds under AddressSanitizer and UBSan.
"""

import os
import re
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup
from setuptools.command.build import build
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError, LinkError
from setuptools.modified import newer_group

CSRC = Path("csrc")
# Fused multiply-adds are asked for by name (csrc/simd.h): some results must equal R's to the last bit.
FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fvisibility=hidden"]
C_FLAGS = ["-std=gnu11", "-Wall", "-Wextra", "-Werror=switch", "-Wno-unused-parameter", "-fno-wrapv"]
SANITIZE = ["-O1", "-g1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
X86_SETS = {
    "baseline": [],
    "avx2": ["-mavx2", "-mfma", "-mpopcnt"],
    "avx512": ["-mavx512f", "-mavx512dq", "-mavx512vl", "-mfma", "-mpopcnt"],
}
FLOAT32_SOURCES = {
    CSRC / folder / f"{name}_simd.c"
    for folder, names in [("elastic", "block cost_tiles costs diagonals lanes nearest"), ("lockstep", "lines panels")]
    for name in names.split()
}
# Homebrew on Apple silicon and on Intel. The compiler searches neither.
LIBOMP_PREFIXES = ["/opt/homebrew/opt/libomp", "/usr/local/opt/libomp"]
OPENMP_PROBE = """#include <omp.h>
int main(void) {
    int threads = 0;
#pragma omp parallel reduction(+ : threads)
    threads += omp_get_num_threads();
    return !threads;
}
"""


class OpenMP(NamedTuple):
    compile: list[str]
    link: list[str]


def openmp_candidates(platform: str) -> list[OpenMP]:
    """The ways to ask for OpenMP, to be tried in turn. Apple's clang knows the pragmas, but has no run-time library."""
    candidates = [OpenMP(["-fopenmp"], ["-fopenmp"])]
    if platform.startswith("macosx"):
        pragmas = ["-Xpreprocessor", "-fopenmp"]
        candidates.append(OpenMP(pragmas, ["-lomp"]))  # a libomp that CPPFLAGS and LDFLAGS name
        candidates += [
            OpenMP([*pragmas, f"-I{prefix}/include"], [f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lomp"])
            for prefix in LIBOMP_PREFIXES
        ]
    return candidates


def find_openmp(compiler: Any, platform: str) -> OpenMP:
    """The flags with which a small OpenMP program compiles, links and runs; none if it does not."""
    if os.environ.get("MLMTS_OPENMP") == "0":
        return OpenMP([], [])
    with tempfile.TemporaryDirectory() as folder:
        probe = Path(folder, "probe.c")
        probe.write_text(OPENMP_PROBE)
        for flags in openmp_candidates(platform):
            with suppress(CompileError, LinkError, OSError, subprocess.CalledProcessError):
                objects = compiler.compile([str(probe)], folder, extra_postargs=flags.compile)
                # Unlike an extension, an executable is not linked with LDFLAGS unless it is given them.
                link = [*shlex.split(os.environ.get("LDFLAGS", "")), *flags.link]
                compiler.link_executable(objects, "probe", folder, extra_postargs=link)
                subprocess.run([Path(folder, "probe")], check=True)
                return flags
    cure = " (`brew install libomp` adds it)" if platform.startswith("macosx") else ""
    print(f"mlmts: this compiler has no OpenMP{cure}; building serial kernels", file=sys.stderr)
    return OpenMP([], [])


def instruction_sets(platform: str) -> dict[str, list[str]]:
    """The flags of each instruction set to compile for. On macOS, ARCHFLAGS overrides the platform's processors."""
    target = (platform.startswith("macosx") and os.environ.get("ARCHFLAGS")) or platform
    if "x86_64" not in target and "universal2" not in target:
        return {"baseline": []}
    # A universal binary is compiled for both processors at once, and the Arm half must not see x86 flags.
    scope = ["-Xarch_x86_64"] if "universal2" in target or "arm64" in target else []
    return {
        name: [word for flag in [*flags, "-DMTS_X86_DISPATCH"] for word in [*scope, flag]]
        for name, flags in X86_SETS.items()
    }


def with_headers(source: Path) -> set[Path]:
    """A file of csrc, and the headers that it includes, directly or not."""
    found, pending = set(), [source]
    while pending:
        if (path := pending.pop()) not in found and path.exists():
            found.add(path)
            names = re.findall(r'^\s*#\s*include "(.+?)"', path.read_text(encoding="utf-8"), flags=re.M)
            pending += [Path(os.path.normpath(folder / name)) for name in names for folder in (path.parent, CSRC)]
    return found


class BuildKernels(build_ext):
    def finalize_options(self) -> None:
        if self.editable_mode:  # pip's temporary folders would have every `pip install -e` compile everything
            usual = build(self.distribution)
            usual.ensure_finalized()
            self.build_temp, self.build_lib = usual.build_temp, usual.build_lib
        super().finalize_options()
        self.instruction_sets = instruction_sets(sysconfig.get_platform())

    def compile_kernel(self, source: Path, isa: str, float32: bool, flags: list[str]) -> str:
        suffix = f"float32_{isa}" if float32 else isa
        folder = os.path.join(self.build_temp, suffix)
        [target] = self.compiler.object_filenames([str(source)], output_dir=folder)
        if self.force or newer_group(with_headers(source), target):
            flags = [*flags, *C_FLAGS, *self.instruction_sets[isa], f"-DMTS_ISA={suffix}"]
            flags += ["-DMTS_FLOAT32=1", "-Werror=incompatible-pointer-types"] if float32 else []
            self.compiler.compile([str(source)], folder, include_dirs=["csrc"], extra_postargs=flags)
        return target

    def build_extensions(self) -> None:
        openmp = find_openmp(self.compiler, sysconfig.get_platform())
        sanitize = SANITIZE if os.environ.get("MLMTS_SANITIZE") == "1" else []
        flags = FLAGS + openmp.compile + sanitize
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            for extension in self.extensions:
                units = [
                    (source, isa, float32)
                    for source in sorted(Path("csrc", extension.name.rpartition(".")[2]).glob("*.c"))
                    for isa in (self.instruction_sets if source.stem.endswith("_simd") else ["baseline"])
                    for float32 in ([False, True] if source in FLOAT32_SOURCES else [False])
                ]
                extension.extra_objects = list(pool.map(lambda unit: self.compile_kernel(*unit, flags), units))
                extension.depends += extension.extra_objects
                extension.extra_compile_args = [*flags, *self.instruction_sets["baseline"], "-O1"]  # no hot loop here
                extension.extra_link_args = openmp.link + sanitize
            list(pool.map(self.build_extension, self.extensions))


if __name__ == "__main__":
    extensions = [
        Extension(f"mlmts_c._kernels.{binding.stem}", [str(binding)], include_dirs=["csrc"], libraries=["m"])
        for binding in sorted(Path("mlmts_c/_kernels").glob("*.pyx"))
    ]
    directives = {"language_level": 3, "boundscheck": False, "wraparound": False, "cdivision": True}
    setup(
        # mlmts_validation is a link to validation/, whose name is too common for site-packages.
        packages=find_packages(include=["mlmts_c*", "mlmts_r_compat*", "mlmts_validation*"]),
        ext_modules=cythonize(extensions, build_dir="build/cython", compiler_directives=directives),
        cmdclass={"build_ext": BuildKernels},
    )
