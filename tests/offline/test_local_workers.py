import os
import signal
from multiprocessing.connection import Connection

import psutil
import pytest

from arbiter.offline.local_workers import LocalWorkers
from tests.offline.runs import alive, wait_for


def stick_in_mid_result(stuck):
    def send_half(pipe, _):
        # The length of a message, and the start of it.
        os.write(pipe.fileno(), (1000).to_bytes(4) + b"half")
        stuck.touch()
        signal.pause()

    Connection.send = send_half


@pytest.mark.parametrize("ending", ["the run ends", "the worker is killed"])
def test_a_worker_that_ends_halfway_through_its_result_is_not_waited_for(tmp_path, ending):
    with LocalWorkers(1) as workers:
        worker = psutil.Process(workers.submit(os.getpid).result())
        call = workers.submit(stick_in_mid_result, tmp_path / "stuck")
        wait_for((tmp_path / "stuck").exists)
        if ending == "the worker is killed":
            worker.kill()
            assert call.exception(60)
    assert isinstance(call.exception(), ChildProcessError) and not alive(worker)


def test_an_error_in_a_worker_is_raised_with_its_traceback_and_the_worker_goes_on():
    with LocalWorkers(1) as workers:
        with pytest.raises(ValueError, match=r"(?s)invalid literal.*In a worker: Traceback"):
            workers.submit(int, "one").result()
        assert workers.submit(int, "1").result() == 1
