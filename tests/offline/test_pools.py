import subprocess
import sys

# The executor's thread is held in a callback, so the worker is stuck halfway through its second result.
STOP_IN_MID_RESULT = """
import time
from arbiter.offline.pools import local_pool

with local_pool(1) as pool:
    first = pool.executor.submit(time.sleep, 0.5)
    first.add_done_callback(lambda _: time.sleep(2))
    pool.executor.submit(bytes, 1 << 20)
    first.result()
    time.sleep(1)
print("ended")
"""


def test_a_run_ends_while_a_worker_is_sending_its_result():
    command = [sys.executable, "-c", STOP_IN_MID_RESULT]
    run = subprocess.run(command, capture_output=True, text=True, timeout=15)
    assert (run.stdout, run.stderr) == ("ended\n", "")
