"""The port's time beside live R's, on the datasets that R's package ships."""

from __future__ import annotations

import dataclasses
import platform
import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits

import mlmts_c
import mlmts_r_compat
from mlmts_c._utils import checks
from mlmts_c._utils.threads import using_threads
from mlmts_c._utils.types import Floats

from .case import Case, positions
from .r_session import session
from .tables import DOCS, duration, markdown, times, write_block
from .timing import best_of, timed
from .trees import Stopped

# R takes minutes or hours over the whole dataset for these, so both sides get (series, rows) of it.
SMALLER_INPUTS = {
    "dis_frechet": (8, 40),
    "dis_dtw_1": (16, 400),
    "dis_dtw_2": (20, 400),
    "dis_mahalanobis_dtw": (10, 100),
    "dis_spectral": (12, 400),
    "dis_var_2": (4, 400),
}
WARM_UP_ROWS = 60
METHOD = """\
Both sides run each call in full, on the same input; where R would take minutes or hours, that is a part of the dataset.
Speed-up is R's time over that of `mlmts_r_compat` with its default threads. R's package uses one thread, apart from its
forests and BLAS. R's time in `dis_frechet` includes printing its tables, here to the null device."""


class Race(NamedTuple):
    label: str
    dataset: str
    case: Case
    native: Callable[[], object] | None = None  # a call of mlmts_c that is timed in place of the port


class Result(NamedTuple):
    race: Race
    r_seconds: float
    seconds: float
    one_thread_seconds: float

    @property
    def speed_up(self) -> float:
        return self.r_seconds / self.seconds

    def row(self) -> dict[str, str]:
        return {
            "Call": f"`{self.race.label}`",
            "Data": self.race.dataset,
            "R": duration(self.r_seconds),
            "mlmts": duration(self.seconds),
            "Speed-up": times(self.speed_up),
            "On one thread": times(self.r_seconds / self.one_thread_seconds),
        }


def run(functions: Sequence[str], write_docs: bool = False) -> bool:
    distances, procedures = _distances(), _procedures()
    known = dict.fromkeys(race.case.function for race in distances + procedures)
    chosen = [checks.choice("function", name, known) for name in functions] or known
    sections = [f"{_machine()} `python -m validation speed` makes these tables.\n{METHOD}"]
    if results := [_measure(race) for race in distances if race.case.function in chosen]:
        sections.append(markdown([*map(Result.row, results), _mean_row(results)]))
    if results := [_measure(race) for race in procedures if race.case.function in chosen]:
        sections.append(markdown([result.row() for result in results]))
    text = "\n\n".join(sections)
    print(f"\n{text}")
    if write_docs:
        write_block(DOCS / "benchmarks.md", "Against R", text)
    return True


def _mean_row(results: Sequence[Result]) -> dict[str, str]:
    mean = geometric_mean(result.speed_up for result in results)
    serial = geometric_mean(result.r_seconds / result.one_thread_seconds for result in results)
    return {"Call": "**Geometric mean**", "Speed-up": f"**{times(mean)}**", "On one thread": times(serial)}


@cache
def _dataset(name: str) -> tuple[list[Floats], Any]:
    contents = session().evaluate(f"mlmts::{name}")
    return contents["data"], contents["classes"].astype(int)


def _distances() -> list[Race]:
    races = []
    for function in (name for name in sorted(mlmts_r_compat.__all__) if name.startswith("dis_")):
        dataset = "BasicMotions" if function == "dis_pca" else "SyntheticData1"  # its default needs three channels
        X = _dataset(dataset)[0]
        if function in SMALLER_INPUTS:
            n, rows = SMALLER_INPUTS[function]
            X, dataset = [X[i * len(X) // n][:rows] for i in range(n)], f"{dataset}, {n} series of {rows} rows"
        races.append(Race(function, dataset, Case(function, X)))
    return races


def _procedures() -> list[Race]:
    motions, motion_classes = _dataset("BasicMotions")

    def knn(distance: str, k: int, tests: int) -> Race:
        n = 40 + tests
        args = {"classes": motion_classes[:n], "index_test": positions(range(40, n)), "distance": distance, "k": k}
        label, case = f'knn_classifier(distance="{distance}", k={k})', Case("knn_classifier", motions[:n], args, seed=1)
        return Race(label, f"BasicMotions, {tests} against 40", case)

    def plain(function: str, dataset: str, **args: Any) -> Race:
        label = f"{function}({', '.join(f'{name}={value}' for name, value in args.items())})"
        return Race(label, dataset, Case(function, _dataset(dataset)[0], args, seed=1))

    X, y = _dataset("Libras")
    f4 = Case("f4_classifier", X[:180], {"new_data": X[180:], "classes": y[:180]}, seed=1)

    def f4_natively() -> object:
        return mlmts_c.F4Classifier(random_state=0).fit(X[:180], y[:180]).predict(X[180:])

    return [
        knn("dis_dtw_1", 1, tests=8),
        knn("dis_modwt", 5, tests=4),
        knn("dis_eros", 1, tests=40),
        plain("outlier_detection", "SyntheticData2"),
        plain("mc2pca_clustering", "BasicMotions", k=4),
        plain("vpca_clustering", "AtrialFibrillation", k=3, m=1.5),
        plain("mts_forecasting", "StandWalkJump", max_lag=3, h=10),
        Race("f4_classifier()", "Libras", f4),
        Race("mlmts_c.F4Classifier()", "Libras", f4, native=f4_natively),
    ]


@cache
def _r_seconds(case: Case) -> float:
    def once() -> float:
        answer = session().answer(case)
        if isinstance(answer.value, Stopped) or answer.seconds is None:
            raise ValueError(f"R stopped in {case}: {answer.value}")
        return answer.seconds

    # R loads a function's packages on its first call. It has done so even if it then stops on this small input.
    few = {name: value[::15] if name in ("new_data", "classes") else value for name, value in case.args.items()}
    if case.function == "knn_classifier":
        session().answer(Case(case.args["distance"], case.X[:2]))
    else:
        step = 15 if "classes" in few else max(1, len(case.X) // 4)
        session().answer(dataclasses.replace(case, X=[x[:WARM_UP_ROWS] for x in case.X[::step]], args=few))
    return best_of(once)


def _measure(race: Race) -> Result:
    def port() -> None:
        if isinstance(answer := race.case.run()[0], Stopped):
            raise ValueError(f"the port stopped in {race.case}: {answer.message}")

    call = race.native or port
    seconds = min(timed(call), best_of(lambda: timed(call)))
    with threadpool_limits(1), using_threads(1):
        one_thread_seconds = best_of(lambda: timed(call))
    r_seconds = _r_seconds(race.case)
    result = Result(race, r_seconds, seconds, one_thread_seconds)
    print(f"{race.label:<45} {duration(r_seconds):>9} {duration(seconds):>9} {times(result.speed_up):>12}", flush=True)
    return result


def _machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    build, versions = mlmts_c.build_info(), session().versions
    return (
        f"{model[1] if model else platform.machine()}, {build['isa']}, {build['threads']} threads; "
        f"R {versions['R']} with mlmts {versions['mlmts']}."
    )
