import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.ndimage import uniform_filter1d
from scipy.signal import find_peaks
from sklearn.metrics import adjusted_rand_score

from mlmts_c import cycles
from tests.cycles import machine

TABLE = "Long recordings"
# A process of its own, whose peak memory is that of the job alone.
JOB = """
import sys, numpy as np
from mlmts_c import cycles
result = cycles.states(np.load(sys.argv[1], mmap_mode="r"), 3, random_state=0, n_jobs=1)
np.savez(sys.argv[2], bounds=result.bounds, labels=result.labels)
print(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's account of peak memory")
def test_states_of_50_million_samples(race, tmp_path):
    n, rng, path = 50_000_000, np.random.default_rng(0), tmp_path / "recording.npy"
    starts, states = machine.schedule(n, rng)
    recording = np.lib.format.open_memmap(path, "w+", np.float64, (n, 3))
    try:
        for start in range(0, n, 100_000):
            recording[start : start + 100_000] = machine.samples(start, start + 100_000, starts, states, rng)
        command = [sys.executable, "-c", JOB, path, tmp_path / "result.npz"]
        peak = 1024 * int(subprocess.check_output(command, cwd=Path(__file__).parents[2]))
        result = np.load(tmp_path / "result.npz")
        ari = adjusted_rand_score(result["labels"], machine.true_states(result["bounds"], starts, states))
        assert ari >= 0.95
        assert peak < 1e9
        assert abs(len(result["bounds"]) - (starts < n).sum()) < 10
        chunks = (recording[start : start + 9973] for start in range(0, n, 9973))
        assert np.array_equal(cycles.split(chunks), result["bounds"])
        race(
            TABLE,
            "states, 50,000,000 x 3 from a 1.2 GB file",
            lambda: cycles.states(path, 3, random_state=0),
            {},
            note=lambda _: f"{len(result['labels']):,} cycles, ARI {ari:.4f}, peak memory {peak / 1e6:.0f} MB",
        )
    finally:
        path.unlink()


@pytest.fixture(scope="module")
def signal():
    return machine.recording(5_000_000, np.random.default_rng(0))[0][:, 0].copy()


def test_split_at_peaks(race, signal):
    def by_scipy():
        return find_peaks(uniform_filter1d(uniform_filter1d(signal, 25), 25), prominence=0.5, distance=40)

    race(TABLE, "split at peaks, 5,000,000", lambda: cycles.split(signal, "peaks"), {"SciPy": by_scipy})


def test_split_by_template(race, signal):
    template = np.sin(np.arange(100) * 2 * np.pi / 100)
    race(TABLE, "split by a template of 100, 5,000,000", lambda: cycles.split(signal, template=template), {})


@pytest.mark.parametrize(("m", "n"), [(100, 200_000), (1000, 20_000)])
def test_subsequence_dtw(race, signal, m, n):
    from dtaidistance.subsequence.dtw import subsequence_alignment
    from tslearn.metrics import dtw_subsequence_path

    query, x = signal[-m:], signal[:n]
    peers = {
        "tslearn": lambda: dtw_subsequence_path(query, x),
        "dtaidistance": lambda: subsequence_alignment(query, x, use_c=True).best_match(),
    }
    race(TABLE, f"search by DTW, {m:,} in {n:,}", lambda: cycles.search(query, x), peers)


@pytest.mark.parametrize("m", [100, 1000])
def test_search_by_correlation(race, signal, m):
    import stumpy
    from aeon.similarity_search.subsequence import MASS

    query, x = signal[-m:], signal[:200_000]
    peers = {
        "aeon": lambda: MASS(length=m, normalize=True).fit(x[None, None]).predict(query[None], k=3),
        "stumpy": lambda: stumpy.match(query, x, max_matches=3),
    }
    race(TABLE, f"search by correlation, {m:,} in 200,000", lambda: cycles.search(query, x, "pearson", k=3), peers)
