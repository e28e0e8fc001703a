"""`executor=`, on worker processes of this machine."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal

import mlmts_c as mts
from mlmts_c.pairwise import remote

pytestmark = pytest.mark.usefixtures("small_blocks")


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_every_metric_equals_the_local_result(client, series):
    for metric in mts.metrics():
        assert_array_equal(mts.pdist(series, metric, executor=client), mts.pdist(series, metric), metric)


def test_the_other_verbs_on_a_cluster(client, series, tmp_path):
    expected = mts.cdist(series, series[:8], "qcd")
    assert_array_equal(mts.cdist(series, series[:8], "qcd", executor=client, out=tmp_path / "d.npy"), expected)
    assert_array_equal(mts.neighbors(series, series, k=2, executor=client), mts.neighbors(series, series, k=2))
    with pytest.raises(ValueError, match="no warping path"):
        mts.pdist([[1], [1, 2]], step_pattern="rigid", executor=client)


def test_a_matrix_profile_on_a_cluster(client, rng, monkeypatch):
    monkeypatch.setattr("mlmts_c.cycles.joins.BLOCK_VALUES", 20_000)
    x = rng.normal(size=(400, 2))
    there, here = (mts.cycles.matrix_profile(x, 10, k=2, executor=executor) for executor in (client, None))
    assert_array_equal(there.distances, here.distances)
    assert_array_equal(there.positions, here.positions)


def test_workers_get_aligned_series_and_any_function(client, series):
    assert mts.pdist(series, lambda x, y: float(x.flags.aligned and y.flags.aligned), executor=client).all()
    assert_array_equal(mts.neighbors(None, series, executor=client), mts.neighbors(None, series))


@pytest.mark.parametrize("victims", [1, 2])
def test_workers_killed_midway(client, victims, rng):
    client.wait_for_workers(2)
    X = rng.normal(size=(40, 30))
    found = np.full((40, 40), np.nan)
    for count, (rows, cols, values) in enumerate(mts.FittedMetric(X).blocks(X, executor=client)):
        found[rows, cols] = values
        if count == 10:
            for worker in list(client.cluster.workers.values())[:victims]:
                os.kill(worker.pid, signal.SIGKILL)
    assert_array_equal(found, mts.cdist(X, X))


def test_a_process_pool(series):
    with ProcessPoolExecutor(2, mp_context=multiprocessing.get_context("spawn")) as pool:
        for metric in ("dtw", "mahalanobis_dtw", "qcd"):
            assert_array_equal(mts.pdist(series, metric, executor=pool), mts.pdist(series, metric))


def test_few_blocks_are_in_flight_and_each_has_one_thread(rng):
    class Counting(ThreadPoolExecutor):
        submitted = 0

        def submit(self, *arguments):
            self.submitted += 1
            return super().submit(*arguments)

    X = rng.normal(size=(40, 2))
    fitted = mts.FittedMetric(X, lambda x, y: mts.build_info()["threads"])
    with Counting(2) as pool:
        for taken, (_, _, values) in enumerate(fitted.blocks(X, executor=pool)):
            assert pool.submitted - taken <= 2 * remote.BLOCKS_PER_THREAD
            assert (values == 1).all()
    assert pool.submitted == 64


def test_anything_else_is_refused(series):
    with pytest.raises(TypeError, match="executor must be"):
        mts.pdist(series, executor="127.0.0.1:8786")


@pytest.fixture
def empty_client(monkeypatch):
    monkeypatch.setattr(remote, "QUIET_SECONDS", 0.01)
    options = {"host": "127.0.0.1", "protocol": "tcp://", "processes": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=0, threads_per_worker=1, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_an_adaptive_cluster_is_made_to_start_a_worker(empty_client, series):
    empty_client.cluster.adapt(minimum=0, maximum=2, interval="50ms")
    assert_array_equal(mts.pdist(series, executor=empty_client), mts.pdist(series))


def test_a_queued_cluster_is_waited_for_aloud_until_ctrl_c(empty_client, series, caplog, ctrl_c):
    with ctrl_c():
        mts.pdist(series, executor=empty_client)
    threading.Timer(0.5, empty_client.cluster.scale, [1]).start()
    assert_array_equal(mts.pdist(series, executor=empty_client), mts.pdist(series))
    assert "waiting for a free Dask worker" in caplog.text


def test_dask_knows_the_size_of_the_data(client, rng):
    X = rng.normal(size=(10, 20_000))
    for _ in mts.FittedMetric(X, "euclidean").blocks(executor=client):
        assert X.nbytes <= max(client.nbytes(summary=False).values()) < 1.1 * X.nbytes
        break
