"""The memory guards of every metric and estimator, against the peak that the system measures."""

import ctypes
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import proclimits
import pytest
from threadpoolctl import threadpool_limits

import mlmts_c as mts
from mlmts_c._kernels import runtime
from mlmts_c._utils import memory
from mlmts_c._utils.errors import TooLargeError

LIBC = ctypes.CDLL(None)
pytestmark = [
    pytest.mark.skipif(not hasattr(LIBC, "malloc_trim"), reason="needs Linux with glibc"),
    pytest.mark.skipif(hasattr(LIBC, "__asan_init"), reason="AddressSanitizer keeps freed memory"),
    pytest.mark.filterwarnings("ignore::UserWarning"),
]

MB = 2**20
PR_SET_THP_DISABLE = 41
# Work in batches of a fixed size needs no guard. The largest is a block of a million distances, and its mirror image.
BATCHES, BLOCKS = 14 * MB, 20 * MB
SHAPES = {"series": (8000, 32, 4), "length": (8, 2**16, 2), "channels": (64, 128, 120)}  # 8 MB each
SHAPES["few, wide"] = (3, 16, 600)
# Smaller shapes, where those would take seconds or be refused for another reason.
OWN_SHAPES = {
    ("www", "series"): (1000, 32, 4),
    ("www", "length"): (2, 2**14, 2),
    ("www", "channels"): (4, 128, 120),
    ("var", "few, wide"): (3, 820, 400),
    ("var_test", "few, wide"): (3, 100, 30),
    ("spectral", "few, wide"): (3, 200, 150),
    ("Forecaster", "series"): (400, 32, 4),
    ("Forecaster", "few, wide"): (1, 900, 200),
    ("var", "channels"): (120, 250, 100),
    ("var_test", "channels"): (64, 800, 16),
    ("qcd", "series"): (2000, 32, 4),
    ("qcd", "channels"): (8, 64, 60),
    ("spectral", "channels"): (32, 128, 80),
    ("mahalanobis_dtw", "channels"): (200, 8, 120),
    ("qcf", "channels"): (20, 128, 120),
    ("zagorecki", "channels"): (24, 32, 120),
    ("lpp", "channels"): (250, 16, 120),
    ("Forecaster", "channels"): (4, 400, 60),
}
SPECTRAL_SHAPES = {"series": (400, 64, 4), "length": (8, 2**14, 2), "channels": (16, 32, 32), "few, wide": (4, 8, 128)}
NARROW = {"window": 2}
OWN_PARAMS = {"lpp": {"n_components": 2}, "wdtw": NARROW | {"g": 0.001}}


def status(field):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def peak_of(job):
    """The most memory that the job added to the process, kernels' and LAPACK's included."""
    LIBC.malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before, code = status("VmRSS"), status("RssFile")
    job()
    return status("VmHWM") - before - (status("RssFile") - code)


@pytest.fixture
def check_guards(monkeypatch, rng):
    """check_guards(job, shape): the peak of job(X) is what its guards foresaw, within a margin each way."""
    foreseen, real, start = [], memory.require_memory, [0]

    def record(n_bytes, what, *_):
        # A kernel's working space is set against what is left once the series have been represented.
        foreseen.append(n_bytes + (max(0, status("RssAnon") - start[0]) if "kernel" in what else 0))

    def check(job, shape, unguarded=BATCHES):
        job(mts.as_collection(rng.normal(size=(12, 40, 2))))  # loads the code
        X = mts.as_collection(rng.normal(size=shape), layout="channels_last")
        for name, module in list(sys.modules.items()):
            if name.startswith("mlmts_c") and vars(module).get("require_memory") is real:
                monkeypatch.setattr(module, "require_memory", record)
        for _ in range(3):  # BLAS and the allocator's arenas grow once, whichever job comes first
            LIBC.malloc_trim(0)
            start[0], foreseen[:] = status("RssAnon"), []
            with threadpool_limits(2, "openmp"):
                peak = peak_of(lambda: job(X))
            if peak <= 1.2 * max(foreseen, default=0) + unguarded:
                break
        predicted = max(foreseen, default=0)
        assert peak <= 1.2 * predicted + unguarded, "the guards miss part of the peak"
        assert predicted <= 1.6 * peak + BATCHES, "the guards would refuse a job that fits"

    runtime.guard_scratch(memory.threads_that_fit, MB)
    LIBC.prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0)  # huge pages would round each array up by chance
    yield check
    LIBC.prctl(PR_SET_THP_DISABLE, 0, 0, 0, 0)
    runtime.guard_scratch(memory.threads_that_fit, memory.UNCHECKED_BYTES)


@pytest.mark.parametrize("stress", SHAPES)
@pytest.mark.parametrize("metric", mts.metrics())
def test_a_metrics_guards_count_its_peak(metric, stress, check_guards):
    params = OWN_PARAMS.get(metric, NARROW if "window" in mts.metrics()[metric].parameters else {})
    shape = OWN_SHAPES.get((metric, stress), SHAPES[stress])
    check_guards(lambda X: mts.cdist(X[:1], X, metric, **params), shape)


ESTIMATORS = [name for name in mts.__all__ if hasattr(getattr(mts, name), "fit") and name[0].isupper()]
# These work in batches of a fixed size, but of hundreds of megabytes; tests/ensemble/ holds them to linear growth.
ESTIMATORS = [name for name in ESTIMATORS if not name.startswith(("Ensemble", "Rocket"))]
BRIEF = {"n_clusters": 2, "n_components": 2, "n_init": 1, "max_iter": 2, "n_estimators": 1, "random_state": 0}


@pytest.mark.parametrize("stress", SHAPES)
@pytest.mark.parametrize("name", ESTIMATORS)
def test_an_estimators_guards_count_its_peak(name, stress, check_guards):
    estimator = getattr(mts, name)()
    settings = estimator.get_params()
    if settings.get("n_neighbors"):
        estimator.set_params(n_neighbors=1)
    estimator.set_params(**{key: value for key, value in BRIEF.items() if settings.get(key) is not None})
    if settings.get("metric") == "dtw":
        estimator.set_params(metric_params=NARROW)
    shape, unguarded = OWN_SHAPES.get((name, stress), SHAPES[stress]), BATCHES
    if name in ("F4Classifier", "QCDOutlierDetector"):
        shape = SPECTRAL_SHAPES[stress]
    elif "metric" in settings and stress == "series":
        shape, unguarded = (2500, 8, 2), BLOCKS
    check_guards(lambda X: estimator.fit(X, np.arange(len(X)) % 2), shape, unguarded)


@pytest.fixture
def small_machine(monkeypatch):
    monkeypatch.setattr(memory, "memory_limit", lambda: 200 * MB)


def assert_refused_at_once(job):
    def refused():
        with pytest.raises(TooLargeError, match=r"needs [\d,]+ bytes"):
            job()

    assert peak_of(refused) < 60 * MB


@pytest.mark.parametrize(
    ("name", "shape"),
    [("eros", (560, 8, 200)), ("pca", (560, 8, 200)), ("VARMixture", (130, 16, 200)), ("F4Classifier", (70, 32, 32))],
)
def test_a_job_whose_largest_array_fits_but_not_its_peak(name, shape, small_machine, rng):
    X = mts.as_collection(rng.normal(size=shape), layout="channels_last")
    if name in mts.metrics():
        assert_refused_at_once(lambda: mts.pdist(X, name))
    else:
        estimator = getattr(mts, name)()
        assert_refused_at_once(lambda: estimator.fit(X, np.arange(len(X)) % 2))


@pytest.mark.parametrize("metric", ["mahalanobis", "lpp"])
def test_work_in_batches_stays_within_the_limit(metric, small_machine, rng):
    series = mts.as_collection(rng.normal(size=(9000, 4, 48)), layout="channels_last")  # 158 MB of covariances
    assert peak_of(lambda: mts.FittedMetric(series, metric)) < 200 * MB


@pytest.mark.parametrize(
    "metric",
    ["gcc", "modwt", "cor", "qcf", "mcc", "ppca", "zagorecki", "spectral", "mahalanobis", "eros", "pca", "lpp"],
)
def test_18000_channels_are_refused_at_once(metric, small_machine, rng):
    X = mts.as_collection(rng.normal(size=(3, 24, 18_000)), layout="channels_last")
    assert_refused_at_once(lambda: mts.pdist(X, metric))


def test_a_kernel_runs_on_as_many_threads_as_have_room(monkeypatch, rng):
    monkeypatch.setattr(memory, "memory_limit", lambda: 200 * MB)
    assert [memory.threads_that_fit(each * MB, 64) for each in (1, 20, 150)] == [64, 5, 1]
    monkeypatch.setattr(memory, "memory_limit", lambda: 10 * MB)
    with pytest.raises(TooLargeError, match="working space"):
        mts.pdist(rng.normal(size=(9, 2**19, 2)), window=1)


def test_the_limit_is_what_a_container_grants_less_what_is_held(monkeypatch):
    granted = status("RssAnon") + 300 * MB
    monkeypatch.setattr(proclimits, "get_memory_budget", lambda: SimpleNamespace(limit=granted))
    memory.require_memory(250 * MB, "this")
    held = np.ones(100 * MB, np.uint8)
    with pytest.raises(TooLargeError):
        memory.require_memory(250 * MB, "this")
    del held
