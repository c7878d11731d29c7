import json
import os
import signal
from importlib import metadata

import pytest

from tests.offline.runs import HOUSE, result_of, running, wait_for, write_bot

# Each bot's parent is its reaper, whose parent is the worker.
HELD = """
    if os.path.exists({hold!r}) and not view.rng.below(60):
        with open({held!r}, 'a') as held: print(psutil.Process().parent().ppid(), file=held)
        while os.path.exists({hold!r}): time.sleep(0.05)
"""


def cluster_of(workers, folder):
    distributed = pytest.importorskip("distributed", reason="pip install '.[dask]'")
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        local_directory=str(folder / "dask"),
    )


def test_a_scheduler_that_goes_away_ends_the_run_with_one_line(tmp_path):
    with (
        cluster_of(1, tmp_path) as cluster,
        running(*HOUSE, "--matches", 10_000_000, "--dask", cluster.scheduler_address) as run,
    ):
        wait_for(lambda: cluster.scheduler.n_tasks > 2)
        cluster.close()
        printed, said = run.communicate(timeout=120)
    assert (run.returncode, printed) == (1, "")
    assert "Error: lost the Dask scheduler" in said and "Traceback" not in said


def test_a_cluster_gives_the_local_result_even_when_a_worker_is_killed(tmp_path):
    hold, held = tmp_path / "hold", tmp_path / "held"
    bot = write_bot(tmp_path / "held.py", HELD.format(hold=str(hold), held=str(held)), top="import psutil")
    options = "--bot", bot, *HOUSE, "--matches", 15, "--seed", "a", "--decision-time", 150
    local = result_of(*options, "--workers", 1, cwd=tmp_path)
    hold.touch()
    with (
        cluster_of(2, tmp_path) as cluster,
        running(*options, "--dask", cluster.scheduler_address, "--format", "json", cwd=tmp_path) as run,
    ):
        worker = int(wait_for(lambda: held.exists() and held.read_text().split())[0])
        assert worker in [nanny.pid for nanny in cluster.workers.values()]
        os.kill(worker, signal.SIGKILL)
        hold.unlink()
        printed, said = run.communicate()
    assert run.returncode == 0, said
    assert json.loads(printed) == local


def test_a_worker_with_another_version_is_named_before_anything_is_played(tmp_path, monkeypatch):
    (installed := tmp_path / "clash_arbiter-0.1.dist-info").mkdir()
    (installed / "METADATA").write_text("Name: clash-arbiter\nVersion: 0.1\n")
    # Workers inherit this process's path, and the command does not.
    monkeypatch.syspath_prepend(tmp_path)
    with (
        cluster_of(1, tmp_path) as cluster,
        running(*HOUSE, "--matches", 2, "--dask", cluster.scheduler_address) as run,
    ):
        printed, said = run.communicate(timeout=120)
        [worker] = cluster.scheduler.workers
        assert cluster.scheduler.n_tasks == 0
    assert (run.returncode, printed) == (1, "")
    assert f"Dask at {worker} has clash-arbiter 0.1, not " in said and "Traceback" not in said


def test_a_scheduler_without_the_arbiter_ends_the_run_with_one_line(tmp_path, monkeypatch):
    def missing(name):
        raise metadata.PackageNotFoundError(name)

    with cluster_of(1, tmp_path) as cluster:
        # The scheduler runs in this process.
        monkeypatch.setattr(metadata, "distribution", missing)
        with running(*HOUSE, "--matches", 2, "--dask", cluster.scheduler_address) as run:
            printed, said = run.communicate(timeout=120)
    assert (run.returncode, printed) == (1, "")
    assert "scheduler and workers all need clash-arbiter" in said and "Traceback" not in said
