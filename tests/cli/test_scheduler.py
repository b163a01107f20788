import os
import socket
from pathlib import Path

import dask
import distributed
import pytest

from fracspan._jobs import job, windowing


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        # By default, a worker that needs over 15 s to restart is closed, and a job waits forever.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "600s"}),
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            local_directory=tmp_path_factory.mktemp("dask"),
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_cluster_writes_same_table_as_local_run(client, run_cli, save_samples, monkeypatch, suffix):
    for number in range(130):
        save_samples(f"d/{number}.npy", (2, 300))
    save_samples("d/long.npy", (2, 30_000))
    save_samples("d/table.csv", header=["a", "b"])
    Path("d/empty.edf").touch()
    command = ["features", "d", "--window", 100, "-o"]
    local = run_cli(*command, "local" + suffix)
    monkeypatch.setattr(windowing, "SHARD_VALUE_COUNT", 10_000)
    remote = run_cli(*command, "remote" + suffix, "--scheduler", client.scheduler.address)
    assert remote == local
    assert local.status == 1
    assert Path("remote" + suffix).read_bytes() == Path("local" + suffix).read_bytes()


def test_cluster_scans_with_anomaly_model(client, run_cli, save_samples):
    for name in ("d/first.npy", "d/second.npy"):
        save_samples(name, (2, 300))
    assert run_cli("train", "d/first.npy", "--task", "anomaly", "-o", "pump.fracspan").status == 0
    command = ["predict", "pump.fracspan", "d", "-o"]
    assert run_cli(*command, "local.csv").status == 0
    assert run_cli(*command, "remote.csv", "--scheduler", client.scheduler.address).status == 0
    assert Path("remote.csv").read_bytes() == Path("local.csv").read_bytes()


class ExitOnThirdTask(distributed.WorkerPlugin):
    """Kills the first worker that starts three tasks, without any cleanup."""

    def __init__(self, marker_path):
        self.marker_path, self.started_count = marker_path, 0

    def transition(self, key, start, finish, **_):
        self.started_count += finish == "executing"
        if self.started_count == 3 and not self.marker_path.exists():
            self.marker_path.touch()
            os._exit(1)


def test_killed_worker_loses_and_duplicates_no_row(client, run_executable, save_samples, tmp_path):
    for number in range(24):
        save_samples(f"d/{number}.npy", (2, 5000))
    client.register_plugin(ExitOnThirdTask(tmp_path / "died"), name="dies")
    command = ["features", "d", "--window", "100"]
    remote = run_executable(*command, "--scheduler", client.scheduler.address)
    client.unregister_worker_plugin("dies")
    assert Path("died").exists()
    assert (remote.status, remote.out) == (0, run_executable(*command).out)
    assert len(remote.table) == 24 * 50


class ExitOnOneFile(distributed.WorkerPlugin):
    def setup(self, worker):
        iter_blocks = job.Job.iter_blocks

        def iter_blocks_or_exit(self, shard, *arguments):
            if shard.input.name == "d/005.npy":
                os._exit(1)
            return iter_blocks(self, shard, *arguments)

        job.Job.iter_blocks, self.iter_blocks = iter_blocks_or_exit, iter_blocks

    def teardown(self, worker):
        job.Job.iter_blocks = self.iter_blocks


def test_only_file_that_kills_its_worker_fails(client, run_cli, save_samples):
    for number in range(200):
        save_samples(f"d/{number:03}.npy", (1, 100))
    client.cluster.scheduler.allowed_failures = 0
    client.register_plugin(ExitOnOneFile(), name="exit")
    result = run_cli("features", "d", "--scheduler", client.scheduler.address)
    client.unregister_worker_plugin("exit")
    client.cluster.scheduler.allowed_failures = 3
    assert "d/005.npy: its worker died repeatedly" in result.err
    assert len(result.table) == 199


def test_unreachable_scheduler_is_reported(run_cli, save_samples):
    save_samples("a.npy")
    with (
        socket.socket() as unused_socket,
        dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}),
    ):
        unused_socket.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused_socket.getsockname()[1]}"
        result = run_cli("features", "a.npy", "--scheduler", address)
    assert (result.status, result.out) == (1, "")
    assert f"cannot reach a Dask scheduler at {address}" in result.err


@pytest.mark.parametrize("address", ["127.0.0.1:port", "127.0.0.1", "http://127.0.0.1:0"])
def test_malformed_address_gives_one_error_line(run_executable, save_samples, address):
    save_samples("a.npy")
    result = run_executable("features", "a.npy", "--scheduler", address)
    assert (result.status, result.err.count("\n")) == (1, 1)
