"""The matrix profile beside pyscamp and stumpy, whose distances it must equal."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mlmts_c import cycles
from tests.cycles.plain_profile import Pairs
from validation.tables import duration
from validation.timing import timed

TABLE = "Matrix profile"
KINDS = ["random walk", "periodic", "noise"]
LENGTH = 100


def recording(kind, n, channels=1):
    noise = np.random.default_rng(0).normal(size=(n, channels))
    waves = np.sin(2 * np.pi * np.arange(n)[:, None] / (97.3 + 10 * np.arange(channels)))
    return {"random walk": noise.cumsum(axis=0), "periodic": waves + 0.1 * noise, "noise": noise}[kind].squeeze()


@pytest.fixture
def race_and_compare(race):
    def run(case, x, length, name, peer, threads=1, **options):
        found = {}
        race(
            TABLE,
            case,
            lambda: found.update(ours=cycles.matrix_profile(x, length, n_jobs=threads, **options).distances),
            {name: lambda: found.update(theirs=peer())},
            threads,
        )
        rtol = 1e-5 if name == "pyscamp" else 1e-9  # it keeps its correlations as float32
        assert_allclose(found["ours"], found["theirs"].astype(float), rtol=rtol)

    return run


@pytest.mark.parametrize(
    ("kind", "length", "threads"),
    [
        *((kind, LENGTH, 1) for kind in KINDS),
        ("random walk", 1000, 1),
        ("random walk", 12_500, 1),
        ("random walk", LENGTH, 2),
    ],
)
def test_against_pyscamp(race_and_compare, kind, length, threads):
    pyscamp, x = pytest.importorskip("pyscamp"), recording(kind, 50_000)
    case = f"{kind}, 50,000, length {length:,}"
    race_and_compare(case, x, length, "pyscamp", lambda: pyscamp.selfjoin(x, length, threads=threads)[0], threads)


@pytest.mark.parametrize(("kind", "k"), [*((kind, 1) for kind in KINDS), ("periodic", 3)])
def test_against_stump(race_and_compare, kind, k):
    from stumpy import stump

    x = recording(kind, 30_000)
    case = f"{kind}, 30,000" + f", {k} nearest" * (k > 1)
    race_and_compare(case, x, LENGTH, "stumpy.stump", lambda: stump(x, LENGTH, k=k)[:, :k], k=k)


@pytest.mark.parametrize("kind", KINDS)
def test_against_mstump(race_and_compare, kind):
    from stumpy import mstump

    x = recording(kind, 7000, 3)
    case = f"{kind}, 7,000 x 3, every size of subset"
    race_and_compare(case, x, LENGTH, "stumpy.mstump", lambda: mstump(x.T, LENGTH)[0], subset="all")


def test_a_million_samples(report):
    """One run, of most of a minute."""
    x, found = recording("random walk", 1_000_000), []
    seconds = timed(lambda: found.append(cycles.matrix_profile(x, LENGTH, n_jobs=2)))
    rows = np.array([0, 500_000, len(x) - LENGTH])
    distances, positions = Pairs(x, LENGTH, rows=rows).nearest(1)
    assert found[0].positions[rows].tolist() == positions[:, 0].tolist()
    assert_allclose(found[0].distances[rows], distances[:, 0], rtol=1e-11)
    note = f"{len(x) ** 2 / 2 / seconds / 1e9:.1f} billion pairs a second"
    report(TABLE, {"Case": "random walk, 1,000,000", "Threads": 2, "mlmts": duration(seconds), "Note": note})
