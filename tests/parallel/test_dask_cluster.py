import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from distributed import Client, LocalCluster

from rbfhand.bank.store import Bank
from rbfhand.hand.kinematics import joints_of


@pytest.fixture(scope="module")
def client():
    settings = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, memory_limit=0, **settings) as cluster,
        Client(cluster) as client,
    ):
        yield client


def with_a_worker_killed(client, *arguments):
    """The command's output. A worker dies while it has a task, after others have been done."""
    command = [sys.executable, "-m", "rbfhand", *map(str, arguments), "--scheduler", client.scheduler.address]
    client.wait_for_workers(2)
    before, pids = client.run(lambda dask_worker: dask_worker.state.executed_count), client.run(os.getpid)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        victim = next(iter(pids))
        while (
            client.run(lambda dask_worker: dask_worker.state.executed_count)[victim] < before[victim] + 2
            or not client.processing()[victim]
        ):
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.02)
        os.kill(pids[victim], signal.SIGKILL)
        out, errors = process.communicate(timeout=400)
    assert process.returncode == 0, errors
    return out


def test_a_bank_is_the_same_from_a_cluster_that_loses_a_worker(client, bank, tmp_path):
    order = [part for name in ("articulations", "rotations", "seed") for part in (f"--{name}", Bank(bank).order[name])]
    made = with_a_worker_killed(client, "synth", *order, "-o", tmp_path / "bank")
    assert Bank(made.strip()).id == Bank(bank).id


@pytest.mark.usefixtures("bank")
def test_so_is_a_report(client, run, film, tmp_path):
    depth, joints = np.tile(film.frames, (10, 1, 1)), np.tile(joints_of(film.states), (10, 1, 1))
    np.savez(tmp_path / "set.npz", depth=depth, joints=joints, intrinsics=film.camera.intrinsics)
    shared = with_a_worker_killed(client, "evaluate", tmp_path / "set.npz")
    assert json.loads(shared) == json.loads(run("evaluate", tmp_path / "set.npz", "--jobs", 1).stdout)


def test_a_wrong_address_is_one_line(run):
    assert run("synth", "--scheduler", "nonsense://127.0.0.1:1", status=1).stderr.count("\n") == 1
