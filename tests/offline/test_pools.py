import os
import subprocess
import sys
import threading
from pathlib import Path

import psutil

from arbiter.offline.pools import local_pool
from tests.offline.runs import alive, wait_for


def once_there_is(file):
    wait_for(file.exists)
    return os.getpid()


def more_than_a_pipe_holds(file):
    file.touch()
    return bytes(1 << 20)


def stop_in_mid_result(folder):
    go, sending, worker_ended = Path(folder, "go"), Path(folder, "sending"), threading.Event()
    with local_pool(1) as pool:
        first = pool.executor.submit(once_there_is, go)
        # This holds the thread that reads results, so the worker sticks halfway through its second.
        first.add_done_callback(lambda _: worker_ended.wait())
        second = pool.executor.submit(more_than_a_pipe_holds, sending)
        wait_for(second.running)
        go.touch()
        worker = psutil.Process(first.result())
        wait_for(lambda: sending.exists() and worker.status() == psutil.STATUS_SLEEPING)
        threading.Thread(target=lambda: wait_for(lambda: not alive(worker)) and worker_ended.set()).start()
    print("ended")


def test_a_run_ends_while_a_worker_is_sending_its_result(tmp_path):
    script = f"import tests.offline.test_pools as test; test.stop_in_mid_result({str(tmp_path)!r})"
    command = [sys.executable, "-c", script]
    run = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, timeout=60)
    assert (run.stdout, run.stderr) == ("ended\n", "")
